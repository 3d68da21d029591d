"""Find a checkpoint's folder, downloading only the files that we read. No pickle and no code is ever fetched."""

from collections.abc import Callable
from pathlib import Path

from nextok_model.checkpoint.config import read_json
from nextok_model.checkpoint.support import USE_SAFETENSORS, check_small_files
from nextok_model.errors import LoadError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

_INDEX = "model.safetensors.index.json"
_SMALL_FILES = [
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "chat_template.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "*Pooling/config.json",
    _INDEX,
]


def find_model(model: str, revision: str | None, weights: Path, note: Callable[[str], None]) -> Path:
    """`model` is a folder, a name under `weights` or a Hugging Face name. What is on disk needs no network."""
    path = Path(model).expanduser()
    if path.is_dir():
        if revision:
            raise LoadError(f"{path} is a folder, and only a Hugging Face name can have a revision")
        return path
    if path.is_file() or path.suffix == ".gguf":
        raise LoadError(f"{path} is one file, and a model is a folder or a Hugging Face name; {USE_SAFETENSORS}")
    if path.is_absolute() or model.startswith("."):
        raise LoadError(f"{path} is not a folder")
    name = _folder_name(model, revision)
    if (weights / name).is_dir():
        return weights / name
    pulled = sorted(owner / name for owner in weights.glob("*") if (owner / name).is_dir())
    if len(pulled) > 1:
        raise LoadError(f"{model} could be {' or '.join(map(str, pulled))}; give the whole name")
    if pulled:
        return pulled[0]
    try:
        return _fetch(model, revision, offline=True)
    except LoadError:
        note(f"Downloading {model}")
        return _fetch(model, revision)


def pull_model(model: str, revision: str | None, weights: Path) -> Path:
    """Download into `weights`. The folder gets its name only when whole; an interrupted download resumes."""
    folder = weights / _folder_name(model, revision)
    if not folder.is_dir():
        _fetch(model, revision, into=folder.with_name(f".{folder.name}.partial")).rename(folder)
    return folder


def _folder_name(model: str, revision: str | None) -> str:
    return f"{model}@{revision.replace('/', '--')}" if revision else model


def _fetch(model: str, revision: str | None, *, offline: bool = False, into: Path | None = None) -> Path:
    # The index comes first, since a repository may hold its weights several times over.
    index = _snapshot(model, revision, _SMALL_FILES, offline, into) / _INDEX
    check_small_files(index.parent, model)
    names = read_json(index).get("weight_map", {}).values() if index.exists() else []
    shards = sorted({name for name in map(str, names) if name.endswith(".safetensors")}) or ["model.safetensors"]
    folder = _snapshot(model, revision, shards, offline, into)
    if missing := [name for name in shards if not (folder / name).exists()]:
        raise LoadError(f"{model} has no {missing[0]}; {USE_SAFETENSORS}")
    return folder


def _snapshot(model: str, revision: str | None, files: list[str], offline: bool, into: Path | None) -> Path:
    # Slow to import, and a folder does not need it.
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    try:
        if offline:
            # Without the list of its files, a cache that another library filled could lack one that changes results.
            get_cached_repo_tree(model, revision=revision)
        return Path(
            snapshot_download(model, revision=revision, allow_patterns=files, local_files_only=offline, local_dir=into)
        )
    except errors.GatedRepoError:
        raise LoadError(f"{model} is gated: accept its terms on Hugging Face, then set HF_TOKEN") from None
    except errors.RevisionNotFoundError:
        raise LoadError(f"{model} has no revision {revision!r}") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        advice = "check its spelling, which is owner/name, or set HF_TOKEN if it is private"
        raise LoadError(f"{model} is not a folder, a pulled model or a model on Hugging Face: {advice}") from None
    except Exception as error:  # the hub passes on the errors of whichever transport it used
        reason = str(error).strip().partition("\n")[0]
        raise LoadError(f"cannot download {model}: {reason}") from None

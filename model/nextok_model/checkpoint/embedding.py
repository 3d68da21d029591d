"""What a checkpoint's sentence-transformers files say about turning tokens' rows into one embedding."""

from dataclasses import dataclass
from pathlib import Path

from nextok_model.checkpoint.config import read_json, read_json_value
from nextok_model.errors import LoadError
from nextok_model.options import Pooling

# By the name in newer files, and by the flag in older ones.
_POOLINGS: dict[str, Pooling] = {
    "cls": "first",
    "mean": "mean",
    "lasttoken": "last",
    "pooling_mode_cls_token": "first",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_lasttoken": "last",
}


@dataclass(frozen=True)
class EmbeddingRecipe:
    pooling: Pooling | None = None  # None if the checkpoint is not for embeddings
    normalized: bool = False
    context: int | None = None  # the length that it was trained for
    lower_case: bool = False

    @classmethod
    def read(cls, folder: Path) -> "EmbeddingRecipe":
        if not (listing := folder / "modules.json").exists():
            return cls()
        try:
            paths = {
                module["type"].rpartition(".")[2]: Path(module["path"]).name for module in read_json_value(listing)
            }
        except (TypeError, KeyError, AttributeError):
            raise LoadError(f"{listing} is not a list of modules, each with a type and a path") from None
        if unknown := paths.keys() - {"Transformer", "Pooling", "Normalize"}:
            raise LoadError(f"{listing}: a {min(unknown)} module is not supported; Pooling and Normalize are")
        if "Pooling" not in paths:
            return cls()

        pooling = read_json(path := folder / paths["Pooling"] / "config.json")
        modes = [name for name, chosen in pooling.items() if name.startswith("pooling_mode_") and chosen]
        modes = [str(pooling["pooling_mode"])] if "pooling_mode" in pooling else modes
        if len(modes) != 1 or modes[0] not in _POOLINGS:
            raise LoadError(f"{path}: pooling by {modes} is not supported; by one of cls, mean and lasttoken is")
        settings = read_json(path) if (path := folder / "sentence_bert_config.json").exists() else {}
        context, lower_case = settings.get("max_seq_length"), bool(settings.get("do_lower_case"))
        return cls(_POOLINGS[modes[0]], "Normalize" in paths, context, lower_case)

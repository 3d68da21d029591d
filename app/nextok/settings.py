"""Every option, once. The command line, `LLM` and the Ray application each take theirs from these classes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from nextok.api.http.policy import Policy, read_origins
from nextok.logs import LogFormat
from nextok.service.store import StoreLimits
from nextok.supervisor.client import STALL_SECONDS
from nextok_model.checkpoint.download import DEFAULT_MODEL
from nextok_model.errors import LoadError
from nextok_model.options import BackendName, Device, Drafts, DType, ModelOptions, Quantization

HIGHEST_PORT = 65535
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


class About(NamedTuple):
    help: str
    least: int | None = None
    most: int | None = None
    is_size: bool = False  # bytes, which may be written with a unit
    is_file: bool = False


def option(default: Any, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"about": About(help, **details)})


def read_size(text: str | int) -> int:
    if not (match := _SIZE.fullmatch(str(text))):
        raise ValueError(f"{text!r} is not a size such as 4GiB or 500MB")
    number, unit, binary = match.groups()
    power = "kmgt".index(unit.lower()) + 1 if unit else 0
    return int(float(number) * (1024 if binary else 1000) ** power)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """Which model, and how it is loaded."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    model: str = option(DEFAULT_MODEL, "A Hugging Face name, a folder, or a name under weights/.")
    revision: str | None = option(None, "A branch, tag or commit on Hugging Face.")
    weights: Path = option(Path("weights"), "The folder of pulled models.")
    device: Device = option("auto", "auto is CUDA where there is a GPU.")
    backend: BackendName = option("auto", "reference is plain PyTorch: slow, for checking.")
    dtype: DType = option("auto", "The precision of the weights.")
    quantize: Quantization | None = option(None, "Shrink the weights while loading.")
    max_model_len: int | None = option(None, "The most tokens in a prompt and its reply together.", least=2)
    max_num_seqs: int = option(ModelOptions.max_num_seqs, "The most sequences in a batch.", least=1)
    cache_memory: int | None = option(None, "The key/value cache's size, such as 4GiB.", is_size=True)
    threads: int | None = option(None, "Threads for the CPU's kernels.", least=1)
    drafts: Drafts = option("all", "Where guesses at the next tokens come from; text uses no model. No reply changes.")
    draft_model: str | None = option(None, "A smaller model with the same vocabulary, to guess the next tokens.")

    def __post_init__(self) -> None:
        for name, about in self.options().items():
            value = getattr(self, name)
            if value is not None and about.least is not None and value < about.least:
                raise LoadError(f"{name}: must be at least {about.least}")
            if value is not None and about.most is not None and value > about.most:
                raise LoadError(f"{name}: must be at most {about.most}")
        if self.draft_model is not None and self.drafts != "all":
            raise LoadError(f"draft_model: it would not be used, since drafts is {self.drafts}")

    @classmethod
    def options(cls) -> dict[str, About]:
        return {each.name: each.metadata["about"] for each in fields(cls)}

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """From values that nothing has checked yet."""
        from pydantic import TypeAdapter, ValidationError  # which the command line starts faster without

        from nextok.validation import explain

        sizes = [name for name, about in cls.options().items() if about.is_size and given.get(name) is not None]
        try:
            return TypeAdapter(cls).validate_python({**given, **{name: read_size(given[name]) for name in sizes}})
        except ValidationError as error:
            raise LoadError(str(explain(error.errors()[0]))) from None
        except ValueError as error:
            raise LoadError(str(error)) from None

    @property
    def names(self) -> list[str]:
        return [self.model]

    def model_options(self, folder: Path, draft_folder: Path | None = None) -> ModelOptions:
        shared = [each.name for each in fields(ModelOptions) if each.name in self.options()]
        options = ModelOptions(str(folder), **{name: getattr(self, name) for name in shared})
        return replace(options, draft_folder=str(draft_folder)) if draft_folder else options


@dataclass(frozen=True, kw_only=True)
class ServerSettings(ModelSettings):
    """How it is served, by `nextok serve` or by Ray."""

    served_model_name: list[str] | None = option(None, "The model's names in the API, in place of MODEL.")
    alias: list[str] | None = option(None, "A further name for the model; repeatable.")
    chat_template: Path | None = option(None, "A Jinja or JSON file, in place of the checkpoint's.", is_file=True)
    no_auth: bool = option(False, "Serve beyond loopback with no key.")
    metrics_port: int | None = option(
        None, "A second port, for metrics and health with no key.", least=0, most=HIGHEST_PORT
    )
    allowed_host: list[str] | None = option(None, "A name that clients reach this server by; repeatable.")
    allowed_origin: list[str] | None = option(None, "Another site whose pages may call this server; repeatable.")
    max_queue: int = option(Policy.max_queue, "The most replies running or waiting; further requests get 429.", least=1)
    store_memory: int = option(StoreLimits.memory, "The memory for stored responses; 0 stores none.", is_size=True)
    store_timeout: float = option(
        StoreLimits.seconds, "Seconds that a response is stored after it was last used.", least=1
    )
    drain_timeout: float = option(
        Policy.drain_seconds, "Seconds that open requests have to finish after SIGTERM.", least=0
    )
    stall_timeout: float = option(
        STALL_SECONDS, "Seconds without progress after which the engine is restarted.", least=1
    )
    log_format: LogFormat = option("text", "json is one object per line.")

    @property
    def names(self) -> list[str]:
        return [*(self.served_model_name or [self.model]), *(self.alias or [])]

    @property
    def store_limits(self) -> StoreLimits:
        return StoreLimits(self.store_memory, self.store_timeout)

    def policy_for(self, keys: tuple[str, ...], checks_hosts: bool, root_path: str = "") -> Policy:
        """Once a host is listed, hosts are checked in any case."""
        return Policy(
            keys=keys,
            hosts=tuple(self.allowed_host or ()) if self.allowed_host or checks_hosts else None,
            origins=read_origins(self.allowed_origin or []),
            root_path=f"/{root_path.strip('/')}".rstrip("/"),
            max_queue=self.max_queue,
            drain_seconds=self.drain_timeout,
        )

"""What an operator asks of a model, and what loading it gave."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Device = Literal["auto", "cpu", "cuda"]
BackendName = Literal["auto", "reference"]
DType = Literal["auto", "float32", "float16", "bfloat16"]
Quantization = Literal["int8", "int4", "fp8", "int12"]
Drafts = Literal["all", "text", "none"]
Task = Literal["generate", "embed", "classify"]
Pooling = Literal["last", "first", "mean"]


class Caches(NamedTuple):
    """One number for each pool of the cache: how many units it has, or the bytes in a unit across all its layers."""

    pages: int  # of layers that see the whole sequence
    window_pages: int = 0  # of layers with a sliding window
    states: int = 0  # of recurrent layers

    def total(self, unit_bytes: "Caches") -> int:
        """The bytes that this many units take."""
        return sum(count * size for count, size in zip(self, unit_bytes, strict=True))


class Routing(NamedTuple):
    """How far the weights that a token reads depend on the token."""

    routed: float  # the share of them that is in experts
    chosen: float  # the share of the experts that it reads


DENSE = Routing(routed=0.0, chosen=1.0)


@dataclass(frozen=True)
class ModelOptions:
    """How to load a checkpoint. `None` lets the model or the machine decide."""

    folder: str
    vocabulary: int | None = None  # the tokenizer's size: rows of the output layer past it are never sampled
    device: Device = "auto"
    backend: BackendName = "auto"
    dtype: DType = "auto"
    quantize: Quantization | None = None
    max_model_len: int | None = None
    max_num_seqs: int = 256
    cache_memory: int | None = None  # bytes
    threads: int | None = None
    drafts: Drafts = "all"
    draft_folder: str | None = None  # of a smaller model with the same vocabulary


@dataclass(frozen=True)
class ModelInfo:
    """A loaded model, as the scheduler, the API and the start-up message see it."""

    device: str
    backend: str
    precision: str
    fingerprint: str  # equal fingerprints give equal bits
    context: int  # the most tokens in a sequence, prompt and output together
    vocabulary: int
    pages: int
    page_size: int  # tokens
    max_sequences: int
    max_rows: int  # tokens in one step
    max_draws: int  # rows of one step that get logits
    steps_in_flight: int
    # The arithmetic in a token's pass through the layers is the unit of work. These two are measured in it.
    position_work: float  # attending to one position
    draw_work: float  # one row of logits
    routing: Routing = DENSE
    window: int = 0  # the most positions that a sliding layer sees, if there are any such layers
    window_pages: int = 0
    states: int = 0
    task: Task = "generate"
    outputs: int = 0  # for any other task, the length of the vector that each prompt gives
    drafts: Drafts = "all"
    branches: bool = False  # a span may have them
    has_coarse_copy: bool = False  # a step can read far fewer bytes, for results that are only near the true ones
    whole_prompts: bool = False  # a prompt must be read in one span, and so cannot use the prefix cache

"""What the engine asks of a runner, and what comes back: plain data, with no tensors."""

import struct
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from nextok_model.options import ModelInfo

MAX_TOP_LOGPROBS = 20
_ALTERNATIVE = struct.Struct("=if")

# One bit per token id, lowest first in each word; a set bit allows the token.
Mask = NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class Sampling:
    """How one sequence chooses tokens. The filters apply in the order temperature, top_k, top_p, min_p."""

    seed: int = 0  # any signed 64-bit integer
    choice: int = 0  # which of a request's `n` replies this is
    temperature: float = 1.0  # 0 is greedy
    top_k: int = 0  # 0 is off
    top_p: float = 1.0
    min_p: float = 0.0
    tempered_logprobs: bool = False  # report log_softmax(logits / temperature), if the temperature is above 0


@dataclass(frozen=True, slots=True)
class Edits:
    """Changes to some logits before sampling: a positive one is divided by `penalty` and a negative one
    multiplied, then `shift` is added. The ids are distinct."""

    ids: NDArray[np.int32]
    penalty: NDArray[np.float32]
    shift: NDArray[np.float32]


@dataclass(slots=True)
class Draw:
    """What to do with the logits after one token."""

    sampling: Sampling
    target: int | None = None  # score this known token instead of sampling one
    logprobs: int | None = None  # report the token's logprob and this many of the likeliest
    edits: Edits | None = None
    # Called once, in the order of the draws, after the forward pass has been started.
    mask: Callable[[], Mask] | None = None
    inspect: bool = False  # only for a step's last draw, and with no later step in flight


class Recurrence(NamedTuple):
    """Which units of the recurrent layers' cache a span reads and writes. -1 is none."""

    source: int  # the state before its first token; none at position 0
    target: int  # gets the state after `kept` tokens, which leaves out a draft; it may be the source
    kept: int
    snapshot: int = -1  # gets the state after `snapshot_after` tokens, at least one and at most `kept`
    snapshot_after: int = 0


@dataclass(slots=True)
class Span:
    """Consecutive tokens of one sequence."""

    # A negative token `~i` stands for the result of draw `i` of the step before, which is still in flight.
    tokens: list[int]
    start: int  # the position of the first token
    pages: "array[int]"  # 32-bit: the sequence's pages from position 0, at least to the span's end
    draws: list[Draw] = field(default_factory=list)  # one for each of the last `len(draws)` tokens
    # As `pages`, for sliding layers. Entries wholly before the window of the span's first token mean nothing.
    window_pages: "array[int] | None" = None
    recurrence: Recurrence | None = None
    second_segment: int | None = None  # the position at which the second text of a pair begins
    # Other guesses for some of a draft's tokens, if `ModelInfo.branches`. Their draws follow this span's.
    branches: list["Span"] = field(default_factory=list)
    # A branch is one token with one draw. Its pages are its trunk's but for the last, which is for this step alone:
    # it gets a copy of the trunk's page, with the step's new keys, and then the branch's own.
    is_branch: bool = False


@dataclass(slots=True)
class Logprob:
    """Log-probabilities at one position, before edits, mask and filters, and before temperature unless tempered."""

    value: float
    packed_top: bytes = b""  # a tenth of the memory of `top`, which matters over a long prompt

    @property
    def alternatives(self) -> int:
        return len(self.packed_top) // _ALTERNATIVE.size

    @property
    def top(self) -> list[tuple[int, float]]:
        """(token, logprob), likeliest first; ties go to the lower id."""
        return list(_ALTERNATIVE.iter_unpack(self.packed_top))


@dataclass(slots=True)
class Inspection:
    """How the model saw one token. The numbers are little-endian float32."""

    logits: bytes  # [vocabulary]
    attention: list[bytes]  # for each attention layer, [heads, positions up to the token's own]


class RunnerUp(NamedTuple):
    """The token that came second in a draw. Nothing is promised of it, and only drafts use it."""

    token: int
    lead: float  # the winner's, in logits


@dataclass(slots=True)
class StepResult:
    tokens: list[int]  # one per draw, in the order of the spans and their branches
    logprobs: dict[int, Logprob]  # by draw, for those that asked
    runners_up: list[RunnerUp] | None = None  # one per draw, if the back end finds them
    inspection: Inspection | None = None
    vectors: list[bytes] | None = None  # little-endian float32, one per draw, if the model's task is not to generate


class StepRunner(Protocol):
    """The engine's view of a model."""

    info: ModelInfo

    @property
    def draft_runner(self) -> "StepRunner | None":
        """A smaller model with the same vocabulary."""

    def submit(self, spans: list[Span], coarse: bool = False) -> Callable[[], StepResult]:
        """Start a step. Calling the result waits for it; steps are waited for in the order submitted.
        A coarse step, which needs `info.has_coarse_copy`, keeps no promise about its results or what it caches."""

"""A step on the GPU: one copy, two CUDA graphs and the sampler, none of which the host waits for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from json import JSONDecodeError
from typing import NamedTuple

import torch
import triton
from torch import Tensor

from nextok_model.backends import Setup
from nextok_model.backends.cuda.device import Card
from nextok_model.backends.cuda.dtype import choose_dtype
from nextok_model.backends.cuda.kernels.attention import PAGE
from nextok_model.backends.cuda.kernels.sampling import Sampler
from nextok_model.backends.cuda.packing import choose_recipes
from nextok_model.backends.cuda.program import make_programs
from nextok_model.backends.cuda.trial import Trial
from nextok_model.batch import Batch, Draws, Samples
from nextok_model.errors import LoadError
from nextok_model.graph import ops
from nextok_model.graph.model import MAIN, RESULT
from nextok_model.memory_limits import GIB
from nextok_model.options import Caches

_SPARE = GIB // 2  # left free for masks and edits, and for the driver
_LEAST_BUCKET = 16
_QUOTED = 200  # characters from each end of a long error


class _Capture(NamedTuple):
    """What one CUDA graph runs."""

    graph: str
    drawn: bool  # the stages for drawn rows, and not those for all
    bucket: int


class CudaBackend:
    name = "cuda"
    page_size: int = PAGE.value
    max_rows = 4096
    steps_in_flight = 2
    has_coarse_copy = False
    takes_branches = False

    def __init__(self, setup: Setup, card: Card | None = None) -> None:
        self._card = card = card or Card.current()
        self._setup = setup
        self._dtype = choose_dtype(setup, card)
        self.device = card.device
        self.precision = "+".join(filter(None, (str(self._dtype).removeprefix("torch."), setup.options.quantize)))
        self.processor = f"{card.name}, {card.processors} processors, Triton {triton.__version__}"
        self.max_rows = max(self.max_rows, _bucket(setup.least_rows))

        free = card.free_memory()
        weights = sum(recipe.size for recipe in set(chain(*choose_recipes(setup).values())))
        advice = "a smaller model or a larger card" if setup.options.quantize else "--quantize int8 or a smaller model"
        too_large = f"the weights take {weights / GIB:.1f} GiB, and {card.name} has {free / GIB:.1f} GiB free"
        if weights + _SPARE > free:
            raise LoadError(f"{too_large}; try {advice}")
        with _explained(f"{too_large}, which leaves too little to work in; try a lower --max-num-seqs, {advice}"):
            self._sampler = Sampler(card, setup.max_draws, setup.model.result.width, setup.vocabulary)
            self._programs = make_programs(setup, card, self._dtype, self.max_rows, self._sampler.results)
            self._caches = self._programs[MAIN].caches
            self.cache_bytes = self._caches.unit_bytes
            setup.note("Preparing the GPU kernels; the first start with a model compiles them")
            self._replays = self._capture()
            if fault := self._find_fault():
                raise LoadError(f"the GPU kernels failed their start-up check: {fault}; use --backend reference")
        self._caches.tensors.clear()

    def cache_budget(self) -> int:
        return self._card.free_memory() - _SPARE

    def allocate(self, units: Caches) -> None:
        size = units.total(self.cache_bytes) / GIB
        free = self._card.free_memory() / GIB
        with _explained(f"the cache would take {size:.1f} GiB, and {free:.1f} GiB are free; lower --cache-memory"):
            self._caches.allocate(units)

    def forward(self, batch: Batch, least_bucket: int = 0) -> None:
        self._batch = batch
        program = self._programs[batch.graph]
        bucket = _bucket(max(batch.rows, least_bucket))
        program.upload(batch, bucket)
        if batch.inspect:
            self._queries = program.run_keeping_queries(bucket, batch.rows - 1)
        else:
            self._replays[_Capture(batch.graph, False, bucket)]()
        if draws := len(batch.drawn):
            bucket = _bucket(max(draws, min(least_bucket, self._setup.max_draws)))
            self._replays[_Capture(batch.graph, True, bucket)]()

    def sample(self, draws: Draws) -> Callable[[], Samples]:
        if count := len(draws.settings):
            for launch in self._sampler.launches(self._programs[MAIN].result, draws):
                launch()
        return self._sampler.download(count)

    def output(self, name: str = RESULT) -> Tensor:
        return self._programs[self._batch.graph].output(name, self._batch).to("cpu", copy=True)

    def inspect(self, attention: ops.Attention, pages: list[int]) -> tuple[Tensor, Tensor]:
        """A rotated head's elements are in the kernels' order, which is the same for queries and keys."""
        queries = self._queries[attention][: attention.width].view(attention.heads, -1)
        return queries, self._caches.keys(attention.cache, pages)

    def _capture(self) -> dict[_Capture, Callable[[], None]]:
        launches = {
            _Capture(name, drawn, bucket): program.launches(bucket, drawn)
            for name, program in self._programs.items()
            for drawn, most in ((False, self.max_rows), (True, self._setup.max_draws))
            for bucket in _buckets(most)
        }
        self._card.compile(chain(*launches.values()))
        # The batch on the card is still empty, so the launches do nothing while they are captured.
        return {capture: self._card.capture(each) for capture, each in launches.items()}

    def _find_fault(self) -> str | None:
        return Trial(self._setup, self.page_size, self._dtype).find_fault(self, _buckets(self.max_rows))


def _bucket(rows: int) -> int:
    return max(_LEAST_BUCKET, 1 << (rows - 1).bit_length())


def _buckets(most: int) -> list[int]:
    return sorted({_bucket(rows) for rows in range(1, most + 1)})


@contextmanager
def _explained(out_of_memory: str) -> Iterator[None]:
    try:
        yield
    except LoadError:
        raise
    except torch.OutOfMemoryError:
        raise LoadError(out_of_memory) from None
    except Exception as error:  # Triton, its C compiler and the driver have no kind of error in common
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        cause = cause if len(cause) <= 2 * _QUOTED else f"{cause[:_QUOTED]} ... {cause[-_QUOTED:]}"
        advice = "use --backend reference"
        if isinstance(error, OSError | JSONDecodeError):  # what a full, unwritable or damaged cache gives
            advice = f"set TRITON_CACHE_DIR to an empty folder with room in it, or {advice}"
        raise LoadError(f"the GPU kernels could not be compiled or run ({cause}); {advice}") from error

"""A step on the GPU: one copy, two graphs and the sampler, none of which the host waits for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
import triton
from torch import Tensor

from nextok_model import ops
from nextok_model.backends import Setup
from nextok_model.backends.cuda.attention import PAGE
from nextok_model.backends.cuda.card import Card
from nextok_model.backends.cuda.program import Program
from nextok_model.backends.cuda.sampling import Sampler
from nextok_model.backends.cuda.trial import Trial
from nextok_model.batch import Batch, Draws, Samples
from nextok_model.errors import LoadError
from nextok_model.options import Caches

_GIB = 2**30
_SPARE = _GIB // 2  # left free for masks and edits, and for the driver


class CudaBackend:
    name = "cuda"
    page_size: int = PAGE.value
    max_rows = 4096
    steps_in_flight = 2

    def __init__(self, setup: Setup, card: Card | None = None) -> None:
        self._card = card = card or Card.current()
        self._setup, self._dtype = setup, _choose_dtype(setup, card)
        self.device = card.device
        self.precision = "+".join(filter(None, (str(self._dtype).removeprefix("torch."), setup.options.quantize)))
        self.processor = f"{card.name}, {card.processors} processors, Triton {triton.__version__}"
        self.max_rows = max(self.max_rows, _bucket(setup.max_draws))
        self._draws = 0

        free, weights = card.free_memory(), _weight_bytes(setup)
        advice = "a smaller model or a larger card" if setup.options.quantize else "--quantize int8 or a smaller model"
        too_large = f"the weights take {weights / _GIB:.1f} GiB, and {card.name} has {free / _GIB:.1f} GiB free"
        if weights + _SPARE > free:
            raise LoadError(f"{too_large}; try {advice}")
        with _explained(f"{too_large}, which leaves too little to work in; try a lower --max-num-seqs, {advice}"):
            self._sampler = Sampler(card, setup.max_draws, setup.logits.width, setup.vocabulary)
            self._program = program = Program(setup, card, self._dtype, self.max_rows, self._sampler.results)
            self._slot_widths = [2 * stage.attention.keys.width for stage in program.attends]
            self.cache_bytes = Caches(sum(self._slot_widths) * self.page_size * self._dtype.itemsize)
            setup.note("preparing the GPU kernels; the first start with a model compiles them")
            # The batch on the card is still empty, so the launches do nothing while they are captured.
            self._layers = {size: card.capture(program.launches(size, False)) for size in _buckets(self.max_rows)}
            self._heads = {size: card.capture(program.launches(size, True)) for size in _buckets(setup.max_draws)}
            if fault := self._find_fault():
                raise LoadError(f"the GPU kernels failed their start-up check: {fault}; use --backend reference")
        self._cache: list[Tensor] = []

    @property
    def logits(self) -> Tensor:
        """Those of the latest step, on the host."""
        return self._program.logits[: self._draws].to("cpu", copy=True)

    def cache_budget(self) -> int:
        return self._card.free_memory() - _SPARE

    def allocate(self, units: Caches) -> None:
        size, free = units.pages * self.cache_bytes.pages / _GIB, self._card.free_memory() / _GIB
        with _explained(f"the cache would take {size:.1f} GiB, and {free:.1f} GiB are free; lower --cache-memory"):
            slots = units.pages * self.page_size
            self._cache = [torch.empty(slots, w, dtype=self._dtype, device=self.device) for w in self._slot_widths]
        self._program.cache_addresses.copy_(torch.tensor([layer.data_ptr() for layer in self._cache]))

    def forward(self, batch: Batch, least_bucket: int = 0) -> None:
        bucket, self._draws = max(_bucket(len(batch.tokens)), least_bucket), len(batch.drawn)
        self._program.inputs.upload(batch, bucket)
        if batch.inspect:
            self._queries = self._program.run_keeping_queries(bucket, len(batch.tokens) - 1)
        else:
            self._layers[bucket]()
        if self._draws:
            self._heads[max(_bucket(self._draws), min(least_bucket, max(self._heads)))]()

    def sample(self, draws: Draws) -> Callable[[], Samples]:
        if self._draws:
            for launch in self._sampler.launches(self._program.logits, draws):
                launch()
        samples, wait = self._sampler.download(self._draws), self._card.fence()

        def result() -> Samples:
            wait()
            return samples

        return result

    def inspect(self, layer: ops.Attention, pages: list[int]) -> tuple[Tensor, Tensor]:
        """A rotated head's elements are in the kernels' order, which is the same for queries and keys."""
        index = [stage.attention for stage in self._program.attends].index(layer)
        keys = self._cache[index].unflatten(0, (-1, self.page_size))[pages, :, : layer.keys.width]
        queries = self._queries[index][: layer.width]
        return queries.view(layer.heads, -1), keys.reshape(-1, layer.key_heads, layer.head_size)

    def _find_fault(self) -> str | None:
        return Trial(self._setup, self.page_size, self._dtype).find_fault(self, list(self._layers))


def _choose_dtype(setup: Setup, card: Card) -> torch.dtype:
    options = setup.options
    if options.quantize == "int4":
        raise LoadError("--quantize int4 runs on the CPU only; on a GPU use int8 or fp8, or add --device cpu")
    if options.quantize == "fp8" and card.capability < 89:
        raise LoadError(f"--quantize fp8 needs an Ada or Hopper GPU or newer, which {card.name} is not; use int8")
    if options.dtype == "float32":
        raise LoadError("the GPU kernels compute in bfloat16 or float16; for float32 use --backend reference")
    dtype = ops.stored_dtype(setup.logits) if options.dtype == "auto" else getattr(torch, options.dtype)
    return torch.bfloat16 if dtype == torch.float32 else dtype


def _weight_bytes(setup: Setup) -> int:
    values = ops.in_order(setup.logits)
    size = 1 if setup.options.quantize else 2
    stored = {(value.weight, size) for value in values if isinstance(value, ops.Linear)}
    stored |= {(value.table, 2) for value in values if isinstance(value, ops.Embed)}
    return sum(weight.shape[0] * weight.shape[1] * size for weight, size in stored)


def _bucket(rows: int) -> int:
    return max(16, 1 << (rows - 1).bit_length())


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
        cause = cause if len(cause) <= 400 else f"{cause[:200]} ... {cause[-200:]}"
        raise LoadError(f"the GPU kernels could not be compiled or run ({cause}); use --backend reference") from error

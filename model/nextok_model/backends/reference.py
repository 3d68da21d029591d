"""The recording replayed one operation at a time in plain PyTorch: slow, runs anywhere, and the tests' oracle."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional

from nextok_model import machine, ops, sampler
from nextok_model.backends import Setup
from nextok_model.batch import Batch, Draws, Samples
from nextok_model.checkpoint.weights import Weight
from nextok_model.errors import LoadError

ACTIVATIONS: dict[ops.ActivationKind, Callable[[Tensor], Tensor]] = {
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "relu": functional.relu,
}


class ReferenceBackend:
    name = "reference"
    page_size = 16
    steps_in_flight = 1

    def __init__(self, setup: Setup, device: str, keep_weights: bool = True) -> None:
        """Without `keep_weights`, each is read whenever it is used, and so the model takes no memory."""
        if setup.options.quantize:
            raise LoadError("the reference back end does not quantise; leave out --quantize")
        self._setup = setup
        self._values = ops.in_order(setup.logits)
        self._readers = Counter(source for value in self._values for source in value.inputs.values())
        self._attentions = [value for value in self._values if isinstance(value, ops.Attention)]
        weights = {field for value in self._values for field in vars(value).values() if isinstance(field, Weight)}

        self._dtype = torch.float32
        if setup.options.dtype != "auto":
            self._dtype = getattr(torch, setup.options.dtype)
        elif device != "cpu":
            self._dtype = ops.stored_dtype(setup.logits)
        self.device = device
        self.precision = str(self._dtype).removeprefix("torch.")
        self.processor = torch.backends.cpu.get_cpu_capability() if device == "cpu" else torch.cuda.get_device_name()
        self.max_rows = max(512, setup.max_draws)
        self.page_bytes = (
            sum(2 * value.keys.width for value in self._attentions) * self.page_size * self._dtype.itemsize
        )
        self._kept: dict[Weight, Tensor] = {}
        if keep_weights:
            self._kept = {weight: self._read(weight) for weight in weights}
        self._rotation = cache(lambda rotary: rotary.table(setup.context).to(device, self._dtype))

    def cache_budget(self) -> int:
        return (machine.free_memory() if self.device == "cpu" else torch.cuda.mem_get_info()[0]) // 2

    def allocate(self, pages: int) -> None:
        def slots(value: ops.Attention) -> Tensor:
            shape = (2, pages * self.page_size, value.key_heads, value.head_size)
            return torch.empty(shape, dtype=self._dtype, device=self.device)

        self._cache = {value: slots(value) for value in self._attentions}
        self._last_queries: dict[ops.Attention, Tensor] = {}

    def forward(self, batch: Batch) -> None:
        results: dict[ops.Value, Tensor] = {}
        readers = self._readers.copy()
        for value in self._values:
            results[value] = self._compute(value, batch, *(results[source] for source in value.inputs.values()))
            for source in value.inputs.values():
                readers[source] -= 1
                if not readers[source]:
                    del results[source]
        self.logits = results[self._setup.logits].float().cpu()

    def sample(self, draws: Draws) -> Callable[[], Samples]:
        samples = sampler.sample(self.logits, draws, self._setup.vocabulary)
        return lambda: samples

    def _read(self, weight: Weight) -> Tensor:
        return self._kept[weight] if weight in self._kept else weight.read().to(self.device).to(self._dtype)

    def inspect(self, layer: ops.Attention, pages: list[int]) -> tuple[Tensor, Tensor]:
        return self._last_queries[layer], self._cache[layer][0].unflatten(0, (-1, self.page_size))[pages].flatten(0, 1)

    def _compute(self, value: ops.Value, batch: Batch, *inputs: Tensor) -> Tensor:
        match value:
            case ops.Embed(table=table, by=by):
                return self._read(table)[batch.tokens if by == "token" else batch.positions]
            case ops.Add():
                return inputs[0] + inputs[1]
            case ops.Multiply():
                return inputs[0] * inputs[1]
            case ops.Activation(kind=kind):
                return ACTIVATIONS[kind](inputs[0])
            case ops.Linear(weight=weight, bias=bias):
                return functional.linear(inputs[0], self._read(weight), self._read(bias) if bias else None)
            case ops.Norm(weight=weight, bias=bias):
                x = inputs[0].float()
                x = x - x.mean(-1, keepdim=True) if value.centered else x
                x = (x * (x.square().mean(-1, keepdim=True) + value.epsilon).rsqrt()).to(self._dtype)
                return x * self._read(weight) + (self._read(bias) if bias else 0)
            case ops.Rope(rotary=rotary):
                cos, sin = self._rotation(rotary)[batch.positions, None].unbind(2)
                first, second = inputs[0].unflatten(1, (-1, 2, len(rotary.frequencies))).unbind(2)
                return torch.stack((first * cos - second * sin, second * cos + first * sin), dim=2).flatten(1)
            case ops.Attention():
                return self._attend(value, batch, *(x.unflatten(1, (-1, value.head_size)) for x in inputs))
            case ops.Drawn():
                return inputs[0][batch.drawn]
        raise NotImplementedError(type(value).__name__)

    def _attend(self, value: ops.Attention, batch: Batch, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        cached = self._cache[value]
        self._last_queries[value] = queries[-1].clone()
        cached[:, batch.slots] = torch.stack((keys, values))
        pages = torch.tensor(batch.pages, device=self.device)
        results = []
        for row, count, start, table in batch.spans.tolist():
            seen = torch.arange(start + count, device=self.device)
            slots = pages[table + seen // self.page_size] * self.page_size + seen % self.page_size
            distance = seen[start:, None] - seen
            visible = (distance >= 0) & (distance < (value.window or len(seen)))
            # [1, head, position, size]
            q, k, v = (x.transpose(0, 1)[None] for x in (queries[row : row + count], *cached[:, slots]))
            mixed = functional.scaled_dot_product_attention(q, k, v, visible, scale=value.scale, enable_gqa=True)
            results.append(mixed[0].transpose(0, 1).flatten(1))
        return torch.cat(results)

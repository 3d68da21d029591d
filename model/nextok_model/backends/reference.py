"""A graph replayed one operation at a time in plain PyTorch: slow, runs anywhere, and the tests' oracle."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional

from nextok_model import machine, sampler
from nextok_model.backends import Setup
from nextok_model.batch import Batch, Draws, Samples
from nextok_model.checkpoint.weights import Weight
from nextok_model.errors import LoadError
from nextok_model.graph import ops
from nextok_model.graph.caches import Cache, CacheLayout, pool_of
from nextok_model.graph.model import RESULT
from nextok_model.options import Caches
from nextok_model.step import Recurrence

ACTIVATIONS: dict[ops.ActivationKind, Callable[[Tensor], Tensor]] = {
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "relu": functional.relu,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
}
_USUAL_ROWS = 512


class ReferenceBackend:
    name = "reference"
    page_size = 16
    steps_in_flight = 1
    has_coarse_copy = False
    takes_branches = False

    def __init__(self, setup: Setup, device: str, keep_weights: bool = True) -> None:
        """Without `keep_weights`, each is read whenever it is used, and so the model takes no memory."""
        if setup.options.quantize:
            raise LoadError("the reference back end does not quantise; leave out --quantize")
        self._setup = setup
        self._dtype = torch.float32 if device == "cpu" and setup.options.dtype == "auto" else setup.dtype
        self.device = device
        self.precision = str(self._dtype).removeprefix("torch.")
        self.processor = torch.backends.cpu.get_cpu_capability() if device == "cpu" else torch.cuda.get_device_name()
        self.max_rows = max(_USUAL_ROWS, setup.least_rows)

        values = setup.model.all(ops.Value)
        touched = (value.cache if isinstance(value, ops.Attention) else value for value in values)
        self._layout = CacheLayout([value for value in touched if isinstance(value, Cache)], self._region_bytes)
        self.cache_bytes = self._layout.unit_bytes
        self._kept: dict[Weight, Tensor] = {}
        if keep_weights:
            # Copies, since a view of the file would change with it.
            weights = {weight for value in values for weight in value.weights}
            self._kept = {weight: weight.read().to(device, self._dtype, copy=True) for weight in weights}
        self._angles = cache(lambda rotary: rotary.table(setup.context).to(device, self._dtype))
        self._last_queries: dict[ops.Attention, Tensor] = {}

    def cache_budget(self) -> int:
        return (machine.free_memory() if self.device == "cpu" else torch.cuda.mem_get_info()[0]) // 2

    def allocate(self, units: Caches) -> None:
        self._memory = {
            region: torch.empty(units[region.pool], region.size, dtype=torch.uint8, device=self.device)
            for region in self._layout.distinct_regions
        }

    def forward(self, batch: Batch) -> None:
        graph = self._setup.model.graph(batch.graph)
        results: dict[ops.Value, Tensor] = {}
        readers = Counter(operand for value in graph.values for operand in value.operands.values())
        readers.update(graph.outputs.values())
        for value in graph.values:
            results[value] = self._compute(value, batch, *(results[operand] for operand in value.operands.values()))
            for operand in value.operands.values():
                readers[operand] -= 1
                if not readers[operand]:
                    del results[operand]
        self._outputs = {name: results[value].float().cpu() for name, value in graph.outputs.items()}

    def sample(self, draws: Draws) -> Callable[[], Samples]:
        samples = sampler.sample(self.output(), draws, self._setup.vocabulary)
        return lambda: samples

    def output(self, name: str = RESULT) -> Tensor:
        return self._outputs[name]

    def inspect(self, attention: ops.Attention, pages: list[int]) -> tuple[Tensor, Tensor]:
        keys = self._slots(attention.cache)[:, 0].unflatten(0, (-1, self.page_size))
        return self._last_queries[attention], keys[pages].flatten(0, 1)

    def _region_bytes(self, cache: Cache) -> int:
        if isinstance(cache, ops.DeltaRule):
            return sum(map(math.prod, _state_shapes(cache))) * torch.float32.itemsize
        return self.page_size * 2 * cache.width * self._dtype.itemsize

    def _slots(self, cache: ops.Store) -> Tensor:
        """[slot, key or value, head, size]"""
        return self._memory[self._layout.regions[cache]].view(self._dtype).view(-1, 2, cache.heads, cache.head_size)

    def _states(self, rule: ops.DeltaRule) -> list[Tensor]:
        """For each of `_state_shapes`, [unit, ...]."""
        shapes = _state_shapes(rule)
        parts = self._memory[self._layout.regions[rule]].view(torch.float32).split(list(map(math.prod, shapes)), 1)
        return [part.unflatten(1, shape) for part, shape in zip(parts, shapes, strict=True)]

    def _read(self, weight: Weight) -> Tensor:
        return self._kept[weight] if weight in self._kept else weight.read().to(self.device).to(self._dtype)

    def _compute(self, value: ops.Value, batch: Batch, *operands: Tensor) -> Tensor:
        positions = batch.columns["position"]
        match value:
            case ops.Input(name=name):
                return torch.tensor(batch.inputs[name]).to(self.device, self._dtype)
            case ops.Embed(table=table, by=by):
                return self._read(table)[torch.tensor(batch.columns[by])]
            case ops.Add():
                return operands[0] + operands[1]
            case ops.Multiply():
                return operands[0] * operands[1]
            case ops.Scale(factor=factor):
                return operands[0] * factor
            case ops.Activation(kind=kind):
                return ACTIVATIONS[kind](operands[0])
            case ops.Linear(weight=weight, bias=bias):
                return functional.linear(operands[0], self._read(weight), self._read(bias) if bias else None)
            case ops.Norm(weight=weight, bias=bias):
                x = operands[0].float().unflatten(1, (-1, value.size))
                x = x - x.mean(-1, keepdim=True) if value.centered else x
                x = (x * (x.square().mean(-1, keepdim=True) + value.epsilon).rsqrt()).to(self._dtype)
                return torch.flatten(x * self._read(weight) + (self._read(bias) if bias else 0), 1)
            case ops.Rope(rotary=rotary, head_size=size):
                cos, sin = self._angles(rotary)[positions, None].unbind(2)
                sizes = rotary.pairs, rotary.pairs, size - 2 * rotary.pairs
                first, second, rest = operands[0].unflatten(1, (-1, size)).split(sizes, dim=2)
                return torch.cat((first * cos - second * sin, second * cos + first * sin, rest), dim=2).flatten(1)
            case ops.Store():
                slots = self._slots(value)
                slots[batch.slots[pool_of(value)]] = torch.stack(operands, dim=1).unflatten(2, (-1, value.head_size))
                return slots
            case ops.Attention():
                return self._attend(value, batch, operands[0].unflatten(1, (-1, value.head_size)), operands[1])
            case ops.DeltaRule():
                return self._recur(value, batch, *(x.float() for x in operands)).to(self._dtype)
            case ops.Experts():
                return self._route(value, *operands)
            case ops.Drawn(pooling="mean"):
                return torch.stack([operands[0][row - positions[row] : row + 1].mean(0) for row in batch.drawn])
            case ops.Drawn(pooling="first"):
                return operands[0][batch.drawn - positions[batch.drawn]]
            case ops.Drawn():
                return operands[0][batch.drawn]
        raise NotImplementedError(type(value).__name__)

    def _attend(self, attention: ops.Attention, batch: Batch, queries: Tensor, cached: Tensor) -> Tensor:
        self._last_queries[attention] = queries[-1].clone()
        pages = torch.tensor(batch.pages[pool_of(attention.cache)], device=self.device)
        results = []
        for row, count, start, table in batch.spans.tolist():
            window = attention.window or start + count
            seen = torch.arange(max(0, start + 1 - window), start + count, device=self.device)
            slots = pages[table + seen // self.page_size] * self.page_size + seen % self.page_size
            distance = seen[-count:, None] - seen
            visible = (distance >= 0) & (distance < window) if attention.causal else None
            # [1, head, position, size]
            q, k, v = (x.transpose(0, 1)[None] for x in (queries[row : row + count], *cached[slots].unbind(1)))
            mixed = functional.scaled_dot_product_attention(q, k, v, visible, scale=attention.scale, enable_gqa=True)
            results.append(mixed[0].transpose(0, 1).flatten(1))
        return torch.cat(results)

    def _recur(self, rule: ops.DeltaRule, batch: Batch, x: Tensor, forget: Tensor, write: Tensor) -> Tensor:
        taps, rate = (weight.read().to(self.device, torch.float32) for weight in (rule.convolution, rule.rate))
        decay = (-rate * functional.softplus(forget)).exp()
        write = write.sigmoid()
        histories, matrices = self._states(rule)
        key_width = rule.key_heads * rule.key_size
        results = []

        def unit_length(heads: Tensor) -> Tensor:
            heads = heads.view(rule.key_heads, 1, -1).repeat_interleave(rule.heads // rule.key_heads, 0)
            return heads * (heads.square().sum(2, keepdim=True) + ops.UNIT_LENGTH_EPSILON).rsqrt()

        for (first, count, _, _), words in zip(batch.spans.tolist(), batch.recurrences.tolist(), strict=True):
            units = Recurrence(*words)
            recent = histories[units.source] if units.source >= 0 else torch.zeros_like(histories[0])
            state = matrices[units.source] if units.source >= 0 else torch.zeros_like(matrices[0])
            for done, row in enumerate(range(first, first + count), 1):
                recent = torch.cat((recent, x[row, :, None]), dim=1)
                query, key, value = functional.silu((recent * taps).sum(1)).split((key_width, key_width, rule.width))
                recent = recent[:, 1:]
                key = unit_length(key)
                state = state * decay[row, :, None, None]
                state = state + key.mT * write[row, :, None, None] * (value.view(rule.heads, 1, -1) - key @ state)
                results.append((unit_length(query) @ state).flatten() * rule.key_size**-0.5)
                for unit, after in ((units.target, units.kept), (units.snapshot, units.snapshot_after)):
                    if done == after:
                        histories[unit] = recent
                        matrices[unit] = state
        return torch.stack(results)

    def _route(self, experts: ops.Experts, x: Tensor, scores: Tensor) -> Tensor:
        chosen = scores.argsort(dim=1, descending=True, stable=True)[:, : experts.chosen]
        shares = scores.float().softmax(1).gather(1, chosen)
        shares = (shares / shares.sum(1, keepdim=True) if experts.renormalized else shares).to(x.dtype)
        result = torch.zeros_like(x)
        for index in chosen.unique().tolist():
            rows, ranks = torch.where(chosen == index)
            gate, up, down = (self._read(weights[index]) for weights in (experts.gates, experts.ups, experts.downs))
            hidden = ACTIVATIONS[experts.activation](functional.linear(x[rows], gate)) * functional.linear(x[rows], up)
            result[rows] += functional.linear(hidden, down) * shares[rows, ranks, None]
        return result


def _state_shapes(rule: ops.DeltaRule) -> list[tuple[int, ...]]:
    """The convolution's latest inputs, and each head's matrix."""
    return [(rule.x.width, rule.taps - 1), (rule.heads, rule.key_size, rule.value_size)]

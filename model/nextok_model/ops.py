"""The operations that families are written in.

Nothing is computed here. Each call returns a `Value`, a handle on one row of numbers per token, which remembers how
it was made. A family's forward pass therefore runs once, at load, and its result is a recording that a back end
replays for every step.
"""

from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Literal

import torch

from nextok_model.checkpoint.weights import Weight

ActivationKind = Literal["silu", "gelu", "gelu_tanh", "relu"]


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    width: int

    def __add__(self, other: "Value") -> "Value":
        return Add(self.width, self, other)

    def __mul__(self, other: "Value") -> "Value":
        return Multiply(self.width, self, other)

    @property
    def inputs(self) -> dict[str, "Value"]:
        return {name: field for name, field in vars(self).items() if isinstance(field, Value)}


@dataclass(frozen=True, eq=False, repr=False)
class Add(Value):
    left: Value
    right: Value


@dataclass(frozen=True, eq=False, repr=False)
class Multiply(Value):
    left: Value
    right: Value


@dataclass(frozen=True, eq=False, repr=False)
class Embed(Value):
    table: Weight  # [entries, width]
    by: Literal["token", "position"]


@dataclass(frozen=True, eq=False, repr=False)
class Norm(Value):
    x: Value
    weight: Weight
    bias: Weight | None
    epsilon: float
    centered: bool  # layer norm subtracts the mean; RMS norm does not


@dataclass(frozen=True, eq=False, repr=False)
class Linear(Value):
    x: Value
    weight: Weight  # [width, x.width]
    bias: Weight | None


@dataclass(frozen=True, eq=False, repr=False)
class Activation(Value):
    x: Value
    kind: ActivationKind


@dataclass(frozen=True)
class Rotary:
    """In each head, elements i and i + len(frequencies) turn together by position * frequencies[i] radians."""

    frequencies: tuple[float, ...]  # half a head's size
    scale: float = 1.0  # multiplies the cosines and sines

    def table(self, context: int) -> torch.Tensor:
        """float32 [position, cosine or sine, frequency]"""
        angles = torch.outer(torch.arange(context, dtype=torch.float32), torch.tensor(self.frequencies))
        return torch.stack((angles.cos(), angles.sin()), dim=1) * self.scale


@dataclass(frozen=True, eq=False, repr=False)
class Rope(Value):
    x: Value
    rotary: Rotary


@dataclass(frozen=True, eq=False, repr=False)
class Attention(Value):
    """Causal attention over the sequence's cached keys and values, this step's included. Each has its own cache."""

    queries: Value
    keys: Value
    values: Value
    head_size: int
    scale: float
    window: int | None  # a token sees this many positions, its own included

    @property
    def heads(self) -> int:
        return self.queries.width // self.head_size

    @property
    def key_heads(self) -> int:
        """Each serves a run of `heads // key_heads` query heads."""
        return self.keys.width // self.head_size


@dataclass(frozen=True, eq=False, repr=False)
class Drawn(Value):
    """Only the rows of `x` at which the step draws a token."""

    x: Value


def embed(table: Weight) -> Value:
    return Embed(table.shape[1], table, "token")


def embed_position(table: Weight) -> Value:
    return Embed(table.shape[1], table, "position")


def layer_norm(x: Value, weight: Weight, bias: Weight, epsilon: float) -> Value:
    return Norm(x.width, x, weight, bias, epsilon, centered=True)


def rms_norm(x: Value, weight: Weight, epsilon: float) -> Value:
    return Norm(x.width, x, weight, None, epsilon, centered=False)


def linear(x: Value, weight: Weight, bias: Weight | None = None) -> Value:
    return Linear(weight.shape[0], x, weight, bias)


def activate(x: Value, kind: ActivationKind) -> Value:
    return Activation(x.width, x, kind)


def rope(x: Value, rotary: Rotary) -> Value:
    return Rope(x.width, x, rotary)


def attention(queries: Value, keys: Value, values: Value, head_size: int, window: int | None = None) -> Value:
    return Attention(queries.width, queries, keys, values, head_size, head_size**-0.5, window)


def in_order(result: Value) -> list[Value]:
    """Every value that `result` is made from, each after its inputs."""
    inputs: dict[Value, list[Value]] = {}
    pending = [result]
    while pending:
        if (value := pending.pop()) not in inputs:
            inputs[value] = list(value.inputs.values())
            pending += inputs[value]
    return list(TopologicalSorter(inputs).static_order())


def only_drawn(logits: Value) -> Value:
    """The same recording, with all that follows the last attention computed only where a token is drawn."""
    last = [value for value in in_order(logits) if isinstance(value, Attention)][-1]
    narrowed: dict[Value, Value] = {value: Drawn(value.width, value) for value in in_order(last)}
    for value in in_order(logits):
        if value not in narrowed:
            inputs = {name: narrowed[source] for name, source in value.inputs.items()}
            narrowed[value] = replace(value, **inputs)  # type: ignore[arg-type]
    return narrowed[logits]


@dataclass(frozen=True)
class Model:
    """What a family makes of a checkpoint."""

    logits: Value
    context: int


def stored_dtype(result: Value) -> torch.dtype:
    """The type in which the checkpoint keeps its matrices."""
    dtypes = (value.weight.dtype for value in in_order(result) if isinstance(value, Linear))
    return next(dtype for dtype in dtypes if dtype)

"""Which 16-bit type the kernels compute in."""

import math

import torch

from nextok_model.backends import Setup
from nextok_model.backends.cuda.device import ADA, Card
from nextok_model.checkpoint.weights import Weight
from nextok_model.errors import LoadError
from nextok_model.graph import ops
from nextok_model.graph.model import Model


def choose_dtype(setup: Setup, card: Card) -> torch.dtype:
    options = setup.options
    if options.quantize in ("int12", "int4"):
        raise LoadError(f"--quantize {options.quantize} runs on the CPU only; use int8 or fp8, or add --device cpu")
    if options.quantize == "fp8" and card.capability < ADA:
        raise LoadError(f"--quantize fp8 needs an Ada or Hopper GPU or newer, which {card.name} is not; use int8")
    if options.dtype == "float32":
        raise LoadError("the GPU kernels compute in bfloat16 or float16; for float32 use --backend reference")
    if setup.dtype != torch.float32:
        return setup.dtype
    # float16 has three more bits than bfloat16, but a short range. Half of it is left for the effects of rounding.
    return torch.float16 if _largest_narrow(setup.model) < torch.finfo(torch.float16).max / 2 else torch.bfloat16


def _largest_narrow(model: Model) -> float:
    """A bound, whatever the input, on the numbers that are kept in 16 bits: weights, and the inputs of products and
    of attention. Infinite unless the model has layer norms alone, since RMS norms round the residual stream too."""
    values = model.all(ops.Value)
    if not all(value.centered for value in values if isinstance(value, ops.Norm)):
        return math.inf
    peaks: dict[ops.Value, float] = {}  # no number in a row is larger
    lengths: dict[ops.Value, float] = {}  # nor is the row longer
    narrow = [0.0]

    def largest(weight: Weight | None) -> float:
        return float(weight.read().abs().max()) if weight else 0.0

    for value in values:
        peak = length = math.inf
        match value:
            case ops.Embed():
                narrow.append(largest(value.table))
            case ops.Norm():  # before its gain, a row's length is at most the root of its width
                peak = length = math.sqrt(value.width) * (largest(value.weight) + largest(value.bias))
            case ops.Linear():
                longest = float(value.weight.read().float().norm(dim=1).max())
                peak = longest * lengths[value.x] + largest(value.bias)
                narrow += [longest, peaks[value.x]]
            case ops.Activation():
                peak = max(peaks[value.x], 1.0)
            case ops.Attention():
                peak = peaks[value.cache.values]
                narrow += [peaks[value.queries], peaks[value.cache.keys], peak]
            case ops.Drawn():
                peak = peaks[value.x]
                length = lengths[value.x]
            case ops.Experts():
                return math.inf
        peaks[value] = peak
        lengths[value] = min(length, math.sqrt(value.width) * peak)
    return max(narrow)

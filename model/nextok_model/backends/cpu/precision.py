"""How many bits each of a model's matrices gets."""

from itertools import pairwise

import torch

from nextok_model import ops
from nextok_model.backends.cpu.formats import RUN
from nextok_model.backends.plan import Attend, Lookup, Project, Stage
from nextok_model.checkpoint.weights import Weight
from nextok_model.errors import LoadError
from nextok_model.options import ModelOptions

_INT4_BUDGET = 5.5  # bits a weight, scales included

Key = tuple[Weight, ...]  # a packed matrix, by the weights in it


def matrix_key(stage: Lookup | Project) -> Key:
    return (stage.embed.table,) if isinstance(stage, Lookup) else tuple(linear.weight for linear in stage.linears)


def choose_bits(stages: list[Stage], logits: ops.Value, options: ModelOptions) -> tuple[str, dict[Key, int]]:
    """The precision's name, and the bits of each matrix."""
    keys = [matrix_key(stage) for stage in stages if isinstance(stage, Lookup | Project)]
    match options.quantize:
        case "fp8":
            raise LoadError("--quantize fp8 needs a GPU; on the CPU there are int8 and int4")
        case "int4":
            return "int4", _mix(stages, keys)
        case "int8":
            return "int8", dict.fromkeys(keys, 8)
    wide = options.dtype == "float32" or (options.dtype == "auto" and ops.stored_dtype(logits) == torch.float32)
    return ("float32", dict.fromkeys(keys, 32)) if wide else ("int16", dict.fromkeys(keys, 16))


def _mix(stages: list[Stage], keys: list[Key]) -> dict[Key, int]:
    """4 bits, and 6 for the matrices that rounding harms most, as far as the budget goes."""
    urgency = {}
    for stage, following in pairwise([*stages, None]):
        if isinstance(stage, Lookup):
            urgency[matrix_key(stage)] = 0 if stage.embed.by == "position" else 4
        elif isinstance(stage, Project) and (following is None or isinstance(following, Attend)):
            urgency[matrix_key(stage)] = 1  # the logits; queries, keys and values
        elif isinstance(stage, Project) and stage.residual:
            urgency[matrix_key(stage)] = 2 if stage.x.width > stage.out.width else 3
    sizes = {key: sum(weight.shape[0] * weight.shape[1] for weight in key) for key in keys}
    spare = sum(sizes.values()) * (_INT4_BUDGET - 4 - 16 / RUN)
    bits = dict.fromkeys(keys, 4)
    for key in sorted(urgency, key=urgency.__getitem__):
        if spare >= 2 * sizes[key]:
            spare -= 2 * sizes[key]
            bits[key] = 6
    return bits

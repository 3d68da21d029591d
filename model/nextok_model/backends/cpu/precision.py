"""Which matrices a plan needs, and how many bits each gets."""

from dataclasses import dataclass
from itertools import pairwise

import torch

from nextok_model import ops
from nextok_model.backends.cpu.formats import RUN
from nextok_model.backends.plan import Attend, Lookup, Project, Recur, Route, Stage
from nextok_model.checkpoint.weights import Weight
from nextok_model.errors import LoadError
from nextok_model.options import ModelOptions

_INT4_BUDGET = 5.5  # bits a weight, scales included

# How much rounding harms a matrix, from most to least. The first kind is small and is never quantised.
_EXACT, _LOGITS, _ATTENTION_INPUT, _NARROWING, _OTHER_OUTPUT, _ROBUST = range(6)

Key = tuple[tuple[Weight, ...], ...]  # a packed matrix: for each expert, or else just once, the weights in it


@dataclass
class Packing:
    harm: int
    gated: bool = False
    norm: ops.Norm | None = None  # of its input
    bits: int = 16


def keys(stage: Lookup | Project | Route) -> list[Key]:
    match stage:
        case Lookup():
            return [((stage.embed.table,),)]
        case Project():
            return [(tuple(linear.weight for linear in stage.linears),)]
        case Route(experts=experts):
            return [tuple(zip(experts.gates, experts.ups, strict=True)), tuple(zip(experts.downs))]


def count_weights(key: Key) -> int:
    return sum(weight.shape[0] * weight.shape[1] for parts in key for weight in parts)


def choose_packings(stages: list[Stage], logits: ops.Value, options: ModelOptions) -> tuple[str, dict[Key, Packing]]:
    """The precision's name, and how to pack each matrix."""
    packings = _survey(stages)
    if options.quantize == "fp8":
        raise LoadError("--quantize fp8 needs a GPU; on the CPU there are int8 and int4")
    if not options.quantize:
        wide = options.dtype == "float32" or (options.dtype == "auto" and ops.stored_dtype(logits) == torch.float32)
        for packing in packings.values():
            packing.bits = 32 if wide else 16
        return "float32" if wide else "int16", packings

    # int4 is 4 bits, and 6 for the matrices that rounding harms most, as far as the budget goes.
    sizes = {key: count_weights(key) for key in packings}
    spare = sum(sizes.values()) * (_INT4_BUDGET - 4 - 16 / RUN)
    for key, packing in sorted(packings.items(), key=lambda item: item[1].harm):
        if packing.harm != _EXACT:
            packing.bits = 8 if options.quantize == "int8" else 6 if spare >= 2 * sizes[key] else 4
        spare -= (packing.bits - 4) * sizes[key]
    return options.quantize, packings


def _survey(stages: list[Stage]) -> dict[Key, Packing]:
    routing = {stage.scores for stage in stages if isinstance(stage, Route)}
    last = [stage for stage in stages if isinstance(stage, Project)][-1]
    packings: dict[Key, Packing] = {}
    for stage, following in pairwise([*stages, None]):
        match stage:
            case Lookup():
                packings.setdefault(keys(stage)[0], Packing(_ROBUST if stage.embed.by == "token" else _EXACT))
            case Route():
                packings |= zip(keys(stage), (Packing(_ROBUST, gated=True), Packing(_NARROWING)), strict=True)
            case Project():
                if stage.out in routing or stage.out.width < 16:
                    harm = _EXACT
                elif stage is last or isinstance(following, Attend | Recur):
                    harm = _LOGITS if stage is last else _ATTENTION_INPUT
                elif stage.activation:
                    harm = _ROBUST
                else:
                    harm = _NARROWING if stage.x.width > stage.out.width else _OTHER_OUTPUT
                packings[keys(stage)[0]] = Packing(harm, stage.gated, stage.norm)
    return packings

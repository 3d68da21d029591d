"""Which matrices a model's plans need, and how far each is quantised: one policy for every back end."""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Literal

from nextok_model.checkpoint.weights import Weight
from nextok_model.graph.plan import Plan
from nextok_model.graph.stages import Attend, Lookup, Project, Recur, Route
from nextok_model.options import Quantization

Rounding = (
    Literal["int12", "int8", "int6", "int4", "fp8"] | None
)  # None leaves a matrix at the back end's full precision

_FEW_OUTPUTS = 16  # a product with fewer is too small to be worth quantising
# In bits a weight: what `--quantize int4` may take in all, and what it spends on its scales.
_INT4_BUDGET = 5.5
_INT4_SCALES = 0.25
_BITS: dict[Rounding, int] = {None: 16, "int6": 6, "int4": 4}


@dataclass(frozen=True)
class Matrix:
    """The weights that one stage multiplies by at once."""

    experts: tuple[tuple[Weight, ...], ...]  # for each expert, or else just once: the parts, each [outputs, inputs]
    gated: bool = False  # of its two parts, the first gates the second

    @property
    def weights(self) -> list[Weight]:
        return [weight for parts in self.experts for weight in parts]

    @property
    def size(self) -> int:
        return sum(weight.shape[0] * weight.shape[1] for weight in self.weights)


def matrices_of(stage: Lookup | Project | Route) -> list[Matrix]:
    match stage:
        case Lookup():
            return [Matrix(((stage.embed.table,),))]
        case Project():
            return [Matrix((tuple(linear.weight for linear in stage.linears),), stage.gated)]
        case Route(experts=experts):
            widening = Matrix(tuple(zip(experts.gates, experts.ups, strict=True)), gated=True)
            return [widening, Matrix(tuple(zip(experts.downs)))]


class _Harm(IntEnum):
    """How much rounding harms a matrix, from most to least."""

    EXACT = auto()  # it steers, or is small, and is never quantised
    OUTPUT_LAYER = auto()
    ATTENTION_INPUT = auto()
    NARROWING = auto()
    OTHER_OUTPUT = auto()
    ROBUST = auto()


def choose_rounding(plans: list[Plan], quantize: Quantization | None) -> dict[Matrix, Rounding]:
    harms: dict[Matrix, _Harm] = {}
    for plan in plans:
        for matrix, harm in _survey(plan):
            harms[matrix] = min(harm, harms.get(matrix, harm))  # a table may also be the output layer
    if quantize == "int4":
        return _spend_int4_budget(harms)
    spared = _Harm.OUTPUT_LAYER if quantize == "fp8" else _Harm.EXACT  # fp8 is too coarse for logits
    return {matrix: None if harm <= spared else quantize for matrix, harm in harms.items()}


def rounding_by_weight(plans: list[Plan], quantize: Quantization | None) -> dict[Weight, Rounding]:
    chosen = choose_rounding(plans, quantize)
    return {weight: rounding for matrix, rounding in chosen.items() for weight in matrix.weights}


def _spend_int4_budget(harms: dict[Matrix, _Harm]) -> dict[Matrix, Rounding]:
    """4 bits, and 6 for the matrices that rounding harms most, as far as the budget goes."""
    rounding: dict[Matrix, Rounding] = {}
    spare = sum(matrix.size for matrix in harms) * (_INT4_BUDGET - _BITS["int4"] - _INT4_SCALES)
    for matrix, harm in sorted(harms.items(), key=lambda item: item[1]):
        extra = {choice: (bits - _BITS["int4"]) * matrix.size for choice, bits in _BITS.items()}
        if harm == _Harm.EXACT:
            rounding[matrix] = None
        else:
            rounding[matrix] = "int6" if spare >= extra["int6"] else "int4"
        spare -= extra[rounding[matrix]]
    return rounding


def _survey(plan: Plan) -> list[tuple[Matrix, _Harm]]:
    steering = {stage.scores for stage in plan.stages if isinstance(stage, Route)}
    steering |= {stage.gates for stage in plan.stages if isinstance(stage, Recur)}
    mixed = {stage.x for stage in plan.stages if isinstance(stage, Attend | Recur)}

    def harm_to(stage: Project) -> _Harm:
        if stage.out in steering or any(linear.width < _FEW_OUTPUTS for linear in stage.linears):
            return _Harm.EXACT
        if any(linear in plan.graph.output_layers for linear in stage.linears):
            return _Harm.OUTPUT_LAYER
        if stage.out in mixed:
            return _Harm.ATTENTION_INPUT
        if stage.activation:
            return _Harm.ROBUST
        return _Harm.NARROWING if stage.x.width > stage.out.width else _Harm.OTHER_OUTPUT

    found: list[tuple[Matrix, _Harm]] = []
    for stage in plan.stages:
        match stage:
            case Lookup():
                harms = [_Harm.ROBUST if stage.embed.by == "token" else _Harm.EXACT]
            case Project():
                harms = [harm_to(stage)]
            case Route():
                harms = [_Harm.ROBUST, _Harm.NARROWING]
            case _:
                continue
        found += zip(matrices_of(stage), harms, strict=True)
    return found

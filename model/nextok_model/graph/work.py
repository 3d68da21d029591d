"""What a step costs, for the scheduler."""

from typing import NamedTuple

from nextok_model.graph import ops
from nextok_model.graph.model import Model
from nextok_model.graph.passes import drawn_values
from nextok_model.options import Routing

_EXPERT_MATRICES = 3  # gate, up and down


class Work(NamedTuple):
    """Multiplications."""

    token: int  # in one token's pass through the layers
    position: int  # in attending to one position, where that is not bounded by a window
    draw: int  # in one row of logits
    routing: Routing

    @classmethod
    def of(cls, model: Model) -> "Work":
        graph = model.main
        dense = sum(linear.width * linear.x.width for linear in graph.all(ops.Linear))
        routed = sum(_EXPERT_MATRICES * each.chosen * each.inner * each.width for each in graph.all(ops.Experts))
        position = sum(2 * attention.width for attention in graph.all(ops.Attention) if not attention.window)
        for_draws = drawn_values(graph.values).intersection(graph.output_layers) if model.task == "generate" else ()
        draw = sum(linear.width * linear.x.width for linear in graph.output_layers if linear in for_draws)
        chosen = max((each.chosen / len(each.ups) for each in graph.all(ops.Experts)), default=1.0)
        return cls(dense + routed - draw, position, draw, Routing(routed / max(dense + routed, 1), chosen))

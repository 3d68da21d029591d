"""Rotary positions as a config describes them, with the schemes that stretch them over a longer context."""

import math

import torch

from nextok_model.checkpoint.config import Config
from nextok_model.errors import LoadError
from nextok_model.ops import Rotary


def read_rotary(config: Config, head_size: int) -> tuple[Rotary, int]:
    """The rotation, and the context that it serves."""
    # Newer configs keep everything in rope_parameters; older ones have rope_theta beside rope_scaling.
    rope = Config(config.values | (config.section("rope_scaling").values or config.section("rope_parameters").values))
    rope.only("partial_rotary_factor", 1.0)
    base, context = rope.get("rope_theta", 10000.0), config.size("max_position_embeddings")
    # float32, as in training: at long positions the last bit of a frequency shows in the angle.
    frequencies = 1.0 / base ** (torch.arange(0, head_size, 2, dtype=torch.float32) / head_size)
    original = rope.size("original_max_position_embeddings", context)
    scale = 1.0

    # Each scheme slows some frequencies by `factor`; `kept` is the share of each that is left as it was.
    match kind := rope.get("rope_type", rope.get("type", "default")):
        case "default":
            return Rotary(tuple(frequencies.tolist())), context
        case "linear":
            factor, kept = rope.need("factor", float), torch.zeros(())
        case "llama3":
            factor = rope.need("factor", float)
            low, high = rope.need("low_freq_factor", float), rope.need("high_freq_factor", float)
            turns = original * frequencies / math.tau
            kept = ((turns - low) / (high - low)).clamp(0, 1)
        case "yarn":
            factor = rope.get("factor", context / original)
            kept, scale = _yarn(rope, head_size, base, original, factor)
            context = max(context, int(original * factor))
        case _:
            raise LoadError(
                f"config.json: rope type {kind!r} is not supported; these are: default, linear, llama3, yarn"
            )
    return Rotary(tuple((frequencies * kept + frequencies / factor * (1 - kept)).tolist()), scale), context


def _yarn(rope: Config, head_size: int, base: float, original: int, factor: float) -> tuple[torch.Tensor, float]:
    def index_making(turns: float) -> float:
        """Which frequency turns this often over the original context."""
        return head_size * math.log(original / (turns * math.tau)) / (2 * math.log(base))

    def gain(weight: float) -> float:
        return 1 + 0.1 * weight * math.log(max(factor, 1))

    fast, slow = index_making(rope.get("beta_fast", 32.0)), index_making(rope.get("beta_slow", 1.0))
    if rope.get("truncate", True):
        fast, slow = math.floor(fast), math.ceil(slow)
    fast, slow = max(fast, 0), min(slow, head_size - 1)
    kept = 1 - ((torch.arange(head_size // 2) - fast) / max(slow - fast, 0.001)).clamp(0, 1)
    weight, divisor = rope.get("mscale", 0.0), rope.get("mscale_all_dim", 0.0)
    return kept, rope.get("attention_factor", gain(weight) / gain(divisor) if weight and divisor else gain(1))

"""One module per architecture: its settings, its tensors' names and its forward pass."""

from collections.abc import Callable

from nextok_model.checkpoint.config import Config
from nextok_model.checkpoint.weights import Weights
from nextok_model.errors import LoadError
from nextok_model.families.gpt2 import gpt2
from nextok_model.families.llama import llama
from nextok_model.ops import Model

Family = Callable[[Config, Weights], Model]

FAMILIES: dict[str, Family] = {"gpt2": gpt2, "llama": llama}


def find_family(config: Config) -> Family:
    name = config.need("model_type", str)
    if name not in FAMILIES:
        raise LoadError(f"the architecture {name!r} is not supported; these are: {', '.join(FAMILIES)}")
    if "quantization_config" in config:
        raise LoadError("the checkpoint is quantised; use its unquantised original, with --quantize if you wish")
    return FAMILIES[name]

"""One module per architecture: its settings, its tensors' names and its forward pass."""

from collections.abc import Callable

from nextok_model.checkpoint.config import Config
from nextok_model.checkpoint.weights import Weights
from nextok_model.errors import LoadError
from nextok_model.families.bert import bert
from nextok_model.families.gemma import gemma3, gemma4
from nextok_model.families.gpt2 import gpt2
from nextok_model.families.llama import RELATIVES, llama
from nextok_model.families.qwen3_5 import qwen3_5
from nextok_model.ops import Model

Family = Callable[[Config, Weights], Model]

FAMILIES: dict[str, Family] = {
    "gpt2": gpt2,
    **dict.fromkeys(RELATIVES, llama),
    "qwen3_5_text": qwen3_5,
    "qwen3_5_moe_text": qwen3_5,
    "gemma3_text": gemma3,
    "gemma4_text": gemma4,
    "bert": bert,
    "roberta": bert,
    "xlm-roberta": bert,
}
# Checkpoints that also see or hear, and the family of their text half.
MULTIMODAL = {
    "qwen3_5": "qwen3_5_text",
    "qwen3_5_moe": "qwen3_5_moe_text",
    "gemma3": "gemma3_text",
    "gemma4": "gemma4_text",
    "mistral3": "mistral",
}
_NOT_TEXT = r"(model\.)?(visual|vision_tower|audio_tower|embed_vision|embed_audio|multi_modal_projector|mtp)\..*"


def record(config: Config, weights: Weights) -> Model:
    """Run the forward pass of the checkpoint's family, and check that it used every tensor."""
    if text_type := MULTIMODAL.get(config.need("model_type", str)):
        tied = {"tie_word_embeddings": True} if config.get("tie_word_embeddings", False) else {}
        config = config.merged(overrides={"model_type": text_type} | config.section("text_config").given | tied)
    name = config.need("model_type", str)
    if name not in FAMILIES:
        raise LoadError(f"the architecture {name!r} is not supported; these are: {', '.join([*FAMILIES, *MULTIMODAL])}")
    weights.skip(_NOT_TEXT)
    model = FAMILIES[name](config, weights)
    weights.finish()
    return model

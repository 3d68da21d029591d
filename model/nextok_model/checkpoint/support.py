"""Whether a checkpoint can be served, as far as its small files tell, so that a refusal comes before a download."""

from pathlib import Path

from nextok_model.checkpoint.config import Config, read_json
from nextok_model.errors import LoadError

# Each model_type, and the function in `families` that records it.
ARCHITECTURES = {
    "gpt2": "gpt2",
    **dict.fromkeys(("llama", "mistral", "phi3", "qwen2", "qwen3", "qwen3_moe"), "llama"),
    **dict.fromkeys(("qwen3_5_text", "qwen3_5_moe_text"), "qwen3_5"),
    "gemma3_text": "gemma3",
    **dict.fromkeys(("gemma4_text", "gemma4_unified_text"), "gemma4"),
    **dict.fromkeys(("bert", "roberta", "xlm-roberta"), "bert"),
}
# Checkpoints that also see or hear, and the model_type of their text half.
_MULTIMODAL = {
    **{name.removesuffix("_text"): name for name in ARCHITECTURES if name.endswith("_text")},
    "mistral3": "mistral",
}
USE_SAFETENSORS = "pickled and GGUF files are not read, so use the model's safetensors version"
USE_UNQUANTISED = "use an unquantised checkpoint or an FP8 one, with --quantize int8 or int4 to make it smaller"


def check_small_files(folder: Path, name: object) -> None:
    """`name` is what the user called the folder."""
    if not (folder / "config.json").exists():
        raise LoadError(f"{name} has no config.json; {USE_SAFETENSORS}")
    config = Config(read_json(folder / "config.json"))
    fp8_block(config)
    text_half(config)
    if not (folder / "tokenizer.json").exists():
        raise LoadError(f"{name} has no tokenizer.json; transformers' save_pretrained writes one from the older files")


def text_half(config: Config) -> Config:
    """The settings of the model that we run, whose model_type is one of `ARCHITECTURES`."""
    if text_type := _MULTIMODAL.get(config.need("model_type", str)):
        tied = {"tie_word_embeddings": True} if config.get("tie_word_embeddings", False) else {}
        config = config.merged(overrides={"model_type": text_type} | config.section("text_config").given | tied)
    if (name := config.need("model_type", str)) not in ARCHITECTURES:
        known = ", ".join(sorted(name for name in (*ARCHITECTURES, *_MULTIMODAL) if not name.endswith("_text")))
        raise LoadError(f"the architecture {name!r} is not supported; these are: {known}")
    heads = [head for head in config.items("architectures", str) if head.endswith(("Classification", "Answering"))]
    if heads and ARCHITECTURES[name] != "bert":
        raise LoadError(f"config.json: {heads[0]} is not supported; a decoder can generate or embed")
    return config


def fp8_block(config: Config) -> list[int]:
    """The shape of the blocks that share a scale, if the config gives one. Refuses any quantisation but FP8."""
    quantization = config.section("quantization_config")
    method = quantization.get("quant_method", "an unnamed method")
    kind = quantization.get("format", "") or quantization.get("quant_algo", "")
    fp8 = method in ("fp8", "fbgemm_fp8") or kind in ("float-quantized", "naive-quantized", "FP8")
    if quantization.values and not fp8:
        raise LoadError(f"the checkpoint is quantised with {method}, which is not read; {USE_UNQUANTISED}")
    if quantization.section("transform_config").values:
        raise LoadError(
            f"the checkpoint's weights are rotated (transform_config), which is not undone; {USE_UNQUANTISED}"
        )
    groups = quantization.section("config_groups")
    blocks = [groups.section(name).section("weights").items("block_structure", int) for name in groups.values]
    return next(filter(None, [quantization.items("weight_block_size", int), *blocks]), [])

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from tests.model.checkpoints import TINY, all_logits, load, save_random

TOKENS = torch.randint(301, (300,), generator=torch.Generator().manual_seed(0)).tolist()


def expected_logits(model):
    with torch.no_grad():
        return model(torch.tensor([TOKENS])).logits[0]


@pytest.mark.parametrize("name", TINY)
def test_logits_equal_transformers(name, tmp_path):
    expected = expected_logits(save_random(TINY[name](), tmp_path))
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)
    for dtype in ("float32", "float16"):
        errors = (all_logits(load(tmp_path, dtype=dtype), TOKENS) - expected).norm(dim=1) / expected.norm(dim=1)
        # Where two experts' scores nearly tie, any rounding may choose the other.
        assert errors.quantile(0.95 if "moe" in name else 1) < 0.01


@pytest.mark.parametrize("name", TINY)
def test_the_default_for_sixteen_bit_checkpoints_is_nearer_than_their_own_arithmetic(name, tmp_path):
    model = save_random(TINY[name](), tmp_path, torch.bfloat16)
    expected, runner = expected_logits(model), load(tmp_path)
    ours, theirs = (
        ((logits - expected).norm(dim=1) / expected.norm(dim=1)).median()
        for logits in (all_logits(runner, TOKENS), expected_logits(model.bfloat16()))
    )
    assert runner.info.precision == "int12"
    assert ours < min(0.01, theirs / 2)


def test_sharded_checkpoint(tmp_path):
    expected = expected_logits(save_random(TINY["llama"](), tmp_path, max_shard_size="100KB"))
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("key", ["type", "rope_type"])
def test_older_rope_layout(key, tmp_path):
    expected = expected_logits(save_random(TINY["llama-llama3"](), tmp_path))
    config = json.loads((tmp_path / "config.json").read_text())
    scaling = config.pop("rope_parameters")
    scaling[key] = scaling.pop("rope_type")
    config |= {"rope_theta": scaling.pop("rope_theta"), "rope_scaling": scaling}
    (tmp_path / "config.json").write_text(json.dumps(config))
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)


def test_longrope_factors_follow_the_served_context(tmp_path):
    model = save_random(TINY["phi4-longrope"](), tmp_path)
    assert load(tmp_path).info.context == 512
    with torch.no_grad():
        expected = model(torch.tensor([TOKENS * 2])).logits[0]
    runner = load(tmp_path, backend="reference", max_model_len=1024)
    torch.testing.assert_close(all_logits(runner, TOKENS * 2), expected, atol=2e-4, rtol=0)


def rewrite(folder, config=dict, tensors=dict):
    (folder / "config.json").write_text(json.dumps(config(json.loads((folder / "config.json").read_text()))))
    stored = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    save_file(tensors(stored), folder / "model.safetensors")


def without(config, *names):
    return {name: value for name, value in config.items() if name not in names}


@pytest.mark.parametrize(
    ("name", "dropped", "older"),
    [
        (
            "gemma3",
            ["rope_parameters", "layer_types"],
            {"sliding_window_pattern": 2, "rope_scaling": {"rope_type": "linear", "factor": 8}},
        ),
        ("gemma4-moe", ["per_layer_config"], {"global_head_dim": 40, "num_global_key_value_heads": 1}),
        ("qwen2", ["rope_parameters", "layer_types"], {"rope_theta": 10000, "rope_scaling": None}),
        ("qwen3-moe", ["num_local_experts"], {"num_experts": 7}),
        ("qwen3.5", ["layer_types"], {"full_attention_interval": 2}),
    ],
)
def test_older_config_layouts(name, dropped, older, tmp_path):
    expected = expected_logits(save_random(TINY[name](), tmp_path))
    rewrite(tmp_path, config=lambda config: without(config, *dropped) | older)
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)


VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
QWEN_VISION = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_heads": 2, "out_hidden_size": 72}


@pytest.mark.parametrize(
    ("kind", "name", "vision"),
    [
        (transformers.Gemma3Config, "gemma3", VISION),
        (transformers.Gemma4Config, "gemma4", VISION | {"num_key_value_heads": 2, "head_dim": 8}),
        (transformers.Mistral3Config, "mistral", VISION | {"model_type": "pixtral"}),
        (transformers.Qwen3_5Config, "qwen3.5", QWEN_VISION),
        (transformers.Qwen3_5MoeConfig, "qwen3.5-moe", QWEN_VISION),
    ],
)
def test_the_text_half_of_a_multimodal_checkpoint(kind, name, vision, tmp_path):
    config = kind(text_config=TINY[name]().to_dict(), vision_config=vision)
    expected = expected_logits(save_random(config, tmp_path, kind=transformers.AutoModelForImageTextToText))
    rewrite(tmp_path, tensors=lambda tensors: tensors | {"mtp.fc.weight": torch.zeros(2, 2)})
    torch.testing.assert_close(all_logits(load(tmp_path, backend="reference"), TOKENS), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("settings", "suffix", "block"),
    [
        ({"quant_method": "fp8", "weight_block_size": [32, 32]}, "_scale_inv", (32, 32)),
        ({"quant_method": "compressed-tensors", "format": "float-quantized"}, "_scale", (1, 1000)),
        ({"quant_method": "fp8"}, "_scale", (1000, 1000)),
    ],
)
def test_fp8_checkpoints(settings, suffix, block, tmp_path):
    model, fp8 = save_random(TINY["qwen3"](), tmp_path), {}
    for name, weight in model.state_dict().items():
        if name.endswith("_proj.weight"):
            rows, columns = (torch.arange(size) // each for size, each in zip(weight.shape, block, strict=True))
            scales = (torch.rand(rows[-1] + 1, columns[-1] + 1) + 1) / 300
            rounded = (weight / scales[rows][:, columns]).to(torch.float8_e4m3fn)
            weight.copy_(rounded.float() * scales[rows][:, columns])
            fp8 |= {name: rounded, name + suffix: scales.squeeze() if scales.numel() == 1 else scales}
            fp8[name.replace(".weight", ".input_scale")] = torch.ones(())
    rewrite(tmp_path, lambda config: config | {"quantization_config": settings}, lambda tensors: tensors | fp8)
    actual = all_logits(load(tmp_path, backend="reference"), TOKENS)
    torch.testing.assert_close(actual, expected_logits(model), atol=1e-4, rtol=0)
    assert load(tmp_path).info.precision == "int12"

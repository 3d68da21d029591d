"""Real weights on real text: mean KL divergence from transformers in float32."""

from functools import cache

import pytest
import torch
import transformers

from tests.model.checkpoints import GPT2, REAL_TEXT, SMOL, all_logits, download, load, mean_divergence


@cache
def expected(name):
    tokens = transformers.AutoTokenizer.from_pretrained(download(name))(REAL_TEXT[30000:33000]).input_ids[:600]
    model = transformers.AutoModelForCausalLM.from_pretrained(download(name), dtype=torch.float32)
    with torch.no_grad():
        return tokens, model(torch.tensor([tokens])).logits[0]


# The bars for int8 and int4 are the divergence of llama.cpp's Q8_0, and half that of its Q4_0.
@pytest.mark.parametrize(
    ("name", "options", "bar"),
    [
        (SMOL, {}, 0.00002),
        (SMOL, {"backend": "reference"}, 0.00002),
        (SMOL, {"quantize": "int8"}, 0.0040),
        (SMOL, {"quantize": "int4"}, 0.217 / 2),
        (GPT2, {}, 0.00002),
        (GPT2, {"dtype": "float16"}, 0.00002),
        (GPT2, {"quantize": "int12"}, 0.00002),
    ],
)
def test_divergence(name, options, bar):
    tokens, logits = expected(name)
    runner = load(download(name), **options)
    divergence = mean_divergence(logits, all_logits(runner, tokens))
    print(f"{name} {options}: {divergence:.2g}")
    assert divergence <= bar
    if options.get("quantize") == "int4":
        assert runner.backend.weight_bytes * 8 / 134_479_872 <= 5.5


def test_the_default_takes_about_twelve_bits_a_weight_with_its_coarse_copy():
    runner = load(download(SMOL))
    assert runner.info.has_coarse_copy
    assert runner.backend.weight_bytes * 8 / 134_479_872 <= 12.1


def test_int8_on_gpt2_is_no_worse_than_the_rounding_of_q8_0():
    """Q8_0 rounds weights and activations alike, in groups of 32. GPT-2's huge activations make that costly."""

    def rounded(x):
        groups = x.unflatten(-1, (-1, 32))
        scales = groups.abs().amax(-1, keepdim=True) / 127
        return ((groups / scales).round() * scales).flatten(-2)

    tokens, logits = expected(GPT2)
    model = transformers.AutoModelForCausalLM.from_pretrained(download(GPT2))
    with torch.no_grad():
        for name, layer in model.named_modules():
            if name.endswith(("c_attn", "c_proj", "c_fc", "lm_head")):
                layer.weight.copy_(rounded(layer.weight) if name == "lm_head" else rounded(layer.weight.T).T)
                layer.register_forward_pre_hook(lambda _, inputs: rounded(inputs[0]))
        bar = mean_divergence(logits, model(torch.tensor([tokens])).logits[0])
    divergence = mean_divergence(logits, all_logits(load(download(GPT2), quantize="int8"), tokens))
    print(f"{divergence:.2g} against {bar:.2g}")
    assert divergence <= bar

"""Checkpoints for tests: tiny random ones that transformers itself saves, and real ones by name."""

from array import array
from pathlib import Path
from pydoc_data.topics import topics

import torch
import transformers
from huggingface_hub import snapshot_download

from nextok_model.options import ModelOptions
from nextok_model.runner import Runner
from nextok_model.step import Draw, Sampling, Span

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPT2 = "openai-community/gpt2"
REAL_TEXT = "\n".join(topics[name] for name in sorted(topics))

# No size is a multiple of a vector's width, so that every kernel meets its edges.
LLAMA = {
    "vocab_size": 301,
    "hidden_size": 72,
    "intermediate_size": 150,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 20,
    "max_position_embeddings": 512,
}
SCALED = {"rope_theta": 500.0, "factor": 4.0, "original_max_position_embeddings": 128}
TINY = {
    "gpt2": lambda: transformers.GPT2Config(
        vocab_size=301, n_embd=72, n_head=3, n_layer=2, n_positions=512, bos_token_id=0, eos_token_id=0
    ),
    "llama": lambda: transformers.LlamaConfig(**LLAMA),
    "llama-tied-biased": lambda: transformers.LlamaConfig(
        **LLAMA, tie_word_embeddings=True, attention_bias=True, mlp_bias=True, hidden_act="gelu"
    ),
    "llama-linear": lambda: transformers.LlamaConfig(
        **LLAMA, rope_parameters={"rope_type": "linear", "rope_theta": 500.0, "factor": 4.0}
    ),
    "llama-llama3": lambda: transformers.LlamaConfig(
        **LLAMA, rope_parameters={"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0, **SCALED}
    ),
    "llama-yarn": lambda: transformers.LlamaConfig(**LLAMA, rope_parameters={"rope_type": "yarn", **SCALED}),
}


def save_random(config, folder, dtype=torch.float32, **saving):
    """Weights are large enough that attention is sharp and every norm and bias matters. Returns it in float32."""
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if parameter.ndim > 1:
                parameter.normal_(0, 0.15)
            else:
                parameter.normal_(0 if name.endswith("bias") else 1, 0.2)
    model.to(dtype).save_pretrained(folder, **saving)
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def download(name):
    return Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"], ignore_patterns=["*/*"]))


def load(folder, **options):
    return Runner.load(
        ModelOptions(str(folder), **{"device": "cpu", "cache_memory": 1 << 27} | options), lambda _: None
    )


def all_logits(runner, tokens, chunk=100):
    """[tokens, vocabulary], computed in chunks on pages in a scrambled order."""
    pages = array("i", reversed(range(-(-len(tokens) // runner.info.page_size))))
    rows = []
    for start in range(0, len(tokens), chunk):
        part = tokens[start : start + chunk]
        runner.submit([Span(part, start, pages, [Draw(Sampling(), target=0) for _ in part])])()
        rows.append(runner.backend.logits.float().cpu().clone())
    return torch.cat(rows)


def mean_divergence(expected, actual):
    """Mean KL divergence of the distributions given by two arrays of logits."""
    expected, actual = expected.double().log_softmax(-1), actual.double().log_softmax(-1)
    return (expected.exp() * (expected - actual)).sum(-1).mean().item()

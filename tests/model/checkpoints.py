"""Checkpoints for tests: tiny random ones that transformers itself saves, and real ones by name."""

from array import array
from pathlib import Path
from pydoc_data.topics import topics

import torch
import transformers

from nextok_model.checkpoint.download import find_model
from nextok_model.errors import LoadError
from nextok_model.options import ModelOptions
from nextok_model.runner import Runner
from nextok_model.step import Draw, Recurrence, Sampling, Span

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
EXPERTS = {"num_experts": 7, "num_experts_per_tok": 3, "moe_intermediate_size": 40}
GEMMA4 = LLAMA | {
    "num_hidden_layers": 4,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "sliding_window": 37,
    "global_head_dim": 40,
}
QWEN3_5 = LLAMA | {
    "num_hidden_layers": 3,
    "layer_types": ["linear_attention", "full_attention", "linear_attention"],
    "head_dim": 24,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "linear_key_head_dim": 18,
    "linear_value_head_dim": 20,
    "rope_parameters": {"rope_type": "default", "rope_theta": 500.0, "mrope_section": [1, 1, 1]},
}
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
    "mistral": lambda: transformers.MistralConfig(**LLAMA, sliding_window=37),
    "qwen2": lambda: transformers.Qwen2Config(**LLAMA, use_sliding_window=True, sliding_window=37, max_window_layers=1),
    "qwen3": lambda: transformers.Qwen3Config(**LLAMA, tie_word_embeddings=True),
    "qwen3-moe": lambda: transformers.Qwen3MoeConfig(**LLAMA | EXPERTS | {"num_hidden_layers": 3}, mlp_only_layers=[1]),
    "phi3": lambda: transformers.Phi3Config(
        **LLAMA | {"head_dim": 12}, pad_token_id=0, eos_token_id=0, sliding_window=99
    ),
    "phi4-longrope": lambda: transformers.Phi3Config(
        **LLAMA | {"hidden_size": 96, "head_dim": 16, "max_position_embeddings": 2048},
        pad_token_id=0,
        eos_token_id=0,
        original_max_position_embeddings=512,
        partial_rotary_factor=0.75,
        rope_parameters={
            "rope_type": "longrope",
            "short_factor": [1, 1.1, 1.5, 2, 2, 3],
            "long_factor": [1, 2, 4, 8, 9, 9],
        },
    ),
    "gemma3": lambda: transformers.Gemma3TextConfig(
        **LLAMA | {"num_hidden_layers": 3},
        sliding_window=37,
        sliding_window_pattern=2,
        query_pre_attn_scalar=9,
        rope_scaling={"rope_type": "linear", "factor": 8.0},
    ),
    "gemma4": lambda: transformers.Gemma4TextConfig(
        **GEMMA4,
        hidden_size_per_layer_input=10,
        vocab_size_per_layer_input=301,
        num_kv_shared_layers=2,
        use_double_wide_mlp=True,
        final_logit_softcapping=3.0,
    ),
    "gemma4-moe": lambda: transformers.Gemma4TextConfig(
        **GEMMA4,
        hidden_size_per_layer_input=0,
        attention_k_eq_v=True,
        num_global_key_value_heads=1,
        enable_moe_block=True,
        num_experts=7,
        top_k_experts=3,
        moe_intermediate_size=40,
    ),
    "qwen3.5": lambda: transformers.Qwen3_5TextConfig(**QWEN3_5),
    "qwen3.5-moe": lambda: transformers.Qwen3_5MoeTextConfig(**QWEN3_5 | EXPERTS, shared_expert_intermediate_size=50),
}


def save_random(config, folder, dtype=torch.float32, kind=transformers.AutoModelForCausalLM, **saving):
    """Weights are large enough that attention is sharp and every norm and bias matters. Returns it in float32."""
    torch.manual_seed(0)
    model = kind.from_config(config).eval()
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            if name.endswith("A_log"):
                tensor.uniform_(-6, 0)  # some heads remember for hundreds of tokens
            elif name.endswith("k_norm.weight") and "gemma4" in config.model_type:
                tensor.normal_(0.3, 0.06)  # this stands in for the scale that its attention lacks
            elif tensor.ndim > 1:
                tensor.normal_(0, 0.15)
            else:
                tensor.normal_(0 if name.endswith("bias") or not tensor.any() else 1, 0.2)
    model.to(dtype).save_pretrained(folder, **saving)
    return kind.from_pretrained(folder, dtype=torch.float32)


def download(name):
    return find_model(name, None, Path("weights"), print)


def load(folder, **options):
    return Runner.load(
        ModelOptions(str(folder), **{"device": "cpu", "cache_memory": 1 << 27} | options), lambda _: None
    )


def refusal(folder, **options):
    try:
        load(folder, **options)
    except LoadError as error:
        assert "\n" not in str(error)
        return str(error)
    raise AssertionError("it loaded")


def all_logits(runner, tokens, chunk=100, coarse=False):
    """[tokens, vocabulary], computed in chunks on pages in a scrambled order."""
    pages = array("i", reversed(range(-(-len(tokens) // runner.info.page_size))))
    rows = []
    for start in range(0, len(tokens), chunk):
        part = tokens[start : start + chunk]
        draws, recurrence = [Draw(Sampling(), target=0) for _ in part], Recurrence(1 if start else -1, 1, len(part))
        runner.submit([Span(part, start, pages, draws, pages[::-1], recurrence)], coarse)()
        rows.append(runner.backend.output().clone())
    return torch.cat(rows)


def mean_divergence(expected, actual):
    """Mean KL divergence of the distributions given by two arrays of logits."""
    expected, actual = expected.double().log_softmax(-1), actual.double().log_softmax(-1)
    return (expected.exp() * (expected - actual)).sum(-1).mean().item()

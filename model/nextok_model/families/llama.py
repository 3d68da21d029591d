"""Llama: rotary positions, RMS norm, grouped queries and a gated feed-forward network."""

from nextok_model import ops
from nextok_model.checkpoint.config import Config
from nextok_model.checkpoint.weights import Weights
from nextok_model.families.activations import activation_kind
from nextok_model.families.rotary import read_rotary
from nextok_model.ops import Model, Value


def llama(config: Config, weights: Weights) -> Model:
    width, inner = config.size("hidden_size"), config.size("intermediate_size")
    heads = config.size("num_attention_heads")
    key_heads = config.size("num_key_value_heads", heads)
    head_size = config.size("head_dim", width // heads)
    activation = activation_kind(config.get("hidden_act", "silu"))
    rotary, context = read_rotary(config, head_size)
    weights.skip(r".*\.rotary_emb\.inv_freq")  # older checkpoints store what the config already implies

    def norm(x: Value, name: str) -> Value:
        return ops.rms_norm(x, weights.take(f"{name}.weight", width), config.get("rms_norm_eps", 1e-6))

    def dense(x: Value, name: str, outputs: int, biased: bool) -> Value:
        bias = weights.take(f"{name}.bias", outputs) if biased else None
        return ops.linear(x, weights.take(f"{name}.weight", outputs, x.width), bias)

    def attend(x: Value, name: str) -> Value:
        biased = config.get("attention_bias", False)
        queries = ops.rope(dense(x, f"{name}.q_proj", heads * head_size, biased), rotary)
        keys = ops.rope(dense(x, f"{name}.k_proj", key_heads * head_size, biased), rotary)
        values = dense(x, f"{name}.v_proj", key_heads * head_size, biased)
        return dense(ops.attention(queries, keys, values, head_size), f"{name}.o_proj", width, biased)

    def feed_forward(x: Value, name: str) -> Value:
        biased = config.get("mlp_bias", False)
        gate = ops.activate(dense(x, f"{name}.gate_proj", inner, biased), activation)
        return dense(gate * dense(x, f"{name}.up_proj", inner, biased), f"{name}.down_proj", width, biased)

    tokens = weights.take("model.embed_tokens.weight", config.size("vocab_size"), width)
    x = ops.embed(tokens)
    for index in range(config.size("num_hidden_layers")):
        layer = f"model.layers.{index}"
        x = x + attend(norm(x, f"{layer}.input_layernorm"), f"{layer}.self_attn")
        x = x + feed_forward(norm(x, f"{layer}.post_attention_layernorm"), f"{layer}.mlp")
    output = weights.take_output_layer("lm_head.weight", tokens, config.get("tie_word_embeddings", False))
    return Model(ops.linear(norm(x, "model.norm"), output), context)

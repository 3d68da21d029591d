"""Models of real shapes with random weights, made on any device without a checkpoint."""

import zlib
from dataclasses import replace

import torch

from nextok_model import ops
from nextok_model.checkpoint.config import Config
from nextok_model.checkpoint.weights import Weight, Weights
from nextok_model.families import record

_LLAMA_3 = {
    "model_type": "llama",
    "vocab_size": 128256,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131072,
    "rms_norm_eps": 1e-5,
    "rope_parameters": {"rope_type": "default", "rope_theta": 500000.0},
}
LLAMA_1B = _LLAMA_3 | {
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "tie_word_embeddings": True,
}
LLAMA_8B = _LLAMA_3 | {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32}
GPT2 = {"model_type": "gpt2", "vocab_size": 50257, "n_embd": 768, "n_head": 12, "n_layer": 12, "n_positions": 1024}


class RandomWeights(Weights):
    """Whatever a family asks for. A tensor's values follow from its name, and are made again each time it is read."""

    def __init__(self, device):
        super().__init__({})
        self.device = device
        self.taken = {}

    def take(self, name, *shape):
        def read():
            if self.device == "meta":
                return torch.empty(shape, dtype=torch.bfloat16, device="meta")
            generator = torch.Generator(self.device).manual_seed(zlib.crc32(name.encode()))
            mean, deviation = (0, shape[1] ** -0.5) if len(shape) > 1 else (float(name.endswith("weight")), 0.1)
            tensor = torch.empty(shape, dtype=torch.bfloat16, device=self.device)
            return tensor.normal_(mean, deviation, generator=generator)

        self.taken[name] = Weight(shape, torch.bfloat16, read)
        return self.taken[name]


def random_model(settings, weights, window=None):
    """`window` makes every layer's attention a sliding one."""
    config = Config(settings)
    model = record(config, weights)
    remade = {}
    for value in ops.in_order(model.logits):
        changes = {name: remade[source] for name, source in value.inputs.items()}
        remade[value] = replace(value, **changes, **({"window": window} if isinstance(value, ops.Attention) else {}))
    return replace(model, logits=remade[model.logits])

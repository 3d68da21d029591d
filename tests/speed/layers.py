"""One user's decoding speed on the CPU for each kind of layer, as a share of what memory allows.

    python -m tests.speed.layers [NAME...]

Layers have their published sizes and random weights. Deep models are cut short to fit in memory, and every vocabulary
is cut to 8,192 so that the layers, and not the output matrix, are what is timed. The limit is measured between steps,
by the same number of threads summing an array. A coarse pass and a step of four rows, which decide whether drafts pay,
are given as multiples of a plain step.
"""

import math
import statistics
import sys
import time
from array import array
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import torch

from nextok_model import machine
from nextok_model.backends.cpu.jit.pointers import prefetch, view, zeros
from nextok_model.backends.cpu.jit.vectors import load, splat, total
from nextok_model.checkpoint.config import Config
from nextok_model.checkpoint.weights import Weights
from nextok_model.families import record
from nextok_model.graph.work import Work
from nextok_model.options import ModelOptions
from nextok_model.runner import Runner
from nextok_model.step import Draw, Recurrence, Sampling, Span
from tests.model.tensors import lazy_weight

POSITION = 256


def shape(kind, layers, width, inner, heads, key_heads, head_size, **more):
    names = "num_hidden_layers hidden_size intermediate_size num_attention_heads num_key_value_heads head_dim".split()  # noqa: SIM905
    sizes = dict(zip(names, (layers, width, inner, heads, key_heads, head_size), strict=True))
    return {"model_type": kind, "vocab_size": 8192, "max_position_embeddings": 32768, **sizes, **more}


def recurrent(value_heads):
    sizes = {"linear_key_head_dim": 128, "linear_value_head_dim": 128, "linear_conv_kernel_dim": 4}
    return sizes | {"linear_num_key_heads": 16, "linear_num_value_heads": value_heads}


EXPERTS = {"num_experts_per_tok": 8, "num_experts": 128, "moe_intermediate_size": 768}
SHARED = EXPERTS | {"num_experts": 256, "moe_intermediate_size": 512, "shared_expert_intermediate_size": 512}
SHARING = {"num_kv_shared_layers": 5, "use_double_wide_mlp": True}
SHAPES = {
    "Qwen3-0.6B": shape("qwen3", 28, 1024, 3072, 16, 8, 128),
    "Gemma-3-1B": shape("gemma3_text", 26, 1152, 6912, 4, 1, 256, sliding_window=512),
    "Gemma-4-E2B": shape("gemma4_text", 15, 1536, 6144, 8, 1, 256, **SHARING),
    "Qwen3.5-0.8B": shape("qwen3_5_text", 24, 1024, 3584, 8, 2, 256, **recurrent(16)),
    "Qwen3-30B-A3B": shape("qwen3_moe", 3, 2048, 6144, 32, 4, 128, **EXPERTS),
    "Qwen3.5-35B-A3B": shape("qwen3_5_moe_text", 4, 2048, 512, 16, 2, 256, **recurrent(32), **SHARED),
}


class RandomWeights(Weights):
    """Every tensor is a different window on one pool of random numbers."""

    def __init__(self):
        super().__init__({})
        self._pool, self._taken = (torch.randn(1 << 25) / 50).bfloat16(), 0

    def take(self, name, *shape):
        self._taken += 1
        tensor = self._pool[self._taken :][: math.prod(shape)].view(shape)
        return lazy_weight(name, shape, torch.bfloat16, lambda: tensor + 1 if len(shape) == 1 else tensor)


@numba.njit(nogil=True)
def add_up(address, count):
    words, sums = view(address, np.int32), splat(0)
    for index in range(0, count, 16):
        prefetch(words[index + 256 :])
        sums += load(words, index)
    return total(sums)


def bytes_per_token(model):
    """The weights that a token passes through, at 12 bits. Scales and the cache are not counted in our favour."""
    work = Work.of(model)
    return 1.5 * (work.token + work.draw)


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def measure(name, parts, pool):
    model = record(Config(SHAPES[name]), RandomWeights())
    runner = Runner(model, ModelOptions("", device="cpu", cache_memory=1 << 29), lambda note: None)
    pages = array("i", range(POSITION))

    def step(tokens, start, coarse=False):
        recurrence = Recurrence(0 if start else -1, 0, len(tokens))
        runner.submit([Span(tokens, start, pages, [Draw(Sampling())], pages, recurrence)], coarse)()

    step(list(range(POSITION)), 0)
    addresses, limits, steps, passes, checks = [part.ctypes.data for part in parts], [], [], [], []
    for turn in range(15):
        time.sleep(0.01)  # until the team's threads have stopped spinning
        reading = seconds(lambda: list(pool.map(add_up, addresses, map(len, parts))))
        limits.append(sum(part.nbytes for part in parts) / reading)
        steps += [seconds(lambda at=at: step([at], at)) for at in range(POSITION + 4 * turn, POSITION + 4 * turn + 4)]
        passes.append(seconds(lambda at=turn: step([at], POSITION + 4 * at, coarse=True)) / steps[-1])
        checks.append(seconds(lambda at=turn: step(list(range(at, at + 4)), POSITION + 4 * at)) / steps[-1])
    speed, limit = bytes_per_token(model) / statistics.median(steps), statistics.median(limits)
    drafting = f"a coarse pass {statistics.median(passes):.2f}, four rows {statistics.median(checks):.2f}"
    print(f"{name:16} {speed / 1e9:5.1f} of {limit / 1e9:5.1f} GB/s = {speed / limit:.0%}; {drafting}", flush=True)


def main():
    threads = machine.usable_cores()
    memory = zeros(1 << 28, np.int32)
    memory[:] = 1
    with ThreadPoolExecutor(threads) as pool:
        for name in sys.argv[1:] or SHAPES:
            measure(name, np.array_split(memory, threads), pool)


if __name__ == "__main__":
    main()

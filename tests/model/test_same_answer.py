"""The promise, with `==` on every logprob: nothing but a request and its seed decides its reply."""

import random
from copy import copy

import pytest
import torch

from nextok.ipc.engine import Request
from nextok_model.step import Sampling
from tests.engine.driver import Driver
from tests.model.checkpoints import SMOL, TINY, download, load, save_random


def requests(lengths, tokens):
    """They begin alike, and use few enough different tokens to be drafted from."""
    chance = random.Random(0)
    shared = chance.choices(range(3, 9), k=max(lengths))
    return [
        Request(
            shared[: length - 5] + chance.choices(range(3, 9), k=5),
            tokens,
            Sampling(seed=index, temperature=0.9 * (index % 2), top_p=0.9),
            logit_bias=dict.fromkeys(range(3, 6), 12.0),
            presence_penalty=0.3 * (index % 3 == 0),
            logprobs=3,
            score_prompt=index == 1,
        )
        for index, length in enumerate(lengths)
    ]


def check(folder, batch, small=None, **options):
    """`small` is the folder of a draft model; a model drafts for itself if there is none."""
    runner = load(folder, threads=1, drafts="none", **options)
    alone = [Driver(runner).run([request])[0] for request in batch]
    fingerprint = runner.info.fingerprint

    runner = load(folder, threads=3, draft_folder=str(small or folder), **options)
    assert runner.info.fingerprint == fingerprint
    without_small = copy(runner)
    without_small.draft_runner = None
    for fewer, info in ((without_small, {"drafts": "text"}), (without_small, {}), (runner, {"has_coarse_copy": False})):
        assert Driver(fewer, threshold=0.05, **info).run(batch) == alone

    drafted = Driver(runner, threshold=0)
    assert drafted.run(batch) == alone
    assert drafted.stats.drafted > drafted.stats.accepted > 0
    assert (cached := drafted.run(batch[::-1])) == alone[::-1]
    assert any(reply.cached_tokens for reply in cached)

    chunked = Driver(runner)
    chunked.engine.scheduler.pace.prompt_work = lambda streaming: 19
    assert chunked.run(batch) == alone

    longest = max(len(request.prompt) + request.max_tokens for request in batch)
    crowded = Driver(runner, threshold=0.2, pages=-(-longest // runner.info.page_size) + 4)
    assert crowded.run(batch) == alone
    assert crowded.stats.preemptions > 0


@pytest.mark.parametrize("name", TINY)
def test_each_family(name, tmp_path):
    save_random(TINY[name](), tmp_path, torch.bfloat16)
    check(tmp_path, requests([6, 40, 130, 131, 64, 20], 70))


@pytest.mark.parametrize("options", [{"dtype": "float32"}, {"quantize": "int8"}, {"quantize": "int4"}])
def test_each_precision_over_several_stretches(options, tmp_path):
    config = TINY["llama"]()
    config.max_position_embeddings = 2048
    save_random(config, tmp_path)
    check(tmp_path, requests([490, 500, 1000, 30], 100), **options)


@pytest.mark.parametrize(("name", "small"), [("llama", "qwen3.5-moe"), ("qwen3.5-moe", "gemma4"), ("gemma4", "llama")])
def test_a_draft_model_with_other_kinds_of_layer(name, small, tmp_path):
    save_random(TINY[name](), tmp_path / "served", torch.bfloat16)
    save_random(TINY[small](), tmp_path / "small", torch.bfloat16)
    check(tmp_path / "served", requests([6, 130, 64], 50), small=tmp_path / "small")


def test_real_weights():
    check(download(SMOL), requests([10, 30, 45, 20], 40))


@pytest.mark.parametrize("name", ["gemma4-moe", "qwen3.5-moe"])
@pytest.mark.parametrize("quantize", ["int8", "int4"])
def test_every_kind_of_layer_when_quantised(name, quantize, tmp_path):
    save_random(TINY[name](), tmp_path)
    check(tmp_path, requests([6, 40, 130, 131, 64, 20], 70), quantize=quantize)

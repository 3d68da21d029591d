"""Each tiny family that adds a kind of layer, and the encoders, end to end against the reference back end."""

from array import array
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from nextok.ipc.engine import Request
from nextok_model.backends import Setup
from nextok_model.backends.cuda.dtype import choose_dtype
from nextok_model.options import ModelOptions
from nextok_model.recording import read_model
from nextok_model.step import Draw, Recurrence, Sampling, Span
from tests.cuda.interpreted.host_card import CheckedBackend, HostCard, load_kernels
from tests.cuda.promises import divergences, vectors
from tests.cuda.shapes import QWEN3_5, RandomWeights, random_model
from tests.engine.driver import Driver
from tests.model.checkpoints import GPT2, TINY, all_logits, download, load, save_random
from tests.model.test_encoders import ENCODERS, describe

TOKENS = torch.randint(301, (300,), generator=torch.Generator().manual_seed(0)).tolist()
# The keys are wide enough that a head's matrix is cut into strips.
HYBRID = QWEN3_5 | {
    "vocab_size": 301,
    "hidden_size": 32,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "linear_num_key_heads": 1,
    "linear_num_value_heads": 2,
    "linear_value_head_dim": 12,
    "num_experts": 3,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 16,
    "shared_expert_intermediate_size": 16,
}


def tiny(name, folder):
    save_random(TINY[name](), folder, torch.bfloat16)
    return read_model(folder)


@pytest.mark.parametrize(
    ("name", "length", "dtype", "quantize"),
    [
        ("gpt2", 30, "float16", None),
        ("llama-tied-biased", 30, "float16", None),
        ("llama-yarn", 70, "bfloat16", None),
        ("phi4-longrope", 20, "float16", None),
        ("qwen2", 70, "float16", None),
        ("qwen3-moe", 20, "float16", None),
        ("gemma4", 70, "float16", None),
        ("gemma4", 16, "bfloat16", "fp8"),
        ("gemma4-moe", 16, "bfloat16", "int8"),
        ("qwen3.5-moe", 20, "float16", None),
        ("qwen3.5-moe", 16, "bfloat16", "fp8"),
    ],
)
def test_as_accurate_as_plain_torch_rounding_alike(name, length, dtype, quantize, tmp_path):
    model = tiny(name, tmp_path)
    ours, plain = divergences(model, load_kernels(model, dtype=dtype, quantize=quantize), TOKENS[:length])
    assert ours <= 1.5 * plain


@pytest.mark.parametrize("name", ["gemma4", "qwen3.5-moe"])
def test_same_replies_cached_drafted_chunked_and_preempted(name, tmp_path):
    runner = load_kernels(tiny(name, tmp_path))
    # Each prompt ends at a page's edge. The first's draft is wrong, since its token is not allowed.
    requests = [
        Request(TOKENS[:3] * 21, 3, Sampling(seed=1), logprobs=1, logit_bias={TOKENS[0]: 50.0}),
        Request(TOKENS[100:164], 2, Sampling(seed=2), logprobs=1),
    ]
    plain = Driver(runner, threshold=1, steps_in_flight=1)
    replies = plain.run(requests)

    (cached,) = plain.run([replace(requests[0], prompt=requests[0].prompt + replies[0].tokens[:2], max_tokens=1)])
    assert (cached.cached_tokens, cached.logprobs) == (64, replies[0].logprobs[2:])

    crowded = Driver(runner, threshold=0, pages=3, max_rows=48)
    assert crowded.run(requests) == replies
    assert crowded.stats.drafted > crowded.stats.accepted
    assert crowded.stats.preemptions


def test_a_draft_model_changes_no_reply(tmp_path):
    model = tiny("llama", tmp_path)
    runner = load_kernels(model)
    request = Request(TOKENS[:5], 9, Sampling(seed=1), logprobs=1)
    replies = Driver(runner, threshold=1).run([request])

    runner.draft_runner = load_kernels(model, quantize="int8")
    drafted = Driver(runner, threshold=0.3)
    assert drafted.run([request]) == replies
    assert drafted.stats.accepted


def test_a_recurrence_resumes_from_its_snapshot_and_forgets_its_draft():
    model = random_model(HYBRID, RandomWeights("cpu"))
    runner, pages = load_kernels(model), array("i", [0])
    ours, plain = divergences(model, runner, TOKENS[:20])
    assert ours <= 1.5 * plain
    whole = all_logits(runner, TOKENS[:20])

    def step(*spans):
        draws = [Draw(Sampling(), target=0)]
        runner.submit([Span(tokens, start, pages, draws, None, recurrence) for tokens, start, recurrence in spans])()
        return runner.backend.output()

    step((TOKENS[:2], 0, Recurrence(-1, 2, 2)))
    step(([*TOKENS[2:4], 7, 7], 2, Recurrence(2, 2, 2, snapshot=0, snapshot_after=1)))
    both = step((TOKENS[4:20], 4, Recurrence(2, 2, 16)), (TOKENS[3:5], 3, Recurrence(0, 3, 2)))
    assert torch.equal(both, whole[[19, 4]])


def test_inspection_of_normalised_sliding_and_shared_layers(tmp_path):
    span = Span(TOKENS[:10], 0, array("i", [1]), [Draw(Sampling(), inspect=True)], array("i", [0]))
    runners = load_kernels(tiny("gemma4", tmp_path)), load(tmp_path, backend="reference")
    maps = (np.frombuffer(b"".join(runner.submit([span])().inspection.attention), np.float32) for runner in runners)
    np.testing.assert_allclose(*maps, atol=5e-3)


@pytest.mark.parametrize(
    ("name", "pooling", "lengths"),
    [("bert", "mean", (270, 1, 17)), ("roberta", "cls", (5, 20)), ("bert", None, (9, 30))],
)
def test_encoders(name, pooling, lengths, tmp_path):
    kind = transformers.AutoModel if pooling else transformers.AutoModelForSequenceClassification
    save_random(ENCODERS[name](num_labels=1), tmp_path, kind=kind)
    if pooling:
        describe(tmp_path, {"pooling_mode": pooling})
    runner = load_kernels(read_model(tmp_path), dtype="auto")
    assert (runner.info.precision, runner.info.max_rows) == ("float16", 1024)
    assert runner.backend.cache_bytes.pages == 64 * 2 * 72 * 2, "the layers take turns with one cache"

    requests = [Request(TOKENS[-length:], 0, second_segment=length // 3) for length in lengths]
    together = vectors(runner, requests)
    np.testing.assert_allclose(together, vectors(load(tmp_path, backend="reference"), requests), atol=0.01)
    assert np.array_equal(vectors(runner, requests[-1:]), together[-1:])


@pytest.mark.parametrize("name", ["hybrid", "reranker"])
def test_start_up_check_passes(name, tmp_path):
    save_random(ENCODERS["bert"](num_labels=1), tmp_path, kind=transformers.AutoModelForSequenceClassification)
    model = random_model(HYBRID, RandomWeights("cpu")) if name == "hybrid" else read_model(tmp_path)
    assert load_kernels(model, backend=CheckedBackend, quantize="int8", max_model_len=12).info.precision.endswith(
        "int8"
    )


def test_a_float32_checkpoint_gets_float16_if_nothing_can_overflow(tmp_path):
    def chosen(folder):
        return choose_dtype(Setup(read_model(folder), ModelOptions(""), 8, 8, 8, print), HostCard())

    assert chosen(download(GPT2)) == chosen(download("sentence-transformers/all-MiniLM-L6-v2")) == torch.float16
    save_random(TINY["llama"](), tmp_path / "llama")
    assert chosen(tmp_path / "llama") == torch.bfloat16
    loud = save_random(TINY["gpt2"](), tmp_path / "gpt2")
    loud.transformer.h[1].mlp.c_fc.weight.data *= 10_000
    loud.save_pretrained(tmp_path / "loud")
    assert (chosen(tmp_path / "gpt2"), chosen(tmp_path / "loud")) == (torch.float16, torch.bfloat16)

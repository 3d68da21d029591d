"""Models of the shapes of Llama and GPT-2, end to end, against the reference back end."""

from array import array

import numpy as np
import pytest
import torch

from nextok.ipc.engine import Request
from nextok_model.backends.cuda import tiling, unsupported
from nextok_model.backends.cuda.device import Launch
from nextok_model.backends.cuda.tiling import LARGE, NARROW, SQUARE, WIDE
from nextok_model.errors import LoadError
from nextok_model.options import Caches, ModelOptions
from nextok_model.runner import Runner
from nextok_model.step import Draw, Sampling, Span
from tests.cuda.interpreted.host_card import CheckedBackend, HostCard, load_kernels
from tests.cuda.promises import divergences, unequal_replies
from tests.cuda.shapes import GPT2, LLAMA_1B, RandomWeights, random_model
from tests.model.checkpoints import all_logits

TOKENS = torch.randint(301, (300,), generator=torch.Generator().manual_seed(0)).tolist()
SMALL = LLAMA_1B | {
    "vocab_size": 301,
    "hidden_size": 200,
    "intermediate_size": 500,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "max_position_embeddings": 512,
}
SMALLEST = SMALL | {"hidden_size": 64, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 1}
RELU = GPT2 | {"vocab_size": 301, "n_embd": 24, "n_head": 2, "n_layer": 1, "activation_function": "relu"}


def made(settings):
    return random_model(settings, RandomWeights("cpu"))


@pytest.mark.parametrize(
    ("settings", "dtype", "quantize"),
    [
        (SMALL, "float16", None),
        (SMALL, "float16", "int8"),
        (SMALL, "bfloat16", "int8"),
        (SMALL, "bfloat16", "fp8"),
        (RELU, "float16", None),
        (RELU, "float16", "fp8"),
    ],
)
def test_as_accurate_as_the_same_rounding_in_torch(settings, dtype, quantize):
    model = made(settings)
    runner = load_kernels(model, HostCard(processors=16), quantize=quantize, dtype=dtype)
    ours, plain = divergences(model, runner, TOKENS[:16])
    assert ours <= 1.5 * plain


@pytest.mark.parametrize("quantize", [None, "int8", "fp8"])
def test_every_tiling_gives_the_same_bits(quantize, monkeypatch):
    model, results = made(SMALL), []
    monkeypatch.setattr(tiling, "_LEAST_PART", 128)
    for tile in (NARROW._replace(spread=True), SQUARE._replace(spread=True), SQUARE, WIDE, LARGE):
        monkeypatch.setattr(tiling, "choose_tiling", lambda *_, tile=tile: tile)
        runner = load_kernels(model, HostCard(processors=32), quantize=quantize)
        results.append(all_logits(runner, TOKENS[: 3 if tile.rows == 16 else 70 if tile.rows > 64 else 5]))
    assert all(torch.equal(result, results[-1][: len(result)]) for result in results)


def test_many_row_tiles(monkeypatch):
    model, span = made(SMALLEST | {"num_hidden_layers": 2}), Span(TOKENS[:150], 0, array("i", [2, 0, 1]))
    span.draws = [Draw(Sampling(), target=0)] * 3
    runners = [load_kernels(model)]
    monkeypatch.setattr(tiling, "choose_tiling", lambda *_: NARROW)
    runners.append(load_kernels(model))
    for runner in runners:
        runner.submit([span])()
    assert torch.equal(*(runner.backend.output() for runner in runners))


def test_chunks_give_the_same_bits_and_need_no_draws():
    runner, pages = load_kernels(made(SMALLEST | {"num_hidden_layers": 2})), array("i", [1, 0])
    whole = all_logits(runner, TOKENS[:70])
    runner.backend.allocate(Caches(runner.info.pages))
    assert runner.submit([Span(TOKENS[:63], 0, pages)])().tokens == []
    for start, end in ((63, 64), (64, 65), (65, 70)):
        runner.submit([Span(TOKENS[start:end], start, pages, [Draw(Sampling(), target=0)] * (end - start))])()
        assert torch.equal(runner.backend.output(), whole[start:end])


def test_inspection_shows_the_reference_attention():
    model, maps = made(SMALLEST | {"num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}), []
    span = Span(TOKENS[:20], 0, array("i", [1, 0]), [Draw(Sampling(), inspect=True)])
    for runner in (load_kernels(model), Runner(model, ModelOptions("", device="cpu", backend="reference"), print)):
        maps.append(np.frombuffer(b"".join(runner.submit([span])().inspection.attention), np.float32))
    np.testing.assert_allclose(*maps, atol=2e-3)


def test_replies_are_the_same_under_any_load():
    requests = [
        Request(TOKENS[:5] * 14, 3, Sampling(temperature=0), logprobs=0, logit_bias={TOKENS[0]: 30.0}),
        Request(TOKENS[:5] * 13, 3, Sampling(seed=1, top_p=0.9), logprobs=2),  # reads a page as the first writes it
        Request(TOKENS[100:162], 5, Sampling(seed=2, top_k=5), logprobs=0),
    ]
    runner, stand_ins = load_kernels(made(SMALLEST)), []
    submit = runner.submit
    runner.submit = lambda spans: stand_ins.extend(span.tokens[0] < 0 for span in spans) or submit(spans)
    assert unequal_replies(runner, requests, 3) == []
    assert any(stand_ins)


@pytest.mark.parametrize(("quantize", "context"), [(None, 512), ("int8", 20), ("fp8", 2)])
def test_start_up_check_passes(quantize, context):
    runner = load_kernels(made(SMALLEST), backend=CheckedBackend, quantize=quantize, max_model_len=context)
    assert runner.info.precision == (f"float16+{quantize}" if quantize else "float16")


def another_epsilon_in_small_tiles(given):
    norm = given["begun_norm"]
    return {"begun_norm": norm._replace(EPSILON=2e-5)} if norm and given["tile"].ROWS == 16 else {}


@pytest.mark.parametrize(
    ("kernel", "wrong", "message"),
    [
        ("attend", lambda given: {"layer": given["layer"]._replace(SCALE=2.0)}, "from the reference"),
        ("choose", lambda _: {"VOCABULARY": 2}, "sample differently"),
        ("project", another_epsilon_in_small_tiles, "logits change in a step"),
        ("gather", lambda given: {"tile": given["tile"]._replace(BLOCK=3)}, "could not be compiled or run"),
    ],
)
def test_faulty_kernel_stops_the_start(kernel, wrong, message, monkeypatch):
    def spoil(launch):
        changes = wrong(launch.arguments) if launch.kernel.__name__ == kernel else {}
        return Launch(launch.kernel, launch.grid, **launch.arguments | changes)

    run = Launch.__call__
    monkeypatch.setattr(Launch, "__call__", lambda launch: run(spoil(launch)))
    with pytest.raises(LoadError, match=f"{message}.*--backend reference"):
        load_kernels(made(SMALLEST), backend=CheckedBackend, max_model_len=40)


@pytest.mark.parametrize(
    ("card", "options", "message"),
    [
        (HostCard(), {"quantize": "int4"}, "CPU only"),
        (HostCard(), {"quantize": "int12"}, "CPU only"),
        (HostCard(capability=80), {"quantize": "fp8"}, "needs an Ada or Hopper"),
        (HostCard(), {"dtype": "float32"}, "use --backend reference"),
        (HostCard(memory=2**31), {}, r"take 2\.3 GiB.* has 2\.0 GiB free; try --quantize int8"),
    ],
)
def test_refusals(card, options, message):
    with pytest.raises(LoadError, match=message):
        load_kernels(random_model(LLAMA_1B, RandomWeights("meta")), card, **options)


def test_cache_takes_what_is_free():
    runner = load_kernels(made(SMALLEST), HostCard(memory=2**29 + 2**18))
    assert runner.info.pages * runner.backend.cache_bytes.pages == 2**18


def test_older_card_is_unsupported(monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla T4")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 5))
    assert "Tesla T4 has compute capability 7.5" in unsupported()
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (8, 0))
    assert unsupported() is None

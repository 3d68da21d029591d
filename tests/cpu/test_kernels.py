"""Each kernel against the reference back end, on recordings made for the purpose and at sizes that fit no vector."""

from array import array

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nextok_model import sampler
from nextok_model.batch import Batch, Draws
from nextok_model.graph import ops
from nextok_model.graph.model import Model
from nextok_model.options import ModelOptions
from nextok_model.runner import Runner
from nextok_model.step import Draw, Edits, Sampling, Span
from tests.cuda.draws import check_tempered_logprobs
from tests.model.checkpoints import all_logits
from tests.model.tensors import matrix, weight

# Bounds on the error's length relative to the result's, from each format's step size.
PRECISIONS = {
    "float32": ({"dtype": "float32"}, 2e-5),
    "int16": ({"dtype": "float16"}, 1e-3),
    "int12": ({"quantize": "int12"}, 1e-3),
    "int8": ({"quantize": "int8"}, 0.025),
    "int4": ({"quantize": "int4"}, 0.2),
}


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None)


def start(logits, **options):
    options = ModelOptions("", **{"device": "cpu", "cache_memory": 1 << 25, "max_num_seqs": 4} | options)
    return Runner(Model.of(logits, context=2048), options, lambda _: None)


def self_attention(x, width, head_size):
    queries, keys, values = (ops.linear(x, matrix(width, x.width)) for _ in range(3))
    return ops.attend(queries, ops.store(keys, values, head_size))


def with_silent_attention(x):
    """Every model needs a cache."""
    mixed = self_attention(x, 2, head_size=2)
    return x + ops.linear(mixed, weight(torch.zeros(x.width, 2)))


def error(logits, tokens, chunk, **options):
    expected = all_logits(start(logits, backend="reference"), tokens, 128)
    return (all_logits(start(logits, **options), tokens, chunk) - expected).norm() / expected.norm()


@pytest.mark.parametrize("precision", PRECISIONS)
@examples(16)
@given(
    inputs=st.sampled_from([17, 64, 100, 192, 1100, 2048]),
    outputs=st.sampled_from([15, 33, 64, 130]),
    rows=st.sampled_from([1, 2, 3, 5, 7, 11, 12, 13, 25, 128]),
    norm=st.sampled_from([None, "rms", "layer"]),
    activation=st.sampled_from([None, "silu", "gelu", "gelu_tanh", "relu", "sigmoid", "tanh"]),
    gated=st.booleans(),
    threads=st.integers(1, 3),
)
def test_products(precision, inputs, outputs, rows, norm, activation, gated, threads):
    torch.manual_seed(inputs + outputs)
    x = with_silent_attention(ops.embed(weight(torch.randn(128, inputs) + 0.3)))
    gain, shift = weight(torch.rand(inputs) + 0.5), weight(torch.randn(inputs) / 4)
    x = {None: x, "rms": ops.rms_norm(x, gain, 1e-5), "layer": ops.layer_norm(x, gain, shift, 1e-5)}[norm]
    y = ops.linear(x, matrix(outputs, inputs), weight(torch.randn(outputs)))
    if activation:
        y = ops.activate(y, activation)
        y = y * ops.linear(x, matrix(outputs, inputs), weight(torch.randn(outputs))) if gated else y
    options, bound = PRECISIONS[precision]
    assert error(y, list(range(128)), rows, threads=threads, **options) < bound


@pytest.mark.parametrize("precision", ["int12", "int8"])
@pytest.mark.parametrize(("inputs", "rows"), [(64, 1), (200, 3), (1100, 13), (2048, 50)])
def test_the_coarse_copy_is_as_near_as_four_bits_allow(precision, inputs, rows):
    """16 even levels over about three deviations each way leave an error of 0.11 of one."""
    torch.manual_seed(inputs)
    x = with_silent_attention(ops.embed(weight(torch.randn(128, inputs))))
    y = ops.linear(x, matrix(130, inputs), weight(torch.randn(130) / 10))
    runner = start(y, **PRECISIONS[precision][0])
    coarse = all_logits(runner, list(range(128)), rows, coarse=True)
    whole = all_logits(runner, list(range(128)), rows)
    assert 0.05 < (coarse - whole).norm() / whole.norm() < 0.125


def test_the_coarse_copy_takes_what_inputs_have_in_common_from_earlier_steps():
    torch.manual_seed(0)
    table = torch.randn(128, 200) + 10 * torch.randn(200)
    table[0] = torch.nan
    runner = start(ops.linear(with_silent_attention(ops.embed(weight(table))), matrix(130, 200)), quantize="int12")
    all_logits(runner, [0])
    tokens = list(range(1, 128))
    whole = all_logits(runner, tokens, chunk=1)
    assert (all_logits(runner, tokens, coarse=True) - whole).norm() / whole.norm() < 0.02
    assert torch.equal(all_logits(runner, tokens), whole)


@pytest.mark.parametrize("precision", ["int16", "int12"])
def test_the_largest_sixteen_bit_sums_do_not_overflow(precision):
    """Weights that equal the inputs make the largest product that their lengths allow."""
    table = torch.stack([torch.ones(1024), -torch.ones(1024), torch.eye(1024)[0], torch.randn(1024)])
    y = ops.linear(with_silent_attention(ops.embed(weight(table))), weight(table))
    assert error(y, [0, 1, 2, 3], 4, **PRECISIONS[precision][0]) < 1e-3


@examples(25)
@given(
    size=st.sampled_from([2, 18, 32, 64, 80, 130, 512]),
    key_heads=st.integers(1, 3),
    group=st.sampled_from([1, 2, 3, 7]),
    window=st.sampled_from([None, None, 1, 20, 64, 600]),
    length=st.sampled_from([1, 17, 64, 65, 200, 1100]),
    chunk=st.sampled_from([7, 50, 128]),
    rotate=st.sampled_from([0, 1, 0.3]),
)
def test_attention(size, key_heads, group, window, length, chunk, rotate):
    torch.manual_seed(size + length)
    x = ops.embed(weight(torch.randn(200, 40) * 1.5))
    queries, keys, values = (ops.linear(x, matrix(key_heads * each * size, 40)) for each in (group, 1, 1))
    if rotate:
        rotary = ops.Rotary(tuple((0.8 ** torch.arange(max(1, int(size * rotate) // 2))).tolist()), 1.1)
        queries, keys = ops.rope(queries, rotary, size), ops.rope(keys, rotary, size)
    mixed = ops.attend(queries, ops.store(keys, values, size, ops.Window(window) if window else "sequence"))
    tokens = torch.randint(200, (length,)).tolist()
    assert error(ops.linear(mixed, matrix(50, mixed.width)), tokens, chunk, dtype="float32") < 1e-3


def by_position(values):
    """Tables of positions are never quantised, so no rounding changes which experts are chosen."""
    return ops.embed(weight(values), by="position")


@pytest.mark.parametrize("precision", PRECISIONS)
@examples(6)
@given(
    width=st.sampled_from([17, 64, 200]),
    inner=st.sampled_from([15, 64, 100]),
    mixture=st.sampled_from([(1, 1), (5, 2), (40, 8)]),
    rows=st.sampled_from([1, 4, 5, 128]),
    renormalized=st.booleans(),
    threads=st.integers(1, 3),
)
def test_experts(precision, width, inner, mixture, rows, renormalized, threads):
    torch.manual_seed(width + inner)
    (count, chosen), x = mixture, with_silent_attention(by_position(torch.randn(256, width)))
    scores = by_position(torch.rand(256, count).argsort(1) / 8)
    shapes = (inner, width), (inner, width), (width, inner)
    matrices = (tuple(matrix(*shape) for _ in range(count)) for shape in shapes)
    y = ops.Experts(width, x, scores, *matrices, "silu", chosen, renormalized)
    options, bound = PRECISIONS[precision]
    assert error(y, [0] * 256, rows, threads=threads, **options) < bound


@examples(12)
@given(
    key_size=st.sampled_from([3, 16, 128]),
    value_size=st.sampled_from([5, 32, 40]),
    heads=st.sampled_from([(1, 1), (2, 6)]),
    taps=st.sampled_from([1, 2, 4]),
    chunk=st.sampled_from([1, 2, 33]),
)
def test_delta_rule(key_size, value_size, heads, taps, chunk):
    torch.manual_seed(key_size + value_size)
    (key_heads, heads), x = heads, with_silent_attention(ops.embed(weight(torch.randn(70, 40))))
    channels = 2 * key_heads * key_size + heads * value_size
    inputs = (ops.linear(x, matrix(width, 40)) for width in (channels, heads, heads))
    rate, convolution = weight(torch.rand(heads) / 4), weight(torch.randn(channels, taps))
    y = ops.DeltaRule(heads * value_size, *inputs, rate, convolution, key_heads)
    assert error(ops.linear(y, matrix(50, y.width)), list(range(70)), chunk, dtype="float32") < 1e-4


def test_what_an_earlier_sequence_left_in_a_page_changes_nothing():
    table = torch.randn(30, 40)
    table[0] = torch.nan
    x = ops.embed(weight(table))
    mixed = self_attention(x, 32, head_size=16)
    runner = start(ops.linear(mixed, matrix(30, 32)))
    clean = all_logits(runner, list(range(1, 22)))
    [token] = runner.submit(
        [Span([0] * 32, 0, array("i", [0, 1]), [Draw(Sampling(top_p=0.5, top_k=3), logprobs=2)])]
    )().tokens
    assert 0 <= token < 30
    assert torch.equal(all_logits(runner, list(range(1, 22))), clean)


@pytest.fixture(scope="module")
def scorer():
    """Token i gives logits of its own spread, rounded so that there are ties. The last 14 rows are spare."""
    torch.manual_seed(0)
    logits = (torch.randn(1003, 8) * torch.tensor([0.1, 0.5, 1, 2, 3, 5, 10, 30]) * 16).round() / 16
    logits[-14:] += 50
    x = with_silent_attention(ops.embed(weight(torch.eye(8))))
    return start(ops.linear(x, weight(logits)), vocabulary=989)


@st.composite
def draws(draw):
    sampling = Sampling(
        seed=draw(st.integers(-(2**63), 2**63 - 1)),
        temperature=draw(st.sampled_from([0, 1e-40, 0.01, 0.7, 1, 2])),
        top_k=draw(st.sampled_from([0, 0, 1, 2, 40, 988, 5000])),
        top_p=draw(st.sampled_from([1, 1, 0, 0.1, 0.6, 0.95])),
        min_p=draw(st.sampled_from([0, 0, 0.05, 1])),
    )
    random = np.random.default_rng(abs(sampling.seed))
    edited = random.permutation(989)[:200].astype(np.int32)
    edits = Edits(edited, np.full(200, 1.25, np.float32), random.choice(np.float32([-1e30, -2, 0, 3]), 200))
    mask = random.integers(2**31, size=31, dtype=np.int32) & random.integers(2**31, size=31, dtype=np.int32)
    return Draw(
        sampling,
        target=draw(st.sampled_from([None, None, None, 7])),
        logprobs=draw(st.sampled_from([None, 0, 1, 20])),
        edits=draw(st.sampled_from([None, edits])),
        mask=draw(st.sampled_from([None, lambda: mask])),
    )


@examples(60)
@given(st.lists(draws(), min_size=8, max_size=8))
def test_sampling(scorer, wanted):
    spans = [Span(list(range(8)), 0, array("i", [0]), wanted)]
    scorer.backend.forward(Batch.of(scorer.model.main, spans, 16))
    arrays = Draws.of(spans, 989)
    actual = scorer.backend.sample(arrays)()
    expected = sampler.sample(scorer.backend.output(), arrays, 989)
    assert actual.tokens.tolist() == expected.tokens.tolist()
    for row, draw in enumerate(wanted):
        if draw.sampling.temperature == 0 and not (draw.edits or draw.mask or draw.target):
            logits = scorer.backend.output()[row, :989]
            first, second = logits.topk(2).values
            assert (logits[actual.runners_up[0][row]], actual.runners_up[1][row]) == (second, first - second)
        if (count := draw.logprobs) is not None:
            assert actual.logprobs[row] == pytest.approx(expected.logprobs[row], abs=1e-4)
            assert actual.top_tokens[row, :count].tolist() == expected.top_tokens[row, :count].tolist()
            assert actual.top_logprobs[row, :count] == pytest.approx(expected.top_logprobs[row, :count], abs=1e-4)


def test_tempered_logprobs(scorer):
    scorer.submit([Span(list(range(8)), 0, array("i", [0]), [Draw(Sampling())] * 8)])()
    logits = scorer.backend.output().clone()
    check_tempered_logprobs(lambda draws: scorer.backend.sample(draws)(), logits, 989)
    check_tempered_logprobs(lambda draws: sampler.sample(logits, draws, 989), logits, 989)


@pytest.mark.parametrize("filters", [{}, {"top_p": 0.7}, {"top_k": 5}, {"min_p": 0.2}, {"top_k": 30, "top_p": 0.8}])
def test_frequencies_follow_the_distribution_that_transformers_would_sample(scorer, filters):
    from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

    counts = torch.zeros(989)
    for seed in range(100):
        each = [Draw(Sampling(seed, temperature=0.8, **filters))] * 128
        counts += torch.tensor(scorer.submit([Span([3] * 128, 0, array("i", range(8)), each)])().tokens).bincount(
            minlength=989
        )
    scores = scorer.backend.output()[:1, :989] / 0.8
    tied = scores
    for name, warper in (("top_k", TopKLogitsWarper), ("top_p", TopPLogitsWarper), ("min_p", MinPLogitsWarper)):
        scores = warper(filters[name])(None, scores) if name in filters else scores
    scores = tied.masked_fill(tied < scores[scores.isfinite()].min(), -torch.inf)  # we never split a tie
    expected = scores[0].softmax(0) * counts.sum()
    assert counts[expected == 0].sum() == 0
    assert ((counts - expected).abs() <= 4.5 * expected.sqrt() + 3).all()

"""Kernels that give each row a program of its own, so that its result cannot depend on the others."""

import triton.language as tl
from triton import jit

from nextok_model.backends.cuda.card import await_turn

FP8_LARGEST = tl.constexpr(448.0)


@jit
def gather(
    out: tl.tensor,
    table: tl.tensor,
    indices: tl.tensor,
    count: tl.tensor,
    sampled: tl.tensor,  # the last step's results, if an index may be `~draw`
    residual: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
    SAMPLED_STRIDE: tl.constexpr,
    EARLY: tl.constexpr,
) -> None:
    """out = residual + table[indices]"""
    row = tl.program_id(0)
    if row >= tl.load(count):
        return
    index = tl.load(indices + row)
    await_turn(EARLY)
    if sampled is not None:
        index = tl.where(index < 0, tl.load(sampled + (-1 - index) * SAMPLED_STRIDE, mask=index < 0), index)
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH
    x = tl.load(table + index.to(tl.int64) * WIDTH + columns, mask=inside).to(tl.float32)
    if residual is not None:
        x += tl.load(residual + row * WIDTH + columns, mask=inside)
    tl.store(out + row * WIDTH + columns, x, mask=inside)


@jit
def normalize(
    out: tl.tensor,
    scales: tl.tensor,  # one for each row, if `out` is fp8
    source: tl.tensor,
    count: tl.tensor,
    gain: tl.tensor,
    bias: tl.tensor,
    EPSILON: tl.constexpr,
    CENTERED: tl.constexpr,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
    EARLY: tl.constexpr,
) -> None:
    """Make a matrix product's operand: the norm of `source` if there is a gain, in the type of `out`."""
    row = tl.program_id(0)
    if row >= tl.load(count):
        return
    await_turn(EARLY)
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH
    x = tl.load(source + row * WIDTH + columns, mask=inside, other=0.0).to(tl.float32)
    if CENTERED:
        x = tl.where(inside, x - tl.sum(x) / WIDTH, 0.0)
    if gain is not None:
        x *= tl.rsqrt(tl.sum(x * x) / WIDTH + EPSILON) * tl.load(gain + columns, mask=inside, other=0.0)
    if bias is not None:
        x += tl.load(bias + columns, mask=inside, other=0.0)
    if scales is not None:
        scale = tl.maximum(tl.max(tl.abs(x)), 1e-20) / FP8_LARGEST
        tl.store(scales + row, scale)
        x = tl.clamp(x / scale, -FP8_LARGEST, FP8_LARGEST)
    tl.store(out + row * WIDTH + columns, x.to(out.dtype.element_ty), mask=inside)

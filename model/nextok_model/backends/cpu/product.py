"""Matrix products: `prepare` normalises and rounds the inputs, and `multiply` does the rest of a Project stage."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, get_args

import numpy as np
from numba import types

from nextok_model.backends.cpu.compiler import inline, native, primitive
from nextok_model.backends.cpu.formats import LENGTH_LIMIT, UNIT, Format
from nextok_model.backends.cpu.matrix import STRIPS, Matrix, hadamard
from nextok_model.backends.cpu.pointers import Bytes, Words, call, prefetch, prefetch_to_write, read, share, view
from nextok_model.backends.cpu.target import HOST, LANES, LINE
from nextok_model.backends.cpu.tiles import emit_product
from nextok_model.backends.cpu.vectors import (
    LOG2_E,
    Vector,
    absolute,
    exp2,
    fma,
    lane_numbers,
    largest,
    load,
    maximum,
    minimum,
    round_product,
    splat,
    store,
    total,
    where,
)
from nextok_model.batch import Floats
from nextok_model.ops import ActivationKind

ROWS = HOST.product_rows
ROW_BLOCK = 144  # a task's inputs stay in the second-level cache while the weights pass
FEW_ROWS = 4  # for so few, every task rounds the inputs for itself sooner than wait for another core to do it
_INPUT_BLOCK = 1024  # and a block of weights stays there while all of a task's tiles pass
_NEAR = 1024  # bytes ahead to prefetch when weights are read only once

ACTIVATIONS: tuple[ActivationKind | None, ...] = (None, *get_args(ActivationKind))
_SILU, _GELU, _GELU_TANH, _RELU = map(ACTIVATIONS.index, ("silu", "gelu", "gelu_tanh", "relu"))
NO_NORM, RMS_NORM, LAYER_NORM = range(3)


class Inputs(NamedTuple):
    """A matrix's inputs, and where they go once rounded, in the order that tiles read them."""

    rows: Words
    x: Floats  # [rows][the matrix's padded inputs], zero past `width`
    width: int
    norm: int
    epsilon: float
    gain: Floats  # the norm's weight and bias, over the matrix's balance
    bias: Floats
    matrix: Matrix
    lines: Bytes  # [tile][chunk][row of the tile] lines
    headers: Floats  # [tile][group][row of the tile] (scale, int32 sum)


class Multiply(NamedTuple):
    inputs: Inputs
    blocks: Words
    tile: int  # the address of its format's `tile_kernel`
    bias: Floats  # in the matrix's order
    activation: int
    gated: bool
    residual: Floats
    has_residual: bool
    out: Floats
    stride: int


@inline
def rounding_scale(x: Floats, count: int, most: float) -> float:
    """What to divide numbers by, so that none exceeds `most` and their length stays within LENGTH_LIMIT."""
    peak, squares = splat(1e-30), splat(0.0)
    for index in range(0, count, LANES):
        part = load(x, index)
        peak, squares = maximum(absolute(part), peak), fma(part, part, squares)
    return float(max(largest(peak) / most, math.sqrt(total(squares)) / LENGTH_LIMIT))


@inline
def _normalise(job: Inputs, x: Floats, out: Floats, count: int) -> None:
    mean, squares = 0.0, splat(0.0)
    if job.norm == LAYER_NORM:
        sums = splat(0.0)
        for index in range(0, count, LANES):
            sums += load(x, index)
        mean = total(sums) / job.width
    for index in range(0, count, LANES):
        part = where(lane_numbers() < job.width - index, load(x, index) - mean, 0.0)
        squares = fma(part, part, squares)
    factor = 1 / math.sqrt(total(squares) / job.width + job.epsilon)
    for index in range(0, count, LANES):
        store(out, index, fma((load(x, index) - mean) * factor, load(job.gain, index), load(job.bias, index)))


@inline
def _round_rows(job: Inputs, first: int, last: int, into: Bytes, headers: Floats, scratch: Floats) -> None:
    matrix, size, bits = job.matrix, job.matrix.group_size, job.matrix.input_bits
    count = matrix.groups * size
    for row in range(first, last):
        x, work = job.x[row * count :], scratch
        # Much of this was written by other cores, and asking for it all at once hides their distance.
        for index in range(0 if row == first else count, count * min(2, last - row), LANES):
            prefetch(x[index:])
        if job.norm != NO_NORM:
            _normalise(job, x, work, count)
        elif matrix.bits <= 8:
            for index in range(0, count, LANES):
                store(work, index, load(x, index))
        else:
            work = x
        if matrix.bits <= 8:
            hadamard(work, count)
        tile, place = divmod(row, ROWS)
        lines = into[tile * ROWS * (count * bits >> 3) + place * LINE :]
        for group in range(matrix.groups):
            scale = 1.0 if bits == 32 else rounding_scale(work[group * size :], size, (1 << bits - 1) - 1)
            sums, inverse = splat(0), 1 / scale
            for index in range(group * size, (group + 1) * size, LANES):
                byte = index * bits >> 3
                destination, levels = (
                    lines[byte // LINE * ROWS * LINE + byte % LINE :],
                    round_product(load(work, index), inverse),
                )
                sums += levels
                if bits == 16:
                    store(view(destination, np.int16), 0, levels)
                elif bits == 8:
                    store(view(destination, np.int8), 0, levels)
                else:
                    store(view(destination, np.float32), 0, load(work, index))
            header = headers[2 * ((tile * matrix.groups + group) * ROWS + place) :]
            header[0] = scale
            view(header, np.int32)[1] = total(sums)


def prepare(record: int, task: int, tasks: int, scratch: int) -> None:
    """For more than FEW_ROWS. Rows are divided as `multiply` divides them, so most stay with one core."""
    job = read(Inputs, record)
    first, last = share(job.rows[0], task, tasks)
    _round_rows(job, first, last, job.lines, job.headers, view(scratch, np.float32))


@primitive(lambda bits, *arguments: types.void)
def _product(context: Any, builder: Any, signature: Any, _: Any, *arguments: Any) -> None:
    emit_product(builder, Format(signature.args[0].count, HOST), *arguments)


@cache
def tile_kernel(bits: int) -> int:
    """The address of one format's innermost loops. Formats that a model does not use are never compiled."""
    marker = (0,) * bits  # a tuple's length is part of its type, and so is known when the code is generated

    def tile(rows: int, x: int, headers: int, w: int, groups: int, chunks: int, sums: int, ahead: int, by: int) -> None:
        _product(marker, rows, x, headers, w, groups, chunks, sums, ahead, by)

    tile.__qualname__ = f"tile_{bits}"  # Numba names symbols and cache files by this
    kernel: Callable[..., None] = tile
    return int(native(kernel).address)


@inline
def _activate(x: Vector, kind: int) -> Vector:
    if kind == _RELU:
        return maximum(x, 0.0)
    if kind == _GELU:
        # The normal distribution's tail, by Abramowitz and Stegun's formula 26.2.17.
        t = 1.0 / fma(absolute(x), 0.2316419, 1.0)
        series = fma(fma(fma(fma(t, 1.330274429, -1.821255978), t, 1.781477937), t, -0.356563782), t, 0.319381530)
        tail = series * t * exp2(x * x * (-0.5 * LOG2_E)) * (1 / math.sqrt(2 * math.pi))
        return x * where(x < 0.0, tail, 1.0 - tail)
    slope = x * fma(x * x, 0.044715, 1.0) * math.sqrt(8 / math.pi) if kind == _GELU_TANH else x
    return x / (1.0 + exp2(minimum(slope * -LOG2_E, 100.0)))


@inline
def _finish(job: Multiply, sums: Floats, unit: int, first: int, last: int) -> None:
    """Write out one unit's outputs, and clear its sums for the next."""
    for row in range(first, last):
        here = sums[(row - first) * UNIT :]
        left = load(here, 0) + load(job.bias, unit * UNIT)
        right = load(here, LANES) + load(job.bias, unit * UNIT + LANES)
        store(here, 0, splat(0.0))
        store(here, LANES, splat(0.0))
        if job.activation:
            left = _activate(left, job.activation)
            if job.gated:
                left *= right
            else:
                right = _activate(right, job.activation)
        place = row * job.stride + unit * (LANES if job.gated else UNIT)
        store(job.out, place, left + load(job.residual, place) if job.has_residual else left)
        if not job.gated:
            place += LANES
            store(job.out, place, right + load(job.residual, place) if job.has_residual else right)


def scratch_bytes(inputs: int) -> int:
    return 4 * (ROW_BLOCK * UNIT + (ROWS + 2) * inputs)


def multiply(record: int, task: int, tasks: int, scratch: int) -> None:
    """The tasks are a grid: blocks of rows by runs of units."""
    job = read(Multiply, record)
    matrix, rows, blocks, sums = job.inputs.matrix, job.inputs.rows[0], job.blocks[0], view(scratch, np.float32)
    block, run = divmod(task, tasks // blocks)
    first_tile, last_tile = share(-(-rows // ROWS), block, blocks)
    first_unit, last_unit = share(matrix.units, run, tasks // blocks)
    first_row, last_row, passes = first_tile * ROWS, min(rows, last_tile * ROWS), last_tile - first_tile
    chunks = matrix.group_size * matrix.input_bits // (8 * LINE)
    groups_at_once, stride = _INPUT_BLOCK // matrix.group_size, -(-LINE // passes)

    for index in range(0, (last_row - first_row) * UNIT, LANES):
        store(sums, index, splat(0.0))
    weights = matrix.data[first_unit * (2 // STRIPS) * matrix.groups * matrix.group_bytes :]
    all_lines, all_headers = job.inputs.lines, job.inputs.headers
    if rows <= FEW_ROWS:
        for line in range(0, _NEAR, LINE):
            prefetch(weights[line:])
        count = matrix.groups * matrix.group_size
        all_lines, all_headers = view(sums[ROWS * UNIT + count :], np.uint8), sums[ROWS * UNIT + count * (ROWS + 1) :]
        _round_rows(job.inputs, 0, rows, all_lines, all_headers, sums[ROWS * UNIT :])
    for unit in range(first_unit, last_unit):
        for strip in range(0, 2, STRIPS):
            for group in range(0, matrix.groups, groups_at_once):
                groups = min(groups_at_once, matrix.groups - group)
                size = groups * matrix.group_bytes
                for tile in range(first_tile, last_tile):
                    # Each pass over this block fetches its share of the next, so memory and arithmetic overlap.
                    done, count = tile - first_tile, min(ROWS, rows - tile * ROWS)
                    ahead = weights[_NEAR if passes == 1 else size + done * stride * (size // LINE) :]
                    if group == 0:
                        for row in range(tile * ROWS, tile * ROWS + count):
                            place = row * job.stride + unit * (LANES if job.gated else UNIT)
                            prefetch_to_write(job.out[place:])
                            prefetch_to_write(job.out[place + LANES :])
                    start = (tile * matrix.groups + group) * ROWS
                    lines, headers = all_lines[start * chunks * LINE :], all_headers[2 * start :]
                    into = sums[done * ROWS * UNIT + strip * LANES :]
                    call(job.tile, count, lines, headers, weights, groups, chunks, into, ahead, stride)
                weights = weights[size:]
        _finish(job, sums, unit, first_row, last_row)

"""A product's rows of input: how they are divided among tasks, and normalised, turned and rounded for its tiles."""

import math
from typing import NamedTuple

import numpy as np

from nextok_model import integers
from nextok_model.backends.cpu.device import HOST, LANES, LINE
from nextok_model.backends.cpu.formats import LENGTH_LIMIT
from nextok_model.backends.cpu.jit.compiler import inline
from nextok_model.backends.cpu.jit.pointers import (
    Bytes,
    Words,
    prefetch,
    round_up,
    view,
    zeros,
)
from nextok_model.backends.cpu.jit.vectors import (
    TINY,
    Vector,
    absolute,
    fma,
    largest,
    load,
    maximum,
    round_product,
    shuffle,
    splat,
    store,
    total,
    where,
)
from nextok_model.backends.cpu.kernels.matrix import PackedMatrix, hadamard
from nextok_model.backends.cpu.kernels.product_tiles import HEADER_WORDS
from nextok_model.backends.cpu.kernels.rowwise import NO_NORM, Norm, normalise
from nextok_model.batch import Floats, Integers

TILE_ROWS = HOST.product_rows
FEW_ROWS = 16  # the most that every task may round for itself, sooner than wait for another core to do it

IGNORES_MEANS, LEARNS_MEANS, SUBTRACTS_MEANS = range(3)  # how a product uses its `Means`
_MEAN_WEIGHT = 1 / 12  # of the newest row

# The words of a block of rows in a `Division`. Its first row starts a tile.
BLOCK_WORDS = 3
FIRST_ROW, END_ROW, EXPERT = range(BLOCK_WORDS)


class Division(NamedTuple):
    """How a product's rows are divided. Its tasks are a grid: blocks of rows by shares of the outputs."""

    rows: Words
    prepare_tasks: Words  # 0 if there are few rows
    block_count: Words
    product_tasks: Words
    blocks: Integers  # [block][BLOCK_WORDS]
    sources: Integers  # for each row, the row of the input that it takes, or -1 if it only fills up a tile

    @staticmethod
    def empty(rows: int, blocks: int) -> "Division":
        count, prepare_tasks, block_count, product_tasks = np.split(zeros(4, np.int64), 4)
        tables = zeros(blocks * BLOCK_WORDS, np.int32), zeros(rows, np.int32)
        return Division(count, prepare_tasks, block_count, product_tasks, *tables)


class Rounded(NamedTuple):
    """Inputs, in the order that tiles read them."""

    lines: Bytes  # [tile][line of a row][row of the tile]
    headers: Floats  # [tile][group][row of the tile] (scale, int32 start of its sums)


def rounded_lengths(matrix: PackedMatrix, rows: int) -> tuple[int, int]:
    """Those of a `Rounded`'s arrays."""
    groups = integers.round_up(rows, TILE_ROWS) * matrix.groups
    return groups * matrix.group_size * matrix.input_bits // 8, groups * HEADER_WORDS


class Means(NamedTuple):
    """Running means of a product's inputs and outputs, over the last row of each step that read all of its weights.

    Much of every token's input is the same. A product is linear, so a pass that reads only the top plane takes that
    part's outputs from here, exactly, and multiplies only what is left. No other pass reads them.
    """

    use: int
    inputs: Floats  # normalised and turned
    outputs: Floats  # with the bias, and in its order


class Inputs(NamedTuple):
    """A matrix's inputs, and where they go once rounded."""

    division: Division
    x: Floats  # [rows][the matrix's padded inputs]
    norm: Norm  # its gain and bias are divided by the matrix's balance
    matrix: PackedMatrix
    rounded: Rounded
    means: Means
    scratch: Words


@inline
def rounding_scale(x: Floats, count: int, most: float) -> float:
    """What to divide numbers by, so that none exceeds `most` and their length stays within LENGTH_LIMIT."""
    peak = splat(TINY)
    squares = splat(0.0)
    for index in range(0, count, LANES):
        part = load(x, index)
        peak = maximum(absolute(part), peak)
        squares = fma(part, part, squares)
    return float(max(largest(peak) / most, math.sqrt(total(squares)) / LENGTH_LIMIT))


# Among 8 weights of 4 bits, these are the ones that the bytes of two lanes meet, if they were packed for 16-bit cells.
_INTERLEAVED = (0, 4, 1, 5, 2, 6, 3, 7)
_interleave = shuffle(lambda lane: lane - lane % len(_INTERLEAVED) + _INTERLEAVED[lane % len(_INTERLEAVED)])


@inline
def _round_row(matrix: PackedMatrix, x: Floats, into: Rounded, row: int) -> None:
    size = matrix.group_size
    bits = matrix.input_bits
    tile, place = divmod(row, TILE_ROWS)
    lines = into.lines[tile * TILE_ROWS * (matrix.groups * size * bits >> 3) + place * LINE :]
    for group in range(matrix.groups):
        scale = 1.0 if bits == 32 else rounding_scale(x[group * size :], size, (1 << bits - 1) - 1)
        inverse = 1 / scale
        sums = splat(0)
        for index in range(group * size, (group + 1) * size, LANES):
            byte = index * bits >> 3
            destination = lines[byte // LINE * TILE_ROWS * LINE + byte % LINE :]
            levels = round_product(load(x, index), inverse)
            sums += levels
            if bits == 16:
                store(view(destination, np.int16), 0, levels)
            elif bits == 8:
                store(view(destination, np.int8), 0, _interleave(levels) if matrix.interleaved else levels)
            else:
                store(view(destination, np.float32), 0, load(x, index))
        header = into.headers[HEADER_WORDS * ((tile * matrix.groups + group) * TILE_ROWS + place) :]
        header[0] = scale * matrix.step
        view(header, np.int32)[1] = int(total(sums) * matrix.cancelled)


@inline
def follow(means: Floats, index: int, newest: Vector) -> None:
    """A mean that has met a NaN starts again, or it would spoil every later draft."""
    mean = fma(newest - load(means, index), _MEAN_WEIGHT, load(means, index))
    store(means, index, where(absolute(mean) < np.inf, mean, 0.0))


@inline
def round_rows(job: Inputs, first: int, last: int, into: Rounded, origin: int, spare: Floats, learns: bool) -> None:
    """`origin` is the row that `into` starts with. Of the tasks that round the same row, only one `learns`."""
    matrix = job.matrix
    count = matrix.groups * matrix.group_size
    for row in range(first, last):
        if job.division.sources[row] < 0:
            continue
        x = job.x[job.division.sources[row] * count :]
        # Much of this was written by other cores, and asking for it all at once hides their distance.
        for index in range(0 if row == first else count, count * min(2, last - row), LANES):
            prefetch(x[index:])
        if job.norm.kind != NO_NORM or job.norm.size != count or matrix.narrow:
            normalise(job.norm, x, spare)
            for index in range(round_up(job.norm.size, LANES), count, LANES):
                store(spare, index, splat(0.0))
            x = spare
        if matrix.narrow:
            hadamard(x, count)
        if job.means.use == SUBTRACTS_MEANS:
            for index in range(0, count, LANES):
                store(x, index, load(x, index) - load(job.means.inputs, index))
        elif job.means.use == LEARNS_MEANS and learns and row == job.division.rows[0] - 1:
            for index in range(0, count, LANES):
                follow(job.means.inputs, index, load(x, index))
        _round_row(matrix, x, into, row - origin)

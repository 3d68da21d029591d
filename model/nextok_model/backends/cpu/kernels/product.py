"""Matrix products: `prepare` normalises and rounds the inputs, and `multiply` does the rest of a Project stage."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from nextok_model import integers
from nextok_model.backends.cpu.device import HOST, LANES, LINE
from nextok_model.backends.cpu.formats import LENGTH_LIMIT, OUTPUT_BLOCK, Format
from nextok_model.backends.cpu.jit.compiler import inline, native, primitive
from nextok_model.backends.cpu.jit.pointers import (
    Bytes,
    Words,
    call,
    ceil_div,
    prefetch,
    prefetch_to_write,
    read,
    round_up,
    share,
    view,
    zeros,
)
from nextok_model.backends.cpu.jit.scratch import carve, lay_out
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
)
from nextok_model.backends.cpu.kernels.matrix import STRIPS, PackedMatrix, hadamard
from nextok_model.backends.cpu.kernels.product_tiles import HEADER_WORDS, KEEPS, REUSES, Operands, emit_product
from nextok_model.backends.cpu.kernels.rowwise import NO_NORM, Destination, Norm, activate, normalise, write
from nextok_model.batch import Floats, Integers

TILE_ROWS = HOST.product_rows
_PANEL = STRIPS * LANES  # outputs
_PANELS = OUTPUT_BLOCK // _PANEL
ROW_BLOCK = 144  # a task's inputs stay in the second-level cache while the weights pass
_INPUT_BLOCK = 1024  # and a block of weights stays there while all of a task's tiles pass
_SHARING_TILES = 3  # fewer do as well to unpack the weights each for itself
FEW_ROWS = 16  # the most that every task may round for itself, sooner than wait for another core to do it
# Weights that are read only once are prefetched this many bytes ahead for each row, counting at least so many rows.
_NEAR = 1024
_NEAR_ROWS = 4

IGNORES_MEANS, LEARNS_MEANS, SUBTRACTS_MEANS = range(3)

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


class _Scratch(NamedTuple):
    sums: Floats  # [ROW_BLOCK][OUTPUT_BLOCK]
    row: Floats  # of inputs, on its way to being rounded
    lines: Bytes  # these two are the `Rounded` of few rows
    headers: Floats
    kept: Bytes  # a block of one panel's weights, unpacked


def scratch_for(matrix: PackedMatrix) -> Words:
    lines, headers = rounded_lengths(matrix, FEW_ROWS)
    inputs = matrix.groups * matrix.group_size
    kept = _INPUT_BLOCK * _PANEL * matrix.input_bits // 8
    return lay_out(_Scratch, sums=ROW_BLOCK * OUTPUT_BLOCK, row=inputs, lines=lines, headers=headers, kept=kept)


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


class Ending(NamedTuple):
    """What becomes of a product's sums."""

    bias: Floats  # in the matrix's order
    activation: int
    gated: bool
    out: Destination


class Multiply(NamedTuple):
    inputs: Inputs
    tile: int  # the address of its format's `tile_kernel`
    ending: Ending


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
def _follow(means: Floats, index: int, newest: Vector) -> None:
    store(means, index, fma(newest - load(means, index), _MEAN_WEIGHT, load(means, index)))


@inline
def _round_rows(job: Inputs, first: int, last: int, into: Rounded, origin: int, spare: Floats, learns: bool) -> None:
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
                _follow(job.means.inputs, index, load(x, index))
        _round_row(matrix, x, into, row - origin)


def prepare(record: int, task: int, tasks: int, scratch: int) -> None:
    """For more than FEW_ROWS. Rows are divided as `multiply` divides them, so most stay with one core."""
    job = read(Inputs, record)
    first, last = share(job.division.rows[0], task, tasks)
    _round_rows(job, first, last, job.rounded, 0, carve(_Scratch, job.scratch, scratch).row, True)


@primitive(lambda bits, *arguments: types.void)
def _product(context: Any, builder: Any, signature: Any, _: Any, case: Any, *operands: Any) -> None:
    emit_product(builder, Format(signature.args[0].count, HOST), case, Operands(*operands))


@cache
def tile_kernel(bits: int) -> int:
    """The address of one format's innermost loops. Formats that a model does not use are never compiled."""
    marker = (0,) * bits  # a tuple's length is part of its type, and so is known when the code is generated

    def tile(
        case: int,
        inputs: int,
        headers: int,
        top: int,
        low: int,
        groups: int,
        group_lines: int,
        sums: int,
        top_ahead: int,
        low_ahead: int,
        stride: int,
        kept: int,
    ) -> None:
        _product(marker, case, inputs, headers, top, low, groups, group_lines, sums, top_ahead, low_ahead, stride, kept)

    tile.__qualname__ = f"tile_{bits}"  # Numba names symbols by this
    kernel: Callable[..., None] = tile
    return int(native(kernel).address)


@inline
def _output_index(job: Multiply, row: int, output_block: int) -> int:
    return row * job.ending.out.stride + output_block * (LANES if job.ending.gated else OUTPUT_BLOCK)


@inline
def _finish(job: Multiply, sums: Floats, output_block: int, first: int, last: int) -> None:
    """Write out one block of outputs, and clear its sums for the next."""
    learned = job.inputs.division.rows[0] - 1 if job.inputs.means.use == LEARNS_MEANS else -1
    for row in range(first, last):
        here = sums[(row - first) * OUTPUT_BLOCK :]
        left = load(here, 0) + load(job.ending.bias, output_block * OUTPUT_BLOCK)
        right = load(here, LANES) + load(job.ending.bias, output_block * OUTPUT_BLOCK + LANES)
        store(here, 0, splat(0.0))
        store(here, LANES, splat(0.0))
        if row == learned:
            _follow(job.inputs.means.outputs, output_block * OUTPUT_BLOCK, left)
            _follow(job.inputs.means.outputs, output_block * OUTPUT_BLOCK + LANES, right)
        if job.ending.activation:
            left = activate(left, job.ending.activation)
            if job.ending.gated:
                left *= right
            else:
                right = activate(right, job.ending.activation)
        place = _output_index(job, row, output_block)
        write(job.ending.out, place, left)
        if not job.ending.gated:
            write(job.ending.out, place + LANES, right)


@inline
def _prefetch_outputs(job: Multiply, output_block: int, first: int, last: int) -> None:
    for row in range(first, last):
        place = _output_index(job, row, output_block)
        prefetch_to_write(job.ending.out.numbers[place:])
        prefetch_to_write(job.ending.out.numbers[place + LANES :])


@inline
def _ahead(weights: Bytes, size: int, rows: int, fetched: int) -> Bytes:
    """Where a tile begins to prefetch, beside a block of weights of this size."""
    return weights[_NEAR * max(rows, _NEAR_ROWS) if rows <= TILE_ROWS else size + fetched * size // LINE :]


@inline
def _add_products(
    job: Multiply, block: Integers, output_block: int, panel: int, first_group: int, rounded: Rounded, space: _Scratch
) -> None:
    """Add to one panel's sums the products of a block of inputs, a tile of rows at a time."""
    matrix = job.inputs.matrix
    first_row = block[FIRST_ROW]
    rows = block[END_ROW] - first_row
    groups = min(_INPUT_BLOCK // matrix.group_size, matrix.groups - first_group)
    group_lines = matrix.group_size * matrix.input_bits // (8 * LINE)
    passed = _groups_before(matrix, block[EXPERT], output_block, panel) + first_group
    top = matrix.top[passed * matrix.top_bytes :]
    low = matrix.low[passed * matrix.low_bytes :]
    for tile in range(ceil_div(rows, TILE_ROWS)):
        row = tile * TILE_ROWS
        count = min(TILE_ROWS, rows - row)
        if first_group == 0:
            _prefetch_outputs(job, output_block, first_row + row, first_row + row + count)
        case = count
        if matrix.narrow and count == TILE_ROWS and rows >= _SHARING_TILES * TILE_ROWS:
            case += REUSES if tile else KEEPS
        # Each pass over these weights fetches its share of the next, so memory and arithmetic overlap.
        fetched = LINE * row // rows  # bytes in each line
        start = (tile * matrix.groups + first_group) * TILE_ROWS
        call(
            job.tile,
            case,
            rounded.lines[start * group_lines * LINE :],
            rounded.headers[HEADER_WORDS * start :],
            top,
            low,
            groups,
            group_lines,
            space.sums[row * OUTPUT_BLOCK + panel * _PANEL :],
            _ahead(top, groups * matrix.top_bytes, rows, fetched),
            _ahead(low, groups * matrix.low_bytes, rows, fetched),
            LINE * (row + count) // rows - fetched,
            space.kept,
        )


@inline
def _groups_before(matrix: PackedMatrix, expert: int, output_block: int, panel: int) -> int:
    return ((expert * matrix.output_blocks + output_block) * _PANELS + panel) * matrix.groups


def multiply(record: int, task: int, tasks: int, scratch: int) -> None:
    job = read(Multiply, record)
    matrix = job.inputs.matrix
    division = job.inputs.division
    space = carve(_Scratch, job.inputs.scratch, scratch)
    shares = tasks // division.block_count[0]
    block = division.blocks[task // shares * BLOCK_WORDS :]
    first_row = block[FIRST_ROW]
    end_row = block[END_ROW]
    first_block, end_block = share(matrix.output_blocks, task % shares, shares)

    for index in range(0, (end_row - first_row) * OUTPUT_BLOCK, LANES):
        store(space.sums, index, splat(0.0))
    if division.prepare_tasks[0]:
        skipped = first_row * matrix.groups
        lines = job.inputs.rounded.lines[skipped * matrix.group_size * matrix.input_bits >> 3 :]
        rounded = Rounded(lines, job.inputs.rounded.headers[HEADER_WORDS * skipped :])
    else:
        passed = _groups_before(matrix, block[EXPERT], first_block, 0)
        for line in range(0, 2 * _NEAR, LINE):
            prefetch(matrix.top[passed * matrix.top_bytes + line :])
        rounded = Rounded(space.lines, space.headers)
        _round_rows(job.inputs, first_row, end_row, rounded, first_row, space.row, task == 0)

    for output_block in range(first_block, end_block):
        for panel in range(_PANELS):
            for group in range(0, matrix.groups, _INPUT_BLOCK // matrix.group_size):
                _add_products(job, block, output_block, panel, group, rounded, space)
        _finish(job, space.sums, output_block, first_row, end_row)

"""Matrix products: `prepare` normalises and rounds the inputs, and `multiply` does the rest of a Project stage."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from numba import types

from nextok_model.backends.cpu.device import HOST, LANES, LINE
from nextok_model.backends.cpu.formats import OUTPUT_BLOCK, Format
from nextok_model.backends.cpu.jit.compiler import inline, native, primitive
from nextok_model.backends.cpu.jit.pointers import (
    Bytes,
    Words,
    call,
    ceil_div,
    prefetch,
    prefetch_to_write,
    read,
    share,
)
from nextok_model.backends.cpu.jit.scratch import carve, lay_out
from nextok_model.backends.cpu.jit.vectors import (
    load,
    splat,
    store,
)
from nextok_model.backends.cpu.kernels.matrix import STRIPS, PackedMatrix
from nextok_model.backends.cpu.kernels.product_inputs import (
    BLOCK_WORDS,
    END_ROW,
    EXPERT,
    FEW_ROWS,
    FIRST_ROW,
    LEARNS_MEANS,
    TILE_ROWS,
    Inputs,
    Rounded,
    follow,
    round_rows,
    rounded_lengths,
)
from nextok_model.backends.cpu.kernels.product_tiles import HEADER_WORDS, KEEPS, REUSES, Operands, emit_product
from nextok_model.backends.cpu.kernels.rowwise import Destination, activate, write
from nextok_model.batch import Floats, Integers

_PANEL = STRIPS * LANES  # outputs
_PANELS = OUTPUT_BLOCK // _PANEL
ROW_BLOCK = 144  # a task's inputs stay in the second-level cache while the weights pass
_INPUT_BLOCK = 1024  # and a block of weights stays there while all of a task's tiles pass
_SHARING_TILES = 3  # fewer do as well to unpack the weights each for itself
# Weights that are read only once are prefetched this many bytes ahead for each row, counting at least so many rows.
_NEAR = 1024
_NEAR_ROWS = 4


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


def prepare(record: int, task: int, tasks: int, scratch: int) -> None:
    """Unless there are few rows. Rows are divided as `multiply` divides them, so most stay with one core."""
    job = read(Inputs, record)
    first, last = share(job.division.rows[0], task, tasks)
    round_rows(job, first, last, job.rounded, 0, carve(_Scratch, job.scratch, scratch).row, True)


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
            follow(job.inputs.means.outputs, output_block * OUTPUT_BLOCK, left)
            follow(job.inputs.means.outputs, output_block * OUTPUT_BLOCK + LANES, right)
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
        round_rows(job.inputs, first_row, end_row, rounded, first_row, space.row, task == 0)

    for output_block in range(first_block, end_block):
        for panel in range(_PANELS):
            for group in range(0, matrix.groups, _INPUT_BLOCK // matrix.group_size):
                _add_products(job, block, output_block, panel, group, rounded, space)
        _finish(job, space.sums, output_block, first_row, end_row)

"""Rounding a matrix's rows into its format, and reading a row back out of it."""

from typing import NamedTuple

import numpy as np

from nextok_model.backends.cpu.device import HOST, LANES, LINE
from nextok_model.backends.cpu.formats import HADAMARD_SIZE, LENGTH_LIMIT, SCALE_BYTES, Field
from nextok_model.backends.cpu.jit.compiler import entry, inline
from nextok_model.backends.cpu.jit.pointers import Bytes, Words, read, share, view
from nextok_model.backends.cpu.jit.scratch import OneRow, carve
from nextok_model.backends.cpu.jit.vectors import (
    TINY,
    Vector,
    absolute,
    exchange_1,
    exchange_2,
    exchange_4,
    exchange_8,
    fma,
    lane_numbers,
    load,
    maximum,
    minimum,
    reinterpret,
    round_product,
    splat,
    square_root,
    store,
    to_floats,
    where,
)
from nextok_model.backends.cpu.kernels.rowwise import Destination, write
from nextok_model.batch import Floats, Integers

STRIPS = HOST.product_strips
_FIELD_WORDS = len(Field._fields)
_HADAMARD_SCALE = HADAMARD_SIZE**-0.5

# A bfloat16 is the top half of a float32. Adding one of these before cutting off the rest rounds it.
_HALF_BITS = 16
_TOP_HALF = -1 << _HALF_BITS
_UPWARDS = (1 << _HALF_BITS) - 1
_TO_NEAREST = 1 << _HALF_BITS - 1

# The ranges that are tried for a group of few bits: the one that just holds it, and some a little wider and narrower.
_RANGES = 6
_UNCLIPPED_RANGE = 2
_RANGE_STEP = 0.9  # half levels


class PackedMatrix(NamedTuple):
    top: Bytes  # each plane is [expert, if there are several][panel][group]
    low: Bytes
    output_blocks: int  # of one expert
    groups: int
    group_size: int
    top_bytes: int  # of a group
    low_bytes: int
    bits: int
    input_bits: int
    narrow: bool
    offset: int
    planes: int
    # [input of a group][plane]: a `Field`, with its line counted in lanes from the group's first, and its shift in the
    # whole lane.
    fields: Words
    # Each column was multiplied by this before it was rounded, so each input must be divided by it.
    balance: Floats
    # For the rounding of inputs.
    cancelled: float  # their sum times this starts each of a tile's sums, to cancel the offset in every weight
    step: float  # what one level of a weight is worth, in its group's scales
    interleaved: bool  # bytes must follow weights that were laid out for 16-bit inputs


@inline
def _butterflies(x: Vector) -> Vector:
    lanes = lane_numbers()
    x = fma(x, where((lanes & 1) > 0, splat(-1.0), 1.0), exchange_1(x))
    x = fma(x, where((lanes & 2) > 0, splat(-1.0), 1.0), exchange_2(x))
    x = fma(x, where((lanes & 4) > 0, splat(-1.0), 1.0), exchange_4(x))
    return fma(x, where((lanes & 8) > 0, splat(-1.0), 1.0), exchange_8(x)) * _HADAMARD_SCALE


@inline
def hadamard(row: Floats, count: int) -> None:
    """Turn every 64 numbers in place. This preserves dot products, and is its own inverse."""
    for start in range(0, count, HADAMARD_SIZE):
        a = _butterflies(load(row, start))
        b = _butterflies(load(row, start + LANES))
        c = _butterflies(load(row, start + 2 * LANES))
        d = _butterflies(load(row, start + 3 * LANES))
        store(row, start, (a + b) + (c + d))
        store(row, start + LANES, (a - b) + (c - d))
        store(row, start + 2 * LANES, (a + b) - (c + d))
        store(row, start + 3 * LANES, (a - b) - (c - d))


@inline
def _locate(matrix: PackedMatrix, strip: int, group: int) -> tuple[Bytes, tuple[Integers, Integers]]:
    """Where a strip's scales are, and its first line in each plane."""
    index = strip // STRIPS * matrix.groups + group
    panel = matrix.top[index * matrix.top_bytes :]
    scales = panel[strip % STRIPS * SCALE_BYTES * LANES :]
    top = panel[STRIPS * SCALE_BYTES * LANES + strip % STRIPS * LINE :]
    low = matrix.low[index * matrix.low_bytes + strip % STRIPS * LINE :]
    return scales, (view(top, np.int32), view(low, np.int32))


@inline
def _field(matrix: PackedMatrix, index: int, plane: int) -> Field:
    words = matrix.fields[_FIELD_WORDS * (index * matrix.planes + plane) :]
    return Field(words[0], words[1], words[2], words[3])


@inline
def _levels(x: Vector, inverse: Vector, bits: int) -> Vector:
    half = 1 << bits - 1
    return minimum(maximum(round_product(x, inverse), -half), half - 1)


@inline
def _choose_scales(columns: Floats, size: int, bits: int) -> Vector:
    """For [size][lane] weights. The scales are exact in bfloat16 and never zero."""
    extreme = splat(TINY)
    squares = splat(0.0)
    for index in range(size):
        x = load(columns, index * LANES)
        extreme = where(absolute(x) > absolute(extreme), x, extreme)
        squares = fma(x, x, squares)
    scales = maximum(absolute(extreme) / ((1 << bits - 1) - 1), square_root(squares) / LENGTH_LIMIT)
    if bits >= 8:
        return reinterpret((reinterpret(scales) + _UPWARDS) & _TOP_HALF)
    # With few levels it pays to clip a little. Try some ranges, fit each scale by least squares, and keep the best.
    best = splat(0.0)
    for attempt in range(_RANGES):
        inverse = -(1 << bits - 1) * (1 + (attempt - _UNCLIPPED_RANGE) * _RANGE_STEP / (1 << bits)) / extreme
        overlap = splat(0.0)
        energy = splat(TINY)
        for index in range(size):
            x = load(columns, index * LANES)
            level = to_floats(_levels(x, inverse, bits))
            overlap = fma(level, x, overlap)
            energy = fma(level, level, energy)
        explained = overlap * overlap / energy
        scales = where(explained > best, overlap / energy, scales)
        best = maximum(explained, best)
    return reinterpret((reinterpret(scales) + _TO_NEAREST) & _TOP_HALF)


@entry
def pack_strips(record: int, slab: int, strips: int, first: int, step: int, scratch: int) -> None:
    """Make a slab of float32 rows into every `step`th strip of a matrix, from the `first` on."""
    matrix = read(PackedMatrix, record)
    size = matrix.group_size
    inputs = matrix.groups * size
    columns = view(scratch, np.float32)
    for strip in range(strips):
        rows = view(slab, np.float32)[strip * LANES * inputs :]
        if matrix.narrow:
            for lane in range(LANES):
                for index in range(0, inputs, LANES):
                    store(rows, lane * inputs + index, load(rows, lane * inputs + index) * load(matrix.balance, index))
            hadamard(rows, LANES * inputs)
        for group in range(matrix.groups):
            for index in range(size):
                for lane in range(LANES):
                    columns[index * LANES + lane] = rows[lane * inputs + group * size + index]
            scales = splat(1.0) if matrix.bits == 32 else _choose_scales(columns, size, matrix.bits)
            header, planes = _locate(matrix, first + strip * step, group)
            store(view(header, np.int16), 0, reinterpret(scales) >> _HALF_BITS)
            inverse = 1.0 / scales
            for index in range(size):
                x = load(columns, index * LANES)
                levels = reinterpret(x) if matrix.bits == 32 else _levels(x, inverse, matrix.bits) + matrix.offset
                for plane in range(matrix.planes):
                    field = _field(matrix, index, plane)
                    bits = (levels >> field.significance & (1 << field.width) - 1) << field.shift
                    store(planes[plane], field.line, load(planes[plane], field.line) | bits)


class Lookup(NamedTuple):
    rows: Words
    entries: Integers
    table: PackedMatrix
    out: Destination
    scratch: Words  # OneRow


def look_up(record: int, task: int, tasks: int, scratch: int) -> None:
    """Embeddings are read from the packed matrix, so that a tied output layer needs no second copy."""
    job = read(Lookup, record)
    matrix = job.table
    unpacked = carve(OneRow, job.scratch, scratch).row
    levels = view(unpacked, np.int32)
    first, last = share(job.rows[0], task, tasks)
    for row in range(first, last):
        strip, lane = divmod(job.entries[row], LANES)
        for group in range(matrix.groups):
            header, planes = _locate(matrix, strip, group)
            base = group * matrix.group_size
            for index in range(matrix.group_size):
                level = 0
                for plane in range(matrix.planes):
                    field = _field(matrix, index, plane)
                    cells = planes[plane][field.line + lane]
                    level |= (cells >> field.shift & (1 << field.width) - 1) << field.significance
                levels[base + index] = np.int16(level) if matrix.bits == 16 else level - matrix.offset
            if matrix.bits < 32:
                scale = reinterpret(splat(view(header, np.int16)[lane]) << _HALF_BITS)
                for index in range(base, base + matrix.group_size, LANES):
                    store(unpacked, index, to_floats(load(levels, index)) * scale)
        if matrix.narrow:
            hadamard(unpacked, job.out.stride)
        for index in range(0, job.out.stride, LANES):
            write(job.out, row * job.out.stride + index, load(unpacked, index) / load(matrix.balance, index))

"""A product's innermost loops: unpacking a panel's weights, and adding them into a tile."""

from functools import partial
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from nextok_model.backends.cpu.device import LANES, LINE
from nextok_model.backends.cpu.formats import LANE_BITS, SCALE_BYTES, Format
from nextok_model.backends.cpu.jit.pointers import WORD, bytes_at, emit_prefetch
from nextok_model.backends.cpu.jit.vectors import FLOATS, INT, INTEGERS, emit_fma, emit_splat
from nextok_model.backends.cpu.kernels.tiles import LANE_BYTES, Tile, each_case

HEADER_WORDS = 2  # of a group of one row's inputs: their scale, and what their sums start from
_HEADER_BYTES = HEADER_WORDS * LANE_BYTES

# Added to the rows of a full tile. Narrow weights that several tiles need are unpacked by the first, for the others.
KEEPS = 1
REUSES = 2


class Operands(NamedTuple):
    inputs: Any  # [line of a row][tile row] lines
    headers: Any  # [group][tile row] (float32, int32)
    top: Any  # the weights' two planes
    low: Any
    groups: Any
    group_lines: Any  # of one row's inputs
    sums: Any  # [tile row][2] vectors
    top_ahead: Any  # for each line of a plane that is passed, one is prefetched from here
    low_ahead: Any
    stride: Any  # the bytes by which those then move on
    kept: Any  # [lane of inputs][strip] lines of unpacked weights


class _Cursor:
    """A pointer that moves on as the generated code runs."""

    def __init__(self, builder: Any, start: Any) -> None:
        self._builder = builder
        self._place = cgutils.alloca_once_value(builder, bytes_at(builder, start))

    def take(self, size: Any) -> Any:
        """Where it is, before it moves on by `size` bytes."""
        here = self._builder.load(self._place)
        self._builder.store(bytes_at(self._builder, here, size), self._place)
        return here


def emit_product(builder: Any, form: Format, case: Any, operands: Operands) -> None:
    """sums[row][strip] += inputs times some groups of one panel. `case` is the rows, plus KEEPS or REUSES if either."""
    target = form.target
    for number in each_case(builder, case, target.product_rows + REUSES * form.narrow):
        rows = min(number, target.product_rows)
        tile = Tile(builder, target, rows, target.product_strips, form.input_bits)
        _emit_groups(tile, form, operands, sharing=number - rows)


def _emit_groups(tile: Tile, form: Format, operands: Operands, sharing: int) -> None:
    builder = tile.builder
    target = form.target
    strips = target.product_strips
    inputs = _Cursor(builder, operands.inputs)
    kept = _Cursor(builder, operands.kept)
    planes = [_Cursor(builder, start) for start in (operands.top, operands.low)]
    aheads = [_Cursor(builder, start) for start in (operands.top_ahead, operands.low_ahead)]
    # Tiles of few rows do little for each line, so they take several rounds for each turn of the loop.
    turn_lanes = max(form.round_lanes, 4 if len(tile.sums) <= 2 else 2)

    def add_round(input_lanes: Any) -> None:
        places = []  # [plane][line][strip]
        for width, plane, ahead in zip(form.planes, planes, aheads, strict=False):
            places.append([[plane.take(LINE) for _ in range(strips)] for _ in range(form.round_lines(width))])
            for _ in range(form.round_lines(width) * strips):
                emit_prefetch(builder, ahead.take(operands.stride))
        for lane in range(form.round_lanes):
            if sharing == REUSES:
                lines = [tile.load(INTEGERS, kept.take(LINE)) for _ in range(strips)]
            else:
                lines = [_unpack(tile, form, places, lane, strip) for strip in range(strips)]
            for line in lines if sharing == KEEPS else ():
                tile.store(line, kept.take(LINE), 0)
            tile.add_products(lines, tile.at(input_lanes, (lane, LANE_BYTES)), LINE)

    def start(header: Any, row: int) -> Any:
        return emit_splat(builder, tile.load(INT, header, _HEADER_BYTES * row + LANE_BYTES))

    with tile.loop(operands.groups) as group:
        header = tile.at(operands.headers, (group, _HEADER_BYTES * target.product_rows))
        scales = planes[0].take(SCALE_BYTES * LANES * strips)
        scales_stride = builder.sdiv(builder.mul(operands.stride, WORD(strips)), WORD(LINE // (SCALE_BYTES * LANES)))
        emit_prefetch(builder, aheads[0].take(scales_stride))
        if form.narrow:
            tile.clear(partial(start, header))
        else:
            tile.clear()
        with tile.loop(operands.group_lines):
            line = inputs.take(LINE * target.product_rows)
            with tile.loop(LANES // turn_lanes) as turn:
                for first in range(0, turn_lanes, form.round_lanes):
                    add_round(tile.at(line, (turn, LANE_BYTES * turn_lanes), (first, LANE_BYTES)))
        # Otherwise LLVM holds the float32 sums in registers too, which it has none of, and so copies them to the stack.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)
        widened = [_widen_scales(tile, scales, strip) for strip in range(strips)]
        for row, strip, result in tile.results():
            scale = builder.fmul(widened[strip], tile.broadcast(FLOATS, header, _HEADER_BYTES * row))
            offset = (2 * row + strip) * LINE
            earlier = tile.load(FLOATS, operands.sums, offset)
            tile.store(emit_fma(builder, target, result, scale, earlier), operands.sums, offset)


def _unpack(tile: Tile, form: Format, places: list[list[list[Any]]], lane: int, strip: int) -> Any:
    """The weights for one lane of a round's inputs, each widened to fill its cell."""
    builder = tile.builder
    if not form.narrow:
        return tile.load(INTEGERS, places[0][0][strip])
    weights = INTEGERS(None)
    for plane, (line, shift, width, significance) in zip(places, form.fields(lane), strict=True):
        move = builder.lshr if shift >= significance else builder.shl
        mask = sum(((1 << width) - 1) << significance + cell for cell in range(0, LANE_BITS, form.input_bits))
        moved = move(tile.load(INTEGERS, plane[line][strip]), INTEGERS([abs(shift - significance)] * LANES))
        weights = builder.or_(weights, builder.and_(moved, INTEGERS([mask] * LANES)))
    return _subtract_bytes(builder, weights, form.offset) if form.removes_offset else weights


def _widen_scales(tile: Tile, scales: Any, strip: int) -> Any:
    """From bfloat16, which is the top half of a float32."""
    builder = tile.builder
    halves = tile.load(ir.VectorType(ir.IntType(16), LANES), scales, SCALE_BYTES * LANES * strip)
    return builder.bitcast(builder.shl(builder.zext(halves, INTEGERS), INTEGERS([16] * LANES)), FLOATS)


def _subtract_bytes(builder: Any, line: Any, offset: int) -> Any:
    kind = ir.VectorType(ir.IntType(8), LINE)
    return builder.bitcast(builder.sub(builder.bitcast(line, kind), kind([offset] * LINE)), INTEGERS)

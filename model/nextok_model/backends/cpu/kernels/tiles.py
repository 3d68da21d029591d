"""The innermost loops, generated as LLVM code: a tile of sums that stays in registers while its inputs stream past.

Lanes run across outputs and each sum runs along its inputs in order, so a row's result cannot depend on which other
rows share its tile. There is one copy of each loop for every number of rows, chosen at run time.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from nextok_model.backends.cpu.device import LANES, LINE, Target
from nextok_model.backends.cpu.formats import LANE_BITS
from nextok_model.backends.cpu.jit.pointers import WORD, bytes_at, call_intrinsic, emit_prefetch
from nextok_model.backends.cpu.jit.vectors import FLOATS, INT, INTEGERS, emit_fma, emit_shuffle, emit_splat

PAGE = LANES  # tokens: a page's keys are one strip
BLOCK_PAGES = 4
KEY_BLOCK = BLOCK_PAGES * PAGE  # positions that attention takes at a time, always from a multiple of this
MAX_HEAD_SIZE = 512
QUERY_STRIDE = 2 * MAX_HEAD_SIZE + LINE  # bytes; an odd number of lines keeps rows from colliding in the cache
LANE_BYTES = LANE_BITS // 8

_ADDRESS_BYTES = 8
_SHORT_BYTES = 2


class Tile:
    """[rows][strips] vectors of sums, with the means to feed them."""

    def __init__(self, builder: Any, target: Target, rows: int, strips: int, input_bits: int) -> None:
        self.builder = builder
        self.target = target
        self.input_bits = input_bits
        self.sums = [[cgutils.alloca_once(builder, INTEGERS) for _ in range(strips)] for _ in range(rows)]

    def at(self, pointer: Any, *terms: tuple[Any, int]) -> Any:
        """pointer + the sum of index * stride, in bytes"""
        for index, stride in terms:
            index = WORD(index) if isinstance(index, int) else index
            pointer = bytes_at(self.builder, pointer, self.builder.mul(index, WORD(stride)))
        return pointer

    def load(self, kind: Any, pointer: Any, offset: int = 0) -> Any:
        place = self.builder.bitcast(bytes_at(self.builder, pointer, offset), kind.as_pointer())
        return self.builder.load(place, align=4)

    def store(self, value: Any, pointer: Any, offset: int) -> None:
        place = self.builder.bitcast(bytes_at(self.builder, pointer, offset), value.type.as_pointer())
        self.builder.store(value, place, align=4)

    def broadcast(self, kind: Any, pointer: Any, offset: int) -> Any:
        return emit_splat(self.builder, self.load(kind.element, pointer, offset))

    @contextmanager
    def loop(self, count: Any) -> Iterator[Any]:
        """At least once. Never unrolled, since a tile leaves no registers to gain anything with."""
        builder = self.builder
        before = builder.block
        body = builder.append_basic_block()
        after = builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(WORD)
        index.add_incoming(WORD(0), before)
        yield index
        following = builder.add(index, WORD(1))
        index.add_incoming(following, builder.block)
        count = WORD(count) if isinstance(count, int) else count
        branch = builder.cbranch(builder.icmp_signed("<", following, count), body, after)
        # LLVM recognises a loop's metadata by its naming itself first.
        module = builder.module
        hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
        identity = ir.MDValue(module, [], name=str(len(module.metadata)))
        identity.operands = (identity, hint)
        branch.set_metadata("llvm.loop", identity)
        builder.position_at_end(after)

    def clear(self, start: Callable[[int], Any] = lambda row: INTEGERS(None)) -> None:
        for row, sums in enumerate(self.sums):
            value = start(row)
            for place in sums:
                self.builder.store(value, place)

    def add_products(self, weights: list[Any], inputs: Any, row_stride: int) -> None:
        """Add each row's lane of inputs times each strip's line of weights."""
        for row, sums in enumerate(self.sums):
            lane = self.broadcast(INTEGERS, inputs, row * row_stride)
            for place, line in zip(sums, weights, strict=True):
                self.builder.store(self._dot(self.builder.load(place), line, lane), place)

    def results(self) -> Iterator[tuple[int, int, Any]]:
        """(row, strip, float32 sums)"""
        convert = self.builder.bitcast if self.input_bits == 32 else self.builder.sitofp
        for row, sums in enumerate(self.sums):
            for strip, place in enumerate(sums):
                yield row, strip, convert(self.builder.load(place), FLOATS)

    def _dot(self, sums: Any, weights: Any, inputs: Any) -> Any:
        builder = self.builder
        depth = LANE_BITS // self.input_bits  # cells in a lane
        if depth == 1:
            floats = (builder.bitcast(vector, FLOATS) for vector in (weights, inputs, sums))
            return builder.bitcast(emit_fma(builder, self.target, *floats), INTEGERS)
        narrow = ir.IntType(self.input_bits)
        dot = self.target.pair_dot if depth == 2 else self.target.byte_dot
        if dot is None:
            cells = [builder.bitcast(vector, ir.VectorType(narrow, LANES * depth)) for vector in (weights, inputs)]
            for cell in range(depth):
                lanes = list(range(cell, LANES * depth, depth))
                left, right = (builder.sext(emit_shuffle(builder, vector, lanes), INTEGERS) for vector in cells)
                sums = builder.add(sums, builder.mul(left, right))
            return sums

        register = ir.VectorType(INT, dot.lanes)
        parts = []
        # The VNNI intrinsics are declared on 32-bit lanes, the others on the narrow integers themselves.
        operand = register if "vpdp" in dot.intrinsic else ir.VectorType(narrow, dot.lanes * depth)
        for first in range(0, LANES, dot.lanes):
            lanes = list(range(first, first + dot.lanes))
            part, *factors = (emit_shuffle(builder, vector, lanes) for vector in (sums, weights, inputs))
            factors = [builder.bitcast(factor, operand) for factor in factors]
            if dot.accumulates:
                parts.append(call_intrinsic(builder, dot.intrinsic, register, part, *factors))
            else:
                added = builder.add(part, call_intrinsic(builder, dot.intrinsic, register, *factors))
                # Left free to regroup these additions, LLVM runs out of registers. Empty assembly holds them in place.
                parts.append(builder.asm(ir.FunctionType(register, [register]), "", "=v,0", [added], side_effect=True))
        while len(parts) > 1:
            lanes = list(range(2 * parts[0].type.count))
            parts = [emit_shuffle(builder, low, lanes, high) for low, high in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]


def each_case(builder: Any, number: Any, most: int) -> Iterator[int]:
    """Code for each value of `number`, from 1 on."""
    end = builder.append_basic_block()
    switch = builder.switch(number, end)
    for case in range(1, most + 1):
        switch.add_case(WORD(case), block := builder.append_basic_block())
        builder.position_at_end(block)
        yield case
        builder.branch(end)
    builder.position_at_end(end)


def emit_scores(builder: Any, target: Target, *arguments: Any) -> None:
    """scores[row][KEY_BLOCK] = 16-bit queries times a block's keys.

    `pages` holds the addresses of the block's pages and then of the next block's, which are prefetched.
    """
    rows, queries, pages, pairs, scores = arguments
    strips = target.attention_strips
    for count in each_case(builder, rows, target.attention_rows):
        tile = Tile(builder, target, count, strips, 16)
        with tile.loop(BLOCK_PAGES // strips) as turn:
            table = tile.at(pages, (turn, _ADDRESS_BYTES * strips))
            keys = [tile.load(WORD, table, _ADDRESS_BYTES * page) for page in range(strips)]
            later = [tile.load(WORD, table, _ADDRESS_BYTES * (BLOCK_PAGES + page)) for page in range(strips)]
            tile.clear()
            with tile.loop(pairs) as pair:
                for page in later:
                    emit_prefetch(builder, tile.at(page, (pair, LINE)))
                lines = [tile.load(INTEGERS, tile.at(page, (pair, LINE))) for page in keys]
                tile.add_products(lines, tile.at(queries, (pair, LANE_BYTES)), QUERY_STRIDE)
            for row, strip, result in tile.results():
                tile.store(result, tile.at(scores, (turn, LINE * strips)), (row * BLOCK_PAGES + strip) * LINE)


def emit_mix(builder: Any, target: Target, *arguments: Any) -> None:
    """mixed[row] = mixed[row] * keep + (16-bit weights[row][KEY_BLOCK] times a block's values) * gain.

    In each page the values start at `offset`, as [turn][pair of positions][strip] lines. factors: [row] (keep, gain).
    """
    rows, weights, pages, offset, turns, factors, mixed, mixed_stride = arguments
    strips = target.attention_strips
    pairs = PAGE // 2
    for count in each_case(builder, rows, target.attention_rows):
        tile = Tile(builder, target, count, strips, 16)
        with tile.loop(turns) as turn:
            tile.clear()
            with tile.loop(BLOCK_PAGES) as page:
                entry = tile.at(pages, (page, _ADDRESS_BYTES))
                starts = (tile.load(WORD, entry, _ADDRESS_BYTES * skip) for skip in (0, BLOCK_PAGES))
                values, later = (tile.at(start, (offset, 1), (turn, pairs * strips * LINE)) for start in starts)
                with tile.loop(pairs) as pair:
                    lines = []
                    for strip in range(strips):
                        emit_prefetch(builder, tile.at(later, (pair, strips * LINE), (strip, LINE)))
                        lines.append(tile.load(INTEGERS, tile.at(values, (pair, strips * LINE)), strip * LINE))
                    own_weights = tile.at(weights, (page, _SHORT_BYTES * PAGE), (pair, LANE_BYTES))
                    tile.add_products(lines, own_weights, _SHORT_BYTES * KEY_BLOCK)
            for row, strip, result in tile.results():
                place = tile.at(mixed, (mixed_stride, LANE_BYTES * row), (turn, strips * LINE))
                keep, gain = (tile.broadcast(FLOATS, factors, LANE_BYTES * (2 * row + which)) for which in range(2))
                kept = builder.fmul(tile.load(FLOATS, place, strip * LINE), keep)
                tile.store(emit_fma(builder, target, result, gain, kept), place, strip * LINE)

"""Attention over the pages that `pages.py` writes.

Softmax goes block by block, and blocks gather into stretches, both at fixed positions. Stretches are merged in order,
whether one task computed them all or each had its own, so prompts, drafts and decoding give the same bits. Running
maxima are whole numbers, which makes every rescaling an exact power of two.

A query's tally is its softmax so far: its weighted sum of values, a vector whose lanes add up to its weights, and a
vector that begins with its maximum.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from nextok_model.backends.cpu.device import HOST, LANES
from nextok_model.backends.cpu.jit.compiler import inline, primitive
from nextok_model.backends.cpu.jit.pointers import Bytes, Words, ceil_div, prefetch, read, view
from nextok_model.backends.cpu.jit.scratch import carve, lay_out
from nextok_model.backends.cpu.jit.vectors import (
    Vector,
    exp2,
    fma,
    lane,
    lane_numbers,
    largest,
    load,
    maximum,
    round_product,
    splat,
    store,
    total,
    where,
)
from nextok_model.backends.cpu.kernels.pages import (
    KEY_LIMIT,
    KEY_SCALES,
    MIX_WIDTH,
    SCALE_LINES,
    VALUE_INVERSE_SCALES,
    VALUE_LOG_SCALES,
    WEIGHT_LIMIT,
    Heads,
    PageLayout,
    Shorts,
    fetch_head,
    round_head,
)
from nextok_model.backends.cpu.kernels.product_inputs import rounding_scale
from nextok_model.backends.cpu.kernels.regions import Region, address_in
from nextok_model.backends.cpu.kernels.rowwise import Rows, row_of, store_exactly
from nextok_model.backends.cpu.kernels.tiles import BLOCK_PAGES, KEY_BLOCK, PAGE, QUERY_STRIDE, emit_mix, emit_scores
from nextok_model.batch import Floats, Integers

STRETCH = 8 * KEY_BLOCK  # positions
WHOLE = -1  # in place of a stretch's index
_TILE_QUERIES = HOST.attention_rows
_NOTHING = -1e30  # the maximum before any position is seen
_TALLY_END = 2 * LANES  # what follows the sum of values


class Piece(NamedTuple):
    """A few consecutive rows of one span. A task is one piece for one key head."""

    row: int
    rows: int
    position: int  # of the first row
    end: int  # they see no position from here on
    table: int  # where the span's page table starts
    # WHOLE, or the one stretch that it covers. For `merge`, the number of stretches.
    stretch: int
    partial: int  # unless it is whole, its first row in `Attend.partials`


PIECE_WORDS = len(Piece._fields)


class _Scratch(NamedTuple):
    head: Floats
    addresses: Words  # of a block's pages, and then of the next block's
    # For each query of a tile:
    scores: Floats  # [KEY_BLOCK]
    weights: Shorts  # [KEY_BLOCK]
    peaks: Floats
    factors: Floats  # two, as `emit_mix` takes them
    # For each query of the piece:
    queries: Bytes  # [QUERY_STRIDE]
    query_scales: Floats
    last_seen: Integers  # a position
    stretch_tallies: Floats
    tallies: Floats


def tally_size(layout: PageLayout) -> int:
    return layout.value_width + _TALLY_END


def scratch_for(layout: PageLayout, queries: int) -> Words:
    return lay_out(
        _Scratch,
        head=layout.head_size,
        addresses=2 * BLOCK_PAGES,
        scores=_TILE_QUERIES * KEY_BLOCK,
        weights=_TILE_QUERIES * KEY_BLOCK,
        peaks=_TILE_QUERIES,
        factors=2 * _TILE_QUERIES,
        queries=queries * QUERY_STRIDE,
        query_scales=queries,
        last_seen=queries,
        stretch_tallies=queries * tally_size(layout),
        tallies=queries * tally_size(layout),
    )


class Attend(NamedTuple):
    rows: Words
    queries: Heads
    group: int  # query heads for each key head
    scale: float  # for scores in base 2
    window: int
    reach: int  # blocks that lie further back are passed over, but for the first, which draws much attention
    causal: bool
    layout: PageLayout
    region: Region
    pages: Integers
    pieces: Words
    merges: Words  # the pieces that were cut into stretches
    tally_size: int
    partials: Floats  # [a piece's partial + stretch * its rows + row of the piece][query head] tallies
    out: Rows
    last_queries: Floats
    scratch: Words


@primitive(lambda *arguments: types.void)
def _scores(context: Any, builder: Any, signature: Any, *arguments: Any) -> None:
    emit_scores(builder, HOST, *arguments)


@primitive(lambda *arguments: types.void)
def _mix(context: Any, builder: Any, signature: Any, *arguments: Any) -> None:
    emit_mix(builder, HOST, *arguments)


def keep_queries(record: int, task: int, tasks: int, scratch: int) -> None:
    job = read(Attend, record)
    for head in range(job.layout.heads * job.group):
        fetch_head(job.queries, job.rows[0] - 1, head, job.last_queries[head * job.layout.head_size :])


@inline
def _clear(job: Attend, tallies: Floats, count: int) -> None:
    for index in range(0, count * job.tally_size, LANES):
        store(tallies, index, splat(0.0))
    for query in range(count):
        tallies[query * job.tally_size + job.layout.value_width + LANES] = _NOTHING


@inline
def _rescaling(tally_peak: Floats, peak: float) -> Vector:
    """Raise a tally's maximum to cover `peak`. Lane 0 is the factor for what it holds, lane 1 for what is added."""
    before = tally_peak[0]
    tally_peak[0] = max(before, peak)
    return exp2(where(lane_numbers() < 1, splat(before), peak) - tally_peak[0])


@inline
def _merge(job: Attend, tally: Floats, addition: Floats) -> None:
    peak_at = job.layout.value_width + LANES
    factors = _rescaling(tally[peak_at:], addition[peak_at])
    keep = lane(factors, 0)
    gain = lane(factors, 1)
    for index in range(0, peak_at, LANES):
        store(tally, index, fma(load(addition, index), gain, load(tally, index) * keep))


@inline
def _write_out(job: Attend, tally: Floats, row: int, head: int) -> None:
    size = job.layout.head_size
    factor = np.float32(1 / total(load(tally, job.layout.value_width)))
    store_exactly(row_of(job.out, row)[head * size :], tally, size, factor)


@inline
def _partial(job: Attend, row: int, head: int) -> Floats:
    return job.partials[(row * job.layout.heads * job.group + head) * job.tally_size :]


@inline
def _page_scales(job: Attend, addresses: Words, page: int) -> Floats:
    scales: Floats = view(addresses[page] + job.layout.scales_at, np.float32)
    return scales


@inline
def _weigh(job: Attend, addresses: Words, scores: Floats, query_scale: float, distance: int) -> float:
    """Turn one query's sums into log2(weight * the value's scale), and return a whole number that none exceeds.
    `distance` is from the block's start to the query."""
    peak = splat(_NOTHING)
    for page in range(BLOCK_PAGES):
        scales = _page_scales(job, addresses, page)
        score = fma(load(scores, page * PAGE) * load(scales, KEY_SCALES), query_scale, load(scales, VALUE_LOG_SCALES))
        if not KEY_BLOCK - 1 <= distance < job.window:
            back = distance - page * PAGE - lane_numbers()
            score = where((back >= 0) & (back < job.window), score, -np.inf)
        store(scores, page * PAGE, score)
        peak = maximum(score, peak)
    return float(np.ceil(largest(peak)))


@inline
def _exponentiate(job: Attend, addresses: Words, scores: Floats, peak: float, weights: Shorts) -> Vector:
    sums = splat(0.0)
    for page in range(BLOCK_PAGES):
        weight = exp2(load(scores, page * PAGE) - peak)
        store(weights, page * PAGE, round_product(weight, WEIGHT_LIMIT))
        inverse_scales = load(_page_scales(job, addresses, page), VALUE_INVERSE_SCALES)
        # A slot that this query cannot see may hold anything, NaN included.
        sums = where(weight > 0.0, fma(weight, inverse_scales, sums), sums)
    return sums


@inline
def _oldest_seen(job: Attend, piece: Piece) -> int:
    return max(0, piece.position + 1 - job.window)


@inline
def _bounds(job: Attend, piece: Piece) -> tuple[int, int]:
    """The positions that a piece reads, from a block's start."""
    start = _oldest_seen(job, piece) // KEY_BLOCK * KEY_BLOCK
    if piece.stretch == WHOLE:
        return start, piece.end
    return max(start, piece.stretch * STRETCH), min(piece.end, (piece.stretch + 1) * STRETCH)


@inline
def _find_block(job: Attend, piece: Piece, head: int, block: int, addresses: Words) -> None:
    """Where the sequence has no page, its nearest one stands in, and is masked."""
    first = _oldest_seen(job, piece) // PAGE
    last = (piece.end - 1) // PAGE
    for page in range(BLOCK_PAGES):
        number = job.pages[piece.table + min(max(block // PAGE + page, first), last)]
        addresses[page] = address_in(job.region, number) + head * job.layout.head_bytes


@inline
def _piece(table: Words, index: int) -> Piece:
    return read(Piece, table[index * PIECE_WORDS :])


@inline
def _round_queries(job: Attend, piece: Piece, key_head: int, space: _Scratch) -> None:
    size = job.layout.head_size
    for query in range(piece.rows * job.group):
        token, member = divmod(query, job.group)
        fetch_head(job.queries, piece.row + token, key_head * job.group + member, space.head)
        scale = rounding_scale(space.head, size, KEY_LIMIT)
        round_head(space.head, size, 1 / scale, view(space.queries[query * QUERY_STRIDE :], np.int16))
        space.query_scales[query] = scale * job.scale
        space.last_seen[query] = piece.position + token if job.causal else piece.end - 1


@inline
def _attend_block(job: Attend, block: int, queries: int, space: _Scratch) -> None:
    """Add a block, whose pages have been found, to each query's tally of the stretch."""
    layout = job.layout
    addresses = space.addresses
    for first in range(0, queries, _TILE_QUERIES):
        count = min(_TILE_QUERIES, queries - first)
        tallies = space.stretch_tallies[first * job.tally_size :]
        _scores(count, space.queries[first * QUERY_STRIDE :], addresses, ceil_div(layout.head_size, 2), space.scores)
        for query in range(count):
            distance = space.last_seen[first + query] - block
            scores = space.scores[query * KEY_BLOCK :]
            space.peaks[query] = _weigh(job, addresses, scores, space.query_scales[first + query], distance)
        for query in range(count):
            scores = space.scores[query * KEY_BLOCK :]
            sums = _exponentiate(job, addresses, scores, space.peaks[query], space.weights[query * KEY_BLOCK :])
            ending = tallies[query * job.tally_size + layout.value_width :]
            both = _rescaling(ending[LANES:], space.peaks[query])
            space.factors[2 * query] = lane(both, 0)
            space.factors[2 * query + 1] = lane(both * (1 / WEIGHT_LIMIT), 1)
            store(ending, 0, fma(sums, lane(both, 1), load(ending, 0) * lane(both, 0)))
        tiles = layout.value_width // MIX_WIDTH
        _mix(count, space.weights, addresses, layout.values_at, tiles, space.factors, tallies, job.tally_size)


def attend(record: int, task: int, tasks: int, scratch: int) -> None:
    job = read(Attend, record)
    space = carve(_Scratch, job.scratch, scratch)
    size = job.tally_size
    # Tasks go head by head, so that sequences with shared pages find them still in the processor's cache.
    key_head, index = divmod(task, tasks // job.layout.heads)
    next_head, next_index = divmod((task + 1) % tasks, tasks // job.layout.heads)
    piece = _piece(job.pieces, index)
    queries = piece.rows * job.group
    _round_queries(job, piece, key_head, space)

    start, end = _bounds(job, piece)
    _clear(job, space.tallies, queries)
    for stretch in range(start - start % STRETCH, end, STRETCH):
        _clear(job, space.stretch_tallies, queries)
        for block in range(max(stretch, start), min(stretch + STRETCH, end), KEY_BLOCK):
            if 0 < block < piece.position - job.reach:
                continue
            _find_block(job, piece, key_head, block, space.addresses)
            later = space.addresses[BLOCK_PAGES:]
            if block + KEY_BLOCK < end:
                _find_block(job, piece, key_head, block + KEY_BLOCK, later)
            else:  # this thread will most likely do the next task too
                next_piece = _piece(job.pieces, next_index)
                _find_block(job, next_piece, next_head, _bounds(job, next_piece)[0], later)
            for page in range(BLOCK_PAGES):
                for line in range(SCALE_LINES):
                    prefetch(_page_scales(job, later, page)[line * LANES :])
            _attend_block(job, block, queries, space)
        for query in range(queries):
            _merge(job, space.tallies[query * size :], space.stretch_tallies[query * size :])

    for query in range(queries):
        token, member = divmod(query, job.group)
        head = key_head * job.group + member
        if piece.stretch == WHOLE:
            _write_out(job, space.tallies[query * size :], piece.row + token, head)
        else:
            partial = _partial(job, piece.partial + token, head)
            for offset in range(0, size, LANES):
                store(partial, offset, load(space.tallies, query * size + offset))


def merge(record: int, task: int, tasks: int, scratch: int) -> None:
    """Finish a piece whose stretches were separate tasks."""
    job = read(Attend, record)
    tally = carve(_Scratch, job.scratch, scratch).tallies
    piece = _piece(job.merges, task)
    for token in range(piece.rows):
        for head in range(job.layout.heads * job.group):
            _clear(job, tally, 1)
            for stretch in range(piece.stretch):
                _merge(job, tally, _partial(job, piece.partial + stretch * piece.rows + token, head))
            _write_out(job, tally, piece.row + token, head)

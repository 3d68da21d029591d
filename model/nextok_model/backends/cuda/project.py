"""The matrix product, with all that can be done to a tile of it before it is stored.

A row's bits are the same in every tiling. The weights are the left operand, so the number of rows changes only the
width of the matrix instruction, never its kind; and how a sum is cut into parts depends on the matrix alone.
"""

from typing import Any, NamedTuple

import triton.language as tl
from triton import cdiv, jit

from nextok_model.backends.cuda.card import Card, arrives_last, await_turn
from nextok_model.backends.cuda.matrices import Matrix

SQUARES_RUN = tl.constexpr(64)  # the outputs that share one sum of squares
_PREFETCH_LINES = tl.constexpr(8)  # of 128 bytes, from each row of weights


class Tiling(NamedTuple):
    rows: int
    outputs: int
    warps: int


TILINGS = (Tiling(16, 64, 4), Tiling(64, 64, 4), Tiling(128, 128, 8), Tiling(256, 128, 8))


def count_parts(matrix: Matrix, card: Card) -> int:
    """Into how many parts each sum is cut, so that even one row keeps all of the card reading weights."""
    tiles, blocks = cdiv(matrix.outputs, TILINGS[0].outputs), cdiv(matrix.inputs, matrix.block)
    programs = card.processors * (2 if matrix.grouped else 1)  # one program cannot widen int8 as fast as it arrives
    most = max(1, min(programs // tiles, blocks // 2, 8))
    return max(parts for parts in range(1, most + 1) if blocks % parts == 0)


def choose_tiling(matrix: Matrix, rows: int, card: Card, rotates: bool) -> Tiling:
    """The largest tile that still gives most processors a program."""
    if rows <= 32:
        return TILINGS[0]
    # The largest needs Hopper's shared memory, and leaves no registers for angles or for widening int8 weights.
    roomy = card.capability == 90 and not rotates and not matrix.grouped
    for tiling in reversed(TILINGS[2 : 4 if roomy else 3]):
        programs = rows // tiling.rows * cdiv(matrix.outputs, tiling.outputs) * count_parts(matrix, card)
        if programs >= 0.7 * card.processors:
            return tiling
    return TILINGS[1]


def count_stages(matrix: Matrix, tiling: Tiling, card: Card) -> int:
    """How many blocks are on their way at once. Small tiles leave half a processor for the next kernel to start in."""
    row_bytes = matrix.block * (2 if matrix.grouped else matrix.values.itemsize)
    stage = tiling.rows * row_bytes + tiling.outputs * (matrix.block * matrix.values.itemsize + 4)
    room = card.shared_memory // 2 if tiling.warps == 4 else card.shared_memory
    return int(max(2, min((room - 4096) // stage, 8 if tiling.warps == 4 and not matrix.grouped else 4)))


def matrix_arguments(matrix: Matrix, tiling: Tiling, card: Card) -> dict[str, Any]:
    return {
        "weights": matrix.values,
        "weight_scales": matrix.scales,
        "INPUTS": matrix.inputs,
        "OUTPUTS": matrix.outputs,
        "TILE_ROWS": tiling.rows,
        "TILE_OUTPUTS": tiling.outputs,
        "BLOCK": matrix.block,
        "num_warps": tiling.warps,
        "num_stages": count_stages(matrix, tiling, card),
    }


@jit
def project(
    out: tl.tensor,  # [rows, OUTPUTS], or half as wide if GATED
    x: tl.tensor,  # [rows, INPUTS]
    count: tl.tensor,
    weights: tl.tensor,  # [OUTPUTS, INPUTS]
    weight_scales: tl.tensor,  # [blocks, OUTPUTS] for int8, [OUTPUTS] for fp8
    bias: tl.tensor,
    residual: tl.tensor,
    partials: tl.tensor,  # [rows, PARTS, OUTPUTS]
    counters: tl.tensor,
    x_scales: tl.tensor,  # [rows], for fp8
    # An RMS norm is shared by two products. The first stores its result times the gain, and sums of its squares;
    # the second reads the former as `x`, and divides its own result by the root of their mean.
    next_gain: tl.tensor,
    next_x: tl.tensor,
    next_squares: tl.tensor,  # [rows, runs]
    x_squares: tl.tensor,
    gain_scale: tl.tensor,  # what the gain was divided by, to keep `x` in float16's range
    # The product before attention rotates its first ROTATED outputs, and caches those from QUERIES on.
    angles: tl.tensor,  # [position, TURNED]: a cosine and a sine for each pair
    positions: tl.tensor,
    slots: tl.tensor,
    cache_address: tl.tensor,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    PARTS: tl.constexpr,
    EPSILON: tl.constexpr,
    RUNS: tl.constexpr,  # those of `x`, rounded up to a power of two
    ACTIVATION: tl.constexpr,
    GATED: tl.constexpr,
    HEAD: tl.constexpr,
    TURNED: tl.constexpr,  # the first numbers of each head
    QUERIES: tl.constexpr,
    ROTATED: tl.constexpr,
    TILE_ROWS: tl.constexpr,
    TILE_OUTPUTS: tl.constexpr,
    BLOCK: tl.constexpr,
    EARLY: tl.constexpr,
) -> None:
    """The grid is (parts times the row tiles of a band, output tiles, bands): a band's rows stay in the L2 cache."""
    part = tl.program_id(0) % PARTS
    row_tile = (tl.program_id(2) * tl.num_programs(0) + tl.program_id(0)) // PARTS
    first_row, first_output, row_count = row_tile * TILE_ROWS, tl.program_id(1) * TILE_OUTPUTS, tl.load(count)
    if first_row >= row_count:
        return
    rows, outputs = first_row + tl.arange(0, TILE_ROWS), first_output + tl.arange(0, TILE_OUTPUTS)
    real = outputs < OUTPUTS
    tile = multiply(
        x, weights, weight_scales, rows, rows < row_count, outputs, part, INPUTS, OUTPUTS, PARTS, BLOCK, EARLY
    )

    # The program that finishes a tile's last part adds them all, in order, a few rows at a time.
    CHUNK: tl.constexpr = 64 if PARTS > 1 and TILE_ROWS > 64 else TILE_ROWS
    chunks = 1
    if PARTS > 1:
        inside = (rows < row_count)[:, None] & real[None, :]
        tl.store(partials + (rows[:, None] * PARTS + part) * OUTPUTS + outputs[None, :], tile, mask=inside)
        last = arrives_last(counters + row_tile * tl.num_programs(1) + tl.program_id(1), PARTS)
        chunks = tl.where(last, tl.cdiv(tl.minimum(row_count - first_row, TILE_ROWS), CHUNK), 0)
    for chunk in tl.range(chunks, num_stages=1, disable_licm=True):
        row = first_row + chunk * CHUNK + tl.arange(0, CHUNK)[:, None]
        column, live = outputs[None, :], row < row_count
        kept = live & real[None, :]
        if PARTS > 1:
            y = tl.zeros((CHUNK, TILE_OUTPUTS), tl.float32)
            for each in tl.static_range(PARTS):
                y += tl.load(partials + (row * PARTS + each) * OUTPUTS + column, kept, 0.0, cache_modifier=".cg")
        else:
            y = tile

        if x_scales is not None:
            y *= tl.load(x_scales + row, live, 0.0)
            y *= tl.load(weight_scales + column, real[None, :], 0.0)
        if x_squares is not None:
            y *= _inverse_rms(x_squares, row, live, INPUTS, RUNS, EPSILON) * tl.load(gain_scale)
        if bias is not None:
            y += tl.load(bias + column, real[None, :], 0.0)
        if angles is not None:
            turn = angles + tl.load(positions + row, live, 0) * TURNED + column % HEAD
            turning = column < ROTATED
            if TURNED < HEAD:
                turning &= column % HEAD < TURNED
            y = tl.where(turning, rotate(y, tl.load(turn, live & turning, 0.0)), y)
        if cache_address is not None:
            cache = tl.multiple_of(tl.load(cache_address).to(out.dtype), 16)
            slot = tl.load(slots + row, live, 0).to(tl.int64)
            tl.store(cache + slot * (OUTPUTS - QUERIES) + (column - QUERIES), y, kept & (column >= QUERIES))
            kept &= column < QUERIES

        WIDTH: tl.constexpr = OUTPUTS // 2 if GATED else OUTPUTS
        if GATED:
            gate, up = pairs(y)
            y = activate(gate, ACTIVATION) * up
            column = tl.program_id(1) * (TILE_OUTPUTS // 2) + tl.arange(0, TILE_OUTPUTS // 2)[None, :]
            kept = live & (column < WIDTH)
        else:
            y = activate(y, ACTIVATION)
        at = row.to(tl.int64) * WIDTH + column
        if residual is not None:
            y += tl.load(residual + at, kept, 0.0)
            tl.debug_barrier()  # `out` may be the same memory, and need not be dealt to the threads alike
        tl.store(out + at, y, kept)
        if next_gain is not None:
            tl.store(next_x + at, y * tl.load(next_gain + column, real[None, :], 0.0), kept)
            runs: tl.constexpr = (WIDTH + SQUARES_RUN - 1) // SQUARES_RUN
            run = first_output // SQUARES_RUN + tl.arange(0, TILE_OUTPUTS // SQUARES_RUN)[None, :]
            squares = _add_pairwise(tl.where(kept, y * y, 0.0), TILE_OUTPUTS // SQUARES_RUN)
            tl.store(next_squares + row * runs + run, squares, live & (run < runs))


@jit
def multiply(
    x: tl.tensor,
    weights: tl.tensor,
    scales: tl.tensor,
    rows: tl.tensor,
    live: tl.tensor,  # which of the rows to read
    outputs: tl.tensor,
    part: tl.tensor,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    PARTS: tl.constexpr,
    BLOCK: tl.constexpr,
    EARLY: tl.constexpr,
) -> tl.tensor:
    """One part of the sums for [rows, outputs]."""
    blocks: tl.constexpr = (INPUTS + BLOCK - 1) // BLOCK // PARTS
    start = part * (blocks * BLOCK)
    weight_rows = weights + tl.minimum(outputs, OUTPUTS - 1).to(tl.int64)[:, None] * INPUTS
    if EARLY and rows.shape[0] <= 64:
        # Memory would otherwise stand idle between the end of one kernel and the first loads of the next.
        line: tl.constexpr = 1024 // weights.dtype.element_ty.primitive_bitwidth
        ahead = weight_rows + tl.minimum(start + tl.arange(0, _PREFETCH_LINES) * line, INPUTS - 1)[None, :]
        tl.inline_asm_elementwise("prefetch.global.L2 [$1]; mov.b32 $0, 0;", "=r,l", [ahead], tl.int32, False, 1)
    await_turn(EARLY)

    inputs = start + tl.arange(0, BLOCK)[None, :]
    left, right, live = weight_rows + inputs, x + rows[:, None] * INPUTS + inputs, live[:, None]
    total = tl.zeros((outputs.shape[0], rows.shape[0]), tl.float32)
    for block in range(blocks):
        if INPUTS % BLOCK == 0:
            w, v = tl.load(left), tl.load(right, live, 0.0)
        else:
            inside = inputs + block * BLOCK < INPUTS
            w, v = tl.load(left, inside, 0.0), tl.load(right, live & inside, 0.0)
        if weights.dtype.element_ty == tl.int8:
            scale = tl.load(scales + (part * blocks + block) * OUTPUTS + outputs, outputs < OUTPUTS, 0.0)
            w = w.to(v.dtype) * scale.to(v.dtype)[:, None]
        total = tl.dot(w, tl.trans(v), total)
        left += BLOCK
        right += BLOCK
    return tl.trans(total)


@jit
def pairs(x: tl.tensor) -> tl.tensor:
    """The even columns and the odd."""
    return tl.split(tl.reshape(x, (x.shape[0], x.shape[1] // 2, 2)))


@jit
def _add_pairwise(x: tl.tensor, COLUMNS: tl.constexpr) -> tl.tensor:
    """Add neighbours until COLUMNS are left. A longer `tl.sum` adds in an order that depends on the tiling."""
    for _ in tl.static_range(10):
        if x.shape[1] > COLUMNS:
            x = tl.sum(tl.reshape(x, (x.shape[0], x.shape[1] // 2, 2)), 2)
    return x


@jit
def _inverse_rms(
    squares: tl.tensor, row: tl.tensor, live: tl.tensor, WIDTH: tl.constexpr, RUNS: tl.constexpr, EPSILON: tl.constexpr
) -> tl.tensor:
    runs: tl.constexpr = (WIDTH + SQUARES_RUN - 1) // SQUARES_RUN
    run = tl.arange(0, RUNS)[None, :]
    total = _add_pairwise(tl.load(squares + row * runs + run, live & (run < runs), 0.0), 1)
    return tl.rsqrt(total / WIDTH + EPSILON)


@jit
def rotate(x: tl.tensor, angles: tl.tensor) -> tl.tensor:
    first, second = pairs(x)
    cosine, sine = pairs(angles)
    return tl.reshape(tl.join(first * cosine - second * sine, second * cosine + first * sine), x.shape)


@jit
def activate(x: tl.tensor, KIND: tl.constexpr) -> tl.tensor:
    if KIND == "silu":
        x *= tl.sigmoid(x)
    elif KIND == "gelu":
        x *= 0.5 + 0.5 * tl.erf(x * 0.7071067811865476)
    elif KIND == "gelu_tanh":
        x *= tl.sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x))  # 1 + tanh(y) is 2 sigmoid(2y)
    elif KIND == "relu":
        x = tl.maximum(x, 0.0)
    elif KIND == "sigmoid":
        x = tl.sigmoid(x)
    elif KIND == "tanh":
        x = 2 * tl.sigmoid(2 * x) - 1
    else:
        tl.static_assert(KIND is None)
    return x

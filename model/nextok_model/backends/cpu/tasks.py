"""What changes from step to step: the batch's arrays, and how its work is divided, on which no result depends."""

from itertools import pairwise

import numpy as np

from nextok_model.backends import Setup
from nextok_model.backends.cpu.jit.pointers import zeros
from nextok_model.backends.cpu.kernels.attention import PIECE_WORDS, STRETCH, WHOLE
from nextok_model.backends.cpu.kernels.product import ROW_BLOCK
from nextok_model.backends.cpu.kernels.product_inputs import FEW_ROWS, TILE_ROWS, Division
from nextok_model.backends.cpu.kernels.rowwise import Rotation
from nextok_model.backends.cpu.kernels.tiles import PAGE
from nextok_model.batch import FORK_WORDS, RECURRENCE_WORDS, SPAN_WORDS, Batch, Floats, Integers
from nextok_model.graph import ops
from nextok_model.graph.model import Graph
from nextok_model.integers import ceil_div, round_up

_REPEATED_ROWS = 32  # rounded by all threads together, beyond which they do better to share them out
_TASK_ROWS = 4  # fewer are not worth a thread of their own, in a kernel that treats each row by itself
_OWN_ROWS = 36  # for each thread, to be worth reading all the weights for
_MEMORY_BOUND_ROWS = 2 * TILE_ROWS
_PRODUCT_TASKS = 6  # for each thread, where arithmetic is the bound
_SPLIT_ROWS = 64  # at most this many rows of a step have their attention split by stretch
_ENOUGH_PIECES = 4  # for each thread: with fewer tasks than that, attention is split
_PIECE_QUERIES = 48
_ANGLES_AT_ONCE = 1024  # positions


class RowTasks:
    """A number of rows, and the tasks for the kernels that work on them."""

    def __init__(self, threads: int, most: int) -> None:
        self._threads = threads
        self.division = Division.empty(most, most)
        self.division.sources[:] = range(most)
        self.count = self.division.rows
        self.tasks = zeros(1, np.int64)

    def set(self, count: int) -> None:
        if count == self.count[0]:
            return
        self.count[0] = count
        few = count <= min(FEW_ROWS, max(_TASK_ROWS, _REPEATED_ROWS // self._threads))
        self.tasks[0] = min(ceil_div(count, _TASK_ROWS), 1 if few else self._threads)
        # Given enough rows, each thread gets its own and reads all the weights: that is cheaper than trading rows.
        blocks = ceil_div(count, ROW_BLOCK)
        if count >= _OWN_ROWS * self._threads:
            blocks = round_up(blocks, self._threads)
        # Few rows are bound by memory, which streams best in one long share for each thread. Many are bound by
        # arithmetic, and smaller tasks keep every thread busy to the end.
        shares = self._threads if count <= _MEMORY_BOUND_ROWS else ceil_div(_PRODUCT_TASKS * self._threads, blocks)
        division = self.division
        division.prepare_tasks[0] = 0 if few else self.tasks[0]
        division.block_count[0] = blocks
        division.product_tasks[0] = blocks * shares
        tiles = ceil_div(count, TILE_ROWS)
        edges = [min(tiles * block // blocks * TILE_ROWS, count) for block in range(blocks + 1)] if blocks else []
        table = [word for first, end in pairwise(edges) for word in (first, end, 0)]
        division.blocks[: len(table)] = table


class Pieces:
    """A step's spans, cut up for layers that are all causal or all not. Each entry is an `attention.Piece`."""

    def __init__(self, layers: list[ops.Attention], threads: int, max_rows: int, context: int) -> None:
        [self._causal] = {layer.causal for layer in layers}
        self._enough = _ENOUGH_PIECES * threads / min(layer.cache.heads for layer in layers)
        self.rows_each = max(1, min(_PIECE_QUERIES // layer.group for layer in layers))
        self.max_partials = _SPLIT_ROWS * ceil_div(context, STRETCH)
        self.table = zeros((max_rows + self.max_partials) * PIECE_WORDS, np.int64)
        self.count = zeros(1, np.int64)
        self.merges = zeros(_SPLIT_ROWS * PIECE_WORDS, np.int64)
        self.merge_count = zeros(1, np.int64)

    def set(self, spans: list[list[int]], rows: int) -> None:
        whole = []
        for row, count, start, table in spans:
            for offset in range(0, count, self.rows_each):
                size = min(self.rows_each, count - offset)
                end = start + (offset + size if self._causal else count)
                whole.append((row + offset, size, start + offset, end, table))
        split = rows <= _SPLIT_ROWS and len(whole) < self._enough
        pieces: list[int] = []
        merges: list[int] = []
        partial = 0
        for piece in whole:
            _, count, _, end, _ = piece
            if split and (stretches := ceil_div(end, STRETCH)) > 1:
                merges += (*piece, stretches, partial)
                for stretch in range(stretches):
                    pieces += (*piece, stretch, partial)
                    partial += count
            else:
                pieces += (*piece, WHOLE, 0)
        self.table[: len(pieces)] = pieces
        self.count[0] = len(pieces) // PIECE_WORDS
        self.merges[: len(merges)] = merges
        self.merge_count[0] = len(merges) // PIECE_WORDS


class Tasks:
    """For one graph. Its arrays are a `Batch`'s, at addresses that a program can count on."""

    def __init__(self, setup: Setup, graph: Graph, threads: int, max_rows: int) -> None:
        self.threads = threads
        self._context = setup.context
        most_spans = setup.max_draws
        self.spans = zeros(most_spans * SPAN_WORDS, np.int32)
        self.drawn = zeros(max_rows, np.int32)
        self.columns = {name: zeros(max_rows, np.int32) for name in graph.columns}
        self.pages = {pool: zeros(most_spans * ceil_div(setup.context, PAGE), np.int32) for pool in graph.page_pools}
        self.slots = {pool: zeros(max_rows, np.int32) for pool in graph.page_pools}
        self.forks = {pool: zeros(most_spans * FORK_WORDS, np.int32) for pool in graph.page_pools}
        self.fork_count = zeros(1, np.int64)
        self.recurrences = zeros(most_spans * RECURRENCE_WORDS, np.int32)

        self.all_rows = RowTasks(threads, max_rows)
        self.drawn_rows = RowTasks(threads, max_rows)
        self.pieces: dict[bool, Pieces] = {}  # by whether a layer is causal
        for causal in (True, False):
            if layers := [layer for layer in graph.all(ops.Attention) if layer.causal == causal]:
                self.pieces[causal] = Pieces(layers, threads, max_rows, setup.context)
        self.span_count = zeros(1, np.int64)
        self.inspections = zeros(1, np.int64)
        self.once = np.ones(1, np.int64)
        self._angles: dict[ops.Rotary, Floats] = {}
        self._angles_end = 0  # the positions whose angles are filled in

    def rotation(self, rotary: ops.Rotary | None) -> Rotation:
        """For a long context the angles take much memory, so they are filled in as sequences get there."""
        if not rotary:
            return Rotation(zeros(0, np.float32), 0, self.columns["position"])
        if rotary not in self._angles:
            self._angles[rotary] = zeros(round_up(self._context, _ANGLES_AT_ONCE) * 2 * rotary.pairs, np.float32)
        return Rotation(self._angles[rotary], rotary.pairs, self.columns["position"])

    def set(self, batch: Batch) -> None:
        _fill(self.spans, batch.spans)
        _fill(self.drawn, batch.drawn)
        _fill(self.recurrences, batch.recurrences)
        for name, column in batch.columns.items():
            _fill(self.columns[name], column)
        for pool, pages in batch.pages.items():
            _fill(self.pages[pool], pages)
            _fill(self.slots[pool], batch.slots[pool])
        self.fork_count[0] = 0
        for pool, forks in batch.forks.items():
            _fill(self.forks[pool], forks)
            self.fork_count[0] = len(forks)

        spans = batch.spans.tolist()
        self.span_count[0] = len(spans)
        self.inspections[0] = batch.inspect
        self.all_rows.set(batch.rows)
        self.drawn_rows.set(len(batch.drawn))
        for pieces in self.pieces.values():
            pieces.set(spans, batch.rows)
        self._fill_angles(max(start + count for _, count, start, _ in spans))

    def _fill_angles(self, end: int) -> None:
        while self._angles_end < end:
            start = self._angles_end
            self._angles_end += _ANGLES_AT_ONCE
            for rotary, angles in self._angles.items():
                by_position = angles.reshape(-1, 2, rotary.pairs)
                by_position[start : self._angles_end] = rotary.table(self._angles_end, start).numpy()


def _fill(place: Integers, numbers: Integers) -> None:
    if numbers.size:
        place[: numbers.size] = numbers.ravel()

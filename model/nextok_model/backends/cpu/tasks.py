"""What changes from step to step: the batch's arrays, and how its work is divided, on which no result depends."""

import numpy as np

from nextok_model.backends.cpu.attention import PIECE, STRETCH
from nextok_model.backends.cpu.formats import padded
from nextok_model.backends.cpu.pointers import zeros
from nextok_model.backends.cpu.product import FEW_ROWS, ROW_BLOCK, ROWS
from nextok_model.backends.cpu.tiles import PAGE
from nextok_model.batch import Batch

_OWN_ROWS = 36
_SPLIT_ROWS = 64  # at most this many rows of a step have their attention split by stretch


class Rows:
    """A number of rows, and the tasks for kernels that work on them. Each is one word that a program reads."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._words = zeros(5, np.int64)
        self.count, self.row_tasks, self.prepare_tasks, self.blocks, self.product_tasks = np.split(self._words, 5)

    def set(self, count: int) -> None:
        row_tasks = min(-(-count // 4), self._threads)
        # Given enough rows, each thread gets its own and reads all the weights: that is cheaper than trading rows.
        blocks = -(-count // ROW_BLOCK)
        if count >= _OWN_ROWS * self._threads:
            blocks = padded(blocks, self._threads)
        # Few rows are bound by memory, which streams best in one long run for each thread. Many are bound by
        # arithmetic, and smaller tasks keep every thread busy to the end.
        runs = self._threads if count <= 2 * ROWS else -(-6 * self._threads // blocks)
        self._words[:] = count, row_tasks, row_tasks * (count > FEW_ROWS), blocks, blocks * runs


class Tasks:
    def __init__(self, threads: int, max_rows: int, max_spans: int, context: int, key_heads: int, group: int) -> None:
        self._threads, self._key_heads = threads, key_heads
        self.piece_tokens = max(1, 48 // group)
        self.all, self.drawn = Rows(threads), Rows(threads)
        self.tokens, self.positions, self.slots, self.drawn_rows = (zeros(max_rows, np.int32) for _ in range(4))
        self.pages = zeros(max_spans * -(-context // PAGE), np.int32)
        self.max_partials = _SPLIT_ROWS * -(-context // STRETCH)
        self.pieces = zeros((max_rows + self.max_partials) * PIECE, np.int32)
        self.merges = zeros(_SPLIT_ROWS * PIECE, np.int32)
        self.piece_count, self.merge_count, self.inspections = (zeros(1, np.int64) for _ in range(3))

    def set(self, batch: Batch) -> None:
        rows = len(batch.tokens)
        self.inspections[0] = batch.inspect
        self.all.set(rows)
        self.drawn.set(len(batch.drawn))
        self.tokens[:rows], self.positions[:rows], self.slots[:rows] = batch.tokens, batch.positions, batch.slots
        self.drawn_rows[: len(batch.drawn)] = batch.drawn
        self.pages[: len(batch.pages)] = batch.pages

        whole = [
            (row + offset, min(self.piece_tokens, count - offset), start + offset, table)
            for row, count, start, table in batch.spans.tolist()
            for offset in range(0, count, self.piece_tokens)
        ]
        split = rows <= _SPLIT_ROWS and len(whole) * self._key_heads < 4 * self._threads
        pieces: list[int] = []
        merges: list[int] = []
        partial = 0
        for piece in whole:
            _, count, start, _ = piece
            stretches = -(-(start + count) // STRETCH)
            if split and stretches > 1:
                merges += (*piece, stretches, partial)
                for stretch in range(stretches):
                    pieces += (*piece, stretch, partial)
                    partial += count
            else:
                pieces += (*piece, -1, 0)
        self.pieces[: len(pieces)], self.piece_count[0] = pieces, len(pieces) // PIECE
        self.merges[: len(merges)], self.merge_count[0] = merges, len(merges) // PIECE

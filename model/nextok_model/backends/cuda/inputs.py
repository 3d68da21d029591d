"""A batch in the card's memory, at addresses that a graph can count on."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nextok_model.backends.cuda.attention import cut_tiles
from nextok_model.backends.cuda.card import Card
from nextok_model.batch import Batch


class Layout(NamedTuple):
    """Where each array starts, in words. Triton compiles again for a pointer that is not a multiple of 16 bytes."""

    rows: int  # these three are counts
    draws: int
    attention: int
    drawn: int
    tokens: int  # from here on the places depend on the bucket, so that a small step is a short copy
    positions: int
    slots: int
    tiles: int
    pages: int


class Inputs:
    def __init__(self, card: Card, max_rows: int, max_draws: int, max_pages: int, tile_rows: int, key_heads: int):
        self._card, self._tile_rows = card, tile_rows
        self.most_spread = max(1, card.processors // key_heads)
        self._fixed = 12 + -(-max_draws // 4) * 4
        self._words = card.zeros(self._layout(max_rows).pages + max_pages, dtype=torch.int32)

    def arrays(self, bucket: int) -> dict[str, Tensor]:
        """By the names in `Layout`."""
        return {name: self._words[start:] for name, start in self._layout(bucket)._asdict().items()}

    def upload(self, batch: Batch, bucket: int) -> None:
        """One copy, which the card makes when the step before has ended."""
        tiles, spread, lanes = cut_tiles(batch.spans, self._tile_rows, 2 * self.most_spread)
        counts = np.array([[len(batch.tokens), 0, 0], [len(batch.drawn), 0, 0], [len(tiles), spread, lanes]])
        arrays = batch.drawn, batch.tokens, batch.positions, batch.slots, tiles.ravel(), batch.pages
        layout = self._layout(bucket)
        staged = self._card.staging(layout.pages + len(batch.pages))
        words = staged.numpy()
        for start, array in zip(layout, (*counts, *arrays), strict=True):
            words[start : start + len(array)] = array
        self._words[: len(words)].copy_(staged, non_blocking=True)

    def _layout(self, bucket: int) -> Layout:
        return Layout(0, 4, 8, 12, *(self._fixed + bucket * before for before in (0, 1, 2, 3, 7)))

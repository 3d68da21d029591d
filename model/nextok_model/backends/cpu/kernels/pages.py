"""Keys and values in the cache, as 16-bit integers.

One key head's part of a page holds keys as [pair of dimensions][position], values as `emit_mix` reads them, and then
three float32 for each position: the key's scale, the log2 of the value's scale, and that scale's inverse.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextok_model import integers
from nextok_model.backends.cpu.device import HOST, LANES, LINE
from nextok_model.backends.cpu.jit.compiler import inline
from nextok_model.backends.cpu.jit.pointers import Bytes, Words, ceil_div, read, share, view
from nextok_model.backends.cpu.jit.scratch import carve, lay_out
from nextok_model.backends.cpu.jit.vectors import load, round_product, store
from nextok_model.backends.cpu.kernels.product_inputs import rounding_scale
from nextok_model.backends.cpu.kernels.regions import Region, address_in
from nextok_model.backends.cpu.kernels.rowwise import Norm, Rotation, Rows, normalise, rotate_head, row_of
from nextok_model.backends.cpu.kernels.tiles import MAX_HEAD_SIZE, PAGE
from nextok_model.batch import FORK_WORDS, Floats, Integers
from nextok_model.errors import LoadError
from nextok_model.graph import ops

Shorts = NDArray[np.int16]

MIX_WIDTH = HOST.attention_strips * LANES  # the numbers of a value that one tile mixes
SCALE_LINES = 3
KEY_SCALES, VALUE_LOG_SCALES, VALUE_INVERSE_SCALES = range(0, SCALE_LINES * PAGE, PAGE)

KEY_LIMIT = 32767.0  # and that of queries
# A block's weights times its values, at these sizes, just fit in 31 bits.
WEIGHT_LIMIT = 8191.0
_VALUE_LIMIT = 4094.0
_LEAST_VALUE_SCALE = 2.0**-40  # so that its inverse cannot overflow a sum


class PageLayout(NamedTuple):
    head_size: int
    heads: int
    value_width: int  # the head's size, in whole tiles
    values_at: int  # bytes into a head's part of a page
    scales_at: int
    head_bytes: int

    @staticmethod
    def of(cache: ops.Store) -> "PageLayout":
        size = cache.head_size
        if size > MAX_HEAD_SIZE:
            raise LoadError(f"the head size is {size}, and at most {MAX_HEAD_SIZE} is supported")
        value_width = integers.round_up(size, MIX_WIDTH)
        values_at = integers.ceil_div(size, 2) * LINE
        scales_at = values_at + PAGE * value_width * np.dtype(np.int16).itemsize
        return PageLayout(size, cache.heads, value_width, values_at, scales_at, scales_at + SCALE_LINES * LINE)

    @property
    def region_bytes(self) -> int:
        return self.heads * self.head_bytes


class Heads(NamedTuple):
    """Queries, keys or values, and what is done to each head of them before it is used."""

    x: Rows
    norm: Norm  # its size is a head's, even if there is no norm
    rotation: Rotation


@inline
def fetch_head(heads: Heads, row: int, head: int, out: Floats) -> None:
    """One head's vector, normalised and rotated, and filled up with zeros."""
    normalise(heads.norm, row_of(heads.x, row)[head * heads.norm.size :], out)
    rotate_head(heads.rotation, row, out)


@inline
def round_head(x: Floats, size: int, inverse: float, out: Shorts) -> None:
    for index in range(0, size, LANES):
        store(out, index, round_product(load(x, index), inverse))


class _Scratch(NamedTuple):
    head: Floats
    rounded: Shorts


def scratch_for(layout: PageLayout) -> Words:
    return lay_out(_Scratch, head=layout.head_size, rounded=layout.head_size)


class Store(NamedTuple):
    rows: Words
    keys: Heads
    values: Heads
    slots: Integers
    forks: Integers
    layout: PageLayout
    region: Region
    scratch: Words


@inline
def _write_head(job: Store, row: int, head: int, space: _Scratch) -> None:
    layout = job.layout
    size = layout.head_size
    page, slot = divmod(job.slots[row], PAGE)
    place = view(address_in(job.region, page) + head * layout.head_bytes, np.uint8)
    scales = view(place[layout.scales_at :], np.float32)[slot:]

    fetch_head(job.keys, row, head, space.head)
    scales[KEY_SCALES] = rounding_scale(space.head, size, KEY_LIMIT)
    round_head(space.head, size, 1 / scales[KEY_SCALES], space.rounded)
    for pair in range(ceil_div(size, 2)):
        view(place, np.int32)[pair * PAGE + slot] = view(space.rounded, np.int32)[pair]

    fetch_head(job.values, row, head, space.head)
    scale = max(rounding_scale(space.head, size, _VALUE_LIMIT), _LEAST_VALUE_SCALE)
    scales[VALUE_LOG_SCALES] = math.log2(scale)
    scales[VALUE_INVERSE_SCALES] = 2.0 ** -float(scales[VALUE_LOG_SCALES])
    round_head(space.head, size, scales[VALUE_INVERSE_SCALES], space.rounded)
    # Two positions share each lane.
    values = view(place[layout.values_at :], np.int16)[slot // 2 * 2 * MIX_WIDTH + slot % 2 :]
    for index in range(size):
        values[index // MIX_WIDTH * PAGE * MIX_WIDTH + index % MIX_WIDTH * 2] = space.rounded[index]


def write_cache(record: int, task: int, tasks: int, scratch: int) -> None:
    job = read(Store, record)
    first, last = share(job.rows[0], task, tasks)
    for head in range(job.layout.heads):
        for row in range(first, last):
            _write_head(job, row, head, carve(_Scratch, job.scratch, scratch))


def fork(record: int, task: int, tasks: int, scratch: int) -> None:
    """A task is one branch, whose trunk's keys and values have been written."""
    job = read(Store, record)
    row = job.forks[task * FORK_WORDS]
    trunk = view(address_in(job.region, job.forks[task * FORK_WORDS + 1]), np.int32)
    own = view(address_in(job.region, job.slots[row] // PAGE), np.int32)
    for index in range(0, job.layout.heads * job.layout.head_bytes // LINE * LANES, LANES):
        store(own, index, load(trunk, index))
    for head in range(job.layout.heads):
        _write_head(job, row, head, carve(_Scratch, job.scratch, scratch))


def cached_keys(layout: PageLayout, regions: Bytes) -> Floats:
    """[positions, key heads, size], from [pages][the bytes of one cache's region]."""
    heads = regions.reshape(len(regions), layout.heads, layout.head_bytes)
    # NumPy moves whole pairs several times faster than their halves.
    pairs = heads[..., : layout.values_at].view(np.int32).reshape(len(regions), layout.heads, -1, PAGE)
    levels = np.ascontiguousarray(pairs.transpose(0, 3, 1, 2)).view(np.int16)[..., : layout.head_size]
    scales = heads[..., layout.scales_at : layout.scales_at + LINE].view(np.float32).transpose(0, 2, 1)
    return np.asarray(levels * scales[..., None], np.float32).reshape(-1, layout.heads, layout.head_size)

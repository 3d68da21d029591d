"""A mixture of experts, around two ordinary products: tokens are sorted by expert, and gathered again afterwards.

A visit is a token and one of its experts, numbered by the token's row and then by the expert's index.
"""

import math
from typing import NamedTuple

from nextok_model.backends.cpu.device import LANES
from nextok_model.backends.cpu.jit.pointers import Bytes, Words, read, round_up, share
from nextok_model.backends.cpu.jit.scratch import carve, lay_out
from nextok_model.backends.cpu.jit.vectors import fma, load, splat
from nextok_model.backends.cpu.kernels.product import ROW_BLOCK
from nextok_model.backends.cpu.kernels.product_inputs import (
    BLOCK_WORDS,
    END_ROW,
    EXPERT,
    FEW_ROWS,
    FIRST_ROW,
    TILE_ROWS,
    Division,
)
from nextok_model.backends.cpu.kernels.rowwise import Destination, Rows, row_of, write
from nextok_model.batch import Floats, Integers

_ENOUGH_BLOCKS = 4  # for each thread: with fewer, threads share each block's outputs


class _Scratch(NamedTuple):
    taken: Bytes  # whether a row has chosen each expert
    ends: Words  # of each expert's sorted rows


def scratch_for(experts: int) -> Words:
    return lay_out(_Scratch, taken=experts, ends=experts)


class Route(NamedTuple):
    rows: Words
    threads: int
    scores: Rows
    experts: int
    chosen: int
    renormalized: bool
    # For each visit: the expert, its share, and the sorted row that it computes.
    choices: Integers
    shares: Floats
    places: Integers
    first: Division  # the two products differ only in their sources
    second: Division
    results: Rows  # sorted
    out: Destination
    scratch: Words


def sorted_rows(rows: int, experts: int, chosen: int) -> int:
    """At most: each expert's rows start a new tile."""
    return rows * chosen + experts * (TILE_ROWS - 1)


def choose(record: int, task: int, tasks: int, scratch: int) -> None:
    job = read(Route, record)
    taken = carve(_Scratch, job.scratch, scratch).taken
    first, last = share(job.rows[0], task, tasks)
    for row in range(first, last):
        scores = row_of(job.scores, row)
        peak = 0.0
        for expert in range(job.experts):
            taken[expert] = 0
        for rank in range(job.chosen):
            best = -1
            for expert in range(job.experts):
                if not taken[expert] and (best < 0 or scores[expert] > scores[best]):
                    best = expert
            taken[best] = 1
            if rank == 0:
                peak = scores[best]
        whole = 0.0
        visit = row * job.chosen
        for expert in range(job.experts):
            weight = math.exp(scores[expert] - peak) if taken[expert] or not job.renormalized else 0.0
            whole += weight
            if taken[expert]:
                job.choices[visit] = expert
                job.shares[visit] = weight
                visit += 1
        for index in range(row * job.chosen, visit):
            job.shares[index] /= whole


def sort(record: int, task: int, tasks: int, scratch: int) -> None:
    """Divide the work of the two products, as `RowTasks` does on the host for the others."""
    job = read(Route, record)
    ends = carve(_Scratch, job.scratch, scratch).ends
    division = job.first
    visits = job.rows[0] * job.chosen
    for expert in range(job.experts):
        ends[expert] = 0
    for visit in range(visits):
        ends[job.choices[visit]] += 1
    start = blocks = 0
    for expert in range(job.experts):
        end = start + ends[expert]
        ends[expert] = start
        for row in range(start, end, ROW_BLOCK):
            block = division.blocks[blocks * BLOCK_WORDS :]
            block[FIRST_ROW] = row
            block[END_ROW] = min(row + ROW_BLOCK, end)
            block[EXPERT] = expert
            blocks += 1
        start = round_up(end, TILE_ROWS)
        for row in range(end, start):
            division.sources[row] = job.second.sources[row] = -1
    for visit in range(visits):
        place = job.places[visit] = ends[job.choices[visit]]
        ends[job.choices[visit]] += 1
        division.sources[place] = visit // job.chosen
        job.second.sources[place] = place
    division.rows[0] = start
    division.block_count[0] = blocks
    division.prepare_tasks[0] = job.threads if job.rows[0] > FEW_ROWS else 0
    division.product_tasks[0] = blocks * (job.threads if blocks < _ENOUGH_BLOCKS * job.threads else 1)


def gather(record: int, task: int, tasks: int, scratch: int) -> None:
    job = read(Route, record)
    first, last = share(job.rows[0], task, tasks)
    for row in range(first, last):
        for index in range(0, job.out.stride, LANES):
            sums = splat(0.0)
            for visit in range(row * job.chosen, (row + 1) * job.chosen):
                sums = fma(load(row_of(job.results, job.places[visit]), index), job.shares[visit], sums)
            write(job.out, row * job.out.stride + index, sums)

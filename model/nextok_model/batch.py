"""A step's spans as the flat arrays that kernels read."""

import hashlib
import struct
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nextok_model.graph.caches import Pool
from nextok_model.graph.model import Graph
from nextok_model.graph.ops import Column
from nextok_model.integers import ceil_div
from nextok_model.step import Draw, Logprob, Recurrence, Span

Integers = NDArray[np.int32]
Floats = NDArray[np.float32]

# Past these, sampling is greedy or uniform for all practical purposes, and float32 would overflow.
_GREEDY_BELOW = 1e-6
_UNIFORM_ABOVE = 1e6
MASK_BITS = 32  # tokens in each word of a mask


def _positions(span: Span) -> range:
    return range(span.start, span.start + len(span.tokens))


def _segments(span: Span) -> list[int]:
    """1 in the second text of a pair, else 0."""
    second = span.second_segment
    return [second is not None and position >= second for position in _positions(span)]


# What a span puts in each column. A token `~i` stands for draw i of the step before.
_COLUMNS: dict[Column, Callable[[Span], Iterable[int]]] = {
    "token": lambda span: span.tokens,
    "position": _positions,
    "segment": _segments,
}

# The words of a span's entry in `Batch.spans`. The last is where its page table starts, in any pool's `pages`.
SPAN_WORDS = 4
FIRST_ROW, ROW_COUNT, FIRST_POSITION, PAGE_TABLE = range(SPAN_WORDS)
FORK_WORDS = 2  # a branch's row, and the page of its trunk's that it copies
RECURRENCE_WORDS = len(Recurrence._fields)


def page_table(span: Span, pool: Pool) -> "array[int]":
    pages = span.window_pages if pool == Pool.WINDOW_PAGES else span.pages
    if pages is None:
        raise ValueError("the model has sliding layers, and the span has no pages for them")
    return pages


@dataclass(slots=True)
class Batch:
    """One row per token, span after span. It carries the columns, inputs and pools that its graph declares."""

    graph: str
    spans: Integers  # [spans, SPAN_WORDS]
    drawn: Integers  # [draws]: the row of each
    columns: dict[Column, Integers]  # each [rows]
    inputs: dict[str, Floats]  # each [rows, width]
    pages: dict[Pool, Integers]  # the spans' page tables, end to end
    slots: dict[Pool, Integers]  # each [rows]: page * page size + offset, where the row's key and value go
    forks: dict[Pool, Integers]  # each [branches, FORK_WORDS]; empty if there are none
    recurrences: Integers  # [spans, RECURRENCE_WORDS]; empty if the graph keeps no states
    inspect: bool  # keep the last row's queries
    coarse: bool = False  # use the back end's coarse copy of the weights

    @property
    def rows(self) -> int:
        return len(self.columns["position"])

    @classmethod
    def of(cls, graph: Graph, spans: list[Span], page_size: int, inputs: Mapping[str, Floats] | None = None) -> "Batch":
        entries, drawn, recurrences = (array("i") for _ in range(3))
        columns = {name: array("i") for name in graph.columns}
        pages = {pool: array("i") for pool in graph.page_pools}
        slots = {pool: array("i") for pool in graph.page_pools}
        forks = {pool: array("i") for pool in graph.page_pools}
        row_count = page_count = 0
        for span in spans:
            if not span.is_branch:
                trunk = span
            positions = _positions(span)
            own_pages = ceil_div(positions.stop, page_size)
            entries.extend((row_count, len(positions), span.start, page_count))
            row_count += len(positions)
            page_count += own_pages
            drawn.extend(range(row_count - len(span.draws), row_count))
            for name, column in columns.items():
                column.extend(_COLUMNS[name](span))
            for pool in graph.page_pools:
                table = page_table(span, pool)
                pages[pool] += table[:own_pages]
                if span.is_branch:
                    forks[pool].extend((row_count - 1, page_table(trunk, pool)[own_pages - 1]))
                slots[pool].extend([table[at // page_size] * page_size + at % page_size for at in positions])
            if Pool.STATES in graph.pools:
                recurrences.extend(span.recurrence or ())
        return cls(
            graph.name,
            np.asarray(entries).reshape(-1, SPAN_WORDS),
            np.asarray(drawn),
            {name: np.asarray(column) for name, column in columns.items()},
            _checked_inputs(graph, inputs or {}, row_count),
            {pool: np.asarray(tables) for pool, tables in pages.items()},
            {pool: np.asarray(places) for pool, places in slots.items()},
            {pool: np.asarray(words).reshape(-1, FORK_WORDS) for pool, words in forks.items() if words},
            np.asarray(recurrences).reshape(-1, RECURRENCE_WORDS),
            inspect=any(draw.inspect for draw in spans[-1].draws),
        )


def _checked_inputs(graph: Graph, inputs: Mapping[str, Floats], rows: int) -> dict[str, Floats]:
    wanted = {name: (rows, value.width) for name, value in graph.inputs.items()}
    given = {name: numbers.shape for name, numbers in inputs.items()}
    if given != wanted:
        raise ValueError(f"the graph {graph.name!r} needs the inputs {wanted}, and was given {given}")
    return dict(inputs)


SETTINGS = np.dtype(
    [
        ("key", np.uint32, 2),  # seeds the noise
        ("temperature", np.float32),  # 0 is greedy
        ("top_p", np.float32),
        ("min_p", np.float32),
        ("top_k", np.int32),  # 0 is off
        ("target", np.int32),  # -1, or the token to return without sampling
        ("logprobs", np.int32),  # -1, or how many alternatives to report
        ("logprob_scale", np.float32),  # multiplies the logits for logprobs alone: 1, or 1 / temperature
        ("mask", np.int32),  # -1, or a row of `masks`
        ("edit_start", np.int32),
        ("edit_end", np.int32),
    ]
)
# Kernels read a draw's settings as 32-bit words.
WORD_BYTES = 4
SETTINGS_WORDS = SETTINGS.itemsize // WORD_BYTES


def setting_word(name: str) -> int:
    assert SETTINGS.fields
    return int(SETTINGS.fields[name][1]) // WORD_BYTES


@dataclass(slots=True)
class Draws:
    """What to do with each drawn row's logits. `sampler.py` defines the meaning."""

    settings: NDArray[np.void]  # [draws] of SETTINGS
    masks: Integers  # [masks, words]
    edit_ids: Integers
    edit_penalty: Floats
    edit_shift: Floats

    @classmethod
    def of(cls, spans: list[Span], vocabulary: int) -> "Draws":
        settings = []
        masks = []
        edits = []
        edited = 0
        for span in spans:
            for position, draw in enumerate(span.draws, span.start + len(span.tokens) - len(span.draws) + 1):
                edit_start = edited
                if draw.edits:
                    edits.append(draw.edits)
                    edited += len(draw.edits.ids)
                if draw.mask:
                    masks.append(draw.mask())
                mask = len(masks) - 1 if draw.mask else -1
                settings.append((*_settings(draw, position, vocabulary), mask, edit_start, edited))
        return cls(
            np.array(settings, SETTINGS),
            np.array(masks, np.int32).reshape(len(masks), ceil_div(vocabulary, MASK_BITS)),
            np.concatenate([edit.ids for edit in edits]) if edits else np.empty(0, np.int32),
            np.concatenate([edit.penalty for edit in edits]) if edits else np.empty(0, np.float32),
            np.concatenate([edit.shift for edit in edits]) if edits else np.empty(0, np.float32),
        )


def _settings(draw: Draw, position: int, vocabulary: int) -> tuple[object, ...]:
    sampling = draw.sampling
    key = hashlib.blake2b(struct.pack("<qii", sampling.seed, sampling.choice, position), digest_size=8).digest()
    greedy = sampling.temperature < _GREEDY_BELOW or sampling.top_p < _GREEDY_BELOW or sampling.top_k == 1
    temperature = min(max(sampling.temperature, _GREEDY_BELOW), _UNIFORM_ABOVE)
    tempered = sampling.tempered_logprobs and sampling.temperature > 0
    return (
        struct.unpack("<II", key),
        0.0 if greedy else temperature,
        sampling.top_p,
        sampling.min_p,
        sampling.top_k if sampling.top_k < vocabulary else 0,
        -1 if draw.target is None else draw.target,
        -1 if draw.logprobs is None else min(draw.logprobs, vocabulary),
        1 / temperature if tempered else 1.0,
    )


@dataclass(slots=True)
class Samples:
    """A back end's answer to `Draws`. The logprobs mean something only where they were asked for."""

    tokens: Integers  # [draws]
    logprobs: Floats  # [draws]
    top_tokens: Integers  # [draws, MAX_TOP_LOGPROBS]
    top_logprobs: Floats  # [draws, MAX_TOP_LOGPROBS]
    runners_up: tuple[Integers, Floats] | None = None  # as `RunnerUp`, each [draws]

    def logprob(self, draw: int, alternatives: int) -> Logprob:
        pairs = np.empty((alternatives, 2), np.int32)
        pairs[:, 0] = self.top_tokens[draw, :alternatives]
        pairs.view(np.float32)[:, 1] = self.top_logprobs[draw, :alternatives]
        return Logprob(float(self.logprobs[draw]), pairs.tobytes())

"""A model with no arithmetic, whose answer still depends on every cached position.

Each slot holds a hash of its sequence up to there, read back through the span's page table, so a wrong, stale or
stolen page changes the reply. Run as a program, it is an engine process: `EngineClient(command=COMMAND)`.
"""

import sys
from dataclasses import replace

import numpy as np

from nextok_model.options import ModelInfo
from nextok_model.step import Inspection, Logprob, RunnerUp, StepResult

COMMAND = (sys.executable, __file__)
INFO = ModelInfo(
    device="cpu",
    backend="fake",
    precision="none",
    fingerprint="fp_fake",
    context=8192,
    vocabulary=6,
    pages=1 << 16,
    page_size=16,
    max_sequences=256,
    max_rows=2048,
    max_draws=512,
    steps_in_flight=1,
    position_work=0.001,
    draw_work=0.2,
)


def chain(state, token):
    return hash((state, token))


def choose(state, last_token, draw, vocabulary):
    """Mostly counts upwards, so that drafts are often right."""
    if draw.target is not None:
        return draw.target
    noise = hash((state, draw.sampling.seed, draw.sampling.choice))
    token = (last_token + 1 if noise % 4 else noise >> 8) % vocabulary
    if draw.mask:
        allowed = np.flatnonzero(np.unpackbits(draw.mask().view(np.uint8), bitorder="little"))
        return token if token in allowed else int(allowed[token % len(allowed)])
    if draw.edits:
        shifts = dict(zip(draw.edits.ids.tolist(), draw.edits.shift.tolist(), strict=True))
        return max(range(vocabulary), key=lambda other: shifts.get(other, 0) + (other == token))
    return token


class FakeRunner:
    """A coarse step is wrong about one token in five, and leaves slots that no other kind of step may read."""

    def __init__(self, thorough=True, draft_runner=None, **changes):
        self.info = replace(INFO, **changes)
        self.rows = self.coarse_rows = self.branches = 0
        self.draft_runner = draft_runner
        self._thorough = thorough
        self._slots, self._window_slots, self._states = {}, {}, {}
        self._coarse_slots = set()
        self._previous = []

    def submit(self, spans, coarse=False):
        assert self.info.has_coarse_copy or not coarse
        spans = [(each, span) for span in spans for each in (span, *span.branches)]
        assert sum(len(span.tokens) for span, _ in spans) <= self.info.max_rows
        assert sum(len(span.draws) for span, _ in spans) <= self.info.max_draws
        result, states_before = StepResult([], {}, []), dict(self._states)
        for span, trunk in spans:
            if span.is_branch:
                self._fork(span, trunk)
            self._compute(span, coarse, states_before, result)
        if not coarse:
            self._previous = result.tokens
        return lambda: result

    def _fork(self, span, trunk):
        assert self.info.branches
        self.branches += 1
        page, end = divmod(span.start, self.info.page_size)
        for slot in range(end):
            self._slots[span.pages[page], slot] = self._slots[trunk.pages[page], slot]
            self._coarse_slots.discard((span.pages[page], slot))
            if self.info.window:
                self._window_slots[span.window_pages[page], slot] = self._window_slots[trunk.window_pages[page], slot]

    def _compute(self, span, coarse, states_before, result):
        size = self.info.page_size
        tokens = [token if token >= 0 else self._previous[~token] for token in span.tokens]
        assert tokens
        assert span.start + len(tokens) <= self.info.context
        self.rows += len(tokens) * (not coarse)
        self.coarse_rows += len(tokens) * coarse
        state = 0
        for position in range(0 if self._thorough else max(0, span.start - 1), span.start):
            slot = span.pages[position // size], position % size
            assert coarse or slot not in self._coarse_slots
            before, after = self._slots[slot]
            assert before == state or not self._thorough
            state = after
            if span.start - position < self.info.window:
                assert self._window_slots[span.window_pages[position // size], position % size] == state
        if self.info.states:
            assert (states_before[span.recurrence.source] if span.start else span.recurrence.source + 1) == state
        draws = [None] * (len(tokens) - len(span.draws)) + span.draws
        for position, (token, draw) in enumerate(zip(tokens, draws, strict=True), span.start):
            before, state = state, chain(state, token)
            slot = span.pages[position // size], position % size
            self._slots[slot] = before, state
            (self._coarse_slots.add if coarse else self._coarse_slots.discard)(slot)
            if self.info.window:
                self._window_slots[span.window_pages[position // size], position % size] = state
            for unit, after in (span.recurrence[1:3], span.recurrence[3:]) if self.info.states else ():
                if position + 1 - span.start == after:
                    assert not coarse
                    self._states[unit] = state
            if draw:
                if draw.logprobs is not None:
                    result.logprobs[len(result.tokens)] = Logprob(-(state % 1000) / 100)
                if draw.inspect:
                    result.inspection = Inspection(bytes(4 * self.info.vocabulary), [])
                right = choose(state, token, draw, self.info.vocabulary)
                wrong = (right + 1) % self.info.vocabulary
                errs = coarse and state % 5 == 0
                result.tokens.append(wrong if errs else right)
                result.runners_up.append(RunnerUp(right if errs else wrong, lead=0.0 if state % 5 < 2 else 5.0))


if __name__ == "__main__":
    from nextok.engine.process import serve

    serve(lambda options, note: FakeRunner(False, vocabulary=options.vocabulary, max_sequences=options.max_num_seqs))

"""A model with no arithmetic, whose answer still depends on every cached position.

Each slot holds a hash of its sequence up to there, read back through the span's page table, so a wrong, stale or
stolen page changes the reply. Run as a program, it is an engine process: `EngineClient(command=COMMAND)`.
"""

import sys
from dataclasses import replace

import numpy as np

from nextok_model.options import ModelInfo
from nextok_model.step import Inspection, Logprob, StepResult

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
    def __init__(self, thorough=True, **changes):
        self.info = replace(INFO, **changes)
        self.rows = 0
        self.draft_runner = None
        self._thorough = thorough
        self._slots, self._window_slots, self._states = {}, {}, {}
        self._previous = []

    def submit(self, spans):
        size = self.info.page_size
        assert sum(len(span.tokens) for span in spans) <= self.info.max_rows
        assert sum(len(span.draws) for span in spans) <= self.info.max_draws
        result, states_before = StepResult([], {}), dict(self._states)
        for span in spans:
            tokens = [token if token >= 0 else self._previous[~token] for token in span.tokens]
            assert tokens
            assert span.start + len(tokens) <= self.info.context
            self.rows += len(tokens)
            state = 0
            for position in range(0 if self._thorough else max(0, span.start - 1), span.start):
                before, after = self._slots[span.pages[position // size], position % size]
                assert before == state or not self._thorough
                state = after
                if span.start - position < self.info.window:
                    assert self._window_slots[span.window_pages[position // size], position % size] == state
            if self.info.states:
                assert (states_before[span.recurrence.source] if span.start else span.recurrence.source + 1) == state
            draws = [None] * (len(tokens) - len(span.draws)) + span.draws
            for position, (token, draw) in enumerate(zip(tokens, draws, strict=True), span.start):
                before, state = state, chain(state, token)
                self._slots[span.pages[position // size], position % size] = before, state
                if self.info.window:
                    self._window_slots[span.window_pages[position // size], position % size] = state
                for unit, after in (span.recurrence[1:3], span.recurrence[3:]) if self.info.states else ():
                    if position + 1 - span.start == after:
                        self._states[unit] = state
                if draw:
                    if draw.logprobs is not None:
                        result.logprobs[len(result.tokens)] = Logprob(-(state % 1000) / 100)
                    if draw.inspect:
                        result.inspection = Inspection(bytes(4 * self.info.vocabulary), [])
                    result.tokens.append(choose(state, token, draw, self.info.vocabulary))
        self._previous = result.tokens
        return lambda: result


if __name__ == "__main__":
    from nextok.engine.process import serve

    serve(lambda options, note: FakeRunner(False, vocabulary=options.vocabulary, max_sequences=options.max_num_seqs))

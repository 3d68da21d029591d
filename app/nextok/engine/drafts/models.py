"""The models that draft: the top bits of the served model's own weights, and a smaller model."""

import time
from dataclasses import replace
from typing import Protocol

from nextok.engine.cache import Cache, Units, release
from nextok.engine.drafts.draft import Draft
from nextok.engine.drafts.odds import Odds
from nextok.engine.pace import Pace
from nextok.engine.sequence import LONG_REPLY, Sequence
from nextok_model.step import Recurrence, Span, StepResult, StepRunner

_LITTLE_BEHIND = 64  # tokens: so few are read in a draft's first pass
_CHUNK_SECONDS = 0.07  # on average, since later chunks attend to more
_SAVED_SHARE = 0.25  # of the steps that a reply has left, which a small model is taken to save


class DraftModel(Protocol):
    def ready(self, drafts: list[Draft], step_seconds: float) -> list[Draft]:
        """Those that it can add to in this step."""

    def run(self, drafts: list[Draft], rank: int) -> StepResult:
        """One pass, with the draws of each draft in turn."""

    def forget(self, sequence: Sequence) -> None:
        """It has stopped running."""


class OwnCopy:
    """It reads the sequence's own cache, and so is never behind. What it writes there lies past `computed`, where
    nothing is shared, and the step writes over all of that before reading it."""

    def __init__(self, runner: StepRunner) -> None:
        self._runner = runner

    def ready(self, drafts: list[Draft], step_seconds: float) -> list[Draft]:
        return drafts

    def run(self, drafts: list[Draft], rank: int) -> StepResult:
        return self._runner.submit([_span(draft, rank, draft.sequence) for draft in drafts], coarse=True)()

    def forget(self, sequence: Sequence) -> None:
        pass


class SmallModel:
    """It has a cache of its own, in which a shadow stands for each sequence, with the very same list of tokens.
    A shadow catches up only when a draft is wanted, so a full batch pays nothing for it."""

    def __init__(self, runner: StepRunner) -> None:
        self.cache = Cache(runner.info)
        self.shadows: dict[Sequence, Sequence] = {}
        self._runner = runner
        self._pace = Pace(runner.info)
        self._seconds_per_work = 0.0  # at its best, once it has read a chunk

    def ready(self, drafts: list[Draft], step_seconds: float) -> list[Draft]:
        info = self._runner.info
        ready = []
        rows = 0
        has_read = False
        for draft in drafts:
            length = len(draft.sequence.tokens)
            shadow = self._shadow(draft.sequence) if length + draft.room <= info.context else None
            if shadow and shadow.unread > _LITTLE_BEHIND and not has_read:
                has_read = self._read_on(shadow, step_seconds)
            if not shadow or not 0 < shadow.unread <= _LITTLE_BEHIND:
                continue
            rows += shadow.unread + draft.room
            if rows <= info.max_rows and self._reserve(draft.sequence, length + draft.room):
                ready.append(draft)
        return ready

    def run(self, drafts: list[Draft], rank: int) -> StepResult:
        shadows = [self.shadows[draft.sequence] for draft in drafts]
        spans = [_span(draft, rank, shadow) for draft, shadow in zip(drafts, shadows, strict=True)]
        # The keys of known tokens are kept, and so are worth all the bits.
        coarse = self._runner.info.has_coarse_copy and not any(shadow.unread for shadow in shadows)
        return self._compute(shadows, spans, coarse)

    def forget(self, sequence: Sequence) -> None:
        if shadow := self.shadows.pop(sequence, None):
            release(self.cache.take_back(shadow))

    def _shadow(self, sequence: Sequence) -> Sequence | None:
        if sequence not in self.shadows:
            request = replace(sequence.request, score_prompt=False)
            shadow = self.shadows[sequence] = Sequence(sequence.id, request, self._runner.info, Odds())
            shadow.tokens = sequence.tokens
            self.cache.match(shadow)
            if self.cache.has_seat and not self.cache.shortfall(list(self.shadows.values()), len(self.shadows)):
                self.cache.seat(shadow)
            else:
                self.forget(sequence)
        return self.shadows.get(sequence)

    def _reserve(self, sequence: Sequence, tokens: int) -> bool:
        """One that cannot go on leaves its pages to the others."""
        if not self.cache.reserve(self.shadows[sequence], tokens):
            self.forget(sequence)
        return sequence in self.shadows

    def _read_on(self, shadow: Sequence, step_seconds: float) -> bool:
        """A chunk, short enough not to stall the streams, if the rest of the reply is likely to repay all of them."""
        seconds = self._pace.work(shadow.computed, shadow.unread, 0) * self._seconds_per_work
        if seconds > min(shadow.limit - shadow.length, LONG_REPLY) * step_seconds * _SAVED_SHARE:
            return False
        fitting = int(shadow.unread * _CHUNK_SECONDS / seconds) if seconds else 0
        count = min(max(fitting, _LITTLE_BEHIND), shadow.unread - 1, self._runner.info.max_rows)
        start = shadow.computed
        if not self.cache.reserve(shadow, start + count):
            return False
        started = time.perf_counter()
        self._compute([shadow], [Span(shadow.tokens[start : start + count], start, shadow.held.pages)])
        measured = (time.perf_counter() - started) / self._pace.work(start, count, 0)
        self._seconds_per_work = min(measured, self._seconds_per_work or measured)
        return True

    def _compute(self, shadows: list[Sequence], spans: list[Span], coarse: bool = False) -> StepResult:
        """Each shadow advances over the known tokens in its span, and never over a draft."""
        retiring: Units = []
        for shadow, span in zip(shadows, spans, strict=True):
            span.window_pages = shadow.held.window_pages
            if known := min(shadow.unread, len(span.tokens)):
                span.recurrence = self.cache.recurrence(shadow, known, retiring)
                shadow.computed += known
        result = self._runner.submit(spans, coarse)()
        for shadow in shadows:
            self.cache.publish(shadow)
            self.cache.slide(shadow, shadow.computed)
        release(retiring)
        return result


def _span(draft: Draft, rank: int, holder: Sequence) -> Span:
    """The rows that `holder`'s cache lacks for a draft's draws. Keys stay there from pass to pass, but a recurrent
    state cannot be taken back, so it is left as it is and every pass starts from it."""
    held = holder.held
    known = len(holder.tokens)
    start = holder.computed if held.state is not None or rank not in draft.cached else known + draft.cached[rank]
    tokens = holder.tokens[start:] + draft.tokens[max(0, start - known) :]
    recurrence = None if held.state is None else Recurrence(held.state, target=-1, kept=0)
    return Span(tokens, start, held.pages, draft.draws(rank), held.window_pages, recurrence)

"""When a model's pass over the drafts is worth its time."""

import time

from nextok.engine.cache import Cache
from nextok.engine.drafts.draft import Draft
from nextok.engine.drafts.models import DraftModel
from nextok.engine.drafts.outlook import Outlook
from nextok.engine.pace import Pace
from nextok.engine.sequence import Sequence

# A pass's cost is its time, as a share of what the served model would take over the same rows.
_FIRST_COST = 0.3
_NEWEST_WEIGHT = 0.1
_MOST_SLOWER = 2  # the most by which one pass is believed to be slower than the estimate
_FORGIVING = 0.998  # for each step in which a model was too slow to use, so that it is tried again now and then


class Passes:
    """One model's. A weaker model drafts for it, just as it drafts for the served one."""

    def __init__(self, model: DraftModel, weaker: "Passes | None", cache: Cache, pace: Pace) -> None:
        self.model = model
        self.weaker = weaker
        self.rank: int = weaker.rank + 1 if weaker else 0
        self.cost = _FIRST_COST
        self._cache = cache
        self._pace = pace
        self._ready: list[Draft] = []  # in this step

    def would_begin(self, drafts: list[Draft], outlook: Outlook) -> bool:
        """Asked once a step."""
        hopeful = [draft for draft in drafts if draft.prospect(self.rank) > draft.threshold]
        if hopeful and not self._pays(hopeful, outlook):
            self.cost *= _FORGIVING
            return False
        return bool(hopeful)

    def prepare(self, drafts: list[Draft], outlook: Outlook) -> None:
        started = time.perf_counter()
        self._ready = self.model.ready(drafts, outlook.plain_seconds) if self.would_begin(drafts, outlook) else []
        outlook.spend(time.perf_counter() - started)

    def extend(self, outlook: Outlook) -> None:
        """A pass at a time, for as long as the next one pays."""
        while True:
            if self.weaker:
                self.weaker.extend(outlook)
            drafts = [draft for draft in self._ready if self._can_grow(draft)]
            if not drafts or not self._pays(drafts, outlook):
                return
            self._run(drafts, outlook)

    def forget(self, sequence: Sequence) -> None:
        self._ready = []
        self.model.forget(sequence)

    def _can_grow(self, draft: Draft) -> bool:
        sequence = draft.sequence
        hopeful = draft.prospect(self.rank) > draft.threshold
        return hopeful and self._cache.reserve(sequence, sequence.length + len(draft.tokens) + 1)

    def _pays(self, drafts: list[Draft], outlook: Outlook) -> bool:
        prospects = [draft.prospect(self.rank) for draft in drafts]
        rows_price = sum(draft.threshold for draft in drafts)
        gain = sum(prospects) - rows_price
        # It also ends the doubt about what the weaker model has drafted, so that that can go on.
        if (weaker := self.weaker) and weaker._ready:
            price = rows_price + outlook.price(weaker.cost * outlook.plain_seconds)
            following = sum(each * draft.odds(weaker.rank) for each, draft in zip(prospects, drafts, strict=True))
            gain += max(0.0, following - price)
        return gain > outlook.price(self.cost * self._served_seconds(drafts))

    def _run(self, drafts: list[Draft], outlook: Outlook) -> None:
        started = time.perf_counter()
        served_seconds = self._served_seconds(drafts)
        result = self.model.run(drafts, self.rank)
        first = 0
        for draft in drafts:
            draws = slice(first, first + self._draws(draft))
            first = draws.stop
            draft.take(self.rank, result.tokens[draws], result.runners_up and result.runners_up[draws])
        seconds = time.perf_counter() - started
        outlook.spend(seconds)
        self.cost += (min(seconds / served_seconds, self.cost * _MOST_SLOWER) - self.cost) * _NEWEST_WEIGHT

    def _draws(self, draft: Draft) -> int:
        return len(draft.tokens) - draft.checked(self.rank) + 1

    def _served_seconds(self, drafts: list[Draft]) -> float:
        rows = list(map(self._draws, drafts))
        work = (self._pace.work(draft.sequence.length, count, count) for draft, count in zip(drafts, rows, strict=True))
        return self._pace.step_seconds(sum(rows), sum(work))

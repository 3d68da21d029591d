"""Which drafts a step gets: those that bring more tokens than the engine would make in the time that they take."""

import time

from nextok.engine.cache import Cache
from nextok.engine.drafts.draft import Draft
from nextok.engine.drafts.models import DraftModel, OwnCopy, SmallModel
from nextok.engine.drafts.odds import of_model
from nextok.engine.pace import Pace
from nextok.engine.sequence import Sequence
from nextok.ipc.worker import MAX_DRAFT
from nextok_model.step import StepRunner

_HOPELESS = 0.95  # no guess has so good a chance, and looking for one takes time
_WORTH_WAITING = 0.5  # the least chance at which a draft is worth giving up the overlap of two steps

# A pass's time, as a share of a step's.
_FIRST_COST = 0.3
_NEWEST_WEIGHT = 0.1
_MOST_SLOWER = 2  # the most by which one pass is believed to be slower than the estimate
_FORGIVING = 0.998  # for each step in which a model was too slow to use, so that it is tried again now and then


class Drafting:
    def __init__(self, runner: StepRunner, cache: Cache, pace: Pace) -> None:
        self._cache = cache
        self._pace = pace
        self._enabled = runner.info.drafts != "none"
        self.models: list[DraftModel] = []  # each drafts for the sequences that those before it leave
        if runner.draft_runner:
            self.models.append(SmallModel(runner.draft_runner))
        if runner.info.has_coarse_copy and runner.info.drafts == "all":
            self.models.append(OwnCopy(runner))
        self.costs = dict.fromkeys(self.models, _FIRST_COST)

    def propose(self, streams: list[Sequence], room: int, with_models: bool) -> dict[Sequence, list[int]]:
        """For sequences whose tokens are all known. The drafts have their pages, and `room` tokens at most in all."""
        drafts = []
        for sequence in streams if self._enabled else ():
            if (threshold := self._pace.draft_threshold(sequence.length - 1)) < _HOPELESS:
                drafts.append(draft := Draft(sequence, threshold, room))
                room -= len(draft.suggested)
        if with_models and self.models:
            for draft in drafts:
                draft.room = min(draft.room, len(draft.suggested) + room // len(drafts))
            for model in self.models:
                self._extend(model, drafts, len(streams))
        proposed = ((draft.sequence, draft.tokens) for draft in drafts)
        return {sequence: tokens for sequence, tokens in proposed if tokens and self._reserve(sequence, len(tokens))}

    def worth_waiting(self, streams: list[Sequence]) -> bool:
        """Whether these sequences, whose newest tokens are in flight, would gain more by drafts than by overlap."""
        threshold = self._pace.draft_threshold(0)
        if not self._enabled or threshold >= _HOPELESS:
            return False
        for model in self.models:
            gain = sum(each.guesser.odds.chance(of_model(model.name)) - threshold for each in streams)
            if self._pays(model, gain, len(streams)):
                return True
            self.costs[model] *= _FORGIVING if gain > 0 else 1
        least = max(threshold, _WORTH_WAITING)
        return any(len(Draft(sequence, least, MAX_DRAFT).suggested) > 1 for sequence in streams)

    def forget(self, sequence: Sequence) -> None:
        for model in self.models:
            model.forget(sequence)

    def _extend(self, model: DraftModel, drafts: list[Draft], streams: int) -> None:
        """A pass at a time, for as long as the next one pays."""
        step_seconds = self._pace.step_seconds
        growing = [draft for draft in drafts if not draft.passed and draft.gain(model.name) > 0]
        if not self._pays(model, _gain(model, growing), streams + _worth(drafts)):
            self.costs[model] *= _FORGIVING if growing else 1
            return
        growing = model.ready(growing, step_seconds)
        spent = 0.0  # in steps
        while growing := [draft for draft in growing if self._can_grow(model, draft)]:
            if spent and not self._pays(model, _gain(model, growing), (streams + _worth(drafts)) / (1 + spent)):
                return
            started = time.perf_counter()
            result = model.run(growing)
            first = 0
            for draft in growing:
                draws = slice(first, first + len(draft.suggested) + 1)
                first = draws.stop
                draft.take(model.name, result.tokens[draws], result.leads and result.leads[draws])
            cost = self.costs[model]
            measured = min((time.perf_counter() - started) / step_seconds, cost * _MOST_SLOWER)
            self.costs[model] += (measured - cost) * _NEWEST_WEIGHT
            spent += cost

    def _pays(self, model: DraftModel, gain: float, rate: float) -> bool:
        """`rate` is the tokens that this step would bring without the pass, in the time of a step with no drafts.
        After a run of luck that overstates what the engine can do, and its recent rate is the better measure."""
        return gain > self.costs[model] * min(rate, self._pace.tokens_per_step)

    def _can_grow(self, model: DraftModel, draft: Draft) -> bool:
        return draft.gain(model.name) > 0 and self._reserve(draft.sequence, len(draft.tokens) + 1)

    def _reserve(self, sequence: Sequence, drafted: int) -> bool:
        return self._cache.reserve(sequence, sequence.length + drafted)


def _gain(model: DraftModel, drafts: list[Draft]) -> float:
    return sum(draft.gain(model.name) for draft in drafts)


def _worth(drafts: list[Draft]) -> float:
    return sum(draft.worth for draft in drafts)

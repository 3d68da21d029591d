"""Which drafts a step gets: those that bring more tokens than the engine would make in the time that they take."""

from nextok.engine.cache import Cache
from nextok.engine.drafts.draft import Draft
from nextok.engine.drafts.models import DraftModel, OwnCopy, SmallModel
from nextok.engine.drafts.outlook import Outlook
from nextok.engine.drafts.passes import Passes
from nextok.engine.pace import Pace
from nextok.engine.sequence import NO_DRAFT, Proposal, Sequence
from nextok.ipc.worker import MAX_DRAFT
from nextok_model.step import StepRunner

_HOPELESS = 0.95  # no guess has so good a chance, and looking for one takes time
_LONE_ATTENTION = 3  # a branch reads the cache by itself, which takes so many times as long as a row of a span
_WORTH_WAITING = 1.2  # the tokens that a draft must be expected to bring, to be worth the overlap of two steps


class Drafting:
    def __init__(self, runner: StepRunner, cache: Cache, pace: Pace) -> None:
        self._cache = cache
        self._pace = pace
        self._enabled = runner.info.drafts != "none"
        self._takes_branches = runner.info.branches
        models: list[DraftModel] = [SmallModel(runner.draft_runner)] if runner.draft_runner else []
        if runner.info.has_coarse_copy and runner.info.drafts == "all":
            models.append(OwnCopy(runner))
        self.passes: list[Passes] = []  # from the weakest model's
        for model in models:
            self.passes.append(Passes(model, self.passes[-1] if self.passes else None, cache, pace))

    def for_streams(self, streams: list[Sequence], room: int, with_models: bool) -> dict[Sequence, Proposal]:
        """The drafts have their pages, and `room` tokens at most in all."""
        outlook = self.outlook(streams)
        drafts = []
        for sequence in streams if self._is_hopeful(outlook) else ():
            if sequence.awaited is None:
                drafts.append(draft := self._begin(sequence, outlook, room))
                room -= len(draft.tokens)
        if with_models and drafts and self.passes:
            for draft in drafts:
                draft.room = min(draft.room, len(draft.tokens) + room // len(drafts))
            for passes in self.passes:
                passes.prepare(drafts, outlook)
            self.passes[-1].extend(outlook)
        return {draft.sequence: self._proposal(draft) for draft in drafts}

    def after_prompt(self, sequence: Sequence, room: int) -> Proposal:
        """For the step that reads a prompt's end, in which no model can draft."""
        outlook = self.outlook([sequence])
        return self._proposal(self._begin(sequence, outlook, room)) if self._is_hopeful(outlook) else NO_DRAFT

    def worth_waiting(self, streams: list[Sequence]) -> bool:
        """Whether these sequences, whose newest tokens are in flight, would gain more by drafts than by overlap."""
        outlook = self.outlook(streams)
        if not self._is_hopeful(outlook):
            return False
        drafts = [self._begin(sequence, outlook, MAX_DRAFT) for sequence in streams]
        if any(draft.worth > _WORTH_WAITING for draft in drafts):
            return True
        return any(passes.would_begin(drafts, outlook) for passes in self.passes)

    def forget(self, sequence: Sequence) -> None:
        for passes in self.passes:
            passes.forget(sequence)

    def outlook(self, streams: list[Sequence]) -> Outlook:
        """For a step that computes the newest token of each."""
        middle = sum(sequence.length for sequence in streams) // max(len(streams), 1)
        return Outlook(self._pace, len(streams), len(streams), len(streams) * self._pace.work(middle, 1, 1))

    def _is_hopeful(self, outlook: Outlook) -> bool:
        return self._enabled and outlook.has_streams and outlook.threshold(self._pace.work(0, 1, 1)) < _HOPELESS

    def _begin(self, sequence: Sequence, outlook: Outlook, room: int) -> Draft:
        # A recurrent state is not advanced over a draft, so the next step computes the rows that are kept again.
        times = 1 if sequence.held.state is None else 2
        return Draft(sequence, outlook, times * self._pace.work(sequence.length - 1, 1, 1), room)

    def _proposal(self, draft: Draft) -> Proposal:
        sequence = draft.sequence
        if not draft.tokens or not self._cache.reserve(sequence, sequence.length + len(draft.tokens)):
            return NO_DRAFT
        # A grammar's worker follows one line of tokens.
        if not self._takes_branches or sequence.matcher:
            return Proposal(draft.tokens, [])
        return Proposal(draft.tokens, draft.branches(self._pace.work(sequence.length * _LONE_ATTENTION, 1, 1)))

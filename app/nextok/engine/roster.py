"""Every request that has not had its last output: its arrival, its grammar, its end, and the news of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from nextok.engine.drafts.odds import Odds
from nextok.engine.grammars.matcher import Matcher
from nextok.engine.grammars.pool import Grammars
from nextok.engine.scheduler import Scheduler
from nextok.engine.sequence import Sequence
from nextok.ipc.engine import Commands, Output, Report
from nextok.ipc.worker import Vocabulary
from nextok_model.machine import give_back_memory
from nextok_model.options import ModelInfo

_UNTIDY_TOKENS = 1 << 20  # of prompts; after so many, the memory that they took is worth giving back


class Roster:
    def __init__(
        self, scheduler: Scheduler, info: ModelInfo, vocabulary: Vocabulary | None, wake: Callable[[], None]
    ) -> None:
        """`wake` is called from another thread, when a slow grammar has an answer."""
        self.sequences: dict[int, Sequence] = {}
        self.grammars = Grammars(vocabulary, info, wake) if vocabulary and info.task == "generate" else None
        self._scheduler = scheduler
        self._info = info
        self._odds: defaultdict[tuple[bool, bool], Odds] = defaultdict(Odds)  # by (greedy, has a grammar)
        self._constrained: dict[Matcher, Sequence] = {}
        self._outputs: list[Output] = []
        self._accepted: list[int] = []
        self._tokens_taken = 0

    @property
    def has_news(self) -> bool:
        return bool(self._outputs or self._accepted)

    def apply(self, commands: Commands) -> None:
        prompt = None
        for id, request in commands.add.items():
            odds = self._odds[request.sampling.temperature == 0, request.grammar is not None]
            sequence = Sequence(id, request, self._info, odds)
            self.sequences[id] = sequence
            if request.grammar is not None:
                assert self.grammars
                sequence.matcher = self.grammars.open(request, goes_on=len(sequence.tokens) < sequence.limit)
                self._constrained[sequence.matcher] = sequence
            self._scheduler.add(sequence, shares_prompt=request.prompt is prompt)
            prompt = request.prompt
            self._tokens_taken += len(prompt)
            if not sequence.matcher:
                self._end_if_over(sequence)
        for id in commands.abort:
            if aborted := self._drop(id):
                aborted.finish = "error"
                self._scheduler.remove(aborted)

    def ask_grammars(self) -> None:
        if self.grammars:
            self.grammars.send()

    def follow_grammars(self) -> None:
        for matcher in self.grammars.collect() if self.grammars else ():
            sequence = self._constrained[matcher]
            if sequence.arrived and not matcher.fault:
                self._accepted.append(sequence.id)
            self._scheduler.wake(sequence)
            self._end_if_over(sequence)

    def record(self, outputs: list[Output]) -> None:
        self._outputs += outputs

    def report(self, beginning: Iterable[Sequence] = (), idle: bool = False) -> Report:
        """All the news since the last one."""
        if self.grammars and idle:
            self.grammars.rest()
        for output in self._outputs:
            if output.finish:
                self._drop(output.id)
        stats = self._scheduler.stats()
        stats.waiting = len(self.sequences) - stats.running
        resting = idle and (not self.sequences or bool(self._constrained))
        report = Report(self._outputs, stats, [sequence.id for sequence in beginning], self._accepted, resting)
        self._outputs = []
        self._accepted = []
        return report

    def tidy(self) -> None:
        if self._tokens_taken > _UNTIDY_TOKENS and not self.sequences:
            self._tokens_taken = 0
            give_back_memory()

    def _end_if_over(self, sequence: Sequence) -> None:
        if not sequence.finish and (output := sequence.ending()):
            self._scheduler.remove(sequence)
            self._outputs.append(output)

    def _drop(self, id: int) -> Sequence | None:
        sequence = self.sequences.pop(id, None)
        if sequence and sequence.matcher and self.grammars:
            del self._constrained[sequence.matcher]
            self.grammars.release(sequence.matcher)
        return sequence

"""The token loop: predict, append, repeat."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from queue import SimpleQueue
from typing import TYPE_CHECKING, NoReturn

from nextok.engine.drafter import Odds
from nextok.engine.messages import Commands, Output, Report
from nextok.engine.scheduler import Scheduler, Step
from nextok.engine.sequence import Sequence
from nextok_model.errors import NextokError
from nextok_model.step import StepResult, StepRunner

if TYPE_CHECKING:
    from nextok.engine.grammar import Grammars


class Engine:
    def __init__(
        self, runner: StepRunner, folder: str, commands: SimpleQueue[Commands], report: Callable[[Report], None]
    ) -> None:
        self.scheduler = Scheduler(runner.info)
        self.sequences: dict[int, Sequence] = {}  # every request that has not had its last output
        self._runner = runner
        self._folder = folder
        self._commands = commands
        self._report = report
        self._odds = Odds()
        self._compiler = ThreadPoolExecutor(1)
        self._compiling: dict[Sequence, Future[None]] = {}
        self._flying: deque[tuple[Step, Callable[[], StepResult]]] = deque()
        self._outputs: list[Output] = []
        self._clock = 0.0  # when the oldest step in flight had the device to itself

    @property
    def idle(self) -> bool:
        return len(self.sequences) == len(self._compiling) and not self._flying

    def run(self) -> NoReturn:
        while True:
            self.turn()
            if self.idle:
                self._apply(self._commands.get())

    def turn(self) -> None:
        """Take the commands that have come, start a step, and finish one."""
        while not self._commands.empty():
            self._apply(self._commands.get())
        if not self._flying:
            self._clock = time.perf_counter()
        step = self.scheduler.schedule() if not self._flying or self.scheduler.can_overlap() else None
        if step:
            if step.reads_prompt:
                self._send([sequence.id for sequence in step.sequences])
            self._flying.append((step, self._runner.submit(step.spans)))  # predict
        if self._flying and (not step or len(self._flying) == self._runner.info.steps_in_flight):
            step, pending = self._flying.popleft()
            result = pending()
            started, self._clock = self._clock, time.perf_counter()
            self._outputs += self.scheduler.commit(step, result, self._clock - started)  # append
        self._send([])

    def _send(self, beginning: list[int]) -> None:
        for output in self._outputs:
            if output.finish:
                self.sequences.pop(output.id, None)
        stats = self.scheduler.stats()
        stats.waiting = len(self.sequences) - stats.running
        self._report(Report(self._outputs, stats, beginning))
        self._outputs = []

    def _apply(self, commands: Commands) -> None:
        for id, request in commands.add.items():
            sequence = self.sequences[id] = Sequence(id, request, self._runner.info, self._odds)
            if request.grammar is None:
                sequence.begin(None)
                self._enqueue(sequence)
            else:
                self._compiling[sequence] = self._compiler.submit(self._compile, sequence, request.grammar)
                self._compiling[sequence].add_done_callback(lambda _: self._commands.put(Commands()))
        for id in commands.abort:
            if aborted := self.sequences.pop(id, None):
                aborted.finish = "error"
                self.scheduler.remove(aborted)
                if compiling := self._compiling.pop(aborted, None):
                    compiling.cancel()
        # One thread compiles, so grammars are done in the order that they came.
        while self._compiling and self._compiling[first := next(iter(self._compiling))].done():
            try:
                self._compiling.pop(first).result()
            except NextokError as error:
                first.finish = "error"
                self._end(first, str(error))
            else:
                self._enqueue(first)

    def _enqueue(self, sequence: Sequence) -> None:
        if sequence.finish:
            self._end(sequence, None)
        else:
            self.scheduler.add(sequence)

    def _end(self, sequence: Sequence, error: str | None) -> None:
        del self.sequences[sequence.id]
        self._outputs.append(Output(sequence.id, finish=sequence.finish, error=error))

    def _compile(self, sequence: Sequence, grammar: str) -> None:
        sequence.begin(self._grammars.compile(grammar, sequence.request.stop_ids))

    @cached_property
    def _grammars(self) -> Grammars:
        # Imported late, so that the loop also runs where llguidance is not installed, as in the GPU check.
        from nextok.engine.grammar import Grammars

        return Grammars(self._folder, self._runner.info.vocabulary)

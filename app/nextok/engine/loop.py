"""The token loop: predict, append, repeat."""

import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import NoReturn

from nextok.engine.roster import Roster
from nextok.engine.scheduler import Scheduler, Step
from nextok.ipc.engine import Commands, Report
from nextok.ipc.worker import Vocabulary
from nextok_model.step import StepResult, StepRunner


class Engine:
    def __init__(
        self,
        runner: StepRunner,
        vocabulary: Vocabulary | None,
        commands: SimpleQueue[Commands],
        send: Callable[[Report], None],
    ) -> None:
        """Only grammars need `vocabulary`."""
        self.scheduler = Scheduler(runner)
        self.roster = Roster(self.scheduler, runner.info, vocabulary, wake=lambda: commands.put(Commands()))
        self.idle = True  # the last turn changed nothing, and neither would another before the next command
        self._runner = runner
        self._commands = commands
        self._send = send
        self._in_flight: deque[tuple[Step, Callable[[], StepResult]]] = deque()  # a GPU computes one and queues one
        self._clock = 0.0  # when the oldest step in flight had the device to itself

    def run(self) -> NoReturn:
        while True:
            self.turn()
            if self.idle:
                self.roster.tidy()
                self.roster.apply(self._commands.get())

    def turn(self) -> None:
        self._take_commands()
        started = self._predict()
        self._append(has_next=started)
        self._report()

    def _take_commands(self) -> None:
        while not self._commands.empty():
            self.roster.apply(self._commands.get())
        if not self._in_flight:
            self._clock = time.perf_counter()
        self.roster.follow_grammars()

    def _predict(self) -> bool:
        """Start computing every sequence's next token. The result is whether there was a step to start."""
        preemptions = self.scheduler.stats().preemptions
        step = self.scheduler.schedule() if not self._in_flight or self.scheduler.can_overlap() else None
        self.idle = not (step or self._in_flight or self.scheduler.stats().preemptions > preemptions)
        if not step:
            return False
        # The supervisor must know whose prompts a step reads, in case that is what kills this process.
        if step.reads_prompt or self.roster.has_news:
            self._send(self.roster.report(beginning=step.sequences if step.reads_prompt else []))
        self.roster.ask_grammars()
        self._in_flight.append((step, self._runner.submit(step.spans)))
        return True

    def _append(self, has_next: bool) -> None:
        """Wait for the oldest step, and add its tokens to their sequences. A GPU is first given its next step."""
        if not self._in_flight or (has_next and len(self._in_flight) < self._runner.info.steps_in_flight):
            return
        step, pending = self._in_flight.popleft()
        result = pending()
        now = time.perf_counter()
        self.roster.record(self.scheduler.commit(step, result, seconds=now - self._clock))
        self._clock = now
        # Before the report, which would set the HTTP process competing with the workers for a core.
        self.roster.follow_grammars()

    def _report(self) -> None:
        self._send(self.roster.report(idle=self.idle))

"""The token loop driven in the test's own process."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from types import SimpleNamespace

from nextok.engine.loop import Engine
from nextok.ipc.engine import Commands


@dataclass
class Reply:
    tokens: list = field(default_factory=list)
    logprobs: list = field(default_factory=list)
    prompt_logprobs: list = field(default_factory=list)
    inspections: list = field(default_factory=list)
    vector: bytes | None = None
    finish: str | None = None
    error: str | None = None
    cached_tokens: int = field(default=0, compare=False)


class FixedOutlook:
    """Rows have a fixed price, and a few passes of the drafting models are free."""

    has_streams = True
    plain_seconds = 1e9

    def __init__(self, threshold):
        self._threshold, self._free = threshold, 6

    def threshold(self, row_work):
        return self._threshold

    def price(self, seconds):
        return 0 if self._free > 0 else math.inf

    def add(self, rows, row_work, tokens):
        pass

    def spend(self, seconds):
        self._free -= 1


class Driver:
    def __init__(self, runner, tokenizer=None, threshold=None, **limits):
        """`threshold` fixes how likely a draft must be, and makes no step depend on measured time. `limits` are
        lower ones than the runner's own."""
        runner = SimpleNamespace(
            info=replace(runner.info, **limits), submit=runner.submit, draft_runner=runner.draft_runner
        )
        self.commands = SimpleQueue()
        self.engine = Engine(runner, tokenizer, self.commands, self._record)
        self.replies = defaultdict(Reply)
        self._count = 0
        if threshold is not None:
            self.engine.scheduler.drafting.outlook = lambda streams: FixedOutlook(threshold)
            self.engine.scheduler.pace.prompt_work = lambda streaming: 1e9

    def _record(self, report):
        self.stats = report.stats
        for output in report.outputs:
            reply = self.replies[output.id]
            assert reply.finish is None
            reply.tokens += output.tokens
            reply.logprobs += output.logprobs
            reply.prompt_logprobs += output.prompt_logprobs
            reply.inspections += [output.inspection] if output.inspection else []
            reply.cached_tokens += output.cached_tokens
            reply.vector = output.vector
            reply.finish = output.finish
            reply.error = output.error

    def add(self, request):
        self._count += 1
        self.commands.put(Commands(add={self._count: request}))
        return self._count

    def abort(self, id):
        self.commands.put(Commands(abort=[id]))

    def finish(self):
        for _ in range(100_000):
            self.engine.turn()
            if self.engine.idle:
                if not self.engine.roster.sequences:
                    return
                assert self.engine.roster.grammars, "the engine rests, though it has requests"
                self.commands.put(self.commands.get(timeout=120))
        raise AssertionError("the engine makes no progress")

    def run(self, requests):
        ids = [self.add(request) for request in requests]
        self.finish()
        return [self.replies[id] for id in ids]

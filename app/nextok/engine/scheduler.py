"""Which tokens each step computes, and on which pages. No tensors here."""

import time
from collections import Counter
from dataclasses import dataclass, field

from nextok.engine.cache import Cache, Holdings, release
from nextok.engine.lines import Lines
from nextok.engine.messages import Output, Stats
from nextok.engine.pace import Pace
from nextok.engine.sequence import Sequence
from nextok_model.options import ModelInfo
from nextok_model.step import Span, StepResult


@dataclass(slots=True)
class Step:
    sequences: list[Sequence] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # one per sequence
    rows: int = 0
    draws: int = 0
    work: float = 0.0
    reads_prompt: bool = False
    snapshots: set[int] = field(default_factory=set)  # the states that it writes for others to start from
    retiring: Holdings = field(default_factory=list)  # released when this step has ended


class Scheduler:
    """A sequence is running while it holds part of the cache, and in a line until it has caught up."""

    def __init__(self, info: ModelInfo) -> None:
        self.cache = Cache(info)
        self.pace = Pace(info)
        self.running: dict[Sequence, None] = {}  # oldest first
        self._info = info
        self._lines = Lines()
        self._stats = Stats()
        self._last_step = Step()

    def add(self, sequence: Sequence) -> None:
        self._lines.add(sequence)

    def remove(self, sequence: Sequence) -> None:
        self._lines.discard(sequence)
        self._stop_running(sequence)

    def stats(self) -> Stats:
        self._stats.running = len(self.running)
        self._stats.cache_usage = self.cache.usage
        return self._stats

    def can_overlap(self) -> bool:
        """Whether the next step can be scheduled before the tokens of the one in flight are known."""
        if not self.cache.has_spare(len(self.running)):
            return False  # it might have to preempt, and pages in flight cannot be taken back
        threshold = self.pace.draft_threshold(0)
        return not any(
            sequence.needs_tokens or sequence.drafting or len(sequence.draft(max(threshold, 0.5))) > 1
            for sequence in self.running
            if sequence.awaited is not None
        )

    def schedule(self) -> Step | None:
        step = Step()
        self._continue_streams(step)
        self._read_prompts(step)
        if not step.spans:
            return None
        self._last_step = step
        return step

    def commit(self, step: Step, result: StepResult, seconds: float) -> list[Output]:
        outputs, first = [], 0
        for sequence, span in zip(step.sequences, step.spans, strict=True):
            draws = range(first, first + len(span.draws))
            first = draws.stop
            sequence.in_flight -= 1
            if sequence.finish:
                continue
            logprobs = [result.logprobs[draw] for draw in draws if draw in result.logprobs] if result.logprobs else []
            if output := sequence.accept(span, result.tokens[draws.start : draws.stop], logprobs):
                output.inspection = result.inspection if span.draws[-1].inspect else None
                output.vector = result.vectors[draws.start] if result.vectors else None
                outputs.append(output)
                self._stats.accepted += max(0, len(output.tokens) - 1)
            self.cache.publish(sequence)
            self.cache.slide(sequence, min(sequence.computed, span.start + len(span.tokens)))
            if sequence.finish:
                self.remove(sequence)
        release(step.retiring)
        self._stats.steps += 1
        self.pace.observe(step.work, seconds, sum(len(output.tokens) for output in outputs), step.reads_prompt)
        return outputs

    def _continue_streams(self, step: Step) -> None:
        """Every sequence that has caught up computes its newest token, and a draft if there is room for one."""
        streams = [s for s in self.running if s not in self._lines and s.length < s.limit]
        for sequence in streams:
            while sequence in self.running and not self.cache.reserve(sequence, sequence.length):
                self._preempt(self._victim())
        streams = [sequence for sequence in streams if sequence in self.running]
        # Usually one each; with recurrent layers, also the draft tokens that the last step kept.
        spare = max(0, self._info.max_draws - sum(sequence.length - sequence.computed for sequence in streams))
        for sequence in streams:
            draft = []
            if sequence.awaited is None:
                draft = sequence.draft(self.pace.draft_threshold(sequence.computed))[:spare]
            if draft and not self.cache.reserve(sequence, sequence.length + len(draft)):
                draft = []
            spare -= len(draft)
            self._stats.drafted += len(draft)
            self._append(step, sequence, sequence.length - sequence.computed, draft)

    def _read_prompts(self, step: Step) -> None:
        work_limit = step.work + self.pace.prompt_work(step.work)
        passed_over: set[str] = set()
        full = False  # once one sequence is refused, none may jump the queue, or a large one could starve
        while sequence := self._lines.next(passed_over):
            if step.rows == self._info.max_rows or step.draws == self._info.max_draws or step.work >= work_limit:
                return
            if sequence in self.running:
                self.cache.match(sequence)
            elif full or sequence.in_flight or not self._admit(sequence, step):
                full = True
                passed_over.add(sequence.request.tenant)
                continue
            count = self._chunk(sequence, step, work_limit - step.work)
            # Unlike a page, a snapshot cannot be read in the step that writes it.
            if not count or sequence.snapshot in step.snapshots:
                return
            if not self.cache.reserve(sequence, sequence.computed + count):
                if step.spans or any(other.in_flight for other in self.running):
                    return
                self._preempt(self._victim(besides=sequence))
                full = True
                continue
            step.reads_prompt = True
            self._append(step, sequence, count, [])
            if sequence.awaited is not None:
                self._lines.discard(sequence)
            if sequence.awaited is None or sequence.inspecting:
                return

    def _chunk(self, sequence: Sequence, step: Step, work: float) -> int:
        """How many of a prompt's tokens fit in the rest of the step."""
        start = sequence.computed
        count = min(sequence.length - start, self._info.max_rows - step.rows)
        if self._info.whole_prompts:
            return count if count == sequence.length else 0
        if sequence.scoring:
            count = min(count, self._info.max_draws - step.draws)
        if len(points := self.cache.snapshot_points(sequence, start + count)) > 1:
            count = points[0] - start  # a span takes one snapshot at most
        fitting = int(count * work / self.pace.work(start, count, count if sequence.scoring else 0))
        # A few tokens left over would cost their reply a whole further step.
        if count - fitting > (step.rows + fitting) / 8:
            count = max(fitting, 1)
        # Ending on a page's edge lets a sequence with the same prefix carry on from here.
        over = (start + count) % self._info.page_size
        return count - over if start + count < sequence.length and count > over else count

    def _append(self, step: Step, sequence: Sequence, count: int, draft: list[int]) -> None:
        span = sequence.span(count, draft, step.draws, self.cache.recurrence(sequence, count, step.retiring))
        step.sequences.append(sequence)
        step.spans.append(span)
        if span.recurrence:
            step.snapshots.add(span.recurrence.snapshot)
        step.rows += len(span.tokens)
        step.draws += len(span.draws)
        step.work += self.pace.work(span.start, len(span.tokens), len(span.draws))
        self._lines.charge(sequence.request.tenant, len(span.tokens))
        # A step caches all its keys before it reads any, so even a later span of this step may share these pages.
        self.cache.publish(sequence)

    def _admit(self, sequence: Sequence, step: Step) -> bool:
        """Only if all of a sequence's known tokens fit, leaving each running one a page to grow into."""
        self.cache.match(sequence)
        if len(self.running) == self._info.max_sequences or not self.cache.fits(sequence, len(self.running)):
            self._stop_running(sequence)
            self._make_room(sequence, step)
            return False
        self.cache.seat(sequence)
        self.running[sequence] = None
        if sequence.arrived and sequence.first_output:
            sequence.first_output.queued_seconds, sequence.arrived = time.monotonic() - sequence.arrived, None
            sequence.first_output.cached_tokens = min(sequence.computed, len(sequence.request.prompt))
            self._stats.prefix_queries += len(sequence.request.prompt)
            self._stats.prefix_hits += sequence.first_output.cached_tokens
        return True

    def _make_room(self, sequence: Sequence, step: Step) -> None:
        """Preempt for a waiting sequence if the tenant that loses one would still have no less than its tenant."""
        tenant = sequence.request.tenant
        if all(other.request.tenant == tenant for other in self.running):
            return
        victim = self._victim()
        after = self._shares([other for other in self.running if other is not victim] + [sequence])
        if victim.request.tenant != tenant and after[victim.request.tenant] >= after[tenant]:
            self._last_step = step if victim in step.sequences else self._last_step
            self._preempt(victim)

    def _shares(self, sequences: list[Sequence]) -> Counter[str]:
        """Each tenant's share of the seats or of the cache, whichever is larger, over a common denominator."""
        seats: Counter[str] = Counter()
        tokens: Counter[str] = Counter()
        for sequence in sequences:
            seats[sequence.request.tenant] += self._info.pages * self._info.page_size
            tokens[sequence.request.tenant] += sequence.length * self._info.max_sequences
        return seats | tokens

    def _victim(self, besides: Sequence | None = None) -> Sequence:
        """The newest sequence of the tenant with the largest share."""
        shares = self._shares(list(self.running))
        others = (sequence for sequence in reversed(self.running) if sequence is not besides)
        return max(others, key=lambda sequence: shares[sequence.request.tenant])

    def _preempt(self, sequence: Sequence) -> None:
        self._stop_running(sequence)
        self._lines.add(sequence, preempted=True)
        self._stats.preemptions += 1

    def _stop_running(self, sequence: Sequence) -> None:
        self.running.pop(sequence, None)
        if sequence.in_flight:
            self._last_step.retiring += self.cache.take_back(sequence)
        else:
            release(self.cache.take_back(sequence))

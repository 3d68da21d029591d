"""Which tokens each step computes, and on which pages. No tensors here."""

import time
from collections import Counter
from dataclasses import dataclass, field

from nextok.engine.lines import Lines
from nextok.engine.messages import Output, Stats
from nextok.engine.pace import Pace
from nextok.engine.pages import PagePool, page_hash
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
    released: list[list[int]] = field(default_factory=list)  # pages that come free when this step retires


class Scheduler:
    """A sequence is running while it holds pages, and in a line while it has more than its newest token to compute."""

    def __init__(self, info: ModelInfo) -> None:
        self.pool = PagePool(info.pages)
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
        self._stats.cache_usage = 1 - self.pool.free / self.pool.size
        return self._stats

    def can_overlap(self) -> bool:
        """Whether the next step can be scheduled before the tokens of the one in flight are known."""
        if self.pool.free < len(self.running):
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
                outputs.append(output)
                self._stats.accepted += max(0, len(output.tokens) - 1)
            self._publish(sequence)
            if sequence.finish:
                self.remove(sequence)
        for pages in step.released:
            self.pool.release(pages)
        self._stats.steps += 1
        self.pace.observe(step.work, seconds, sum(len(output.tokens) for output in outputs), step.reads_prompt)
        return outputs

    def _continue_streams(self, step: Step) -> None:
        """Every sequence that has caught up computes its newest token, and a draft if there is room for one."""
        streams = [s for s in self.running if s not in self._lines and s.length < s.limit]
        for sequence in streams:
            while sequence in self.running and not self._reserve(sequence, sequence.length):
                self._preempt(self._victim())
        streams = [sequence for sequence in streams if sequence in self.running]
        spare = self._info.max_draws - len(self.running)
        for sequence in streams:
            draft = []
            if sequence.awaited is None:
                draft = sequence.draft(self.pace.draft_threshold(sequence.computed))[:spare]
            if draft and not self._reserve(sequence, sequence.length + len(draft)):
                draft = []
            spare -= len(draft)
            self._stats.drafted += len(draft)
            self._append(step, sequence, 1, draft)

    def _read_prompts(self, step: Step) -> None:
        work_limit = step.work + self.pace.prompt_work(step.work)
        passed_over: set[str] = set()
        full = False  # once one sequence is refused, none may jump the queue, or a large one could starve
        while sequence := self._lines.next(passed_over):
            if step.rows == self._info.max_rows or step.draws == self._info.max_draws or step.work >= work_limit:
                return
            if sequence in self.running:
                self._match(sequence)
            elif full or sequence.in_flight or not self._admit(sequence, step):
                full = True
                passed_over.add(sequence.request.tenant)
                continue
            count = self._chunk(sequence, step, work_limit - step.work)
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
        if sequence.scoring:
            count = min(count, self._info.max_draws - step.draws)
        fitting = int(count * work / self.pace.work(start, count, count if sequence.scoring else 0))
        # A few tokens left over would cost their reply a whole further step.
        if count - fitting > self._info.page_size:
            count = max(fitting, 1)
        # Ending on a page's edge lets a sequence with the same prefix carry on from here.
        over = (start + count) % self._info.page_size
        return count - over if start + count < sequence.length and count > over else count

    def _append(self, step: Step, sequence: Sequence, count: int, draft: list[int]) -> None:
        span = sequence.span(count, draft, step.draws)
        step.sequences.append(sequence)
        step.spans.append(span)
        step.rows += len(span.tokens)
        step.draws += len(span.draws)
        step.work += self.pace.work(span.start, len(span.tokens), len(span.draws))
        self._lines.charge(sequence.request.tenant, len(span.tokens))
        # A step caches all its keys before it reads any, so even a later span of this step may share these pages.
        self._publish(sequence)

    def _admit(self, sequence: Sequence, step: Step) -> bool:
        """Hold pages for all of a sequence's known tokens, leaving each running one a page to grow into."""
        self._match(sequence)
        needed = -(-sequence.length // self._info.page_size) - len(sequence.pages)
        if len(self.running) == self._info.max_sequences or self.pool.free < needed + len(self.running):
            self._stop_running(sequence)
            self._make_room(sequence, step)
            return False
        self._reserve(sequence, sequence.length)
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
        before = self._shares([other for other in self.running if other is not victim] + [sequence])
        if victim.request.tenant != tenant and before[victim.request.tenant] >= before[tenant]:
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

    def _victim(self) -> Sequence:
        """The newest sequence of the tenant with the largest share."""
        shares = self._shares(list(self.running))
        return max(reversed(self.running), key=lambda sequence: shares[sequence.request.tenant])

    def _preempt(self, sequence: Sequence) -> None:
        self._stop_running(sequence)
        self._lines.add(sequence, preempted=True)
        self._stats.preemptions += 1

    def _stop_running(self, sequence: Sequence) -> None:
        self.running.pop(sequence, None)
        if sequence.in_flight:
            self._last_step.released.append(sequence.pages.tolist())
        else:
            self.pool.release(sequence.pages.tolist())
        # A new table, since a span that is yet to be submitted may hold the old one.
        sequence.pages = sequence.pages[:0]
        sequence.computed = sequence.published = 0

    def _reserve(self, sequence: Sequence, tokens: int) -> bool:
        needed = -(-tokens // self._info.page_size) - len(sequence.pages)
        if needed > self.pool.free:
            return False
        for _ in range(needed):
            sequence.pages.append(self.pool.reserve())
        return True

    def _hash(self, sequence: Sequence, index: int) -> bytes:
        size = self._info.page_size
        for page in range(len(sequence.hashes) - 1, index + 1):
            sequence.hashes.append(page_hash(sequence.hashes[-1], sequence.tokens[page * size : (page + 1) * size]))
        return sequence.hashes[index + 1]

    def _match(self, sequence: Sequence) -> None:
        """Skip the pages that some sequence has already computed."""
        size = self._info.page_size
        while not sequence.computed % size and sequence.computed + size <= sequence.reusable:
            index = sequence.computed // size
            if (page := self.pool.match(self._hash(sequence, index))) is None:
                return
            if index < len(sequence.pages):
                self.pool.release([sequence.pages[index]])
                sequence.pages[index] = page
            else:
                sequence.pages.append(page)
            sequence.computed += size
            sequence.published += 1

    def _publish(self, sequence: Sequence) -> None:
        while (sequence.published + 1) * self._info.page_size <= min(sequence.computed, len(sequence.tokens)):
            self.pool.publish(sequence.pages[sequence.published], self._hash(sequence, sequence.published))
            sequence.published += 1

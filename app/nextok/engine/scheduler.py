"""Which tokens each step computes, and on which pages. No tensors here."""

import itertools
import time
from dataclasses import dataclass, field

from nextok.engine.cache import Cache, Units, release
from nextok.engine.drafts.drafting import Drafting
from nextok.engine.lines import Lines
from nextok.engine.pace import Pace
from nextok.engine.sequence import NO_DRAFT, Proposal, Sequence
from nextok.engine.victims import Victims
from nextok.ipc.engine import Output, Stats
from nextok_model.step import Span, StepResult, StepRunner

# Beginning a sequence takes time in proportion to its prompt, even when the prefix cache has all of it.
ADMITTING_SECONDS = 0.05  # of processor time in one step
_OVERRUN = 1 / 8  # of a step's rows, by which it may pass its budget in order to finish a prompt


@dataclass(slots=True)
class Step:
    sequences: list[Sequence] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # one per sequence
    rows: int = 0
    draws: int = 0
    work: float = 0.0
    reads_prompt: bool = False
    drafting_seconds: float = 0.0
    snapshots: set[int] = field(default_factory=set)  # the states that it writes for others to start from
    retiring: Units = field(default_factory=list)  # released when this step has ended


class Scheduler:
    """A sequence is running while it holds part of the cache, and in a line until it has caught up.

    Whatever fits may go ahead of a sequence that does not. That one waits at most for those that were running when its
    turn came, and then takes its pages from the rest.
    """

    def __init__(self, runner: StepRunner) -> None:
        info = runner.info
        self.cache = Cache(info)
        self.pace = Pace(info)
        self.drafting = Drafting(runner, self.cache, self.pace)
        self.running: dict[Sequence, None] = {}  # oldest first
        self._info = info
        self._lines = Lines(most_credit=info.max_rows)
        self._without_mask: set[Sequence] = set()  # they join a line when their grammars are ready
        self._claimant: Sequence | None = None  # room has been made for it, so it is the next to be admitted
        self._leaving: list[Sequence] = []  # those that gave way to it
        self._tickets = itertools.count(1)
        self._stats = Stats()
        self._last_step = Step()
        self._in_flight = 0  # steps

    def add(self, sequence: Sequence, shares_prompt: bool = False) -> None:
        """`shares_prompt` says that the sequence added before it has the same one."""
        sequence.expected = sequence.reusable if shares_prompt else self.cache.cached_length(sequence)
        self._line_up(sequence)

    def wake(self, sequence: Sequence) -> None:
        """Its grammar has had an answer."""
        if sequence in self._without_mask:
            self._without_mask.remove(sequence)
            self._line_up(sequence)

    def remove(self, sequence: Sequence) -> None:
        self._lines.discard(sequence)
        self._without_mask.discard(sequence)
        self._stop_running(sequence)

    def stats(self) -> Stats:
        self._stats.running = len(self.running)
        self._stats.cache_usage = self.cache.usage
        return self._stats

    def can_overlap(self) -> bool:
        """Whether the next step can be scheduled before the tokens of the one in flight are known."""
        if not self.cache.has_spare(len(self.running)):
            return False  # it might have to preempt, and pages in flight cannot be taken back
        streams = [sequence for sequence in self.running if sequence.awaited is not None]
        if any(sequence.needs_tokens or sequence.drafting for sequence in streams):
            return False
        return not self.drafting.worth_waiting(streams)

    def schedule(self) -> Step | None:
        step = Step()
        self._continue_streams(step)
        self._read_prompts(step)
        if not step.spans:
            return None
        self._last_step = step
        self._in_flight += 1
        return step

    def commit(self, step: Step, result: StepResult, seconds: float) -> list[Output]:
        outputs = []
        first = 0
        self._in_flight -= 1
        for sequence, span in zip(step.sequences, step.spans, strict=True):
            draws = range(first, first + len(span.draws) + len(span.branches))
            first = draws.stop
            sequence.in_flight -= 1
            if sequence.finish:
                continue
            logprobs = [result.logprobs[draw] for draw in draws if draw in result.logprobs] if result.logprobs else []
            if output := sequence.accept(span, result.tokens[draws.start : draws.stop], logprobs):
                output.inspection = result.inspection if span.draws[-1].inspect else None
                output.vector = result.vectors[draws.start] if result.vectors else None
                outputs.append(output)
                if len(output.tokens) > 1:
                    self._stats.count_accepted(len(output.tokens) - 1)
            elif sequence.computed == sequence.length:  # its mask came too late, so its draw is still to do
                self._preempt(sequence)
                continue
            self.cache.publish(sequence)
            self.cache.slide(sequence, min(sequence.computed, span.start + len(span.tokens)))
            if sequence.finish:
                self.remove(sequence)
        release(step.retiring)
        self._stats.steps += 1
        seconds -= step.drafting_seconds
        self.pace.observe(step.work, seconds)
        if not step.reads_prompt:
            produced = sum(len(output.tokens) for output in outputs)
            self.pace.observe_decoding(step.rows, step.work, seconds, step.drafting_seconds, produced)
        return outputs

    def _continue_streams(self, step: Step) -> None:
        """Every sequence that has caught up computes its newest token, and a draft if there is room for one."""
        streams = [each for each in self.running if each not in self._lines and each.length < each.limit]
        streams = [sequence for sequence in streams if not sequence.matcher or sequence.matcher.ready]
        for sequence in streams:
            while sequence in self.running and not self.cache.reserve(sequence, sequence.length):
                self._free_pages()
        streams = [sequence for sequence in streams if sequence in self.running]
        # Usually one each; with recurrent layers, also the draft tokens that the last step kept.
        spare = max(0, self._info.max_draws - sum(sequence.length - sequence.computed for sequence in streams))
        # While prompts are being read the arithmetic is the bound, and a model's pass would only add to it.
        with_models = not (self._lines and self._last_step.reads_prompt)
        started = time.perf_counter()
        drafts = self.drafting.for_streams(streams, spare, with_models)
        step.drafting_seconds = 0.0 if self._in_flight else time.perf_counter() - started
        for sequence in streams:
            self._append(step, sequence, sequence.length - sequence.computed, drafts.get(sequence, NO_DRAFT))

    def _free_pages(self) -> None:
        """The victim's turn comes again after all the others', unless it has lost too many turns that way."""
        victims = self._victims()
        victim = victims.stalled or victims.newest
        if not victim.protected:
            victim.protect(self._info.page_size)
            victim.ticket = 0
        self._preempt(victim)

    def _read_prompts(self, step: Step) -> None:
        if not self._lines:
            return
        work_limit = step.work + self.pace.prompt_work(step.work)
        deadline = time.thread_time() + ADMITTING_SECONDS
        readers = [sequence for sequence in self.running if sequence in self._lines]
        refused: set[Sequence] = set()
        victims = self._victims()
        while sequence := self._next(readers, refused):
            if step.rows == self._info.max_rows or step.draws == self._info.max_draws or step.work >= work_limit:
                return
            if step.reads_prompt and time.thread_time() > deadline:
                return
            if sequence.matcher and not sequence.matcher.has_mask:  # it was preempted, and has had a token since
                self._line_up(sequence)
                continue
            if sequence in self.running:
                self.cache.match(sequence)
            elif self._admit(sequence, step, readers, victims):
                readers.append(sequence)
                victims = self._victims()
            else:
                refused.add(sequence)
                continue
            count = self._chunk(sequence, step, work_limit - step.work)
            # Unlike a page, a snapshot cannot be read in the step that writes it.
            if not count or sequence.held.snapshot in step.snapshots:
                return
            if not self.cache.reserve(sequence, sequence.computed + count):
                if step.spans or self._in_flight:  # pages may come free when those have ended
                    refused.add(sequence)
                else:
                    self._claimant = sequence
                    self._preempt(self._victims().newest_besides(sequence))
                continue
            if sequence is self._claimant:
                self._claimant = None
                self._leaving = []
            step.reads_prompt = True
            draft = NO_DRAFT
            if sequence.matcher and sequence.computed + count == sequence.length and not sequence.scoring:
                # Most grammars force a reply's first tokens, which then need no step of their own.
                room = min(self._info.max_rows - step.rows - count, self._info.max_draws - step.draws - 1)
                draft = self.drafting.after_prompt(sequence, room)
            self._append(step, sequence, count, draft)
            self._lines.record_reading(sequence, count, refused)
            if sequence.awaited is not None:
                self._lines.discard(sequence)
            if sequence.awaited is None or sequence.inspecting:
                return

    def _next(self, readers: list[Sequence], refused: set[Sequence]) -> Sequence | None:
        """Those that have begun to read come last, so that they finish even if no other sequence fits."""
        readers[:] = [sequence for sequence in readers if sequence in self.running and sequence in self._lines]
        if self._claimant and self._claimant not in self._lines:
            self._claimant = None
        candidates = itertools.chain([self._claimant] if self._claimant else self._lines.candidates(), readers)
        return next((sequence for sequence in candidates if sequence not in refused), None)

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
        if count - fitting > (step.rows + fitting) * _OVERRUN:
            count = max(fitting, 1)
        # Ending on a page's edge lets a sequence with the same prefix carry on from here.
        over = (start + count) % self._info.page_size
        return count - over if start + count < sequence.length and count > over else count

    def _append(self, step: Step, sequence: Sequence, count: int, draft: Proposal) -> None:
        branches = []
        for branch in draft.branches:
            if held := self.cache.fork(sequence, sequence.length + branch.place, step.retiring):
                branches.append(sequence.branch(draft.tokens, branch, held))
        span = sequence.span(count, draft.tokens, step.draws, self.cache.recurrence(sequence, count, step.retiring))
        span.branches = branches
        step.sequences.append(sequence)
        step.spans.append(span)
        if span.recurrence:
            step.snapshots.add(span.recurrence.snapshot)
        self._stats.drafts += bool(draft.tokens)
        self._stats.drafted += len(draft.tokens) + len(branches)
        rows = len(span.tokens) + len(branches)
        draws = len(span.draws) + len(branches)
        step.rows += rows
        step.draws += draws
        step.work += self.pace.work(span.start, rows, draws)
        self._lines.charge(sequence.request.tenant, rows)
        # A step caches all its keys before it reads any, so even a later span of this step may share these pages.
        self.cache.publish(sequence)

    def _admit(self, sequence: Sequence, step: Step, readers: list[Sequence], victims: Victims) -> bool:
        """Only if its known tokens fit beside the readers', leaving each running sequence a page to grow into."""
        if sequence.in_flight:
            return False
        sequence.ticket = sequence.ticket or next(self._tickets)
        seated = len(self.running) < self._info.max_sequences
        if seated:
            self.cache.match(sequence)
            seated = self.cache.has_seat  # the match may have taken the last state
        shortfall = self.cache.shortfall([sequence, *readers], len(self.running)) if seated else 0
        if shortfall or not seated:
            self._stop_running(sequence)
            # What a victim held comes free only when its last step has ended.
            if not (sequence is self._claimant and any(victim.in_flight for victim in self._leaving)):
                self._leaving = self._make_room(sequence, step, victims, shortfall)
                self._claimant = sequence if self._leaving else None
            return False
        self.cache.seat(sequence)
        self.running[sequence] = None
        sequence.expected = 0
        if sequence.arrived and sequence.first_output:
            sequence.begin()
            sequence.first_output.queued_seconds = time.monotonic() - sequence.arrived
            sequence.arrived = None
            sequence.first_output.cached_tokens = min(sequence.computed, len(sequence.request.prompt))
            self._stats.prefix_queries += len(sequence.request.prompt)
            self._stats.prefix_hits += sequence.first_output.cached_tokens
        return True

    def _make_room(self, sequence: Sequence, step: Step, victims: Victims, shortfall: int) -> list[Sequence]:
        """Preempt for a waiting sequence, as far as it has the right to. With no shortfall, it lacks a seat."""
        preempted = []
        while victim := self._victim_for(sequence, victims, lacks_pages=shortfall > 0):
            shortfall -= len(victim.held.pages) + 1
            self._last_step = step if victim in step.sequences else self._last_step
            self._preempt(victim)
            preempted.append(victim)
            if shortfall <= 0:
                break
            victims = self._victims()
        return preempted

    def _victim_for(self, sequence: Sequence, victims: Victims, lacks_pages: bool) -> Sequence | None:
        if victim := victims.stalled or victims.over_its_share(sequence):
            victim.ticket = 0
        elif victim := victims.much_larger(sequence):
            victim.protect(self._lines.size(sequence))
            sequence.ticket = min(sequence.ticket, victim.ticket)  # or the victim could take its pages straight back
        elif lacks_pages:
            victim = victims.overtaker(sequence)
        return victim

    def _victims(self) -> Victims:
        return Victims(self.running, self._lines, self._info)

    def _preempt(self, sequence: Sequence) -> None:
        sequence.expected = min(sequence.computed, sequence.reusable)
        self._stop_running(sequence)
        self._line_up(sequence, preempted=True)
        self._stats.preemptions += 1

    def _line_up(self, sequence: Sequence, preempted: bool = False) -> None:
        if sequence.matcher and not sequence.matcher.has_mask:
            self._lines.discard(sequence)
            self._without_mask.add(sequence)
        else:
            self._lines.add(sequence, preempted)

    def _stop_running(self, sequence: Sequence) -> None:
        self.running.pop(sequence, None)
        self.drafting.forget(sequence)
        if sequence.in_flight:
            self._last_step.retiring += self.cache.take_back(sequence)
        else:
            release(self.cache.take_back(sequence))

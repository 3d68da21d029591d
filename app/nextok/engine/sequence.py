"""One request inside the engine: its tokens, how far they are computed, and when it ends."""

import time
from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple

from nextok.engine.drafts.guesser import Guesser
from nextok.engine.drafts.odds import Odds
from nextok.engine.grammars.matcher import Matcher
from nextok.engine.holdings import Holdings
from nextok.engine.pages import root_hash
from nextok.engine.penalties import Penalties
from nextok.ipc.engine import Finish, Output, Request
from nextok_model.options import ModelInfo
from nextok_model.step import Draw, Edits, Logprob, Recurrence, Span

LONG_REPLY = 512  # tokens; most replies end well before their limit, so a higher one says no more about their size


class Branch(NamedTuple):
    """Another token for one place in a draft."""

    place: int
    token: int


class Proposal(NamedTuple):
    """A finished draft."""

    tokens: list[int]
    branches: list[Branch]


NO_DRAFT = Proposal([], [])


class Sequence:
    """There is no prefill phase and no decode phase: `computed` chases `length`, and catching up draws a token."""

    def __init__(self, id: int, request: Request, info: ModelInfo, odds: Odds) -> None:
        """Thousands may arrive at once, so whatever grows with the request is left to `begin`."""
        self.id = id
        self.request = request
        self.call: Hashable = object() if request.call is None else request.call
        # Until it begins, this may be the list of every sequence with the same prompt.
        self.tokens = request.prompt + request.resumed if request.resumed else request.prompt
        # A model that does not generate draws once, for its vector.
        self.limit = len(request.prompt) + 1
        if info.task == "generate":
            self.limit = min(len(request.prompt) + request.max_tokens, info.context)
        self.matcher: Matcher | None = None
        self.finish: Finish | None = None

        # Its standing with the scheduler.
        self.expected = 0  # while it waits, the positions that it is likely to find in the prefix cache
        self.ticket = 0  # lower for those whose turn came earlier; 0 until its own comes
        self._protected_until = 0  # how far it must compute before it is made to give way again
        self._protection = 0  # tokens, the last time

        self.computed = 0  # positions whose keys and values are cached, or will be by a step in flight
        self.awaited: int | None = None  # the draw of the last step in flight that gives the next token
        self.in_flight = 0  # steps
        self.drafting = False  # its latest span had a draft

        self.held = Holdings(hashes=[root_hash(request.tenant, request.cache_salt)])

        # Each prompt row but the last scores the token after it. This is the first row still to do.
        self.unscored = 0 if request.score_prompt and not request.resumed else len(request.prompt) - 1
        self.first_output: Output | None = Output(id)
        self.arrived: float | None = time.monotonic()  # until it is first admitted

        self.stop_ids: frozenset[int] = frozenset()
        self.guesser = Guesser(self.tokens, odds)
        self._penalties: Penalties | None = None
        self._plain_draw = Draw(request.sampling, logprobs=request.logprobs)

    def begin(self) -> None:
        """On its first admission."""
        request = self.request
        self.tokens = self.tokens.copy()
        self.stop_ids = frozenset(request.stop_ids)
        self.guesser = Guesser(self.tokens, self.guesser.odds)
        if Penalties.wanted(request):
            self._penalties = Penalties(request)
            for token in request.resumed:
                self._penalties.count(token)

    def protect(self, tokens: int) -> None:
        """It gives way, and is owed this much progress. If that happens again as soon as it can, the debt doubles."""
        again = self.computed < self._protected_until + self._protection
        self._protection = max(tokens, 2 * self._protection if again else 0)
        self._protected_until = self.computed + self._protection

    def ending(self) -> Output | None:
        """Its last output, if it ends with no further step. With a grammar, a worker must first have had its say."""
        matcher = self.matcher
        owes_scores = self.first_output and self.request.score_prompt and not self.request.resumed
        if matcher and matcher.fault:
            self.finish = "error"
            return Output(self.id, finish="error", error=matcher.fault.message, param=matcher.fault.param)
        if matcher and matcher.done:
            self.finish = "stop"
        elif len(self.tokens) >= self.limit and not owes_scores and (not matcher or matcher.placed):
            self.finish = "length"
        return Output(self.id, finish=self.finish) if self.finish else None

    @property
    def length(self) -> int:
        return len(self.tokens) + (self.awaited is not None)

    @property
    def protected(self) -> bool:
        return self.computed < self._protected_until

    @property
    def unread(self) -> int:
        return self.length - max(self.computed, self.expected)

    @property
    def size(self) -> int:
        """The tokens that it has still to read and, as far as can be told, to write."""
        return self.unread + min(max(self.limit - self.length, 0), LONG_REPLY)

    @property
    def scoring(self) -> bool:
        return self.unscored < len(self.request.prompt) - 1

    @property
    def reusable(self) -> int:
        """The leading positions that need no logits, and so may come from the prefix cache."""
        return self.unscored if self.scoring else len(self.tokens) - 1

    @property
    def needs_tokens(self) -> bool:
        """Whether its next draw cannot be prepared until its last one is known."""
        return bool(self.matcher or self.inspecting or (self._penalties and self._penalties.need_tokens))

    @property
    def inspecting(self) -> bool:
        return self.request.inspect and len(self.tokens) == len(self.request.prompt)

    def guessing_draw(self, draft: list[int]) -> Draw:
        """For a model that guesses the token after a draft. It has the reply's own noise, or it would seldom agree.
        A grammar's later masks are not worth a worker's time: the step checks them."""
        matcher = self.matcher
        return Draw(
            self.request.sampling,
            edits=self._edits(draft),
            mask=partial(matcher.mask, 0) if matcher and matcher.has_mask and not draft else None,
        )

    def span(self, count: int, draft: list[int], first_draw: int, recurrence: Recurrence | None) -> Span:
        """Advance by `count` tokens. `first_draw` is where the span's draws will stand among its step's."""
        start = self.computed
        end = self.computed + count
        tokens = self.tokens[start:end] if self.awaited is None else [~self.awaited]
        draws = []
        if self.scoring:
            targets = self.request.prompt[self.unscored + 1 : end + 1]
            draws += [Draw(self.request.sampling, target, self.request.logprobs or 0) for target in targets]
            self.unscored += len(targets)
        if end == self.length:
            if self.matcher:
                self.matcher.begin_span(draft)
            draws += [self._draw(draft[:index]) for index in range(len(draft) + 1)]
            self.awaited = first_draw + len(draws) - 1
        self.computed = end
        self.in_flight += 1
        self.drafting = bool(draft)
        held = self.held
        return Span(
            tokens + draft, start, held.pages, draws, held.window_pages, recurrence, self.request.second_segment
        )

    def branch(self, draft: list[int], branch: Branch, held: Holdings) -> Span:
        """Before the draft's own span is made. `held` has the branch's pages."""
        draw = self._draw([*draft[: branch.place], branch.token])
        return Span([branch.token], self.length + branch.place, held.pages, [draw], held.window_pages, is_branch=True)

    def accept(self, span: Span, tokens: list[int], logprobs: list[Logprob]) -> Output | None:
        """Take the results of a span's draws, and its branches'. Nothing is reported until the prompt has been read."""
        output = self.first_output or Output(self.id)
        scored = 0
        while scored < len(span.draws) and span.draws[scored].target is not None:
            scored += 1
        output.prompt_logprobs += logprobs[:scored]
        if scored == len(span.draws):
            return None

        if not self.in_flight:  # or a later step has taken this token over, and awaits the next
            self.awaited = None
        usable = self.matcher.usable if self.matcher else len(span.draws) - scored
        if not usable:
            return None
        self.first_output = None
        for index, draw in enumerate(_path(span, tokens, range(scored, scored + usable))):
            if len(self.tokens) >= self.limit:
                self.finish = "length"
                break
            # The token before was a draft's, and so its keys are cached. But a recurrent state is never advanced over
            # a draft, and a branch's page is not kept, so the next span computes those tokens again.
            # A sequence that was preempted meanwhile has no pages.
            if index and draw < len(span.draws) and self.held.pages and not span.recurrence:
                self.computed += 1
            output.tokens.append(tokens[draw])
            output.logprobs += logprobs[draw : draw + 1] if self.request.logprobs is not None else []
            self._append(tokens[draw], drafted=index)
            if self.finish:
                break
        if self.matcher and not self.finish:
            self.matcher.advance(output.tokens, goes_on=len(self.tokens) < self.limit)
        output.finish = self.finish
        return output

    def _draw(self, draft: list[int]) -> Draw:
        if not (self._penalties or self.matcher or self.inspecting):
            return self._plain_draw
        return Draw(
            self.request.sampling,
            logprobs=self.request.logprobs,
            edits=self._edits(draft),
            mask=partial(self.matcher.mask, len(draft)) if self.matcher else None,
            inspect=self.inspecting,
        )

    def _edits(self, draft: list[int]) -> Edits | None:
        return self._penalties.edits(self.length - len(self.request.prompt), draft) if self._penalties else None

    def _append(self, token: int, drafted: int) -> None:
        """Where a grammar is not complete, a stop id is drawn only if nothing else would do, and is then text."""
        self.tokens.append(token)
        if token in self.stop_ids and (not self.matcher or self.matcher.complete(drafted)):
            self.finish = "stop"
            return
        if self._penalties:
            self._penalties.count(token)
        if len(self.tokens) >= self.limit and not self.matcher:
            self.finish = "length"


def _path(span: Span, tokens: list[int], draws: range) -> Iterator[int]:
    """The draws whose rows turn out to follow the true tokens: the first of `draws`, then the others as far as the
    draft was right, and then that of a branch which was right where the draft was not."""
    for draw in draws:
        yield draw
        following = len(span.tokens) - len(span.draws) + draw + 1  # the row that guessed this draw's token
        if following < len(span.tokens) and tokens[draw] != span.tokens[following]:
            for number, branch in enumerate(span.branches, len(span.draws)):
                if branch.start == span.start + following and branch.tokens[0] == tokens[draw]:
                    yield number
            return

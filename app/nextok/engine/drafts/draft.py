"""One sequence's draft for one step, as it grows."""

from nextok.engine.drafts.odds import Guess, of_lead, of_model, of_runner_up
from nextok.engine.drafts.outlook import Outlook
from nextok.engine.sequence import Branch, Sequence
from nextok.ipc.worker import MAX_DRAFT
from nextok_model.step import Draw, RunnerUp


class Draft:
    """The sources chain. The grammar and the text suggest tokens. A pass of a model checks those that only weaker
    sources have seen, and adds a token of its own where they end or where it knows better. Then they go on.

    Models are known by their rank, from 0 for the weakest. A token is drafted only while the chance that all are right
    up to it is worth its row.
    """

    def __init__(self, sequence: Sequence, outlook: Outlook, row_work: float, room: int) -> None:
        self.sequence = sequence
        self.room = min(room, MAX_DRAFT, sequence.limit - len(sequence.tokens) - 1)
        self.tokens: list[int] = []
        self.cached: dict[int, int] = {}  # for each model that has had a pass, the leading tokens whose keys it has
        self._guesses: list[Guess] = []  # one for each token, and then perhaps one that was not drafted
        self._chances = [1.0]  # that so many leading tokens are right
        self._checked: dict[int, int] = {}  # the leading tokens that a model has passed
        self._exhausted = -1  # the highest rank that has nothing to add
        self._outlook = outlook
        self._row_work = row_work
        self._guesser = sequence.guesser
        self._guesser.catch_up()
        self._suggest()
        self._guesser.expect(self._guesses)

    @property
    def worth(self) -> float:
        """How many of its tokens can be expected to be kept."""
        return sum(self._chances[1:])

    @property
    def threshold(self) -> float:
        return self._outlook.threshold(self._row_work)

    def checked(self, rank: int) -> int:
        """The leading tokens that this model or a stronger one has passed."""
        return max((count for other, count in self._checked.items() if other >= rank), default=0)

    def prospect(self, rank: int) -> float:
        """The tokens that a pass of this model can be expected to add. Where it is wrong, it may also spoil one."""
        if rank <= self._exhausted or len(self.tokens) >= self.room:
            return 0.0
        chance, *unchecked = self._chances[self.checked(rank) :]
        return chance * self.odds(rank) - (1 - self.odds(rank)) * min(sum(unchecked), chance)

    def odds(self, rank: int) -> float:
        return self._guesser.odds.chance(of_model(rank))

    def draws(self, rank: int) -> list[Draw]:
        """For a pass: one in the place of each token that it checks, and one after them."""
        ends = range(self.checked(rank), len(self.tokens) + 1)
        return [self.sequence.guessing_draw(self.tokens[:end]) for end in ends]

    def take(self, rank: int, drawn: list[int], runners_up: list[RunnerUp] | None) -> None:
        """The results of those draws."""
        if not self._checked:  # or the text's odds would never be learnt while a model checks its guesses
            self._guesser.expect(self._guesses.copy())
        chance_of = self._guesser.odds.chance
        start = self.checked(rank)
        suggested = self._guesses[start : len(self.tokens)]
        self._cut(start)
        self._exhausted = -1
        for index, token in enumerate(drawn):
            agreed = len(self.tokens)
            guess = _drawn(rank, token, runners_up[index] if runners_up else None)
            rival = suggested[index] if index < len(suggested) else None
            if rival and chance_of(rival.evidence) > chance_of(guess.evidence):
                guess = rival
            departs = not rival or guess.token != rival.token
            if not self._append(guess._replace(author=of_model(rank)) if departs else guess):
                self._exhausted = rank
            if departs or self._exhausted == rank:
                break
        self.cached = {other: min(count, agreed) for other, count in self.cached.items()} | {rank: agreed}
        self._checked = {other: count for other, count in self._checked.items() if other > rank}
        self._checked[rank] = len(self.tokens)
        if self._exhausted < 0:
            self._suggest()

    def branches(self, work: float) -> list[Branch]:
        """Once it has stopped growing: the second guesses that are worth their `work`, the likeliest first. One that
        is right brings the token after it, where the draft would have ended."""
        chances = [
            (chance * self._guesser.odds.chance(guess.second.evidence), Branch(index, guess.second.token))
            for index, (chance, guess) in enumerate(zip(self._chances[:-1], self._guesses, strict=False))
            if guess.second and guess.second.token != guess.token and guess.second.token not in self.sequence.stop_ids
        ]
        chosen = []
        for chance, branch in sorted(chances, reverse=True)[: self.room - len(self.tokens)]:
            if chance <= self._outlook.threshold(work):
                break
            self._outlook.add(1, work, chance)
            chosen.append(branch)
        return chosen

    def _suggest(self) -> None:
        matcher = self.sequence.matcher
        for guess in self._guesser.continuation(self.tokens.copy(), matcher.forced if matcher else []):
            if not self._append(guess):
                return

    def _append(self, guess: Guess) -> bool:
        """Whether it was drafted. It is scored in any case, or poor odds could never recover."""
        self._guesses.append(guess)
        chance = self._chances[-1] * self._guesser.odds.chance(guess.evidence)
        matcher = self.sequence.matcher
        if len(self.tokens) >= self.room or guess.token in self.sequence.stop_ids or chance <= self.threshold:
            return False
        if matcher and not self.tokens and not matcher.may_draft(guess.token):
            return False
        self.tokens.append(guess.token)
        self._chances.append(chance)
        self._outlook.add(1, self._row_work, chance)
        return True

    def _cut(self, length: int) -> None:
        self._outlook.add(length - len(self.tokens), self._row_work, -sum(self._chances[length + 1 :]))
        del self.tokens[length:], self._guesses[length:], self._chances[length + 1 :]


def _drawn(rank: int, token: int, runner_up: RunnerUp | None) -> Guess:
    if not runner_up:
        return Guess(token, of_lead(rank, None))
    evidence = of_lead(rank, runner_up.lead)
    return Guess(token, evidence, second=Guess(runner_up.token, of_runner_up(evidence)))

"""One sequence's draft for one step, as it grows."""

from nextok.engine.drafts.odds import Guess, of_model
from nextok.engine.sequence import Sequence
from nextok.ipc.worker import MAX_DRAFT
from nextok_model.step import Draw


class Draft:
    """The tokens that a model has passed, and then those that the text or the grammar suggests after them.

    So the sources chain: each pass of a model checks the suggestions, and adds a token of its own where they end or
    where it knows better. A token is drafted only while the chance that all are right up to it exceeds `threshold`.
    """

    def __init__(self, sequence: Sequence, threshold: float, room: int) -> None:
        self.sequence = sequence
        self.threshold = threshold
        self.room = min(room, MAX_DRAFT, sequence.limit - len(sequence.tokens) - 1)
        self.passed: list[int] = []
        self.suggested: list[Guess] = []
        self.chance = 1.0  # that all the passed tokens are right
        self.ended = False  # no model may add to it
        self._passed_worth = 0.0
        self._suggested_worth = 0.0
        self._guesser = sequence.guesser
        self._guesser.catch_up()
        self._guesser.expect(self._suggest())
        # The passed tokens are scored twice: by the evidence for each, and as the work of their model.
        self._by_evidence: list[Guess] = []
        self._by_model: list[Guess] = []
        self._guesser.expect(self._by_evidence)
        self._guesser.expect(self._by_model)

    @property
    def tokens(self) -> list[int]:
        return self.passed + [guess.token for guess in self.suggested]

    @property
    def worth(self) -> float:
        """How many of its tokens can be expected to be kept."""
        return self._passed_worth + self._suggested_worth

    def gain(self, model: str) -> float:
        """The tokens that a pass of this model can be expected to add, less what their rows cost."""
        if self.ended or len(self.passed) + len(self.suggested) >= self.room:
            return 0.0
        return self.chance * self._guesser.odds.chance(of_model(model)) - self.threshold

    def draws(self) -> list[Draw]:
        """For a pass: one in the place of each suggestion, and one after them."""
        tokens = self.tokens
        return [self.sequence.guessing_draw(tokens[:end]) for end in range(len(self.passed), len(tokens) + 1)]

    def take(self, model: str, tokens: list[int], leads: list[float] | None) -> None:
        """The results of those draws."""
        chance_of = self._guesser.odds.chance
        for index, token in enumerate(tokens):
            guess = Guess(token, of_model(model, leads[index] if leads else None))
            suggestion = self.suggested[index] if index < len(self.suggested) else None
            if suggestion and chance_of(suggestion.evidence) > chance_of(guess.evidence):
                guess = suggestion
            self._by_evidence.append(guess)
            self._by_model.append(Guess(token, of_model(model)))
            self.chance *= chance_of(guess.evidence)
            self.ended = not self._admits(guess.token, self.chance, index=len(self.passed))
            if self.ended:
                break
            self.passed.append(guess.token)
            self._passed_worth += self.chance
            if not suggestion or guess.token != suggestion.token:
                break
        self._suggest()

    def _suggest(self) -> list[Guess]:
        """The result ends with the first guess that was not drafted. Unless that is scored, poor odds never recover."""
        matcher = self.sequence.matcher
        self.suggested = []
        self._suggested_worth = 0.0
        chance = self.chance
        for guess in () if self.ended else self._guesser.continuation(self.passed, matcher.forced if matcher else []):
            chance *= self._guesser.odds.chance(guess.evidence)
            if not self._admits(guess.token, chance, index=len(self.passed) + len(self.suggested)):
                return [*self.suggested, guess]
            self.suggested.append(guess)
            self._suggested_worth += chance
        return self.suggested

    def _admits(self, token: int, chance: float, index: int) -> bool:
        matcher = self.sequence.matcher
        if matcher and not index and not matcher.may_draft(token):
            return False
        return chance > self.threshold and index < self.room and token not in self.sequence.stop_ids

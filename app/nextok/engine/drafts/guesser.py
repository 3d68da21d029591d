"""The guesses that cost nothing: what a sequence's grammar forces, and what its own text repeats."""

from collections.abc import Iterator

from nextok.engine.drafts.odds import FORCED, LONGEST_MATCH, Guess, Odds, of_repeat

_SEARCHED = 16384  # tokens back from the end


class Guesser:
    """One sequence's. It also scores the guesses of any source, once their tokens are known."""

    def __init__(self, tokens: list[int], odds: Odds) -> None:
        self.odds = odds
        self._tokens = tokens  # the sequence's own list, which grows
        self._text = ""  # a character per token, because searching a string runs at the speed of C
        self._expected: list[list[Guess]] = []  # each for the tokens that follow `_text`

    def catch_up(self) -> None:
        fresh = self._tokens[len(self._text) :]
        for guesses in self._expected:
            for token, guess in zip(fresh, guesses, strict=False):
                self.odds.score(guess, token)
                if token != guess.token:
                    break
        self._expected = []
        self._text += "".join(map(chr, fresh))

    def expect(self, guesses: list[Guess]) -> None:
        """The list may change until the tokens come."""
        self._expected.append(guesses)

    def continuation(self, drafted: list[int], forced: list[int]) -> Iterator[Guess]:
        """What may follow the text and then `drafted`. The `forced` tokens are for straight after the text."""
        forced = forced[len(drafted) :] if forced[: len(drafted)] == drafted else []
        for token in forced:
            yield Guess(token, FORCED)
        text = self._text[-_SEARCHED:] + "".join(map(chr, drafted + forced))
        end, length = _longest_repeat(text)
        for position in range(end, len(text)):
            yield Guess(ord(text[position]), of_repeat(length + position - end))


def _longest_repeat(text: str) -> tuple[int, int]:
    """Where the latest of the longest earlier copies of the text's ending ends, and its length."""
    end = len(text)
    length = 0
    while length < LONGEST_MATCH:
        # A longer copy ends no later than the shorter one did, so all the searches together make one pass.
        start = text.rfind(text[-length - 1 :], 0, min(end, len(text) - 1))
        if start < 0:
            break
        length += 1
        end = start + length
    return end, length

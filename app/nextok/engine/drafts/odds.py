"""The kinds of evidence for a guess, and how often each has been right."""

from bisect import bisect
from collections import defaultdict
from typing import NamedTuple

LONGEST_MATCH = 16  # longer matches are no better as evidence
_EVEN_ODDS = 4  # the length of a match that is taken to be right half of the time
# Where the kinds of lead are divided, in logits, and what is assumed of each kind.
_LEADS = (0.1, 0.25, 0.5, 0.8, 1.2, 2.0, 3.5)
_LEAD_PRIORS = (0.4, 0.5, 0.6, 0.75, 0.85, 0.9, 0.95, 0.98)
_MODEL_PRIOR = 0.8
_SECOND_PRIOR = 0.5  # that the runner-up is right, where the winner is not
_SECOND_CREDIT = 0.5  # to a model whose runner-up was right: that takes a row of its own, and ends the draft
_PRIOR_TRIES = 4  # how many tries an assumption is worth
_MEMORY = 0.99  # what is left of the record after each further try


class Evidence(NamedTuple):
    source: str
    prior: float  # what is assumed of it before any has been tried. It also tells one source's kinds apart.


FORCED = Evidence("grammar", 0.9)  # the model may spell the same bytes with other tokens


def of_repeat(length: int) -> Evidence:
    """For a token that followed the same `length` tokens before."""
    length = min(length, LONGEST_MATCH)
    return Evidence("text", length / (length + _EVEN_ODDS))


def of_lead(rank: int, lead: float | None) -> Evidence:
    """For a model's token, which won its draw by `lead` if that is known."""
    return Evidence(f"lead {rank}", _MODEL_PRIOR if lead is None else _LEAD_PRIORS[bisect(_LEADS, lead)])


def of_runner_up(winner: Evidence) -> Evidence:
    return Evidence(f"{winner.source} second", (1 - winner.prior) * _SECOND_PRIOR)


def of_model(rank: int) -> Evidence:
    """For a token that a model has yet to draw."""
    return Evidence(f"model {rank}", _MODEL_PRIOR)


class Guess(NamedTuple):
    token: int
    evidence: Evidence
    author: Evidence | None = None  # the model that added it, whose own odds are learnt too
    second: "Guess | None" = None  # another for the same place


class Odds:
    """How often guesses have come true lately, by the evidence for them."""

    def __init__(self) -> None:
        self._hits: defaultdict[Evidence, float] = defaultdict(float)
        self._tries: defaultdict[Evidence, float] = defaultdict(float)

    def chance(self, evidence: Evidence) -> float:
        return (self._hits[evidence] + _PRIOR_TRIES * evidence.prior) / (self._tries[evidence] + _PRIOR_TRIES)

    def score(self, guess: Guess, token: int) -> None:
        hit = token == guess.token
        self._record(guess.evidence, hit)
        second_hit = guess.second is not None and token == guess.second.token
        if guess.second:
            self._record(guess.second.evidence, second_hit)
        if guess.author:
            self._record(guess.author, hit or second_hit * _SECOND_CREDIT)

    def _record(self, evidence: Evidence, hit: float) -> None:
        self._hits[evidence] = self._hits[evidence] * _MEMORY + hit
        self._tries[evidence] = self._tries[evidence] * _MEMORY + 1

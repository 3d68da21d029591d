"""What is sent. A workload is a list of conversations, and the number of users who work through it."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from nextok.bench.client import BenchError


class Passages:
    """Runs of words from a text. The tag in front keeps a server from having cached one in an earlier run."""

    def __init__(self, words: list[str], seed: str, tag: int) -> None:
        self._words = words
        self._random = random.Random(seed)
        self._tag = tag

    def take(self, count: int) -> str:
        if count >= len(self._words):
            raise BenchError(f"the text has {len(self._words)} words, and must have more than {count}")
        first = self._random.randrange(len(self._words) - count)
        return " ".join([f"{self._tag}.", *self._words[first : first + count]])


@dataclass(frozen=True)
class Conversation:
    turns: list[str]
    settings: Mapping[str, Any]
    system: str | None = None
    delay: float = 0.0


@dataclass(frozen=True)
class Workload:
    name: str
    users: int
    conversations: Callable[[Passages], list[Conversation]]
    record: type[BaseModel] | None = None  # if set, each reply must be one, and the rate counts them


class Review(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    central_topic: str = Field(max_length=40)
    expected_readers: Literal["novice developers", "seasoned developers", "ordinary people"]
    includes_source_code: bool
    effort_required: Literal["quick to follow", "fairly difficult", "extremely difficult"]


def _exactly(tokens: int) -> dict[str, Any]:
    """Sampled, because a small model that is greedy past its natural end loops, and loops are easy to draft.

    The neutral values are sent too, since servers disagree on the defaults.
    """
    return {"max_tokens": tokens, "ignore_eos": True, "temperature": 0.8, "top_p": 0.95, "top_k": 0, "min_p": 0}


def _story(text: Passages, words: int, tokens: int) -> Conversation:
    return Conversation([f"{text.take(words)}\n\nTurn this into a story."], _exactly(tokens))


def _summary(text: Passages, delay: float = 0.0) -> Conversation:
    return Conversation([f"{text.take(2400)}\n\nGive a short summary."], _exactly(32), delay=delay)


def _agents(text: Passages) -> list[Conversation]:
    system = f"Use this reference to reply.\n\n{text.take(800)}"
    follow_ups = ["Show one use.", "Which mistakes are likely?"]
    return [
        Conversation([f"{text.take(20)}\n\nExplain this to me.", *follow_ups], _exactly(32), system) for _ in range(8)
    ]


def _reviews(text: Passages) -> list[Conversation]:
    schema = {"name": "review", "strict": True, "schema": Review.model_json_schema()}
    settings = {"max_tokens": 200, "temperature": 0, "response_format": {"type": "json_schema", "json_schema": schema}}
    return [Conversation([f"{text.take(40)}\n\nReview this passage in JSON."], settings) for _ in range(16)]


def _corrections(text: Passages) -> list[Conversation]:
    task = "Repeat the following text exactly, fixing only its typos:"
    return [Conversation([f"{task}\n\n{text.take(90)}"], {"max_tokens": 110, "temperature": 0}) for _ in range(8)]


NAMED = {
    workload.name: workload
    for workload in (
        Workload("single", 1, lambda text: [_story(text, 20, 128) for _ in range(2)]),
        Workload("chat", 16, lambda text: [_story(text, words, 96) for words in range(30, 151, 8)]),
        Workload("agent", 8, _agents),
        Workload("long", 1, lambda text: [_summary(text)]),
        Workload("extract", 8, _reviews, Review),
        Workload("edit", 1, _corrections),
        Workload("mixed", 5, lambda text: [*(_story(text, 20, 256) for _ in range(4)), _summary(text, delay=1.0)]),
    )
}


def sweep_point(users: int, words: int, tokens: int) -> Workload:
    name = f"{users} user{'s' * (users != 1)}"
    return Workload(name, users, lambda text: [_story(text, words, tokens) for _ in range(2 * users)])

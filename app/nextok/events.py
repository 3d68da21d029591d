"""What generating gives, in no wire format. A whole reply is the same deltas, left to add up."""

from dataclasses import dataclass, field
from typing import Literal

# A "call" part holds a function's name; the "arguments" parts after it add up to a JSON object.
Kind = Literal["text", "reasoning", "call", "arguments"]
Part = tuple[Kind, str]
FinishReason = Literal["stop", "length", "tool_calls"]


@dataclass(slots=True)
class TokenLogprob:
    token: int
    logprob: float | None  # None for a prompt's first token
    top: list[tuple[int, float]]  # (token, logprob), likeliest first


@dataclass(slots=True)
class Delta:
    """What one choice has gained since it was last asked."""

    choice: int
    parts: list[Part] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    logprobs: list[TokenLogprob] = field(default_factory=list)
    prompt_logprobs: list[TokenLogprob] = field(default_factory=list)  # in the first delta, if asked for
    finish: FinishReason | None = None  # in the last delta
    stop_string: str | None = None

    def joined(self, kind: Kind) -> str:
        return "".join(text for part_kind, text in self.parts if part_kind == kind)

    @property
    def calls(self) -> list[tuple[str, str]]:
        """A whole reply's calls, as names and arguments."""
        calls: list[tuple[str, str]] = []
        for kind, text in self.parts:
            if kind == "call":
                calls.append((text, ""))
            elif kind == "arguments":
                calls[-1] = calls[-1][0], calls[-1][1] + text
        return calls


@dataclass(slots=True)
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    reasoning_tokens: int = 0


def merged(parts: list[Part]) -> list[Part]:
    """The same parts, with neighbours of one kind joined."""
    runs: list[tuple[Kind, list[str]]] = []
    for kind, text in parts:
        if runs and runs[-1][0] == kind != "call":
            runs[-1][1].append(text)
        else:
            runs.append((kind, [text]))
    return [(kind, "".join(texts)) for kind, texts in runs]

"""Plays a workload against each server in turn, and reduces the timings to figures."""

import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool

from pydantic import ValidationError

from nextok.bench.client import BenchError, Target, Timing
from nextok.bench.workloads import Conversation, Workload


@dataclass(frozen=True)
class Round:
    rate: float
    timings: list[Timing]


@dataclass(frozen=True)
class Figures:
    """One server on one workload. Times are in seconds, and token counts are means per request."""

    url: str
    rate: float
    unit: str
    round_rates: list[float]
    first_token_p50: float
    first_token_p99: float
    between_tokens_p50: float
    between_tokens_p99: float
    worst_gap: float
    requests: int
    prompt_tokens: float
    output_tokens: float


def measure(workload: Workload, scripts: Sequence[list[Conversation]], targets: Sequence[Target]) -> list[Figures]:
    """A round for each script. Servers alternate within a round, so that a drifting machine slows them alike."""
    rounds = [[_play(workload, script, target) for target in targets] for script in scripts]
    unit = "records/s" if workload.record else "tokens/s"
    return [summarise(target.url, unit, own) for target, *own in zip(targets, *rounds, strict=True)]


def summarise(url: str, unit: str, rounds: Sequence[Round]) -> Figures:
    timings = [timing for played in rounds for timing in played.timings]
    first_tokens = sorted(timing.first_token for timing in timings)
    gaps = sorted(gap for timing in timings for gap in timing.gaps) or [0.0]
    rates = [played.rate for played in rounds]
    return Figures(
        url=url,
        rate=statistics.median(rates),
        unit=unit,
        round_rates=rates,
        first_token_p50=statistics.median(first_tokens),
        first_token_p99=_p99(first_tokens),
        between_tokens_p50=statistics.median(gaps),
        between_tokens_p99=_p99(gaps),
        worst_gap=gaps[-1],
        requests=len(timings),
        prompt_tokens=statistics.fmean(timing.prompt_tokens for timing in timings),
        output_tokens=statistics.fmean(timing.output_tokens for timing in timings),
    )


def _p99(ordered: list[float]) -> float:
    return ordered[math.ceil(len(ordered) * 99 / 100) - 1]


def _play(workload: Workload, script: list[Conversation], target: Target) -> Round:
    # Unlike an executor, this pool does not wait for open streams after Ctrl-C or a failure.
    with ThreadPool(workload.users) as users:
        began = time.perf_counter()
        timings = [timing for held in users.imap_unordered(partial(_converse, target), script) for timing in held]
        seconds = time.perf_counter() - began
    if workload.record is None:
        return Round(sum(timing.output_tokens for timing in timings) / seconds, timings)
    for timing in timings:
        try:
            workload.record.model_validate_json(timing.text)
        except ValidationError:
            raise BenchError(f"{target.url} did not follow the schema: {timing.text!r}") from None
    # Tokens would reward a server for the whitespace in its JSON.
    return Round(len(timings) / seconds, timings)


def _converse(target: Target, conversation: Conversation) -> list[Timing]:
    time.sleep(conversation.delay)
    messages = [{"role": "system", "content": conversation.system}] if conversation.system else []
    timings = []
    for turn in conversation.turns:
        messages.append({"role": "user", "content": turn})
        timings.append(target.ask(messages, conversation.settings))
        messages.append({"role": "assistant", "content": timings[-1].text})
    return timings

"""A request on its way through the engine: all of its choices, as one stream of deltas."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from time import monotonic

from nextok.choice import Choice
from nextok.engine.client import EngineClient
from nextok.errors import GenerationError
from nextok.events import Delta, Usage
from nextok.metrics import Metrics


class Generation:
    """Nothing reaches the engine until `stream` or `whole` is called; leaving either early aborts what is left."""

    def __init__(self, engine: EngineClient, metrics: Metrics, choices: list[Choice], arrived: float) -> None:
        self.choices = choices  # prompt by prompt
        self._engine = engine
        self._metrics = metrics
        self._arrived = arrived
        self._changed: dict[int, Choice] = {}
        self._news = asyncio.Event()
        self._failure: Exception | None = None

    @property
    def usage(self) -> Usage:
        """So far. A prompt counts once, however many choices share it."""
        usage = Usage()
        for choice in self.choices:
            usage.completion_tokens += choice.generated
            usage.reasoning_tokens += choice.reasoning_tokens
            if choice.request.sampling.choice == 0:
                usage.prompt_tokens += len(choice.request.prompt)
                usage.cached_tokens += choice.cached_tokens
        return usage

    async def stream(self, *, finished_only: bool = False) -> AsyncGenerator[list[Delta]]:
        """Each list holds all that has happened since the last, so a reader that falls behind gets fewer, larger
        deltas. With `finished_only`, each choice has a single delta."""
        followers = [asyncio.create_task(self._follow(choice, finished_only)) for choice in self.choices]
        unfinished = len(followers)
        try:
            while unfinished:
                await self._news.wait()
                self._news.clear()
                if deltas := [choice.take() for choice in self._changed.values()]:
                    self._changed.clear()
                    for delta in deltas:
                        unfinished -= delta.finish is not None
                    yield deltas
                if self._failure:
                    raise self._failure
        finally:
            for follower in followers:
                follower.cancel()
            await asyncio.gather(*followers, return_exceptions=True)

    async def whole(self) -> list[Delta]:
        async with aclosing(self.stream(finished_only=True)) as batches:
            deltas = [delta async for batch in batches for delta in batch]
        return sorted(deltas, key=lambda delta: delta.choice)

    async def _follow(self, choice: Choice, finished_only: bool) -> None:
        metrics = self._metrics
        first = previous = queued = 0.0
        sent = monotonic()
        try:
            async with aclosing(self._engine.generate(choice.request)) as outputs:
                async for output in outputs:
                    if output.finish == "error":
                        raise GenerationError(output.error)
                    now, before = monotonic(), choice.generated
                    if first:
                        metrics.inter_token.observe(now - previous)
                    else:
                        first, queued = now, output.queued_seconds
                        choice.begin(output)
                        metrics.began(choice, now - self._arrived, queued, now - sent - queued)
                    previous = now
                    choice.feed(output)
                    metrics.generation_tokens += choice.generated - before
                    if choice.finish or not finished_only:
                        self._changed[choice.index] = choice
                        self._news.set()
                    if choice.finish:
                        metrics.ended(choice, now - self._arrived, now - first)
                        return
        except asyncio.CancelledError:
            metrics.finished["abort"] += 1
            raise
        except Exception as error:  # it belongs to the reader, who would otherwise wait for ever
            metrics.finished["error"] += 1
            self._failure = error
            self._news.set()

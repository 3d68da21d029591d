"""Tokens per second that the server can stream when the model costs nothing: `make bench-streams`."""

import asyncio
import sys
import time

import uvloop

from tests.operations.rig import HELLO, encoded, exchange, fake_server

TOKENS = 400  # in each reply


async def measure(server, streams):
    body = {"messages": HELLO, "max_tokens": TOKENS, "ignore_eos": True, "stream": True}
    started = time.perf_counter()
    replies = await asyncio.gather(*(exchange(server, encoded("/v1/chat/completions", body)) for _ in range(streams)))
    seconds = time.perf_counter() - started
    assert all('"finish_reason":"length"' in stream for _, _, stream in replies)
    return streams * TOKENS / seconds, sum(stream.count("data: ") for _, _, stream in replies) / seconds


if __name__ == "__main__":
    streams = int(sys.argv[1]) if sys.argv[1:] else 256
    with fake_server("--max-num-seqs", streams) as server:
        tokens, frames = sorted(uvloop.run(measure(server, streams)) for _ in range(5))[2]
    print(f"{streams} streams: {tokens:,.0f} tokens/s in {frames:,.0f} frames/s (the median of 5 rounds)")

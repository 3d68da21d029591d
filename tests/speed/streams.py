"""Tokens per second that the server can stream when the model costs nothing: `make bench-streams`."""

import asyncio
import sys
import time

import psutil
import uvloop

from tests.operations.rig import HELLO, address, encoded, fake_server

TOKENS = 300  # in each reply
ROUNDS = 3
REQUEST = encoded("/v1/chat/completions", {"messages": HELLO, "max_tokens": TOKENS, "ignore_eos": True, "stream": True})


class Reader(asyncio.Protocol):
    """Only gathers bytes, since the client shares the machine with what it measures."""

    def __init__(self):
        self.data = bytearray()
        self.data_received = self.data.extend
        self.closed = asyncio.Event()

    def connection_made(self, transport):
        transport.write(REQUEST)

    def connection_lost(self, error):
        self.closed.set()


async def read_stream(server):
    _, reader = await asyncio.get_running_loop().create_connection(Reader, *address(server))
    await reader.closed.wait()
    assert b'"finish_reason":"length"' in reader.data
    return reader.data.count(b"data: ")


def doze():
    """A reader that waits on its sockets makes each of the server's writes pay to wake it, as a remote one does not."""
    time.sleep(0.02)
    asyncio.get_running_loop().call_later(0.001, doze)


async def measure(server, streams):
    process = psutil.Process(server.process.pid)
    started, used = time.perf_counter(), sum(process.cpu_times()[:2])
    doze()
    frames = await asyncio.gather(*(read_stream(server) for _ in range(streams)))
    seconds, used = time.perf_counter() - started, sum(process.cpu_times()[:2]) - used
    return streams * TOKENS / seconds, sum(frames) / seconds, 1e6 * used / (streams * TOKENS)


if __name__ == "__main__":
    streams = int(sys.argv[1]) if sys.argv[1:] else 256
    with fake_server("--max-num-seqs", streams) as server:
        tokens, frames, cost = sorted(uvloop.run(measure(server, streams)) for _ in range(ROUNDS))[ROUNDS // 2]
    print(f"{streams} streams: {tokens:,.0f} tokens/s in {frames:,.0f} frames/s (the median of {ROUNDS} rounds)")
    print(f"The HTTP process spent {cost:.0f} µs on each token")

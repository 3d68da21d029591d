"""More work than fits, clients that leave or stop reading, and fairness between keys."""

import asyncio
import json
import random
import socket
import time
from contextlib import ExitStack

import psutil
import pytest

from tests.operations.rig import (
    HELLO,
    SOAK,
    address,
    completion,
    encoded,
    engine_of,
    events,
    exchange,
    fake_server,
    health,
    paused,
    read_reply,
    real_server,
    sent,
    settle,
    streamed_text,
    text_of,
)
from tests.servers import eventually

PATH = "/v1/completions"


@pytest.mark.soak
def test_a_burst_of_ten_times_the_queue():
    size, body = 20, completion(stream=True)

    async def timed():
        started = time.perf_counter()
        return await exchange(server, encoded(PATH, body)), time.perf_counter() - started

    async def burst():
        with paused(server):  # so that no refusal can have waited for the engine
            tasks = [asyncio.create_task(timed()) for _ in range(10 * size)]
            finished = asyncio.as_completed(tasks)
            refusals = [await next(finished) for _ in range(9 * size)]
            assert health(server) == "ok"
        return refusals, [await reply for reply in finished]

    with fake_server("--max-queue", size) as server:
        expected = text_of(server, body)
        settle(server)
        refusals, served = asyncio.run(burst())
        assert all(status == 429 and "retry-after: 1" in head for (status, head, _), _ in refusals)
        assert [streamed_text(stream) for (_, _, stream), _ in served] == [expected] * size
        assert server.metric("nextok:requests_refused_total") == 9 * size
        settle(server)
    slowest = max(seconds for _, seconds in refusals)
    print(f"\n{len(refusals)} refusals, the slowest in {1000 * slowest:.0f} ms")
    assert slowest < 0.1 or not SOAK


def test_the_default_queue_holds_thousands(keyless):
    with paused(keyless):
        lists = [sent(keyless, encoded(PATH, completion(["a"] * 2000, 1))) for _ in range(2)]
        eventually(lambda: keyless.metric("nextok:queue_places") == 4000)
        single = sent(keyless, encoded(PATH, completion()))
    assert [read_reply(connection)[0] for connection in (*lists, single)] == [200] * 3


def test_a_list_is_admitted_whole_and_one_key_cannot_shut_another_out(keyed):
    def post(key, prompts):
        return sent(keyed, encoded(PATH, completion(["a"] * prompts, 1), key))

    with paused(keyed):
        admitted = [post("alice-secret", 500)]
        eventually(lambda: keyed.metric("nextok:queue_places") == 500)
        # A refusal needs no more of a request than its head.
        assert read_reply(sent(keyed, encoded(PATH, completion(), "alice-secret")[:-5]))[0] == 429
        admitted.append(post("bob-secret", 3))
        eventually(lambda: keyed.metric("nextok:queue_places") == 503)
    assert [len(json.loads(read_reply(connection)[2])["choices"]) for connection in admitted] == [500, 3]


def test_a_backlog_of_200_delays_another_key_by_a_few_steps():
    with fake_server("--api-key=a", "--api-key=b", "--max-num-seqs", 8, key="b", step_seconds=0.1) as server:
        with sent(server, encoded(PATH, completion([f"{number}" for number in range(200)], 8000), "a")):
            eventually(lambda: server.metric("vllm:num_requests_waiting") == 192)
            with paused(server) as reached:
                reached()
                before = server.metric("nextok:steps_total")
                newcomer = sent(server, encoded(PATH, completion(max_tokens=1), "b"))
                eventually(lambda: server.metric("nextok:queue_places") == 201)
            assert read_reply(newcomer)[0] == 200
            steps = server.metric("nextok:steps_total") - before
            assert server.metric("vllm:num_requests_waiting") >= 192
        print(f"\nthe first token came after {steps:.0f} steps")
        assert steps < 30  # a busy machine adds some; one seat would take thousands to come free


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("stage", ["queued", "prefill", "decode"])
def test_a_client_that_leaves_frees_its_pages_within_two_steps(keyed, stage, stream):
    def aborted():
        return keyed.metric("vllm:request_success_total", finished_reason="abort")

    prompts = {"queued": ["a"] * 20, "prefill": [f"{stream}" * 1500], "decode": ["a"] * 8}[stage]
    data, before = encoded(PATH, completion(prompts, 8000, stream=stream), "alice-secret"), aborted()
    with ExitStack() as connection:
        if stage != "prefill":
            connection.enter_context(sent(keyed, data))
            eventually(lambda: keyed.metric("vllm:num_requests_running") == 8)
        with paused(keyed) as reached:
            if stage == "prefill":
                connection.enter_context(sent(keyed, data))
            reached()
            connection.close()
            eventually(lambda: aborted() == before + len(prompts))
            steps = keyed.metric("nextok:steps_total")
    settle(keyed)
    assert keyed.metric("nextok:steps_total") - steps <= 2


def test_a_client_that_stops_reading_holds_nobody_up_and_loses_nothing(keyless):
    body = completion(max_tokens=2000, n=16, logprobs=0, stream=True)
    with socket.socket() as sleeper:
        sleeper.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        sleeper.connect(address(keyless))
        ended = keyless.metric("vllm:request_success_total", finished_reason="length")
        sleeper.sendall(encoded(PATH, body))
        assert text_of(keyless, completion())
        eventually(lambda: keyless.metric("vllm:request_success_total", finished_reason="length") == ended + 17)
        eventually(lambda: keyless.metric("vllm:kv_cache_usage_perc") == 0)
        sleeper.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        choices = [frame["choices"][0] for frame in events(read_reply(sleeper)[2])]
    assert sum(len(choice["logprobs"]["tokens"]) for choice in choices) == 16 * 2000


def mixed_request(draw):
    """Every prompt and every schema is new, as they would be over weeks."""
    name = f"{draw.getrandbits(40):x}"
    text = draw.choice(["", "A shared beginning. " * 3]) + name * draw.randint(1, 4)
    schema = {"type": "object", "properties": {name: {"type": "boolean"}}, "required": [name]}
    messages = [{"role": "user", "content": text}]
    path, body = draw.choice(
        [
            (PATH, {"prompt": text, "stop": [name], "cache_salt": name}),
            (PATH, {"prompt": [text, name], "n": 2, "logprobs": 2, "echo": True}),
            (PATH, {"prompt": [-1]}),
            ("/v1/chat/completions", {"messages": messages, "presence_penalty": 1}),
            ("/v1/chat/completions", {"messages": HELLO, "structured_outputs": {"json": schema}}),
            ("/v1/messages", {"messages": messages, "tools": [{"name": "f", "input_schema": schema}]}),
            ("/v1/responses", {"input": text}),
        ]
    )
    body |= {"max_tokens": draw.randint(1, draw.choice([8, 24, 80])), "stream": draw.random() < 0.5}
    return encoded(path, body), draw.random() / 10 if draw.random() < 0.3 else None


def check_mixed_requests(server, count):
    """Memory is measured after each fifth of the requests; the first two fifths fill the caches."""
    draw, processes, sizes, statuses = random.Random(0), [psutil.Process(server.process.pid), engine_of(server)], [], []

    async def user(requests):
        for request in requests:
            reply = await exchange(server, *request)
            statuses.append(reply and reply[0])
            assert not reply or reply[0] == 400 or '"error":{' not in reply[2], reply

    async def fifth():
        requests = iter([mixed_request(draw) for _ in range(count // 5)])
        await asyncio.gather(*(user(requests) for _ in range(32)))

    for _ in range(5):
        asyncio.run(fifth())
        settle(server)
        sizes.append([process.memory_info().rss >> 20 for process in processes])
    preemptions = server.metric("vllm:num_preemptions_total")
    print(f"\n{count} requests, {statuses.count(None)} left early, {preemptions:.0f} preemptions; MiB: {sizes}")
    assert preemptions
    assert set(statuses) == {200, 400, None}
    assert server.metric("nextok:engine_restarts_total") == 0
    assert all(last - early <= 8 for early, last in zip(sizes[1], sizes[-1], strict=True))


@pytest.mark.soak
def test_mixed_requests_leave_memory_level_and_every_gauge_at_zero():
    with fake_server(pages=32, context=512) as server:
        check_mixed_requests(server, 10_000 if SOAK else 600)


@pytest.mark.soak
@pytest.mark.skipif(not SOAK, reason="the fake engine's version is the quick one")
def test_mixed_requests_on_a_real_engine(tmp_path):
    with real_server(tmp_path, 64, "--cache-memory", "512KiB") as server:
        check_mixed_requests(server, 10_000)

"""Which drafters are used, and what they save. Time here is made up: a clock that only the fake models move."""

import math
from types import SimpleNamespace

import pytest

from nextok.engine import loop, scheduler
from nextok.engine.drafts import models, passes
from nextok.ipc.engine import Request
from nextok_model.step import Sampling
from tests.engine.driver import Driver
from tests.engine.fake_runner import FakeRunner
from tests.engine.test_scheduler import alone, count

READING = 0.01  # seconds, for the served model's weights
ROW = 0.0007


@pytest.fixture
def timed(monkeypatch):
    """Makes a runner whose steps take time. `size` is its share of the served model's, and `coarse` its copy's."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: 0.0, thread_time=lambda: 0.0)
    clock.perf_counter = lambda: clock.now
    for module in (loop, scheduler, models, passes):
        monkeypatch.setattr(module, "time", clock)

    def make(size=1.0, coarse=0.35, **info):
        runner = FakeRunner(**info)
        submit, share = runner.submit, coarse

        def timed_submit(spans, coarse=False):
            rows = sum(len(span.tokens) + len(span.branches) for span in spans)
            clock.now += math.hypot(READING, rows * ROW) * size * (share if coarse else 1)
            return submit(spans, coarse)

        runner.submit, runner.clock = timed_submit, clock
        return runner

    return make


def replies(users=1, tokens=300, prompt=40):
    return [Request(count(prompt, seed), tokens, Sampling(seed), cache_salt=str(seed)) for seed in range(users)]


def seconds(runner, requests):
    started = runner.clock.now
    assert Driver(runner).run(requests) == [alone(request) for request in requests]
    return runner.clock.now - started


def test_each_drafter_saves_time_for_one_user(timed):
    plain, text, copy, branching, small = (
        seconds(runner, replies())
        for runner in (
            timed(has_coarse_copy=True, drafts="none"),
            timed(has_coarse_copy=True, drafts="text"),
            timed(coarse=0.2, has_coarse_copy=True),
            timed(coarse=0.2, has_coarse_copy=True, branches=True),
            timed(draft_runner=timed(size=0.05)),
        )
    )
    assert plain > text > copy > branching > small


@pytest.mark.parametrize("drafts", ["text", "none"])
def test_drafters_can_be_switched_off(drafts):
    driver = Driver(runner := FakeRunner(has_coarse_copy=True, drafts=drafts), threshold=0.1)
    driver.run(replies())
    assert (runner.coarse_rows, driver.stats.drafted > 0) == (0, drafts == "text")


def test_models_step_aside_for_a_full_batch(timed):
    small = timed(size=0.05)
    runner = timed(has_coarse_copy=True, draft_runner=small)
    driver = Driver(runner)
    for request in replies(users=150, tokens=400, prompt=4):
        driver.add(request)
    for _ in range(20):
        driver.engine.turn()
    before = small.rows, runner.coarse_rows
    for _ in range(30):
        driver.engine.turn()
    assert (driver.stats.running, small.rows, runner.coarse_rows) == (150, *before)


def test_a_copy_that_is_too_slow_costs_next_to_nothing(timed):
    requests = replies(tokens=1000)
    assert seconds(timed(coarse=1.5, has_coarse_copy=True), requests) < 1.03 * seconds(timed(), requests)


@pytest.mark.parametrize("layers", [{}, {"window": 40, "window_pages": 200}, {"states": 8}])
@pytest.mark.parametrize("steps_in_flight", [1, 2])
def test_a_small_model_that_equals_the_served_one_draws_its_very_tokens(layers, steps_in_flight):
    """With the reply's own noise, biases and penalties, from its own cache of any kind."""
    request = Request([0], 200, Sampling(seed=5), frequency_penalty=0.3, logit_bias={2: -0.5})
    small = FakeRunner(**layers)
    submit, drawn = small.submit, []

    def watch(spans, coarse=False):
        result = submit(spans, coarse)()
        [span] = spans
        drawn.append((span.start + len(span.tokens) - len(span.draws), result.tokens[0]))
        return lambda: result

    small.submit = watch
    driver = Driver(FakeRunner(draft_runner=small, steps_in_flight=steps_in_flight), threshold=0.6)
    [reply] = driver.run([request])
    assert reply == alone(request)
    assert len(drawn) > 50
    assert all(reply.tokens[position] == token for position, token in drawn)


def test_a_small_model_catches_up_in_chunks_and_keeps_a_prefix_cache(timed):
    small = timed(size=0.1)
    driver = Driver(runner := timed(draft_runner=small))
    [first] = replies(tokens=500, prompt=3000)
    driver.add(first)
    longest = 0
    while not driver.engine.idle or not driver.replies:
        started, streaming = runner.clock.now, bool(driver.replies)
        driver.engine.turn()
        longest = max(longest, (runner.clock.now - started) * streaming)
    assert small.rows > 3000
    assert longest < 0.3

    before = small.rows
    driver.run([Request(first.prompt + driver.replies[1].tokens + [1], 20, cache_salt="0")])
    assert 0 < small.rows - before < 200


def test_a_small_model_does_not_read_a_long_prompt_for_a_short_reply(timed):
    small = timed(size=0.1)
    seconds(timed(draft_runner=small), replies(tokens=12, prompt=6000))
    assert small.rows < 1500

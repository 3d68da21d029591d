from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextok.engine.drafts.models import SmallModel
from nextok.engine.penalties import Penalties
from nextok.ipc.engine import Request
from nextok_model.step import Draw, Logprob, Sampling
from tests.engine.driver import Driver, Reply
from tests.engine.fake_runner import INFO, FakeRunner, chain, choose


def alone(request, context=INFO.context):
    """The reply by definition: one token at a time, with no pages."""
    reply, state, penalties = Reply(), 0, Penalties(request)
    for index, token in enumerate(request.prompt):
        if index and request.score_prompt:
            reply.prompt_logprobs.append(Logprob(-(state % 1000) / 100))
        state = chain(state, token)
    while len(reply.tokens) < min(request.max_tokens, context - len(request.prompt)):
        token = choose(state, token, Draw(request.sampling, edits=penalties.edits(len(reply.tokens), [])), 6)
        reply.tokens.append(token)
        if request.logprobs is not None:
            reply.logprobs.append(Logprob(-(state % 1000) / 100))
        if token in request.stop_ids:
            return replace(reply, finish="stop")
        penalties.count(token)
        state = chain(state, token)
    return replace(reply, finish="length")


def count(length, first=0):
    return [(first + index) % 6 for index in range(length)]


requests = st.builds(
    Request,
    prompt=st.builds(
        lambda shared, own: count(shared) + own, st.integers(1, 18), st.lists(st.integers(0, 5), max_size=6)
    ),
    max_tokens=st.integers(0, 30),
    sampling=st.builds(Sampling, seed=st.integers(0, 2)),
    frequency_penalty=st.sampled_from([0, 0, 0, 0.4]),
    stop_ids=st.sampled_from([[], [], [5]]),
    min_tokens=st.sampled_from([0, 0, 9]),
    logprobs=st.sampled_from([None, 0]),
    score_prompt=st.booleans(),
    tenant=st.sampled_from(["a", "a", "b", "c"]),
    call=st.sampled_from([None, None, 0, 1]),
)


def check_holdings(engine):
    cache = engine.scheduler.cache
    holdings = [holding for sequence in engine.scheduler.running for holding in cache.units(sequence)]
    holdings += [holding for step, _ in engine._in_flight for holding in step.retiring]
    for pool in (cache.pages, cache.window_pages, cache.states):
        pool.check([unit for holder, units in holdings if holder is pool for unit in units])
    for passes in engine.scheduler.drafting.passes:
        if isinstance(small := passes.model, SmallModel):
            assert small.shadows.keys() <= engine.scheduler.running.keys()
            holdings = [holding for shadow in small.shadows.values() for holding in small.cache.units(shadow)]
            for pool in (small.cache.pages, small.cache.window_pages, small.cache.states):
                pool.check([unit for holder, units in holdings if holder is pool for unit in units])


small_models = st.fixed_dictionaries(
    {
        "page_size": st.sampled_from([1, 4]),
        "pages": st.sampled_from([8, 30, 400]),
        "context": st.sampled_from([30, 44]),
        "max_rows": st.sampled_from([20, 200]),
        "window": st.sampled_from([0, 0, 5]),
        "states": st.sampled_from([0, 0, 3, 30]),
        "has_coarse_copy": st.booleans(),
    }
)


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(
    script=st.lists(st.tuples(requests, st.integers(0, 4), st.none() | st.none() | st.integers(1, 12)), max_size=12),
    page_size=st.sampled_from([1, 2, 4]),
    capacity=st.sampled_from([24, 40, 64, 400]),
    max_sequences=st.integers(1, 6),
    spare_draws=st.integers(0, 6),
    spare_rows=st.integers(0, 12),
    steps_in_flight=st.integers(1, 2),
    threshold=st.sampled_from([0.0, 0.3, 1.0]),
    window=st.sampled_from([0, 0, 1, 5, 9]),
    spare_window_pages=st.sampled_from([0, 3, 50]),
    states=st.sampled_from([0, 0, 3, 5, 30]),
    small=st.none() | small_models,
    has_coarse_copy=st.booleans(),
)
def test_any_load_gives_each_request_its_own_reply_and_leaks_no_page(
    script, page_size, capacity, max_sequences, spare_draws, spare_rows, threshold, spare_window_pages, small, **more
):
    max_rows = max_sequences + spare_draws + spare_rows
    context = min(capacity, 44)
    synchronous = more["steps_in_flight"] == 1
    more["has_coarse_copy"] &= synchronous
    runner = FakeRunner(
        draft_runner=small and FakeRunner(window_pages=small["window"] and small["pages"], **small),
        branches=synchronous and not more["states"],
        context=context,
        pages=capacity // page_size,
        page_size=page_size,
        max_sequences=max_sequences,
        max_draws=max_sequences + spare_draws,
        max_rows=max_rows,
        window_pages=more["window"] and -(-(more["window"] + max_rows) // page_size) + 1 + spare_window_pages,
        **more,
    )
    driver = Driver(runner, threshold=threshold)
    sent, aborted = {}, set()
    for request, turns, abort in script:
        sent[driver.add(request)] = request
        if abort in sent:
            driver.abort(abort)
            aborted.add(abort)
        for _ in range(turns):
            driver.engine.turn()
            check_holdings(driver.engine)
    driver.finish()

    check_holdings(driver.engine)
    assert (driver.stats.running, driver.stats.waiting, driver.stats.cache_usage) == (0, 0, 0)
    for id, request in sent.items():
        reply, expected = driver.replies[id], alone(request, context)
        if id in aborted:
            assert reply.tokens == expected.tokens[: len(reply.tokens)]
        else:
            assert reply == expected


def test_pages_running_out_preempts():
    batch = [Request(count(10, seed), 40, Sampling(seed)) for seed in range(4)]
    driver = Driver(FakeRunner(pages=20, page_size=4, context=80))
    assert driver.run(batch) == [alone(request) for request in batch]
    assert driver.stats.preemptions > 0


@pytest.mark.parametrize("steps_in_flight", [1, 2])
def test_drafts_save_steps(steps_in_flight):
    request = Request(count(60), 300, logit_bias={})
    driver = Driver(FakeRunner(steps_in_flight=steps_in_flight), threshold=0.1)
    assert driver.run([request]) == [alone(request)]
    assert driver.stats.drafted > driver.stats.accepted > 20
    assert driver.stats.steps <= 303 - driver.stats.accepted


def test_a_prefix_shared_by_requests_that_arrive_together_is_computed_once():
    runner = FakeRunner(max_rows=128, max_draws=128, max_sequences=16)
    replies = Driver(runner).run([Request(count(320) + [choice] * 3, 1) for choice in range(6)])
    assert runner.rows == 320 + 6 * 3
    assert [reply.cached_tokens for reply in replies] == [0] + [320] * 5


def test_a_later_turn_reuses_the_earlier_reply():
    driver = Driver(FakeRunner())
    [first] = driver.run([Request(count(30), 35)])
    assert driver.run([Request(count(30) + first.tokens + [1, 2], 1)])[0].cached_tokens == 64


def test_sliding_layers_give_back_their_pages_and_still_share_a_prefix():
    driver = Driver(FakeRunner(window=40, window_pages=12, max_rows=64, max_draws=64, max_sequences=4))
    request = Request(count(1000), 500)
    [first] = driver.run([request])
    assert (first, driver.stats.preemptions) == (alone(request), 0)
    assert driver.run([Request(count(1000) + first.tokens + [1], 1)])[0].cached_tokens == 1488


@pytest.mark.parametrize("steps_in_flight", [1, 2])
def test_recurrent_layers_resume_from_snapshots(steps_in_flight):
    driver = Driver(FakeRunner(states=8, steps_in_flight=steps_in_flight), threshold=1)
    [first] = driver.run([Request(count(100), 200)])
    later = [count(100) + first.tokens + [1], count(98) + [5] * 40, count(50) + [5] * 40, count(50) + [4] * 40]
    # After the reply; before the prompt's end; where no snapshot was; and where the one before left one.
    assert [driver.run([Request(prompt, 1)])[0].cached_tokens for prompt in later] == [288, 80, 0, 48]


def test_an_encoders_prompts_are_read_whole_and_never_cached():
    runner = FakeRunner(task="embed", whole_prompts=True, max_rows=256, max_draws=256, context=256)
    submit, spans = runner.submit, []
    runner.submit = lambda step: spans.extend(step) or submit(step)
    lengths = [100, 100, 256, 100, 3]
    Driver(runner).run([Request(count(length), 0, call=0) for length in lengths])
    assert [(span.start, len(span.tokens)) for span in spans] == [(0, length) for length in lengths]


def test_cached_pages_belong_to_one_tenant_and_salt():
    driver = Driver(FakeRunner())
    scopes = [("a", ""), ("b", ""), ("a", "salt"), ("", "a"), ("a", "")]
    replies = [driver.run([Request(count(40), 1, tenant=tenant, cache_salt=salt)])[0] for tenant, salt in scopes]
    assert [reply.cached_tokens for reply in replies] == [0, 0, 0, 0, 32]


@pytest.mark.parametrize("limits", [{}, {"max_sequences": 8}, {"pages": 64, "context": 1024}])
@pytest.mark.parametrize("backlog", [8, 200])
def test_a_backlog_delays_another_tenant_by_a_step_or_two(limits, backlog):
    driver = Driver(FakeRunner(max_rows=256, max_draws=256, **limits))
    for index in range(backlog):
        driver.add(Request(count(100), 500, tenant="greedy", cache_salt=str(index)))
    for _ in range(12):
        driver.engine.turn()
    late = driver.add(Request(count(20), 5, tenant="modest"))
    for _ in range(3):
        driver.engine.turn()
    assert driver.replies[late].tokens


def test_an_abort_frees_pages_within_two_steps():
    driver = Driver(FakeRunner(steps_in_flight=2), threshold=1)
    id = driver.add(Request(count(100), 1000))
    for _ in range(8):
        driver.engine.turn()
    assert driver.stats.cache_usage > 0
    driver.abort(id)
    driver.engine.turn()
    assert (driver.stats.running, driver.stats.cache_usage) == (0, 0)


@pytest.mark.parametrize("delivered", [1, 7, 20])
def test_a_resumed_request_carries_on_where_it_was(delivered):
    request = Request(count(9), 20, frequency_penalty=0.3, stop_ids=[2], min_tokens=20)
    whole = alone(request).tokens
    [rest] = Driver(FakeRunner()).run([replace(request, resumed=whole[:delivered])])
    assert (rest.tokens, rest.finish) == (whole[delivered:], "length")

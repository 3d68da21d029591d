"""The size of a step follows the time that steps take. The times here are made up, not measured."""

import math
from dataclasses import replace

import pytest

from nextok.engine.drafts.outlook import Outlook
from nextok.engine.pace import Pace
from nextok_model.options import Routing
from tests.engine.fake_runner import INFO


def after_prompts(seconds_per_work, pace=None, steps=30, **info):
    pace = pace or Pace(replace(INFO, max_rows=1 << 20, **info))
    for _ in range(steps):
        work = pace.prompt_work(0)
        pace.observe(work, work * seconds_per_work)
    return pace


@pytest.mark.parametrize("seconds_per_work", [1e-3, 1e-5])
def test_steps_settle_at_their_target_times(seconds_per_work):
    pace = after_prompts(seconds_per_work)
    assert pace.prompt_work(0) * seconds_per_work == pytest.approx(0.3, rel=0.01)
    assert (pace.prompt_work(1) + 1) * seconds_per_work == pytest.approx(0.1, rel=0.01)


def test_a_machine_that_slows_down_gets_smaller_steps():
    assert after_prompts(1e-3, after_prompts(1e-5)).prompt_work(0) == pytest.approx(300, rel=0.01)


def test_one_odd_step_moves_the_estimate_only_a_little():
    assert 1500 < after_prompts(1.0, after_prompts(1e-4), steps=1).prompt_work(0) < 3000
    assert 3000 < after_prompts(1e-9, after_prompts(1e-4), steps=1).prompt_work(0) < 8000


def test_small_steps_that_wait_for_memory_do_not_count_as_slow():
    pace = after_prompts(1e-4)
    before = pace.prompt_work(0)
    pace.observe(work=1, seconds=0.01)
    assert pace.prompt_work(0) == before


def outlook(streams, pace, reading=0.01):
    work = streams * pace.work(0, 1, 1)
    seconds = math.hypot(reading, work * 1e-4)
    pace.observe(work, seconds)
    pace.observe_decoding(streams, work, seconds, drafting=0, produced=streams)
    return Outlook(pace, streams, streams, work)


def test_drafts_pay_for_one_stream_and_not_for_a_full_batch():
    assert outlook(1, after_prompts(1e-4)).threshold(1.2) < 0.05
    assert outlook(600, after_prompts(1e-4)).threshold(1.2) > 0.95


def test_a_row_costs_the_experts_that_it_adds():
    pace = after_prompts(1e-4, routing=Routing(routed=0.6, chosen=1 / 16))
    assert outlook(1, pace).threshold(1.2) == pytest.approx(0.6 * 15 / 16, abs=0.01)


def test_a_first_prompt_of_one_token_does_not_rule_out_drafts():
    pace = Pace(INFO)
    for _ in range(5):
        first = outlook(1, pace)
    assert first.threshold(1.2) < 0.05


@pytest.mark.parametrize(("step", "longest"), [(0.01, 0.28), (0.2, 0.6)])
def test_drafts_draw_a_step_out_only_so_far(step, longest):
    alone = outlook(1, after_prompts(1e-4), reading=step)
    assert alone.price(0.95 * (longest - step)) < math.inf
    assert alone.price(1.05 * (longest - step)) == math.inf

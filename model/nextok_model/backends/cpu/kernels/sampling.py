"""Sampling as `nextok_model.sampler` defines it, in a few vector passes over the logits and without a sort."""

import math
from typing import NamedTuple

import numpy as np

from nextok_model.backends.cpu.device import LANES
from nextok_model.backends.cpu.jit.compiler import inline
from nextok_model.backends.cpu.jit.pointers import Words, read, view, zeros
from nextok_model.backends.cpu.jit.scratch import OneRow, carve, lay_out
from nextok_model.backends.cpu.jit.vectors import (
    LOG2_E,
    Vector,
    exp2,
    lane,
    lane_numbers,
    largest,
    load,
    maximum,
    minimum,
    reinterpret,
    splat,
    store,
    to_bits,
    to_floats,
    total,
    where,
)
from nextok_model.backends.cpu.kernels.rowwise import Rows, row_of
from nextok_model.batch import MASK_BITS, SETTINGS_WORDS, Draws, Floats, Integers, Samples, setting_word
from nextok_model.integers import ceil_div
from nextok_model.sampler import HASH_ROUND, NOISE_LIMIT, NOISE_SCALE
from nextok_model.step import MAX_TOP_LOGPROBS

_KEY = setting_word("key")
_TEMPERATURE = setting_word("temperature")
_TOP_P = setting_word("top_p")
_MIN_P = setting_word("min_p")
_TOP_K = setting_word("top_k")
_TARGET = setting_word("target")
_LOGPROBS = setting_word("logprobs")
_LOGPROB_SCALE = setting_word("logprob_scale")
_MASK = setting_word("mask")
_EDIT_START = setting_word("edit_start")
_EDIT_END = setting_word("edit_end")

_ONE_AS_BITS = int(np.float32(1).view(np.int32))
_JUST_UNDER_ONE = 1 - 2.0**-23  # a floor excludes what equals it, and min_p does not
_MARGIN = 0.999  # for rounding, in the test of whether a token could win


class Sample(NamedTuple):
    """Room for a `Draws` and for its `Samples`."""

    logits: Rows
    width: int
    vocabulary: int
    settings: Integers
    masks: Integers
    mask_words: int
    edit_ids: Integers
    edit_penalty: Floats
    edit_shift: Floats
    tokens: Integers
    runners_up: Integers
    leads: Floats
    logprobs: Floats
    top_tokens: Integers  # [draws, MAX_TOP_LOGPROBS], like the next
    top_logprobs: Floats
    scratch: Words  # OneRow

    @staticmethod
    def empty(logits: Rows, width: int, vocabulary: int, draws: int) -> "Sample":
        mask_words = ceil_div(vocabulary, MASK_BITS)
        return Sample(
            logits=logits,
            width=width,
            vocabulary=vocabulary,
            settings=zeros(draws * SETTINGS_WORDS, np.int32),
            masks=zeros(draws * mask_words, np.int32),
            mask_words=mask_words,
            edit_ids=zeros(draws * vocabulary, np.int32),
            edit_penalty=zeros(draws * vocabulary, np.float32),
            edit_shift=zeros(draws * vocabulary, np.float32),
            tokens=zeros(draws, np.int32),
            runners_up=zeros(draws, np.int32),
            leads=zeros(draws, np.float32),
            logprobs=zeros(draws, np.float32),
            top_tokens=zeros(draws * MAX_TOP_LOGPROBS, np.int32).reshape(draws, -1),
            top_logprobs=zeros(draws * MAX_TOP_LOGPROBS, np.float32).reshape(draws, -1),
            scratch=lay_out(OneRow, row=vocabulary),
        )

    def set(self, draws: Draws) -> None:
        settings = draws.settings.view(np.int32)
        self.settings[: len(settings)] = settings
        self.masks[: draws.masks.size] = draws.masks.ravel()
        if edits := len(draws.edit_ids):
            self.edit_ids[:edits] = draws.edit_ids
            self.edit_penalty[:edits] = draws.edit_penalty
            self.edit_shift[:edits] = draws.edit_shift

    def samples(self, draws: int) -> Samples:
        top = self.top_tokens[:draws], self.top_logprobs[:draws]
        return Samples(self.tokens[:draws], self.logprobs[:draws], *top, (self.runners_up[:draws], self.leads[:draws]))


@inline
def _first(logits: Floats, index: int, count: int) -> Vector:
    """A vector of the first `count` logits; lanes past them are -inf."""
    return where(lane_numbers() < count - index, load(logits, index), -np.inf)


@inline
def _peak(logits: Floats, count: int) -> float:
    peak = splat(-np.inf)
    for index in range(0, count, LANES):
        peak = maximum(_first(logits, index, count), peak)
    return float(largest(peak))


@inline
def _above(weights: Floats, count: int, floor: float) -> tuple[int, float]:
    """How many weights exceed `floor`, and their sum."""
    number = splat(0)
    mass = splat(0.0)
    for index in range(0, count, LANES):
        part = load(weights, index)
        number += where(part > floor, splat(1), 0)
        mass += where(part > floor, part, 0.0)
    return total(number), total(mass)


@inline
def _top_k_floor(weights: Floats, count: int, top_k: int) -> float:
    """A floor that the `top_k` largest weights exceed, and no others but their ties. Positive floats are ordered as
    their bits are, so this bisects the bits."""
    low = 0
    high = _ONE_AS_BITS
    while high - low > 1:
        middle = (low + high) // 2
        number, _ = _above(weights, count, lane(reinterpret(splat(middle)), 0))
        if number >= top_k:
            low = middle
        if number <= top_k:
            high = middle
    return float(lane(reinterpret(splat(low)), 0))


@inline
def _race(weights: Floats, count: int, floor: float, key: Integers) -> tuple[int, int, float]:
    """Among the tokens whose weight exceeds `floor`, the two with the shortest waits, and the log of their ratio."""
    winner = runner_up = 0
    best = 0.0  # the winner's weight over its wait at rate 1
    second = 0.0
    for index in range(0, count, LANES):
        part = load(weights, index)
        if not to_bits(part > floor):
            continue
        bits = lane_numbers() + index
        for word in range(2):
            bits ^= key[word]
            for shift, multiplier in HASH_ROUND:
                bits = (bits ^ bits >> shift) * multiplier
        noise = minimum(to_floats(bits >> 1 | 1) * NOISE_SCALE, NOISE_LIMIT)
        # A wait is never shorter than its noise, so only a handful of tokens need the logarithm.
        hopeful = to_bits((part > floor) & (part >= noise * (second * _MARGIN)))
        if hopeful:
            for offset in range(LANES):
                if hopeful >> offset & 1:
                    speed = lane(part, offset) / -math.log1p(-float(lane(noise, offset)))
                    if speed > best:
                        runner_up = winner
                        second = best
                        winner = index + offset
                        best = speed
                    elif speed > second:
                        runner_up = index + offset
                        second = speed
    return winner, runner_up, math.log(best / second)


@inline
def _edit(job: Sample, logits: Floats, settings: Integers, scores: Floats) -> None:
    """scores = the logits, with a draw's mask and edits applied"""
    mask = view(job.masks[settings[_MASK] * job.mask_words :], np.uint16)  # a vector's worth at a time
    for index in range(0, job.vocabulary, LANES):
        part = _first(logits, index, job.vocabulary)
        if settings[_MASK] >= 0:
            part = where((splat(mask[index // LANES]) >> lane_numbers() & 1) > 0, part, -np.inf)
        store(scores, index, part)
    for edit in range(settings[_EDIT_START], settings[_EDIT_END]):
        token = job.edit_ids[edit]
        penalty = job.edit_penalty[edit]
        penalised = scores[token] / penalty if scores[token] > 0 else scores[token] * penalty
        scores[token] = penalised + job.edit_shift[edit]


@inline
def _find(scores: Floats, count: int, peak: float) -> int:
    """The first token with the highest score."""
    index = 0
    while index < count and not to_bits(load(scores, index) >= peak):
        index += LANES
    for token in range(index, count):
        if scores[token] == peak:
            return token
    return 0  # every logit is NaN


@inline
def _choose(scores: Floats, count: int, settings: Integers) -> tuple[int, int, float]:
    """The token, the runner-up and the lead. The scores are overwritten."""
    numbers = view(settings, np.float32)
    peak = _peak(scores, count)
    if numbers[_TEMPERATURE] == 0:
        winner = _find(scores, count, peak)
        scores[winner] = -np.inf
        second = _peak(scores, count)
        return winner, _find(scores, count, second), peak - second

    weights = scores
    sums = splat(0.0)
    for index in range(0, count, LANES):
        part = exp2((load(scores, index) - peak) * (LOG2_E / numbers[_TEMPERATURE]))
        store(weights, index, part)
        sums += part
    whole = total(sums)
    floor = 0.0
    if settings[_TOP_K]:
        floor = _top_k_floor(weights, count, settings[_TOP_K])
        _, whole = _above(weights, count, floor)
    floor = max(floor, numbers[_MIN_P] * _JUST_UNDER_ONE)
    # The winner among more tokens than top_p keeps is also the winner among those, if it is one of them.
    while True:
        winner, runner_up, lead = _race(weights, count, floor, settings[_KEY:])
        lead *= numbers[_TEMPERATURE]
        if numbers[_TOP_P] >= 1 or weights[winner] <= floor:
            return winner, runner_up, lead
        floor = weights[winner]
        if _above(weights, count, floor)[1] < numbers[_TOP_P] * whole:
            return winner, runner_up, lead


@inline
def _logprob(logit: float, peak: float, log_total: float, scale: float) -> float:
    if scale == 1:
        return logit - (peak + log_total)
    return (logit - peak) * scale - log_total  # the peak goes first, or a large scale would swamp the total


@inline
def _report(job: Sample, logits: Floats, draw: int, wanted: int, scale: float) -> None:
    peak = _peak(logits, job.width)
    sums = splat(0.0)
    for index in range(0, job.width, LANES):
        sums += exp2((_first(logits, index, job.width) - peak) * (LOG2_E * scale))
    log_total = math.log(total(sums))
    job.logprobs[draw] = _logprob(logits[job.tokens[draw]], peak, log_total, scale)
    if not wanted:
        return
    tokens = job.top_tokens[draw * MAX_TOP_LOGPROBS :]
    values = job.top_logprobs[draw * MAX_TOP_LOGPROBS :]
    for rank in range(wanted):
        tokens[rank] = 0
        values[rank] = -np.inf
    for index in range(0, job.vocabulary, LANES):
        if to_bits(load(logits, index) > values[wanted - 1]):
            for token in range(index, min(index + LANES, job.vocabulary)):
                rank = wanted
                while rank and logits[token] > values[rank - 1]:
                    if rank < wanted:
                        tokens[rank] = tokens[rank - 1]
                        values[rank] = values[rank - 1]
                    rank -= 1
                if rank < wanted:
                    tokens[rank] = token
                    values[rank] = logits[token]
    for rank in range(wanted):
        values[rank] = _logprob(values[rank], peak, log_total, scale)


def sample(record: int, draw: int, draws: int, scratch: int) -> None:
    job = read(Sample, record)
    logits = row_of(job.logits, draw)
    settings = job.settings[draw * SETTINGS_WORDS :]
    if settings[_TARGET] >= 0:
        job.tokens[draw] = settings[_TARGET]
    else:
        scores = carve(OneRow, job.scratch, scratch).row
        _edit(job, logits, settings, scores)
        job.tokens[draw], job.runners_up[draw], job.leads[draw] = _choose(scores, job.vocabulary, settings)
    if settings[_LOGPROBS] >= 0:
        _report(job, logits, draw, settings[_LOGPROBS], view(settings, np.float32)[_LOGPROB_SCALE])

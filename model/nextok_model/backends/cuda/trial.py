"""The start-up check: one short prompt, through the kernels and through the reference back end."""

from __future__ import annotations

from array import array
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from nextok_model import sampler
from nextok_model.backends import Setup
from nextok_model.backends.reference import ReferenceBackend
from nextok_model.batch import Batch, Draws
from nextok_model.step import Draw, Edits, Sampling, Span

if TYPE_CHECKING:
    from nextok_model.backends.cuda.backend import CudaBackend

_TOKENS, _DRAWS = 272, 8  # long enough for attention to need two lanes
# How far logits may be from float32's, relative to their spread. Unrelated logits are 1.4 apart.
_TOLERANCE = {None: 0.1, "int8": 0.15, "fp8": 0.4}


class Trial:
    def __init__(self, setup: Setup, page_size: int) -> None:
        self._setup, self._page_size = setup, page_size
        tokens = np.random.default_rng(0).integers(setup.vocabulary, size=min(_TOKENS, setup.context)).tolist()
        edits = Edits(np.array([0], np.int32), np.array([1.5], np.float32), np.array([2.0], np.float32))
        draws = [
            Draw(Sampling(temperature=0), logprobs=2),
            Draw(Sampling(top_p=0.5), edits=edits),
            Draw(Sampling(top_k=20, min_p=0.1)),
        ]
        draws = (draws + [Draw(Sampling())] * _DRAWS)[: min(_DRAWS, len(tokens))]
        self._prompt = Span(tokens, 0, array("i", range(len(tokens))), draws)

    def find_fault(self, backend: CudaBackend, buckets: list[int]) -> str | None:
        """What is wrong with the kernels, if anything. Leaves the back end with a small cache."""
        prompt, vocabulary = self._prompt, self._setup.vocabulary
        backend.allocate(-(-len(prompt.tokens) // self._page_size))
        backend.forward(Batch.of([prompt], self._page_size))
        draws = Draws.of([prompt], vocabulary)
        samples, logits = backend.sample(draws)(), backend.logits

        expected = self._reference_logits(backend.device)
        distance = float((logits - expected).std(1).mean() / expected.std(1).mean())
        if not distance <= (tolerance := _TOLERANCE[self._setup.options.quantize]):
            return f"their logits are {distance:.2f} from the reference back end's, where {tolerance} is allowed"
        wanted = sampler.sample(logits, draws, vocabulary)
        if (samples.tokens != wanted.tokens).any() or not abs(samples.logprobs[0] - wanted.logprobs[0]) < 1e-3:
            return "they sample differently from the reference back end"

        start = len(prompt.tokens) - len(prompt.draws)
        ending = Batch.of([replace(prompt, tokens=prompt.tokens[start:], start=start)], self._page_size)
        for bucket in buckets:
            backend.forward(ending, bucket)
            if not torch.equal(backend.logits, logits):
                return f"a token's logits change in a step of {bucket} rows"
        return None

    def _reference_logits(self, device: str) -> Tensor:
        options = replace(self._setup.options, dtype="float32", quantize=None)
        setup = replace(self._setup, options=options, context=len(self._prompt.tokens))
        reference = ReferenceBackend(setup, device, keep_weights=False)
        reference.allocate(-(-setup.context // reference.page_size))
        reference.forward(Batch.of([self._prompt], reference.page_size))
        return reference.logits

"""The start-up check: one short prompt, through the kernels and through the reference back end."""

from __future__ import annotations

from array import array
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from nextok_model import ops, sampler
from nextok_model.backends import Setup
from nextok_model.backends.cuda.matrices import GROUP, PIECE, round_int8
from nextok_model.backends.reference import ReferenceBackend
from nextok_model.batch import Batch, Draws
from nextok_model.checkpoint.weights import Weight
from nextok_model.options import Caches
from nextok_model.step import Draw, Edits, Sampling, Span

if TYPE_CHECKING:
    from nextok_model.backends.cuda.backend import CudaBackend

_TOKENS, _DRAWS = 272, 8  # long enough for attention to need two lanes
# How far logits may be from the reference's, relative to their spread: several times what the rounding of
# activations does to real models, and well short of the distance to another token's logits.
_TOLERANCE = {None: 0.15, "int8": 0.15, "fp8": 0.45}


class Trial:
    def __init__(self, setup: Setup, page_size: int, dtype: torch.dtype) -> None:
        self._setup, self._page_size, self._dtype = setup, page_size, dtype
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
        backend.allocate(Caches(-(-len(prompt.tokens) // self._page_size)))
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
        """In float32, but with matrices rounded as ours are: how much that changes depends on the model."""
        remade: dict[ops.Value, ops.Value] = {}
        for value in ops.in_order(self._setup.logits):
            changes: dict[str, Any] = {name: remade[source] for name, source in value.inputs.items()}
            if isinstance(value, ops.Linear):
                changes["weight"] = replace(value.weight, read=partial(self._rounded, value.weight, device))
            remade[value] = replace(value, **changes)
        options = replace(self._setup.options, dtype="float32", quantize=None)
        setup = replace(self._setup, logits=remade[self._setup.logits], options=options, context=_TOKENS)
        reference = ReferenceBackend(setup, device, keep_weights=False)
        reference.allocate(Caches(-(-setup.context // reference.page_size)))
        reference.forward(Batch.of([self._prompt], reference.page_size))
        return reference.logits

    def _rounded(self, weight: Weight, device: str) -> Tensor:
        matrix = weight.read().to(device)
        if self._setup.options.quantize != "int8":
            return matrix.to(self._dtype)
        rounded = torch.empty_like(matrix, dtype=self._dtype)
        for rows, out in zip(matrix.split(PIECE), rounded.split(PIECE), strict=True):
            values, scales = round_int8(rows.float(), self._dtype)
            out.copy_(values * scales.T.repeat_interleave(GROUP, 1)[:, : rows.shape[1]])
        return rounded

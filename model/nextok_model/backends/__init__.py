"""Back ends replay a model's graphs. Each owns the layout of its weights, and of what is inside a cache's region."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor

from nextok_model.batch import Batch, Draws, Samples
from nextok_model.checkpoint.digest import WeightsDigest
from nextok_model.graph.model import RESULT, Model
from nextok_model.graph.ops import Attention
from nextok_model.graph.plan import Plan, plan
from nextok_model.options import Caches, ModelOptions


@dataclass(frozen=True)
class Setup:
    """What a back end is built from."""

    model: Model
    options: ModelOptions
    context: int  # no position reaches this, and every window is shorter
    vocabulary: int  # how many of the result's numbers are sampled from
    max_draws: int  # and the most spans in a step
    note: Callable[[str], None]  # tells the operator about slow work, or about a choice made for them
    checkpoint: WeightsDigest | None = None  # None for a model that came from no files
    drafts_for: "Backend | None" = None  # the two take turns

    @cached_property
    def plans(self) -> list[Plan]:
        return [plan(graph) for graph in self.model.graphs]

    @property
    def least_rows(self) -> int:
        """A step must be able to hold this many."""
        whole_prompts = any(graph.whole_prompts for graph in self.model.graphs)
        return max(self.max_draws, self.context if whole_prompts else 0)

    @property
    def dtype(self) -> torch.dtype:
        """The type that the operator asked for, or else the checkpoint's."""
        return self.model.stored_dtype if self.options.dtype == "auto" else getattr(torch, self.options.dtype)


class Backend(Protocol):
    name: str
    device: str
    precision: str
    processor: str  # with the three above, everything about this back end that decides a result's bits
    page_size: int  # tokens
    cache_bytes: Caches
    max_rows: int  # at least `Setup.least_rows`
    steps_in_flight: int
    has_coarse_copy: bool  # as in `ModelInfo`
    takes_branches: bool  # it heeds `Batch.forks`

    def cache_budget(self) -> int:
        """The bytes that the cache may take if the operator has not said."""

    def allocate(self, units: Caches) -> None:
        """Make the cache. Called once, before any step."""

    def forward(self, batch: Batch) -> None:
        """Begin a step of the batch's graph. Every row's key and value is cached before any is read, so one span may
        read another's."""

    def sample(self, draws: Draws) -> Callable[[], Samples]:
        """Finish a step of the main graph. The result waits for it; its arrays last until the next step is begun."""

    def output(self, name: str = RESULT) -> Tensor:
        """Wait for the latest step, and give [rows or draws, width] on the host. It lasts until the next is begun."""

    def inspect(self, attention: Attention, pages: list[int]) -> tuple[Tensor, Tensor]:
        """After a batch with `inspect`: its last row's queries [heads, size], as attention saw them, and the keys
        in these pages [positions, key heads, size]."""

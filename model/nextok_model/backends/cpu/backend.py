"""A step on the CPU: a few copies, one call that runs a whole graph, and one that samples."""

from collections.abc import Callable

import torch

from nextok_model import machine, memory_limits
from nextok_model.backends import Setup
from nextok_model.backends.cpu.caches import CacheMemory
from nextok_model.backends.cpu.device import HOST
from nextok_model.backends.cpu.footprint import check_fit
from nextok_model.backends.cpu.jit.kernel_cache import KernelCache
from nextok_model.backends.cpu.kernels import sampling
from nextok_model.backends.cpu.kernels.product import ROW_BLOCK
from nextok_model.backends.cpu.kernels.tiles import PAGE
from nextok_model.backends.cpu.packing import PackedWeights, Recipes
from nextok_model.backends.cpu.program import Program
from nextok_model.backends.cpu.team import Instructions, Team
from nextok_model.backends.cpu.weight_store import load_packed
from nextok_model.batch import Batch, Draws, Samples
from nextok_model.graph import ops
from nextok_model.graph.model import MAIN, RESULT
from nextok_model.options import Caches

_USUAL_ROWS = 4 * ROW_BLOCK


class CpuBackend:
    name = "cpu"
    device = "cpu"
    processor = HOST.name
    page_size = PAGE
    steps_in_flight = 1
    takes_branches = True

    def __init__(self, setup: Setup) -> None:
        self.max_rows = max(_USUAL_ROWS, setup.least_rows)
        threads = setup.options.threads or machine.usable_cores()
        self._caches = CacheMemory(setup.plans)
        self.cache_bytes = self._caches.unit_bytes
        recipes = Recipes(setup, setup.options.quantize)
        self.precision = recipes.precision
        self.weight_bytes = sum(recipe.size for recipe in recipes.matrices)
        self.has_coarse_copy = any(recipe.form.has_coarse_copy for recipe in recipes.matrices)
        check_fit(setup, recipes, self.max_rows, threads)
        if KernelCache.is_empty():
            setup.note(f"Compiling kernels for {HOST.name}, which only the first start needs")

        packed = load_packed(setup, recipes.all, threads)
        self._mapped_bytes = self.weight_bytes if packed.mapped else 0
        weights = PackedWeights(recipes, packed.parts)
        self._programs = {
            plan.graph.name: Program(setup, plan, weights, self._caches, threads, self.max_rows) for plan in setup.plans
        }
        self._latest = main = self._programs[MAIN]
        self._staged: Instructions | None = None  # for a batch that the latest program has not run
        self._sampler = sampling.Sample.empty(main.result, setup.model.result.width, setup.vocabulary, setup.max_draws)
        self._sampling = Instructions()
        self._sampling.add(sampling.sample, self._sampler, main.tasks.drawn_rows.count)
        repertoire = [self._sampling, *(program.instructions for program in self._programs.values())]
        if isinstance(served := setup.drafts_for, CpuBackend):  # a second team would spin on the first one's cores
            self._team: Team = Team(threads, repertoire + served._team.repertoire)
            served._team = self._team
        else:
            self._team = Team(threads, repertoire)
        if failure := KernelCache.failure:
            place = f"{KernelCache.cache_path} ({failure.strerror})"
            setup.note(f"Cannot keep the kernels in {place}, so each start compiles them; set NEXTOK_CACHE_DIR")

    def cache_budget(self) -> int:
        return min(machine.free_memory() - self._mapped_bytes, memory_limits.room()) // 2

    def allocate(self, units: Caches) -> None:
        self._caches.allocate(units)

    def forward(self, batch: Batch) -> None:
        """Only staged: the host's cores are the device's, so nothing is gained by starting before it is waited for."""
        self._latest = self._programs[batch.graph]
        self._latest.set(batch)
        self._staged = self._latest.coarse_instructions if batch.coarse else self._latest.instructions

    def sample(self, draws: Draws) -> Callable[[], Samples]:
        self._sampler.set(draws)

        def wait() -> Samples:
            self._run_staged()
            self._team.run(self._sampling)
            return self._sampler.samples(len(draws.settings))

        return wait

    def output(self, name: str = RESULT) -> torch.Tensor:
        self._run_staged()
        return torch.from_numpy(self._latest.output(name))

    def inspect(self, attention: ops.Attention, pages: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        queries = self._latest.last_queries[attention].reshape(attention.heads, -1)
        return torch.from_numpy(queries), torch.from_numpy(self._caches.keys(attention.cache, pages))

    def _run_staged(self) -> None:
        if self._staged:
            self._team.run(self._staged)
            self._staged = None

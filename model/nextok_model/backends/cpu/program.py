"""One graph's plan as instructions for the team."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextok_model.backends import Setup
from nextok_model.backends.cpu.caches import CacheMemory
from nextok_model.backends.cpu.device import LANES
from nextok_model.backends.cpu.formats import OUTPUT_BLOCK, row_stride
from nextok_model.backends.cpu.jit.pointers import Words, zeros
from nextok_model.backends.cpu.jit.scratch import OneRow, lay_out
from nextok_model.backends.cpu.jit.vectors import LOG2_E
from nextok_model.backends.cpu.kernels import attention, experts, matrix, pages, product, recurrence, rowwise
from nextok_model.backends.cpu.kernels.matrix import PackedMatrix
from nextok_model.backends.cpu.kernels.product_inputs import (
    IGNORES_MEANS,
    LEARNS_MEANS,
    SUBTRACTS_MEANS,
    Division,
    Inputs,
    Means,
    Rounded,
    rounded_lengths,
)
from nextok_model.backends.cpu.kernels.rowwise import Destination, Rows
from nextok_model.backends.cpu.packing import PackedWeights, coarse_copy
from nextok_model.backends.cpu.tasks import RowTasks, Tasks
from nextok_model.backends.cpu.team import Instructions, Kernel
from nextok_model.batch import Batch, Floats
from nextok_model.checkpoint.weights import Weight
from nextok_model.graph import ops
from nextok_model.graph.caches import pool_of
from nextok_model.graph.model import RESULT
from nextok_model.graph.plan import Plan
from nextok_model.graph.stages import Attend, Buffer, Combine, Lookup, Pick, Project, Recur, Rotate, Route, Stage, Store

_COARSE_REACH = 1024  # positions; in a long conversation, the cache would otherwise outweigh the top planes
_NO_MEANS = Means(IGNORES_MEANS, zeros(0, np.float32), zeros(0, np.float32))


class Program:
    def __init__(
        self, setup: Setup, plan: Plan, weights: PackedWeights, caches: CacheMemory, threads: int, max_rows: int
    ) -> None:
        self._context = setup.context
        self._plan = plan
        self._weights = weights
        self._caches = caches
        self._max_rows = max_rows
        self._work: dict[Hashable, NDArray[Any]] = {}
        self.tasks = Tasks(setup, plan.graph, threads, max_rows)
        self.last_queries: dict[ops.Attention, Floats] = {}
        self.instructions = Instructions()
        self.coarse_instructions = Instructions()  # the same, with only the top plane of each matrix
        for stage in plan.stages:
            self._lower(stage)

    def set(self, batch: Batch) -> None:
        self.tasks.set(batch)
        for name, numbers in batch.inputs.items():
            self._filled(self._plan.inputs[name])[:] = numbers

    def output(self, name: str) -> Floats:
        return self._filled(self._plan.outputs[name])

    @property
    def result(self) -> Rows:
        """Where the main graph leaves its logits."""
        return self._rows(self._plan.outputs[RESULT])

    def _add(self, kernel: Kernel, record: tuple[Any, ...], count: Words, tasks_each: int = 1) -> None:
        for instructions in (self.instructions, self.coarse_instructions):
            instructions.add(kernel, record, count, tasks_each)

    def _rows(self, buffer: Buffer) -> Rows:
        return self._work_rows(buffer.slot, self._max_rows, buffer.width)

    def _filled(self, buffer: Buffer) -> Floats:
        """[this step's rows, width]"""
        rows = self._rows(buffer)
        return rows.numbers.reshape(-1, rows.stride)[: self._row_tasks(buffer.drawn).count[0], : buffer.width]

    def _row_tasks(self, drawn: bool) -> RowTasks:
        return self.tasks.drawn_rows if drawn else self.tasks.all_rows

    def _work_array(self, name: Hashable, length: int, dtype: type[np.generic] = np.float32) -> NDArray[Any]:
        """Instructions run one at a time, so all those that ask for the same array get the same memory."""
        if (name, length) not in self._work:
            self._work[name, length] = zeros(length, dtype)
        return self._work[name, length]

    def _work_rows(self, name: Hashable, count: int, width: int) -> Rows:
        return Rows(self._work_array(name, count * row_stride(width)), row_stride(width))

    def _destination(self, stage: Lookup | Project | Combine | Route) -> Destination:
        residual = self._rows(stage.residual or stage.out).numbers
        return Destination(*self._rows(stage.out), residual, bool(stage.residual))

    def _padded(self, weight: Weight | None, length: int) -> Floats:
        """A vector, and then zeros; all zeros for one that is absent."""
        vector = zeros(length, np.float32)
        if weight:
            vector[: weight.shape[0]] = self._weights.floats(weight)
        return vector

    def _norm(self, norm: ops.Norm | None, width: int, balance: Floats | float = 1.0) -> rowwise.Norm:
        """`balance` is that of the matrix which the norm feeds."""
        if not norm:
            nothing = zeros(0, np.float32)
            return rowwise.Norm(rowwise.NO_NORM, width, 0.0, nothing, nothing)
        gain, bias = (self._padded(weight, row_stride(norm.size)) for weight in (norm.weight, norm.bias))
        gain /= balance
        bias /= balance
        kind = rowwise.LAYER_NORM if norm.centered else rowwise.RMS_NORM
        return rowwise.Norm(kind, norm.size, norm.epsilon, gain, bias)

    def _lower(self, stage: Stage) -> None:
        rows = self._row_tasks(stage.drawn)
        match stage:
            case Lookup():
                self._look_up(stage, rows)
            case Project():
                self._project(stage, rows)
            case Combine():
                self._combine(stage, rows)
            case Rotate():
                self._rotate(stage, rows)
            case Store():
                size = stage.cache.head_size
                self._store(stage.cache, self._heads(stage.keys, size), self._heads(stage.values, size))
            case Attend():
                self._attend(stage)
            case Recur():
                self._recur(stage)
            case Route():
                self._route(stage, rows)
            case Pick():
                self._pick(stage, rows)

    def _look_up(self, stage: Lookup, rows: RowTasks) -> None:
        [table] = self._weights.matrices(stage)
        out = self._destination(stage)
        job = matrix.Lookup(rows.count, self.tasks.columns[stage.embed.by], table, out, lay_out(OneRow, row=out.stride))
        self._add(matrix.look_up, job, rows.tasks)

    def _pick(self, stage: Pick, rows: RowTasks) -> None:
        job = rowwise.Pick(
            draws=rows.count,
            drawn=self.tasks.drawn,
            positions=self.tasks.columns["position"],
            pooling=rowwise.POOLINGS.index(stage.pooling),
            x=self._rows(stage.x),
            out=self._rows(stage.out),
        )
        self._add(rowwise.pick, job, rows.tasks)

    def _combine(self, stage: Combine, rows: RowTasks) -> None:
        job = rowwise.Combine(
            rows=rows.count,
            width=stage.out.width,
            x=self._rows(stage.x),
            norm=self._norm(stage.norm, stage.out.width),
            activation=rowwise.ACTIVATIONS.index(stage.activation),
            factor=self._rows(stage.factor or stage.x),
            factor_width=stage.factor.width if stage.factor else 0,
            scale=stage.scale,
            out=self._destination(stage),
            scratch=lay_out(OneRow, row=stage.out.width),
        )
        self._add(rowwise.combine, job, rows.tasks)

    def _rotate(self, stage: Rotate, rows: RowTasks) -> None:
        job = rowwise.Rotate(
            rows=rows.count,
            width=stage.out.width,
            head_size=stage.rope.head_size,
            x=self._rows(stage.x),
            rotation=self.tasks.rotation(stage.rope.rotary),
            out=self._rows(stage.out),
            scratch=lay_out(OneRow, row=stage.out.width),
        )
        self._add(rowwise.rotate, job, rows.tasks)

    def _project(self, stage: Project, rows: RowTasks) -> None:
        [packed] = self._weights.matrices(stage)
        bias = zeros(packed.output_blocks * OUTPUT_BLOCK, np.float32)
        if stage.gated:
            halves = [self._padded(linear.bias, len(bias) // 2).reshape(-1, LANES) for linear in stage.linears]
            bias[:] = np.hstack(halves).ravel()
        else:
            bias[: stage.out.width] = np.hstack([self._padded(linear.bias, linear.width) for linear in stage.linears])
        norm = self._norm(stage.norm, stage.x.width, packed.balance)
        activation = rowwise.ACTIVATIONS.index(stage.activation)
        ending = product.Ending(bias, activation, stage.gated, self._destination(stage))
        self._multiply(rows.division, self._rows(stage.x), norm, packed, ending)

    def _multiply(
        self,
        division: Division,
        x: Rows,
        norm: rowwise.Norm,
        whole: PackedMatrix,
        ending: product.Ending,
        routed: bool = False,
    ) -> None:
        lines, headers = rounded_lengths(whole, len(division.sources))
        rounded = Rounded(self._work_array("lines", lines, np.uint8), self._work_array("headers", headers))
        scratch = product.scratch_for(whole)

        def add(instructions: Instructions, packed: PackedMatrix, means: Means, ending: product.Ending) -> None:
            inputs = Inputs(division, x.numbers, norm, packed, rounded, means, scratch)
            instructions.add(product.prepare, inputs, division.prepare_tasks)
            job = product.Multiply(inputs, product.tile_kernel(packed.bits), ending)
            instructions.add(product.multiply, job, division.product_tasks)

        coarse = coarse_copy(whole)
        if coarse is whole or routed:  # an expert sees too few rows to keep means of its own
            add(self.instructions, whole, _NO_MEANS, ending)
            add(self.coarse_instructions, coarse, _NO_MEANS, ending)
            return
        means = zeros(whole.groups * whole.group_size, np.float32), ending.bias.copy()
        add(self.instructions, whole, Means(LEARNS_MEANS, *means), ending)
        subtracted = Means(SUBTRACTS_MEANS, *means)
        add(self.coarse_instructions, coarse, subtracted, ending._replace(bias=subtracted.outputs))

    def _heads(
        self, x: Buffer, size: int, start: int = 0, norm: ops.Norm | None = None, rotary: ops.Rotary | None = None
    ) -> pages.Heads:
        """Those from the column `start` on."""
        rows = self._rows(x)
        return pages.Heads(Rows(rows.numbers[start:], rows.stride), self._norm(norm, size), self.tasks.rotation(rotary))

    def _store(self, cache: ops.Store, keys: pages.Heads, values: pages.Heads) -> None:
        rows = self.tasks.all_rows
        layout = pages.PageLayout.of(cache)
        job = pages.Store(
            rows=rows.count,
            keys=keys,
            values=values,
            slots=self.tasks.slots[pool_of(cache)],
            forks=self.tasks.forks[pool_of(cache)],
            layout=layout,
            region=self._caches.region(cache),
            scratch=pages.scratch_for(layout),
        )
        self._add(pages.write_cache, job, rows.tasks)
        self._add(pages.fork, job, self.tasks.fork_count)

    def _attend(self, stage: Attend) -> None:
        layer = stage.attention
        cache = layer.cache
        size = cache.head_size
        if stage.stores:
            _, key_norm, value_norm = stage.norms
            keys = self._heads(stage.x, size, layer.width, key_norm, stage.rotary)
            self._store(cache, keys, self._heads(stage.x, size, layer.width + cache.width, value_norm))
        layout = pages.PageLayout.of(cache)
        pieces = self.tasks.pieces[layer.causal]
        tally_size = attention.tally_size(layout)
        self.last_queries[layer] = zeros(layer.width, np.float32)
        job = attention.Attend(
            rows=self.tasks.all_rows.count,
            queries=self._heads(stage.x, size, 0, stage.norms[0], stage.rotary),
            group=layer.group,
            scale=layer.scale * LOG2_E,
            window=layer.window or self._context,
            reach=self._context,
            causal=layer.causal,
            layout=layout,
            region=self._caches.region(cache),
            pages=self.tasks.pages[pool_of(cache)],
            pieces=pieces.table,
            merges=pieces.merges,
            tally_size=tally_size,
            partials=self._work_array("partials", pieces.max_partials * layer.heads * tally_size),
            out=self._rows(stage.out),
            last_queries=self.last_queries[layer],
            scratch=attention.scratch_for(layout, pieces.rows_each * layer.group),
        )
        self._add(attention.keep_queries, job, self.tasks.inspections)
        self.instructions.add(attention.attend, job, pieces.count, cache.heads)
        self.coarse_instructions.add(attention.attend, job._replace(reach=_COARSE_REACH), pieces.count, cache.heads)
        self._add(attention.merge, job, pieces.merge_count)

    def _recur(self, stage: Recur) -> None:
        rule = stage.rule
        tasks = self.tasks
        layout = recurrence.StateLayout.of(rule)
        taps = zeros(layout.taps * layout.stride, np.float32)
        taps.reshape(layout.taps, -1)[:, : rule.x.width] = self._weights.floats(rule.convolution).T
        job = recurrence.Recur(
            layout=layout,
            x=self._rows(stage.x),
            gates=self._rows(stage.gates),
            taps=taps,
            rate=self._weights.floats(rule.rate),
            region=self._caches.region(rule),
            span_count=tasks.span_count,
            spans=tasks.spans,
            recurrences=tasks.recurrences,
            convolved=self._work_rows("convolved", self._max_rows, rule.x.width),
            out=self._rows(stage.out),
            scratch=recurrence.scratch_for(layout),
        )
        self._add(recurrence.convolve, job, tasks.span_count, tasks.threads)
        self._add(recurrence.recur, job, tasks.span_count, layout.heads)

    def _route(self, stage: Route, rows: RowTasks) -> None:
        mixture = stage.experts
        widening, narrowing = self._weights.matrices(stage)
        count = len(mixture.ups)
        visits = self._max_rows * mixture.chosen
        most = experts.sorted_rows(self._max_rows, count, mixture.chosen)
        first = Division.empty(most, visits)
        second = first._replace(sources=zeros(most, np.int32))
        hidden = self._work_rows("hidden", most, mixture.inner)
        results = self._work_rows("results", most, mixture.width)
        job = experts.Route(
            rows=rows.count,
            threads=self.tasks.threads,
            scores=self._rows(stage.scores),
            experts=count,
            chosen=mixture.chosen,
            renormalized=mixture.renormalized,
            choices=self._work_array("choices", visits, np.int32),
            shares=self._work_array("shares", visits),
            places=self._work_array("places", visits, np.int32),
            first=first,
            second=second,
            results=results,
            out=self._destination(stage),
            scratch=experts.scratch_for(count),
        )
        no_bias = self._work_array("zeros", max(widening.output_blocks, narrowing.output_blocks) * OUTPUT_BLOCK)

        self._add(experts.choose, job, rows.tasks)
        self._add(experts.sort, job, self.tasks.once)
        gating = product.Ending(no_bias, rowwise.ACTIVATIONS.index(mixture.activation), True, _without_residual(hidden))
        self._multiply(first, self._rows(stage.x), self._norm(None, mixture.width), widening, gating, routed=True)
        plain = product.Ending(no_bias, rowwise.ACTIVATIONS.index(None), False, _without_residual(results))
        self._multiply(second, hidden, self._norm(None, mixture.inner), narrowing, plain, routed=True)
        self._add(experts.gather, job, rows.tasks)


def _without_residual(rows: Rows) -> Destination:
    return Destination(*rows, residual=rows.numbers, has_residual=False)

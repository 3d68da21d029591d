"""Turns a recording into a program for the team, and runs it once per step."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from nextok_model import machine, ops
from nextok_model.backends import Setup, plan
from nextok_model.backends.cpu import attention, matrix, product, sampling
from nextok_model.backends.cpu.compiler import CACHE_FOLDER
from nextok_model.backends.cpu.formats import RUN, padded
from nextok_model.backends.cpu.pointers import Words, read, share, zeros
from nextok_model.backends.cpu.precision import Key, choose_bits, matrix_key
from nextok_model.backends.cpu.target import HOST, LANES
from nextok_model.backends.cpu.tasks import Rows, Tasks
from nextok_model.backends.cpu.team import Program, Team
from nextok_model.backends.cpu.tiles import MAX_HEAD_SIZE, PAGE
from nextok_model.backends.cpu.vectors import LOG2_E, load, store
from nextok_model.batch import SETTINGS, Batch, Draws, Floats, Integers, Samples
from nextok_model.checkpoint.weights import Weight
from nextok_model.errors import LoadError
from nextok_model.step import MAX_TOP_LOGPROBS


class Pick(NamedTuple):
    count: Words
    rows: Integers
    x: Floats
    out: Floats
    stride: int


def pick(record: int, task: int, tasks: int, scratch: int) -> None:
    job = read(Pick, record)
    first, last = share(job.count[0], task, tasks)
    for row in range(first, last):
        for index in range(0, job.stride, LANES):
            store(job.out, row * job.stride + index, load(job.x, job.rows[row] * job.stride + index))


class CpuBackend:
    name = "cpu"
    device = "cpu"
    processor = HOST.name
    page_size = PAGE
    steps_in_flight = 1

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.max_rows = max(4 * product.ROW_BLOCK, setup.max_draws)
        threads = setup.options.threads or machine.usable_cores()
        stages = plan.plan(setup.logits)
        self.precision, bits = choose_bits(stages, setup.logits, setup.options)
        if not CACHE_FOLDER.exists():
            setup.note(f"compiling kernels for {HOST.name}; only the first start needs this")

        attentions = [stage.attention for stage in stages if isinstance(stage, plan.Attend)]
        if (size := max(layer.head_size for layer in attentions)) > MAX_HEAD_SIZE:
            raise LoadError(f"the head size is {size}, and at most {MAX_HEAD_SIZE} is supported")
        shapes = {layer: attention.Shape.of(layer.head_size, layer.heads, layer.key_heads) for layer in attentions}
        sizes = [shape.key_heads * shape.head_bytes for shape in shapes.values()]
        self.page_bytes = sum(sizes)
        self._layer_addresses = np.cumsum([0, *sizes[:-1]])  # within a page, until `allocate`
        self._layers = {layer: (shapes[layer], self._layer_addresses[index:]) for index, layer in enumerate(attentions)}
        self._last_queries = {layer: zeros(layer.width, np.float32) for layer in attentions}
        widest = max(shapes.values(), key=lambda shape: shape.group)
        self._tasks = Tasks(threads, self.max_rows, setup.max_draws, setup.context, widest.key_heads, widest.group)

        self._matrices = _pack_all(stages, bits, threads)
        self.weight_bytes = sum(packed.data.nbytes for packed in self._matrices.values())
        self._slots: dict[int, Floats] = {}
        self._rotation = cache(lambda rotary: _floats(rotary.table(setup.context).flatten()))
        most_inputs = max(packed.groups * packed.group_size for packed in self._matrices.values())
        self._lines = zeros(4 * padded(self.max_rows, product.ROWS) * most_inputs, np.uint8)
        self._headers = zeros(2 * padded(self.max_rows, product.ROWS) * most_inputs // RUN, np.float32)
        states = max(shape.key_heads * shape.group * shape.state_size for shape in shapes.values())
        self._partials = zeros(self._tasks.max_partials * states, np.float32)
        self._program = Program()
        for stage in stages:
            self._lower(stage)
        self._logits = self._memory(stages[-1].out)
        self._lower_sampling()

        scratch = [shape.scratch_bytes(self._tasks.piece_tokens) for shape in shapes.values()]
        scratch += [4 * padded(setup.vocabulary, LANES), product.scratch_bytes(most_inputs)]
        self._team = Team(threads, max(scratch))

    def cache_budget(self) -> int:
        return machine.free_memory() // 2

    def allocate(self, pages: int) -> None:
        try:
            self._cache = zeros(pages * self.page_bytes, np.uint8)
        except OSError as error:
            size = pages * self.page_bytes / 2**30
            raise LoadError(f"cannot reserve {size:.1f} GiB for the cache ({error}); lower --cache-memory") from None
        self._layer_addresses += self._cache.ctypes.data

    def forward(self, batch: Batch) -> None:
        """Only staged: the host's cores are the device's, so nothing is gained by starting before `sample`."""
        self._tasks.set(batch)

    def sample(self, draws: Draws) -> Callable[[], Samples]:
        job, count = self._sampling, len(draws.settings)
        settings = draws.settings.view(np.int32)
        job.settings[: len(settings)] = settings
        job.masks[: draws.masks.size] = draws.masks.ravel()
        if edits := len(draws.edit_ids):
            job.edit_ids[:edits], job.edit_penalty[:edits] = draws.edit_ids, draws.edit_penalty
            job.edit_shift[:edits] = draws.edit_shift

        def run() -> Samples:
            self._team.run(self._program)
            top = (column.reshape(-1, MAX_TOP_LOGPROBS)[:count] for column in (job.top_tokens, job.top_logprobs))
            return Samples(job.tokens[:count], job.logprobs[:count], *top)

        return run

    @property
    def logits(self) -> torch.Tensor:
        rows = self._logits.reshape(-1, self._sampling.stride)
        return torch.from_numpy(rows[: self._tasks.drawn.count[0], : self._sampling.width])

    def inspect(self, layer: ops.Attention, pages: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        shape, address = self._layers[layer]
        start = address[0] - self._cache.ctypes.data
        held = self._cache.reshape(-1, self.page_bytes)[pages, start : start + shape.key_heads * shape.head_bytes]
        queries = self._last_queries[layer].reshape(layer.heads, -1)
        return torch.from_numpy(queries), torch.from_numpy(attention.cached_keys(shape, held))

    def _memory(self, buffer: plan.Buffer) -> Floats:
        """[rows][padded width]. Only zeros are ever written to the padding."""
        if buffer.slot not in self._slots:
            self._slots[buffer.slot] = zeros(self.max_rows * padded(buffer.width, RUN), np.float32)
        return self._slots[buffer.slot]

    def _lower(self, stage: plan.Stage) -> None:
        tasks, add = self._tasks, self._program.add
        rows = tasks.drawn if stage.out.drawn else tasks.all
        out, stride = self._memory(stage.out), padded(stage.out.width, RUN)
        match stage:
            case plan.Lookup():
                entries = tasks.tokens if stage.embed.by == "token" else tasks.positions
                table, residual = self._matrices[matrix_key(stage)], self._memory(stage.residual or stage.out)
                lookup = matrix.Lookup(rows.count, entries, table, residual, bool(stage.residual), out, stride)
                add(matrix.look_up, lookup, rows.row_tasks)
            case plan.Pick():
                add(pick, Pick(rows.count, tasks.drawn_rows, self._memory(stage.x), out, stride), rows.row_tasks)
            case plan.Project():
                self._lower_project(stage, rows)
            case plan.Attend():
                shape, address = self._layers[stage.attention]
                job = attention.Attend(
                    shape=shape,
                    scale=stage.attention.scale * LOG2_E,
                    window=min(stage.attention.window or math.inf, self._setup.context),  # type: ignore[arg-type]
                    x=self._memory(stage.x),
                    x_stride=padded(stage.x.width, RUN),
                    rotation=self._rotation(stage.rotary) if stage.rotary else out,
                    rotates=bool(stage.rotary),
                    cache=address,
                    page_bytes=self.page_bytes,
                    rows=rows.count,
                    positions=tasks.positions,
                    slots=tasks.slots,
                    pages=tasks.pages,
                    pieces=tasks.pieces,
                    merges=tasks.merges,
                    partials=self._partials,
                    out=out,
                    out_stride=stride,
                    last_queries=self._last_queries[stage.attention],
                )
                add(attention.keep_queries, job, tasks.inspections)
                add(attention.write_cache, job, rows.row_tasks)
                add(attention.attend, job, tasks.piece_count, shape.key_heads)
                add(attention.merge, job, tasks.merge_count)

    def _lower_project(self, stage: plan.Project, rows: Rows) -> None:
        packed, norm = self._matrices[matrix_key(stage)], stage.norm
        gain, shift = (
            _floats(_vector(weight, len(packed.balance)) / torch.from_numpy(packed.balance))
            for weight in (norm.weight if norm else None, norm.bias if norm else None)
        )
        kind = product.NO_NORM if not norm else product.LAYER_NORM if norm.centered else product.RMS_NORM
        x, epsilon = self._memory(stage.x), norm.epsilon if norm else 0.0
        inputs = product.Inputs(
            rows.count, x, stage.x.width, kind, epsilon, gain, shift, packed, self._lines, self._headers
        )
        self._program.add(product.prepare, inputs, rows.prepare_tasks)

        if stage.gated:
            halves = [_vector(linear.bias, packed.units * LANES).view(-1, LANES) for linear in stage.linears]
            bias = torch.stack(halves, dim=1).flatten()
        else:
            bias = torch.cat([_vector(linear.bias, linear.width) for linear in stage.linears])
        multiply = product.Multiply(
            inputs=inputs,
            blocks=rows.blocks,
            tile=product.tile_kernel(packed.bits),
            bias=_floats(bias),
            activation=product.ACTIVATIONS.index(stage.activation),
            gated=stage.gated,
            residual=self._memory(stage.residual or stage.out),
            has_residual=bool(stage.residual),
            out=self._memory(stage.out),
            stride=padded(stage.out.width, RUN),
        )
        self._program.add(product.multiply, multiply, rows.product_tasks)

    def _lower_sampling(self) -> None:
        draws, vocabulary, width = self._setup.max_draws, self._setup.vocabulary, self._setup.logits.width
        self._sampling = sampling.Sample(
            logits=self._logits,
            stride=padded(width, RUN),
            width=width,
            vocabulary=vocabulary,
            settings=zeros(draws * SETTINGS.itemsize // 4, np.int32),
            masks=zeros(draws * -(-vocabulary // 32), np.int32),
            edit_ids=zeros(draws * vocabulary, np.int32),
            edit_penalty=zeros(draws * vocabulary, np.float32),
            edit_shift=zeros(draws * vocabulary, np.float32),
            tokens=zeros(draws, np.int32),
            logprobs=zeros(draws, np.float32),
            top_tokens=zeros(draws * MAX_TOP_LOGPROBS, np.int32),
            top_logprobs=zeros(draws * MAX_TOP_LOGPROBS, np.float32),
        )
        self._program.add(sampling.sample, self._sampling, self._tasks.drawn.count)


def _vector(weight: Weight | None, length: int) -> torch.Tensor:
    """float32, padded with zeros; all zeros for a weight that is absent."""
    vector = torch.zeros(length)
    if weight:
        vector[: weight.shape[0]] = weight.read()
    return vector


def _floats(vector: torch.Tensor) -> Floats:
    array = zeros(len(vector), np.float32)
    array[:] = vector.numpy()
    return array


def _pack_all(stages: list[plan.Stage], bits: dict[Key, int], threads: int) -> dict[Key, matrix.Matrix]:
    projects = {matrix_key(stage): stage for stage in stages if isinstance(stage, plan.Project)}

    def pack(key: Key) -> matrix.Matrix:
        norm: ops.Norm | None = projects[key].norm if key in projects else None
        # A column whose input the norm makes large deserves finer steps. That shows only when steps are coarse.
        balance = norm.weight.read().float().abs().clamp(min=1e-3).sqrt() if norm and bits[key] < 8 else None
        gated = key in projects and projects[key].gated
        return matrix.pack([weight.read() for weight in key], gated, bits[key], balance)

    with ThreadPoolExecutor(threads) as pool:
        return dict(zip(bits, pool.map(pack, bits), strict=True))

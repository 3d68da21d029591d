"""Packing, as a pure function: a recipe's bytes depend on its `repr`, the checkpoint and the processor alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from nextok_model.backends import Setup
from nextok_model.backends.cpu.device import HOST, LANES
from nextok_model.backends.cpu.formats import LANE_BITS, OUTPUT_BLOCK, TOP_BITS, Format, row_stride
from nextok_model.backends.cpu.jit.pointers import Bytes, Words, to_words, zeros
from nextok_model.backends.cpu.kernels.matrix import STRIPS, PackedMatrix, pack_strips
from nextok_model.batch import Floats
from nextok_model.checkpoint.weights import Weight
from nextok_model.errors import LoadError
from nextok_model.graph import ops
from nextok_model.graph.precision import Matrix, Rounding, choose_rounding, matrices_of
from nextok_model.graph.stages import Lookup, Project, Route, Stage
from nextok_model.integers import ceil_div, round_up
from nextok_model.options import Quantization

_SLAB = 128  # rows widened to float32 at a time
_LEAST_GAIN = 1e-3  # of a norm, for balancing


@dataclass(frozen=True)
class MatrixRecipe:
    """A matrix's parts are stacked, or if it is gated take turns strip by strip."""

    matrix: Matrix
    bits: int
    gain: Weight | None = None  # of the norm before it, if its columns are balanced by that

    @property
    def inputs(self) -> int:
        return row_stride(self.matrix.experts[0][0].shape[1])

    @property
    def outputs(self) -> int:
        """Of one expert."""
        heights = [weight.shape[0] for weight in self.matrix.experts[0]]
        return 2 * round_up(heights[0], LANES) if self.matrix.gated else round_up(sum(heights), OUTPUT_BLOCK)

    @property
    def form(self) -> Format:
        return Format(self.bits, HOST)

    @property
    def top_size(self) -> int:
        """In bytes. The low plane follows it."""
        return self._groups * self.form.top_bytes(self.form.group_size(self.inputs))

    @property
    def size(self) -> int:
        return self.top_size + self._groups * self.form.low_bytes(self.form.group_size(self.inputs))

    @property
    def _groups(self) -> int:
        """In all its panels."""
        panels = len(self.matrix.experts) * self.outputs // (STRIPS * LANES)
        return panels * (self.inputs // self.form.group_size(self.inputs))

    def pack(self) -> Bytes:
        data = zeros(self.size, np.uint8)
        packed = self.record(data, self.gain.read() if self.gain else None)
        record = np.fromiter(to_words(packed), np.int64)
        slab = torch.from_numpy(zeros(_SLAB * self.inputs, np.float32)).view(_SLAB, -1)
        scratch = zeros(packed.group_size * LANES, np.float32)

        def pack_part(part: torch.Tensor, first_strip: int, step: int) -> None:
            for index, rows in enumerate(part.split(_SLAB)):
                height, width = rows.shape
                strips = ceil_div(height, LANES)
                slab[:height, :width] = rows
                slab[:height, width:] = 0
                slab[height : strips * LANES] = 0
                first = first_strip + index * _SLAB // LANES * step
                pack_strips(record.ctypes.data, slab.data_ptr(), strips, first, step, scratch.ctypes.data)

        for expert, weights in enumerate(self.matrix.experts):
            parts = [weight.read() for weight in weights]
            if not self.matrix.gated and any(len(part) % LANES for part in parts[:-1]):
                parts = [torch.cat(parts)]
            strip = expert * self.outputs // LANES
            for part in parts:
                pack_part(part, strip, step=2 if self.matrix.gated else 1)
                strip += 1 if self.matrix.gated else len(part) // LANES
        return data

    def record(self, data: Bytes, gain: torch.Tensor | None) -> PackedMatrix:
        """What kernels need to know of the packed `data`. `gain` holds the numbers of `self.gain`."""
        form = self.form
        group_size = form.group_size(self.inputs)
        balance = np.ones(self.inputs, np.float32)
        if gain is not None:
            balance[: len(gain)] = gain.float().abs().clamp(min=_LEAST_GAIN).sqrt().numpy()
        return PackedMatrix(
            top=data,
            low=data[self.top_size :],
            output_blocks=self.outputs // OUTPUT_BLOCK,
            groups=self.inputs // group_size,
            group_size=group_size,
            top_bytes=form.top_bytes(group_size),
            low_bytes=form.low_bytes(group_size),
            bits=self.bits,
            input_bits=form.input_bits,
            narrow=form.narrow,
            offset=form.offset,
            planes=len(form.planes),
            fields=_group_fields(form, group_size),
            balance=balance,
            cancelled=0 if form.removes_offset else -form.offset,
            step=1.0,
            interleaved=False,
        )


def coarse_copy(matrix: PackedMatrix) -> PackedMatrix:
    """The same memory as a matrix of 4 bits, for multiplying. Each level stands for the middle of those that it cuts
    off. A matrix with no such copy is left as it is."""
    whole = Format(matrix.bits, HOST)
    if not whole.has_coarse_copy:
        return matrix
    top = Format(TOP_BITS, HOST)
    step = 1 << whole.low_bits
    return matrix._replace(
        bits=top.bits,
        input_bits=top.input_bits,
        cancelled=((step - 1) / 2 - whole.offset) / step,
        step=step,
        interleaved=top.input_bits < whole.input_bits,
    )


@dataclass(frozen=True)
class FloatsRecipe:
    """A small weight, which is only widened to float32."""

    weight: Weight

    @property
    def size(self) -> int:
        return math.prod(self.weight.shape) * torch.float32.itemsize

    def pack(self) -> Bytes:
        packed = zeros(self.size, np.uint8)
        torch.from_numpy(packed.view(np.float32)).view(self.weight.shape).copy_(self.weight.read())
        return packed


Recipe = MatrixRecipe | FloatsRecipe


class Recipes:
    """How each of a model's weights is packed, at one precision."""

    def __init__(self, setup: Setup, quantize: Quantization | None) -> None:
        if quantize == "fp8":
            raise LoadError("--quantize fp8 needs a GPU; on the CPU there are int12, int8 and int4")
        wide = not quantize and setup.dtype == torch.float32
        # Fewer bytes help only where tokens come one at a time.
        narrows = setup.options.dtype == "auto" and setup.model.task == "generate" and not wide
        asked: Quantization | None = quantize or ("int12" if narrows else None)
        self.precision: str = asked or ("float32" if wide else "int16")
        bits: dict[Rounding, int] = {None: 32 if wide else 16, "int12": 12, "int8": 8, "int6": 6, "int4": 4}
        rounding = choose_rounding(setup.plans, asked)
        stages = [stage for plan in setup.plans for stage in plan.stages]

        def recipe_for(matrix: Matrix, norm: ops.Norm | None) -> MatrixRecipe:
            # A column whose input the norm makes large deserves finer steps.
            own_bits = bits[rounding[matrix]]
            return MatrixRecipe(matrix, own_bits, norm.weight if norm and Format(own_bits, HOST).narrow else None)

        self.of_stage: dict[Stage, list[MatrixRecipe]] = {}
        for stage in stages:
            if isinstance(stage, Project | Route):
                norm = stage.norm if isinstance(stage, Project) else None
                self.of_stage[stage] = [recipe_for(matrix, norm) for matrix in matrices_of(stage)]
        # A table that is also multiplied, as a tied output layer is, needs no second copy.
        multiplied = {recipe.matrix: recipe for recipe in self.matrices}
        for stage in stages:
            if isinstance(stage, Lookup):
                [table] = matrices_of(stage)
                self.of_stage[stage] = [multiplied.get(table) or recipe_for(table, None)]
        small = (weight for value in setup.model.all(ops.Value) for weight in _small_weights(value))
        self.all: list[Recipe] = [*self.matrices, *map(FloatsRecipe, dict.fromkeys(small))]

    @property
    def matrices(self) -> list[MatrixRecipe]:
        return list(dict.fromkeys(recipe for recipes in self.of_stage.values() for recipe in recipes))


class PackedWeights:
    """What the recipes gave, in the forms that a program takes."""

    def __init__(self, recipes: Recipes, packed: Sequence[Bytes]) -> None:
        self._recipes = recipes
        self._packed = dict(zip(recipes.all, packed, strict=True))

    def floats(self, weight: Weight) -> Floats:
        """A small weight's numbers, which must not be written to."""
        return self._packed[FloatsRecipe(weight)].view(np.float32).reshape(weight.shape)

    def matrices(self, stage: Stage) -> list[PackedMatrix]:
        return [
            recipe.record(self._packed[recipe], torch.tensor(self.floats(recipe.gain)) if recipe.gain else None)
            for recipe in self._recipes.of_stage[stage]
        ]


def _small_weights(value: ops.Value) -> list[Weight]:
    if isinstance(value, ops.Linear):
        return [value.bias] if value.bias else []
    return [] if isinstance(value, ops.Embed | ops.Experts) else value.weights


@cache
def _group_fields(form: Format, group_size: int) -> Words:
    """As `PackedMatrix.fields`."""
    line_stride = STRIPS * LANES
    first_round = [
        [field._replace(line=field.line * line_stride, shift=field.shift + cell) for field in form.fields(lane)]
        for lane in range(form.round_lanes)
        for cell in range(0, LANE_BITS, form.input_bits)
    ]
    rounds = np.tile(np.array(first_round, np.int64), (group_size // len(first_round), 1, 1, 1))
    round_lines = np.array([form.round_lines(width) for width in form.planes])
    rounds[..., 0] += np.arange(len(rounds))[:, None, None] * round_lines * line_stride
    return rounds

"""The plan's stages as kernel launches, and the weights and buffers that they use."""

import math
from functools import cache
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from nextok_model.backends import Setup
from nextok_model.backends.cuda import attention, project, rows
from nextok_model.backends.cuda.card import Card, Launch
from nextok_model.backends.cuda.inputs import Inputs
from nextok_model.backends.cuda.matrices import Matrix, load_matrix
from nextok_model.backends.plan import Attend, Buffer, Lookup, Pick, Project, Stage, plan
from nextok_model.checkpoint.weights import Weight

_BAND = 8  # row tiles


class Program:
    """Every size that changes from step to step is read on the card, so a bucket's launches serve any step in it."""

    def __init__(self, setup: Setup, card: Card, dtype: torch.dtype, max_rows: int, sampled: Tensor) -> None:
        self._card, self._dtype, self._sampled = card, dtype, sampled
        self._max_rows, self._max_draws = max_rows, setup.max_draws
        self._stages = stages = plan(setup.logits)
        self._next = dict(pairwise(stages))
        self.attends = [stage for stage in stages if isinstance(stage, Attend)]
        # Kernels find the cache through this table, so it can be sized after the graphs are captured.
        self.cache_addresses = card.zeros(len(self.attends), 2, dtype=torch.int64)[:, 0]

        # What a launch uses must outlive its graph, so each of these makes a tensor once and keeps it.
        self._scratch = cache(lambda name, dtype, *shape: card.zeros(*shape, dtype=dtype))
        self._tensor = cache(lambda weight, dtype: weight.read().to(card.device, dtype).contiguous())
        self._angles = cache(lambda rotary: rotary.table(setup.context).mT.contiguous().to(card.device))
        self._gain = cache(self._scaled_gain)

        tables = {stage.embed.table for stage in stages if isinstance(stage, Lookup)}
        self._matrices: dict[Project, Matrix] = {}
        for stage in stages:
            if isinstance(stage, Project):
                # fp8 is too coarse for logits.
                quantize = None if stage is stages[-1] and setup.options.quantize == "fp8" else setup.options.quantize
                linear, *others = stage.linears
                if linear.weight in tables and not (others or linear.bias or quantize):
                    self._matrices[stage] = Matrix(self._tensor(linear.weight, dtype))
                else:
                    self._matrices[stage] = load_matrix(stage, self._attend_after(stage), card.device, dtype, quantize)

        self._wide = _float32_buffers(stages)
        # Products whose RMS norm is begun by the product before them.
        self._sharing_norm = {
            second
            for first, second in pairwise(stages)
            if isinstance(first, Project)
            and first.out is getattr(second, "x", None)
            and not (first.norm or first.gated)
            if isinstance(second, Project) and second.norm and not (second.norm.centered or second.norm.bias)
            if torch.float8_e4m3fn not in (self._matrices[first].values.dtype, self._matrices[second].values.dtype)
        }
        layers = [stage.attention for stage in self.attends]
        tile_rows = min(attention.tile_shape(layer)["TILE"] * layer.key_heads // layer.heads for layer in layers)
        max_pages = setup.max_draws * cdiv(setup.context, attention.PAGE.value)
        self.inputs = Inputs(card, max_rows, setup.max_draws, max_pages, tile_rows, layers[0].key_heads)
        self.logits = self._buffer(stages[-1].out)

    def launches(self, bucket: int, drawn: bool) -> list[Launch]:
        """For up to `bucket` rows: the stages that every row passes through, or those for drawn rows only."""
        batch = self.inputs.arrays(bucket)
        batch["count"] = batch["draws" if drawn else "rows"]
        launches = []
        for stage in (stage for stage in self._stages if stage.out.drawn == drawn):
            match stage:
                case Lookup() | Pick():
                    launches.append(self._gather(stage, bucket, batch))
                case Project():
                    launches += self._project(stage, bucket, batch)
                case Attend():
                    launches.append(self._attend(stage, bucket, batch))
        return launches

    def run_keeping_queries(self, bucket: int, row: int) -> list[Tensor]:
        """Run the layers without a graph. Returns a row of each attention's input, which the next would overwrite."""
        kept = []
        for launch in self.launches(bucket, drawn=False):
            launch()
            if launch.kernel is attention.attend:
                kept.append(launch.arguments["x"][row].clone())
        return kept

    def _gather(self, stage: Lookup | Pick, bucket: int, batch: dict[str, Tensor]) -> Launch:
        if isinstance(stage, Pick):
            table, indices, residual = self._buffer(stage.x), "drawn", None
        else:
            table, indices = self._tensor(stage.embed.table, self._dtype), f"{stage.embed.by}s"
            residual = stage.residual and self._buffer(stage.residual)
        return self._card.chained(
            rows.gather,
            (bucket,),
            out=self._buffer(stage.out),
            table=table,
            indices=batch[indices],
            count=batch["count"],
            sampled=self._sampled if indices == "tokens" else None,
            residual=residual,
            SAMPLED_STRIDE=self._sampled.stride(0),
            **_whole_row(stage.out.width),
        )

    def _project(self, stage: Project, bucket: int, batch: dict[str, Tensor]) -> list[Launch]:
        matrix, attend, card = self._matrices[stage], self._attend_after(stage), self._card
        launches, operand = self._operand(stage, bucket, batch)
        tiling = project.choose_tiling(matrix, bucket, card, rotates=bool(attend and attend.rotary))
        parts, row_tiles = project.count_parts(matrix, card), cdiv(bucket, tiling.rows)
        arguments: dict[str, Any] = dict.fromkeys(project.project.arg_names[:-1]) | operand
        if parts > 1:
            arguments["partials"] = self._scratch("parts", torch.float32, self._max_rows, parts * matrix.outputs)
            arguments["counters"] = self._scratch("counters", torch.int32, self._max_rows, card.processors)
        if (following := self._next.get(stage)) in self._sharing_norm:
            assert following.norm
            arguments["next_gain"] = self._gain(following.norm.weight)[0]
            arguments["next_x"], arguments["next_squares"] = self._norm_buffers(stage.out)
        if attend:
            layer = attend.attention
            arguments |= {"slots": batch["slots"], "cache_address": self._cache_address(attend), "QUERIES": layer.width}
            if attend.rotary:
                arguments |= {"angles": self._angles(attend.rotary), "positions": batch["positions"]}
                arguments |= {"HEAD": layer.head_size, "ROTATED": layer.width + layer.keys.width}
        arguments.update(
            out=self._buffer(stage.out),
            count=batch["count"],
            weights=matrix.values,
            weight_scales=matrix.scales,
            bias=matrix.bias,
            residual=stage.residual and self._buffer(stage.residual),
            INPUTS=matrix.inputs,
            OUTPUTS=matrix.outputs,
            PARTS=parts,
            ACTIVATION=stage.activation,
            GATED=stage.gated,
            TILE_ROWS=tiling.rows,
            TILE_OUTPUTS=tiling.outputs,
            BLOCK=matrix.block,
            num_warps=tiling.warps,
            num_stages=project.count_stages(matrix, tiling, card),
        )
        grid = parts * min(row_tiles, _BAND), cdiv(matrix.outputs, tiling.outputs), cdiv(row_tiles, _BAND)
        return [*launches, card.chained(project.project, grid, **arguments)]

    def _operand(self, stage: Project, bucket: int, batch: dict[str, Tensor]) -> tuple[list[Launch], dict[str, Any]]:
        """What must run before a product, and the arguments that tell it of its input."""
        x, norm, stored = self._buffer(stage.x), stage.norm, self._matrices[stage].values.dtype
        if norm and stage in self._sharing_norm:
            x, squares = self._norm_buffers(stage.x)
            shared = {"x_squares": squares, "gain_scale": self._gain(norm.weight)[1], "EPSILON": norm.epsilon}
            return [], {"x": x, "RUNS": next_power_of_2(squares.shape[1]), **shared}
        wanted = self._dtype if stored == torch.int8 else stored
        if not norm and x.dtype == wanted:
            return [], {"x": x}
        out = self._scratch("operand", wanted, self._max_rows, stage.x.width)
        scales = self._scratch("scales", torch.float32, self._max_rows) if wanted.itemsize == 1 else None
        launch = self._card.chained(
            rows.normalize,
            (bucket,),
            out=out,
            scales=scales,
            source=x,
            count=batch["count"],
            gain=norm and self._tensor(norm.weight, torch.float32),
            bias=norm and norm.bias and self._tensor(norm.bias, torch.float32),
            EPSILON=norm and norm.epsilon,
            CENTERED=bool(norm and norm.centered),
            **_whole_row(stage.x.width),
        )
        return [launch], {"x": out, "x_scales": scales}

    def _attend(self, stage: Attend, bucket: int, batch: dict[str, Tensor]) -> Launch:
        layer, card = stage.attention, self._card
        shape = attention.tile_shape(layer)
        pieces = layer.key_heads * cdiv(layer.head_size, shape["SLICE"])
        queries = self.inputs.most_spread * pieces * attention.LANES.value * shape["TILE"]
        return card.chained(
            attention.attend,
            (min(max(bucket * pieces, card.processors), 32 * card.processors),),
            out=self._buffer(stage.out),
            x=self._buffer(stage.x),
            cache_address=self._cache_address(stage),
            counts=batch["attention"],
            tiles=batch["tiles"],
            pages=batch["pages"],
            partials=self._scratch("lanes", torch.float32, queries, shape["SLICE"]),
            partial_sums=self._scratch("lane sums", torch.float32, queries, 2),
            counters=self._scratch("counters", torch.int32, self.inputs.most_spread, pieces),
            SCALE=layer.scale * math.log2(math.e),
            WINDOW=layer.window,
            KEY_HEADS=layer.key_heads,
            GROUP=layer.heads // layer.key_heads,
            HEAD=layer.head_size,
            num_warps=4,
            num_stages=3 if shape["PADDED"] <= 256 else 2,
            **shape,
        )

    def _buffer(self, buffer: Buffer) -> Tensor:
        dtype = torch.float32 if buffer in self._wide else self._dtype
        return self._scratch(buffer.slot, dtype, self._max_draws if buffer.drawn else self._max_rows, buffer.width)

    def _norm_buffers(self, x: Buffer) -> tuple[Tensor, Tensor]:
        squares = self._scratch("squares", torch.float32, self._max_rows, cdiv(x.width, project.SQUARES_RUN.value))
        return self._scratch("gained", self._dtype, self._max_rows, x.width), squares

    def _scaled_gain(self, weight: Weight) -> tuple[Tensor, Tensor]:
        """The gain over its largest magnitude, and that magnitude."""
        gain = weight.read().to(self._card.device, torch.float32)
        largest = gain.abs().max().clamp(min=1e-20)
        return gain / largest, largest

    def _attend_after(self, stage: Project) -> Attend | None:
        return following if isinstance(following := self._next.get(stage), Attend) else None

    def _cache_address(self, stage: Attend) -> Tensor:
        return self.cache_addresses[self.attends.index(stage) :]


def _float32_buffers(stages: list[Stage]) -> set[Buffer]:
    """The logits and the residual stream. The rest is only ever multiplied, and has the weights' 16 bits."""
    wide = {stages[-1].out}
    for stage in reversed(stages):
        if isinstance(stage, Lookup | Project) and stage.residual:
            wide |= {stage.residual, stage.out}
        if (isinstance(stage, Project) and stage.norm) or (isinstance(stage, Pick) and stage.out in wide):
            wide.add(stage.x)
    return wide


def _whole_row(width: int) -> dict[str, int]:
    block = next_power_of_2(width)
    return {"WIDTH": width, "BLOCK": block, "num_warps": min(max(block // 512, 1), 16)}

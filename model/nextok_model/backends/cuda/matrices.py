"""A stage's weights as one matrix on the card: rows in the order that the kernel wants, rounded as asked."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from nextok_model import ops
from nextok_model.backends.plan import Attend, Project
from nextok_model.checkpoint.weights import Weight
from nextok_model.options import Quantization

GROUP = 128  # int8 weights that share a scale
PIECE = 4096  # rows rounded at a time, which bounds the float32 copies


@dataclass(frozen=True)
class Matrix:
    """Experts' matrices are stacked, which gives the values and the scales one more dimension."""

    values: Tensor  # [outputs, inputs]
    scales: Tensor | None = None  # float32: [groups, outputs] for int8, [outputs] for fp8
    bias: Tensor | None = None  # float32

    @property
    def outputs(self) -> int:
        return self.values.shape[-2]

    @property
    def inputs(self) -> int:
        return self.values.shape[-1]

    @property
    def grouped(self) -> bool:
        return self.values.dtype == torch.int8

    @property
    def block(self) -> int:
        """The inputs that a kernel takes at a time: 128 bytes of each row, which for int8 is one group."""
        return GROUP // self.values.itemsize


def load_matrix(
    stage: Project, attend: Attend | None, device: str, dtype: torch.dtype, quantize: Quantization | None
) -> Matrix:
    """`attend` is the stage that reads the result, if that is attention."""

    def arrange(parts: list[Tensor]) -> Tensor:
        """Outputs that the kernel combines become neighbours, and so fall in one tile."""
        if stage.gated:
            return torch.stack(parts, dim=1).flatten(0, 1)
        parts = pair_up(parts, attend) if attend else parts
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    values, bias = arrange([linear.weight.read().to(device) for linear in stage.linears]), None
    if any(linear.bias for linear in stage.linears):
        biases = [linear.bias.read() if linear.bias else torch.zeros(linear.width) for linear in stage.linears]
        bias = arrange([part.to(device, torch.float32) for part in biases])
    return _round(values, dtype, quantize, bias)


def load_experts(experts: ops.Experts, device: str, dtype: torch.dtype, quantize: Quantization | None) -> list[Matrix]:
    """The gates and ups, and the downs."""

    def stack(*kinds: tuple[Weight, ...]) -> Matrix:
        each = (torch.stack([part.read().to(device) for part in parts], dim=1) for parts in zip(*kinds, strict=True))
        matrices = [_round(values.flatten(0, 1), dtype, quantize) for values in each]
        scales = [matrix.scales for matrix in matrices if matrix.scales is not None]
        return Matrix(torch.stack([matrix.values for matrix in matrices]), torch.stack(scales) if scales else None)

    return [stack(experts.gates, experts.ups), stack(experts.downs)]


def pair_up(parts: list[Tensor], stage: Attend) -> list[Tensor]:
    """Make neighbours of the rows of queries and keys that turn together. Their products are as they were."""
    size, half = stage.attention.head_size, len(stage.rotary.frequencies) if stage.rotary else 0
    order = [*(row for pair in range(half) for row in (pair, half + pair)), *range(2 * half, size)]
    return [part.unflatten(0, (-1, size))[:, order].flatten(0, 1) for part in parts[:2]] + parts[2:]


def _round(values: Tensor, dtype: torch.dtype, quantize: Quantization | None, bias: Tensor | None = None) -> Matrix:
    if quantize is None:
        return Matrix(values.to(dtype).contiguous(), None, bias)
    pieces = (piece.float() for piece in values.split(PIECE))
    rounded, scales = zip(*(round_int8(p, dtype) if quantize == "int8" else round_fp8(p) for p in pieces), strict=True)
    return Matrix(torch.cat(rounded).contiguous(), torch.cat(scales, dim=-1).contiguous(), bias)


def round_int8(rows: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    groups = functional.pad(rows, (0, -rows.shape[1] % GROUP)).unflatten(1, (-1, GROUP))
    # The kernel applies a scale in `dtype`, so the weights are rounded against one that is exact in it.
    scales = (groups.abs().amax(2) / 127).clamp(min=2.0**-24).to(dtype).float()
    rounded = (groups / scales[..., None]).round().clamp(-128, 127).to(torch.int8)
    return rounded.flatten(1)[:, : rows.shape[1]], scales.T


def round_fp8(rows: Tensor) -> tuple[Tensor, Tensor]:
    largest = torch.finfo(torch.float8_e4m3fn).max
    scales = rows.abs().amax(1).clamp(min=1e-20) / largest
    return (rows / scales[:, None]).clamp(-largest, largest).to(torch.float8_e4m3fn), scales

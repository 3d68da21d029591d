"""The tensors of a checkpoint: checked by name and shape at once, read only when a back end wants them."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import itemgetter
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open

from nextok_model.checkpoint.config import Config, read_json
from nextok_model.checkpoint.support import USE_SAFETENSORS, USE_UNQUANTISED, fp8_block
from nextok_model.errors import LoadError

_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


@dataclass(frozen=True, eq=False)
class Weight:
    shape: tuple[int, ...]
    dtype: torch.dtype | None  # None for a type that we cannot compute with
    read: Callable[[], torch.Tensor]  # the result may be a strided view of the file

    def rearranged(self, change: Callable[[torch.Tensor], torch.Tensor]) -> "Weight":
        """The weight as `change`, which only slices and reshapes, will make it once it is read."""
        shape = change(torch.empty(self.shape, device="meta")).shape
        return Weight(tuple(shape), self.dtype, lambda: change(self.read()))

    def map(self, change: Callable[[torch.Tensor], torch.Tensor]) -> "Weight":
        """The weight with `change` applied to each number, in float32, once it is read."""
        return Weight(self.shape, self.dtype, lambda: change(self.read().float()))

    def split(self, *sizes: int) -> list["Weight"]:
        """Consecutive runs of rows."""
        ends = list(accumulate(sizes))
        return [self.rearranged(itemgetter(slice(end - size, end))) for size, end in zip(sizes, ends, strict=True)]

    @staticmethod
    def ones(size: int) -> "Weight":
        return Weight((size,), torch.float32, partial(torch.ones, size))


class Weights:
    """A family takes each tensor that it needs; `finish` then objects to any that are left."""

    def __init__(self, tensors: dict[str, Weight]) -> None:
        self._left = tensors

    @classmethod
    def open(cls, folder: Path, config: Config) -> "Weights":
        block = fp8_block(config)
        tensors, fp8 = {}, []
        for path in _shards(folder):
            try:
                with safe_open(path, "pt") as shard:
                    for name in shard.keys():  # noqa: SIM118 (not a mapping)
                        header = shard.get_slice(name)
                        dtype = _DTYPES.get(header.get_dtype())
                        tensors[name] = Weight(tuple(header.get_shape()), dtype, partial(_read, path, name))
                        fp8 += [name] if header.get_dtype() == "F8_E4M3" else []
            except (SafetensorError, OSError) as error:
                raise LoadError(f"{path} is missing, truncated or damaged; download it again ({error})") from None
        for name in fp8:
            scales = tensors.pop(f"{name}_scale_inv", None) or tensors.pop(f"{name}_scale", None)
            if scales and scales.dtype and len(tensors[name].shape) == 2:
                tensors[name] = _widened(name, tensors[name], scales, block)
        weights = cls(tensors)
        if fp8:  # scales for rounding activations, which we either do not round or scale token by token
            weights.skip(r".*\.(input_scale(_ub)?|activation_scale|[qkv]_scale|kv_scale)")
        return weights

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def take(self, name: str, *shape: int) -> Weight:
        if name not in self._left:
            raise LoadError(f"the checkpoint lacks the tensor {name!r}")
        weight = self._left.pop(name)
        if weight.dtype is None:
            raise LoadError(f"the tensor {name!r} is quantised in a way that is not read; {USE_UNQUANTISED}")
        if weight.shape != shape:
            raise LoadError(
                f"the tensor {name!r} has shape {list(weight.shape)}, but config.json implies {list(shape)}"
            )
        return weight

    def take_output_layer(self, name: str, embedding: Weight, tied: bool) -> Weight:
        """Tied checkpoints may hold the matrix once or twice. A second that differs wins, as in transformers."""
        if tied and name not in self:
            return embedding
        output = self.take(name, *embedding.shape)
        return embedding if tied and torch.equal(output.read(), embedding.read()) else output

    def skip(self, pattern: str) -> None:
        """Drop tensors that do not take part in the arithmetic."""
        self._left = {name: weight for name, weight in self._left.items() if not re.fullmatch(pattern, name)}

    def finish(self) -> None:
        if self._left:
            more = f" and {len(self._left) - 1} more" if len(self._left) > 1 else ""
            raise LoadError(f"the checkpoint has the unexpected tensor {min(self._left)!r}{more}")


def _widened(name: str, weight: Weight, scales: Weight, block: list[int]) -> Weight:
    """There is a scale for the whole FP8 matrix, for each of its rows, or for each block."""
    counts = (scales.shape[0], math.prod(scales.shape[1:])) if scales.shape else (1, 1)
    runs = [size // count for size, count in zip(weight.shape, counts, strict=True)]
    if [-(-size // run) for size, run in zip(weight.shape, block, strict=False)] == list(counts):
        runs = block
    elif any(size % count for size, count in zip(weight.shape, counts, strict=True)):
        raise LoadError(f"config.json does not say which blocks of {name!r} its {list(counts)} scales are for")

    def read() -> torch.Tensor:
        factors = scales.read().float().reshape(counts)
        for axis, size in enumerate(weight.shape):
            if counts[axis] > 1:
                factors = factors.repeat_interleave(runs[axis], axis).narrow(axis, 0, size)
        return weight.read().float() * factors

    return Weight(weight.shape, torch.bfloat16, read)


def _shards(folder: Path) -> list[Path]:
    if (single := folder / "model.safetensors").exists():
        return [single]
    if not (index := folder / "model.safetensors.index.json").exists():
        raise LoadError(f"{folder} has no model.safetensors; {USE_SAFETENSORS}")
    shards = read_json(index).get("weight_map")
    if not isinstance(shards, dict):
        raise LoadError(f"{index} has no weight_map")
    # Only the last part of a name is used, so that an index cannot point outside its folder.
    return sorted({folder / Path(str(name)).name for name in shards.values()})


def _read(path: Path, name: str) -> torch.Tensor:
    # Each tensor has its own mapping of the file, which ends with it: the whole model is never resident.
    with safe_open(path, "pt") as shard:
        tensor: torch.Tensor = shard.get_tensor(name)
        return tensor

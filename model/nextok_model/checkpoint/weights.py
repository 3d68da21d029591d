"""The tensors of a checkpoint: checked by name and shape at once, read only when a back end wants them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open

from nextok_model.checkpoint.config import read_json
from nextok_model.errors import LoadError

_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


@dataclass(frozen=True, eq=False)
class Weight:
    shape: tuple[int, ...]
    dtype: torch.dtype | None  # None for a type that we cannot compute with
    read: Callable[[], torch.Tensor]  # the result may be a strided view of the file

    def transposed(self) -> "Weight":
        return Weight(self.shape[::-1], self.dtype, lambda: self.read().T)

    def split(self, *sizes: int) -> list["Weight"]:
        """Consecutive runs of rows."""

        def part(index: int) -> torch.Tensor:
            return torch.split(self.read(), list(sizes))[index]

        return [Weight((size, *self.shape[1:]), self.dtype, partial(part, index)) for index, size in enumerate(sizes)]


class Weights:
    """A family takes each tensor that it needs; `finish` then objects to any that are left."""

    def __init__(self, tensors: dict[str, Weight]) -> None:
        self._left = tensors

    @classmethod
    def open(cls, folder: Path) -> "Weights":
        tensors = {}
        for path in _shards(folder):
            try:
                with safe_open(path, "pt") as shard:
                    for name in shard.keys():  # noqa: SIM118 (not a mapping)
                        header = shard.get_slice(name)
                        dtype = _DTYPES.get(header.get_dtype())
                        tensors[name] = Weight(tuple(header.get_shape()), dtype, partial(_read, path, name))
            except (SafetensorError, OSError) as error:
                raise LoadError(f"{path} is missing, truncated or damaged; download it again ({error})") from None
        return cls(tensors)

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def take(self, name: str, *shape: int) -> Weight:
        if name not in self._left:
            raise LoadError(f"the checkpoint lacks the tensor {name!r}")
        weight = self._left.pop(name)
        if weight.shape != shape:
            raise LoadError(
                f"the tensor {name!r} has shape {list(weight.shape)}, but config.json implies {list(shape)}"
            )
        if weight.dtype is None:
            raise LoadError(f"the tensor {name!r} is not float32, float16 or bfloat16; use an unquantised checkpoint")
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


def _shards(folder: Path) -> list[Path]:
    if (single := folder / "model.safetensors").exists():
        return [single]
    if not (index := folder / "model.safetensors.index.json").exists():
        raise LoadError(f"{folder} has no model.safetensors; pickled, GGUF and other formats are not read")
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

"""A checkpoint's recording, and what can be read from it before any step runs."""

import hashlib
import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from nextok_model import ops
from nextok_model.backends import Backend
from nextok_model.checkpoint.config import Config, read_json
from nextok_model.checkpoint.embedding import EmbeddingRecipe
from nextok_model.checkpoint.weights import Weights
from nextok_model.families import record


def read_model(folder: Path, served: int | None = None) -> ops.Model:
    """`served` is the context that the operator asked for, if any."""
    recipe = EmbeddingRecipe.read(folder)
    config = Config(read_json(folder / "config.json"), recipe.pooling, served)
    model = record(config, Weights.open(folder, config))
    return model if served else replace(model, context=min(model.context, recipe.context or model.context))


def without_idle_windows(logits: ops.Value, context: int) -> ops.Value:
    """A window as long as the context hides nothing, and needs no cache of its own."""

    def unwindow(value: ops.Value) -> dict[str, Any]:
        return {"window": None} if isinstance(value, ops.Attention) and (value.window or 0) >= context else {}

    return ops.rewrite(logits, unwindow)


def relative_work(logits: ops.Value, generates: bool) -> tuple[float, float]:
    """Multiplications for attending to one position, and for one row of logits, over those for one token."""
    values = ops.in_order(logits)
    products = [value.width * value.x.width for value in values if isinstance(value, ops.Linear)]
    draw = products.pop() if generates else 0
    products += [3 * value.chosen * math.prod(value.ups[0].shape) for value in values if isinstance(value, ops.Experts)]
    position = sum(2 * value.width for value in values if isinstance(value, ops.Attention) and not value.window)
    return position / sum(products), draw / sum(products)


def fingerprint(model: ops.Model, backend: Backend) -> str:
    """Covers this package's source, the back end, the model's structure and a sample of its matrices."""
    digest = hashlib.sha256(json.dumps([backend.name, backend.precision, backend.processor]).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    values = ops.in_order(model.logits)
    for value in values:
        settings = [field for field in vars(value).values() if isinstance(field, int | float | str | ops.Rotary)]
        digest.update(repr(settings).encode())
    linears = [value for value in values if isinstance(value, ops.Linear)]
    for linear in linears[len(linears) // 2 :][:16]:  # enough to have one of each kind, whichever were fine-tuned
        digest.update(linear.weight.read()[0].float().cpu().numpy().tobytes())
    return f"fp_{digest.hexdigest()[:16]}"

"""The direction of imports, as docs/architecture.md states it."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORMATS = ["chat", "completions", "responses", "messages"]


def imports(place):
    """Every module that the files under `place` name, wherever in them they do."""
    paths = [ROOT / place] if place.endswith(".py") else list((ROOT / place).rglob("*.py"))
    assert paths
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("place", "forbidden"),
    [
        ("model/nextok_model", ["nextok", "fastapi", "tokenizers", "tiktoken", "transformers"]),
        ("model/nextok_model/families", ["nextok_model.backends", "nextok_model.runner"]),
        ("model/nextok_model/backends", ["nextok_model.families", "nextok_model.runner"]),
        ("model/nextok_model/backends/cpu", ["nextok_model.backends.cuda", "triton"]),
        ("model/nextok_model/backends/cuda", ["nextok_model.backends.cpu", "numba"]),
        ("app/nextok", ["torch", "numba", "triton", "transformers", "nextok_model.backends"]),
        ("app/nextok/engine", ["nextok.api", "nextok.cli", "nextok.service"]),
        ("app/nextok/text", ["nextok.api", "nextok.cli", "nextok.service", "nextok.engine"]),
        ("app/nextok/api", ["nextok.cli"]),
        *((f"app/nextok/api/{name}.py", [f"nextok.api.{other}" for other in FORMATS]) for name in FORMATS),
    ],
)
def test_direction(place, forbidden):
    assert [name for name in imports(place) if any(f"{name}.".startswith(f"{root}.") for root in forbidden)] == []

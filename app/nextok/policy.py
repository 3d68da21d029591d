"""Who may use a server, and how much of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nextok_model.errors import LoadError


@dataclass(frozen=True)
class Policy:
    keys: tuple[str, ...] = field(default=(), repr=False)  # each is a tenant; with none, the server is open
    hosts: tuple[str, ...] | None = ()  # the names that it answers to, besides localhost and addresses; None is any
    origins: tuple[str, ...] = ()  # other sites whose pages may call it
    root_path: str = ""  # empty, or with a slash in front and none behind
    max_queue: int = 4096  # places
    drain_seconds: float = 30.0


def read_origins(given: Iterable[str]) -> tuple[str, ...]:
    """As a browser sends them, though people copy them from its address bar."""
    return tuple(origin.strip().rstrip("/").lower() for origin in given)


def read_keys(given: list[str], file: Path | None) -> tuple[str, ...]:
    """A key that is empty or mangled stops the server, which would otherwise be open or lock its owner out."""
    keys = [key.strip() for key in given]
    if file:
        lines = map(str.strip, file.read_text(encoding="utf-8-sig", errors="replace").splitlines())
        if not (listed := [line for line in lines if line and not line.startswith("#")]):
            raise LoadError(f"{file} holds no key")
        keys += listed
    for number, key in enumerate(keys, 1):
        if not re.fullmatch(r"[!-~]+", key):
            raise LoadError(f"API key {number} must be one or more ASCII characters, with no spaces")
    return tuple(dict.fromkeys(keys))

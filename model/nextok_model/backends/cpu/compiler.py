"""How Python functions become machine code, and where that code is kept."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from nextok_model.backends.cpu.target import FEATURES

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: the order of every sum is the order in the source.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def _cache_folder() -> Path:
    # Numba notices changes only in an entry point's own file, so the folder is named after all of them.
    digest = hashlib.sha256(f"{numba.__version__} {FEATURES}".encode())
    for source in sorted([*Path(__file__).parent.glob("*.py"), Path(__file__).parents[2] / "sampler.py"]):
        digest.update(source.read_bytes())
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "nextok"
    return Path(os.environ.get("NEXTOK_CACHE_DIR") or default) / "cpu" / digest.hexdigest()[:16]


CACHE_FOLDER = _cache_folder()


@contextmanager
def _caching() -> Iterator[None]:
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = before


def inline(function: Function) -> Function:
    """A function that only kernels call."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def entry(function: Function) -> Function:
    """A function that Python calls. It runs without the GIL."""
    with _caching():
        return cast(Function, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))


@cache
def native(function: Callable[..., None]) -> Any:
    """A function of integers, compiled on its own to be called by its `address`."""
    with _caching():
        signature = types.void(*[types.int64] * function.__code__.co_argcount)
        return numba.cfunc(signature, cache=True, **_OPTIONS)(function)


def primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Define an operation by the LLVM code that it emits.

    `result` maps the arguments' types to the result's. The decorated function gets Numba's context, an IR builder, the
    signature and then the arguments' values; kernels call it with the arguments alone.
    """

    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generic(_: object, arguments: tuple[Any, ...], keywords: object) -> Any:
            return result(*arguments)(*map(types.unliteral, arguments))

        def lower(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
            value = emit(context, builder, signature, *arguments)
            return context.get_dummy_value() if signature.return_type == types.void else value

        infer_global(emit, types.Function(type(emit.__name__, (AbstractTemplate,), {"key": emit, "generic": generic})))
        lower_builtin(emit, types.VarArg(types.Any))(lower)
        return emit

    return register

"""A bound on work whose cost a client's input can multiply: a template's loops, and a schema's alternatives."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import thread_time

from nextok.errors import RequestError

MAX_SECONDS = 5.0  # of this thread's own processor time, so that a busy machine refuses nothing more

_limit: ContextVar[tuple[float, str, str]] = ContextVar("limit", default=(inf, "", ""))


@contextmanager
def time_limit(work: str, param: str) -> Iterator[None]:
    """A thread cannot be interrupted, so the work must call `check_time` as it goes."""
    token = _limit.set((thread_time() + MAX_SECONDS, work, param))
    try:
        yield
    finally:
        _limit.reset(token)


def check_time() -> None:
    deadline, work, param = _limit.get()
    if thread_time() > deadline:
        raise RequestError(f"{work} took more than {MAX_SECONDS:g} s", param)

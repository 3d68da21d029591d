"""A lasting team of threads that works through a table of instructions without the GIL.

An instruction is a kernel split into tasks, and may start when the one before has ended. Threads take tasks by
ticket, and whoever ends an instruction opens the next. Nobody waits for a thread, only for tasks, so a thread that has
lost its core between tasks holds up no one.
"""

import ctypes
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from nextok_model.backends.cpu.compiler import entry, inline, native, primitive
from nextok_model.backends.cpu.pointers import Words, call, to_words, view, zeros

# kernel(record, task, tasks, scratch): do one of `tasks` parts of the work that the record at this address describes.
Kernel = Callable[[int, int, int, int], None]

# An instruction is four words: kernel, record, the address of a count, and how many tasks there are for each of those.
_INSTRUCTION = 4
# Words of the team's shared state, each on its own cache line. A ticket is instruction | tasks | next task.
_TICKET, _DONE, _SLEEPERS, _TABLE, _MUTEX, _CONDITION, _STATE_WORDS = range(0, 112, 16)
_FIELD = 22
_FIELD_MASK = (1 << _FIELD) - 1
_IDLE, _STOP = 0, -1 << 2 * _FIELD
# A waiting thread looks at the ticket this often between offers of its core to other programs, and sleeps after this
# many offers. That outlasts the Python between two steps, and is about a millisecond.
_SPINS, _YIELDS = 4096, 512

_yield = types.ExternalFunction("sched_yield", types.int32())
_lock = types.ExternalFunction("pthread_mutex_lock", types.int32(types.int64))
_unlock = types.ExternalFunction("pthread_mutex_unlock", types.int32(types.int64))
_wait = types.ExternalFunction("pthread_cond_wait", types.int32(types.int64, types.int64))
_wake_all = types.ExternalFunction("pthread_cond_broadcast", types.int32(types.int64))


@primitive(lambda words, index: types.int64)
def _peek(context: Any, builder: Any, signature: Any, words: Any, index: Any) -> Any:
    return builder.load_atomic(builder.gep(words, [index]), "seq_cst", 8)


@primitive(lambda words, index, value: types.int64)
def _add(context: Any, builder: Any, signature: Any, words: Any, index: Any, value: Any) -> Any:
    """Returns what was there before."""
    return builder.atomic_rmw("add", builder.gep(words, [index]), value, "seq_cst")


@primitive(lambda words, index, value: types.int64)
def _swap(context: Any, builder: Any, signature: Any, words: Any, index: Any, value: Any) -> Any:
    return builder.atomic_rmw("xchg", builder.gep(words, [index]), value, "seq_cst")


@inline
def _announce(shared: int, ticket: int) -> None:
    state = view(shared, np.int64)
    _swap(state, _TICKET, ticket)
    if _peek(state, _SLEEPERS):
        _lock(shared + 8 * _MUTEX)
        _wake_all(shared + 8 * _CONDITION)
        _unlock(shared + 8 * _MUTEX)


@inline
def _await_change(shared: int, ticket: int) -> None:
    state = view(shared, np.int64)
    for _ in range(_YIELDS):
        for _ in range(_SPINS):
            if _peek(state, _TICKET) != ticket:
                return
        _yield()
    _lock(shared + 8 * _MUTEX)
    _add(state, _SLEEPERS, 1)
    while _peek(state, _TICKET) == ticket:
        _wait(shared + 8 * _CONDITION, shared + 8 * _MUTEX)
    _add(state, _SLEEPERS, -1)
    _unlock(shared + 8 * _MUTEX)


@inline
def _open(shared: int, index: int, scratch: int) -> None:
    """Go on from this instruction, alone for as long as there is nothing to share."""
    state = view(shared, np.int64)
    while True:
        instruction = view(state[_TABLE], np.int64)[index * _INSTRUCTION :]
        if not instruction[0]:
            _announce(shared, _IDLE)
            return
        tasks = view(instruction[2], np.int64)[0] * instruction[3]
        if tasks > 1:
            state[_DONE] = 0
            _announce(shared, (index << _FIELD | tasks) << _FIELD)
            return
        if tasks:
            call(instruction[0], instruction[1], 0, 1, scratch)
        index += 1


@entry
def _work(shared: int, scratch: int, command: int, until: int) -> None:
    """Take tasks until the ticket is `until`. The leader's command is a table to start, or _STOP."""
    state = view(shared, np.int64)
    if command == _STOP:
        _announce(shared, _STOP)
    elif command:
        state[_TABLE] = command
        _open(shared, 0, scratch)
    while True:
        ticket = _peek(state, _TICKET)
        # A thread that comes too late for a task still counts the ticket on, so the last field says nothing here.
        if ticket >> _FIELD == until >> _FIELD:
            return
        if ticket & _FIELD_MASK >= ticket >> _FIELD & _FIELD_MASK:
            _await_change(shared, ticket)
            continue
        ticket = _add(state, _TICKET, 1)
        index, tasks, task = ticket >> 2 * _FIELD, ticket >> _FIELD & _FIELD_MASK, ticket & _FIELD_MASK
        if task < tasks:
            instruction = view(state[_TABLE], np.int64)[index * _INSTRUCTION :]
            call(instruction[0], instruction[1], task, tasks, scratch)
            if _add(state, _DONE, 1) == tasks - 1:
                _open(shared, index + 1, scratch)


class Program:
    def __init__(self) -> None:
        self.table = np.zeros(_INSTRUCTION, np.int64)  # an instruction of zeros ends it
        self._alive: list[object] = []

    def add(self, kernel: Kernel, record: tuple[Any, ...], count: Words, tasks_each: int = 1) -> None:
        """`count` is read whenever the program runs, and may be 0."""
        words = np.fromiter(to_words(record), np.int64)
        self._alive += [record, words, count]
        instruction = native(kernel).address, words.ctypes.data, count.ctypes.data, tasks_each
        self.table = np.insert(self.table, -_INSTRUCTION, instruction)


class Team:
    """The thread that calls `run` is one of the team."""

    def __init__(self, threads: int, scratch_bytes: int) -> None:
        state, scratch = zeros(_STATE_WORDS, np.int64), [zeros(scratch_bytes, np.uint8) for _ in range(threads)]
        self._shared, self._scratch = state.ctypes.data, scratch[0].ctypes.data
        library = ctypes.CDLL(None)
        library.pthread_mutex_init(ctypes.c_void_p(self._shared + 8 * _MUTEX), None)
        library.pthread_cond_init(ctypes.c_void_p(self._shared + 8 * _CONDITION), None)
        self.run(Program())
        workers = [
            threading.Thread(target=_work, args=(self._shared, own.ctypes.data, 0, _STOP), daemon=True)
            for own in scratch[1:]
        ]
        for worker in workers:
            worker.start()
        weakref.finalize(self, _disband, state, scratch, workers)

    def run(self, program: Program) -> None:
        _work(self._shared, self._scratch, program.table.ctypes.data, _IDLE)


def _disband(state: Words, scratch: object, workers: list[threading.Thread]) -> None:
    """Its arguments keep the workers' memory alive until they have ended."""
    _work(state.ctypes.data, 0, _STOP, _STOP)
    for worker in workers:
        worker.join()

"""A lasting team of threads that works through a table of instructions without the GIL.

An instruction is a kernel split into tasks, and may start when the one before has ended. Each thread has its own share
of the tasks, so that data tends to stay with one core, and helps with other shares when it is done. Whoever ends an
instruction opens the next. Nobody waits for a thread, only for tasks, so a thread that has lost its core between tasks
holds up no one.
"""

import ctypes
import threading
import weakref
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from nextok_model.backends.cpu.jit.compiler import entry, inline, native, primitive
from nextok_model.backends.cpu.jit.pointers import Words, call, share, to_words, view, zeros

# kernel(record, task, tasks, scratch): do one of `tasks` parts of the work that the record at this address describes.
Kernel = Callable[[int, int, int, int], None]

# The words of an instruction: its kernel, its record, the address of a count, and its tasks for each of those.
_INSTRUCTION_WORDS = 4
_KERNEL, _RECORD, _COUNT, _TASKS_EACH = range(_INSTRUCTION_WORDS)
_WORD_BYTES = 8

# The words of the team's shared state. Those that different threads write are _APART, which is two cache lines.
_APART = 16
_TICKET = 0  # the number of instructions opened so far, and in its low bits the open one's tasks
_CURRENT = 1  # the open instruction's address
_THREADS = 2
_DONE, _SLEEPERS, _MUTEX, _CONDITION = range(_APART, 5 * _APART, _APART)
_CLAIMS = 5 * _APART  # one for each thread: like a ticket, with the tasks taken from its share in the low bits
_TASKS_MASK = (1 << 20) - 1
# In place of a number of tasks.
_IDLE = 0
_STOP = _TASKS_MASK

# A waiting thread looks at the ticket this often between offers of its core to other programs, and sleeps after this
# many offers. That outlasts the Python between two steps, and is about a millisecond.
_SPINS = 4096
_YIELDS = 512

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


@primitive(lambda words, index, old, new: types.boolean)
def _replace(context: Any, builder: Any, signature: Any, words: Any, index: Any, old: Any, new: Any) -> Any:
    """Whether the word still held `old`, and so now holds `new`."""
    return builder.extract_value(builder.cmpxchg(builder.gep(words, [index]), old, new, "seq_cst"), 1)


@inline
def _announce(shared: int, tasks: int) -> None:
    state = view(shared, np.int64)
    _swap(state, _TICKET, (_peek(state, _TICKET) | _TASKS_MASK) + 1 + tasks)
    if _peek(state, _SLEEPERS):
        _lock(shared + _WORD_BYTES * _MUTEX)
        _wake_all(shared + _WORD_BYTES * _CONDITION)
        _unlock(shared + _WORD_BYTES * _MUTEX)


@inline
def _changes_soon(state: Words, ticket: int) -> bool:
    spins = 0
    while spins < _SPINS and _peek(state, _TICKET) == ticket:
        spins += 1
    return spins < _SPINS


@inline
def _await_change(shared: int, ticket: int) -> None:
    state = view(shared, np.int64)
    for _ in range(_YIELDS):
        if _changes_soon(state, ticket):
            return
        _yield()
    _lock(shared + _WORD_BYTES * _MUTEX)
    _add(state, _SLEEPERS, 1)
    while _peek(state, _TICKET) == ticket:
        _wait(shared + _WORD_BYTES * _CONDITION, shared + _WORD_BYTES * _MUTEX)
    _add(state, _SLEEPERS, -1)
    _unlock(shared + _WORD_BYTES * _MUTEX)


@inline
def _open(shared: int, address: int, scratch: int) -> None:
    """Go on from the instruction at this address, alone for as long as there is nothing to share."""
    state = view(shared, np.int64)
    instruction = view(address, np.int64)
    while instruction[_KERNEL]:
        tasks = view(instruction[_COUNT], np.int64)[0] * instruction[_TASKS_EACH]
        if tasks > 1:
            state[_DONE] = 0
            state[_CURRENT] = address
            _announce(shared, tasks)
            return
        if tasks:
            call(instruction[_KERNEL], instruction[_RECORD], 0, 1, scratch)
        address += _WORD_BYTES * _INSTRUCTION_WORDS
        instruction = instruction[_INSTRUCTION_WORDS:]
    _announce(shared, _IDLE)


@inline
def _take_share(shared: int, ticket: int, owner: int, scratch: int) -> None:
    """Do what is left of one thread's share. A ticket that has gone stale finds every share used up."""
    state = view(shared, np.int64)
    tasks = ticket & _TASKS_MASK
    done = 0
    first, last = share(tasks, owner, state[_THREADS])
    while True:
        claim = _peek(state, _CLAIMS + owner * _APART)
        taken = max(0, claim - (ticket - tasks))
        if taken >= last - first:
            break
        if _replace(state, _CLAIMS + owner * _APART, claim, ticket - tasks + taken + 1):
            instruction = view(state[_CURRENT], np.int64)
            call(instruction[_KERNEL], instruction[_RECORD], first + taken, tasks, scratch)
            done += 1
    if done and _add(state, _DONE, done) + done == tasks:
        _open(shared, state[_CURRENT] + _WORD_BYTES * _INSTRUCTION_WORDS, scratch)


@entry
def _work(shared: int, member: int, scratch: int, table: int) -> None:
    """Member 0 starts a table, or without one disbands the team, and returns at its end. The others serve till then."""
    state = view(shared, np.int64)
    if table:
        _open(shared, table, scratch)
    elif not member:
        _announce(shared, _STOP)
    while True:
        ticket = _peek(state, _TICKET)
        if ticket & _TASKS_MASK == _STOP or (ticket & _TASKS_MASK == _IDLE and not member):
            return
        for turn in range(state[_THREADS]):
            _take_share(shared, ticket, (member + turn) % state[_THREADS], scratch)
            # Looking at another's claim costs it time, so wait a moment in case all is nearly done.
            if _peek(state, _TICKET) != ticket or (not turn and _changes_soon(state, ticket)):
                break
        _await_change(shared, ticket)


class Instructions:
    def __init__(self) -> None:
        self.table = array("q", [0] * _INSTRUCTION_WORDS)  # an instruction of zeros ends it
        self.scratch_bytes = 0  # for each thread
        self._alive: list[object] = []

    def add(self, kernel: Kernel, record: tuple[Any, ...], count: Words, tasks_each: int = 1) -> None:
        """`count` is read whenever the instructions run, and may be 0. A record's `scratch` is from `lay_out`."""
        words = np.fromiter(to_words(record), np.int64)
        self._alive += [record, words, count]
        instruction = array("q", [native(kernel).address, words.ctypes.data, count.ctypes.data, tasks_each])
        self.table[-_INSTRUCTION_WORDS:-_INSTRUCTION_WORDS] = instruction
        if hasattr(record, "scratch"):
            self.scratch_bytes = max(self.scratch_bytes, int(record.scratch[-1]))


class Team:
    """The thread that calls `run` is one of the team."""

    def __init__(self, threads: int, repertoire: list[Instructions]) -> None:
        """`repertoire` is all that the team will be asked to run."""
        self.repertoire = repertoire
        scratch_bytes = max(instructions.scratch_bytes for instructions in repertoire)
        state = zeros(_CLAIMS + threads * _APART, np.int64)
        state[_THREADS] = threads
        scratch = [zeros(scratch_bytes, np.uint8) for _ in range(threads)]
        self._shared = state.ctypes.data
        self._scratch = scratch[0].ctypes.data
        library = ctypes.CDLL(None)
        library.pthread_mutex_init(ctypes.c_void_p(self._shared + _WORD_BYTES * _MUTEX), None)
        library.pthread_cond_init(ctypes.c_void_p(self._shared + _WORD_BYTES * _CONDITION), None)
        self.run(Instructions())
        workers = [
            threading.Thread(target=_work, args=(self._shared, member, scratch[member].ctypes.data, 0), daemon=True)
            for member in range(1, threads)
        ]
        for worker in workers:
            worker.start()
        weakref.finalize(self, _disband, state, scratch, workers)

    def run(self, instructions: Instructions) -> None:
        _work(self._shared, 0, self._scratch, instructions.table.buffer_info()[0])


def _disband(state: Words, scratch: object, workers: list[threading.Thread]) -> None:
    """Its arguments keep the workers' memory alive until they have ended."""
    _work(state.ctypes.data, 0, 0, 0)
    for worker in workers:
        worker.join()

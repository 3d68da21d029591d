"""Raw memory inside kernels: pointers, records of arguments, and calls by address.

A kernel's arguments are a NamedTuple. Python flattens one into 64-bit words with `to_words`, and the kernel gets it
back with `read`. Each array has by then become a bare pointer, for which `x[i]` and `x[i:]` mean what they do in NumPy.
"""

import operator
import struct
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import overload
from numpy.typing import NDArray

from nextok_model import integers, machine
from nextok_model.backends.cpu.device import DEEP_FIRST_LEVEL, LINE
from nextok_model.backends.cpu.jit.compiler import inline, primitive

Bytes = NDArray[np.uint8]
Words = NDArray[np.int64]
Record = TypeVar("Record")
Element = TypeVar("Element", bound=np.generic)

BYTE = ir.IntType(8)
WORD = ir.IntType(64)
_SLACK = 1024  # bytes: kernels read whole vectors, even where the last is only partly wanted
_LARGE = 1 << 16  # bytes
# For llvm.prefetch: the caches that a line is brought to, and that it is data and not code.
_SECOND_LEVEL = 2
_FIRST_LEVEL = 3
_DATA = 1

ceil_div = inline(integers.ceil_div)
round_up = inline(integers.round_up)


def zeros(count: int, dtype: type[Element] | np.dtype[Element]) -> NDArray[Element]:
    """An array aligned to a cache line. A large one takes memory only where it is written."""
    size = count * np.dtype(dtype).itemsize + _SLACK
    if size > _LARGE:
        return np.frombuffer(machine.reserve_memory(size), dtype, count)
    memory = np.zeros(size + LINE, np.uint8)
    return np.frombuffer(memory[-memory.ctypes.data % LINE :].data, dtype, count)


@cache
def field_types(record: type) -> dict[str, Any]:
    return get_type_hints(record)


def element_type(array: Any) -> np.dtype[Any]:
    """Of an annotation such as `Floats`."""
    element: np.dtype[Any] = np.dtype(get_args(get_args(array)[-1])[0])
    return element


def to_words(record: tuple[Any, ...]) -> Iterator[int]:
    """The caller keeps the record, and with it the arrays, alive."""
    for field, kind in zip(record, field_types(type(record)).values(), strict=True):
        if isinstance(field, tuple):
            yield from to_words(field)
        elif isinstance(field, np.ndarray):
            yield field.ctypes.data
        else:
            yield struct.unpack("q", struct.pack("d", field))[0] if kind is float else int(field)


def numba_type(kind: Any) -> Any:
    if get_origin(kind):
        return types.CPointer(numba.from_dtype(element_type(kind)))
    if issubclass(kind, tuple):
        return types.BaseTuple.from_types([numba_type(field) for field in field_types(kind).values()], kind)
    return types.float64 if kind is float else types.int64


@primitive(lambda kind, address: numba_type(kind.instance_class))
def _read(context: Any, builder: Any, signature: Any, kind: Any, address: Any) -> Any:
    record = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(bytes_at(builder, address), record.as_pointer()))


read = cast(Callable[[type[Record], int | Words], Record], _read)


def bytes_at(builder: Any, place: Any, offset: Any = 0) -> Any:
    """IR for a byte pointer, from a pointer or an integer."""
    convert = builder.inttoptr if isinstance(place.type, ir.IntType) else builder.bitcast
    return builder.gep(convert(place, BYTE.as_pointer()), [WORD(offset) if isinstance(offset, int) else offset])


def _to_word(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, types.CPointer):
        return builder.ptrtoint(value, WORD)
    return context.cast(builder, value, kind, types.int64)


@primitive(lambda place, dtype: types.CPointer(dtype.dtype))
def view(context: Any, builder: Any, signature: Any, place: Any, dtype: Any) -> Any:
    """view(pointer or address, np.float32)"""
    return builder.bitcast(bytes_at(builder, place), context.get_value_type(signature.return_type))


@primitive(lambda pointer, count: pointer)
def _advance(context: Any, builder: Any, signature: Any, pointer: Any, count: Any) -> Any:
    return builder.gep(pointer, [count])


def _from_index(pointer: Any, index: Any) -> Any:
    if isinstance(pointer, types.CPointer) and isinstance(index, types.SliceType):
        return lambda pointer, index: _advance(pointer, index.start)
    return None


overload(operator.getitem, jit_options={"forceinline": True}, strict=False)(_from_index)


@primitive(lambda address, *arguments: types.void)
def call(context: Any, builder: Any, signature: Any, *values: Any) -> None:
    """call(address, integers or pointers...), for a function made by `native`."""
    address, *words = (_to_word(context, builder, *pair) for pair in zip(values, signature.args, strict=True))
    builder.call(builder.inttoptr(address, ir.FunctionType(ir.VoidType(), [WORD] * len(words)).as_pointer()), words)


def call_intrinsic(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def emit_prefetch(builder: Any, pointer: Any, write: bool = False) -> None:
    # Reads go only as far as the second-level cache, where that can wait for more lines at once than the first.
    flags = (int(write), _FIRST_LEVEL if write or DEEP_FIRST_LEVEL else _SECOND_LEVEL, _DATA)
    call_intrinsic(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *map(ir.IntType(32), flags))


@primitive(lambda pointer: types.void)
def prefetch(context: Any, builder: Any, signature: Any, pointer: Any) -> None:
    """Harmless at any address."""
    emit_prefetch(builder, bytes_at(builder, pointer))


@primitive(lambda pointer: types.void)
def prefetch_to_write(context: Any, builder: Any, signature: Any, pointer: Any) -> None:
    emit_prefetch(builder, bytes_at(builder, pointer), write=True)


@inline
def share(count: int, part: int, parts: int) -> tuple[int, int]:
    """The bounds of one of `parts` nearly equal shares."""
    return count * part // parts, count * (part + 1) // parts

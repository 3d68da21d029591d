"""A vector type for Numba, so that kernels say what each lane does and LLVM need not guess.

Operators work lane by lane, and a number stands for a vector of itself. Vectors hold float32 or int32; `>>` is logical.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from nextok_model.backends.cpu.device import HOST, LANES, Target
from nextok_model.backends.cpu.jit.compiler import inline, primitive
from nextok_model.backends.cpu.jit.pointers import call_intrinsic

Vector = Any
INT = ir.IntType(32)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(INT, LANES)
LOG2_E = math.log2(math.e)
TINY = 1e-30  # stands in for a zero that would be divided by

# Of float32.
_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127
_ALL_BUT_SIGN = 0x7FFFFFFF


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector({dtype})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


register_model(VectorType)(_VectorModel)
_FLOATS = VectorType(types.float32)
_INTEGERS = VectorType(types.int32)
_FLAGS = VectorType(types.boolean)


def emit_shuffle(builder: Any, vector: Any, lanes: list[int], second: Any = None) -> Any:
    return builder.shuffle_vector(vector, second or vector, ir.VectorType(INT, len(lanes))(lanes))


def emit_splat(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(ir.Undefined), scalar, INT(0))
    return emit_shuffle(builder, single, [0] * LANES)


def emit_fma(builder: Any, target: Target, left: Any, right: Any, addend: Any) -> Any:
    if target.fused_multiply_add:
        return call_intrinsic(builder, f"llvm.fma.v{LANES}f32", FLOATS, left, right, addend)
    return builder.fadd(builder.fmul(left, right), addend)


def _first_vector(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, VectorType)), None)


def _widen(context: Any, builder: Any, vector: VectorType, kinds: Any, values: Any) -> list[Any]:
    return [
        value if kind == vector else emit_splat(builder, context.cast(builder, value, kind, vector.dtype))
        for kind, value in zip(kinds, values, strict=True)
    ]


def _define(functions: tuple[Any, ...], emit: Callable[[Any, bool, Any, Any], Any], result: Any = None) -> None:
    def generic(_: object, kinds: tuple[Any, ...], keywords: object) -> Any:
        vector = _first_vector(*kinds)
        return (result or vector)(*map(types.unliteral, kinds)) if vector else None

    def lower(context: Any, builder: Any, signature: Any, values: list[Any]) -> Any:
        vector = _first_vector(*signature.args)
        return emit(builder, vector == _FLOATS, *_widen(context, builder, vector, signature.args, values))

    for function in functions:
        infer_global(function)(type("VectorOperator", (AbstractTemplate,), {"generic": generic}))
        for kinds in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
            lower_builtin(function, *kinds)(lower)


def _arithmetic(name: str, on_floats: str, on_integers: str) -> None:
    functions = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    _define(functions, lambda builder, real, a, b: getattr(builder, on_floats if real else on_integers)(a, b))


def _comparison(function: Any, symbol: str) -> None:
    def emit(builder: Any, real: bool, left: Any, right: Any) -> Any:
        return (builder.fcmp_ordered if real else builder.icmp_signed)(symbol, left, right)

    _define((function,), emit, _FLAGS)


for _names in (("add", "fadd", "add"), ("sub", "fsub", "sub"), ("mul", "fmul", "mul"), ("truediv", "fdiv", "")):
    _arithmetic(*_names)
for _name, _method in (("and", "and_"), ("or", "or_"), ("xor", "xor"), ("lshift", "shl"), ("rshift", "lshr")):
    _arithmetic(_name, "", _method)
for _function, _symbol in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")):
    _comparison(_function, _symbol)


@primitive(lambda pointer, index: VectorType(pointer.dtype))
def load(context: Any, builder: Any, signature: Any, pointer: Any, index: Any) -> Any:
    kind = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer()), align=1)


@primitive(lambda pointer, index, vector: types.void)
def store(context: Any, builder: Any, signature: Any, pointer: Any, index: Any, vector: Any) -> None:
    """Integers are cut to the pointer's width."""
    kind = ir.VectorType(context.get_value_type(signature.args[0].dtype), LANES)
    narrowed = vector if kind == vector.type else builder.trunc(vector, kind)
    builder.store(narrowed, builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer()), align=1)


@primitive(lambda number: _FLOATS if isinstance(number, types.Float) else _INTEGERS)
def splat(context: Any, builder: Any, signature: Any, number: Any) -> Any:
    return _widen(context, builder, signature.return_type, signature.args, [number])[0]


@primitive(lambda: _INTEGERS)
def lane_numbers(context: Any, builder: Any, signature: Any) -> Any:
    return INTEGERS(list(range(LANES)))


@primitive(lambda flags, chosen, other: _first_vector(chosen, other))
def where(context: Any, builder: Any, signature: Any, flags: Any, *values: Any) -> Any:
    return builder.select(flags, *_widen(context, builder, signature.return_type, signature.args[1:], values))


@primitive(lambda *kinds: _FLOATS)
def fma(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
    """a * b + c"""
    return emit_fma(builder, HOST, *_widen(context, builder, _FLOATS, signature.args, values))


@primitive(lambda vector: _FLOATS)
def to_floats(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return builder.sitofp(vector, FLOATS)


@primitive(lambda vector: _INTEGERS if vector == _FLOATS else _FLOATS)
def reinterpret(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    """The same bits, as the other kind of vector."""
    return builder.bitcast(vector, context.get_value_type(signature.return_type))


@primitive(lambda vector: _FLOATS)
def square_root(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return call_intrinsic(builder, f"llvm.sqrt.v{LANES}f32", FLOATS, vector)


@primitive(lambda flags: types.int64)
def to_bits(context: Any, builder: Any, signature: Any, flags: Any) -> Any:
    """Bit i is lane i's flag."""
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@primitive(lambda vector, lane: vector.dtype)
def lane(context: Any, builder: Any, signature: Any, vector: Any, index: Any) -> Any:
    return builder.extract_element(vector, index)


def shuffle(source: Callable[[int], int]) -> Callable[[Vector], Vector]:
    """An operation in which lane i takes the value of lane source(i)."""

    def emit(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
        return emit_shuffle(builder, vector, list(map(source, range(LANES))))

    return primitive(lambda vector: vector)(emit)


exchange_1, exchange_2, exchange_4, exchange_8 = (shuffle(distance.__xor__) for distance in (1, 2, 4, 8))


@inline
def maximum(left: Vector, right: Vector) -> Vector:
    """`right` where either is NaN."""
    return where(left > right, left, right)


@inline
def minimum(left: Vector, right: Vector) -> Vector:
    return where(left < right, left, right)


@inline
def absolute(vector: Vector) -> Vector:
    return reinterpret(reinterpret(vector) & _ALL_BUT_SIGN)


@inline
def total(vector: Vector) -> Any:
    vector += exchange_8(vector)
    vector += exchange_4(vector)
    vector += exchange_2(vector)
    return lane(vector + exchange_1(vector), 0)


@inline
def largest(vector: Vector) -> Any:
    vector = maximum(vector, exchange_8(vector))
    vector = maximum(vector, exchange_4(vector))
    vector = maximum(vector, exchange_2(vector))
    return lane(maximum(vector, exchange_1(vector)), 0)


# Adding this to a float32 smaller than 2**22 leaves the nearest integer in the low bits of the sum.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS
_ROUNDER_BITS = int(np.float32(_ROUNDER).view(np.int32))
_EXP2_1, _EXP2_2, _EXP2_3, _EXP2_4, _EXP2_5 = (math.log(2) ** power / math.factorial(power) for power in range(1, 6))


@inline
def round_product(vector: Vector, factor: Any) -> Vector:
    """The integers nearest to vector * factor."""
    return reinterpret(fma(vector, factor, _ROUNDER)) - _ROUNDER_BITS


@inline
def exp2(x: Vector) -> Vector:
    """2**x for x up to 127, to 3 parts in a million. Exact at integers, and 0 from -127 down and for NaN."""
    x = maximum(x, -float(_EXPONENT_BIAS))
    shifted = x + (_ROUNDER + _EXPONENT_BIAS)  # its low bits are now the exponent field of 2**round(x)
    rest = x - (shifted - (_ROUNDER + _EXPONENT_BIAS))
    series = fma(fma(fma(fma(fma(rest, _EXP2_5, _EXP2_4), rest, _EXP2_3), rest, _EXP2_2), rest, _EXP2_1), rest, 1.0)
    return series * reinterpret(reinterpret(shifted) << _MANTISSA_BITS)

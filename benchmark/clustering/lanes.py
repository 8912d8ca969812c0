"""Sixteen float32 values that numba treats as one number.

The inner loops here are too short for the compiler to vectorise on its own. `+`, `-`, `*` and `>` (which
gives 0 or 1) work lane by lane, and a plain number stands for sixteen copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from benchmark.arrays import Floats

LANES = 16
Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)
_FUSED = ("contract",)


def lane_zeros(*shape: int) -> Floats:
    """Float32 zeros that start on a cache line, with the last axis rounded up to whole lanes."""
    shape = (*shape[:-1], -(-shape[-1] // LANES) * LANES)
    spare = np.zeros(int(np.prod(shape)) + LANES, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: len(spare) - LANES].reshape(shape)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(order))(order))


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(_VECTOR(None), number, _INT(0)), [0] * LANES)


def _lanewise(operation: Callable[[Any, Any, Any], Any], symbol: Any = None) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return operation(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    compiled = intrinsic(lambda _, left, right: (_lanes(left, right), generate))
    if symbol:
        overload(symbol)(lambda a, b: (lambda a, b: compiled(a, b)) if _lanes in (a, b) else None)
    return compiled


def _reduction(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            halves = (_shuffled(builder, vector, list(range(start, start + half))) for start in (0, half))
            vector = operation(builder, *halves)
        return builder.extract_element(vector, _INT(0))

    return intrinsic(lambda _, vector: (types.float32(vector), generate))


def _at_address(result: Any, operation: Callable[..., Any], array: Any, *rest: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        fields = context.make_array(array)(context, builder, values[0])
        first = cgutils.get_item_pointer(
            context, builder, array, fields, cgutils.unpack_tuple(builder, values[1])
        )
        done = operation(builder, builder.bitcast(first, _VECTOR.as_pointer()), *values[2:])
        return done if result == _lanes else context.get_dummy_value()

    return result(array, types.UniTuple(types.intp, array.ndim), *rest), generate


def _load(builder: Any, address: Any) -> Any:
    return builder.load(address, align=4, typ=_VECTOR)


def _store(builder: Any, address: Any, vector: Any) -> Any:
    return builder.store(vector, address, align=4)


def _prefetch(builder: Any, address: Any) -> Any:
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    return builder.call(function, [address, _INT(0), _INT(3), _INT(1)])


# load(array, index) is the sixteen values from `array[index]` on; the array is contiguous float32.
load = intrinsic(lambda _, array, index: _at_address(_lanes, _load, array))
store = intrinsic(lambda _, array, index, vector: _at_address(types.none, _store, array, vector))
prefetch = intrinsic(lambda _, array, index: _at_address(types.none, _prefetch, array))
zeros = intrinsic(lambda _: (_lanes(), lambda *_: _VECTOR(None)))
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smallest = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
total = _reduction(lambda builder, a, b: builder.fadd(a, b))
_lanewise(lambda builder, a, b: builder.fadd(a, b, flags=_FUSED), operator.add)
_lanewise(lambda builder, a, b: builder.fsub(a, b, flags=_FUSED), operator.sub)
_lanewise(lambda builder, a, b: builder.fmul(a, b, flags=_FUSED), operator.mul)
_lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _VECTOR), operator.gt)

"""What kernels need and Numba lacks: pointers, stack memory and bit counts.

Nothing here checks bounds. The fronts check every input before it reaches `chaoszoo.envs.kernels`.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Numba's own types, which a type checker can't see into.
Record: TypeAlias = Any
Pointer: TypeAlias = Any
Array: TypeAlias = Any

# In a kernel `int()` keeps a narrow type, and a callee is compiled afresh for each type that it is passed.
widen = cast(Callable[[Any], int], np.int64)

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
_literal_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic(prefer_literal=True)


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
    return cgutils.pointer_add(builder, array.data, offset, context.get_value_type(signature.return_type))


@_intrinsic
def row(_typing: Any, array: Any, index: Any) -> Any:
    """A pointer to `array[index]`, which must be contiguous."""
    return types.CPointer(array.dtype)(array, types.intp), _row_address


def record_reader(layout: np.dtype[np.void]) -> Callable[[Array, int], Record]:
    """Make `read(rows, index)`, which views a row of bytes as a record.

    As with a flexible array member in C, a row may stop short in the layout's last field. That is how
    one compiled kernel serves boards of every size, each in no more memory than it needs.
    """
    record = numba.from_dtype(layout)

    @_intrinsic
    def read(_typing: Any, rows: Any, index: Any) -> Any:
        return record(rows, types.intp), _row_address

    return read


@_literal_intrinsic
def scratch(_typing: Any, kind: Any, length: Any) -> Any:
    """Uninitialised stack memory for a constant number of items, good until the caller returns."""
    if not isinstance(length, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_data_type(kind.instance_type), size=length.literal_value)

    return types.CPointer(kind.instance_type)(kind, length), generate


@_intrinsic
def store_word(_typing: Any, target: Any, offset: Any, word: Any) -> Any:
    """Write eight bytes at once, lowest first, at any byte offset."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, at, value = arguments
        builder.store(value, builder.bitcast(builder.gep(pointer, [at]), value.type.as_pointer()), align=1)

    return types.void(target, types.intp, types.int64), generate


@_intrinsic
def count_bits(_typing: Any, bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@_intrinsic
def lowest_bit(_typing: Any, bits: Any) -> Any:
    """The index of the lowest set bit, or 64 if there is none."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate

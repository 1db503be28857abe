"""Kernels for float32 matrices small enough to stay in the cache: products, and sums along links.

A matrix is any two-dimensional view whose rows are contiguous. Nothing here checks shapes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen

from chaoszoo.envs.kernels.compiling import inner, kernel, macro
from chaoszoo.envs.kernels.intrinsics import Array, row, typed_intrinsic

RELU, NO_FLOOR = np.float32(0), np.float32(-np.inf)
ZEROS = np.zeros((1, 4096), np.float32)  # more than any layer's columns

# Six rows of two vectors fill the registers, and keep the processor's multipliers busy.
_ROWS, _LANES = 6, 16 if "+avx512f" in codegen.get_host_cpu_features() else 8
_MATRIX = types.Array(types.float32, 2, "A")


@typed_intrinsic
def any_layout(_typing: Any, matrix: Any) -> Any:
    """Give the same matrix, in the type that fits every view, so that what takes it is compiled only once."""
    return _MATRIX(_MATRIX), lambda _context, _builder, _signature, arguments: arguments[0]


def _vector_at(builder: Any, matrix: Any, row: Any, column: Any, length: int) -> Any:
    """Give a pointer to some numbers of a row, as a vector."""
    down, across = cgutils.unpack_tuple(builder, matrix.strides, 2)
    across = across if length == 1 else across.type(4)  # a constant, where the row must be contiguous anyway
    offset = builder.add(builder.mul(row, down), builder.mul(column, across))
    return cgutils.pointer_add(builder, matrix.data, offset, ir.VectorType(ir.FloatType(), length).as_pointer())


def _broadcast(builder: Any, number: Any, length: int) -> Any:
    """Broadcast a vector of one number to `length` numbers."""
    return builder.shuffle_vector(number, number, ir.VectorType(ir.IntType(32), length)([0] * length))


def _tile_product(rows: int, columns: int) -> Callable[..., None]:
    """Make `multiply`'s innermost loop, for a tile of the result that is summed up in registers."""

    @typed_intrinsic
    def product(_typing: Any, out: Any, base: Any, left: Any, right: Any, floor: Any, top: Any, start: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
            out, base, left, right = (context.make_array(_MATRIX)(context, builder, each) for each in arguments[:4])
            floor, top, start = arguments[4:]
            tile = [builder.add(top, top.type(down)) for down in range(rows)]
            last_base = builder.sub(builder.extract_value(base.shape, 0), top.type(1))
            bases = [builder.select(builder.icmp_signed("<", row, last_base), row, last_base) for row in tile]
            sums = [
                cgutils.alloca_once_value(
                    builder, builder.load(_vector_at(builder, base, row, start, columns), align=4)
                )
                for row in bases
            ]
            with cgutils.for_range(builder, builder.extract_value(right.shape, 0)) as loop:
                factors = builder.load(_vector_at(builder, right, loop.index, start, columns), align=4)
                for line, total in zip(tile, sums, strict=True):
                    number = builder.load(_vector_at(builder, left, line, loop.index, 1), align=4)
                    term = builder.fmul(_broadcast(builder, number, columns), factors, flags=["contract"])
                    builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
            floors = _broadcast(builder, builder.bitcast(floor, ir.VectorType(floor.type, 1)), columns)
            for line, total in zip(tile, map(builder.load, sums), strict=True):
                floored = builder.select(builder.fcmp_ordered("<", total, floors), floors, total)  # keeps a NaN
                builder.store(floored, _vector_at(builder, out, line, start, columns), align=4)

        return types.void(*[_MATRIX] * 4, types.float32, types.intp, types.intp), generate

    return product


def _strips_product(columns: int) -> Callable[..., int]:
    """Make the part of `multiply` that takes strips of some columns, from `start` on. It gives where they end."""
    tall, four, pair, single = (_tile_product(rows, columns) for rows in (_ROWS, 4, 2, 1))

    @macro
    def product(out: Array, base: Array, left: Array, right: Array, floor: np.float32, start: int) -> int:
        while start + columns <= out.shape[1]:
            top = 0
            while top + _ROWS <= len(out) and top + 8 != len(out):  # two fours are quicker than a six and a pair
                tall(out, base, left, right, floor, top, start)
                top += _ROWS
            while top + 4 <= len(out):
                four(out, base, left, right, floor, top, start)
                top += 4
            if top + 2 <= len(out):
                pair(out, base, left, right, floor, top, start)
                top += 2
            if top < len(out):
                single(out, base, left, right, floor, top, start)
            start += columns
        return start

    return product


_TWO_VECTORS, _ONE_VECTOR, _FOUR, _NARROW = map(_strips_product, (2 * _LANES, _LANES, 4, 1))


@inner
def _multiply(out: Array, base: Array, left: Array, right: Array, floor: np.float32) -> None:
    start = _TWO_VECTORS(out, base, left, right, floor, np.int64(0))
    start = _ONE_VECTOR(out, base, left, right, floor, start)
    start = _FOUR(out, base, left, right, floor, start)
    _NARROW(out, base, left, right, floor, start)


@macro
def multiply(out: Array, base: Array, left: Array, right: Array, floor: np.float32) -> None:
    """`out = max(base + left @ right, floor)`. `base` may be `out`, or one row. `left` may be transposed.

    The sizes are those of `out` and `right`: further columns of `base` and `left` are ignored.
    """
    _multiply(any_layout(out), any_layout(base), any_layout(left), any_layout(right), floor)


def _links_sum(columns: int) -> Callable[..., int]:
    """Make the part of `add_links` that takes strips of some columns, from `start` on. It gives where they end."""

    @typed_intrinsic
    def add(_typing: Any, out: Any, target: Any, into: Any, rows: Any, source: Any, out_of: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
            total, term = (
                _vector_at(builder, context.make_array(_MATRIX)(context, builder, matrix), row, column, columns)
                for matrix, row, column in (arguments[:3], arguments[3:])
            )
            builder.store(builder.fadd(builder.load(total, align=4), builder.load(term, align=4)), total, align=4)

        return types.void(*[_MATRIX, types.intp, types.intp] * 2), generate

    @macro
    def strips(out: Array, targets: Array, rows: Array, sources: Array, firsts: tuple[int, int], start: int) -> int:
        width = min(out.shape[1], rows.shape[1])
        out_halves, row_halves = int(out.shape[1] > width), int(rows.shape[1] > width)
        to, of = row(targets, 0), row(sources, 0)
        while start + columns <= width:
            for link in range(len(targets)):
                target, source = to[link] - firsts[0], of[link] - firsts[1]
                into, out_of = start + (-(target & out_halves) & width), start + (-(source & row_halves) & width)
                add(out, target >> out_halves, into, rows, source >> row_halves, out_of)
            start += columns
        return start

    return strips


_SUM_32, _SUM_24, _SUM_16, _SUM_8, _SUM_4, _SUM_2, _SUM_1 = map(_links_sum, (32, 24, 16, 8, 4, 2, 1))


@inner
def _add_links(out: Array, targets: Array, rows: Array, sources: Array, firsts: tuple[int, int]) -> None:
    start = _SUM_32(out, targets, rows, sources, firsts, np.int64(0))
    start = _SUM_24(out, targets, rows, sources, firsts, start)
    start = _SUM_16(out, targets, rows, sources, firsts, start)
    start = _SUM_8(out, targets, rows, sources, firsts, start)
    start = _SUM_4(out, targets, rows, sources, firsts, start)
    start = _SUM_2(out, targets, rows, sources, firsts, start)
    _SUM_1(out, targets, rows, sources, firsts, start)


@macro
def add_links(out: Array, targets: Array, rows: Array, sources: Array, firsts: tuple[int, int]) -> None:
    """`out[target] += rows[source]` for each link, where `firsts` are the numbers of the two matrices' first rows.

    A matrix twice as wide as the other counts as two rows in each.
    """
    _add_links(any_layout(out), targets, any_layout(rows), sources, firsts)


@kernel
def sum_links(out: Array, targets: Array, rows: Array, sources: Array) -> None:
    """Do as `add_links` does, for a caller in Python."""
    add_links(out, targets, rows, sources, (0, 0))


@macro
def clear(matrix: Array) -> None:
    multiply(matrix, ZEROS, matrix, matrix[:0], NO_FLOOR)  # a product of no terms, which stores whole vectors


@typed_intrinsic
def _scale_eight(_typing: Any, matrix: Any, row: Any, column: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        matrix, row, column, factor = arguments
        numbers = _vector_at(builder, context.make_array(_MATRIX)(context, builder, matrix), row, column, 8)
        factors = _broadcast(builder, builder.bitcast(factor, ir.VectorType(factor.type, 1)), 8)
        builder.store(builder.fmul(builder.load(numbers, align=4), factors), numbers, align=4)

    return types.void(_MATRIX, types.intp, types.intp, types.float32), generate


@inner
def scale_halves(matrix: Array, factors: Array) -> None:
    """Multiply each half of each row by its own factor."""
    width = matrix.shape[1] // 2
    for half in range(len(factors)):
        column, end = (half & 1) * width, (half & 1) * width + width
        while column + 8 <= end:
            _scale_eight(matrix, half >> 1, column, factors[half])
            column += 8
        while column < end:
            matrix[half >> 1, column] *= factors[half]
            column += 1


@inner
def undo_relu(gradients: Array, outputs: Array) -> None:
    """Clear the gradient wherever a ReLU gave 0. Both matrices must be contiguous."""
    numbers, gates = row(gradients, 0), row(outputs, 0)
    for index in range(gradients.size):
        numbers[index] = numbers[index] if gates[index] > 0 else np.float32(0)

"""A 512-bit vector for compiled code. LLVM maps it onto whatever registers the CPU has."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from nearlink.core.base.arrays import Words
from nearlink.core.base.compiled import inlined

WORDS = 8
BITS = 64 * WORDS
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)
_CARRY_GIVEN_SUM, _PARITY = ir.IntType(32)(0b11010100), ir.IntType(32)(0b10010110)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("nearlink.lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    word = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.bitcast(builder.gep(array.data, [word]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _has_feature(context: Any, feature: str) -> bool:
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


def _load(typing: Any, array: Any, word: Any) -> Any:
    """The vector that starts at this element of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, word), emit


def _store(typing: Any, array: Any, word: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, word, value), emit


def _prefetch(typing: Any, array: Any, element: Any) -> Any:
    """Start to bring this element of a contiguous array into the cache. It need not exist."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        byte = builder.bitcast(address, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, *map(ir.IntType(32), (0, 3, 1)))

    return types.void(array, element), emit


def _spread(typing: Any, word: Any) -> Any:
    """One word in every place."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], signature.args[0], types.int64)
        first = builder.insert_element(_VECTOR(None), value, _WORD(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WORDS)(None))

    return _LANES(word), emit


def _add_three(typing: Any, first: Any, second: Any, third: Any) -> Any:
    """A full adder in each lane: (carry, sum)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if _has_feature(context, "avx512f"):
            # Two instructions, where LLVM left to itself finds four. Each overwrites its first
            # input, so taking the carry from the sum spares a copy too.
            logic = partial(_call, builder, "llvm.x86.avx512.pternlog.q.512", _VECTOR)
            total = logic(*arguments, _PARITY)
            results = [logic(*arguments[1:], total, _CARRY_GIVEN_SUM), total]
        else:
            a, b, c = arguments
            odd = builder.xor(b, c)
            results = [builder.or_(builder.and_(b, c), builder.and_(odd, a)), builder.xor(odd, a)]
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(_LANES, 2)(first, second, third), emit


def _count_ones(typing: Any, value: Any) -> Any:
    """The set bits in each word."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.ctpop.v{WORDS}i64", _VECTOR, arguments[0])

    return _LANES(value), emit


def _lowest_one(typing: Any, word: Any) -> Any:
    """The index of a word's least significant set bit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


def _ones_in(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


def _wordwise(operation: str) -> Callable[..., Any]:
    def definition(typing: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, operation)(*arguments)

        return _LANES(first, second), emit

    return intrinsic(definition)  # type: ignore[no-any-return]


def _reduction(operation: str) -> Callable[..., Any]:
    def definition(typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            name = f"llvm.vector.reduce.{operation}.v{WORDS}i64"
            return _call(builder, name, _WORD, arguments[0])

        return types.int64(value), emit

    return intrinsic(definition)  # type: ignore[no-any-return]


load, store, spread = intrinsic(_load), intrinsic(_store), intrinsic(_spread)
prefetch = intrinsic(_prefetch)
add_three, count_ones = intrinsic(_add_three), intrinsic(_count_ones)
lowest_one, ones_in = intrinsic(_lowest_one), intrinsic(_ones_in)
both, differ, add_words = _wordwise("and_"), _wordwise("xor"), _wordwise("add")
any_set, total = _reduction("or"), _reduction("add")


@inlined
def shared_bits(a: Words, row: int, b: Words, column: int) -> int:
    width = a.shape[1]
    counts = spread(0)
    for word in range(0, width, WORDS):
        common = both(load(a, row * width + word), load(b, column * width + word))
        counts = add_words(counts, count_ones(common))
    return int(total(counts))

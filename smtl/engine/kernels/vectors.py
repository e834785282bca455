"""A 512-bit vector type for numba, and raw access to memory.

numba's loop vectoriser gives up quietly, so kernels name their vectors. LLVM splits each into as
many registers as the processor needs. Words are int64, because numba turns a mix of signed and
unsigned integers into floats; `shift_down` is the logical shift.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORDS = 8
BYTES = 8 * WORDS
BITS = 64 * WORDS

Vector = Any  # exists only inside compiled code

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="smtl.vector")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_VectorType)(_VectorModel)
_vector, _int = _VectorType(), types.int64


def _instruction(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes `emit(builder, *arguments)` callable from compiled code, without the builder."""

    def declare(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            result = emit(builder, *arguments)
            return context.get_dummy_value() if signature.return_type == types.void else result

        typers: dict[int, Callable[..., Any]] = {
            1: lambda context, a: (signature, generate),
            2: lambda context, a, b: (signature, generate),
            3: lambda context, a, b, c: (signature, generate),
            4: lambda context, a, b, c, d: (signature, generate),
            7: lambda context, a, b, c, d, e, f, g: (signature, generate),
        }
        return intrinsic(typers[len(signature.args)])

    return declare


def _at(builder: Any, address: Any, index: Any, item: Any) -> Any:
    return builder.gep(builder.inttoptr(address, item.as_pointer()), [index])


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WORDS)(None))


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), b, a)


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@_instruction(_vector(_int, _int))
def load(builder: Any, row: Any, index: Any) -> Any:
    """The vector at `index` of the row that starts at an address."""
    return builder.load(_at(builder, row, index, _VECTOR), align=8)


@_instruction(types.void(_int, _int, _vector))
def store(builder: Any, row: Any, index: Any, value: Any) -> None:
    """Writes the vector at `index` of the row that starts at an address."""
    builder.store(value, _at(builder, row, index, _VECTOR), align=8)


@_instruction(_int(_int, _int))
def word(builder: Any, row: Any, index: Any) -> Any:
    """The 64 bits at `index` of the row that starts at an address."""
    return builder.load(_at(builder, row, index, _WORD))


@_instruction(types.void(_int, _int, _int))
def set_word(builder: Any, row: Any, index: Any, value: Any) -> None:
    """Writes the 64 bits at `index` of the row that starts at an address."""
    builder.store(value, _at(builder, row, index, _WORD))


@_instruction(_vector(_int))
def spread(builder: Any, value: Any) -> Any:
    """One word, in every place."""
    return _spread(builder, value)


@_instruction(_int(_vector))
def any_set(builder: Any, value: Any) -> Any:
    """1 if any bit is set, else 0."""
    merged = _llvm(builder, "llvm.vector.reduce.or.v8i64", _WORD, value)
    return builder.zext(builder.icmp_unsigned("!=", merged, _WORD(0)), _WORD)


@_instruction(_vector(_vector, _vector))
def add_counts(builder: Any, totals: Any, value: Any) -> Any:
    """Adds to each word of `totals` the number of bits set in that word of `value`."""
    return builder.add(totals, _llvm(builder, "llvm.ctpop.v8i64", _VECTOR, value))


@_instruction(_vector(_vector, _vector, _vector))
def count_below(builder: Any, totals: Any, a: Any, b: Any) -> Any:
    """Adds 1 to each word of `totals` at which the word of `a` is less than that of `b`."""
    return builder.add(totals, builder.zext(builder.icmp_signed("<", a, b), _VECTOR))


@_instruction(_vector(_vector, _vector))
def is_below(builder: Any, a: Any, b: Any) -> Any:
    """All ones in each word at which the word of `a` is less than that of `b`, and else zeros."""
    return builder.sext(builder.icmp_signed("<", a, b), _VECTOR)


@_instruction(_vector(_vector, _vector))
def each_greater(builder: Any, a: Any, b: Any) -> Any:
    """`greater`, word by word."""
    return _greater(builder, a, b)


@_instruction(_vector(_int, _vector))
def look_up(builder: Any, row: Any, indices: Any) -> Any:
    """The words at these indices of the row that starts at an address."""
    found = ir.Constant(_VECTOR, None)
    for place in map(ir.IntType(32), range(WORDS)):
        address = _at(builder, row, builder.extract_element(indices, place), _WORD)
        found = builder.insert_element(found, builder.load(address), place)
    return found


@_instruction(_vector(_vector, _int))
def shift_each_down(builder: Any, value: Any, places: Any) -> Any:
    """`shift_down`, word by word."""
    return builder.lshr(value, _spread(builder, places))


@_instruction(_vector(_vector, _int))
def shift_each_up(builder: Any, value: Any, places: Any) -> Any:
    """`<<`, word by word."""
    return builder.shl(value, _spread(builder, places))


@_instruction(_int(_vector))
def sum_words(builder: Any, value: Any) -> Any:
    """The sum of a vector's eight words."""
    return _llvm(builder, "llvm.vector.reduce.add.v8i64", _WORD, value)


@_instruction(_int(_int, _int))
def shift_down(builder: Any, value: Any, places: Any) -> Any:
    """A right shift that brings in zeros, where `>>` would copy the sign."""
    return builder.lshr(value, places)


@_instruction(_int(_int, _int))
def lesser(builder: Any, a: Any, b: Any) -> Any:
    """`min` of two words. numba's own is compiled apart, which slows the first run."""
    return builder.select(builder.icmp_signed("<", a, b), a, b)


@_instruction(_int(_int, _int))
def greater(builder: Any, a: Any, b: Any) -> Any:
    """`max` of two words."""
    return _greater(builder, a, b)


@_instruction(_int(_int))
def count_set(builder: Any, value: Any) -> Any:
    """How many bits of a word are set."""
    return builder.ctpop(value)


@_instruction(_int(_int))
def lowest_set(builder: Any, value: Any) -> Any:
    """The place of the lowest set bit, or 64."""
    return builder.cttz(value, ir.IntType(1)(0))


@_instruction(_int(_int))
def bit_length(builder: Any, value: Any) -> Any:
    """As `int.bit_length`, for a word taken as unsigned."""
    return builder.sub(_WORD(64), builder.ctlz(value, ir.IntType(1)(0)))


@_instruction(_int(_int))
def mirrored(builder: Any, value: Any) -> Any:
    """A word with its bits in reverse order."""
    return _llvm(builder, "llvm.bitreverse.i64", _WORD, value)


@_instruction(types.boolean(_int, _int, _int, _int))
def product_at_least(builder: Any, *factors: Any) -> Any:
    """Whether a·b ≥ c·d, in 128 bits: a rate's terms times nanoseconds do not fit 64."""
    a, b, c, d = (builder.sext(factor, ir.IntType(128)) for factor in factors)
    return builder.icmp_signed(">=", builder.mul(a, b), builder.mul(c, d))


@_instruction(types.void(*[_int] * 7))
def call(builder: Any, address: Any, *arguments: Any) -> None:
    """Calls the function of six words that lies at `address`."""
    kind = ir.FunctionType(ir.VoidType(), [_WORD] * len(arguments))
    builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


def _define_operator(method: str, arity: int, *spellings: Any) -> None:
    # Lowered in place: an overload would be compiled apart, and slow the first run.
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return getattr(builder, method)(*arguments)

    def typer(context: Any) -> Any:
        if arity == 1:
            return lambda a: _vector if a == _vector else None
        return lambda a, b: _vector if a == b == _vector else None

    for spelling in spellings:
        type_callable(spelling)(typer)
        lower_builtin(spelling, *[_VectorType] * arity)(emit)


_define_operator("and_", 2, operator.and_, operator.iand)
_define_operator("or_", 2, operator.or_, operator.ior)
_define_operator("xor", 2, operator.xor, operator.ixor)
_define_operator("add", 2, operator.add, operator.iadd)
_define_operator("sub", 2, operator.sub, operator.isub)
_define_operator("mul", 2, operator.mul)
_define_operator("not_", 1, operator.invert)

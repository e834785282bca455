"""The temporal operators: one row each, from which the lexer, highlighting and help derive.

After a change here, `python grammar/generate.py` brings the two grammar files up to date.
"""

from enum import Enum, Flag, StrEnum, auto
from typing import Self


class Shape(Enum):
    """How an operator is written. Each has a terminal and a class of node of the same name."""

    SHIFT = "{} φ"
    WINDOW = "{}[a,b] φ"
    UNTIL = "φ {}[a,b] ψ"


class Trait(Flag):
    """Whether it looks back, takes bounds and a rate, and asks something of its whole window."""

    NONE = 0
    PAST = auto()
    BOUNDS = auto()
    RATE = auto()
    LASTING = auto()


_NONE, _PAST, _BOUNDS, _RATED = Trait.NONE, Trait.PAST, Trait.BOUNDS, Trait.BOUNDS | Trait.RATE
_LASTS, _OFTEN = _BOUNDS | Trait.LASTING, _RATED | Trait.LASTING


class Operator(StrEnum):
    """A member equals its letter. Dispatch on it with `match`, and end in `assert_never`."""

    # letter, word, shape, traits, the letter of its dual, and when it is true
    NEXT = "X", "next", Shape.SHIFT, _NONE, "WX", "there is a next step, and φ holds there"
    WEAK_NEXT = "WX", None, Shape.SHIFT, _NONE, "X", "φ holds at the next step, if there is one"
    PREVIOUSLY = "Y", "previously", Shape.SHIFT, _PAST, None, "φ held at the step before"
    EVENTUALLY = "F", "eventually", Shape.WINDOW, _BOUNDS, "G", "φ holds now or at a later step"
    ALWAYS = "G", "always", Shape.WINDOW, _OFTEN, "F", "φ holds now and at every later step"
    ONCE = "O", "once", Shape.WINDOW, _PAST | _BOUNDS, "H", "φ holds now or held earlier"
    HISTORICALLY = "H", "historically", Shape.WINDOW, _PAST | _OFTEN, "O", "φ has always held"
    UNTIL = "U", "until", Shape.UNTIL, _RATED, "R", "ψ comes, and φ holds at each step before"
    RELEASE = "R", "release", Shape.UNTIL, _LASTS, "U", "ψ holds through the first φ, or always"
    WEAK_UNTIL = "W", None, Shape.UNTIL, _NONE, None, "φ holds until ψ, or to the end"
    SINCE = "S", "since", Shape.UNTIL, _PAST | _RATED, None, "ψ held, and φ at each step after"

    word: str | None
    shape: Shape
    is_past: bool
    is_lasting: bool
    takes_bounds: bool
    takes_rate: bool
    help: str
    _dual: str | None

    def __new__(
        cls, letter: str, word: str | None, shape: Shape, traits: Trait, dual: str | None, help: str
    ) -> Self:
        member = str.__new__(cls, letter)
        member._value_ = letter
        member.word, member.shape, member._dual, member.help = word, shape, dual, help
        member.is_past = Trait.PAST in traits
        member.is_lasting = Trait.LASTING in traits
        member.takes_bounds = Trait.BOUNDS in traits
        member.takes_rate = Trait.RATE in traits
        return member

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.value, self.word) if self.word else (self.value,)

    @property
    def arity(self) -> int:
        return 2 if self.shape is Shape.UNTIL else 1

    @property
    def dual(self) -> "Operator | None":
        """What a negation turns this into, on its way down to the operands, if there is no rate."""
        return OPERATORS[self._dual] if self._dual else None

    @property
    def usage(self) -> str:
        written = self.shape.value.format(self)
        return written if self.takes_bounds else written.replace("[a,b]", "")


# By letter, and by word in small letters.
OPERATORS = {spelling: operator for operator in Operator for spelling in operator.spellings}

# For each comparison: the one that holds where it fails, and the one for its sides swapped.
OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED = {"=": "=", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}

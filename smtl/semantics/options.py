"""The `name = value` options of a statement or function: how each is described, and read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Any, Generic, TypeVar

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import constant, range_values
from smtl.syntax.errors import Error, suggest

T = TypeVar("T", covariant=True)
D = TypeVar("D")

_HUGE = 10**18  # what fits the engine's integers


class Takes(Enum):
    """What sort of thing an option is given, for the binder, completion and the command line."""

    NUMBER = auto()
    FLAG = auto()
    TEXT = auto()
    WORDS = auto()
    COLUMN = auto()
    COLUMNS = auto()
    NAMES = auto()  # a new name for each old one
    FILE = auto()
    VALUE = auto()
    DOMAIN = auto()
    SET = auto()


@dataclass(frozen=True)
class Setting(Generic[T]):
    """An option that a statement knows. The functions below make one of each type."""

    name: str
    about: str
    takes: Takes
    wanted: str  # completes "NAME is …", in the refusal of anything else
    read: Callable[[n.Node], T | None]  # None for what is not wanted
    default: T
    choices: tuple[str, ...] = ()

    @property
    def help(self) -> str:
        """What it is for, and its default."""
        if self.default is None:
            return self.about
        shown = n.Label(self.default) if isinstance(self.default, str) else self.default
        return f"{self.about} ({str(shown).lower()})"


class Options:
    """The options that were written, each read as its type. Index it by a `Setting`."""

    def __init__(
        self, known: Sequence[Setting[Any]], owner: str, written: Iterable[s.Option] = ()
    ) -> None:
        self.known = {setting.name: setting for setting in known}
        self._owner = owner
        self._nodes: dict[str, n.Node] = {}
        self._values: dict[str, Any] = {}
        for option in written:
            self.add(option)

    def add(self, option: s.Option) -> Setting[Any]:
        """Reads one more option, or refuses it."""
        name, node = option.name.name, option.value
        if (setting := self.known.get(name)) is None:
            listed = f"its options are {', '.join(self.known)}" if self.known else "it takes none"
            near = suggest(name, self.known) or ""
            hint = f"{near} {listed.capitalize()}" if near.endswith("?") else listed
            raise Error(f"{self._owner} has no option {option.name}", option.name.span, hint)
        if name in self._nodes:
            raise Error(f"the option {name} is given twice", option.name.span)
        self._nodes[name] = node
        if (value := setting.read(node)) is None:
            raise self.refusal(setting, setting.wanted)
        self._values[name] = value
        return setting

    def __getitem__(self, setting: Setting[D]) -> D:
        return self._values.get(setting.name, setting.default)

    def __contains__(self, setting: Setting[Any]) -> bool:
        return setting.name in self._values

    def get(self, setting: Setting[D]) -> D | None:
        """Its value if it was written, and never its default."""
        return self._values.get(setting.name)

    def given(self) -> dict[str, Any]:
        """The values of those that were written, by name."""
        return dict(self._values)

    def node(self, setting: Setting[Any]) -> n.Node:
        """An option as it was written, for the place of an error."""
        return self._nodes[setting.name]

    def refusal(self, setting: Setting[Any], wanted: str) -> Error:
        """The error for an option whose value is not what is `wanted`."""
        node = self.node(setting)
        return Error(f"{setting.name} is {wanted}, and not {node}", node.span)


def whole(name: str, about: str, default: D, least: int = 0, most: int = _HUGE) -> Setting[int | D]:
    """A whole number."""

    def read(node: n.Node) -> int | None:
        value = _number(node)
        return None if value is None or value % 1 or not least <= value <= most else int(value)

    wanted = f"a whole number from {least:,}" + f" to {most:,}" * (most < _HUGE)
    return Setting(name, about, Takes.NUMBER, wanted, read, default)


def wholes(name: str, about: str, least: int, most: int) -> Setting[list[int] | None]:
    """One whole number, a range such as `2..10`, or a list in braces."""

    def read(node: n.Node) -> list[int] | None:
        items = (
            v for i in _items(node) for v in (range_values(i) if isinstance(i, n.Range) else [i])
        )
        values = [whole(name, about, None, least, most).read(item) for item in items]
        return None if None in values else sorted({v for v in values if v is not None}) or None

    wanted = f"a whole number from {least} and at most {most}, or a range of them"
    return Setting(name, about, Takes.NUMBER, wanted, read, None)


def number(
    name: str, about: str, default: D, most: float = _HUGE, may_be_zero: bool = False
) -> Setting[float | D]:
    """A number above 0, or from 0."""

    def read(node: n.Node) -> float | None:
        value = _number(node)
        is_allowed = value is not None and (0 < value <= most or (may_be_zero and value == 0))
        return float(value) if value is not None and is_allowed else None

    wanted = "a number " + ("from 0" if may_be_zero else "above 0")
    wanted += f" and at most {most:g}" * (most < _HUGE)
    return Setting(name, about, Takes.NUMBER, wanted, read, default)


def flag(name: str, about: str, default: D) -> Setting[bool | D]:
    """`true` or `false`."""

    def read(node: n.Node) -> bool | None:
        return node.value if isinstance(node, n.Truth) else None

    return Setting(name, about, Takes.FLAG, "true or false", read, default)


def text(name: str, about: str, takes: Takes = Takes.TEXT) -> Setting[str | None]:
    """A label, or a bare word."""
    return Setting(name, about, takes, "text in quotes", _word, None)


def choice(name: str, about: str, choices: Sequence[str], default: D) -> Setting[str | D]:
    """One of a few words."""

    def read(node: n.Node) -> str | None:
        return word if (word := _word(node)) in choices else None

    wanted = " or ".join(f'"{word}"' for word in choices)
    return Setting(name, about, Takes.TEXT, wanted, read, default, tuple(choices))


def words(name: str, about: str, takes: Takes = Takes.WORDS) -> Setting[list[str] | None]:
    """One text, or several in braces."""

    def read(node: n.Node) -> list[str] | None:
        found = [_word(item) for item in _items(node)]
        return None if None in found else [word for word in found if word is not None]

    return Setting(name, about, takes, "text in quotes, or several in braces", read, None)


def new_names(name: str, about: str) -> Setting[dict[str, str] | None]:
    """`{old = new, …}`."""

    def read(node: n.Node) -> dict[str, str] | None:
        found = {}
        for item in _items(node):
            if not isinstance(item, n.Compare) or item.op != "=":
                return None
            if (old := _word(item.left)) is None or (new := _word(item.right)) is None:
                return None
            found[old] = new
        return found

    wanted = "a list such as {observation_0 = x, action = push}"
    return Setting(name, about, Takes.NAMES, wanted, read, None)


def column(name: str, about: str) -> Setting[n.Name | None]:
    """A column, in quotes or not, or the name of a `value`."""

    def read(node: n.Node) -> n.Name | None:
        if isinstance(node, n.Label):
            return n.Name(node.text, span=node.span)
        return node if isinstance(node, n.Name) else None

    return Setting(name, about, Takes.VALUE, "a column, or the name of a `value`", read, None)


def domain(name: str, about: str) -> Setting[n.Node | None]:
    """A domain as it is written, which the binder checks."""
    return Setting(name, about, Takes.DOMAIN, "a domain", lambda node: node, None)


def trace_set(name: str, about: str) -> Setting[n.Node | None]:
    """A set of traces as it is written, which the binder checks."""
    return Setting(name, about, Takes.SET, "a set of traces", lambda node: node, None)


def _number(node: n.Node) -> Fraction | None:
    return constant(node) if isinstance(node, n.Number | n.Minus) else None


def _word(node: n.Node) -> str | None:
    match node:
        case n.Label(word) | n.Name(word):
            return word
    return None


def _items(node: n.Node) -> Sequence[n.Node]:
    return node.items if isinstance(node, n.Enumeration) else [node]


SEED = whole("seed", "for all that is random", 0)
CUTS = whole("cuts", "at how many quantiles `features` cuts a numeric column", 3, 1, 1000)

"""The names that a script gives, and where each is used."""

import re
from dataclasses import dataclass, field

from smtl.syntax import nodes as n
from smtl.syntax.expansion import Definition
from smtl.syntax.source import Span
from smtl.syntax.words import QUOTED

_FIRST_WORD = re.compile(rf"(?:[\s(]|#.*)*+({QUOTED}|[\w.]+)")


@dataclass(eq=False)
class Symbol:
    """`kind` is "set", "domain", "parameter", or the word of the statement that defines it."""

    name: str
    kind: str
    span: Span | None
    definition: Definition | None = None
    is_sound: bool = True  # if not, nothing that names it is checked: one fault gets one error
    is_used: bool = False
    library: "Symbol | None" = None  # the import that brought it
    replaces: "Symbol | None" = None  # what had the name before


@dataclass
class Symbols:
    """Formulas have names apart from those of sets and domains, as they do in a scope."""

    formulas: dict[str, Symbol] = field(default_factory=dict)
    collections: dict[str, Symbol] = field(default_factory=dict)
    own: list[Symbol] = field(default_factory=list)  # those that the script itself gives
    mentions: list[tuple[Span, Symbol]] = field(default_factory=list)
    columns: list[n.Name] = field(default_factory=list)  # names that nothing defines
    lacks_library: bool = False  # an import failed, so any unknown name may be one of its

    def add(self, symbol: Symbol) -> Symbol:
        """Gives a name, in place of any earlier meaning."""
        table = self.collections if symbol.kind in ("set", "domain") else self.formulas
        if symbol.kind not in ("parameter", "import"):
            symbol.replaces, table[symbol.name] = table.get(symbol.name), symbol
        if symbol.span and not symbol.library:
            self.mentions.append((symbol.span, symbol))
            self.own.append(symbol)
        return symbol

    def use(self, symbol: Symbol, place: n.Node | None = None) -> None:
        """Notes that `place` names it."""
        symbol.is_used = True
        if symbol.library:
            symbol.library.is_used = True
        if place and (span := place.span):
            if word := _FIRST_WORD.match(span.source.text, span.start):
                span = Span(span.source, *word.span(1))
            self.mentions.append((span, symbol))

    def at(self, offset: int) -> tuple[Span, Symbol] | None:
        """The mention under a place in the text."""
        here = [pair for pair in self.mentions if pair[0].start <= offset <= pair[0].end]
        return min(here, key=lambda pair: pair[0].end - pair[0].start, default=None)

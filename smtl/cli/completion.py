"""What may be typed next, at the prompt and in an editor.

The grammar says which kinds of word fit, the statement's description which options, and `Known`
which names.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smtl.semantics.binder import SET_FUNCTIONS
from smtl.semantics.imports import standard_names
from smtl.semantics.options import Setting, Takes
from smtl.semantics.scope import DOMAIN_FUNCTIONS, Scope
from smtl.statements import described
from smtl.statements.cluster import EMBEDDINGS
from smtl.syntax import Source, Span, expected
from smtl.syntax.expansion import Definition
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.operators import OPERATORS
from smtl.syntax.recovery import pieces
from smtl.syntax.vocabulary import LABEL, NAME, STATEMENT_WORDS
from smtl.syntax.words import QUOTED, quote, spell_name, unquote

if TYPE_CHECKING:
    from smtl.traces.sets import TraceSet
    from smtl.traces.traces import Traces

TOKEN = re.compile(rf"""#[^\n]*|{QUOTED}|(?P<open>["'`][^\n]*)|\w+(?:\.\w*)*|[!=]=|\S""")
MOST = 300
LONGEST_LABEL = 60  # characters; a longer one is prose, which nobody compares whole

_BEFORE_SET = {"on", "against", "describe", "show", "diff", "split", "cluster", *SET_FUNCTIONS}
_BEFORE_PATH = {"load": "", "into": "", "import": ".smtl"}


@dataclass(frozen=True)
class Known:
    """The names at the cursor. An editor has no traces, but the columns that its script names."""

    scope: Scope = field(default_factory=Scope)
    sets: Mapping[str, "TraceSet | None"] = field(default_factory=dict)
    columns: Sequence[str] = ()
    folder: Path = Path()


@dataclass(frozen=True)
class Offer:
    """A function's text ends in its opening bracket."""

    text: str
    kind: str  # column, set, option, keyword and so on
    about: str = ""


def offers_at(text: str, cursor: int, known: Known) -> tuple[str, list[Offer]]:
    """The word that is being typed before the cursor, and all that may stand in its place."""
    line = list(TOKEN.finditer(text, text.rfind("\n", 0, cursor) + 1, cursor))
    last = line[-1] if line and line[-1].end() == cursor else None
    if last and last[0].startswith("#"):
        return "", []
    typed = last[0] if last and (last["open"] or re.match(r"\w", last[0])) else ""
    *_, statement = pieces(Span(Source(text), 0, cursor - len(typed)))
    place = _Place(statement.text, typed, text[cursor:].partition(";")[0], known)
    return typed, list(dict.fromkeys(place.offers()))


def paths_like(typed: str, suffix: str, start: Path) -> Iterator[Offer]:
    """The folders, and the files with this suffix, in the folder that is being typed."""
    folder, name = os.path.split(unquote(typed + '"') if typed[:1] in "\"'" else "")
    try:
        entries = sorted(os.scandir(start / Path(folder).expanduser()), key=lambda e: e.name)
    except (OSError, ValueError, RuntimeError):
        return
    for entry in entries:
        path = os.path.join(folder, entry.name)  # noqa: PTH118 (Path would drop "./")
        if entry.name.startswith(".") and not name.startswith("."):
            continue
        if os.path.isdir(entry):  # noqa: PTH112 (Path may raise)
            yield Offer(quote(path + "/")[:-1], "folder")
        elif entry.name.endswith(suffix):
            yield Offer(quote(path), "file")


@dataclass
class _Place:
    before: str  # the statement so far
    typed: str
    after: str
    known: Known

    def offers(self) -> Iterator[Offer]:
        if self._back(1) in _BEFORE_PATH and LABEL in self.allowed:
            if self._back(1) == "import":
                yield from _each(map(quote, standard_names()), "library")
            yield from paths_like(self.typed, _BEFORE_PATH[self._back(1)], self.known.folder)
        elif self.typed[:1] in ('"', "'"):
            yield from (offer for offer in self._names() if offer.text.startswith('"'))
        elif not self.words:
            yield from _each(STATEMENT_WORDS, "statement")
        else:
            yield from self._names()
            if not self.typed.startswith("`") and not self._labels():
                yield from (_keyword(word) for word in sorted(self.allowed) if word.isalpha())

    @cached_property
    def allowed(self) -> frozenset[str]:
        """At the prompt a formula may stand alone."""
        return expected(self.before) or expected(f"check {self.before}")

    @cached_property
    def tokens(self) -> list[str]:
        return [found[0] for found in TOKEN.finditer(self.before) if found[0][0] != "#"]

    @cached_property
    def words(self) -> list[str]:
        return [token.lower() for token in self.tokens]

    @cached_property
    def traces(self) -> list["Traces"]:
        """The sets that the statement names, or all of them."""
        sets = {name: each.traces for name, each in self.known.sets.items() if each}
        written = {_name(token) for token in (*self.tokens, *re.findall(r"\w+", self.after))}
        return [traces for name, traces in sets.items() if name in written] or list(sets.values())

    @cached_property
    def settings(self) -> dict[str, Setting[Any]]:
        if "with" not in self.words or self.words[0] not in STATEMENT_WORDS:
            return {}
        return {setting.name: setting for setting in described(self.words[0]).options}

    def _back(self, count: int) -> str:
        return self.words[-count] if count <= len(self.words) else ""

    def _names(self) -> Iterator[Offer]:
        if labels := self._labels():
            yield from _each(labels, "label")
        elif "case" in self.allowed:  # only an expression may start with it
            yield from self._terms()
        elif self.allowed == {NAME} and self._back(1) in ("with", ","):
            yield from (Offer(name, "option", own.help) for name, own in self.settings.items())
        elif self._back(1) == "[" and len(self.words) > 1:
            grouped = self.known.sets.get(_name(self.tokens[-2]))
            keys = (grouped and grouped.keys) or ()
            yield from _each((_key(key) for key in keys if key is not None), "group")
        elif self._back(1) == "trace" and LABEL in self.allowed:
            yield from _each((_key(i) for t in self.traces for i in t.ids.head(MOST)), "trace")
        elif self._back(1) == "=" and (setting := self.settings.get(self._back(2))):
            yield from self._values_of(setting)
        elif "{" in self.allowed and NAME in self.allowed:
            yield from self._collections()

    def _labels(self) -> list[str]:
        """Those of the column before `=`, `!=` or `in {`."""
        tokens = self.tokens
        while len(tokens) > 2 and tokens[-1] == ",":
            tokens = tokens[:-2]
        match tokens:
            case [*_, name, "=" | "!=" | "=="] | [*_, name, "in", "{"] if "{" not in self.allowed:
                columns = [t.digest(_name(name)) for t in self.traces if _name(name) in t.columns]
                labels = (label for column in columns for label in column.labels)
                return [quote(label) for label in labels if len(label) <= LONGEST_LABEL]
        return []

    def _columns(self, in_quotes: bool = False) -> Iterator[Offer]:
        names = [*self.known.columns, *(name for traces in self.traces for name in traces.columns)]
        return _each(map(quote if in_quotes else spell_name, names), "column")

    def _terms(self) -> Iterator[Offer]:
        if self.words[0] == "template":
            declared = re.findall(r"[(,]\s*([^\W\d]\w*)", self.before.partition("=")[0])
            yield from _each(declared, "parameter")
        yield from self._columns()
        yield from map(_defined, self.known.scope.formulas.values())
        yield from (Offer(f"{name}(", "function", own.help) for name, own in FUNCTIONS.items())

    def _values_of(self, setting: Setting[Any]) -> Iterable[Offer]:
        match setting.takes:
            case Takes.COLUMN | Takes.COLUMNS | Takes.VALUE:
                return self._columns(in_quotes=self.typed[:1] == '"')
            case Takes.FILE:
                return paths_like(self.typed, "", self.known.folder)
            case Takes.SET:
                return self._sets()
            case Takes.DOMAIN:
                return self._domains()
        return _each(map(quote, setting.choices), "choice")

    def _collections(self) -> Iterator[Offer]:
        lead = self._back(2) if self._back(1) == "(" else self._back(1)
        if lead in ("features", "comparisons") or (self.typed[:1] == '"' and lead == ","):
            yield from self._columns(in_quotes=True)
        elif self.words[0] == "cluster" and "by" in self.words and lead in ("by", ","):
            yield from _each((f"{name}(" for name in EMBEDDINGS), "embedding")
        else:
            is_either = lead == "except" or (self.words[0] == "let" and len(self.words) == 3)
            if is_either or lead in _BEFORE_SET:
                yield from self._sets(*["rest"] * (lead == "against"))
            if is_either or lead not in _BEFORE_SET:
                yield from self._domains()

    def _sets(self, *others: str) -> Iterator[Offer]:
        yield from _each([*map(spell_name, self.known.sets), *others], "set")
        yield from _each((f"{name}(" for name in SET_FUNCTIONS), "function")

    def _domains(self) -> Iterator[Offer]:
        yield from map(_defined, self.known.scope.domains.values())
        yield from _each((f"{name}(" for name in DOMAIN_FUNCTIONS), "function")


def _each(texts: Iterable[str], kind: str) -> Iterator[Offer]:
    return (Offer(text, kind) for text in texts)


def _keyword(word: str) -> Offer:
    operator = OPERATORS.get(word)
    return Offer(word, "operator", operator.help) if operator else Offer(word, "keyword")


def _defined(found: Definition) -> Offer:
    return Offer(spell_name(found.name), "domain" if found.kind == "let" else found.kind, found.doc)


def _name(token: str) -> str:
    return unquote(token) if token.startswith("`") else token


def _key(key: object) -> str:
    return quote(key) if isinstance(key, str) else str(key).lower()

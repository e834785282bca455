"""What may be typed next: the grammar says which kinds of word fit, and the session which words."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from smtl.cli.repl import topics
from smtl.cli.repl.entries import COMMANDS, TOKEN
from smtl.statements import described
from smtl.syntax import expected
from smtl.syntax import statements as s
from smtl.syntax.vocabulary import LABEL, NAME, STATEMENT_WORDS
from smtl.syntax.words import FUNCTIONS, LETTER_OPERATORS, quote, spell_name, unquote

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session
    from smtl.traces.traces import Traces

MOST = 300
_BEFORE_SET = {"on", "against", "describe", "split", "cluster", "sample", "shifted", "test"}
_BEFORE_PATH = {"load": "", "into": "", "import": ".smtl", "save": ".smtl"}
_COLUMN_OPTIONS = {"trace", "step", "within"}

Offers = Iterator[tuple[str, str]]  # each a text, and what it is


@dataclass(frozen=True)
class Suggestion:
    text: str
    replaces: int  # how many characters before the cursor
    meaning: str


def suggestions(text: str, cursor: int, session: "Session | None") -> list[Suggestion]:
    """Those that start with what is typed come first, and then those that contain it."""
    matches = list(TOKEN.finditer(text, 0, cursor))
    last = matches[-1] if matches and matches[-1].end() == cursor else None
    if last and last[0].startswith("#"):
        return []
    typed = last[0] if last and (last["open"] or re.match(r"\w", last[0])) else ""
    tokens = [m[0] for m in matches[: -1 if typed else None] if not m[0].startswith("#")]
    place = _Place(text[: cursor - len(typed)], tokens, typed, text[cursor:], session)
    wanted = typed.lstrip("\"'`").casefold()
    starting, containing = {}, {}
    for offer, meaning in place.offers():
        bare = offer.lstrip("\"'`").casefold()
        if bare.startswith(wanted):
            starting[offer] = meaning
        elif len(wanted) > 1 and wanted in bare and meaning not in ("", "statement", "command"):
            containing[offer] = meaning
    found = list((starting | containing).items())[:MOST]
    return [Suggestion(offer, len(typed), meaning) for offer, meaning in found]


@dataclass
class _Place:
    before: str
    tokens: list[str]  # of `before`
    typed: str
    after: str
    session: "Session | None"

    def offers(self) -> Offers:
        first = self.tokens[0].lower() if self.tokens else ""
        if first in ("help", "?"):
            yield from _each(topics.names(self.session), "topic")
        elif self._back(1) in _BEFORE_PATH and (first == "save" or LABEL in self.allowed):
            yield from self._paths(_BEFORE_PATH[self._back(1)])
        elif self.typed[:1] in ('"', "'"):
            yield from (offer for offer in self._from_data() if offer[0].startswith('"'))
        elif not self.tokens:
            yield from _each(STATEMENT_WORDS, "statement")
            yield from _each(COMMANDS, "command")
        else:
            yield from self._from_data()
            words = (word for word in sorted(self.allowed) if word.isalpha())
            if not self.typed.startswith("`") and not self._labels():
                yield from ((word, "operator" * (word in LETTER_OPERATORS)) for word in words)

    @cached_property
    def allowed(self) -> frozenset[str]:
        return expected(self.before) or expected(f"check {self.before}")

    @cached_property
    def words(self) -> list[str]:
        """The tokens of this statement, in lower case."""
        words = [token.lower() for token in self.tokens]
        starts = [i for i, w in enumerate(words) if w in STATEMENT_WORDS and words[i - 1] == ";"]
        return words[max(starts, default=0) :]

    @cached_property
    def traces(self) -> list["Traces"]:
        """The sets that the input names, or all of them."""
        sets = self.session.sets if self.session else {}
        written = {_name(token) for token in (*self.tokens, *re.findall(r"\w+", self.after))}
        named = [each.traces for name, each in sets.items() if name in written]
        return named or [each.traces for each in sets.values()]

    def _back(self, count: int) -> str:
        return self.words[-count] if count <= len(self.words) else ""

    def _from_data(self) -> Offers:
        if not self.session:
            return
        if labels := self._labels():
            yield from _each(labels, "label")
        elif "case" in self.allowed:  # only an expression may start with it
            yield from self._terms(self.session)
        elif self.allowed == {NAME} and "with" in self.words and self._back(1) in ("with", ","):
            yield from self._options().items()
        elif self._back(1) == "[" and (grouped := self.session.sets.get(_name(self.tokens[-2]))):
            yield from _each((_key(key) for key in grouped.keys or () if key is not None), "group")
        elif self._back(1) == "trace" and self.words[0] == "explain":
            yield from ((_key(i), "trace") for t in self.traces for i in t.ids.head(MOST))
        elif "{" in self.allowed and NAME in self.allowed:
            yield from self._collections(self.session)

    def _labels(self) -> list[str]:
        """Those of the column before `=`, `!=` or `in {`."""
        tokens = self.tokens
        while len(tokens) > 2 and tokens[-1] == ",":
            tokens = tokens[:-2]
        match tokens:
            case [*_, name, "=" | "!=" | "=="] | [*_, name, "in", "{"] if "{" not in self.allowed:
                columns = [t.columns[_name(name)] for t in self.traces if _name(name) in t.columns]
                return [quote(label) for column in columns for label in column.labels]
        return []

    def _columns(self) -> list[str]:
        return list(dict.fromkeys(name for traces in self.traces for name in traces.columns))

    def _terms(self, session: "Session") -> Offers:
        yield from _each(map(spell_name, self._columns()), "column")
        yield from ((spell_name(name), d.kind) for name, d in session.scope.formulas.items())
        yield from _each((f"{name}(" for name in FUNCTIONS), "function")

    def _options(self) -> dict[str, str]:
        known = described(self.words[0]).options if self.words[0] in STATEMENT_WORDS else ()
        return {o.name: " ".join([o.help, *map(quote, o.choices)]) for o in known}

    def _collections(self, session: "Session") -> Offers:
        lead = self._back(2) if self._back(1) in ("(", "=") else self._back(1)
        about = self._options().get(lead, "") if self._back(1) == "=" else ""
        if lead in ("features", "comparisons") or (self.typed[:1] == '"' and self._back(1) == ","):
            yield from _each(map(quote, self._columns()), "column")
        elif about and lead in _COLUMN_OPTIONS:
            yield from _each(
                map(quote if self.typed[:1] == '"' else spell_name, self._columns()), "column"
            )
        elif choices := re.findall(r'(?<!\()"\w+"', about):
            yield from _each(choices, "choice")
        elif self.words[0] == s.Cluster.keyword and "by" in self.words and lead in ("by", ","):
            yield from _each(("counts(", "sgt(", "pairs("), "embedding")
        else:
            is_either = lead == "except" or (
                self.words[0] == s.Let.keyword and len(self.words) == 3
            )
            if is_either or lead in _BEFORE_SET:
                yield from _each(
                    [*map(spell_name, session.sets), *["rest"] * (lead == "against")], "set"
                )
                yield from _each(("sample(", "shifted("), "function")
            if is_either or lead not in _BEFORE_SET:
                yield from _each(map(spell_name, session.scope.domains), "domain")
                yield from _each(("features(", "literals(", "comparisons("), "function")

    def _paths(self, suffix: str) -> Offers:
        if self._back(1) == "import" and self.session:
            from smtl.semantics.imports import standard_names

            yield from _each(map(quote, standard_names()), "library")
        folder, start = os.path.split(unquote(self.typed + '"') if self.typed[:1] in "\"'" else "")
        try:
            entries = sorted(os.scandir(Path(folder).expanduser()), key=lambda entry: entry.name)
        except (OSError, ValueError, RuntimeError):
            return
        for entry in entries:
            path = os.path.join(folder, entry.name)  # noqa: PTH118 (Path would drop "./")
            if entry.name.startswith(".") and not start.startswith("."):
                continue
            if os.path.isdir(entry):  # noqa: PTH112 (Path may raise)
                yield quote(path + "/")[:-1], "folder"
            elif entry.name.endswith(suffix):
                yield quote(path), "file"


def _each(texts: Iterable[str], meaning: str) -> Offers:
    return ((text, meaning) for text in texts)


def _name(token: str) -> str:
    return unquote(token) if token.startswith("`") else token


def _key(key: object) -> str:
    return quote(key) if isinstance(key, str) else str(key).lower()

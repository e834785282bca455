"""`help`, and `list`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from smtl.cli.repl import topics
from smtl.cli.repl.entries import COMMANDS
from smtl.cli.repl.prompt import size_of
from smtl.display.views.layout import hanging, padded, wrapped
from smtl.statements import described
from smtl.syntax import english, parse
from smtl.syntax.errors import Error, suggest
from smtl.syntax.source import printable
from smtl.syntax.vocabulary import STATEMENT_WORDS
from smtl.syntax.words import FUNCTIONS, WORD_OPERATORS, quote, spell_name

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session
    from smtl.syntax.expansion import Definition

_KEYS = (
    "Tab completes, Ctrl-R searches the history, and Ctrl-C stops a statement. Enter runs the "
    "input once it is complete, and Alt-Enter starts a new line. A formula alone is checked on "
    "the set that was used last."
)
_WIDEST_TERM = 24


def help_on(written: str, session: "Session", width: int) -> list[Text]:
    word = written.strip("\"'`()")
    known = {
        **{word: described(word) for word in STATEMENT_WORDS},
        **topics.GUIDES,
        **topics.OPERATORS,
    }
    defined = topics.definitions(session)
    name = (
        word if word in known or word in defined else topics.ALIASES.get(word.lower(), word.lower())
    )
    name = name.upper() if name.upper() in topics.OPERATORS and word not in defined else name
    if not name:
        return _overview(width)
    if name in known or name in FUNCTIONS or name == "case":
        return _topic(name, known.get(name, topics.GUIDES["values"]), width)
    if name in defined:
        return _definition(*defined[name], width)
    if name in COMMANDS:
        return _prose(COMMANDS[name], width)
    if name == "operators":
        window = (
            "[a,b] is a window of steps from this one, and b may be inf. r is a share, like 0.9."
        )
        pairs = ((_spelled(op), topic.summary) for op, topic in topics.OPERATORS.items())
        return [*_terms(pairs, width), Text(), *_prose(window, width)]
    if name == "templates" or name.startswith("std/"):
        return _templates(defined, name if name.startswith("std/") else None, width)
    raise Error(
        f"there is no help on {written}", hint=suggest(word, topics.names(session), "topics")
    )


def listing(session: "Session", width: int) -> list[Text]:
    lines = _terms(((spell_name(n), size_of(each)) for n, each in session.sets.items()), width)
    definitions = [*session.scope.formulas.items(), *session.scope.domains.items()]
    imported: dict[str, list[str]] = {}
    for name, definition in definitions:
        statement = definition.statement
        assert statement and statement.span
        if statement.span.source.name.startswith("std/"):
            imported.setdefault(statement.span.source.name, []).append(name)
        else:
            lines += _source(definition, width)
    lines += _terms(((library, ", ".join(names)) for library, names in imported.items()), width)
    return lines or _prose('Nothing is defined. Start with load "FILE" as NAME.', width)


def _overview(width: int) -> list[Text]:
    more = f"More: help STATEMENT, or help {', '.join([*topics.LISTS, *topics.GUIDES])}."
    return [
        *_terms(((word, described(word).summary) for word in STATEMENT_WORDS), width),
        Text(),
        *(line for about in COMMANDS.values() for line in _prose(about + ".", width)),
        Text(),
        *_prose(_KEYS, width, "dim"),
        *_prose(more, width),
    ]


def _topic(name: str, topic: topics.Topic, width: int) -> list[Text]:
    lines = [*_prose(topic.usage, width, "bold"), *_prose(topic.summary, width)]
    if _spelled(name) != name:
        lines += _prose(f"It is also written {_spelled(name).split()[1]}.", width)
    if name in STATEMENT_WORDS and (options := {o.name: o.help for o in described(name).options}):
        lines += [Text(), Text("Options, after `with`:"), *_terms(options.items(), width)]
    lines += [Text(), *hanging("Example: ", wrapped(topic.example, width - 9), "cyan")]
    if name in topics.OPERATORS:
        lines += hanging(" " * 9, wrapped(english(parse(topic.example), ["action"]), width - 9))
    return lines


def _definition(definition: "Definition", library: str, width: int) -> list[Text]:
    lines = _prose(" ".join(definition.doc.split()), width) if definition.doc else []
    lines += _source(definition, width)
    return lines + (_prose(f"First run: import {quote(library)}", width, "dim") if library else [])


def _templates(
    defined: dict[str, tuple["Definition", str]], only: str | None, width: int
) -> list[Text]:
    from smtl.semantics.imports import standard, standard_names

    if only is None:
        own = [name for name, (d, library) in defined.items() if d.parameters and not library]
        groups = [(library, standard(library).formulas) for library in standard_names()]
        pairs = [(lib, ", ".join(names)) for lib, names in [("defined", own), *groups] if names]
        return [*_terms(pairs, width), *_prose("More: help NAME, or help std/LIBRARY.", width)]
    formulas = standard(only).formulas
    return _terms(((name, " ".join(d.doc.split())) for name, d in formulas.items()), width)


def _source(definition: "Definition", width: int) -> list[Text]:
    assert definition.statement and definition.statement.span
    lines = definition.statement.span.text.expandtabs(4).splitlines()
    return [part for line in lines for part in _prose(line, width, "cyan")]


def _spelled(operator: str) -> str:
    return " ".join([operator, *(word for word, op in WORD_OPERATORS.items() if op == operator)])


def _prose(text: str, width: int, style: str = "") -> list[Text]:
    return [Text(line, style) for line in wrapped(printable(text), width)]


def _terms(pairs: Iterable[tuple[str, str]], width: int) -> list[Text]:
    rows = list(pairs)
    margin = min(max((cell_len(term) for term, _ in rows), default=0), _WIDEST_TERM) + 2
    lines = []
    for term, about in rows:
        first, *more = wrapped(printable(about), width - max(margin, cell_len(term) + 2))
        lines.append(Text.assemble((padded(f"{term}  ", margin), "cyan"), first))
        lines += [Text(" " * margin + line) for line in more]
    return lines

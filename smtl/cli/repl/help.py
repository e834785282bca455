"""`help`, and `list`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from smtl.cli.repl import topics
from smtl.cli.repl.entries import COMMANDS
from smtl.cli.repl.prompt import size_of
from smtl.display.views.layout import hanging, prose, wrapped
from smtl.semantics.imports import standard, standard_names
from smtl.semantics.options import Setting
from smtl.statements import described
from smtl.syntax import english, parse
from smtl.syntax.errors import Error, suggest
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.operators import OPERATORS, Operator
from smtl.syntax.source import printable
from smtl.syntax.vocabulary import STATEMENT_WORDS
from smtl.syntax.words import quote, spell_name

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
    """The lines of help on a statement, operator, function, guide or definition."""
    word = written.strip("\"'`()")
    known = topics.GUIDES | topics.OPERATORS | topics.FUNCTION_TOPICS
    defined = topics.definitions(session)
    name = (
        word if word in known or word in defined else topics.ALIASES.get(word.lower(), word.lower())
    )
    name = name.upper() if name.upper() in topics.OPERATORS and word not in defined else name
    if not name:
        return _overview(width)
    if name in STATEMENT_WORDS:
        statement = described(name)
        topic = topics.Topic(statement.usage, statement.summary, statement.example)
        return _topic(topic, width, [(each.name, _about(each)) for each in statement.options])
    if name in topics.OPERATORS:
        reading = wrapped(english(parse(known[name].example), ["action"]), width - 9)
        return _topic(known[name], width) + hanging(" " * 9, reading)
    if name in defined and not (name in known and defined[name][1]):
        return _definition(*defined[name], width)
    if name in known:
        return _topic(known[name], width)
    if name in COMMANDS:
        return prose(COMMANDS[name], width)
    if name == "operators":
        pairs = [(operator.usage, operator.help) for operator in Operator]
        pairs += [
            (op, topic.summary) for op, topic in topics.OPERATORS.items() if op not in OPERATORS
        ]
        return [*_terms(pairs, width), *prose("More: help OPERATOR, or help windows.", width)]
    if name == "functions":
        pairs = [(function.usage, function.help) for function in FUNCTIONS.values()]
        return [*_terms(pairs, width), *prose("More: help FUNCTION, or help values.", width)]
    if name == "templates" or name.startswith("std/"):
        return _templates(defined, name if name.startswith("std/") else None, width)
    raise Error(
        f"there is no help on {written}", hint=suggest(word, topics.names(session), "topics")
    )


def listing(session: "Session", width: int) -> list[Text]:
    """What `list` prints: the session's sets and definitions."""
    lines = _terms(((spell_name(n), size_of(each)) for n, each in session.sets.items()), width)
    definitions = session.scope.definitions()
    imported: dict[str, list[str]] = {}
    for definition in definitions:
        statement = definition.statement
        assert statement and statement.span
        if statement.span.source.name.startswith("std/"):
            imported.setdefault(statement.span.source.name, []).append(definition.name)
        else:
            lines += _source(definition, width)
    lines += _terms(((library, ", ".join(names)) for library, names in imported.items()), width)
    return lines or prose('Nothing is defined. Start with load "FILE" as NAME.', width)


def _overview(width: int) -> list[Text]:
    more = f"More: help STATEMENT, or help {', '.join([*topics.LISTS, *topics.GUIDES])}."
    return [
        *_terms(((word, described(word).summary) for word in STATEMENT_WORDS), width),
        Text(),
        *(line for about in COMMANDS.values() for line in prose(about + ".", width)),
        Text(),
        *prose(_KEYS, width, "dim"),
        *prose(more, width),
    ]


def _topic(topic: topics.Topic, width: int, options: Sequence[tuple[str, str]] = ()) -> list[Text]:
    lines = [*prose(topic.usage, width, "bold"), *prose(topic.summary, width)]
    if options:
        lines += [Text(), Text("Options, after `with`:"), *_terms(options, width)]
    return [*lines, Text(), *hanging("Example: ", wrapped(topic.example, width - 9), "cyan")]


def _about(setting: Setting[Any]) -> str:
    return f"{setting.wanted}: {setting.help}" if setting.choices else setting.help


def _definition(definition: "Definition", library: str, width: int) -> list[Text]:
    lines = prose(" ".join(definition.doc.split()), width) if definition.doc else []
    lines += _source(definition, width)
    return lines + (prose(f"First run: import {quote(library)}", width, "dim") if library else [])


def _templates(
    defined: dict[str, tuple["Definition", str]], only: str | None, width: int
) -> list[Text]:
    if only is None:
        own = [name for name, (d, library) in defined.items() if d.parameters and not library]
        groups = [(library, standard(library).formulas) for library in standard_names()]
        pairs = [(lib, ", ".join(names)) for lib, names in [("defined", own), *groups] if names]
        return [*_terms(pairs, width), *prose("More: help NAME, or help std/LIBRARY.", width)]
    formulas = standard(only).formulas
    return _terms(((name, " ".join(d.doc.split())) for name, d in formulas.items()), width)


def _source(definition: "Definition", width: int) -> list[Text]:
    assert definition.statement and definition.statement.span
    lines = definition.statement.span.text.expandtabs(4).splitlines()
    return [part for line in lines for part in prose(line, width, "cyan")]


def _terms(pairs: Iterable[tuple[str, str]], width: int) -> list[Text]:
    rows = list(pairs)
    margin = min(max((cell_len(term) for term, _ in rows), default=0), _WIDEST_TERM) + 2
    lines = []
    for term, about in rows:
        first, *more = wrapped(printable(about), width - max(margin, cell_len(term) + 2))
        lines.append(
            Text.assemble((set_cell_size(term, max(margin, cell_len(term) + 2)), "cyan"), first)
        )
        lines += [Text(" " * margin + line) for line in more]
    return lines

"""What an editor shows when the pointer rests on a place in a script."""

import re

from smtl.cli.editing.linting import Analysis
from smtl.semantics.symbols import Symbol
from smtl.statements import described
from smtl.syntax import Span, english, walk
from smtl.syntax import nodes as n
from smtl.syntax.functions import FUNCTIONS

_FORMULAS = (*n.COMPOUNDS, n.Compare, n.Member)
_LONGEST_READING = 200  # nodes


def hover(offset: int, analysis: Analysis) -> tuple[Span, str] | None:
    """The span under the pointer, and Markdown about it."""
    if mention := analysis.symbols.at(offset):
        return mention[0], _about(mention[1])
    statement = next((x for x in analysis.statements if _covers(x, offset)), None)
    if statement is None or statement.span is None:
        return None
    keyword, start = statement.command.keyword, statement.span.start
    topic = described(keyword)
    if offset <= start + len(keyword):
        word = Span(statement.span.source, start, start + len(keyword))
        return word, f"{_code(topic.usage)}\n\n{topic.summary}"
    for option in statement.options:
        about = {o.name: o.help for o in topic.options}.get(option.name.name)
        if about and option.name.span and _covers(option.name, offset):
            return option.name.span, _plain(about)
    calls = (x for x in walk(statement) if isinstance(x, n.Call) and x.name in FUNCTIONS)
    for call in calls:
        if call.span and 0 <= offset - call.span.start < len(call.name):
            function = FUNCTIONS[call.name]
            word = Span(call.span.source, call.span.start, call.span.start + len(call.name))
            return word, f"{_code(function.usage)}\n\n{_plain(function.help)}"
    around = [x for x in walk(statement) if isinstance(x, _FORMULAS) and _covers(x, offset)]
    if around and (innermost := around[-1]).span and innermost.size <= _LONGEST_READING:
        return innermost.span, _plain(english(innermost))
    return None


def _about(symbol: Symbol) -> str:
    found = symbol.definition
    if found is None or found.statement is None:
        return _plain(f"{symbol.kind} {symbol.name}")
    parts = [_code(str(found.statement.command)[:2000]), _plain(found.doc)]
    is_short = found.draft.size.total() <= _LONGEST_READING
    if found.kind in ("formula", "template") and is_short and isinstance(found.body, _FORMULAS):
        parts.append(_plain(english(found.body)))
    return "\n\n".join(filter(None, parts))


def _covers(node: n.Node, offset: int) -> bool:
    return node.span is not None and node.span.start <= offset < node.span.end


def _code(text: str) -> str:
    return f"~~~smtl\n{text}\n~~~"  # one line of SMTL can never close this fence


def _plain(text: str) -> str:
    """Names and comments are the user's, and must not become links or pictures."""
    return re.sub(r"([\\`*_\[\]<>#!|~&$])", r"\\\1", text)

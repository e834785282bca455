"""What an editor offers at a place in a script: completions, and text on hovering."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from smtl.cli.editing.analysis import Analysis
from smtl.semantics.imports import standard_names
from smtl.semantics.scope import DOMAIN_FUNCTIONS
from smtl.semantics.symbols import Symbol
from smtl.statements import described
from smtl.syntax import Source, Span, english, expected, walk
from smtl.syntax import nodes as n
from smtl.syntax.recovery import pieces
from smtl.syntax.vocabulary import NAME, STATEMENT_WORDS
from smtl.syntax.words import FUNCTIONS, QUOTED, quote, spell_name

_FORMULAS = (
    n.Not | n.Chain | n.Implies | n.Iff | n.Shift | n.Window | n.Until | n.Compare | n.Member
)
_LONGEST_READING = 200  # nodes


@dataclass(frozen=True)
class Offer:
    text: str
    kind: str  # keyword, option, function, column, library, or a symbol's kind
    about: str = ""


def completions(text: str, offset: int, analysis: Analysis) -> tuple[int, list[Offer]]:
    """Where the word that is being typed starts, and what may stand there."""
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    marks = re.finditer(rf"{QUOTED}|(?P<open>[\"'`].*|[^\W\d][\w.]*$)|[\w.]+", line)
    start = offset - sum(len(mark["open"] or "") for mark in marks)
    allowed = expected(text[:start])
    *_, statement = pieces(Span(Source(text), 0, start))
    code = re.sub(rf"{QUOTED}|#.*", "", statement.text)
    words = re.findall(r"\w+|\S", code.lower())
    if words == ["import"]:
        return start, [Offer(quote(name), "library") for name in standard_names()]
    if text[start:offset].startswith(('"', "'")):
        return start, []
    offers = list(_names(allowed, words, analysis, start)) if NAME in allowed else []
    if "case" in allowed and words[0] == "template":
        declared = re.findall(r"[(,]\s*([^\W\d]\w*)", code.partition("=")[0])
        offers += (Offer(name, "parameter") for name in declared)
    offers += (Offer(word, "keyword") for word in sorted(allowed) if word.isalpha())
    return start, list(dict.fromkeys(offers))


def _names(
    allowed: frozenset[str], words: list[str], analysis: Analysis, offset: int
) -> Iterator[Offer]:
    def defined(symbols: dict[str, Symbol]) -> Iterator[Offer]:
        for symbol in symbols.values():
            origin = (symbol.library or symbol).span
            if origin is None or origin.end <= offset:
                about = symbol.definition.doc if symbol.definition else ""
                yield Offer(spell_name(symbol.name), symbol.kind, about)

    if "case" in allowed:  # only a formula or a value can start with it
        yield from defined(analysis.symbols.formulas)
        yield from (Offer(spell_name(column.name), "column") for column in analysis.symbols.columns)
        yield from (Offer(name, "function") for name in FUNCTIONS)
    elif "{" in allowed:
        yield from defined(analysis.symbols.collections)
        functions = [*DOMAIN_FUNCTIONS, "sample", "shifted"]
        if words[0] == "cluster" and "by" in words:
            functions += ["counts", "sgt", "pairs"]
        yield from (Offer(name, "function") for name in functions)
        yield from [Offer("rest", "keyword")] * (words[-1] == "against")
    elif "with" in words and words[-1] in ("with", ",") and words[0] in STATEMENT_WORDS:
        yield from (Offer(o.name, "option", o.help) for o in described(words[0]).options)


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

"""Feeds Lark's parser a token at a time, each with its place in the source."""

from collections.abc import Iterable, Iterator
from typing import Any

from lark import Lark

from smtl.syntax.source import Source, Span

END = "$END"


class Token(str):
    """A word of the source, which Lark takes for one of its own tokens."""

    __slots__ = ("end", "source", "start", "type")
    type: str
    source: Source
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)


def span_of(*items: Any) -> Span:
    """From the first of these tokens, nodes and tuples of nodes to the last that is present."""
    present = [item for item in items if item is not None and item != ()]
    first, last = present[0], present[-1]
    last = last[-1] if type(last) is tuple else last
    start, end = (i if type(i) is Token else i.span for i in (first, last))
    return Span(start.source, start.start, end.end)


class ParserPass:
    """One pass over a span. Lark's `UnexpectedInput` means that it got stuck at `position`."""

    def __init__(self, lark: Lark, span: Span) -> None:
        self.lark = lark
        self.span = span
        self.seen: list[Token] = []
        self._parser: Any = lark.parse_interactive(span.text)

    def tokens(self) -> Iterator[Token]:
        """Each must be fed before the next is asked for, since the state decides what a word is."""
        source, offset = self.span.source, self.span.start
        for found in self._parser.lexer_thread.lex(self._parser.parser_state):
            token = Token(found)
            token.type, token.source = found.type, source
            token.start, token.end = offset + found.start_pos, offset + found.end_pos
            yield token

    def feed(self, token: Token) -> None:
        self._parser.feed_token(token)
        self.seen.append(token)

    def finish(self) -> Any:
        return self._parser.feed_eof()

    @property
    def waiting(self) -> int:
        """How many symbols are not yet part of a whole rule."""
        return len(self._parser.parser_state.state_stack)

    @property
    def position(self) -> int:
        """Where the last token that was fed ends."""
        return self.seen[-1].end if self.seen else self.span.start


def acceptable(lark: Lark, tokens: Iterable[Token]) -> set[str]:
    """The terminals that can follow these tokens.

    They are read afresh, as a parser may have reduced too far before it refused a token.
    """
    parser: Any = lark.parse_interactive("")
    for token in tokens:
        parser.feed_token(token)
    return parser.accepts()

"""Errors as data: a cause, where it is, and a way out."""

from collections.abc import Iterable, Sequence

from smtl.syntax.source import Span, printable

_CONTEXT = 70  # characters of a long line shown on each side of the fault


class Error(Exception):
    """A failure that input caused."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint

    def at(self, span: Span | None) -> "Error":
        """This error, placed at `span` unless it has a place already."""
        self.span = self.span or span
        return self

    def __str__(self) -> str:
        lines = [printable(self.message)]
        if self.span:
            lines += _excerpt(self.span)
        if self.hint:
            lines.append(f"  hint: {printable(self.hint)}")
        return "\n".join(lines)


class ParseError(Error):
    """Text that is not SMTL."""


class IncompleteInput(ParseError):
    """Text that ends too soon: more of it could make it right."""


def _excerpt(span: Span) -> list[str]:
    text = span.source.text
    line_start = text.rfind("\n", 0, span.start) + 1
    line_end = end if (end := text.find("\n", span.start)) >= 0 else len(text)
    marked_end = min(span.end, line_end, span.start + _CONTEXT)
    first, last = max(line_start, span.start - _CONTEXT), min(line_end, marked_end + _CONTEXT)
    before = "…" * (first > line_start) + _shown(text[first : span.start])
    marked = _shown(text[span.start : marked_end])
    after = _shown(text[marked_end:last]) + "…" * (last < line_end)
    gutter = " " * len(str(span.line))
    return [
        f" {gutter}--> {printable(span.source.name)}:{span.line}:{span.column}",
        f" {span.line} | {before}{marked}{after}",
        f" {gutter} | {' ' * _width(before)}{'^' * max(1, _width(marked))}",
    ]


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    ").replace("\r", ""))


def _width(text: str) -> int:
    from unicodedata import east_asian_width

    return sum(1 + (east_asian_width(c) in "WF") for c in text)


def suggest(word: str, known: Iterable[str], plural: str = "choices") -> str | None:
    """A hint that names the nearest of `known`, or else lists a few."""
    names = list(dict.fromkeys(known))
    if (near := nearest(word, names)) is not None:
        return f"did you mean {near}?"
    if not names:
        return None
    return f"the {plural} are {abridged(names, 12)}"


def nearest(word: str, names: Sequence[str], likeness: float = 0.6) -> str | None:
    """The name that `word` may be a slip for, in any letter case."""
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in reversed(names)}
    near = get_close_matches(word.casefold()[:200], folded, 1, likeness)
    return folded[near[0]] if near else None


def abridged(items: Iterable[object], most: int = 5) -> str:
    """The first few of `items`, and how many more there are."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more

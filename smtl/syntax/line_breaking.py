"""Breaks a statement's words into lines: at its loosest joints first, and then inside brackets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import pairwise

WIDTH = 100
INDENT = 4


class Break(IntEnum):
    """The places for a line break, best first."""

    CLAUSE = auto()
    BASELINE = auto()
    COMMA = auto()
    BODY = auto()  # after an `=`, and only where the rest has places of its own
    SET = auto()
    GIVEN = auto()
    SCOPE = auto()  # after a quantifier's `:`
    IFF = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    UNTIL = auto()
    COMPARE = auto()
    SUM = auto()
    PRODUCT = auto()
    POWER = auto()


@dataclass(slots=True)
class Word:
    """A token's text, with where a line may or must break around it."""

    text: str
    is_spaced: bool  # from the word before it
    break_before: Break | None = None
    closer: int | None = None  # the place of the bracket that matches this one
    starts_line: bool = False  # however short the one before it is
    above: list[str] = field(default_factory=list)  # comments
    beside: str = ""


@dataclass(frozen=True)
class _Part:
    """The words `start` to `end` (exclusive). Lines after the first are indented by `hang`."""

    start: int
    end: int
    indent: int
    hang: int


def lines_of(words: list[Word], start: int, end: int) -> Iterator[str]:
    """The lines for the words from `start` up to `end`, each split again until it fits."""
    pending = [_Part(start, end, 0, INDENT)]
    while pending:
        part = pending.pop()
        if not _fits(words, part) and (smaller := _split(words, part)):
            pending += reversed(smaller)
            continue
        first, *rest = words[part.start : part.end]
        margin = " " * part.indent
        yield from (margin + " " * INDENT * (first.text in (")", "}")) + c for c in first.above)
        code = first.text + "".join(" " * word.is_spaced + word.text for word in rest)
        yield f"{margin}{code}  {words[part.end - 1].beside}".rstrip(" ")


def _fits(words: list[Word], part: _Part) -> bool:
    width = part.indent + len(words[part.start].text)
    for place in range(part.start + 1, part.end):
        width += words[place].is_spaced + len(words[place].text)
        if width > WIDTH or _starts_line(words, place):
            return False
    return True


def _starts_line(words: list[Word], place: int) -> bool:
    return bool(words[place].starts_line or words[place].above or words[place - 1].beside)


def _split(words: list[Word], part: _Part) -> list[_Part]:
    joints: dict[Break, list[int]] = {}
    groups: list[tuple[int, int]] = []
    place = part.start
    while place < part.end:
        word = words[place]
        if word.break_before and place > part.start:
            joints.setdefault(word.break_before, []).append(place)
        if word.closer and word.closer < part.end:
            if word.text != "[" and word.closer > place + 1:
                groups.append((place, word.closer))
            place = word.closer
        place += 1
    if joints and max(joints) == Break.BODY:
        del joints[Break.BODY]
    if joints:
        best = min(joints)
        parts = _at(joints[best], part, is_block=best == Break.BODY)
        return _filled(words, parts) if best == Break.COMMA else parts
    if groups:
        heads = [_Part(part.start, opener + 1, part.indent, part.hang) for opener, _ in groups]
        chosen = max([0, *(i for i, head in enumerate(heads) if _fits(words, head))])
        (opener, closer), inner = groups[chosen], part.indent + INDENT
        return [
            heads[chosen],
            _Part(opener + 1, closer, inner, inner),
            _Part(closer, part.end, part.indent, inner),
        ]
    forced = [p for p in range(part.start + 1, part.end) if _starts_line(words, p)]
    return _at(forced, part, is_block=False) if forced else []


def _at(places: list[int], part: _Part, is_block: bool) -> list[_Part]:
    hang = part.hang + INDENT * (not is_block)
    rest = [_Part(start, end, part.hang, hang) for start, end in pairwise([*places, part.end])]
    return [_Part(part.start, places[0], part.indent, part.indent + INDENT), *rest]


def _filled(words: list[Word], items: list[_Part]) -> list[_Part]:
    """A list of single names or numbers fills its lines. Any other has a line to an item."""
    if any(item.end - item.start > 2 for item in items):
        return items
    lines = items[:1]
    for item in items[1:]:
        longer = _Part(lines[-1].start, item.end, lines[-1].indent, lines[-1].hang)
        lines[-1:] = [longer] if _fits(words, longer) else [lines[-1], item]
    return lines

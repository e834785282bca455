"""Pieces that views share: users' text, hanging indents, and tables that fit any width."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile, zip_longest

import polars as pl
from rich import box
from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, Group, JustifyMethod
from rich.table import Table
from rich.text import Text

from smtl.display.formats import cell_text, shortened
from smtl.syntax.source import printable

MOST_ROWS = 500
_GAP = 2
_NARROWEST = 20  # a column of text, with its gap, is wrapped to no less
_CONNECTIVE = re.compile(r" (?=(?:[&|]|<?->|given|[URWS])[ \[])")

Columns = dict[str, list[str]]  # the cells of each, the header first


def plain(text: object, style: str = "") -> Text:
    """Users' text: never markup, never a control character, and never cut short."""
    return Text(printable(str(text)), style, overflow="fold")


def wrapped(text: str, width: int) -> list[str]:
    """The lines of a sentence, broken between words."""
    return flowed(text.split(" "), width, " ")


def prose(text: str, width: int, style: str = "") -> list[Text]:
    """A sentence that may hold users' text, as lines of one style."""
    return [plain(line, style) for line in wrapped(printable(text), width)]


def wrapped_formula(text: str, width: int) -> list[str]:
    """The lines of a formula, broken at its connectives."""
    return flowed(_CONNECTIVE.split(text), width, " ")


def flowed(items: Iterable[str], width: int, gap: str) -> list[str]:
    """Lines that break between items, and within one only where it is wider than a line."""
    lines: list[str] = []
    for item in items:
        if lines and cell_len(lines[-1] + gap + item) <= width:
            lines[-1] += gap + item
        elif " " in item and cell_len(item) > width:
            lines += wrapped(item, width)
        else:
            lines += chop_cells(item, max(width, 2)) or [""]
    return lines


def hanging(lead: str, lines: Sequence[str], style: str = "") -> list[Text]:
    """`lead` before the first line, and as much space before the others."""
    leads = [lead, *[" " * cell_len(lead)] * len(lines)]
    return [Text.assemble((a, "dim"), (b, style)) for a, b in zip(leads, lines, strict=False)]


def table(frame: pl.DataFrame, width: int) -> Group:
    """A grid where one fits, and otherwise a record for each row. Empty columns are left out."""
    frame, remark = shortened(frame, MOST_ROWS)
    columns = {s.name: [printable(s.name), *map(cell_text, s)] for s in frame if s.count()}
    numbers = {series.name for series in frame if series.dtype.is_numeric()}
    sizes = {name: max(map(cell_len, cells)) + _GAP for name, cells in columns.items()}
    least = sum(size if name in numbers else min(size, _NARROWEST) for name, size in sizes.items())
    room = width - sum(size for name, size in sizes.items() if name != "formula")
    if not 0 < least <= width + _GAP:
        lines = _records(list(columns.values()), len(frame), width)
    elif _NARROWEST <= room + _GAP < sizes.get("formula", 0):
        lines = _with_long_formulas(columns, numbers, room, width)
    else:
        lines = _grid(columns, numbers, width)
    return Group(*lines, *[plain(remark, "dim")] * bool(remark))


def _grid(columns: Columns, numbers: set[str], width: int) -> list[Text]:
    """The header, a rule, and the rows, with no spaces at their ends."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name, (header, *_) in columns.items():
        side: JustifyMethod = "right" if name in numbers else "left"
        grid.add_column(Text(header), justify=side, no_wrap=name in numbers, overflow="fold")
    for row in zip(*(cells[1:] for cells in columns.values()), strict=True):
        grid.add_row(*map(Text, row))
    lines = [line.plain for line in trimmed(grid, width)]
    rule = next(place for place, line in enumerate(lines) if set(line) == {"─"})
    styles = ["bold"] * rule + ["dim"]
    return [Text(line, style) for line, style in zip_longest(lines, styles, fillvalue="")]


def _with_long_formulas(columns: Columns, numbers: set[str], room: int, width: int) -> list[Text]:
    """A long formula runs on to the margin, so that it can be copied. Its figures follow below."""
    name, *formulas = columns["formula"]
    short = [formula if cell_len(formula) <= room else "" for formula in formulas]
    header, rule, *rows = _grid(columns | {"formula": [name.ljust(room), *short]}, numbers, width)
    start = sum(
        max(map(cell_len, columns[other])) + _GAP for other in takewhile(name.__ne__, columns)
    )
    lines = [header, rule]
    for row, formula, is_short in zip(rows, formulas, short, strict=True):
        if is_short or not formula:
            lines.append(row)
            continue
        before = set_cell_size(row.plain, start)
        first, *more = wrapped_formula(formula, width - start - _GAP)
        after = (" " * start + row.plain[len(before) :]).rstrip()
        lines += map(Text, [before + first, *(" " * (start + _GAP) + line for line in more)])
        lines += [Text(after)] * bool(after)
    return lines


def _records(columns: list[list[str]], count: int, width: int) -> list[Text]:
    lines = []
    for index in range(1, count + 1):
        fields = (f"{cells[0]}: {cells[index]}" for cells in columns if cells[index])
        lead = f"{index:>{len(str(count))}}  "
        lines += hanging(lead, flowed(fields, width - len(lead), "   "))
    return lines


def trimmed(grid: Table, width: int) -> list[Text]:
    """A table's lines, with no spaces at their ends."""
    rendered = Console(file=io.StringIO(), width=width, legacy_windows=False).render_lines(grid)
    lines = [Text.assemble(*((part.text, part.style or "") for part in line)) for line in rendered]
    for line in lines:
        line.rstrip()
    return lines

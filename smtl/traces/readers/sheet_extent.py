"""How far the values of an .xlsx sheet reach, found before the sheet is opened.

calamine lays out every cell of the rectangle around a sheet's values, so one stray value in a far
corner would cost gigabytes.
"""

import re
import zipfile
from functools import reduce
from io import BytesIO
from xml.etree import ElementTree

from smtl.syntax.errors import Error
from smtl.traces.readers.base import Source

MOST_EMPTY = 1_000_000  # cells in the rectangle, beyond one for each byte of the sheet

_DIMENSION = re.compile(rb'dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,9})"')
_FILLED = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,9})"[^<>]*(?<!/)><(?!/)')


def refuse_stray_cell(source: Source, sheet: str) -> None:
    """Raises if the sheet is nearly all empty cells. Other kinds of workbook pass."""
    if not zipfile.is_zipfile(content := BytesIO(source.data())):
        return
    with zipfile.ZipFile(content) as book:
        if (member := _member(book, sheet)) is None:
            return
        most = MOST_EMPTY + book.getinfo(member).file_size
        with book.open(member) as file:
            declared = _DIMENSION.search(file.read(4096))
        if declared and _number(declared[1]) * int(declared[2]) <= most:
            return
        cells = _FILLED.findall(book.read(member))  # the declared size counts formatted cells too
    if not cells:
        return
    lowest = max(cells, key=lambda cell: int(cell[1]))
    rightmost = max(cells, key=lambda cell: (len(cell[0]), cell[0]))
    if _number(rightmost[0]) * int(lowest[1]) > most:
        corners = dict.fromkeys(b"".join(cell).decode() for cell in (lowest, rightmost))
        raise Error(
            f"the sheet {sheet} of {source.name} is nearly all empty: "
            f"its {len(cells):,} values reach as far as {' and '.join(corners)}",
            hint="delete the stray cell, or choose another sheet",
        )


def _member(book: zipfile.ZipFile, sheet: str) -> str | None:
    """The file in the archive that holds a sheet."""
    members = set(book.namelist())
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= members:
        return None
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = [v for s in sheets if s.get("name") == sheet for k, v in s.items() if k.endswith("}id")]
    for link in ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels")):
        member = "xl/" + link.get("Target", "").removeprefix("/xl/")
        if link.get("Id") in ids and member in members:
            return member
    return None


def _number(column: bytes) -> int:
    """1 for A, and 27 for AA."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, column, 0)

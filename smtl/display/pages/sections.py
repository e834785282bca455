"""What a page shows of one result."""

import base64
from dataclasses import dataclass

import polars as pl

from smtl.analysis.findings import Findings
from smtl.display.findings import MOST_TOLD, Row, by_group
from smtl.display.formats import cell_text, shortened
from smtl.display.pages.examples import Example, example_of
from smtl.display.result import Result
from smtl.display.sentences.findings import in_its_share
from smtl.syntax import statements as s
from smtl.syntax.english import english

MOST_ROWS = 200


@dataclass(frozen=True)
class PageTable:
    """A result's table, as text for the page's template."""

    columns: list[tuple[str, bool]]  # each a name, and whether it holds numbers
    rows: list[list[str]]
    remark: str


@dataclass(frozen=True)
class Section:
    """All that the page's template needs for one statement."""

    result: Result
    title: str
    groups: list[tuple[str, list[tuple[Row, Example | None]]]]  # findings, under their headings
    table: PageTable | None
    picture: str  # a data URL, or empty
    caption: str
    items: tuple[tuple[str, str], ...]


def sections_of(result: Result) -> list[Section]:
    """A preface has a section of its own."""
    if result.preface is None:
        return [_section(result, "")]
    return [_section(result.preface, ": as a whole"), _section(result, ": group by group")]


def _section(result: Result, qualifier: str) -> Section:
    command = result.statement.command if result.statement else None
    title = result.display.title.format(getattr(command, "subject", result.keyword))
    if baseline := getattr(command, "baseline", None):
        title += f", against {baseline}"
    table = None if result.table is None or result.table.is_empty() else result.table
    has_picture = bool(result.display.picture) and result.is_drawn and table is not None
    caption = getattr(result.display.painter(), "caption", None) if has_picture else None
    return Section(
        result,
        title + qualifier,
        _told(result.details, table)
        if table is not None and isinstance(result.details, Findings)
        else [],
        None if table is None else _table(_with_english(table, command)),
        _picture(result) if has_picture else "",
        caption(result) if caption else "",
        result.items[:MOST_ROWS],
    )


def _told(
    found: Findings, table: pl.DataFrame
) -> list[tuple[str, list[tuple[Row, Example | None]]]]:
    behind, per_step, actions = found.rows, found.per_step, found.roles.actions

    def told(row: Row) -> tuple[Row, Example | None]:
        place, row = row["_row"], row | {"english": in_its_share(row)}
        return row, example_of(behind[place], per_step, actions) if place < len(behind) else None

    return [
        (heading, [told(row) for row in rows.head(MOST_TOLD).iter_rows(named=True)])
        for heading, rows in by_group(table.with_row_index("_row"))[:MOST_TOLD]
    ]


def _with_english(table: pl.DataFrame, command: s.Command | None) -> pl.DataFrame:
    match command:
        case s.Check(queries):
            meanings = {str(query): english(query) for query in queries}
        case s.Assert(formula):
            meanings = {str(formula): english(formula)}
        case _:
            return table
    return table.select(pl.col("formula").replace(meanings).alias("meaning"), pl.all())


def _table(frame: pl.DataFrame) -> PageTable:
    frame, remark = shortened(frame, MOST_ROWS)
    columns = [series for series in frame if series.count()]
    return PageTable(
        [(series.name, series.dtype.is_numeric()) for series in columns],
        [list(map(cell_text, row)) for row in zip(*columns, strict=True)],
        remark,
    )


def _picture(result: Result) -> str:
    from smtl.display.pictures.rendering import picture_bytes  # matplotlib is slow to import

    return f"data:image/svg+xml;base64,{base64.b64encode(picture_bytes(result, 'svg')).decode()}"

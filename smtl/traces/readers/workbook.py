"""A sheet of an Excel or OpenDocument workbook."""

from datetime import date, time, timedelta
from io import BytesIO
from zipfile import ZipFile, is_zipfile

import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from smtl.feedback import notice
from smtl.syntax.errors import Error, abridged, suggest
from smtl.traces.readers import layout, packed
from smtl.traces.readers.base import Settings, Source, Table, decoding
from smtl.traces.readers.sheet_extent import refuse_stray_cell


def read(source: Source, settings: Settings) -> Table:
    """The table on the sheet that is named, or on the only one that holds a table."""
    with decoding(source.name):
        if is_zipfile(content := BytesIO(source.data())):
            with ZipFile(content) as archive:
                packed.limit_expansion(source, sum(m.file_size for m in archive.infolist()))
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        cells = _sheet(book, source, settings)
    rows = [list(map(_written, row)) for row in cells]
    head = rows[: layout.HEAD_LINES + (settings.header or 0)]
    margin = min((next(i for i, c in enumerate(row) if c) for row in rows if any(row)), default=0)
    records = [layout.Record(line, line, row[margin:]) for line, row in enumerate(head, 1)]
    shape = layout.find(records, "", source.name, settings.header)
    shape.mention_title(source.name)
    frame = layout.frame_of([row[margin:] for row in rows[shape.lines_above :]], len(shape.names))
    # A cell that is a number has been written with a point, whatever the text beside it has.
    numeric = [
        pl.col(str(i)).cast(pl.Float64)
        for i in range(len(shape.names))
        if _holds_fractions([row[margin + i] for row in cells[shape.lines_above :]])
    ]
    return layout.table_of(
        frame.with_columns(numeric),
        shape,
        source.name,
        settings,
        lambda row: f"row {shape.lines_above + row + 1:,}",
    )


def _sheet(book: CalamineWorkbook, source: Source, settings: Settings) -> list[list[object]]:
    def opened(name: str) -> CalamineSheet:
        refuse_stray_cell(source, name)
        return book.get_sheet_by_name(name, load_merged_cells=False)

    if settings.sheet is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        filled = [sheet for sheet in map(opened, shown) if sheet.height]
        # A sheet of notes has one column, or one row.
        tables = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
        names = [sheet.name for sheet in tables] or shown[:1]
        if len(names) != 1:
            raise Error(
                f"{source.name} has several sheets: {abridged(names, 8)}",
                hint='choose one with sheet = "…"',
            )
        if len(filled) > 1:
            notice(f'read the sheet {names[0]} of {source.name}; sheet = "…" chooses another')
    elif settings.sheet in book.sheet_names:
        names = [settings.sheet]
    else:
        hint = suggest(settings.sheet, book.sheet_names, "sheets")
        raise Error(f"{source.name} has no sheet {settings.sheet}", hint=hint)
    return [list(row) for row in opened(names[0]).to_python(skip_empty_area=False)]


def _written(cell: object) -> str:
    match cell:
        case float() if cell.is_integer() and abs(cell) < 2**53:
            return str(int(cell))
        case date() | time():
            return cell.isoformat()
        case timedelta() if timedelta() <= cell < timedelta(hours=10_000):
            minutes, rest = divmod(cell, timedelta(minutes=1))
            return f"{minutes // 60}:{minutes % 60:02}:{rest.total_seconds():09.6f}"
        case timedelta():
            return str(cell.total_seconds())
    return str(cell)


def _holds_fractions(column: list[object]) -> bool:
    numbers = [cell for cell in column if cell != ""]
    return all(type(cell) in (int, float) for cell in numbers) and any(
        isinstance(cell, float) and not cell.is_integer() for cell in numbers
    )

"""A table as text for other programs. In each format, users' text stays text."""

import io
import json
import math
import re
from typing import Any

import polars as pl

from smtl.syntax.source import printable

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",  # or !` would be a ligature
    **{sign: "\\" + sign for sign in "&%$#_{}"},
}


def cell_text(value: object, missing: str = "") -> str:
    """A cell for people to read."""
    match value:
        case None:
            return missing
        case bool():
            return str(value).lower()
        case float() if 0.9999 < value < 1:  # "almost all" must not read as "all"
            return f"{value:.{2 - int(math.log10(1 - value))}f}"
        case float():
            return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return printable(str(value))


def key_text(key: object) -> str:
    """A group's key or a guessed label: in full, and without quotes."""
    return "missing" if key is None else str(key).lower() if isinstance(key, bool) else str(key)


def shortened(table: pl.DataFrame, most: int) -> tuple[pl.DataFrame, str]:
    """The rows that people are shown, and a remark if those are not all."""
    if len(table) <= most:
        return table, ""
    return table.head(most), f'The first {most:,} of {len(table):,} rows; into "FILE.csv" has all.'


def csv_text(table: pl.DataFrame) -> str:
    """CSV, in which no text can be taken for a formula by a spreadsheet."""
    table = table.cast({pl.selectors.by_dtype(pl.Categorical, pl.Enum): pl.String})
    texts = [
        series.replace(
            {text: safe for text in series.drop_nulls().unique() if (safe := _inert(text)) != text}
        )
        for series in table
        if series.dtype == pl.String
    ]
    return table.with_columns(texts).rename(_inert).write_csv()


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless an apostrophe leads."""
    text = printable(text)
    is_number = re.fullmatch(r"[+-]?[0-9.]+(?:[eE][+-]?[0-9]+)?", text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number else text


def json_text(value: Any) -> str:
    """Strict JSON, which has no NaN or infinity."""
    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    """JSON has no infinity, so it is spelled as in SMTL."""
    match value:
        case dict():
            return {key: _finite(item) for key, item in value.items()}
        case list():
            return [_finite(item) for item in value]
        case float() if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
    return value


def parquet_bytes(table: pl.DataFrame) -> bytes:
    """The content of a Parquet file."""
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def markdown_text(table: pl.DataFrame) -> str:
    """A pipe table, with numbers aligned to the right."""

    def line(cells: Any) -> str:
        escaped = (re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", cell_text(cell)) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    rule = "".join("|---:" if dtype.is_numeric() else "|---" for dtype in table.dtypes) + "|\n"
    return line(table.columns) + rule + "".join(map(line, table.rows()))


def latex_text(table: pl.DataFrame) -> str:
    """A `tabular` environment, with numbers aligned to the right."""

    def line(cells: Any) -> str:
        return (
            " & ".join(cell_text(cell).translate(str.maketrans(_LATEX)) for cell in cells)
            + " \\\\\n"
        )

    alignment = "".join("r" if dtype.is_numeric() else "l" for dtype in table.dtypes)
    head = f"\\begin{{tabular}}{{{alignment}}}\n\\hline\n{line(table.columns)}\\hline\n"
    return head + "".join(map(line, table.rows())) + "\\hline\n\\end{tabular}\n"

"""What a reader is given, and what it returns."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.columns import Indices
from smtl.traces.structure import Structure


@dataclass(frozen=True)
class Settings:
    """The options of `load` that bear on how a file is read."""

    structure: Structure = field(default_factory=Structure)
    format: str | None = None
    members: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    sheet: str | None = None
    steps: str | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    keyed: bool = False  # whether the rows are facts about traces, with an id in some column


@dataclass(frozen=True)
class Source:
    """A file on disk, or one unpacked into memory."""

    name: str
    content: Path | bytes
    ending: str  # in small letters, and under any compression: "csv" for RUN.CSV.gz

    def data(self) -> bytes:
        return self.content.read_bytes() if isinstance(self.content, Path) else self.content

    def head(self, size: int) -> bytes:
        if not isinstance(self.content, Path):
            return self.content[:size]
        with self.content.open("rb") as file:
            return file.read(size)

    def text(self, encoding: str | None) -> str:
        data = self.data()
        try:
            return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise Error(
                f"line {line:,} of {self.name} is not {error.encoding.upper()} text",
                hint='name its encoding, as in encoding = "cp1252", or its format',
            ) from None

    def lines(self, encoding: str | None) -> list[str]:
        return re.split(r"\r\n?|\n", self.text(encoding))


def _data_row(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(frozen=True, eq=False)
class Table:
    """A row per step. Columns may hold vectors, records and timestamps."""

    frame: pl.DataFrame
    # Which columns hold ids and order, where the format says so.
    structure: Structure = field(default_factory=Structure)
    # The rows of each trace, at least one, where the format itself keeps traces apart.
    lengths: Indices | None = None
    # The text columns that may spell numbers, dates or vectors.
    untyped: Collection[str] = ()
    # The text columns that are labels, even if all they say is yes and no.
    labels: Collection[str] = ()
    # Where a row is in the file, for messages.
    place: Callable[[int], str] = _data_row
    # Any other files that were read.
    files: tuple[Path, ...] = ()
    # Whether it is a CSV or a sheet, where missing values and dates have no form of their own.
    is_grid: bool = False
    # The rows that follow a repeated header, where another run may have been appended.
    headers: Sequence[int] = ()


Reader = Callable[[Source, Settings], Table]


def required(module: str, extra: str, source: Source) -> Any:
    """A package that only an extra installs."""
    try:
        return import_module(module)
    except ImportError:
        raise Error(
            f"reading {source.name} needs {module}, from the extra `{extra}`",
            hint=f'in the checkout, run: pip install ".[{extra}]"',
        ) from None


def unreadable(name: str, error: BaseException) -> Error:
    """The error for a file that the system or a library could not read."""
    cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return Error(f"cannot read {name}: {cause or 'it is damaged'}")


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """For calls into a library that has no one exception for a damaged file."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        raise unreadable(name, error) from None


def stacked_lengths(tables: Sequence[Table]) -> Indices | None:
    """The lengths of the tables' traces in turn; None if no table knows its own."""
    if all(table.lengths is None for table in tables):
        return None
    return np.concatenate([[len(t.frame)] if t.lengths is None else t.lengths for t in tables])

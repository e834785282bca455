"""Runs of rows in Parquet files, read a column at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.normalisation import normalised
from smtl.traces.readers.base import decoding


@dataclass(frozen=True)
class File:
    """A Parquet file as it was when loaded, so that a later change is noticed."""

    path: Path
    rows: int
    stamp: tuple[int, int]  # its size and time of change, when it was loaded
    name: str  # short, for the ids of its traces

    @staticmethod
    def at(path: Path, name: str = "") -> "File":
        with decoding(str(path)):
            stamp = _stamp(path)
            return File(path.resolve(), scan(path).select(pl.len()).collect().item(), stamp, name)


@dataclass(frozen=True)
class RowRange:
    """Consecutive rows of one file."""

    file: File
    start: int
    rows: int

    def read(self, *columns: str) -> pl.DataFrame:
        path = self.file.path
        with decoding(str(path)):
            if _stamp(path) != self.file.stamp:
                raise Error(f"{path} has changed since it was loaded", hint="load it again")
            return (
                scan(path)
                .slice(self.start, self.rows)
                .select(pl.selectors.by_name(columns))
                .collect()
            )


@dataclass(frozen=True)
class Catalogue:
    """How the files' columns become the language's, settled once so that all parts agree."""

    sources: Mapping[
        str, str
    ]  # for each column, the one in the files that it is, or is spread from
    labels: frozenset[str]  # text that stays text, even in a part where it only says yes and no
    step: str | None
    time: str | None
    dates: tuple[str, ...]

    def read(self, runs: tuple[RowRange, ...], name: str) -> pl.Series:
        if not (source := self.sources[name]):  # the column that names each row's file
            return pl.concat(pl.repeat(run.file.name, run.rows, eager=True) for run in runs)
        frame = normalised(pl.concat(run.read(source) for run in runs), self.labels)
        if frame.columns != [column for column, own in self.sources.items() if own == source]:
            raise Error(
                f"the vectors of {source} change in length in {runs[0].file.path}",
                hint="to read such files, load them with stream = false",
            )
        return frame[name]


def scan(path: Path) -> pl.LazyFrame:
    """A lazy frame of this one file, whose path is taken neither for a glob nor for partitions."""
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns

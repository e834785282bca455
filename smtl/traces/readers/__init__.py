"""Files to tables, a module for each format.

A reader is a function from a `Source` and `Settings` to a `Table`. It is registered in the
entry-point group `smtl.readers`, under the name of its format or of a file ending.
"""

import polars as pl

from smtl.garbage import without_collecting
from smtl.syntax.errors import Error
from smtl.traces.choices import formats
from smtl.traces.readers.base import Reader, Settings, Source, Table, unreadable
from smtl.traces.structure import Structure

__all__ = ["Reader", "Settings", "Source", "Structure", "Table", "formats", "read"]

_PICKLES = ("pkl", "pickle", "pt", "pth", "joblib")


def read(source: Source, settings: Settings) -> Table:
    """The table in a file, by the reader for its format."""
    reader: Reader = formats()[_format(source, settings.format)].load()
    try:
        with without_collecting():
            return reader(source, settings)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise unreadable(source.name, error) from None


def _format(source: Source, asked: str | None) -> str:
    if asked is not None:
        return asked.lower()
    if source.ending in formats():
        return source.ending
    if source.ending in _PICKLES:
        raise Error(
            f"{source.name} is a pickle, and reading one can run any code",
            hint="save its arrays with numpy.savez, or load it yourself and pass on a frame",
        )
    return "txt"

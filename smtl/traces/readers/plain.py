"""A text file whose ending says nothing: a table if it has fields, and else a Texada log."""

import re

from smtl.syntax.errors import Error
from smtl.traces.readers import delimited, layout, texada
from smtl.traces.readers.base import Settings, Source, Table


def read(source: Source, settings: Settings) -> Table:
    """Chooses between the two by the first lines."""
    if settings.separator or settings.header is not None:
        return delimited.read(source, settings)
    data = delimited.as_utf8(source, settings.encoding)
    if b"\0" in data[:4096]:
        raise Error(f"{source.name} is not text", hint='name its format, as in format = "parquet"')
    if re.search(rb"(?m)^(--|\.\.)\s*$", data):
        return texada.read(source, settings)
    if layout.separator_of(delimited.head_of(data, source, settings)):
        return delimited.read(source, settings)
    if source.ending in ("txt", "log"):
        return texada.read(source, settings)
    raise Error(
        f"the format of {source.name} cannot be told from its name or its first lines",
        hint='name it, as in format = "csv", "json" or "texada"',
    )

"""A result's picture as the bytes of a file."""

import io
from pathlib import Path

from smtl.display.pictures.style import styled
from smtl.display.result import Result


def picture_bytes(result: Result, format: str) -> bytes:
    """`format` is png or svg."""
    buffer = io.BytesIO()
    with styled():
        figure = result.display.painter().figure(result)
        figure.savefig(buffer, format=format, metadata={"Date": None} if format == "svg" else None)
    return buffer.getvalue()


def save_animation(result: Result, path: Path) -> None:
    """Writes a result's moving picture."""
    with styled():
        result.display.painter().animation(result).save(path, writer="pillow", dpi=100)

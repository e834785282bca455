"""Writes a result to a file, whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from smtl.display import formats
from smtl.display.result import Result
from smtl.syntax.errors import Error

TABLE_FORMATS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    ".csv": lambda table: formats.csv_text(table).encode(),
    ".json": lambda table: formats.json_text(table.to_dicts()).encode() + b"\n",
    ".parquet": formats.parquet_bytes,
    ".md": lambda table: formats.markdown_text(table).encode(),
    ".tex": lambda table: formats.latex_text(table).encode(),
}


def check_folder(path: Path) -> None:
    """Refuses, before any long work, a file that has no folder to go in."""
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path raises on names that are too long)
        raise Error(f"there is no folder {path.parent}", hint="create it first")


def write_result(result: Result, path: Path) -> None:
    """In the format that the file's suffix names."""
    with replacing(path) as draft:
        match suffix := path.suffix.lower():
            case ".png" | ".svg":
                from smtl.display.pictures.rendering import picture_bytes

                draft.write_bytes(picture_bytes(result, suffix[1:]))
            case ".gif":
                from smtl.display.pictures.rendering import save_animation

                save_animation(result, draft)
            case ".html":
                from smtl.display.pages.page import page_of

                draft.write_text(page_of(result), "utf-8")
            case ".smtl":
                draft.write_text(result.script, "utf-8")
            case _ if result.table is not None:
                draft.write_bytes(TABLE_FORMATS[suffix](result.table))
            case _:
                raise Error(f"`{result.keyword}` gives no table to write")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write, which takes the place of `path` if the block succeeds."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise Error(f"cannot write {path}: it is not a writable file")
        draft = target.with_name(f".smtl-{secrets.token_hex(6)}{target.suffix}")
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise Error(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None

"""Has Lark compile the grammars, and keeps the result in the user's cache folder."""

import io
import os
import sys
import threading
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import lark

import smtl_grammar

FOLDER = Path(smtl_grammar.__file__).parent


@cache
def grammar_text(name: str) -> str:
    """The grammar in `name`.lark. That of scripts goes on from that of formulas."""
    text = (FOLDER / f"{name}.lark").read_text("utf-8")
    return f"{grammar_text('formula')}\n{text}" if name == "script" else text


@cache
def compiled(name: str, start: str, builder: type[Any]) -> lark.Lark:
    """An LALR parser that hands each rule to a method of `builder`.

    Lark's own `cache` option writes in place and has no checksum, so a file that two processes
    wrote at once could load as a wrong parser.
    """
    text = grammar_text(name)
    key = f"{text}{start}{builder}{lark.__version__}{sys.version}"
    file = f"{name}-{zlib.crc32(key.encode()):08x}.zlib"
    with suppress(Exception):  # absent, damaged, or from another version: it is made again
        return _load(_cache_folder() / file)
    parser = lark.Lark(text, parser="lalr", start=start, transformer=builder())
    with suppress(OSError, RuntimeError):  # nowhere to write, or no home folder
        _save(parser, _cache_folder() / file)
    return parser


def _cache_folder() -> Path:
    chosen = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "smtl"


def _load(path: Path) -> lark.Lark:
    with path.open("rb") as file:
        # It is a pickle, and a container's home folder may be one that others can write to.
        if sys.platform != "win32" and os.fstat(file.fileno()).st_uid != os.geteuid():
            raise PermissionError(path)
        return lark.Lark.load(io.BytesIO(zlib.decompress(file.read())))


def _save(parser: lark.Lark, path: Path) -> None:
    parser.save(saved := io.BytesIO())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    try:
        with unfinished.open("xb") as file:
            file.write(zlib.compress(saved.getvalue()))
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)

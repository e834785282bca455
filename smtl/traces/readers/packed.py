"""Compressed files and archives. They are unpacked into memory, never to disk."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from io import BytesIO
from pathlib import Path, PurePath

from smtl.feedback import notice
from smtl.syntax.errors import Error, abridged
from smtl.traces.readers import formats
from smtl.traces.readers.base import Source, decoding

# Logs shrink to between a fifth and a hundredth. Small files may do far better, and do no harm.
MAX_EXPANSION = 200
ALWAYS_ALLOWED = 128_000_000  # bytes
_CHUNK = 1 << 22
_HAS_ZSTANDARD = sys.version_info >= (3, 14)
_ZSTANDARD = "compression.zstd" if _HAS_ZSTANDARD else "backports.zstd"
_ZIP = "zipfile" if _HAS_ZSTANDARD else "backports.zstd.zipfile"
_CODECS = {".gz": "gzip", ".tgz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": _ZSTANDARD}


@dataclass
class _Budget:
    """What one file on disk may grow to, with all that is packed within it."""

    name: str
    packed: int
    spent: int = 0

    def spend(self, size: int, unread: int = 0) -> None:
        """Only what has been read counts, so that a large file is refused as early as a small."""
        self.spent += size
        if self.spent > max(ALWAYS_ALLOWED, MAX_EXPANSION * (self.packed - unread)):
            raise Error(
                f"{self.name} unpacks to over {ALWAYS_ALLOWED // 10**6} MB and over "
                f"{MAX_EXPANSION} times its size, which is the limit",
                hint="if it is meant to, unpack it yourself, or save it without compression",
            )


def unpacked(path: Path, members: str | None) -> list[tuple[str, Source]]:
    """The files in `path`, each with its name in the archive, or "" where it is no archive."""
    budget = _Budget(str(path), path.stat().st_size)
    source = _source(str(path), path, budget)
    if source.ending not in ("tar", "zip"):
        return [("", source)]
    found = []

    def is_kept(name: str) -> bool:
        if not _is_hidden(name):
            found.append(name)
        return not _is_hidden(name) and _is_wanted(name, members)

    unpack = _zip_members if source.ending == "zip" else _tar_members
    with _unpacking(source.name):
        kept = list(unpack(source.data(), is_kept, budget))
    if not kept:
        listed = abridged(found) or "nothing"
        raise Error(f"{path} holds no traces: it has {listed}", hint='choose with members = "*"')
    if members is None and len(kept) < len(found):
        others = (name for name in found if not _is_wanted(name, None))
        notice(f"passed over in {path}, as their format is unknown: {abridged(others)}")
    return [(name, _source(f"{path}/{name}", data, budget)) for name, data in kept]


def zip_members(source: Source, is_kept: Callable[[str], bool]) -> list[tuple[str, bytes]]:
    """Some members of a format that is a zip, by name, within the limit on expansion."""
    data = source.data()
    with _unpacking(source.name):
        return list(_zip_members(data, is_kept, _Budget(source.name, len(data))))


def limit_expansion(source: Source, size: int) -> None:
    """For a format that is a zip, before a library unpacks `size` bytes of it."""
    content = source.content
    packed = content.stat().st_size if isinstance(content, Path) else len(content)
    _Budget(source.name, packed).spend(size)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        with decoding(name):
            yield
    except MemoryError:
        raise Error(f"{name} does not fit into memory once unpacked") from None


def without_compression(name: str) -> str:
    """The name that a file has once it is decompressed: `a.csv` for `a.csv.gz`."""
    stem, ending = os.path.splitext(name)  # noqa: PTH122 (a member's name is no path)
    return stem + ".tar" * (ending.lower() == ".tgz") if ending.lower() in _CODECS else name


def _ending(name: str) -> str:
    return PurePath(without_compression(name)).suffix.lower().removeprefix(".")


def _source(name: str, content: Path | bytes, budget: _Budget) -> Source:
    source = Source(name, content, _ending(name))
    if codec := _CODECS.get(PurePath(name).suffix.lower()):
        with _unpacking(name):
            source = replace(source, content=_decompressed(source.data(), codec, budget))
    if source.content == b"" or (isinstance(content, Path) and not content.stat().st_size):
        raise Error(f"{name} is empty")
    return source


def _decompressed(data: bytes, codec: str, budget: _Budget) -> bytes:
    packed, plain = BytesIO(data), BytesIO()
    is_outermost = len(data) == budget.packed
    with import_module(codec).open(packed) as file:
        while chunk := file.read(_CHUNK):
            budget.spend(len(chunk), (len(data) - packed.tell()) * is_outermost)
            plain.write(chunk)
    return plain.getvalue()


def _tar_members(
    data: bytes, is_kept: Callable[[str], bool], budget: _Budget
) -> Iterator[tuple[str, bytes]]:
    import tarfile

    budget.spent -= len(data)  # the members take the archive's place; links and holes add to it
    with tarfile.open(fileobj=BytesIO(data), mode="r:") as archive:
        for member in archive:
            name = member.name.removeprefix("./")
            if not member.isdir() and is_kept(name) and (file := archive.extractfile(member)):
                budget.spend(file.seek(0, os.SEEK_END))
                file.seek(0)
                yield name, file.read()
        # tarfile stops quietly at a damaged or missing header.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise EOFError("the archive is cut off or damaged")


def _zip_members(
    data: bytes, is_kept: Callable[[str], bool], budget: _Budget
) -> Iterator[tuple[str, bytes]]:
    with import_module(_ZIP).ZipFile(BytesIO(data)) as archive:
        kept = [m for m in archive.infolist() if not m.is_dir() and is_kept(m.filename)]
        budget.spend(sum(member.file_size for member in kept))
        for member in kept:
            with archive.open(member) as file:
                # In pieces, in case the size that it states is false.
                yield member.filename, b"".join(iter(partial(file.read, _CHUNK), b""))


def _is_hidden(name: str) -> bool:
    """Such as the `._` files that macOS packs beside the real ones."""
    return PurePath(name).name.startswith(".") or name.startswith("__MACOSX/")


def _is_wanted(name: str, members: str | None) -> bool:
    if members is not None:
        return fnmatchcase(name, members)
    return _ending(name) in formats()

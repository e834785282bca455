"""Which files a path or a glob names."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from smtl.syntax.errors import Error, suggest


def find_files(pattern: str, folder: Path) -> list[Path]:
    """The files that `pattern` names, with `2.csv` before `10.csv`."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (Path would drop a trailing slash)
    exact = folder / pattern
    if os.path.isfile(exact):  # noqa: PTH113 (Path raises on names that are too long)
        return [exact]
    if os.path.isdir(exact):  # noqa: PTH112
        if files := _minari_files(exact) or _lerobot_files(exact):
            return files
        raise Error(f"{exact} is a folder", hint=f'name its files, as in "{Path(pattern)}/*.csv"')
    matches = glob.glob(pattern.replace("\0", ""), root_dir=folder, recursive=True)  # noqa: PTH207
    if files := [folder / match for match in matches if (folder / match).is_file()]:
        return sorted(files, key=lambda path: natural(str(path)))
    if os.path.exists(exact):  # noqa: PTH110
        raise Error(f"{exact} is not a regular file", hint="save its content to a file first")
    nearby = glob.glob("*", root_dir=str(exact.parent).replace("\0", ""))  # noqa: PTH207
    missing = "no file matches" if glob.has_magic(pattern) else "there is no file"
    raise Error(f"{missing} {exact}", hint=suggest(exact.name, sorted(nearby), "files there"))


def natural(name: str) -> list[str | int]:
    """A key that sorts the numbers within names by their values."""
    return [int(run) if i % 2 else run for i, run in enumerate(re.split("([0-9]{1,99})", name))]


def _lerobot_files(dataset: Path) -> list[Path]:
    """A LeRobot dataset is a folder, with its steps apart from its metadata and its videos."""
    files = dataset.glob("data/**/*.parquet") if (dataset / "meta/info.json").is_file() else []
    return sorted(files, key=lambda path: natural(str(path)))


def _minari_files(dataset: Path) -> list[Path]:
    """A Minari dataset is a folder, whose metadata leads to the rest."""
    for data in (dataset / "data", dataset):
        if (data / "main_data.hdf5").is_file():
            return [data / "main_data.hdf5"]
        if (data / "metadata.json").is_file() and (data / "0").is_dir():
            return [data / "metadata.json"]
    return []


def short_names(files: Sequence[Path]) -> list[str]:
    """Each file's path from the folder that they all share."""
    root = os.path.commonpath([path.absolute().parent for path in files])
    return [path.absolute().relative_to(root).as_posix() for path in files]

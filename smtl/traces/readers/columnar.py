"""Parquet and Arrow files, and the libraries that keep episodes in them."""

import json
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.normalisation import distinctly_named
from smtl.traces.readers import episodes, rllib
from smtl.traces.readers.base import Settings, Source, Table, decoding


def read_parquet(source: Source, settings: Settings) -> Table:
    """A Parquet file, read whole."""
    return _table(_parquet(source.content), source)


def read_arrow(source: Source, settings: Settings) -> Table:
    """An Arrow file, in the IPC file or stream format."""
    return _table(_arrow(source.data()), source)


def _parquet(content: Path | bytes) -> pl.DataFrame:
    return pl.read_parquet(content, glob=False)


def _arrow(data: bytes) -> pl.DataFrame:
    return (pl.read_ipc if data.startswith(b"ARROW1") else pl.read_ipc_stream)(BytesIO(data))


def _table(frame: pl.DataFrame, source: Source) -> Table:
    """imitation saves a row for each episode, with its steps in lists."""
    listed = frame.schema.get("steps")
    if isinstance(listed, pl.List) and isinstance(listed.inner, pl.Struct):
        return _nested(frame)
    if not {"obs", "acts", "terminal"} <= set(frame.columns) or frame["acts"].dtype != pl.List:
        return Table(rllib.without_pickles(frame))
    lists = [frame[name] for name in ("obs", "acts", "rews") if name in frame]
    each = []
    for i, ended in enumerate(frame["terminal"]):
        with decoding(source.name):
            arrays = {path: a for s in lists for path, a in _arrays(s[i].alias(s.name)).items()}
        steps = len(frame["acts"][i])
        arrays["done"] = (np.arange(steps) == steps - 1) & bool(ended)
        each.append(episodes.by_column(arrays))
    return episodes.from_episodes(each, range(len(each)), source.name)


def _nested(frame: pl.DataFrame) -> Table:
    """A row for each episode, with a list of `steps`, as RLDS has it."""
    lists = frame["steps"]
    sizes = lists.list.len().fill_null(0).cast(pl.Int64).to_numpy()
    lengths = np.maximum(sizes, 1)
    owner = np.repeat(np.arange(len(frame)), lengths)
    entries = pl.Series(np.cumsum(sizes[owner] > 0) - 1).set(pl.Series(sizes[owner] == 0), None)
    steps = lists.filter(pl.Series(sizes > 0)).explode().gather(entries).struct.unnest()
    facts = [series.gather(owner) for series in frame if series.name != "steps"]
    return Table(distinctly_named([*steps, *facts]), lengths=lengths)


def read_minari(metadata: Path) -> Table:
    """A folder for each episode, whose last row is padded with zeros where the action would be."""
    with decoding(str(metadata)):
        count = int(json.loads(metadata.read_bytes())["total_episodes"])
    each, files = [], []
    for number in range(count):
        folder = metadata.parent / str(number)
        if not (found := sorted([*folder.glob("*.arrow"), *folder.glob("*.parquet")])):
            raise Error(f"{metadata} counts {count:,} episodes, but {folder} holds none")
        files += [*found, folder / "metadata.json"]
        with decoding(str(folder)):
            frame = pl.concat(
                _parquet(path) if path.suffix == ".parquet" else _arrow(path.read_bytes())
                for path in found
            )
            states = ("observations", "infos")
            series = [
                s if s.name in states else s.head(-1) for s in frame if s.name != "episode_id"
            ]
            each.append(episodes.by_column({p: a for s in series for p, a in _arrays(s).items()}))
    table = episodes.from_episodes(each, range(count), str(metadata.parent))
    return replace(table, files=tuple(files))


def _arrays(series: pl.Series) -> dict[str, np.ndarray]:
    """By the paths that HDF5 would give them."""
    if isinstance(series.dtype, pl.Struct):
        parts = [
            part.alias(f"{series.name}/{'_index_' * part.name.isdecimal()}{part.name}")
            for part in series.struct.unnest()
        ]
        return {path: array for part in parts for path, array in _arrays(part).items()}
    if series.dtype in (pl.List, pl.String):
        leaf = series.dtype
        while isinstance(leaf, pl.List):
            leaf = leaf.inner  # type: ignore[assignment]
        array = np.array(series.to_list(), np.float32 if leaf == pl.Float32 else None)
    else:
        array = series.to_numpy()
    if episodes.is_too_wide(array.shape):
        episodes.mention_too_wide([series.name])
        return {series.name: episodes.placeholder(len(array))}
    return {series.name: array}

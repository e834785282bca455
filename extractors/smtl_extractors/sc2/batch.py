"""Extracts many recordings at once, so that a bad one costs only itself."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import polars as pl

from smtl.engine.threads import thread_count
from smtl.feedback import progress
from smtl.syntax.errors import Error
from smtl_extractors.sc2.abilities import known_orders
from smtl_extractors.sc2.config import Config
from smtl_extractors.sc2.extraction import check_needs, check_orders, extract
from smtl_extractors.sc2.libraries import library
from smtl_extractors.sc2.sources import events, observations
from smtl_extractors.sc2.sources.game import step_replay
from smtl_extractors.sc2.units import Recording

Outcome = list[pl.DataFrame] | Error

_LEAST_FOR_A_PROCESS = 4  # starting one takes as long as reading this many replays


@dataclass(frozen=True)
class Source:
    path: Path  # a replay, or a folder of observations
    name: str


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """Each once. Folders are searched, and names keep as much of the path as tells them apart."""
    found: dict[str, Path] = {}
    for path in paths:
        within = [path] if not os.path.isdir(path) else _search(path)  # noqa: PTH112 (Path may raise)
        if not within:
            raise Error(f"{path} holds no .SC2Replay and no {observations.GAME_INFO}")
        for source in within:
            found.setdefault(os.path.realpath(source), Path(os.path.abspath(source)))  # noqa: PTH100
    root = os.path.commonpath([path.parent for path in found.values()])
    names = [os.fsencode(path.relative_to(root).as_posix()) for path in found.values()]
    return [
        Source(path, name.decode(errors="backslashreplace"))
        for path, name in zip(found.values(), names, strict=True)
    ]


def _search(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.rglob("*") if not path.name.startswith("."))
    replays = [path for path in files if path.suffix.lower() == ".sc2replay"]
    return replays + [path.parent for path in files if path.name == observations.GAME_INFO]


def extract_all(sources: list[Source], config: Config, game: bool = False) -> list[Outcome]:
    """For each source, a table for each of its traces, or what went wrong."""
    check_needs(config, observations.COLUMNS, "an observation")
    if not game and not all(os.path.isdir(source.path) for source in sources):  # noqa: PTH112
        library("sc2reader")
        check_needs(config, events.COLUMNS, "a replay read without --game")
        check_orders(config, events.ORDERS, "a replay read without --game")
    else:
        check_orders(config, known_orders(), "the game")
    outcomes = {}
    with progress("extracting", len(sources)) as advance:
        for source, outcome in _outcomes(sources, config, game):
            outcomes[source] = outcome
            advance(1)
    return [outcomes[source] for source in sources]


def _outcomes(
    sources: list[Source], config: Config, game: bool
) -> Iterator[tuple[Source, Outcome]]:
    workers = min(thread_count(), len(sources) // (1 if game else _LEAST_FOR_A_PROCESS))
    if workers < 2:
        yield from ((source, _outcome(source, config, game)) for source in sources)
        return
    # Processes, as the decoders are pure Python; spawned, as polars' threads do not survive a fork.
    pool = ProcessPoolExecutor(workers, get_context("spawn"))
    try:
        pending = {pool.submit(_outcome, source, config, game): source for source in sources}
        for future in as_completed(pending):
            try:
                yield pending[future], future.result()
            except BrokenProcessPool:
                yield pending[future], Error("a worker was killed", hint="try --threads 1")
    finally:
        pool.shutdown(cancel_futures=True)


def _outcome(source: Source, config: Config, game: bool) -> Outcome:
    try:
        recordings: Iterable[Recording]
        if source.path.is_dir():
            recordings = observations.read_folder(source.path, source.name)
        else:
            read = step_replay if game else events.read_replay
            recordings = read(source.path, source.name, config.loops)
        return [extract(recording, config) for recording in recordings] or Error(
            "it has no players"
        )
    except OSError as error:
        return Error(error.strerror or str(error))
    except Error as error:
        return error

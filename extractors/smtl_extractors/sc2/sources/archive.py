"""Decodes a `.SC2Replay` file with sc2reader, the replays of agents too."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from smtl.syntax.errors import Error
from smtl_extractors.sc2.libraries import library

_FIRST_WITH_EVENTS, _FIRST_WITH_API = (2, 0, 8), (3, 16, 1)
_WON = {1: True, 2: False}
_PEER_SYNC_EVENTS = (118, 119)


@dataclass(frozen=True)
class Player:
    team: int
    won: bool | None
    gives_commands: bool  # the built-in AI's are not recorded


@dataclass(frozen=True)
class Archive:
    loops: int
    width: int
    height: int
    players: dict[int, Player]
    events: list[Any]  # of units and of users, in order
    abilities: dict[int, str]


@dataclass(frozen=True)
class Version:
    """The game that made a replay, which is the only one that can play it."""

    release: str
    build: int
    data: str | None


def read_version(content: bytes) -> Version:
    """The version to start the game in. It is an error if that has no interface for programs."""
    header = _decoded(content, load_level=0)
    if _release(header) < _FIRST_WITH_API:
        raise Error(
            f"it is of version {header.release_string}, and --game needs 3.16.1 or later",
            hint="try without --game" if _release(header) >= _FIRST_WITH_EVENTS else None,
        )
    with _decoding():
        about = json.loads(header.archive.read_file("replay.gamemetadata.json"))
        release, build = about["GameVersion"].rpartition(".")[0], about["BaseBuild"]
        return Version(release, int(build.removeprefix("Base")), about.get("DataVersion"))


def read_archive(path: Path) -> Archive:
    """The events of a replay, and what they need to be understood."""
    content = path.read_bytes()
    header = _decoded(content, load_level=0)
    if not _has(header, "tracker.events"):
        raise _why_no_events(header)
    replay = _decoded(content, load_level=4)
    if not replay.tracker_events:
        raise _why_no_events(header)
    with _decoding():
        details, setup = (_part(replay, name) for name in ("details", "initData"))
    abilities = replay.datapack.abilities if replay.datapack else {}
    users = {e.pid for e in replay.tracker_events if e.name == "PlayerSetupEvent" and e.type == 1}
    players = {
        number: Player(
            entry["team"], _WON.get(entry["result"]), number in users and bool(abilities)
        )
        for number, entry in enumerate(details["players"], 1)
    }
    return Archive(
        replay.frames,
        setup["game_description"]["map_size_x"],
        setup["game_description"]["map_size_y"],
        players,
        sorted(replay.tracker_events + replay.game_events, key=lambda event: event.frame),
        {
            number: ability.name.removeprefix("Battlecruiser")
            for number, ability in abilities.items()
        },
    )


def _why_no_events(header: Any) -> Error:
    if _release(header) < _FIRST_WITH_EVENTS:
        return Error(f"it is of version {header.release_string}; events of units came with 2.0.8")
    hint = "with StarCraft II installed, --game plays it again"
    # Anonymising, as in Blizzard's replay packs, leaves only the nameless copy of the details.
    is_anonymised = _has(header, "details.backup") and not _has(header, "details")
    return Error(
        "it is anonymised, which removed its events of units"
        if is_anonymised
        else "it was saved without its events of units",
        hint=hint if _release(header) >= _FIRST_WITH_API else None,
    )


def _decoded(content: bytes, load_level: int) -> Any:
    """Level 0 is the header alone, and 4 everything."""
    reader = _reader()
    with _decoding():
        file = io.BytesIO(content)
        return reader(file, load_level=load_level, engine=None, factory=None, debug=False)


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the decoders fail in many ways on a damaged file
        raise Error(f"it is no replay, or a damaged one ({type(error).__name__})") from None


def _release(header: Any) -> tuple[int, ...]:
    return tuple(header.versions[1:4])


def _has(header: Any, name: str) -> bool:
    return header.archive.get_hash_table_entry(f"replay.{name}") is not None


def _part(replay: Any, name: str) -> Any:
    return replay.raw_data.get(f"replay.{name}") or replay.raw_data[f"replay.{name}.backup"]


@cache
def _reader() -> Any:
    """sc2reader's `Replay`, less what it assumes of games on Battle.net."""

    class Replay(library("sc2reader.resources").Replay):  # type: ignore[misc]
        def load_details(self) -> None:
            if _part(self, "details")["cache_handles"]:
                super().load_details()
            self.expansion = getattr(self, "expansion", "") or "LotV"

        def load_players(self) -> None:
            """It needs the lobby's attributes, which an agent's replay lacks."""

        def register_reader(self, data_file: str, reader: Any, *rest: Any) -> None:
            if data_file == "replay.game.events":
                for event in _PEER_SYNC_EVENTS:
                    reader.EVENT_DISPATCH.setdefault(event, (None, lambda d: d.read_uint32()))
            super().register_reader(data_file, reader, *rest)

    return Replay

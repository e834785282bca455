"""Tables of units from the game's own `ResponseObservation` messages.

These are read in place of pysc2's `raw_units`, which rounds positions, stretches maps that are not
square, and leaves out what an order is aimed at.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from smtl.syntax.errors import Error
from smtl_extractors.sc2.abilities import order_name
from smtl_extractors.sc2.catalogue import standard_name
from smtl_extractors.sc2.libraries import library
from smtl_extractors.sc2.units import SIDES, Recording

GAME_INFO = "game_info.pb"

_SIDES = {1: "Friendly", 2: "Ally", 3: "Neutral", 4: "Enemy"}
_RACES = {1: "Terran", 2: "Zerg", 3: "Protoss"}
_WON = {1: True, 2: False}
_VISIBLE, _PLACEHOLDER, _OBSERVER = 1, 4, 3
_POOLS = ("health", "shield", "energy")
_ALWAYS_KNOWN = ("radius", "is_on_screen", "is_selected")
_SEEN = (
    *("is_flying", "is_burrowed", "is_powered"),
    *("attack_upgrade_level", "armor_upgrade_level", "shield_upgrade_level"),
)
_OWN = ("weapon_cooldown", "cargo_space_taken", "assigned_harvesters", "ideal_harvesters")
_NUMBERS = (
    *("x", "y", *_ALWAYS_KNOWN, *_POOLS, *(f"{pool}_ratio" for pool in _POOLS)),
    *("build_progress", *_SEEN, "order_length", *_OWN),
)
SCHEMA: dict[str, Any] = {
    "frame": pl.Int64,
    "tag": pl.UInt64,
    "type": pl.String,
    "side": SIDES,
    "order": pl.String,
    "target": pl.String,
    **dict.fromkeys(_NUMBERS, pl.Float64),
}
COLUMNS = (*SCHEMA, "dies")


@dataclass
class Episode:
    """One player's observations, gathered a step at a time."""

    game_info: Any
    type_names: dict[int, str] = field(default_factory=dict)
    player: int = 0
    won: bool | None = None
    _units: list[pl.DataFrame] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self._units)

    def add(self, response: Any) -> None:
        if not response.observation.HasField("raw_data"):
            raise Error("an observation has no raw units", hint="record with use_raw_units=True")
        raw = response.observation.raw_data
        self.player = response.observation.player_common.player_id
        for result in response.player_result:
            if result.player_id == self.player:
                self.won = _WON.get(result.result)
        if self._units and raw.event.dead_units:
            dead = pl.Series(list(raw.event.dead_units), dtype=pl.UInt64).implode()
            self._units[-1] = self._units[-1].with_columns(dies=pl.col("tag").is_in(dead))
        # A placeholder is a building that is ordered and not begun; a blip has no tag or type.
        units = [u for u in raw.units if u.display_type != _PLACEHOLDER and not u.is_blip]
        enemies = {u.tag: self._type(u) for u in units if _SIDES.get(u.alliance) == "Enemy"}
        rows = [self._row(unit, enemies) for unit in units]
        self._units.append(pl.DataFrame(rows, SCHEMA, orient="row").with_columns(dies=False))

    def recording(self, name: str | int) -> Recording:
        size = self.game_info.start_raw.map_size
        if not size.x or not size.y:
            raise Error("the game's description has no map size", hint="record with raw units on")
        races = {
            player.player_id: _RACES.get(player.race_actual or player.race_requested)
            for player in self.game_info.player_info
            if player.type != _OBSERVER
        }
        others = [race for player, race in races.items() if player != self.player]
        frames = pl.select(
            episode=pl.lit(name, pl.String if isinstance(name, str) else pl.Int64),
            step=pl.int_range(len(self)),
            width=size.x,
            height=size.y,
            race=pl.lit(races.get(self.player), pl.String),
            opponent_race=pl.lit(others[0] if len(others) == 1 else None, pl.String),
            won=pl.lit(self.won, pl.Boolean),
        )
        return Recording(frames, pl.concat(self._units, rechunk=True))

    def _type(self, unit: Any) -> str:
        number = unit.unit_type
        return self.type_names.get(number) or _pysc2_names().get(number, f"Type{number}")

    def _row(self, unit: Any, enemies: dict[int, str]) -> tuple[Any, ...]:
        side = _SIDES.get(unit.alliance, "Neutral")
        order = target = None
        if side == "Friendly" and unit.orders:
            first = unit.orders[0]
            order = order_name(first.ability_id, first.HasField("target_unit_tag"))
            target = enemies.get(first.target_unit_tag) if order == "Target" else None
        elif side == "Friendly":
            order = "NoOp"
        # The game sends zeros for what a player cannot see. Ratios are out of 255, as in pysc2.
        pools = [(getattr(unit, pool), getattr(unit, f"{pool}_max")) for pool in _POOLS]
        seen = [now for now, _ in pools] + [255 * now / (most or 1) for now, most in pools]
        seen += [100 * unit.build_progress, *(getattr(unit, name) for name in _SEEN)]
        own = [len(unit.orders), *(getattr(unit, name) for name in _OWN)]
        return (
            *(len(self), unit.tag, self._type(unit), side, order, target, unit.pos.x, unit.pos.y),
            *(float(getattr(unit, name)) for name in _ALWAYS_KNOWN),
            *(float(value) if unit.display_type == _VISIBLE else None for value in seen),
            *(float(value) if side == "Friendly" else None for value in own),
        )


def type_names(data: Any) -> dict[int, str]:
    """The names in a `ResponseData`, which has those of a custom map's own types too."""
    return {unit.unit_id: standard_name(unit.name) for unit in data.units if unit.name}


def read_folder(folder: Path, name: str) -> list[Recording]:
    """A trace for each player, from `game_info.pb` and a `.pb` file for each observation."""
    api = library("s2clientprotocol.sc2api_pb2")
    game_info = _message(api.ResponseGameInfo, folder / GAME_INFO)
    views: dict[int, dict[int, Any]] = defaultdict(dict)
    for path in sorted(set(folder.glob("*.pb")) - {folder / GAME_INFO}):
        seen = (response := _message(api.ResponseObservation, path)).observation
        if not seen.HasField("raw_data"):
            raise Error(f"{path.name} is no observation with raw units")
        if seen.game_loop in (view := views[seen.player_common.player_id]):
            hint = "keep each episode in a folder of its own"
            raise Error(f"{path.name} is a second observation at loop {seen.game_loop}", hint=hint)
        view[seen.game_loop] = response
    if not views:
        raise Error(f"there is no observation beside {GAME_INFO}")
    recordings = []
    for player, view in sorted(views.items()):
        episode = Episode(game_info)
        for loop in sorted(view):
            episode.add(view[loop])
        recordings.append(episode.recording(f"{name}:{player}"))
    return recordings


def _message(kind: Any, path: Path) -> Any:
    try:
        return kind.FromString(path.read_bytes())
    except library("google.protobuf.message").DecodeError:
        raise Error(f"{path.name} is no {kind.__name__}") from None


@cache
def _pysc2_names() -> dict[int, str]:
    units = library("pysc2.lib.units")
    races = units.Neutral, units.Protoss, units.Terran, units.Zerg
    return {int(member): member.name for race in races for member in race}

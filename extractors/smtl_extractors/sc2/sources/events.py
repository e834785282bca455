"""Tables of units from a replay's events alone, with no game installed.

Births, morphs and deaths are exact. Positions are reported rarely, so in between a unit is taken
to walk straight to where it was last sent. There is no health, and no fog.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from smtl.syntax.errors import Error
from smtl_extractors.sc2.catalogue import IMMOBILE, standard_name
from smtl_extractors.sc2.sources.archive import Archive, read_archive
from smtl_extractors.sc2.sources.commands import EVENTS, Command, Console
from smtl_extractors.sc2.sources.lobby import TOWN_HALLS, WORKERS, without_lobby
from smtl_extractors.sc2.units import SIDES, Recording

COLUMNS = ("frame", "tag", "type", "side", "x", "y", "dies", "order", "target")
MOST_STEPS = 100_000

_PACE = 3.15 / 22.4  # a Marine's or a Zealot's, in cells a loop
_RACES = TOWN_HALLS | WORKERS
# Of a unit's commands within one step, the one furthest along this list is kept.
ORDERS = ("NoOp", "Other", "MoveGrid", "AttackMove", "Target")
_MOVES = ("RightClick", "Attack", "Move", "ScanMove")
_HALTS = ("Stop", "HoldPosition", "HoldPos")
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(["frame", "tag", "owner"], pl.Int64),
    **{"type": pl.String, "x": pl.Float64, "y": pl.Float64},
}
_FATES: dict[str, Any] = {
    **dict.fromkeys(["frame", "tag"], pl.Int64),
    **{"order": pl.String, "target": pl.String, "dies": pl.Boolean},
}


@dataclass(slots=True)
class Unit:
    type: str
    owner: int
    place: tuple[float, float]
    since: int  # the loop at which it was there
    goal: tuple[float, float] | None = None

    def place_at(self, loop: int) -> tuple[float, float]:
        if self.goal is None or self.type in IMMOBILE:
            return self.place
        (x, y), (to_x, to_y) = self.place, self.goal
        share = min(_PACE * (loop - self.since) / (math.dist(self.place, self.goal) or 1), 1)
        return x + (to_x - x) * share, y + (to_y - y) * share

    def catch_up(self, loop: int) -> None:
        self.place, self.since = self.place_at(loop), loop


@dataclass(slots=True)
class Fate:
    """What happens to a unit between one frame and the next."""

    order: str = "NoOp"
    target: str | None = None
    dies: bool = False


class Board:
    """The units of a game, as its events have left them."""

    def __init__(self, archive: Archive) -> None:
        self.units: dict[int, Unit] = {}
        self.races: dict[int, str] = {}
        self.fates: dict[int, Fate] = defaultdict(Fate)
        self._teams = {number: player.team for number, player in archive.players.items()}
        self._tags: dict[int, int] = {}  # positions name a unit by its index alone
        self._consoles: dict[int, Console] = defaultdict(lambda: Console(archive.abilities))

    def side(self, viewer: int, owner: int | None) -> str:
        if owner == viewer or not owner:
            return "Friendly" if owner else "Neutral"
        return "Ally" if self._teams.get(owner, -1) == self._teams.get(viewer) else "Enemy"

    def apply(self, event: Any) -> None:
        unit = self.units.get(getattr(event, "unit_id", -1))
        match event.name:
            case "UnitBornEvent" | "UnitInitEvent":
                self._create(event)
            case "UnitDiedEvent" if unit:
                # Without a killer it has become a building, merged or run out of time.
                self.fates[event.unit_id].dies = event.killing_player_id is not None
                del self.units[event.unit_id]
            case "UnitTypeChangeEvent" if unit:
                unit.catch_up(event.frame)
                unit.type = standard_name(event.unit_type_name)
            case "UnitOwnerChangeEvent" if unit:
                unit.owner = event.control_pid
            case "UnitPositionsEvent":
                for index, (x, y) in event.positions:
                    if unit := self.units.get(self._tags.get(index, -1)):
                        unit.place, unit.since = (x, y), event.frame
            case name if name.endswith(EVENTS):
                console = self._consoles[event.pid]
                if command := console.follow(event):
                    self._give(command, console.selected, event.frame)

    def _create(self, event: Any) -> None:
        type_ = standard_name(event.unit_type_name)
        if not (type_.startswith("Beacon") or type_.endswith("Dummy")):  # markers, not units
            self.units[event.unit_id] = Unit(type_, event.control_pid, event.location, event.frame)
            self._tags[event.unit_id_index] = event.unit_id
        if type_ in _RACES:  # the lobby's name for a race is in the player's language
            self.races.setdefault(event.control_pid, _RACES[type_])

    def _give(self, command: Command, tags: list[int], loop: int) -> None:
        if not (actors := {tag: self.units[tag] for tag in tags if tag in self.units}):
            return
        at_enemy = self.side(next(iter(actors.values())).owner, command.target_owner) == "Enemy"
        order, victim = _order(command, at_enemy), self.units.get(command.target or -1)
        target = victim.type if victim and at_enemy and order == "Target" else None
        outranked = ORDERS[: ORDERS.index(order) + 1]
        redirects = command.ability in _MOVES or (command.ability in _HALTS and not command.queued)
        for tag, unit in actors.items():
            if (fate := self.fates[tag]).order in outranked:
                fate.order, fate.target = order, target
            if redirects:
                unit.catch_up(loop)
                unit.goal = command.point


def _order(command: Command, at_enemy: bool) -> str:
    match command.ability:
        case "Attack" | "ScanMove":
            return "AttackMove" if command.target is None else "Target"
        case "RightClick" if command.target is not None:
            return "Target" if at_enemy else "Other"
        case "RightClick" | "Move":
            return "MoveGrid"
    return "Other"


def read_replay(path: Path, name: str, loops: int) -> list[Recording]:
    """A trace for each player, with a step every `loops` game loops and one after the end."""
    archive = without_lobby(read_archive(path))
    if (steps := math.ceil(archive.loops / loops) + 1) > MOST_STEPS:
        hint = "raise `loops` in the configuration"
        raise Error(f"it would have {steps:,} steps, and the limit is {MOST_STEPS:,}", hint=hint)
    board = Board(archive)
    units = _units(board, archive.events, steps, loops)
    return [_view(archive, board, units, number, name, steps) for number in archive.players]


def _units(board: Board, events: list[Any], steps: int, loops: int) -> pl.DataFrame:
    tables, fates, pending = [], [], events[::-1]
    for frame in range(steps):
        loop = frame * loops
        while pending and pending[-1].frame <= loop:
            board.apply(pending.pop())
        fates += [(frame - 1, tag, f.order, f.target, f.dies) for tag, f in board.fates.items()]
        board.fates.clear()
        rows = [(frame, tag, u.owner, u.type, *u.place_at(loop)) for tag, u in board.units.items()]
        tables.append(pl.DataFrame(rows, _SCHEMA, orient="row"))
    known = pl.DataFrame(fates, _FATES, orient="row")
    units = pl.concat(tables, rechunk=True)
    return units.join(known, ["frame", "tag"], "left", maintain_order="left")


def _view(
    archive: Archive, board: Board, units: pl.DataFrame, viewer: int, name: str, steps: int
) -> Recording:
    player = archive.players[viewer]
    opponents = [number for number in archive.players if board.side(viewer, number) == "Enemy"]
    opponent_race = board.races.get(opponents[0]) if len(opponents) == 1 else None
    frames = pl.select(
        episode=pl.lit(f"{name}:{viewer}"),
        step=pl.int_range(steps),
        width=archive.width,
        height=archive.height,
        race=pl.lit(board.races.get(viewer), pl.String),
        opponent_race=pl.lit(opponent_race, pl.String),
        won=pl.lit(player.won, pl.Boolean),
    )
    sides = {owner: board.side(viewer, owner) for owner in units["owner"].unique()}
    commanding = [number for number, other in archive.players.items() if other.gives_commands]
    has_orders = pl.col("owner").is_in(commanding) & (pl.col("frame") < steps - 1)
    units = units.with_columns(
        side=pl.col("owner").replace_strict(sides, return_dtype=SIDES),
        dies=pl.col("dies").fill_null(False),
        order=pl.when(has_orders).then(pl.col("order").fill_null("NoOp")),
    )
    return Recording(frames, units.select(COLUMNS))

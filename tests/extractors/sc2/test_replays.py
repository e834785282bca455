"""Replays read from their events, against the counts published with them."""

import math
from collections import Counter
from copy import copy
from dataclasses import replace
from statistics import median

import polars as pl
import pytest

import smtl
from smtl_extractors.sc2.config import read_config
from smtl_extractors.sc2.extraction import extract
from smtl_extractors.sc2.libraries import library
from smtl_extractors.sc2.sources import archive, events
from smtl_extractors.sc2.sources.archive import Player, read_archive, read_version
from smtl_extractors.sc2.sources.commands import EVENTS, Console
from smtl_extractors.sc2.sources.events import Board, Unit, read_replay
from smtl_extractors.sc2.sources.lobby import without_lobby
from tests.extractors.sc2.support import real

KINDS = ("UnitBornEvent", "UnitInitEvent", "UnitDiedEvent", "UnitPositionsEvent")


@pytest.mark.parametrize(
    ("number", "loops", "winner", "races", "counts"),
    [
        (1, 18376, 2, "PP", (374, 187, 40)),
        (2, 17546, 2, "ZP", (707, 469, 47)),
        (3, 29157, 2, "TZ", (1248, 841, 63)),
        (5, 14876, 1, "TT", (396, 78, 24)),
        (6, 23850, 1, "TP", (501, 176, 41)),
        (9, 10256, 1, "ZZ", (610, 285, 15)),
    ],
)
def test_agents_replays(number, loops, winner, races, counts):
    path = real(f"replays/agents/replay_0{number}.SC2Replay")
    seen = Counter(event.name for event in read_archive(path).events)
    assert (seen[KINDS[0]], seen[KINDS[2]], seen[KINDS[3]]) == counts
    for player, recording in enumerate(read_replay(path, "a", 1000), 1):
        name, race, opponent, won = recording.frames["episode", "race", "opponent_race", "won"].row(
            0
        )
        assert (name, won) == (f"a:{player}", player == winner)
        assert (race[0], opponent[0]) == (races[player - 1], races[2 - player])
        assert len(recording.frames) == math.ceil(loops / 1000) + 1


@pytest.fixture(scope="module")
def game():
    return read_archive(real("replays/hsc20/002_TvZ.SC2Replay"))


def test_a_professional_game_has_the_published_counts(game):
    row = pl.read_csv(real("replays/hsc20/index.csv")).row(1, named=True)
    seen = Counter(event.name for event in game.events)
    published = [
        row[name] for name in ("units_born", "units_started", "units_died", "position_events")
    ]
    assert [seen[kind] for kind in KINDS] == published
    assert (game.width, game.height, game.loops) == (
        row["map_width"],
        row["map_height"],
        row["game_loops"],
    )


def test_workers_and_losses_match_the_games_own_statistics(game):
    recording = read_replay(real("replays/hsc20/002_TvZ.SC2Replay"), "a", 160)[1]
    table = extract(recording, read_config("ladder"))
    reports = [e for e in game.events if e.name == "PlayerStatsEvent" and e.pid == 2]
    reports = {report.frame // 160: report for report in reports if report.frame % 160 == 0}
    assert len(reports) > 100
    errors = [
        table["Number_Friendly_Worker"][i] - r.workers_active_count for i, r in reports.items()
    ]
    assert errors.count(0) >= 0.95 * len(errors)  # within a loop, a birth may follow the report
    first_loss = min(i for i, r in reports.items() if r.minerals_lost_army)
    assert table["Losses_Friendly_Army"].arg_true()[0] == first_loss
    assert table["Losses_Friendly_Army"].to_list()[:first_loss] == [False] * first_loss


def test_selections_are_followed_well_enough_to_find_who_uses_an_ability(game):
    board, consoles, users = Board(game), {}, []
    for event in game.events:
        board.apply(event)
        if event.name.endswith(EVENTS):
            console = consoles.setdefault(event.pid, Console(game.abilities))
            if (command := console.follow(event)) and command.ability in (
                "UseStimpack",
                "SpawnLarva",
            ):
                types = {board.units[tag].type for tag in console.selected if tag in board.units}
                able = {"Queen"} if command.ability == "SpawnLarva" else {"Marine", "Marauder"}
                users.append(bool(types & able))
    assert len(users) > 80
    assert all(users)


def test_following_commands_places_units_nearer_to_where_they_die(game):
    board, born, ours, naive = Board(game), {}, [], []
    for event in game.events:
        if event.name == "UnitBornEvent":
            born[event.unit_id] = event.location
        unit = board.units.get(getattr(event, "unit_id", None))
        if event.name == "UnitDiedEvent" and unit and unit.type in ("Marine", "Zergling"):
            ours.append(math.dist(unit.place_at(event.frame), event.location))
            naive.append(math.dist(born[event.unit_id], event.location))
        board.apply(event)
    assert median(ours) < median(naive) / 4


def test_a_unit_walks_to_its_goal_and_a_building_stays():
    marine, barracks = (Unit(type, 1, (0, 0), 100, (30, 40)) for type in ("Marine", "Barracks"))
    assert marine.place_at(324) == pytest.approx((18.9, 25.2))  # 31.5 cells in ten seconds
    assert (marine.place_at(9999), barracks.place_at(9999)) == ((30, 40), (0, 0))


def test_the_built_in_ai_has_unknown_orders_and_an_agent_known_ones():
    agent, ai = read_replay(real("replays/agents/replay_05.SC2Replay"), "a", 112)
    assert ai.units.filter(side="Friendly")["order"].count() == 0
    orders = set(agent.units.filter(side="Friendly")["order"])
    assert orders == {"NoOp", "MoveGrid", "AttackMove", "Target", "Other", None}


def changed(event, **fields):
    vars(event := copy(event)).update(fields)
    return event


def delayed(game, loops):
    later = [changed(event, frame=event.frame + loops) for event in game.events]
    return replace(game, loops=game.loops + loops, events=later)


def test_a_lobby_inside_the_map_and_its_observers_are_left_out(game, monkeypatch):
    def first(name):
        return next(event for event in game.events if event.name == name)

    watcher = [
        changed(first("PlayerSetupEvent"), pid=3, uid=15, frame=0),
        changed(first("UnitBornEvent"), control_pid=3, unit_id=1, unit_id_index=0, frame=0),
    ]
    late = delayed(game, 700)
    # The watcher repeats a player's clicks, a little later.
    clicks = [e for e in late.events if e.name.endswith(EVENTS)]
    watcher += [changed(e, pid=15, frame=e.frame + 300) for e in clicks if e.pid == clicks[0].pid]
    players = {number: replace(player, team=0) for number, player in game.players.items()}
    with_lobby = replace(
        late,
        players=players | {3: Player(1, None, True)},
        events=sorted(watcher + late.events, key=lambda event: event.frame),
    )
    monkeypatch.setattr(events, "read_archive", {"plain": game, "lobby": with_lobby}.get)
    for found, expected in zip(
        *(read_replay(n, "a", 1000) for n in ("lobby", "plain")), strict=True
    ):
        assert found.frames.equals(expected.frames)
        assert found.units.equals(expected.units)


def test_a_scenario_that_makes_one_base_late_keeps_its_players(game):
    kept = [e for e in game.events[:500] if getattr(e, "unit_type_name", "") != "Hatchery"]
    scenario = delayed(replace(game, events=kept), 10)
    assert without_lobby(scenario) is scenario


ANONYMISED = ("tracker.events", "message.events", "details", "initData")


@pytest.mark.parametrize(
    ("read", "release", "removed", "cause", "way_out"),
    [
        (read_archive, (4, 10, 0), ANONYMISED, "it is anonymised", "--game plays it"),
        (read_archive, (4, 10, 0), ["tracker.events"], "saved without", "--game plays it"),
        (read_archive, (3, 0, 0), ["tracker.events"], "saved without", None),
        (read_archive, (1, 5, 3), ["tracker.events"], "came with 2.0.8", None),
        (read_version, (3, 0, 0), ["gamemetadata.json"], "needs 3.16.1", "without --game"),
    ],
)
def test_a_refusal_names_its_cause(monkeypatch, read, release, removed, cause, way_out):
    path = real("replays/hsc20/002_TvZ.SC2Replay")
    files = library("mpyq").MPQArchive
    entry_of = files.get_hash_table_entry
    monkeypatch.setattr(
        files,
        "get_hash_table_entry",
        lambda self, name: None if name[7:] in removed else entry_of(self, name),
    )
    if read is read_archive:
        assert read_version(path.read_bytes()).build == 76811  # so --game is a way out
    monkeypatch.setattr(archive, "_release", lambda header: release)
    with pytest.raises(smtl.Error, match=cause) as refusal:
        read(path if read is read_archive else path.read_bytes())
    assert way_out in refusal.value.hint if way_out else refusal.value.hint is None

"""Games that begin with a lobby inside the map, as GameHeart's do.

Everyone joins such a game as a player, on no meaningful team. Only when the lobby closes do the
real players get their bases, and the others go on to watch.
"""

from copy import copy
from dataclasses import replace
from typing import Any

from smtl_extractors.sc2.sources.archive import Archive
from smtl_extractors.sc2.sources.commands import EVENTS

TOWN_HALLS = {"CommandCenter": "Terran", "Nexus": "Protoss", "Hatchery": "Zerg"}
WORKERS = {"SCV": "Terran", "Probe": "Protoss", "Drone": "Zerg"}

_SETTING_UP = 16  # the loops within which a map's script hands out the starting units


def without_lobby(archive: Archive) -> Archive:
    """The game proper, with its own clock and players. Any other game comes back as it is."""
    births = [e for e in archive.events if e.name == "UnitBornEvent" and e.control_pid]
    opening = next((e.frame for e in births if e.unit_type_name in TOWN_HALLS), 0)
    halls, workers = (
        [e for e in births if e.unit_type_name in types and e.frame <= opening + _SETTING_UP]
        for types in (TOWN_HALLS, WORKERS)
    )
    playing = {e.control_pid for e in halls} & {e.control_pid for e in workers}
    # A scenario's script also makes units late, but not two economies at once.
    if opening == 0 or len(playing) < 2:
        return archive
    start = max(e.frame for e in halls + workers)
    watching = archive.players.keys() - playing
    users = {e.uid for e in archive.events if e.name == "PlayerSetupEvent" and e.pid in watching}

    def is_a_watchers(event: Any) -> bool:
        if event.name.endswith(EVENTS):
            return event.pid in users
        return getattr(event, "control_pid", None) in watching

    return replace(
        archive,
        loops=archive.loops - start,
        players={
            number: replace(player, team=number) if len(playing) == 2 else player
            for number, player in archive.players.items()
            if number in playing
        },
        events=[_earlier(event, start) for event in archive.events if not is_a_watchers(event)],
    )


def _earlier(event: Any, loops: int) -> Any:
    moved = copy(event)
    moved.frame = max(event.frame - loops, 0)
    return moved

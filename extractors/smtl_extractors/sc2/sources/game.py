"""Steps a replay through an installed StarCraft II, once for each player."""

from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from smtl.syntax.errors import Error
from smtl_extractors.sc2.libraries import library, prepare_pysc2
from smtl_extractors.sc2.sources.archive import read_version
from smtl_extractors.sc2.sources.observations import Episode, type_names
from smtl_extractors.sc2.units import Recording

# What the paper's authors have a scenario say in chat, when one replay holds many episodes.
_NEW_EPISODE = "new-episode"


def step_replay(path: Path, name: str, loops: int) -> Iterator[Recording]:
    """A trace for each player and episode, with a step every `loops` game loops."""
    prepare_pysc2()
    replay = path.read_bytes()
    made_by = read_version(replay)
    # Unless every field is filled, pysc2 looks the release up in its own table, which ends in
    # 2022. It never reads the binary's name.
    version = library("pysc2.run_configs.lib").Version(*astuple(made_by), binary="SC2")
    protocol, remote = library("pysc2.lib.protocol"), library("pysc2.lib.remote_controller")
    try:
        installation = library("pysc2.run_configs").get(version=version)
        with installation.start(want_rgb=False) as controller:
            yield from _views(installation, controller, replay, name, loops)
    except (
        library("pysc2.lib.sc_process").SC2LaunchError,
        *(protocol.ConnectionError, protocol.ProtocolError),
        *(remote.ConnectError, remote.RequestError, ValueError, OSError),
    ) as error:
        hint = "without --game, a replay is read from its events and needs no StarCraft II"
        raise Error(f"StarCraft II could not play it: {error}", hint=hint) from None


def _views(
    installation: Any, controller: Any, replay: bytes, name: str, loops: int
) -> Iterator[Recording]:
    api = library("s2clientprotocol.sc2api_pb2")
    about = controller.replay_info(replay)
    request = api.RequestStartReplay(replay_data=replay, options=api.InterfaceOptions(raw=True))
    if about.local_map_path:
        request.map_data = installation.map_data(about.local_map_path, len(about.player_info))
    everyone = [entry.player_info for entry in about.player_info]
    for player in (info.player_id for info in everyone if info.type != api.Observer):
        request.observed_player_id = player
        controller.start_replay(request)
        for number, episode in enumerate(_episodes(controller, loops)):
            yield episode.recording(f"{name}:{player}" + f":{number + 1}" * (number > 0))


def _episodes(controller: Any, loops: int) -> Iterator[Episode]:
    game_info, names = controller.game_info(), type_names(controller.data_raw())
    episode = Episode(game_info, names)
    while True:
        response = controller.observe()
        if len(episode) and any(chat.message == _NEW_EPISODE for chat in response.chat):
            yield episode
            episode = Episode(game_info, names)
        episode.add(response)
        if response.player_result or controller.status_ended:
            yield episode
            return
        controller.step(loops)

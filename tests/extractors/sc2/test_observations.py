"""Real observations, as far as the boundary of the game itself."""

from contextlib import nullcontext
from unittest.mock import Mock, create_autospec

import polars as pl
import pytest

import smtl
from smtl_extractors.sc2.sources.game import step_replay
from smtl_extractors.sc2.sources.live import Recorder, prepare_pysc2
from smtl_extractors.sc2.sources.observations import Episode, read_folder, type_names
from tests.extractors.sc2.support import configured, message, real
from tests.support import needs

needs("pysc2")

COUNTS = configured('[presence]\nfriendly = "SCV"\nnumeric = true')


def observation(name):
    return message("ResponseObservation", f"observations/tvt/{name}.pb")


def game_info():
    return message("ResponseGameInfo", "observations/tvt/game_info.pb")


def units_of(*responses, **settings):
    episode = Episode(game_info(), **settings)
    for response in responses:
        episode.add(response)
    return episode.recording(0).units


def pysc2_features(send_observation_proto=True):
    prepare_pysc2()
    from pysc2.lib import actions, features

    return features.Features(
        features.AgentInterfaceFormat(
            action_space=actions.ActionSpace.RAW,
            use_raw_units=True,
            raw_resolution=184,
            send_observation_proto=send_observation_proto,
        ),
        map_size=game_info().start_raw.map_size,
        requested_races={1: 1, 2: 1},
    )


def test_every_frame_has_the_published_counts():
    index = pl.read_csv(real("observations/tvt/index.csv"))
    recordings = read_folder(real("observations/tvt"), "tvt")
    assert [r.frames["episode"][0] for r in recordings] == ["tvt:1", "tvt:2"]
    # The index leaves out the attack-move of Medivacs, which is another ability.
    side, order = pl.col("side"), pl.col("order").filter(pl.col("type") != "Medivac")
    counts = pl.concat(
        r.units.group_by("frame", maintain_order=True).agg(
            units=pl.len(),
            own=(side == "Friendly").sum(),
            enemy=(side == "Enemy").sum(),
            neutral=(side == "Neutral").sum(),
            first_order_attack_unit=(order == "Target").sum(),
            first_order_attack_point=(order == "AttackMove").sum(),
        )
        for r in recordings
    ).drop("frame")
    assert counts.rows() == index.rename({"self": "own"}).select(counts.columns).rows()


def test_the_last_frame_in_detail():
    units = units_of(observation("p1_14000"))
    own, enemies = units.filter(side="Friendly"), units.filter(side="Enemy")
    counts = dict(own["type"].value_counts().rows())
    assert [counts[name] for name in ("SCV", "Marine", "SiegeTankSieged", "Medivac")] == [
        41,
        29,
        5,
        3,
    ]
    assert enemies["health"].null_count() == 14  # the snapshots
    assert enemies["order"].null_count() == 42
    assert own["target"].count() > 0
    assert set(own["target"].drop_nulls()) <= set(enemies["type"])


@pytest.mark.parametrize(
    ("name", "size", "count"),
    [("AcropolisLE", (176, 184), 185), ("GoldenauraAIE", (208, 208), 158)],
)
def test_starting_positions(name, size, count):
    names = type_names(message("ResponseData", "game-data/response_data.pb"))
    episode = Episode(message("ResponseGameInfo", f"observations/start/{name}.game_info.pb"), names)
    episode.add(message("ResponseObservation", f"observations/start/{name}.observation.pb"))
    recording = episode.recording(0)
    assert recording.frames["width", "height"].row(0) == size
    assert (len(recording.units), len(recording.units.filter(side="Friendly"))) == (count, 13)
    assert not recording.units["type"].str.starts_with("Type").any()


@pytest.mark.parametrize("name", ["p1_00050", "p1_14000", "p2_11000"])
def test_units_agree_with_those_that_pysc2_gives_an_agent(name):
    response = observation(name)
    raw, ours = pysc2_features().transform_obs(response).raw_units, units_of(response)
    assert ours["tag"].to_list() == raw[:, "tag"].tolist()
    assert ours["x"].floor().to_list() == raw[:, "x"].tolist()
    assert (184 - ours["y"]).floor().to_list() == raw[:, "y"].tolist()
    for field in ("health", "health_ratio", "order_length"):
        assert ours[field].fill_null(0).floor().to_list() == raw[:, field].tolist()


def test_a_death_is_marked_on_the_frame_before():
    first, second = observation("p1_13000"), observation("p1_14000")
    tag = first.observation.raw_data.units[7].tag
    second.observation.raw_data.event.dead_units[:] = [tag]
    assert units_of(first, second).filter("dies")["frame", "tag"].rows() == [(0, tag)]


def environment(features):
    """An SC2Env's interface, over two players' real observations."""
    from pysc2.env import environment, sc2_env

    def timesteps(kind, loop):
        seen = [features.transform_obs(observation(f"p{player}_{loop}")) for player in (1, 2)]
        return tuple(environment.TimeStep(kind, 0, 1, view) for view in seen)

    env, kinds = create_autospec(sc2_env.SC2Env, instance=True), environment.StepType
    env.game_info = [game_info(), game_info()]
    env.reset.return_value = timesteps(kinds.FIRST, "00050")
    # After its last step, an environment resets by itself.
    env.step.side_effect = [timesteps(kinds.LAST, "14000"), env.reset.return_value]
    return env


def test_the_recorder_makes_a_trace_for_each_agent_and_episode():
    env = environment(pysc2_features())
    with Recorder(env, COUNTS) as recorder:
        assert recorder.reset() is env.reset.return_value
        recorder.step([[], []])
        assert len(recorder.table()) == 4
        recorder.step([[], []], step_mul=8)
        recorder.save_replay("folder")
    env.close.assert_called_once()
    env.save_replay.assert_called_once_with("folder")
    table = recorder.table()
    assert table["episode", "step"].rows() == [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (3, 0)]
    assert table["Number_Friendly_SCV"].to_list()[:2] == [12, 41]
    assert smtl.load(table).lengths.tolist() == [2, 2, 1, 1]


def test_the_recorder_sees_through_wrappers():
    env = environment(pysc2_features())
    from pysc2.env.base_env_wrapper import BaseEnvWrapper

    with Recorder(BaseEnvWrapper(BaseEnvWrapper(env)), COUNTS) as recorder:
        recorder.reset()
        recorder.step([[], []])
    env.close.assert_called_once()
    assert recorder.table()["Number_Friendly_SCV"].to_list()[:2] == [12, 41]
    with pytest.raises(smtl.Error, match="no SC2Env in this BaseEnvWrapper"):
        Recorder(BaseEnvWrapper(Mock(spec=["close"])), COUNTS)


def test_the_recorder_names_the_setting_that_it_needs():
    with pytest.raises(smtl.Error, match="send_observation_proto=True"):
        Recorder(environment(pysc2_features(False)), COUNTS).reset()


def test_a_replay_is_stepped_through_the_controller_that_pysc2_declares(monkeypatch):
    replay = real("replays/agents/replay_05.SC2Replay")
    prepare_pysc2()
    from pysc2 import run_configs
    from pysc2.lib import remote_controller
    from s2clientprotocol import sc2api_pb2 as api

    first = [observation(f"p1_{loop}") for loop in ("00050", "01000", "02000")]
    second = [observation(f"p2_{loop}") for loop in ("00050", "01000", "02000")]
    second[1].chat.add(player_id=1, message="new-episode")
    for last in first[-1], second[-1]:
        last.player_result.add(player_id=1, result=api.Victory)
        last.player_result.add(player_id=2, result=api.Defeat)
    about = api.ResponseReplayInfo(player_info=[{"player_info": {"player_id": i}} for i in (1, 2)])
    about.player_info.add(player_info={"player_id": 3, "type": api.Observer})
    game = create_autospec(remote_controller.RemoteController, instance=True, status_ended=False)
    game.replay_info.return_value, game.game_info.return_value = about, game_info()
    game.data_raw.return_value = message("ResponseData", "game-data/response_data.pb")
    game.observe.side_effect = first + second
    started = []
    game.start_replay.side_effect = lambda r: started.append((r.observed_player_id, r.options.raw))
    installation = create_autospec(run_configs.lib.RunConfig, instance=True)
    installation.start.return_value = nullcontext(game)
    monkeypatch.setattr(
        run_configs, "get", create_autospec(run_configs.get, return_value=installation)
    )

    found = [
        (r.frames["episode", "won"].row(0), len(r.frames)) for r in step_replay(replay, "a", 24)
    ]
    assert found == [(("a:1", True), 3), (("a:2", None), 1), (("a:2:2", False), 2)]
    assert started == [(1, True), (2, True)]
    assert [call.args for call in game.step.call_args_list] == [(24,)] * 4
    assert run_configs.get.call_args.kwargs["version"][:2] == ("4.10.0", 75689)


def test_a_build_that_pysc2_does_not_know_is_launched(monkeypatch, tmp_path):
    replay = real("replays/agents/replay_05.SC2Replay")
    prepare_pysc2()
    from pysc2.lib import sc_process
    from pysc2.run_configs import lib

    data_version = lib.VERSIONS["4.10.0"].data_version
    monkeypatch.delitem(lib.VERSIONS, "4.10.0")
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    for build in (75689, 99999):
        (folder := tmp_path / "Versions" / f"Base{build}").mkdir(parents=True)
        (folder / "SC2_x64").touch()
    launch = create_autospec(sc_process.StarcraftProcess, side_effect=OSError("only a mock"))
    monkeypatch.setattr(sc_process, "StarcraftProcess", launch)
    with pytest.raises(smtl.Error, match="only a mock"):
        list(step_replay(replay, "a", 8))
    assert launch.call_args.kwargs["exec_path"].endswith("Base75689/SC2_x64")
    assert launch.call_args.kwargs["version"].data_version.upper() == data_version


def test_without_the_game_a_way_out_is_offered(monkeypatch, tmp_path):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    with pytest.raises(smtl.Error, match="without --game"):
        list(step_replay(real("replays/agents/replay_05.SC2Replay"), "a", 8))

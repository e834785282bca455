import json
import pickle
import sys

import numpy as np
import polars as pl
import pytest

import smtl
from tests.support import needs
from tests.traces.support import FORMATS, along, contents, refused

WALKS = {
    "observation_0": [[0, 1, 3], [0, -1, -1, 0]],
    "observation_1": [[0, 1, 2], [0, -1, 0, 1]],
    "action": [[1, 1, None], [0, 1, 1, None]],
    "reward": [[0, 1, None], [0, 0, 0, None]],
}


@pytest.fixture(params=["npz", "h5"])
def saved(request, tmp_path):
    def saved(arrays, **options):
        path = tmp_path / f"run.{request.param}"
        if request.param == "npz":
            np.savez(path, **arrays)
        else:
            with needs("h5py").File(path, "w") as file:
                file.update(arrays)
        return smtl.load(path, **options)

    return saved


@pytest.mark.parametrize("name", ["walk-v0", "walk.hdf5", "walk.npz"])
def test_a_row_has_a_state_and_its_action_and_the_final_state_is_kept(name):
    traces = smtl.load(FORMATS / name)
    assert {name: along(traces, name) for name in WALKS} == WALKS
    assert smtl.check("observation_0 = 0 & action = 1", traces).tolist() == [True, False]
    assert smtl.check("F observation_0 = 3", traces).tolist() == [True, False]
    assert smtl.check("G action != 0", traces).tolist() == [True, False]


@pytest.mark.parametrize(
    "flags",
    [
        {"terminals": [0, 1, 0, 0, 0], "timeouts": [0, 0, 0, 1, 0]},
        {"terminals": [1, 1, 0, 0, 0], "episode_terminals": [0, 1, 0, 1, 0]},
        {"episode_starts": [True, False, True, False, True]},
        {"dones": [[0], [1], [0], [1], [1]]},
    ],
)
def test_flags_that_end_episodes(saved, flags):
    traces = saved({"obs": np.arange(5.0), "actions": np.arange(5).reshape(-1, 1), **flags})
    assert along(traces, "action") == [[0, 1], [2, 3], [4]]


def test_a_reset_without_a_timeout_flag_shows_in_the_next_observation(saved):
    arrays = {"obs": [0, 1, 5, 6], "actions": [0] * 4, "terminals": [0, 0, 0, 1]}
    assert along(saved(arrays | {"next_obs": [1, 2, 6, 7]}), "observation") == [
        [0, 1, 2],
        [5, 6, 7],
    ]


def test_missing_timeouts_are_pointed_out(saved, notices):
    saved({"obs": [0, 1], "actions": [0, 0], "terminals": [0, 1]})
    assert "marks no timeouts" in notices[0]


def test_ids_or_a_flag_of_the_users_choice(saved):
    arrays = {"actions": [1, 2, 3], "terminals": [0, 0, 1], "lost": [1, 0, 1]}
    assert along(saved(arrays, end="lost"), "action") == [[1], [2, 3]]
    assert along(saved(arrays | {"episode_id": [4, 4, 5]}), "action") == [[1, 2], [3]]


def test_one_episode_to_a_file(saved):
    assert along(saved({"obs": [1, 2, 3], "actions": [4, 5]}), "action") == [[4, 5, None]]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"obs": [1] * 9, "actions": [1] * 4}, "observation has 9, action has 4"),
        ({"actions": [1] * 4, "rewards": [1] * 3}, "action has 4, reward has 3"),
        ({"actions": np.ones((3, 2)), "dones": np.ones((3, 2))}, "not one flag a step"),
        ({"version": 1}, "holds no arrays"),
    ],
)
def test_arrays_that_do_not_fit_together(saved, arrays, cause):
    with refused(cause):
        saved(arrays)


def test_images_are_left_out_by_name(saved, notices):
    traces = saved({"obs": np.zeros((2, 84, 84), np.uint8), "actions": [0, 1], "dones": [0, 1]})
    assert list(traces.columns) == ["episode", "action", "done"]
    assert notices == ["left out, with over 2,048 values a step: obs"]


def test_minari_spaces_and_episode_order(tmp_path):
    with needs("h5py").File(tmp_path / "main_data.hdf5", "w") as file:
        for i in (10, 2):
            file[f"episode_{i}/observations/goal"] = np.array([[i, 0], [i, 1]], ">f2")
            file[f"episode_{i}/observations/mission"] = ["go", "stop"]
            file[f"episode_{i}/actions/_index_0"] = [1]
            file[f"episode_{i}/actions/_index_1"] = [2]
        file["episode_2/infos/won"] = [False, True]
    assert contents(smtl.load(tmp_path)) == {
        "episode": [[2, 2], [10, 10]],
        "observation.goal_0": [[2, 2], [10, 10]],
        "observation.goal_1": [[0, 1], [0, 1]],
        "observation.mission": [["go", "stop"]] * 2,
        "action_0": [[1, None]] * 2,
        "action_1": [[2, None]] * 2,
        "info.won": [[False, True], [None, None]],
    }


def test_minari_in_arrow_has_no_padded_action(tmp_path, write):
    write("data/metadata.json", json.dumps({"total_episodes": 1, "data_format": "arrow"}))
    part = write("data/0/part-0.arrow", b"")
    states = pl.Series([[0, 1], [2, 3]], dtype=pl.Array(pl.Float32, 2))
    pl.DataFrame({"observations": states, "actions": [7, 0], "rewards": [1, 0]}).write_ipc(part)
    traces = smtl.load(tmp_path)
    assert (along(traces, "action"), along(traces, "observation_1")) == ([[7, None]], [[1, 3]])
    assert part in traces.files


def test_imitation_in_arrow(tmp_path):
    states = [[[0.0, 0], [1, 1], [3, 2]], [[0, 0], [-1, -1], [-1, 0], [0, 1]]]
    columns = {"obs": states, "acts": [[1, 1], [0, 1, 1]], "rews": [[0, 1], [0, 0, 0]]}
    frame = pl.DataFrame(columns | {"terminal": [True, False]}, strict=False)
    frame.write_ipc_stream(tmp_path / "data.arrow")
    assert contents(smtl.load(tmp_path / "data.arrow")) == contents(smtl.load(FORMATS / "walk.npz"))


def test_imitation_with_indices_that_do_not_fit(tmp_path):
    np.savez(tmp_path / "run.npz", obs=np.ones(4), acts=np.ones(3), indices=[2])
    with refused("has 4 observations, where 3 actions in 2 episodes need 5"):
        smtl.load(tmp_path / "run.npz")


def test_nothing_is_unpickled(tmp_path, monkeypatch, notices):
    np.savez(tmp_path / "run.npz", actions=[1], infos=np.array([{"a": 1}]))
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_, **__: pytest.fail("unpickled"))
    assert list(smtl.load(tmp_path / "run.npz").columns) == ["action"]
    assert notices == ["left out, as pickles are never read: infos"]


def test_a_missing_package_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with refused("needs h5py, from the extra `gym`"):
        smtl.load(FORMATS / "walk.hdf5")


@pytest.mark.parametrize("name", ["walk.hdf5", "walk.npz", "drives.parquet", "drives.xlsx"])
def test_a_binary_file_that_is_cut_off(load, name):
    if name.endswith(".hdf5"):
        needs("h5py")
    with refused(f"cannot read .*{name}"):
        load((FORMATS / name).read_bytes()[:-40], name)


@pytest.mark.parametrize("sizes", [{"episode_ends": [2, 5]}, {"traj_lengths": [2, 3]}])
def test_episodes_that_are_listed_by_their_ends_or_lengths(saved, sizes):
    assert along(saved({"actions": np.arange(5), **sizes}), "action") == [[0, 1], [2, 3, 4]]


def test_a_buffer_of_steps_by_environments(saved):
    dones = np.array([[0, 0], [1, 0], [0, 0], [0, 1]])
    actions = np.arange(8).reshape(2, 4).T
    traces = saved({"obs": np.stack([actions] * 3, 2) / 2, "actions": actions, "dones": dones})
    assert along(traces, "action") == [[0, 1], [2, 3], [4, 5, 6, 7]]
    assert along(traces, "observation_2")[1] == [1, 1.5]
    assert along(traces, "env") == [[0, 0], [0, 0], [1] * 4]


def test_flat_arrays_of_interleaved_environments(saved):
    arrays = {"env_id": [0, 1, 0, 1, 0], "actions": np.arange(5), "dones": [0, 0, 1, 0, 0]}
    assert along(saved(arrays), "action") == [[0, 2], [1, 3], [4]]


@pytest.mark.parametrize("form", ["{name}_{i}", "episode_{i}/{name}", "ep{i}_{name}"])
def test_arrays_that_are_named_for_their_episodes(saved, form):
    arrays = {
        form.format(name=name, i=i): np.arange(steps)
        for i, steps in enumerate([2, 3])
        for name in ("obs", "actions", "rewards")
    }
    assert along(saved(arrays), "action") == [[0, 1], [0, 1, 2]]

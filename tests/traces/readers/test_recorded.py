"""The same two episodes, as each library's own writer saved them."""

import shutil

import pytest

import smtl
from smtl.traces.names import action_columns
from tests.traces.record_fixtures import ACTIONS, RECORDED
from tests.traces.support import CASES, along

STEPS = [[0, 1, 2], [0, 1]]


@pytest.fixture
def folder(tmp_path):
    def folder(name):
        shutil.unpack_archive(RECORDED / f"{name}.tar.gz", tmp_path, filter="data")
        return tmp_path

    return folder


def test_d3rlpy():
    traces = smtl.load(RECORDED / "d3rlpy.h5")
    assert (along(traces, "action"), along(traces, "observation_1")) == (ACTIONS, STEPS)
    assert along(traces, "terminated") == [[False, False, True], [False, False]]
    assert along(traces, "truncated") == [[False] * 3, [False, True]]
    assert smtl.load(CASES / "episodes/d3rlpy2.h5").lengths.tolist() == [4, 3, 5]


@pytest.mark.parametrize("name", ["jpeg-hdf5", "wide-hdf5", "jpeg-arrow", "wide-parquet"])
def test_minari_without_its_images_keeps_its_infos_and_final_states(folder, name, notices):
    traces = smtl.load(folder(f"minari-{name}"))
    assert along(traces, "action") == [[*actions, None] for actions in ACTIONS]
    assert along(traces, "info.t") == [[0, 1, 2, 3], [0, 1, 2]]
    assert not any(name.startswith("observation") for name in traces.columns)
    assert "observation" in notices[0]


def test_rlds_closes_each_episode_with_a_step_of_padding():
    traces = smtl.load(RECORDED / "rlds.npz")
    assert along(traces, "action") == [[*actions, None] for actions in ACTIONS]
    assert along(traces, "reward") == [[*steps, None] for steps in STEPS]


def test_rllib_batches_are_joined_into_episodes():
    traces = smtl.load(RECORDED / "rllib.json")
    assert (along(traces, "action"), along(traces, "observation_1")) == (ACTIONS, STEPS)
    assert action_columns(traces.columns) == ["action"]


@pytest.mark.parametrize(
    ("name", "action"), [("rllib-packed.json", "action"), ("rllib.parquet", "actions")]
)
def test_the_pickles_that_rllib_packs_are_left_out(name, action, notices):
    traces = smtl.load(RECORDED / name)
    assert along(traces, action) == ACTIONS
    assert notices[0].endswith("output_compress_columns=[]): obs, new_obs")


def test_lerobot(folder):
    traces = smtl.load(folder("lerobot"))
    assert (along(traces, "action"), along(traces, "observation.state_1")) == (ACTIONS, STEPS)
    assert traces.times.tolist() == [0, 10**8, 2 * 10**8, 0, 10**8]

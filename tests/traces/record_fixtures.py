"""Writes `recorded/` with each library's own writer: the same two episodes in every format.

Run it as `python tests/traces/record_fixtures.py [NAME…]` with the libraries installed. The
files there now are from d3rlpy 2.8.1, Minari 0.6.0, EnvLogger 1.2 with TFDS 4.9.10, Ray 2.61.0
and LeRobot 0.4.4.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np

RECORDED = Path(__file__).parent / "recorded"
ACTIONS = [[1, 0, 1], [0, 1]]  # the first episode terminates, and the second is cut off


def episodes():
    for number, actions in enumerate(ACTIONS):
        steps = len(actions)
        is_last = np.arange(steps) == steps - 1
        yield SimpleNamespace(
            number=number,
            states=np.array([[number, t] for t in range(steps + 1)], np.float32),
            actions=np.array(actions),
            rewards=np.arange(steps, dtype=np.float32),
            terminated=is_last & (number == 0),
            truncated=is_last & (number == 1),
        )


def d3rlpy(scratch):
    from d3rlpy.dataset import MDPDataset

    fields = [(e.states[:-1], e.actions, e.rewards, e.terminated, e.truncated) for e in episodes()]
    with (RECORDED / "d3rlpy.h5").open("w+b") as file:
        MDPDataset(*map(np.concatenate, zip(*fields, strict=True))).dump(file)


def minari(scratch):
    os.environ["MINARI_DATASETS_PATH"] = str(scratch)
    from gymnasium.spaces import Box, Discrete
    from minari import create_dataset_from_buffers
    from minari.data_collector import EpisodeBuffer

    spaces = {"jpeg": Box(0, 255, (32, 32, 3), np.uint8), "wide": Box(0, 255, (2049,), np.uint8)}
    for name, form in (("jpeg", "hdf5"), ("wide", "hdf5"), ("jpeg", "arrow"), ("wide", "parquet")):
        space = spaces[name]
        space.seed(0)
        buffers = [
            EpisodeBuffer(
                # Blank frames are JPEGs of one length, and noisy ones of several.
                observations=np.array(
                    [space.sample() * (e.number and name == "jpeg") for _ in e.states], np.uint8
                ),
                actions=e.actions,
                rewards=list(e.rewards),
                terminations=list(e.terminated),
                truncations=list(e.truncated),
                infos={"t": e.states[:, 1]},
            )
            for e in episodes()
        ]
        create_dataset_from_buffers(
            f"{name}-{form}-v0",
            buffers,
            observation_space=space,
            action_space=Discrete(2),
            data_format=form,
        )
        folder = scratch / f"{name}-{form}-v0"
        shutil.make_archive(
            RECORDED / f"minari-{name}-{form}", "gztar", folder, "data", owner="root"
        )


def rlds(scratch):
    """EnvLogger writes the dataset, and its steps are saved as arrays."""
    import dm_env
    import tensorflow_datasets as tfds
    from envlogger.backends.tfds_backend_writer import TFDSBackendWriter
    from envlogger.step_data import StepData

    config = tfds.rlds.rlds_base.DatasetConfig(
        name="two",
        observation_info=tfds.features.Tensor(shape=(2,), dtype=np.float32),
        action_info=np.int64,
        reward_info=np.float32,
        discount_info=np.float64,
    )
    writer = TFDSBackendWriter(str(scratch), config, split_name="train")
    for e in episodes():
        writer.record_step(StepData(dm_env.restart(e.states[0]), None), is_new_episode=True)
        for t, action in enumerate(e.actions):
            ending = dm_env.termination if e.terminated[t] else dm_env.truncation
            step = ending if t == len(e.actions) - 1 else dm_env.transition
            after = step(e.rewards[t], e.states[t + 1])
            writer.record_step(StepData(after, action), is_new_episode=False)
    writer.close()
    dataset = tfds.builder_from_directory(scratch).as_dataset(split="train")
    steps = list(tfds.as_numpy(dataset.flat_map(lambda episode: episode["steps"])))
    np.savez(RECORDED / "rlds.npz", **{name: [step[name] for step in steps] for name in steps[0]})


def rllib(scratch):
    import pandas as pd
    from ray.rllib.env.single_agent_episode import SingleAgentEpisode
    from ray.rllib.offline.json_writer import JsonWriter
    from ray.rllib.offline.offline_env_runner import OfflineSingleAgentEnvRunner
    from ray.rllib.policy.sample_batch import SampleBatch, concat_samples

    batch = concat_samples(
        [
            SampleBatch(
                eps_id=np.full(len(e.actions), 900 - e.number),
                t=np.arange(len(e.actions)),
                obs=e.states[:-1],
                new_obs=e.states[1:],
                actions=e.actions,
                action_prob=np.full(len(e.actions), 0.5),
                rewards=e.rewards,
                terminateds=e.terminated,
                truncateds=e.truncated,
            )
            for e in episodes()
        ]
    )
    for name, packed in (("rllib", []), ("rllib-packed", ["obs", "new_obs"])):
        writer = JsonWriter(str(scratch / name), compress_columns=packed)
        for piece in (batch[:2], batch[2:]):  # batches do not end where episodes do
            writer.write(piece.as_multi_agent() if packed else piece)
        shutil.copy(next((scratch / name).iterdir()), RECORDED / f"{name}.json")
    # The runner's own rows, without the cluster that would hand them to Parquet.
    runner = SimpleNamespace(output_compress_columns=["obs", "new_obs"], _samples=[])
    whole = [
        SingleAgentEpisode(
            f"e{e.number}",
            observations=list(e.states),
            actions=list(e.actions),
            rewards=list(e.rewards),
            terminated=e.number == 0,
            truncated=e.number == 1,
            len_lookback_buffer=0,
        )
        for e in episodes()
    ]
    OfflineSingleAgentEnvRunner._map_episodes_to_data(runner, whole)
    pd.DataFrame(runner._samples).to_parquet(RECORDED / "rllib.parquet")


def lerobot(scratch):
    import datasets  # noqa: F401 (it looks for torchvision, and must not find the stand-in)

    for name in ("torchvision", "torchvision.transforms", "torchvision.transforms.v2"):
        sys.modules[name] = MagicMock()  # only videos need it
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    features = {
        "observation.state": {"dtype": "float32", "shape": (2,), "names": None},
        "action": {"dtype": "int64", "shape": (1,), "names": None},
        "next.done": {"dtype": "bool", "shape": (1,), "names": None},
    }
    dataset = LeRobotDataset.create("a/b", 10, features, scratch / "set", use_videos=False)
    for e in episodes():
        for t, action in enumerate(e.actions):
            values = e.states[t], np.array([action]), e.terminated[t : t + 1]
            dataset.add_frame(dict(zip(features, values, strict=True)) | {"task": "walk"})
        dataset.save_episode()
    dataset.finalize()
    shutil.make_archive(RECORDED / "lerobot", "gztar", scratch / "set", owner="root")


if __name__ == "__main__":
    for record in (d3rlpy, minari, rlds, rllib, lerobot):
        if record.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                record(Path(folder))

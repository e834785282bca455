import gc
import json
import os
import signal
import weakref

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.traces.streaming import opening, workers
from smtl.traces.streaming.files import RowRange
from smtl.traces.streaming.streamed import Part
from tests.support import SAMPLES, run_smtl

STATEMENTS = [
    "check F(status = delivered), G(obstacle -> action = wait), seen & pose_1 > 0 on x",
    "check action = wait given obstacle, F[0,3] battery < 30 on x per step",
    "check F(status = crashed) on x where episode >= 50 per trace",
    "split x by final(status) as g; check G[0.4] action = move on g with horizon = 20",
    "check G[0.5](action = wait given obstacle) on shifted(sample(x, 40), {action})",
    'infer policy for C in features("*") except action, A in features("action") on x against y',
    'infer A given obstacle for A in features("action") on x against y per step',
    'infer F P for P in features("status") on x against y with within = seen, holdout = 0.2',
    "strategies on x against y",
    "strategies on x",
    "describe x where episode < 9",
    "cluster x by counts({obstacle}) as g",
    "explain F(status = delivered) on x trace 77",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Files that end in mid-trace, with a column of words for truths, and one of vectors."""
    folder = tmp_path_factory.mktemp("parts")
    for name in ("agent", "random"):
        frame = pl.read_csv(SAMPLES / f"{name}.csv").with_columns(
            seen=pl.when(pl.col("episode") > 30).then((pl.col("episode") % 3 == 0).cast(pl.String)),
            pose=pl.concat_list(pl.col("battery") / 7, pl.col("distance") - 9.0),
        )
        for i, part in enumerate(frame.iter_slices(300)):
            part.write_parquet(folder / f"{name}-{i}.parquet")
    return folder


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(opening, "MOST_PART_ROWS", 700)


def session_of(folder, stream):
    sets = {"x": "agent-*.parquet", "y": "random-*.parquet"}
    session = smtl.Session(**{k: smtl.load(folder / v, stream=stream) for k, v in sets.items()})
    session.run('import "std/strategy"')
    assert session.sets["x"].traces.is_streamed == stream
    return session


@pytest.mark.parametrize("statement", STATEMENTS)
def test_streaming_gives_the_same_table(folder, statement):
    expected = session_of(folder, False).run(statement)
    assert len(expected)
    assert session_of(folder, True).run(statement).rows() == expected.rows()


def test_a_set_in_memory_can_face_a_streamed_one(folder):
    mixed = session_of(folder, True)
    mixed.sets["y"] = session_of(folder, False).sets["y"]
    assert mixed.run(STATEMENTS[5]).equals(session_of(folder, False).run(STATEMENTS[5]))


def test_only_the_columns_used_are_read(folder, monkeypatch):
    session, read, real = session_of(folder, True), [], RowRange.read
    monkeypatch.setattr(
        RowRange, "read", lambda run, *names: read.extend(names) or real(run, *names)
    )
    session.run("check G(obstacle -> action = wait) on x")
    assert set(read) == {"obstacle", "action"}


def test_a_part_is_freed_before_the_next_is_read(folder, monkeypatch):
    session, opened, real = session_of(folder, True), [], Part.open

    def watched(part):
        assert not any(earlier() for earlier in opened)
        opened.append(weakref.ref(traces := real(part)))
        return traces

    monkeypatch.setattr(Part, "open", watched)
    gc.disable()
    try:
        session.run("strategies on x against y with conditions = {obstacle}")
    finally:
        gc.enable()
    assert len(opened) > 10


def write(folder, *files):
    for i, (episodes, steps) in enumerate(files):
        frame = pl.DataFrame(
            {"episode": episodes, "step": steps, "v": np.arange(len(steps)) + 10 * i}
        )
        frame.write_parquet(folder / f"{i}.parquet")
    return folder / "*.parquet"


@pytest.mark.parametrize(
    ("files", "streams"),
    [
        ([([0, 0, 1], [0, 1, 0]), ([0, 1, 1], [0, 0, 1])], True),  # ids start over
        ([([0, 0], [0, 1]), ([0, 0], [0, 1])], True),
        ([([0, 0], [0, 1]), ([0], [2]), ([0, 1], [3, 0])], True),  # a trace runs on
        ([([0, 1, 0, 1], [0, 0, 1, 1])], False),  # interleaved
        ([([0, 0], [1, 0])], False),
        ([([0, 1], [0, 0]), ([0, 1], [1, 1])], False),
    ],
)
def test_traces_are_found_as_when_the_files_are_read_whole(tmp_path, monkeypatch, files, streams):
    monkeypatch.setattr(opening, "LARGE_CELLS", 0)
    pattern = write(tmp_path, *files)
    found, expected = smtl.load(pattern), smtl.load(pattern, stream=False)
    assert found.is_streamed == streams
    assert (found.ids.to_list(), found.lengths.tolist()) == (
        expected.ids.to_list(),
        expected.lengths.tolist(),
    )
    assert found.to_frame().equals(expected.to_frame())
    if not streams:
        with pytest.raises(smtl.Error, match="cannot be streamed"):
            smtl.load(pattern, stream=True)


def test_a_file_that_changed_is_refused(tmp_path):
    traces = smtl.load(write(tmp_path, ([0, 0], [0, 1])), stream=True)
    write(tmp_path, ([0, 1, 2], [0, 0, 0]))
    with pytest.raises(smtl.Error, match="has changed"):
        smtl.check("v > 0", traces)


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster:
        yield cluster


@pytest.mark.xdist_group("dask")
def test_a_cluster_gives_the_same_tables_though_a_worker_is_killed(folder, cluster, monkeypatch):
    *first, last = STATEMENTS[0], STATEMENTS[4], STATEMENTS[5]
    expected = [session_of(folder, True).run(statement) for statement in (*first, last)]
    monkeypatch.setenv("SMTL_SCHEDULER", cluster.scheduler_address)
    session, real, killed = session_of(folder, True), workers.results, []

    def with_a_loss(tasks, label):
        for done in real(tasks, label):
            if label == "searching" and not killed:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], signal.SIGKILL)
            yield done

    assert all(session.run(s).equals(table) for s, table in zip(first, expected, strict=False))
    monkeypatch.setattr(workers, "results", with_a_loss)
    assert session.run(last).equals(expected[-1])
    assert killed


@pytest.mark.xdist_group("dask")
def test_the_command_line_sends_its_work_to_the_scheduler(folder, cluster):
    before = cluster.scheduler.n_tasks
    script = f'load "{folder}/agent-*.parquet" as x; check F(status = delivered) on x'
    done = run_smtl(
        "run", "--scheduler", cluster.scheduler_address, "--format", "json", "-c", script
    )
    assert json.loads(done.stdout)["rows"][0]["satisfied"] == 89
    assert cluster.scheduler.n_tasks > before


@pytest.mark.xdist_group("dask")
@pytest.mark.parametrize("asks_meanwhile", [False, True])
def test_a_session_recovers_after_its_cluster_restarts(folder, monkeypatch, asks_meanwhile):
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    settings |= {"processes": False, "n_workers": 1, "threads_per_worker": 1}
    session, question = session_of(folder, True), "check F(status = delivered) on x"
    with LocalCluster(**settings) as first:
        address = first.scheduler_address
        monkeypatch.setenv("SMTL_SCHEDULER", address)
        assert session.run(question)["satisfied"].item() == 89
    if asks_meanwhile:
        with monkeypatch.context() as patch, pytest.raises(smtl.Error, match="cluster"):
            patch.setattr(workers, "CONNECT_SECONDS", 0.5)
            session.run(question)
    with LocalCluster(scheduler_port=int(address.rpartition(":")[2]), **settings) as second:
        assert session.run(question)["satisfied"].item() == 89
        assert second.scheduler.n_tasks > 0
        workers._disconnect(address)

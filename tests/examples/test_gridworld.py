import importlib
import itertools
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of
from smtl.semantics.reading import Reading
from smtl_extractors.gridworld import world
from smtl_extractors.gridworld.agents import random_agent, scripted_agent
from smtl_extractors.gridworld.rollouts import roll_out
from smtl_extractors.gridworld.world import CELLS, MOVED, TAKEN, States, Status, random_states
from tests.support import ROOT, needs

EXAMPLE = ROOT / "examples" / "gridworld"


@pytest.fixture
def example(monkeypatch):
    """Imports one of the example's modules."""
    monkeypatch.syspath_prepend(EXAMPLE)
    return importlib.import_module


@pytest.fixture
def torch():
    needs("torch")


@pytest.fixture
def exact_model(example):
    """The real dynamics, as a model."""
    agent, adversary, action = np.indices((CELLS, CELLS, 4)).reshape(3, -1)
    moved, options, rows = MOVED[agent, action], MOVED[adversary], np.arange(len(agent))
    distances = world.DISTANCE[options, moved[:, None]]
    nearest = distances == distances.min(axis=1, keepdims=True)
    shares = world.CHASE * nearest / nearest.sum(axis=1, keepdims=True) + (1 - world.CHASE) / 4
    options = np.where((moved == adversary)[:, None], adversary[:, None], options)
    table = np.zeros((len(agent), 2, CELLS))
    table[rows, 0, moved] = 1
    np.add.at(table[:, 1], (rows[:, None], options), shares)
    return example("imagination").WorldModel(table.reshape(CELLS, CELLS, 4, 2, CELLS))


def played(agent, episodes, dynamics=world.real_dynamics, seed=0):
    rng = np.random.default_rng(seed)
    return roll_out(agent, random_states(episodes, rng), rng, dynamics)


def strategy_by_hand(cells, statuses):
    """The label of an episode's first step, as the paper describes it."""
    agent, adversary, goal, *pods = cells[0]
    pods = [pod for pod in pods if pod != TAKEN]
    for later, status in zip(cells[1:], statuses[1:], strict=True):
        if status in (Status.GOAL, Status.CAUGHT):
            return Status(status).name.lower()
        if later[0] in pods:
            named = {
                "fuel closest to agent": min(pods, key=world.DISTANCE[agent].item),
                "fuel closest to goal": min(pods, key=world.DISTANCE[goal].item),
                "fuel furthest from adversary": max(pods, key=world.DISTANCE[adversary].item),
            }
            return next((name for name, pod in named.items() if pod == later[0]), "unlabelled fuel")
    return "unterminated" if len(cells) > 1 else None


def test_the_seven_strategy_labels_and_the_features():
    def erratic(states, rng):
        actions = scripted_agent(states, rng), random_agent(states, rng)
        return np.where(rng.random(len(states)) < 0.5, *actions)

    runs = played(erratic, 150)
    session = smtl.Session(runs=runs.table())
    session.run(f'import "{EXAMPLE / "labels.smtl"}"')
    traces = session.sets["runs"].traces
    strategy, _ = Reading(session.scope, traces).value(smtl.parse("strategy"))
    ends = traces.at_each_step(traces.offsets[1:])
    expected = [
        strategy_by_hand(runs.states.cells[row:end], runs.status[row:end])
        for row, end in enumerate(ends)
    ]
    assert column_of(traces, strategy).to_series().to_list() == expected
    assert len(set(expected) - {None}) == 7
    experience = Reading(session.scope, traces).domain(smtl.parse("experience"))
    # Of the 132, one never holds: that another pod is nearer the goal than the closest.
    assert len(columns_of(*experience)) == 131


def test_the_tree_search_finds_what_trying_each_sequence_does(example, exact_model):
    planner = example("planner")
    outcomes, rng = planner.typical_outcomes(exact_model), np.random.default_rng(0)
    runs = played(scripted_agent, 4)
    for start in runs.states.cells[runs.status == Status.RUNNING][::2]:
        luck = rng.integers(planner.OUTCOMES, size=(3, 5))
        best = np.full(4, -np.inf)
        for sequence in itertools.product(range(4), repeat=3):
            states, running, total = States(np.tile(start, (5, 1))), np.ones(5, bool), 0
            for depth, action in enumerate(sequence):
                cells = outcomes[states.agent, states.adversary, action, luck[depth]].T
                states, rewards, status = world.advance(states, action, rng, lambda *_, c=cells: c)
                total += planner.DISCOUNT**depth * (rewards * running).mean()
                running &= status == Status.RUNNING
            best[sequence[0]] = max(best[sequence[0]], total)
        assert planner.action_values(outcomes, start, luck) == pytest.approx(best)


def test_an_exact_model_imagines_what_really_happens(example, exact_model):
    def endings(dynamics):
        return np.bincount(played(random_agent, 4000, dynamics).status)[1:] / 4000

    assert endings(exact_model) == pytest.approx(endings(world.real_dynamics), abs=0.025)
    planned = played(example("planner").planner(exact_model, 6), 50)
    assert (planned.status == Status.GOAL).sum() >= 43


def test_infer_finds_a_planted_flaw_in_a_model(tmp_path):
    def slippery(agent, adversary, actions, rng):
        moved, chasing = world.real_dynamics(agent, adversary, actions, rng)
        slips = (actions == 0) & (rng.random(len(agent)) < 0.2)
        return np.where(slips, MOVED[moved, actions], moved), chasing

    (results := tmp_path / "results").mkdir()
    for name in ("unseen", "cornered"):
        played(scripted_agent, 150).table().write_parquet(results / f"{name}.parquet")
        imagined = played(scripted_agent, 150, slippery, seed=1).table()
        imagined.write_parquet(results / f"{name}_imagined.parquet")
    script = shutil.copy(EXAMPLE / "differences.smtl", tmp_path / "differences.smtl")
    tables = [r.table for r in smtl.Session().execute_file(script) if r.keyword == "infer"]
    assert re.fullmatch(r"abs\(agent\.x.* > 1", tables[0]["event"][0])
    assert tables[2]["event", "situation"].row(0) == (tables[0]["event"][0], 'action = "up"')


def test_a_short_training_predicts_better_than_chance(example, torch):
    model = example("world_model").learn(played(random_agent, 1000), members=2, updates=200)
    unseen = played(scripted_agent, 100, seed=1)
    # Chance, here, knows that a move is to one of four neighbouring cells.
    agent, adversary = model.accuracy(unseen)
    assert agent > 0.9
    assert adversary > 0.3
    assert model.log_loss(unseen).sum() < 2 * np.log(4)


def test_the_example_runs_from_training_to_table_1(tmp_path, torch):
    folder = tmp_path / "gridworld"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("results"))
    short = ["--episodes", "100", "--members", "1", "--updates", "200"]
    done = subprocess.run([sys.executable, folder / "run.py", *short], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    table = pl.read_csv(folder / "results" / "table1.csv").filter(
        pl.col("tree").str.starts_with("Strategy")
    )
    assert len(table) == 4
    assert (table["balanced"] > table["balanced, commonest"]).all()

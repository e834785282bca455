import subprocess
import sys

import pytest

import smtl
from smtl.analysis.clustering.summary import ways_of_behaving
from smtl.display.sentences.cluster import cluster_lines
from smtl.semantics.roles import assign_roles
from tests.support import SAMPLES
from tests.zoo import zoo

AGENTS = "mountaincar cartpole acrobot pendulum lander blackjack taxi doorkey thermostat delayed"


def ways(source):
    traces = smtl.load(source)
    return ways_of_behaving(traces, assign_roles(traces))


@pytest.mark.parametrize("variant", ["", "_eps", "_same"])
@pytest.mark.parametrize("agent", AGENTS.split())
def test_one_policy_is_one_way_of_behaving_wherever_it_starts(agent, variant):
    assert ways(zoo(agent + variant)) == []


@pytest.mark.parametrize(("agent", "limit"), [("taxi_hack", 60), ("lander_hack", 400)])
def test_the_episodes_that_run_out_the_clock_are_set_apart(agent, limit):
    usual, hacking = ways(zoo(agent))
    assert hacking.mean_length == limit + 1 > 1.5 * usual.mean_length
    assert hacking.mean_return < usual.mean_return


def test_each_cluster_is_said_in_a_line():
    _, usual, hacking = cluster_lines(ways(zoo("taxi_hack")), ["action"])
    assert usual.startswith("  77% of episodes (mean return 7.")
    assert hacking.startswith("  23% of episodes (mean return -60, 61 steps) choose ")
    assert "pickup" in hacking or "dropoff" in hacking


def test_the_default_method_does_without_scikit_learn():
    script = (
        f"import smtl, sys; session = smtl.Session(x={str(SAMPLES / '*.csv')!r});"
        "assert len(session.run('cluster x as groups')) == 2; assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

"""`rules` against four learners of small trees, each allowed as many tests as the list makes.

All learn from the same steps and are scored on the same unseen episodes. A range counts as two
tests, and a latch as its parts. Where the list reads the past, the rivals are given the last action
and five steps of each flag. Times are processor seconds, with no imports; `search` is the list
alone, and `rules` the whole statement, with its guards and its black box.
"""

import gc
import sys
import time
import warnings

import numpy as np
import obliquetree
import polars as pl
from imodels import FIGSClassifier, FIGSRegressor
from obliquetree.utils import export_tree
from pystreed import STreeDClassifier, STreeDRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import smtl
from smtl.analysis.search.rules import policy as searching
from smtl.analysis.search.rules.actions import Amount
from smtl.syntax import nodes as n
from smtl.syntax.traversal import walk
from tests.support import ROOT, SAMPLES, public_data
from tests.zoo import agents, zoo

THRESHOLDS = (
    16  # for pystreed, which needs its numbers cut beforehand; the list starts from as many
)
SCORED_STEPS = 9000  # in all of a log's splits, for a standard error of about half a point
LOGS = {
    **{
        f.__name__ + kind: lambda name=f.__name__ + kind: zoo(name)
        for f in agents.AGENTS
        for kind in ("", "_eps")
    },
    "robot": lambda: SAMPLES / "agent.csv",
    "bands": lambda: ROOT / "tests/cases/findings/bands.csv.gz",
    "imitation": lambda: public_data("rl-episodes/imitation-cartpole/final.npz"),
    "deepracer": lambda: public_data("rl-episodes/deepracer/discrete/*.csv.gz"),
}


def timed(work):
    gc.collect()
    start = time.process_time()
    return work(), time.process_time() - start


def our_list(traces, seed=0):
    """The policy, the steps it learned from, its roles, and the two times."""
    session, fit_list, spent = smtl.Session(t=traces), searching.best_list, []

    def clocked(*arguments):
        start, found = time.process_time(), fit_list(*arguments)
        spent.append((time.process_time() - start, found.sample))
        return found

    searching.best_list = clocked
    try:
        (result,), seconds = timed(lambda: list(session.execute(f"rules on t with seed = {seed}")))
    finally:
        searching.best_list = fit_list
    (times, samples), found = zip(*spent, strict=True), result.details
    return found.lists[0], samples[-1], found.question.roles, sum(times), seconds


def reads_the_past(node):
    is_call = isinstance(node, n.Call)
    return isinstance(node, n.Temporal) or (is_call and node.name.startswith(("prev", "past_")))


def tables(traces, policy, sample, roles):
    """Inputs and actions, to learn from and to be scored on."""
    frame = traces.to_frame().with_columns(
        _trace=traces.at_each_step(np.arange(len(traces))), _step=traces.step_numbers()
    )
    action, inputs = roles.actions[0], [pl.col(name) for name in (*roles.conditions, "_step")]
    if any(map(reads_the_past, walk(policy.value()))):
        flags = [name for name in roles.conditions if traces.columns[name].is_boolean]
        lags = [(action, 1), *((name, k) for name in flags for k in range(1, 6))]
        inputs += [pl.col(c).shift(k).over("_trace").alias(f"{c}-{k}") for c, k in lags]
    table = frame.select(inputs)
    labels = [column.name for column in table if column.dtype == pl.String]
    table = (table.to_dummies(labels) if labels else table).cast(pl.Float64).fill_null(0).to_numpy()
    is_amount = isinstance(policy.action, Amount)
    target = (frame[action] if is_amount else frame[action].rank("dense") - 1).to_numpy()
    acts = frame[action].is_not_null().to_numpy()
    unseen = traces.at_each_step(traces.positions_in(policy.traces) >= 0)
    starts = traces.offsets[sample.traces.positions_in(traces)]
    seen = np.sort(starts[sample.owners] + sample.step_numbers)
    kind = float if is_amount else np.int32
    return [(table[rows], target[rows].astype(kind)) for rows in (seen, acts & unseen)]


def streed(is_amount, depth, tests):
    kind = STreeDRegressor if is_amount else STreeDClassifier
    nodes = min(tests, 2**depth - 1)
    return kind(
        max_depth=depth,
        max_num_nodes=nodes,
        n_thresholds=THRESHOLDS,
        cost_complexity=0,
        time_limit=20,
    )


def oblique(is_amount, seen, tests):
    """The best on the training steps among the trees that pruning leaves small enough."""

    def size(node):
        return 1 + size(node["left"]) + size(node["right"]) if "left" in node else 0

    kind, score = (
        (obliquetree.Regressor, r2_score) if is_amount else (obliquetree.Classifier, accuracy_score)
    )
    found = []
    for depth in range(1, min(tests, 5) + 1):
        for alpha in (0, 0.001, 0.003, 0.01, 0.03):
            (model := kind(max_depth=depth, ccp_alpha=alpha, random_state=0)).fit(*seen)
            if size(export_tree(model)["tree"]) <= tests:
                found.append(model)
                break
    return max(found, key=lambda model: score(seen[1], model.predict(seen[0])))


def rivals_scores(is_amount, seen, unseen, tests):
    tree = DecisionTreeRegressor if is_amount else DecisionTreeClassifier
    figs = FIGSRegressor if is_amount else FIGSClassifier
    rivals = [
        tree(max_leaf_nodes=tests + 1, random_state=0).fit(*seen),
        streed(is_amount, min(tests, 4), tests).fit(*seen),
        oblique(is_amount, seen, tests),
        figs(max_rules=tests, random_state=0).fit(*seen),
    ]
    score = r2_score if is_amount else accuracy_score
    return [100 * score(unseen[1], model.predict(unseen[0])) for model in rivals]


def compare(traces, seed):
    """On one split: the steps scored, the tests, each learner's score, and the three times."""
    policy, sample, roles, search, whole = our_list(traces, seed)
    seen, unseen = tables(traces, policy, sample, roles)
    is_amount, tests = isinstance(policy.action, Amount), max(1, policy.comparisons)
    _, optimal = timed(lambda: streed(is_amount, 3, 7).fit(*seen))
    scores = rivals_scores(is_amount, seen, unseen, tests)
    return len(unseen[1]), tests, 100 * policy.score, *scores, search, whole, optimal


def row(name):
    """Prints the means over the splits, and returns the times."""
    splits = []
    while sum(split[0] for split in splits) < SCORED_STEPS:
        splits.append(compare(smtl.load(LOGS[name]()), seed=len(splits)))
    _, tests, ours, *rivals, search, whole, optimal = np.mean(splits, axis=0)
    cells = [f"{each:.1f}" for each in (tests, ours, *rivals)]
    ratios = [f"{each:.2f}" for each in (search / optimal, whole / optimal, optimal)]
    print("|", " | ".join([name, *cells, f"{ours - max(rivals):+.1f}", *ratios]), "|", flush=True)
    return search, whole, optimal


def main(logs):
    warnings.simplefilter("ignore")
    for name in ("cartpole_eps", "thermostat"):  # imports and kernels
        our_list(smtl.load(zoo(name, episodes=20)))
    print("| Log | Tests | rules | scikit-learn | pystreed | obliquetree | FIGS | Lead", end=" ")
    print("| search ÷ pystreed | rules ÷ pystreed | pystreed, s |\n|---|" + "---:|" * 10)
    search, whole, optimal = np.sum([row(log) for log in logs], axis=0)
    print(f"| In all {'| ' * 8}{search / optimal:.2f} | {whole / optimal:.2f} | {optimal:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1:] or LOGS)

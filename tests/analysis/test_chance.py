import numpy as np
import pytest
from scipy import stats

import smtl
from smtl.analysis import max_t
from smtl.analysis.comparison import Design, compare
from smtl.analysis.counting import Inquiry, scan
from smtl.analysis.targets import Target
from smtl.engine.grid import Grid
from smtl.engine.search import Search
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.traces.rotation import Rotation
from tests.analysis import planted
from tests.support import traces_of

COLUMNS = planted.names(4, 3)
TACTICS = "infer condition_action for C in literals(conds), A in acts, d in {0, 5, 20}"
CLUSTERED = "cluster x by counts(conds), counts(acts) as groups with k = 3;"


def two_samples(seed, count=60):
    rng = np.random.default_rng(seed)
    return planted.session_of(
        COLUMNS, x=planted.noise(rng, count), y=planted.noise(rng, count + 15)
    )


@pytest.mark.parametrize("design", ["plain", "paired", "within", "given", "per step", "clusters"])
def test_the_quick_null_is_that_of_scoring_every_permutation(design):
    session = two_samples(1, 530 if design == "plain" else 60)
    session.run(CLUSTERED)
    subject = session.sets["groups" if design == "clusters" else "x"]
    baseline = subject.shifted(Rotation(("a0", "a1"))) if design == "paired" else session.sets["y"]
    within = smtl.parse("c0 + 2 * c1") if design == "within" else None
    comparison = compare(subject, baseline, Design(permutations=70, within=within))
    hit = n.Window(
        "F",
        n.And(
            (
                n.Parameter("C"),
                n.Window("G", n.Parameter("A"), n.Bounds(smtl.parse("1"), n.Parameter("d"))),
            )
        ),
    )
    trial = n.Parameter("C") if design == "given" else n.TRUE
    domains = {
        "C": ["c0", "!c0", "c1 & c2", "false"],
        "A": ["a0", "a1", "!a2"],
        "d": map(str, range(1, 16)),
    }
    grid = Grid({name: [smtl.parse(text) for text in texts] for name, texts in domains.items()})
    null, per_step = max_t.MaxT(comparison), design == "per step"
    list(scan(Inquiry(comparison, Roles({}), null, per_step), Target(n.Given(hit, trial), grid)))

    search = Search([n.And((hit, trial)), trial], comparison.sets, grid, per_step=per_step)
    hits, trials = search.tallies()
    expected = {family: np.zeros(70) for family in null.families}
    for test in (test for own in null._tests for test in own):
        members = test.samples.masks.any(axis=0)
        for i, dealt in enumerate(search.unpack(test.dealt)):
            classes = test.samples.classes.any(axis=0) & members
            masks = np.concatenate([classes & dealt, classes & ~dealt]).astype(int)
            shares = masks @ trials.T if design in ("given", "per step") else None
            expected[test.best][i] = max(
                expected[test.best][i], test.samples.evidence(masks @ hits.T, shares).max()
            )
    assert expected[null.families[0]].min() > 0
    for best, values in expected.items():
        assert np.maximum(best.values, best.floor) == pytest.approx(
            np.maximum(values, np.sort(values)[7])
        )


def test_permutations_keep_the_sizes_of_the_sides_in_every_stratum():
    session = two_samples(2)
    sides = (
        compare(session.sets["x"], session.sets["y"], Design(within=smtl.parse("c0")))
        .contrasts[0]
        .samples
    )
    dealt = sides.dealt(sides.shuffles(50, np.random.default_rng(0)))
    assert len(np.unique(dealt, axis=0)) == 50
    for stratum in (0, 1):
        assert (
            dealt[:, sides.strata == stratum].sum(axis=1)
            == sides.ours[sides.strata == stratum].sum()
        ).all()


def test_one_candidate_gets_the_p_value_of_fishers_exact_test():
    session = smtl.Session(
        x=traces_of(*["a=1"] * 14, *["a=0"] * 6), y=traces_of(*["a=1"] * 12, *["a=0"] * 18)
    )
    found = session.run("infer a on x against y with permutations = 20000")["p_value"][0]
    assert found == pytest.approx(
        stats.fisher_exact([[14, 6], [12, 18]], "greater").pvalue, abs=0.005
    )


@pytest.mark.parametrize(
    "script",
    [
        f"{TACTICS} on x against y",
        f"{TACTICS} on x against shifted(x, acts)",
        f"{CLUSTERED} {TACTICS} on groups against y",
        f"{CLUSTERED} {TACTICS} on groups[1] against y",
        f"{CLUSTERED} {TACTICS} on x except groups[0] against y",
        "cluster x by pairs({c0, a0}) as g with k = 3;"
        + f"{TACTICS} on g[0] against shifted(g[0], acts)",
        "infer A given C for C in literals(conds), A in acts on x against y per step",
    ],
)
def test_noise_is_seldom_significant(script):
    """At a true rate of 5%, more than 5 of 30 would come less than once in 300."""
    lowest = [
        two_samples(seed).run(script + " with permutations = 199")["p_value"].min()
        for seed in range(30)
    ]
    assert sum(p <= 0.05 for p in lowest) <= 5


def test_a_test_that_forgot_the_clustering_would_be_fooled():
    session = two_samples(0, 200)
    session.run(CLUSTERED)
    search = "infer G[r] P for P in literals(conds), r in {0.5, 0.7} on cluster against y"
    session.run("let cluster = groups[1]")
    assert session.run(search)["p_value"].min() > 0.05
    assert (
        smtl.Session(cluster=session.sets["cluster"].traces, y=session.sets["y"].traces)
        .run('let conds = features("c*");' + search)["p_value"]
        .min()
        < 0.01
    )


def test_clusters_against_one_another_are_not_tested():
    session = two_samples(0)
    for sets in (
        "groups against rest",
        "groups[0] against groups[1]",
        "groups against x",
        "y against groups[0]",
    ):
        *_, result = session.execute(f"{CLUSTERED} {TACTICS} on {sets}")
        assert len(result.table) and not result.table["p_value"].count()
        assert "by construction" in result.headline[-1] + result.headline[1]
    assert session.run(f"{TACTICS} on groups[0] where c0 against rest")["p_value"].null_count() == 0


@pytest.mark.parametrize("most", [10_000, 100])
def test_a_planted_tactic_comes_first(most, monkeypatch):
    monkeypatch.setattr(max_t, "MOST_PER_SIDE", most)
    rng = np.random.default_rng(0)
    agent, baseline = (
        planted.brief(rng, planted.noise(rng, 300, lengths=(40, 90)), 4) for _ in "ab"
    )
    session = planted.session_of(COLUMNS, x=planted.plant(rng, agent, 0.3, 2, 5), y=baseline)
    row = session.run(f"{TACTICS} on x against y").row(0, named=True)
    assert (row["C"], row["A"], row["d"], row["caveat"]) == (
        "c2",
        "a1",
        20,
        "seldom",
    )  # once a trace
    assert row["p_value"] < 0.01


def test_results_repeat_unless_the_seed_changes():
    def p_values(options=""):
        return two_samples(3).run(f"{TACTICS} on x against y {options}")["p_value"].to_list()

    assert p_values() == p_values() != p_values("with seed = 1")
    assert set(p_values("with permutations = 0")) == {None}


def test_within_takes_out_a_confound():
    """The task makes both `a` and being in x likely; within a task, x and y are the same."""
    hard, easy = ["task=1 a=1"] * 9 + ["task=1 a=0"], ["task=0 a=1"] + ["task=0 a=0"] * 9
    session = smtl.Session(x=traces_of(*hard * 4, *easy), y=traces_of(*hard, *easy * 4))
    assert session.run("infer a on x against y")["p_value"][0] < 0.01
    row = session.run("infer a on x against y top all with within = task").row(0, named=True)
    assert [row[name] for name in ("p", "q", "p_within", "q_within", "score")] == pytest.approx(
        [0.74, 0.26, 0.5, 0.5, 0]
    )
    assert row["caveat"] == "chance"
    with pytest.raises(smtl.Error, match="both sides"):
        session.run("infer a on x where task against y where !task with within = task")


@pytest.mark.parametrize("holdout", [0, 0.3])
def test_many_small_groups_get_the_null_of_a_mask_for_each(holdout, monkeypatch):
    def null_maxima():
        session = two_samples(5, 300)
        session.run("split x by length() as groups")
        options = f"with holdout = {holdout}, permutations = 300"
        (result,) = session.execute(f"{TACTICS} on groups against rest top 1 {options}")
        family = result.details.candidates.test.families[0]
        return np.maximum(family.values, family.floor)

    monkeypatch.setattr(max_t, "_SMALL_GROUP", 8)  # so that there are groups of both kinds
    listed = null_maxima()
    monkeypatch.setattr(max_t, "_MANY_GROUPS", 10**9)
    assert len(set(listed)) > 20
    assert listed == pytest.approx(null_maxima())

import numpy as np
import polars as pl
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score, silhouette_score

import smtl
from tests.analysis.clustering.planted import FAMILIES
from tests.support import traces_of

BY = 'by pairs(features("action")), counts(features("c*"))'
BOTH_METHODS = pytest.mark.parametrize("by", ["", BY], ids=["default", "by"])
SMALL_METHODS = pytest.mark.parametrize(
    "by", ["", "by sgt({a}), counts({a})"], ids=["default", "by"]
)


@pytest.fixture(scope="module")
def planted():
    return FAMILIES["unequal sizes"].draw(7, 200)


@pytest.fixture
def session(planted):
    return smtl.Session(runs=planted[0])


def result_of(session, text):
    session.run(text)
    return session.results[-1]


@BOTH_METHODS
def test_the_table_and_the_named_set_agree(session, by):
    table = session.run(f"cluster runs {by} as groups with k = 3")
    groups = session.sets["groups"]
    assert table.columns == ["group", "traces", "mean_length", "silhouette", "marks"]
    assert table["group"].to_list() == list(groups.keys) == [0, 1, 2]
    assert table["traces"].is_sorted(descending=True)
    assert table["traces"].to_list() == session.run("check true on groups")["total"].to_list()
    assert groups.rest is None
    assert groups.clustering.population is groups.traces
    assert np.array_equal(groups.clustering.members, groups.membership)


@BOTH_METHODS
def test_a_trace_is_assigned_alike_in_any_set(session, planted, by):
    session.run(f"cluster runs {by} as groups with k = 3")
    clustering, (others, _) = session.sets["groups"].clustering, FAMILIES["a continuum"].draw(8, 60)
    assert np.mean(clustering.assign(planted[0]) == clustering.members) > 0.95
    together = clustering.assign(others)
    assert len(set(together)) > 1
    for i in range(0, 60, 3):
        alone = smtl.load(others.take(np.array([i])).to_frame())
        assert clustering.assign(alone).tolist() == [together[i]]


@BOTH_METHODS
def test_assigning_needs_the_columns(session, planted, by):
    session.run(f"cluster runs {by} as groups")
    assign, frame = session.sets["groups"].clustering.assign, planted[0].to_frame()
    with pytest.raises(smtl.Error, match="column action, which the other set lacks"):
        assign(smtl.load(frame.drop("action")))
    with pytest.raises(smtl.Error, match="holds labels in one set"):
        assign(smtl.load(frame.with_columns(action=pl.lit("left"))))


@BOTH_METHODS
def test_details_hold_what_the_pictures_need(by):
    session = smtl.Session(runs=FAMILIES["which action"].draw(7, 400)[0])
    details = result_of(session, f"cluster runs {by} as groups").details
    k, members = len(details.sizes), session.sets["groups"].membership
    assert k in details.scores
    assert 290 < len(details.ids) <= 300
    assert (
        details.clusters.tolist() == sorted(details.clusters) == members[list(details.ids)].tolist()
    )
    shown = silhouette_score(details.distances, details.clusters, metric="precomputed")
    assert details.silhouette == pytest.approx(shown, abs=0.03)
    assert hierarchy.is_monotonic(details.merges)
    assert adjusted_rand_score(hierarchy.cut_tree(details.merges, k).ravel(), details.clusters) == 1


def test_marks_are_the_shares_that_check_gives():
    session = smtl.Session(runs=FAMILIES["which condition"].draw(7, 700)[0])
    marks = session.run("cluster runs as groups")["marks"]
    conditions = [mark.split()[4].rstrip(":") for mark in marks]
    assert sorted(conditions) == ["c0", "c1", "c2"]
    for group, (mark, c) in enumerate(zip(marks, conditions, strict=True)):
        own, others = (
            session.run(f"check action = 0 given {c} on {part}groups[{group}] per step")["p"][0]
            for part in ("", "runs except ")
        )
        assert mark.startswith(f"action = 0 when {c}: {own:.0%} (others {others:.0%})")


def test_groups_that_nothing_supports_say_so():
    session = smtl.Session(runs=FAMILIES["coin flips"].draw(7)[0])
    forced = result_of(session, "cluster runs as groups with k = 2")
    assert "more groups than the traces give evidence of" in forced.notes[0]
    by_length = result_of(session, 'cluster runs by sgt(features("action")) as groups with k = 2')
    assert "No habit marks any group" in by_length.notes[-1]


@SMALL_METHODS
@pytest.mark.parametrize(
    "written", [["a=1"], ["a=0110"], ["a=0110"] * 2, ["a=0110"] * 30, ["a=??", "a=?"], ["a=11"] * 5]
)
def test_traces_that_are_all_alike_are_one_group(by, written):
    session = smtl.Session(runs=traces_of(*written))
    result = result_of(session, f"cluster runs {by} as groups with k = 2..10")
    assert result.table["traces"].to_list() == [len(written)]
    assert result.details.silhouette is None
    assert result.notes == ("There are too few different traces for 2 groups.",)
    assert session.sets["groups"].clustering.assign(traces_of("a=10", "a=0")).tolist() == [0, 0]


@SMALL_METHODS
@pytest.mark.parametrize("copies", [1, 12])
def test_two_kinds_of_trace_are_two_groups(by, copies):
    session = smtl.Session(runs=traces_of(*["a=11101111", "a=0001000?"] * copies))
    session.run(f"cluster runs {by} as groups with k = 2..10")
    assert session.sets["groups"].membership.tolist() == [0, 1] * copies


def test_a_grouped_set_is_clustered_whole(session, planted, caplog):
    session.run("split runs by c0 as halves; cluster halves as groups")
    assert adjusted_rand_score(planted[1], session.sets["groups"].membership) == 1
    assert "halves is clustered as a whole" in caplog.text


def test_the_rule_for_clusters_of_a_cluster_makes_both_choices(session, planted):
    session.run("cluster runs as coarse with k = 2; cluster coarse[1] as fine")
    fine = session.sets["fine"]
    assert fine.keys == (0, 1)
    # The largest mode was left out, and so comes after the two that were kept.
    assert np.array_equal(fine.clustering.members, (planted[1] - 1) % 3)
    others, modes = FAMILIES["unequal sizes"].draw(8, 100)
    assert np.array_equal(fine.clustering.assign(others), (modes - 1) % 3)


def test_an_option_in_the_call_overrides_the_statements(session):
    def scores(inner, outer):
        text = f'cluster runs by counts(features("action"){inner}) as groups {outer}'
        return result_of(session, text).details.scores

    inside = scores(", gamma = 0.5", "with gamma = 0.9")
    assert inside == scores("", "with gamma = 0.5") != scores("", "with gamma = 0.9")


def test_without_a_column_of_actions_every_feature_is_one(planted, caplog):
    session = smtl.Session(runs=planted[0].to_frame().rename({"action": "move"}))
    session.run("cluster runs as groups")
    assert adjusted_rand_score(planted[1], session.sets["groups"].membership) == 1
    assert "every feature counts as an action" in caplog.text


def test_only_the_actions_make_groups(session):
    assert len(session.run('cluster runs as groups with conditions = features("c*")')) == 3
    assert len(session.run('cluster runs as groups with actions = features("c*")')) == 1


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("by sgd({c0}) as g", "is not an embedding"),
        ("by c0 as g", "is not an embedding"),
        ("by sgt({c0}, {c1}) as g", "takes one domain"),
        ("by sgt({c0}, gamma = 0.5) as g", "sgt has no option gamma"),
        ("by sgt({c0}) as g with gamma = 0.5", "none of these embeddings has it"),
        ("by counts({c0}) as g with gamma = 2", "at most 1"),
        ("by sgt({c0}) as g with kappa = 0", "above 0"),
        ("by sgt({c9}) as g", "c9"),
        ("by sgt({action}) as g", "action"),
        ("by sgt({c0}) as g with actions = {c0}", "without `by`"),
        ('by sgt({c0}) as g with linkage = "ward", metric = "cosine"', "euclidean"),
        ("as g with kappa = 2", "with `by`"),
        ("as g with k = 0", "whole number from 1"),
        ("as g with k = 2..5000", "at most 100"),
    ],
)
def test_bad_input_is_refused(session, rest, message):
    with pytest.raises(smtl.Error, match=message):
        session.run(f"cluster runs {rest}")
    assert "g" not in session.sets


@pytest.mark.parametrize("by", ["", 'by sgt(features("*"))'])
def test_too_many_features_are_refused(by):
    matrix = np.random.default_rng(0).random((40, 1200)) < 0.5
    session = smtl.Session(runs=smtl.Traces.from_arrays([matrix], [f"f{i}" for i in range(1200)]))
    with pytest.raises(smtl.Error, match="the limit is"):
        session.run(f"cluster runs {by} as groups")

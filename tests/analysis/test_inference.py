import math

import numpy as np
import polars as pl
import pytest

import smtl
from benchmarks import paper_search
from smtl.analysis import counting
from smtl.analysis import formula_texts as wording
from smtl.analysis.search import templates as inference
from smtl.engine import reference
from tests.analysis import planted
from tests.support import traces_of

TACTICS = "condition_action for C in literals(conds), A in acts, d in {0, 3, 9}"


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return planted.session_of(
        planted.names(4, 3), x=planted.noise(rng, 70), y=planted.noise(rng, 50)
    )


def divergence(p, q):
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def test_the_columns_and_scores_are_as_documented():
    session = smtl.Session(x=traces_of(*["a=1"] * 7, *["a=0"] * 3), y=traces_of(*["a=0"] * 4))
    table = session.run("infer F P for P in {a, !a} on x against y top all")
    assert table.columns[:12] == [
        "group",
        "formula",
        "P",
        "satisfied",
        "total",
        "p",
        "q",
        "kl",
        "score",
        "english",
        "p_value",
        "caveat",
    ]
    assert table.select("group", "formula", "satisfied", "total", "p", "q").rows() == [
        (None, "F a", 7, 10, 0.7, 0),
        (None, "F !a", 3, 10, 0.3, 1),
    ]
    assert table["kl"].to_list() == pytest.approx([divergence(0.7, 1e-10), 0])
    assert table["score"].to_list() == pytest.approx([divergence(7.5 / 11, 0.5 / 5), 0])
    assert (table["p_low"][0], table["p_high"][0]) == pytest.approx((0.3968, 0.8922), abs=1e-4)


def test_smoothing_never_makes_a_lead_out_of_a_tie():
    session = smtl.Session(x=traces_of("a=0"), y=traces_of(*["a=0"] * 50))
    assert session.run("infer F a on x against y top all")["score"].to_list() == [0]
    assert session.run("infer F a on x against y").is_empty()


def test_each_formula_gives_the_same_shares_in_check(noise):
    table = noise.run(
        "infer condition_action, action_goal for C in conds, goal in conds, "
        "A in acts on x against y top 25"
    )
    assert table["goal"].count() and table["C"].count()
    for formula, p, q in table.select("formula", "p", "q").rows():
        fresh = smtl.Session(x=noise.sets["x"].traces, y=noise.sets["y"].traces)
        assert [fresh.run(f"check {formula} on {name}")["p"][0] for name in "xy"] == [p, q]


def test_the_counts_are_those_of_kernels_written_by_hand():
    matrices = paper_search.workload(40)
    session = planted.session_of(paper_search.NAMES, x=matrices)
    planted.assert_counts_match(session, "x", *paper_search.search(paper_search.pack(matrices)))


@pytest.mark.parametrize("rank", ["score", "kl"])
def test_the_top_rows_are_the_best_numbers_of_the_best_choices(noise, rank):
    every = noise.run(f'infer {TACTICS} on x against y top all with rank = "{rank}"')
    assert len(every) == 8 * 3 * 3 * 4
    assert every[rank].is_sorted(descending=True)
    best = every.filter(pl.col(rank) > 0).unique(["C", "A"], keep="first", maintain_order=True)
    assert noise.run(f'infer {TACTICS} on x against y with rank = "{rank}"').equals(best.head(10))
    each = best.filter(pl.int_range(pl.len()).over("A") < 2)
    assert noise.run(f'infer {TACTICS} on x against y top 2 per A with rank = "{rank}"').equals(
        each
    )


@pytest.mark.parametrize(
    "condition",
    [
        "d >= 3 & p < 0.9",
        'A = "a1" | r = 1',
        "p_value < 1",
        'caveat = "chance"',
        'matches(formula, "*!c1*")',
    ],
)
def test_having_comes_before_the_best_numbers(noise, condition):
    every = noise.run(f"infer {TACTICS} on x against y top all").drop("group")
    passing = every.filter(smtl.evaluate(condition, every)[0], pl.col("score") > 0)
    expected = passing.unique(["C", "A"], keep="first", maintain_order=True).head(10)
    assert len(expected)
    assert (
        noise.run(f"infer {TACTICS} on x against y having {condition}")
        .drop("group")
        .equals(expected)
    )


def test_a_search_in_slabs_gives_the_same_table(noise, monkeypatch):
    whole = noise.run(f"infer {TACTICS} on x against y")
    monkeypatch.setattr(counting, "SLAB_COUNTS", 20)
    monkeypatch.setattr(inference, "KEPT_ROWS", 15)
    assert noise.run(f"infer {TACTICS} on x against y").equals(whole)


def test_ties_go_to_fewer_nodes_then_the_larger_rate_then_domain_order():
    session = smtl.Session(x=traces_of("a=11 b=11 c=00"))
    table = session.run("infer G[r] P for P in {!c, b, a}, r in {0.5, 1} on x top all")
    assert table["formula"].to_list() == [
        "G[1.0] b",
        "G[1.0] a",
        "G[0.5] b",
        "G[0.5] a",
        "G[1.0] !c",
        "G[0.5] !c",
    ]


def test_a_target_with_numbers_alone_keeps_them_all():
    table = smtl.Session(x=traces_of("a=0010")).run(
        "infer F[lo,hi] a for lo in {0..3}, hi in {1..3} on x"
    )
    assert table.select("lo", "hi").rows() == [(2, 2), (1, 2), (2, 3), (0, 2), (1, 3), (0, 3)]


def test_two_formula_parameters_differ_unless_repeats_are_asked_for():
    session, search = (
        smtl.Session(x=traces_of("a=1 b=1")),
        "infer P & Q for P in {a, b}, Q in {a, b} on x",
    )
    assert session.run(search)["formula"].to_list() == ["a & b", "b & a"]
    assert len(session.run(search + " with repeats = true")) == 4


def test_labels_and_thresholds_are_parameters(robots):
    table = robots.run(
        'infer F(status = s & battery > b) for s in {delivered, "crashed"}, b in {0, 50} on agent'
    )
    assert table.select("formula", "s", "b", "satisfied").rows() == [
        ('F(status = "delivered" & battery > 0)', "delivered", 0, 89),
        ('F(status = "crashed" & battery > 0)', "crashed", 0, 2),
    ]


@pytest.mark.parametrize("unit", ["", "per step"])
def test_given_counts_only_where_it_holds(noise, unit):
    table = noise.run(
        f"infer F[0,2] A given C for C in conds, A in acts on x against y {unit} top all"
    )
    traces = [part.to_dicts() for part in noise.sets["x"].traces.to_frame().partition_by("trace")]
    for a, c, satisfied, total in table.select("A", "C", "satisfied", "total").rows():
        pairs = [
            pair
            for trace in traces
            for pair in list(
                zip(
                    reference.evaluate(smtl.parse(f"F[0,2] {a}"), trace),
                    [row[c] for row in trace],
                    strict=True,
                )
            )[: None if unit else 1]
        ]
        assert (satisfied, total) == (pairs.count((True, True)), sum(given for _, given in pairs))


def test_a_rule_that_nothing_triggers_is_no_finding():
    session = smtl.Session(x=traces_of(*["a=00 b=10 c=01"] * 3, "a=00 b=00 c=00"))
    (result,) = session.execute("infer G(P -> X F c) for P in {a, b} on x")
    assert result.table.select("P", "satisfied", "triggered").rows() == [("b", 4, 3)]
    assert "vacuously" in result.notes[0]
    assert session.run("infer G(P -> X F c) for P in {a, b} on x top all")[
        "triggered"
    ].to_list() == [3, 0]


def test_groups_meet_their_own_baseline_or_the_others(noise):
    noise.run("split x by c0 as xs; split y by c0 as ys")
    search = "infer G[0.5] a0 on {} top all"
    shares = {
        name: noise.run(f"check G[0.5] a0 on {name}")["p"].to_list() for name in ("xs", "ys", "y")
    }
    assert noise.run(search.format("xs against ys")).select("group", "p", "q").rows() == list(
        zip([False, True], shares["xs"], shares["ys"], strict=True)
    )
    assert noise.run(search.format("xs against y"))["q"].to_list() == shares["y"] * 2
    assert noise.run(search.format("xs against rest"))["q"].to_list() == shares["xs"][::-1]
    assert noise.run(search.format("x where c0 against rest"))["q"].to_list() == shares["xs"][:1]
    assert noise.run(search.format("xs[true] against rest"))["q"].to_list() == shares["xs"][:1]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("infer condition_action on x", "C has no domain"),
        ("infer F p for p in conds on x", "name of a column of the result"),
        ("infer F P for P in conds, Q in conds on x", "nothing here has a parameter Q"),
        ("infer F P for P in {1, 2} on x", "where true or false is needed"),
        ("infer F[0,P] c0 for P in conds on x", "fixed number"),
        ("infer F P for P in {c0, c9} on x", "no column c9"),
        ("infer F P for P in conds except conds on x", "is empty"),
        ("infer F P for P in conds on x having F p > 0", "has no time"),
        ("infer F P for P in conds on x having scor > 0", "did you mean score"),
        ("infer F P for P in conds on x having prev(p) > 0", "has no time"),
        ("infer F P for P in conds on x having q < 1", "without a baseline"),
        ("infer F _target for _target in conds on x", "starts with a letter"),
        ("infer F P for P in conds on x top 0", "from 1"),
        ("infer F P for P in conds on x top 1 per Q", "not a parameter"),
        ("infer F P for P in conds on x against rest", "no rest"),
        ("split x by c0 as g; infer c1 on g where c2 against rest", "could mean"),
        ("split x by length() as g; split y by c0 as h; infer c1 on g against h", "no group"),
        ("infer c1 on x against y with permutations = 5", "at least 19"),
        (
            "infer F[i,j] F[0,k] c0 for i in {0..1000}, j in {0..1000}, k in {0..1000} on x",
            "limit is 1,000,000,000",
        ),
    ],
)
def test_refusals(noise, statement, message):
    with pytest.raises(smtl.Error, match=message):
        noise.run(statement)


@pytest.mark.parametrize("template", ["condition_action", "policy", "action_goal(A, C, 0.9)"])
@pytest.mark.parametrize(
    "options", ["", "with actions = {Fire, mode = up}", "with actions = {mode = up}"]
)
def test_many_rows_are_worded_as_few_are(template, options, monkeypatch):
    flags = dict.fromkeys(["Fire", "Present_Air", "Present_", "_x", "y", "G", "a b"], (True, False))
    frame = pl.DataFrame(
        flags | {"mode": ["up", "wait"], "k": ["a", 'o"dd'], "speed": [0.1 + 0.2, 2e-12]}
    )
    session = smtl.Session(x=frame)
    session.run(
        'import "std/strategy"; let all_ = literals(features("*")); '
        "let some = {Fire, mode = up, F y}"
    )
    search = (
        f"infer {template} for C in all_, "
        f"A in some{', d in {0, 9}' * ('cond' in template)} on x top all {options}"
    )
    monkeypatch.setattr(wording, "MOST_ONE_BY_ONE", 0)
    many = session.run(search)
    monkeypatch.setattr(wording, "MOST_ONE_BY_ONE", 10**9)
    assert many.rows() == session.run(search).rows()


def test_the_english_keeps_the_names_of_values(robots):
    robots.run("value drain = prev(battery) - battery")
    row = robots.run("infer F(drain > x) for x in {5} on agent").row(0, named=True)
    assert row["formula"] == "F(prev(battery) - battery > 5)"
    assert row["english"] == "At some point drain is above 5."


def test_shares_that_differ_are_told_apart():
    session = smtl.Session(
        x=traces_of(*["a=1"] * 34, *["a=0"] * 966), y=traces_of(*["a=1"] * 26, *["a=0"] * 974)
    )
    (result,) = session.execute("infer a on x against y with permutations = 0")
    assert "3.4% of 1,000 traces, against 2.6%" in result.headline[0]


@pytest.mark.parametrize(
    ("search", "tightest"),
    [
        ("F v > c", 4),
        ("G v <= c", 7),
        ("!F v > c", 7),
        ("G(c - v >= 0)", 7),
        ("F[0,c] v >= 5", 2),
        ("G[0,c] v < 5", 0),
        ("G(v > c -> v >= 5)", 3),
    ],
)
def test_of_equal_scores_the_stronger_claim_comes_first(search, tightest):
    frame = pl.DataFrame({"trace": [0, 0, 0, 1, 1, 1], "v": [1, 3, 5, 2, 7, 0]})
    table = smtl.Session(x=frame).run(f"infer {search} for c in {{0..9}} on x having p = 1 top 1")
    assert table["c"].to_list() == [tightest]


def test_the_headline_says_when_having_removed_every_row(noise):
    (result,) = noise.execute("infer F P for P in conds on x having p > 1")
    assert result.headline == ("No candidate passes `having`, which removed 4.",)

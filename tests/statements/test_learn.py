import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.search.enumeration import workspace
from tests.analysis.enumeration import problems
from tests.analysis.enumeration.problems import traces_from
from tests.support import ROOT, traces_of

PATIENT = "seconds = 900"


def session_of(sides):
    return smtl.Session(ours=traces_from(sides[0]), theirs=traces_from(sides[1]))


def result_of(session, text):
    *_, result = session.execute(text)
    return result


def noise(seed, each=60):
    return np.random.default_rng(seed).random((2, each, 12, 4)) < 0.4


def test_rows_agree_with_check_and_have_the_columns_of_infer(robots):
    table = robots.run(f"learn on agent against random with rounds = 2, {PATIENT}")
    inferred = robots.run("infer F obstacle on agent against random top all with holdout = 0.2")
    assert set(table.columns) >= {*inferred.columns, "size", "errors", "accuracy_holdout"}
    assert len(table) == 5
    for row in table.iter_rows(named=True):
        p, q = (
            robots.run(f"check {row['formula']} on {name}")["p"][0] for name in ("agent", "random")
        )
        assert (row["p"], row["q"]) == (p, q)
        assert row["errors"] == round(100 * (1 - p + q))


def test_every_formula_that_ties_is_listed_in_a_stable_order():
    session = smtl.Session(
        ours=traces_of("a=010 b=001 c=100", "a=001 b=010 c=000"),
        theirs=traces_of("a=000 b=000 c=100", "a=000 b=000 c=010"),
    )
    first, second = (session.run("learn on ours against theirs top all") for _ in range(2))
    assert first.filter(errors=0)["formula"].to_list() == ["F a", "F b"]
    assert first.equals(second)


@pytest.mark.parametrize(
    ("formula", "options", "reason"),
    [
        ("G !a", PATIENT, "no smaller formula"),
        ("F a & F b & F c & F d", PATIENT, "a wider round found nothing smaller"),
        ("F a & F b & F c & F d", f"rounds = 1, {PATIENT}", "its rounds were done"),
        ("F a & F b & F c & F d", "seconds = 0.000001", "its time ran out"),
    ],
)
def test_it_says_why_it_stopped_and_how_much_it_tried(formula, options, reason):
    session = session_of(problems.short_problem(formula, 0))
    result = result_of(session, f"learn on ours against theirs with {options}")
    assert reason in result.notes[0]
    assert result.details.candidates.tried > 0
    assert f"It tried {result.details.candidates.tried:,} candidates" in result.notes[0]


def test_identical_sets_score_zero_and_it_says_so():
    steps = noise(0)[0]
    result = result_of(
        session_of((steps, steps[::-1])), f"learn on ours against theirs with {PATIENT}"
    )
    assert result.table.is_empty()
    assert "identical: every formula scores 0" in result.headline[0]


def test_a_trace_on_both_sides_is_named_as_a_cause_of_errors():
    ours, theirs = problems.short_problem("F(a & X b)", 0, each=20)
    session = session_of((ours, np.concatenate([theirs, ours[:2]])))
    result = result_of(session, f"learn on ours against theirs with rounds = 2, {PATIENT}")
    assert result.table["errors"][0] == 2
    assert "makes at least 2 errors" in result.notes[0]


def test_an_interrupt_gives_the_best_so_far(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(workspace.RoundMemory, "join", interrupt)
    sides = problems.flipped(problems.short_problem("F a", 0), 0.05, 0)
    result = result_of(session_of(sides), f"learn on ours against theirs with {PATIENT}")
    assert result.table["formula"][0] == "F a"
    assert "interrupted" in result.notes[0]


def test_labels_drawn_by_chance_give_no_finding():
    tables = [
        session_of(noise(seed)).run(f"learn on ours against theirs with rounds = 2, {PATIENT}")
        for seed in range(30)
    ]
    assert sum((table["p_value"] <= 0.05).any() for table in tables) <= 1
    assert sum(table.is_empty() for table in tables) >= 25


def test_an_overfitted_formula_shows_as_one():
    """With six traces a side to search, something fits noise with no error."""
    shown = 0
    for seed in range(5):
        text = f"learn on ours against theirs top 20 with holdout = 0.9, rounds = 2, {PATIENT}"
        tested = session_of(noise(seed)).run(text).drop_nulls("accuracy_holdout")
        shown += len(tested)
        assert (tested["accuracy_holdout"] < 0.7).all()
        assert (tested["caveat"] == "chance").all()
    assert shown >= 5


def test_too_few_traces_give_no_p_value():
    result = result_of(session_of(noise(0, 5)), f"learn on ours against theirs with {PATIENT}")
    assert result.table["errors"][0] == 0
    assert result.table["p_value"].count() == result.table["accuracy_holdout"].count() == 0
    assert "lucky fit" in result.headline[0]


def test_a_formula_that_needed_the_held_out_traces_is_not_tested_on_them():
    ours, theirs = problems.short_problem("F a", 0)
    lots = traces_from(theirs).lots(0, "holdout")
    ours[:, -1, 1] = True
    theirs[lots.argmin()] = [True, False]  # the only trace that shows the need for b
    result = result_of(session_of((ours, theirs)), f"learn on ours against theirs with {PATIENT}")
    best, blind = result.table.head(2).iter_rows(named=True)
    assert (best["errors"], best["p_value"], best["accuracy_holdout"]) == (0, None, None)
    assert (blind["formula"], blind["errors"], blind["accuracy_holdout"]) == ("F a", 1, 39 / 40)
    assert "untested" in result.headline[0]


def test_with_wrong_labels_the_held_out_traces_may_teach_too():
    formula = "F(a & F(b & F(c & F(d & F e))))"
    sides = problems.flipped(problems.short_problem(formula, 3, each=150), 0.05, 3)
    table = session_of(sides).run(f"learn on ours against theirs with rounds = 4, {PATIENT}")
    assert table["formula"][0] == formula
    assert table["p_value"].is_null().to_list()[:2] == [True, False]


def test_running_out_of_time_in_the_second_search_loses_nothing(monkeypatch):
    from smtl.analysis.search.enumeration import learner

    def hurried(sample, deadline, rounds, top, seeds, *rest):
        return search(sample, 0 if seeds else deadline, rounds, top, seeds, *rest)

    search = learner.search
    monkeypatch.setattr(learner, "search", hurried)
    ours, theirs = problems.short_problem("F(a & X b)", 0)
    theirs[traces_from(theirs).lots(0, "holdout").argmin()] = ours[0]
    table = session_of((ours, theirs)).run(f"learn on ours against theirs with {PATIENT}")
    assert (table["formula"][0], table["errors"][0]) == ("F(a & X b)", 1)


@pytest.mark.parametrize(
    "script",
    [
        'learn on random where F status = "crashed" against rest',
        'formula bad = F status = "crashed"; let x = random where bad; let y = random except x; '
        "learn on y against x",
        'split random by final(status) as ends; learn on ends["crashed"] against rest',
    ],
)
def test_the_outcome_that_picked_the_sets_is_passed_over(robots, script):
    table = robots.run(f"{script} with rounds = 1, {PATIENT}")
    assert len(table)
    assert not table["formula"].str.contains("status").any()


def test_an_outcome_that_is_asked_for_is_named_as_the_label(robots):
    table = robots.run(
        'learn from features("status") on random where F status = "crashed" against rest'
    )
    assert table.select("formula", "caveat").row(0) == ('F(status = "crashed")', "label")


def test_a_formula_that_measures_length_has_that_caveat():
    rng = np.random.default_rng(0)
    sides = [list(rng.random((60, length, 2)) < 0.5) for length in (30, 10)]
    result = result_of(
        session_of(sides), f"learn on ours against theirs with rounds = 2, {PATIENT}"
    )
    assert result.table["caveat"][0] == "length"
    assert "length() > 10" in result.notes[-1]


def test_each_group_gets_its_own_formula():
    steps = np.zeros((90, 6, 3), bool)
    steps[np.arange(90), np.random.default_rng(0).integers(1, 6, 90), np.arange(90) % 3] = True
    frame = traces_from(steps).to_frame().with_columns(kind=pl.col("trace") % 3)
    script = f"split traces by kind as kinds; learn on kinds against rest top 1 with {PATIENT}"
    table = smtl.Session(traces=frame).run(script)
    assert table.select("group", "formula").rows() == [(0, "F a"), (1, "F b"), (2, "F c")]
    assert (table["p_value"] < 0.05).all()


def test_within_a_task_a_confound_is_chance():
    rng = np.random.default_rng(0)
    task = np.arange(600) % 2
    frame = pl.DataFrame(
        {
            "trace": np.arange(600),
            "task": task,
            "a": task == 1,
            "won": rng.random(600) < 0.1 + 0.8 * task,
        }
    )
    text = f"learn from {{a}} on runs where won against rest with rounds = 1, {PATIENT}"
    session = smtl.Session(runs=frame)
    assert session.run(text)["caveat"][0] is None
    assert session.run(f"{text}, within = task")["caveat"][0] == "chance"


def test_a_clusters_formula_against_the_other_clusters_has_no_p_value(robots):
    robots.run('cluster random by counts(features("action")) as groups with k = 2')
    result = result_of(
        robots, f"learn on groups against rest with rounds = 1, holdout = 0.2, {PATIENT}"
    )
    assert len(result.table)
    assert result.table["p_value"].count() == 0


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("with seconds = 0", "seconds is a number above 0"),
        ("with rounds = 99", "rounds is a whole number from 1 to 12"),
        ("with holdout = 1", "holdout is a share from 0 and below 1"),
        ("top 2 per a", "takes no `per`"),
    ],
)
def test_bad_options(robots, ending, message):
    with pytest.raises(smtl.Error, match=message):
        robots.run(f"learn on agent against random {ending}")


@pytest.mark.parametrize("domain", ["", 'from features("*")'])
def test_the_label_is_not_found_again_under_another_name(domain):
    session = smtl.Session(runs=ROOT / "tests" / "cases" / "findings" / "label-copies.json.gz")
    table = session.run(f"learn {domain} on runs where reward = 1 against rest with rounds = 1")
    assert not table["formula"].str.contains("reward").any()
    assert "guess" in table["formula"][0]

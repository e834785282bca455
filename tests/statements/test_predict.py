import json
import signal
import threading

import numpy as np
import polars as pl
import pytest

import smtl
from tests.support import SAMPLES, run_smtl
from tests.zoo.blind import blind

STEPS = 30


def steps_of(traces=200, seed=0, **columns):
    """Random columns x, y and noise, to which each keyword adds one."""
    rng, size = np.random.default_rng(seed), traces * STEPS
    frame = pl.DataFrame(
        {
            "episode": np.arange(size) // STEPS,
            "x": rng.random(size),
            "y": rng.integers(0, 100, size),
            "noise": rng.normal(size=size),
            "colour": rng.choice(["red", "green", "blue"], size),
            "coin": rng.random(size),
        }
    )
    return frame.with_columns(**columns).drop("coin")


def when(condition, label, otherwise):
    return pl.when(condition).then(pl.lit(label)).otherwise(otherwise)


RULE = when(pl.col("x") <= 0.3, "rest", when(pl.col("y") <= 60, "walk", pl.lit("run")))
OTHER = RULE.replace({"rest": "walk", "walk": "run", "run": "rest"})
NOISY = pl.when(pl.col("coin") < 0.05).then(OTHER).otherwise(RULE)


def predicted(text, **sets):
    session = smtl.Session(**sets)
    session.run(text)
    return session.results[-1]


def model_of(result):
    return result.details.models[None]


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_rule_with_5_percent_noise_comes_back(seed):
    frame = steps_of(seed=seed, gait=NOISY)
    result = predicted('predict gait on runs from features("*")', runs=frame)
    assert result.table["label"].to_list() == ["rest", "walk", "run"]
    planted = frame.select(RULE).to_series().to_numpy()
    for condition, label, precision in result.table["condition", "label", "precision"].rows():
        selected = np.concatenate(smtl.evaluate(condition, frame))
        assert (selected != (planted == label)).mean() < 0.002
        assert precision == pytest.approx(0.95, abs=0.02)
    assert result.table["condition"][1].endswith("& y <= 60")
    assert model_of(result).scores.accuracy == pytest.approx(0.95, abs=0.02)


def test_check_gives_each_leaf_its_support_and_precision_with_missing_values():
    frame = steps_of(gait=NOISY).with_columns(
        x=pl.when(pl.col("x") > 0.1).then("x"),
        y=pl.when(pl.col("noise") < 1).then("y"),
        gait=pl.when(pl.col("noise") > -1.5).then("gait"),
    )
    session = smtl.Session(runs=frame)
    leaves = session.run('predict gait on runs from features("*")')
    assert leaves["condition"].str.contains("missing(x)", literal=True).any()
    assert leaves["support"].sum() == len(frame)
    for leaf in leaves.to_dicts():
        selected, right = session.run(
            f"""check {leaf["condition"]},
                gait = "{leaf["label"]}" given ({leaf["condition"]}) & !missing(gait)
                on runs per step"""
        ).to_dicts()
        assert selected["satisfied"] == leaf["support"]
        assert right["p"] == pytest.approx(leaf["precision"])


def test_a_formula_is_predicted_from_the_first_step():
    frame = steps_of(won=(pl.col("x").first().over("episode") > 0.5) & (pl.col("y") > 50))
    session = smtl.Session(runs=frame)
    leaves = session.run('formula wins = F won; predict wins on runs from features("x", "y")')
    assert leaves["label"].to_list() == [False, True]
    assert leaves["support"].sum() == 200
    check = session.run(f"check {leaves['condition'][1]} on runs")
    assert check["satisfied"][0] == leaves["support"][1]
    assert "wins" in leaves["english"][1]


@pytest.mark.parametrize(
    ("script", "examples"),
    [
        ("predict y > 50", 200),
        ("formula f = y > 50; predict f", 200),
        ("template t(c) = y > c; predict t(50)", 200),
        ("predict missing(prev(y))", 200),
        ("value v = F[1,3](y > 90); predict v", 6000),
        ("predict colour", 6000),
        ("predict prev(y > 50)", 6000),
        ('milestones m = {"high": y > 90}; predict m', 6000),
    ],
)
def test_values_go_by_step_and_formulas_by_trace(script, examples):
    text = f"{script} on runs from {{x}}"
    assert predicted(text, runs=steps_of()).table["support"].sum() == examples
    other, total = ("step", 6000) if examples == 200 else ("trace", 200)
    if "predict prev" not in script:  # which is missing at the first step
        assert (
            predicted(f"{text} with per = {other}", runs=steps_of()).table["support"].sum() == total
        )


def test_whole_traces_are_held_out():
    # Each trace has a random label and a fingerprint, which a tree can only learn by heart.
    first = {name: pl.col(name).first().over("episode") for name in ("x", "coin")}
    frame = steps_of(traces=400, fingerprint=first["x"], fate=first["coin"] < 0.5)
    script = "predict fate on runs from {fingerprint} with depth = 30, min_gain = 0"
    result = predicted(script, runs=frame)
    model = model_of(result)
    assert (model.trained.sum(), model.tested.sum()) == (300, 100)
    assert not (model.trained & model.tested).any()
    assert model.scores.confusion.sum() == 100 * STEPS
    assert model.scores.accuracy < 0.65
    assert "may be chance" in result.headline[1]
    assert "constant along each trace: fingerprint" in result.notes[0]
    assert "`per = trace`" in result.notes[1]


def test_noise_earns_no_confidence_and_a_rule_does():
    def beats(seed, label):
        script = "predict fate on runs from {x, y} with min_gain = 0"
        return model_of(
            predicted(script, runs=steps_of(60, seed, fate=label))
        ).scores.beats_baseline

    assert sum(beats(seed, pl.col("coin") < 0.5) for seed in range(20)) <= 2
    assert all(beats(seed, NOISY) for seed in range(3))


def test_test_traces_are_never_learned_from():
    frame = steps_of(gait=NOISY)
    model = model_of(
        predicted("predict gait on runs from {x, y} with test = sample(runs, 30)", runs=frame)
    )
    assert (model.trained.sum(), model.tested.sum(), model.fitted) == (170, 30, 170 * STEPS)
    model = model_of(
        predicted("predict gait on runs where x < 0.5 from {x, y} with test = rest", runs=frame)
    )
    assert model.trained.sum() + model.tested.sum() == 200


def test_a_test_set_is_scored_with_its_own_labels_and_missing_values():
    other = steps_of(seed=1, gait=when(pl.col("x") > 0.9, "fly", RULE)).with_columns(
        y=pl.when(pl.col("noise") < 1).then("y")
    )
    session = smtl.Session(runs=steps_of(gait=RULE), other=other)
    leaves = session.run("predict gait on runs from {x, y} with test = other")
    model = model_of(session.results[-1])
    assert model.labels == ("fly", "rest", "run", "walk")
    assert model.scores.confusion[0].sum() == (other["gait"] == "fly").sum()
    counts = session.run(f"check {', '.join(leaves['condition'])} on other per step")["satisfied"]
    assert counts.to_list() == leaves["test_support"].to_list()
    assert counts.sum() == len(other)


def test_a_file_loaded_twice_is_no_test_set():
    with pytest.raises(smtl.Error, match="both loaded from"):
        predicted(
            "predict action on a from {battery} with test = b",
            a=SAMPLES / "agent.csv",
            b=SAMPLES / "agent.csv",
        )


@pytest.mark.parametrize(
    ("target", "domain", "kept"),
    [
        ("flag", 'features("*")', False),
        ("flag", 'comparisons("*")', False),
        ("flag", 'literals(features("fl*", "x"))', False),
        ("flag", 'features("*", "flag")', True),
        ('case {"on": F[0,2] flag, "off": true}', 'features("*")', False),
        ('case {"on": X flag, "off": X true}', 'features("*")', True),
        ('case {"on": F[1,2] flag, "off": true}', 'features("*")', True),
        ("F[1,2] flag", 'features("*")', True),
        ("F fact", 'features("*")', False),
        ("final(fact)", 'features("*")', False),
    ],
)
def test_wildcards_pass_over_what_gives_the_answer_away(target, domain, kept):
    fact = pl.col("coin").first().over("episode") < 0.5
    late = pl.int_range(pl.len()).over("episode") > 20
    name = "fact" if "fact" in target else "flag"
    frame = steps_of(**{name: (fact if name == "fact" else fact ^ late).cast(pl.Int64)})
    conditions = predicted(f"predict {target} on runs from {domain}", runs=frame).table["condition"]
    assert conditions.str.contains(name).any() == kept


def test_a_column_that_restates_the_target_or_looks_ahead_is_named():
    frame = steps_of(name=pl.col("colour").str.to_uppercase())
    (note,) = predicted('predict colour on runs from features("*")', runs=frame).notes
    assert note.startswith("name alone gives the answer")
    notes = predicted("value v = X(x > 0.5); predict v on r from {X(x > 0.4)}", r=frame).notes
    assert "looks ahead" in notes[0]
    ahead = "value v = X(x > 0.5); predict v on r from {mean[1,1](x) > 0.4}"
    assert "looks ahead" in predicted(ahead, r=frame).notes[0]


@pytest.mark.parametrize(
    "target", ['contains(colour, "red")', 'regex(colour, "^red$")', 'log(colour = "red")']
)
def test_a_test_of_text_or_a_template_is_predicted_for_each_trace(target):
    script = f"template log(p) = p; predict {target} on r from {{x}}"
    assert predicted(script, r=steps_of(200)).table["support"].sum() == 200


def test_domains_take_values_formulas_comparisons_and_exceptions():
    frame = steps_of(fate=pl.col("x") < pl.col("noise"))

    def conditions(domain):
        return predicted(f"predict fate on r from {domain}", r=frame).table["condition"].to_list()

    assert conditions("{x - noise, colour}") == ["x - noise <= 0", "x - noise > 0"]
    assert set(conditions('comparisons("*")')) in (
        {"x < noise", "x >= noise"},
        {"noise < x", "noise >= x"},
    )
    for removed in ("noise", 'features("no*")', "{noise}"):
        assert not any("noise" in c for c in conditions(f'features("*") except {removed}'))


def test_depth_min_gain_and_balanced():
    def leaves(options, label=NOISY):
        return predicted(f"predict g on r from {{x, y}} with {options}", r=steps_of(g=label)).table

    assert len(leaves("depth = 1")) == 2
    assert len(leaves("min_gain = 0")) > 8
    assert leaves("min_gain = 0.9")["condition"].to_list() == ["true"]
    rare = (pl.col("x") > 0.9) & (pl.col("coin") < 0.2)
    assert not leaves("depth = 1", rare)["label"].any()
    assert leaves("depth = 1, balanced = true", rare)["label"].to_list() == [False, True]


def test_a_very_rare_label_earns_a_split():
    leaves = predicted("predict g on r from {x, y}", r=steps_of(g=pl.col("x") > 0.998)).table
    assert leaves["label"].to_list() == [False, True]


def test_each_group_has_its_own_tree():
    side = pl.when(pl.col("episode") == 0).then(2).otherwise(pl.col("episode") % 2)
    fate = pl.when(side == 0).then(pl.col("x") > 0.5).otherwise(pl.col("y") > 49)
    session = smtl.Session(runs=steps_of(side=side, fate=fate))
    leaves = session.run("split runs by side as sides; predict fate on sides from {x, y}")
    assert leaves["group"].to_list() == [0, 0, 1, 1]
    assert [condition[0] for condition in leaves["condition"]] == ["x", "x", "y", "y"]
    assert "no tree for group 2" in session.results[-1].notes[-1]
    session.run("predict fate on sides from {x, y} with test = rest")
    assert session.results[-1].details.models[0].scores.accuracy == pytest.approx(0.5, abs=0.05)
    session.run("predict fate on sides from {x, y} with test = sample(sides, 0.3)")
    assert session.results[-1].details.models[0].scores.accuracy > 0.99


def test_a_large_set_is_sampled_for_fitting_and_counted_in_full(monkeypatch):
    monkeypatch.setattr("smtl.analysis.trees.fitting.MAX_ROWS", 1000)
    result = predicted("predict gait on runs from {x, y}", runs=steps_of(gait=RULE))
    assert result.table["support"].sum() == 6000
    assert result.notes == ("It was fitted to a sample of 1,000 of 4,500 steps.",)


def test_it_repeats_exactly_and_a_seed_changes_the_holdout(robots):
    script = 'predict action on agent from features("*")'
    assert robots.run(script).equals(robots.run(script))
    assert not robots.run(script).equals(robots.run(f"{script} with seed = 1"))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("predict battery / 7 on agent from {distance}", "different values"),
        ("predict action on agent from {1, 2}", "same at every step"),
        ("predict action on agent from {batery}", "did you mean battery"),
        ('predict action on agent from features("act*")', "nothing to ask about"),
        ('predict action on agent from features("*", cuts = 5)', "its own thresholds"),
        ("predict action on sample(agent, 1) from {battery}", "a single trace"),
        ("predict battery / 0 on agent from {distance}", "missing everywhere"),
        ("predict action on agent from {battery} with test = agent", "no trace is left"),
        ("predict action on agent from {battery} with test = random, holdout = 0.1", "not both"),
        ("predict action on agent from {battery} with holdout = 1", "below 1"),
        ("predict action on agent from {battery} with depth = 0", "from 1 to 30"),
        ("predict action on agent from {battery} with min_gain = -1", "min_gain is"),
        ("predict action on agent from {battery} with per = day", '"step" or "trace"'),
    ],
)
def test_bad_input_is_refused(robots, script, message):
    with pytest.raises(smtl.Error, match=message):
        robots.run(script)


def test_the_command_prints_leaves_as_json_and_scores_beside_them():
    script = f'load "{SAMPLES / "agent.csv"}" as a; predict action on a from {{battery}}'
    done = run_smtl("run", "-c", script, "--format", "json")
    printed = json.loads(done.stdout)
    assert printed["statement"] == "predict"
    assert {"condition", "label", "support", "precision", "english"} <= set(printed["rows"][0])
    assert "Always guessing move" in done.stderr


def test_no_leaf_is_empty_among_the_largest_integers():
    frame = steps_of(fate=pl.col("y") > 50)
    frame = frame.with_columns(hash=frame["y"].to_numpy().astype(np.uint64) + np.uint64(2**63))
    leaves = predicted("predict fate on runs from {hash}", runs=frame).table
    assert leaves["support"].min() > 0
    assert leaves["support"].sum() == len(frame)


def test_with_no_holdout_every_trace_is_learned_from_and_none_is_called_unseen(robots):
    (result,) = robots.execute("predict action on agent from {battery} with holdout = 0")
    assert result.details.models[None].trained.all()
    assert result.table["test_precision"].count() == 0
    assert "100 training traces" in result.headline[0]


@pytest.mark.parametrize("leak", ["next_v", "reward", "terminated", "action_prob"])
def test_what_follows_an_action_does_not_predict_it(leak):
    right = pl.col("action") == "right"
    leaks = {
        "next_v": pl.col("v").shift(-1).over("episode"),
        "reward": right * 2.0,
        "terminated": right & (pl.col("step") == 39),
        "action_prob": right * 0.2 + 0.4,
    }
    frame = blind("coin", 0).with_columns(**{leak: leaks[leak]})
    session = smtl.Session(runs=frame)
    table = session.run('predict action on runs from features("*") with min_gain = 0.002')
    assert not table["condition"].str.contains("next_v|reward|terminated|action").any()
    if leak == "reward":
        assert session.run('predict action on runs from features("*", "reward")').height == 2


def test_an_interrupt_is_heard_while_the_tree_grows(robots, monkeypatch):
    released = threading.Event()

    def fit(*_):
        signal.raise_signal(signal.SIGINT)
        released.wait()

    monkeypatch.setattr("sklearn.tree.DecisionTreeClassifier.fit", fit)
    with pytest.raises(KeyboardInterrupt):
        robots.run("predict action on agent from {battery}")
    released.set()


@pytest.mark.parametrize(
    ("kind", "told"), [("coin_late", "logged after the action"), ("sticky", "its own past")]
)
def test_a_tree_that_guesses_a_blind_agents_action_is_not_taken_for_its_policy(kind, told):
    (result,) = smtl.Session(t=blind(kind, 0)).execute("predict action on t from {x, v}")
    assert result.details.models[None].scores.beats_baseline
    assert told in " ".join(result.headline)


def test_a_tree_of_a_real_response_gets_no_such_doubt():
    session = smtl.Session(t=SAMPLES / "agent.csv")
    (result,) = session.execute("predict action on t from {battery, obstacle}")
    assert len(result.headline) == 1

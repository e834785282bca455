"""Real files, and the answers that their sources publish or that were counted apart from smtl."""

import csv
import re

import pytest

import smtl
from tests.support import public_data
from tests.traces.support import along, contents


def opened(relative, options=""):
    session = smtl.Session()
    session.folder = public_data(".")
    session.run(f'load "{relative}" as log {options}')
    return session


def counts(session, formulas, on="log"):
    return session.run(f"check {formulas} on {on}")["satisfied"].to_list()


def traces(session):
    return session.sets["log"].traces


@pytest.mark.parametrize(
    ("relative", "size"),
    [
        ("rl-episodes/deepracer/discrete/*-iteration.csv.gz", (540, 39_392)),
        ("rl-episodes/deepracer/continuous/*.csv.gz", (40, 397 + 1149)),
        ("rl-episodes/deepracer/discrete/TrainingMetrics.json.gz", (541, 541 + 59)),
        ("rl-episodes/agilerl-cartpole/cartpole_v1.1.0.h5", (1582, 99_866)),
        ("rl-episodes/agilerl-cartpole/cartpole_random_v1.1.0.h5", (4512, 99_999)),
        ("rl-episodes/minari-door-human", (25, 6729 + 25)),
        ("rl-episodes/minari-door-human/data/main_data.hdf5", (25, 6729 + 25)),
        ("rl-episodes/imitation-cartpole/final.npz", (57, 27_021)),
        ("rl-episodes/coach-acrobot/acrobot_dataset.csv.gz", (30, 9834)),
        ("sc2/authors-format/tvt_features.csv", (2, 30)),
        ("sc2/authors-format/all-traces.tar.gz", (2, 30)),
        ("event-logs/sepsis/sepsis_events.csv", (1050, 15_214)),
        ("event-logs/minerful-university/uniexamplelog.xes.gz", (2000, 11_403)),
        ("event-logs/pm4py/roadtraffic100traces.xes", (100, 390)),
        ("event-logs/pm4py/roadtraffic100traces.csv", (100, 390)),
        ("event-logs/pm4py/receipt.parquet", (1434, 8577)),
        ("spec-mining/texada/dining_philosophers_log.txt", (5, 1088)),
        ("spec-mining/texada/StackAr_texada.txt", (87, 8212)),
        ("spec-mining/texada/abc.txt", (20, 5000)),
        ("conformance/r2u2/SACLaunchData.csv", (1, 1453)),
        ("llm-agents/swe-action-categories/openhands/*.csv", (40, 1108)),
        ("llm-agents/swe-action-categories/autocoderover/*.csv", (40, 218)),
    ],
)
def test_loads_with_no_options(relative, size):
    loaded = traces(opened(relative))
    assert (len(loaded), loaded.steps) == size


def test_deepracer():
    session = opened("rl-episodes/deepracer/discrete/*-iteration.csv.gz")
    ends = "F episode_status = lap_complete, final(episode_status) = off_track"
    assert counts(session, ends) == [42, 498]
    session.run("let laps = log where F episode_status = lap_complete")
    session.run("value time = final(tstamp) - initial(tstamp)")
    fastest = "episode = 385 & length() = 184 & abs(time - 12.212) < 0.0005"
    assert counts(session, f"{fastest}, time < 12.2125", on="laps") == [1, 1]


def test_deepracer_vector_actions():
    session = opened("rl-episodes/deepracer/continuous/*.csv.gz")
    assert counts(session, "G(abs(action_0 - steer) < 1e-9 & action_1 = throttle)") == [40]


@pytest.mark.parametrize(
    ("name", "lengths", "terminated"),
    [("cartpole", (8, 199), 1582 - 134), ("cartpole_random", (8, 121), 4512 - 1)],
)
def test_cartpole(name, lengths, terminated):
    session = opened(f"rl-episodes/agilerl-cartpole/{name}_v1.1.0.h5")
    assert (traces(session).lengths.min(), traces(session).lengths.max()) == lengths
    assert counts(session, "F terminated") == [terminated]


def test_minari_door():
    session = opened("rl-episodes/minari-door-human")
    assert counts(session, "F truncated, F reward > 9, missing(final(action_0))") == [25] * 3
    table = session.run("check F info.success on log per trace").filter("holds")
    assert [int(trace) for trace in table["trace"]] == [8, 11, 16, 18, 19, 22, 23, 24]


def test_imitation_pairs_each_action_with_the_state_before_it():
    session = opened(
        "rl-episodes/imitation-cartpole/final.npz",
        'with rename = {observation = "x, v, angle, spin"}',
    )
    # A push to the right speeds the cart up.
    physics = "G((action = 1 -> X v > prev(v)) & (action = 0 -> X v < prev(v)))"
    assert counts(session, f"{physics}, length() = 501") == [57, 15]


def test_acrobot():
    session = opened("rl-episodes/coach-acrobot/acrobot_dataset.csv.gz")
    assert counts(session, "F reward = 0, length() = 501, missing(final(action))") == [17, 13, 30]


def test_the_authors_archive_equals_their_csv():
    archive = traces(opened("sc2/authors-format/all-traces.tar.gz"))
    table = traces(opened("sc2/authors-format/tvt_features.csv"))
    assert contents(archive) == contents(table) | {"file": along(archive, "file")}
    assert along(archive, "IsBetween_Wall_Army_Base")[0][:5:4] == [None, True]


SCARLET = {
    "rq1/f-01": "G !p",
    "rq1/f-02": "G(q -> G !p)",
    "rq1/f-04": "F r | F p | F q",
    "rq1/f-05": "G !p | F(p & F q)",
    "rq1/f-08": "G(q -> G p)",
    "rq2/f-02": "F a & F b",
    "rq2/f-03": "F a & F b & F c",
    "rq2/f-06": "F(a & F b)",
    "rq2/f-07": "F(a & F(b & F c))",
    "rq2/f-09": "F(a & F(b & F(c & F(d & F e))))",
}
SAMPLES2LTL = {
    "abscence-0007": "G !x0",
    "abscence-0022": "F x1 -> (!x0 U x1)",
    "abscence-0037": "G(x1 -> G !x0)",
    "existence-0009": "G !x0 | F(x0 & F x1)",
    "existence-0023": "F x0",
    "existence-0034": "G(x0 & (!x1 -> (!x1 U (x2 & !x1))))",
    "universality-0008": "G x0",
    "universality-0023": "F x1 -> (x0 U x1)",
    "universality-0037": "G(x1 -> G x0)",
}


@pytest.mark.parametrize("name", SCARLET)
def test_scarlet(name):
    session = opened(f"ltl-learning/scarlet/{name}-*.trace")
    assert counts(session, f"positive, positive <-> ({SCARLET[name]})") == [100, 200]


@pytest.mark.parametrize("name", SAMPLES2LTL)
def test_samples2ltl(name):
    wrong = f"true, !(positive <-> ({SAMPLES2LTL[name]}))"
    total, flipped = (247, 12) if name == "existence-0034" else (300, 15)
    for folder, errors in (("perfect", 0), ("misclass-5", flipped)):
        session = opened(f"ltl-learning/samples2ltl/{folder}/{name}.trace")
        assert counts(session, wrong) == [total, errors]


def test_sepsis():
    session = opened("event-logs/sepsis/sepsis_events.csv")
    first = 'Activity = "ER Registration"'
    named_na = '`Case ID` = "NA" & length() = 24'
    formulas = f"{first} & F Activity = Leucocytes, {first}, {named_na}"
    assert counts(session, formulas) == [957, 995, 1]


@pytest.mark.parametrize("options", ["", 'with step = "Complete Timestamp"'])
def test_sepsis_responses(options):
    table = opened("event-logs/sepsis/sepsis_events.csv", options).run(
        """infer F a & G(a -> X F b) for a in features("Activity"), b in features("Activity")
           on log having p >= 0.8 top all"""
    )
    found = {(named(a), named(b)): n for a, b, n in table.select("a", "b", "satisfied").rows()}
    assert found == {
        ("ER Registration", "Leucocytes"): 1008,
        ("ER Registration", "CRP"): 1004,
        ("ER Registration", "LacticAcid"): 858,
        ("ER Registration", "ER Triage"): 1044,
        ("ER Registration", "ER Sepsis Triage"): 1042,
        ("ER Triage", "Leucocytes"): 989,
        ("ER Triage", "CRP"): 983,
        ("ER Triage", "ER Sepsis Triage"): 1029,
        ("ER Sepsis Triage", "Leucocytes"): 945,
        ("ER Sepsis Triage", "CRP"): 943,
    }


def named(atom):
    return atom.partition(" = ")[2].strip('"')


# With `a` the activation and `b` the target.
DECLARE = {
    "Init": "b",
    "AtMost1": "G(b -> !X F b)",
    "AtMost2": "!F(b & X F(b & X F b))",
    "RespondedExistence": "F a -> F b",
    "Precedence": "G(a -> Y O b)",
    "AlternateResponse": "G(a -> X(!a U b))",
    "AlternatePrecedence": "G(a -> Y(!a S b))",
    "NotResponse": "G(a -> !X F b)",
    "NotPrecedence": "G(a -> !Y O b)",
    "NotChainResponse": "G(a -> !X b)",
    "NotChainPrecedence": "G(a -> !Y b)",
}


def test_minerful_constraints():
    session = opened("event-logs/minerful-university/uniexamplelog.xes.gz")
    for name, formula in DECLARE.items():
        session.run(f"template {name}(a, b) = {formula}")
    answers = public_data("event-logs/minerful-university/uni-declarative-specification.csv")
    rows = list(csv.DictReader(answers.read_text().splitlines(), delimiter=";", quotechar="'"))
    assert len(rows) == 43
    for row in rows:
        a = f'activity = "{row["Activation"]}"' if row["Activation"] else "true"
        constraint = f'{row["Template"]}({a}, activity = "{row["Target"]}")'
        shares = session.run(f"check F({a}) & {constraint}, {constraint} given F({a}) on log")["p"]
        published = [float(row["Trace support"]), float(row["Trace confidence"])]
        assert shares.to_list() == pytest.approx(published, abs=0.001), row["Constraint"]


def test_xes_and_csv_give_the_same_events():
    xes = traces(opened("event-logs/pm4py/roadtraffic100traces.xes"))
    table = traces(opened("event-logs/pm4py/roadtraffic100traces.csv"))
    assert along(xes, "activity") == along(table, "concept:name")
    for name in ("case:concept:name", "time:timestamp", "amount"):
        assert along(xes, name) == along(table, name)


TEXADA = {
    "alternating": ("(!y W x) & G((x -> X(!x U y)) & (y -> X(!y W x)))", "a", "b"),
    "causefirst": ("(!y W x) & G(x -> X F y)", "a", "b"),
    "multieffect": ("(!y W x) & G(x -> X(!x U y))", "a", "b"),
    "onecause": ("G(x -> X(!x U y))", "a", "b"),
    "response": ("G(x -> X F y)", "a", "b e0 e1 e2 e3 e5 e6 e7 e8"),
    "always-followed-by": ("G(x -> X F y)", "b", "c"),
    "always-precedes": ("F y -> (!y U x)", "a", "e"),
    "immediately-followed-by": ("G(x -> X y)", "b", "c"),
}


@pytest.mark.parametrize("name", TEXADA)
def test_texada(name):
    template, x, ys = TEXADA[name]
    table = opened(f"spec-mining/texada/{name}/trace.txt").run(
        f"""infer {template} for x in features("event"), y in features("event")
            on log having p = 1 top all"""
    )
    found = {(named(x), named(y)) for x, y in table.select("x", "y").rows()}
    assert found == {(x, y) for y in ys.split()}


def test_texada_three_events():
    table = opened("spec-mining/texada/abc.txt").run(
        """let events = features("event");
           infer (!(y | z) W x)
                 & G((x -> X((!x U z) & (!z U y))) & (y -> X F z) & (z -> X(!(y | z) W x)))
           for x in events, y in events, z in events on log having p = 1 top all"""
    )
    assert len(table) == 1


def test_dining_philosophers():
    session = opened("spec-mining/texada/dining_philosophers_log.txt")
    pairs = [(i, j) for i in range(5) for j in range(i + 1, 5)]
    together = ", ".join(f"`{i} is EATING` & `{j} is EATING`" for i, j in pairs)
    steps = dict(zip(pairs, counts(session, together, on="log per step"), strict=True))
    apart = {(0, 2): 37, (0, 3): 35, (1, 3): 22, (1, 4): 39, (2, 4): 27}
    assert steps == dict.fromkeys(pairs, 0) | apart


R2U2 = {
    "test0006": ["G[5,10] a0"],
    "test0010": ["a0 U[0,2] a1"],
    "test0015": ["!a1 & a0"],
    "test0031": ["G[0,2] a1"],
    "test0034": ["a1 & F[5,10] a0"],
    "test0037": ["H[5,8] a0"],
    "test0038": ["a0 S[0,2] a1"],
    "test0039": ["H[0,2] a1"],
    "test0040": ["a1 & O[5,7] a0"],
    "ft_long_trace": ["F[0,3] a0", "F[2,4] a1", "G[1,2] a1", "G[4,7] a0"],
}


@pytest.mark.parametrize("name", R2U2)
def test_r2u2(name):
    is_long = name == "ft_long_trace"
    signal = traces(opened(f"conformance/r2u2/{'long_trace' if is_long else 'input0053'}.csv"))
    log = public_data(f"conformance/r2u2/{name}{'' if is_long else '_input0053'}.log").read_text()
    for number, formula in enumerate(R2U2[name]):
        published = []  # a verdict covers the steps since the one before
        for step, verdict in re.findall(rf"^{number}:(\d+),([TF])", log, re.MULTILINE):
            published += [verdict == "T"] * (int(step) + 1 - len(published))
        shared = min(len(published), signal.steps)
        assert shared > signal.steps / 2
        assert smtl.evaluate(formula, signal)[0][:shared].tolist() == published[:shared]


@pytest.fixture(scope="module")
def tau():
    session = opened("llm-agents/tau-bench/gpt-4o-airline.json.gz")
    session.run("let won = log where reward = 1; let lost = log except won")
    return session


def test_tau_bench(tau):
    tools = ("book_reservation", "update_reservation_flights", "transfer_to_human_agents")
    formulas = ", ".join(["true", *(f"F tool = {tool}" for tool in tools), "F error"])
    assert counts(tau, formulas, on="won") == [84, 1, 17, 35, 9]
    assert counts(tau, formulas, on="lost") == [116, 23, 41, 13, 27]
    assert counts(tau, "G missing(tool)") == [18]
    calls = "!missing(tool)"
    assert counts(tau, f"{calls}, error", on="log per step") == [1164, 73]


def test_tau_bench_pass_rates(tau):
    table = tau.run("split log by task_id as tasks; check reward = 1 on tasks")
    chance, found = [1.0] * 50, []
    for k in range(4):
        chance = [
            c * (won - k) / (4 - k) for c, won in zip(chance, table["satisfied"], strict=True)
        ]
        found.append(round(sum(chance) / 50, 3))
    assert found == [0.420, 0.273, 0.220, 0.200]


def test_tau_bench_transfer_is_a_matter_of_the_task(tau):
    question = 'infer F tool = T for T in {"transfer_to_human_agents"} on won against lost top all'
    pooled = tau.run(question).row(0, named=True)
    assert (pooled["satisfied"], pooled["total"], pooled["q"]) == (35, 84, pytest.approx(13 / 116))
    assert pooled["p_value"] < 0.01
    within = tau.run(f"{question} with within = task_id").row(0, named=True)
    assert within["p_value"] > 0.2
    assert within["caveat"] == "chance"


@pytest.mark.parametrize(("agent", "labels"), [("openhands", "codeact"), ("autocoderover", "acr")])
def test_coding_agents_with_labels(agent, labels):
    folder = "llm-agents/swe-action-categories"
    session = opened(f"{folder}/{agent}/*.csv", f'with labels = "{folder}/{labels}_iterations.csv"')
    assert counts(session, "is_resolved, !is_resolved") == [10, 30]
    if agent == "openhands":
        assert counts(session, "n_iterations != length()") == [39]


def test_spans_of_five_frameworks():
    session = opened("llm-agents/otel-any-agent/*.json")
    order = "operation = invoke_agent & F(tool = get_current_time & F tool = write_file)"
    assert counts(session, f"true, {order}, length() in {{6, 7, 8}}") == [5, 5, 5]

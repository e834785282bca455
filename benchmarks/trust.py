"""How often a search finds something in nothing, and how often it finds what is there.

python -m benchmarks.trust [blind] [further] [everyday] [halves] [zoo] [power]
"""

import logging
import sys
from collections import Counter

import numpy as np
import polars as pl

import smtl
from tests.analysis import planted
from tests.support import DATA
from tests.zoo import logs
from tests.zoo import zoo as recorded
from tests.zoo.blind import FURTHER_KINDS, KINDS, LATER_KINDS
from tests.zoo.blind import blind as blind_agent
from tests.zoo.truth import READS, columns_in, logged_late, responses

SPLITS, SEEDS = 200, 100
RANDOM_CARTPOLE = DATA / "rl-episodes/agilerl-cartpole/cartpole_random_v1.1.0.h5"
PAPER_CLUSTERS = 'cluster a by sgt(features("action")), counts(features("observation_*")) as groups'
AGAINST_HALF = {
    "against the other half": "strategies on a against b with seed = {seed}",
    "against `shifted`": "strategies on a with seed = {seed}",
    "after the paper's `cluster`, against the other half": "strategies on groups against b",
    "after the paper's `cluster`, against `shifted`": "strategies on groups",
    "the same by the paper's method": 'strategies on groups against b with method = "paper"',
}


def results(session, script):
    """The last statement's result, after its preface if it has one."""
    *_, result = session.execute(script)
    return [each for each in (result.preface, result) if each]


def with_winners(frame, seed):
    """The best 30% of the episodes win: by staying near x = 0, or by matching the noise."""
    is_right = (
        pl.col("action") > 0 if frame["action"].dtype.is_float() else pl.col("action") == "right"
    )
    merit = -pl.col("x").abs() if seed % 2 else is_right == (pl.col("noise") > 0)
    frame = frame.with_columns(won=merit.mean().over("episode"))
    return frame.with_columns(pl.col("won") >= pl.col("won").quantile(0.7))


def claims(session, subject, baseline):
    """Whether `strategies` and `chains` claim a response."""
    tactics = results(session, f"strategies on {subject} {baseline}")
    (plan,) = results(session, f"chains on {subject} {baseline}")
    return (
        any(len(responses(r.table)) or "goal" in r.table["role"] for r in tactics),
        bool(len(plan.table)) or any("Its plan" in line for line in plan.headline),
    )


def blind(kinds=KINDS + LATER_KINDS):
    """Half of the winners face the losers, and the others their own shifted copies."""
    cases = "all", "all, clustered", "winners", "winners, clustered"
    print(f"| Seeds of {SEEDS} with a response, `strategies` / `chains` | {' | '.join(cases)} |")
    for kind in kinds:
        found = np.zeros((len(cases), 2), int)
        for seed in range(SEEDS):
            frame = blind_agent(kind, seed)
            session = smtl.Session(all=frame, rated=with_winners(frame, seed))
            session.run("let winners = rated where won; let losers = rated where !won")
            faced = "against losers" if seed // 2 % 2 and len(session.sets["losers"].traces) else ""
            for row, (subject, baseline) in enumerate([("all", ""), ("winners", faced)]):
                found[2 * row] += (claimed := claims(session, subject, baseline))
                session.run(f"cluster {subject} as groups{row}")
                if len(session.sets[f"groups{row}"].keys) > 1:
                    claimed = claims(session, f"groups{row}", baseline)
                found[2 * row + 1] += claimed
        print(f"| {kind} | {' | '.join(f'{a} / {b}' for a, b in found)} |", flush=True)


def further():
    blind(FURTHER_KINDS)


def everyday():
    """Logs whose layout ties a column to the action of a blind agent."""
    for episode in [*logs.BLIND, logs.reseeded]:
        sessions = (smtl.Session(x=logs.log_of(episode, seed=seed)) for seed in range(SEEDS))
        found = sum(len(responses(session.run("strategies on x"))) > 0 for session in sessions)
        print(f"{episode.__name__}: a response in {found} of {SEEDS} seeds", flush=True)


def halves():
    """Any row at all counts."""
    episodes, found = smtl.load(RANDOM_CARTPOLE), Counter()
    for seed in range(SPLITS):
        session = smtl.Session(all=episodes)
        session.run(f"let a = sample(all, 0.5, seed = {seed}); let b = all except a")
        session.run(PAPER_CLUSTERS)
        for label, script in AGAINST_HALF.items():
            found[label] += any(len(r.table) for r in results(session, script.format(seed=seed)))
    for label in AGAINST_HALF:
        print(f"random CartPole, {label}: something in {found[label]} of {SPLITS} splits")


def zoo():
    """The columns that the responses name, and if a late log gives the same policies."""
    for name in (agent + slips for agent in READS for slips in ("", "_eps")):
        cells, whole = [], pl.read_parquet(recorded(name))
        for episodes in (20, 200):
            frame = whole.filter(pl.col("episode") < episodes)
            (result,) = results(session := smtl.Session(x=frame), "strategies on x")
            rows = responses(result.table)
            named = columns_in(rows["feature"], session.sets["x"].traces)
            unread = named - READS[name.removesuffix("_eps")]
            cells.append(", ".join(sorted(named)) or result.headline[-1][:19])
            cells[-1] += f" (**unread: {', '.join(unread)}**)" * bool(unread)
        late = smtl.Session(x=smtl.load(logged_late(frame), observed="after")).run(
            "strategies on x"
        )
        usual, again = (
            {(row["columns"], row["action"]) for row in policies(table).iter_rows(named=True)}
            for table in (rows, late)
        )
        print(
            f"| {name} | {' | '.join(cells)} | {len(usual & again)} of {len(usual)} |", flush=True
        )


def policies(table):
    rows = responses(table).filter(pl.col("role") != "condition")
    return rows.with_columns(columns=pl.col("feature").str.extract(r"(\w+)"))


def power():
    """60 literals, 28 actions and the template's 60 pairs of d and r: 100,800 candidates."""
    columns, first = planted.names(30, 28), 0
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        agent, baseline = (
            planted.brief(rng, planted.noise(rng, 500, 30, 28, (60, 250)), 30) for _ in "ab"
        )
        condition, action = rng.integers(30), rng.integers(28)
        planted.plant(rng, agent, 0.3, condition, 30 + action)
        session = planted.session_of(columns, agent=agent, baseline=baseline)
        search = (
            "infer condition_action for C in literals(conds), A in acts on agent against baseline"
        )
        row = session.run(f"{search} with seed = {seed}").row(0, named=True)
        first += (row["C"], row["A"]) == (f"c{condition}", f"a{action}") and row["p_value"] < 0.01
    print(f"the planted tactic is first, with p_value below 0.01, in {first} of {SEEDS} seeds")


if __name__ == "__main__":
    logging.getLogger("smtl").setLevel(logging.ERROR)
    for part in (blind, further, everyday, halves, zoo, power):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()

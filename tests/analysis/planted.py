"""Traces whose truth is known: noise, with or without a tactic in it."""

import numpy as np

import smtl
from benchmarks import paper_search

PRELUDE = 'import "std/strategy"; let conds = features("c*"); let acts = features("a*");'


def names(conditions, actions):
    return [f"c{i}" for i in range(conditions)] + [f"a{i}" for i in range(actions)]


def noise(rng, count, conditions=4, actions=3, lengths=(20, 60)):
    """Conditions change slowly and actions quickly, and neither has to do with the other."""
    flips = np.r_[np.full(conditions, 1 / 15), np.full(actions, 1 / 3)]
    matrices = []
    for length in rng.integers(*lengths, count):
        changes = rng.random((length, len(flips))) < flips
        changes[0] = rng.random(len(flips)) < 0.5
        matrices.append(np.logical_xor.accumulate(changes, axis=0))
    return matrices


def plant(rng, matrices, share, condition, action, duration=21):
    """In this share of the traces, once, the action follows the condition for `duration` steps."""
    for i in rng.permutation(len(matrices))[: round(share * len(matrices))]:
        start = rng.integers(len(matrices[i]) - duration)
        matrices[i][start, condition] = True
        matrices[i][start + 1 : start + 1 + duration, action] = True
    return matrices


def brief(rng, matrices, conditions, rate=0.02):
    """Makes the conditions events, which hold for a step now and then."""
    for matrix in matrices:
        matrix[:, :conditions] = rng.random((len(matrix), conditions)) < rate
    return matrices


def session_of(columns, **sets):
    session = smtl.Session(
        **{name: smtl.Traces.from_arrays(m, columns) for name, m in sets.items()}
    )
    session.run(PRELUDE)
    return session


def frame_with_actions(traces, draw):
    """The same traces, with `draw(count)` in place of the column `action` where it has a value."""
    frame = traces.to_frame()
    known = frame["action"].is_not_null().arg_true()
    return frame.with_columns(frame["action"].clone().scatter(known, draw(len(known))))


def assert_counts_match(session, traces, tactics, goals):
    """`infer` gives each candidate of the paper's search the count that `paper_search` gave it."""
    literals = [f"{sign}c{i}" for sign in ("", "!") for i in range(paper_search.CONDITIONS)]
    domains = {"C": literals, "goal": literals, "A": paper_search.NAMES[paper_search.CONDITIONS :]}
    domains |= {"d": paper_search.DURATIONS, "r": [tenth / 10 for tenth in paper_search.TENTHS]}
    for template, axes, expected in [
        ("condition_action", ["C", "A", "d", "r"], tactics),
        ("action_goal", ["goal", "A", "r"], goals),
    ]:
        bindings = f"{axes[0]} in literals(conds), A in acts"
        table = session.run(f"infer {template} for {bindings} on {traces} top all")
        places = [
            table[axis]
            .replace_strict({v: i for i, v in enumerate(domains[axis])}, return_dtype=int)
            .to_numpy()
            for axis in axes
        ]
        assert len(table) == expected.size
        assert (table["satisfied"].to_numpy() == expected[tuple(places)]).all()

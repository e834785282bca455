"""Whether a rule's condition tells anything about when its action comes."""

from collections.abc import Sequence
from math import prod
from statistics import NormalDist

import numpy as np
import polars as pl

from smtl.analysis import scores
from smtl.analysis.guards.chance import SIGNIFICANCE
from smtl.analysis.responses import Response
from smtl.analysis.scores import Floats
from smtl.analysis.targets import Target
from smtl.engine.grid import Grid
from smtl.engine.search import Search
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

BATCH_TALLIES = 1 << 23


def pairs_of(target: Target) -> int:
    """The pairs of condition and action that a search tries."""
    return prod(len(v) for name, v in target.grid.domains.items() if name not in target.numeric)


def critical_z(tests: int) -> float:
    """One-sided, for one among this many."""
    return -NormalDist().inv_cdf(SIGNIFICANCE / tests)


def critical_t(tests: int, freedom: Floats) -> Floats:
    return _student(critical_z(tests), freedom)


def may_beat_shifted(rows: pl.DataFrame, target: Target) -> Mask:
    """A first look, from the counts of a search. Like `against_shifted`, it ignores the pairing."""
    total = rows["total"].to_numpy()
    shifted = rows["q_shifted"].to_numpy() * total
    return scores.z_score(rows["satisfied"].to_numpy(), total, shifted, total) > critical_z(
        pairs_of(target)
    )


def against_shifted(
    target: Target,
    response: Response,
    candidates: Indices,
    sets: tuple[Traces, Traces],
    schema: Schema,
) -> tuple[Floats, Mask]:
    """Each candidate's share of the second set, and whether its share of the first is higher.

    Rotation cuts a long run of an action in two, whatever the condition. So the shares are compared
    among the traces that have the habit: those in which the run occurs at all.
    """
    search = Search([target.query, response.habit], sets, target.listed(candidates), schema)
    is_ours = np.arange(sum(map(len, sets))) < len(sets[0])
    (hits, shifted_hits), (habits, shifted_habits) = search.counts(np.array([is_ours, ~is_ours]))
    z = scores.z_score(hits, habits, shifted_hits, shifted_habits)
    return shifted_hits / len(sets[1]), z > critical_z(pairs_of(target))


def never_change(conditions: Sequence[n.Expr], traces: Traces, schema: Schema) -> Mask:
    """Which are constant along each trace. No rotation can part such a one from an action."""
    condition = n.Parameter("C")
    changes = n.And((n.Window("F", condition), n.Window("F", n.Not(condition))))
    search = Search([changes], [traces], Grid({"C": conditions}), schema)
    return search.counts(np.ones((1, len(traces)), bool))[0, 0] == 0


def pooled(
    target: Target, response: Response, candidates: Indices, traces: Traces, schema: Schema
) -> tuple[Floats, Floats, Mask]:
    """The action's share of steps with and without the condition, and if the first is higher."""
    action, known = response.action, n.Or((response.action, n.Not(response.action)))
    unprompted = n.And((n.Not(response.prompted), response.promptable))
    formulas = [
        n.And((steps, counted))
        for steps in (response.prompted, unprompted)
        for counted in (action, known)
    ]
    batch = max(1, BATCH_TALLIES // (len(formulas) * len(traces)))
    parts = [
        _difference(
            Search(formulas, [traces], target.listed(part), schema, per_step=True).tallies()
        )
        for part in np.split(candidates, range(batch, len(candidates), batch))
    ]
    when, otherwise, z, freedom = np.concatenate(parts, axis=1)
    return when, otherwise, z > critical_t(pairs_of(target), freedom)


def _difference(tallies: Indices) -> Floats:
    """The variance takes traces as the independent units."""
    hits, steps, other_hits, other_steps = tallies
    total, other_total = steps.sum(axis=1), other_steps.sum(axis=1)
    when = scores.share(hits.sum(axis=1), total)
    otherwise = scores.share(other_hits.sum(axis=1), other_total)
    with np.errstate(invalid="ignore", divide="ignore"):
        pull = (hits - when[:, None] * steps) / total[:, None]
        pull -= (other_hits - otherwise[:, None] * other_steps) / other_total[:, None]
        # A few steps that happen to agree would otherwise seem to have no variance at all.
        overall = (when * total + otherwise * other_total) / (total + other_total)
        least = overall * (1 - overall) * (1 / total + 1 / other_total)
        z = (when - otherwise) / np.sqrt(np.maximum((pull**2).sum(axis=1), least))
    freedom = np.minimum((steps > 0).sum(axis=1), (other_steps > 0).sum(axis=1)) - 1
    return np.array([when, otherwise, z, freedom])


def _student(z: float, freedom: Floats) -> Floats:
    """Student's t with the same tail as `z`, by Wallace's formula; scipy is slow to import."""
    with np.errstate(all="ignore"):
        widened = z * (8 * freedom + 3) / (8 * freedom + 1)
        return np.where(freedom > 0, np.sqrt(freedom * np.expm1(widened**2 / freedom)), np.inf)

"""Shows each thing once: drops the tactics that another says as well, or more simply."""

from collections.abc import Callable

import numpy as np
import polars as pl

from smtl.analysis.own_past import Signals
from smtl.analysis.search.tactics import IS_HABIT, IS_POLICY

ALIKE = 0.95  # of the places where either holds, and of those where either does not
NEARLY_AS_GOOD = 0.95  # of the best twin's worth, for a simpler one to stand for it
LATER_BY = 1.5  # a lasting condition tells of later steps too, so a delay must tell this much more
MOST_COMPARED, MOST_NAMED = 150, 3  # rows of a section; twins of a row

_ROLE, _INFORMATION = pl.col("role"), pl.col("information")


def once_each(rows: pl.DataFrame, where: Callable[[pl.DataFrame], Signals]) -> pl.DataFrame:
    """Policies first, by how much they tell about the action; then the others, by their score.

    `where` gives the steps, or the traces, at which each of some rows holds.
    """
    at_once = _INFORMATION.filter(_ROLE == "policy").max().over("columns", "action").fill_null(0)
    is_echo = (_ROLE == "delay") & (LATER_BY * at_once >= _INFORMATION)
    # What it does where a condition holds says what it avoids there, and elsewhere.
    has_policy = (_ROLE == "policy").any()
    is_mirror = has_policy.over("feature") | has_policy.over("columns", "action")
    rows = rows.filter(~is_echo, ~(IS_POLICY & (_ROLE == "avoidance") & is_mirror))
    worth = pl.when(IS_POLICY).then(_INFORMATION).otherwise("merit")
    rows = rows.with_columns(worth=worth, twins=pl.lit(None, pl.String))
    sections = [
        rows.filter(IS_POLICY).sort("worth", descending=True, maintain_order=True),
        rows.filter(~IS_POLICY, ~IS_HABIT, _ROLE != "feature"),
        rows.filter(_ROLE == "feature"),
    ]
    parts = [rows.filter(IS_HABIT)]
    for section in filter(len, sections):
        head = section.head(MOST_COMPARED)
        parts += [_without_twins(head, where(head)), section[MOST_COMPARED:]]
    order = pl.when(IS_POLICY).then(np.inf).otherwise("merit")
    return pl.concat(parts).sort(order, descending=True, maintain_order=True)


def _without_twins(rows: pl.DataFrame, holds: Signals) -> pl.DataFrame:
    """Of `rows`, best first, one for each set of twins, with the others' features in `twins`.

    `holds` has a line of 0 and 1 for each row. Twins have the same role and action.
    """
    both, sizes = holds @ holds.T, holds.sum(axis=1)
    either, total = sizes[:, None] + sizes - both, holds.shape[1]
    kinds = rows.select(pl.struct("role", "action").rank("dense")).to_series().to_numpy()
    alike = (both >= ALIKE * either) & (total - either >= ALIKE * (total - both))
    alike = (alike & (both > 0) & (kinds[:, None] == kinds)) | np.eye(len(rows), dtype=bool)
    worth, size = rows["worth"].to_numpy(), rows["size"].to_numpy()
    features, columns = rows["feature"].to_list(), rows["columns"].to_list()
    left, kept, named = np.ones(len(rows), bool), [], []
    while left.any():
        twins = np.flatnonzero(alike[left.argmax()] & left)
        good = twins[worth[twins] >= NEARLY_AS_GOOD * worth[twins[0]]]
        kept.append(simplest := int(good[size[good].argmin()]))
        # Another threshold on the same column is not worth naming.
        others = {columns[i]: features[i] for i in twins[::-1] if columns[i] != columns[simplest]}
        named.append("; ".join(list(others.values())[::-1][:MOST_NAMED]) or None)
        left[twins] = False
    return rows[kept].with_columns(twins=pl.Series(named, dtype=pl.String))

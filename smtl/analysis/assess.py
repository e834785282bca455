"""The one pipeline: counts what a search proposes, and puts it before each guard."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from smtl.analysis.comparison import Comparison
from smtl.analysis.counting import Census, Columns, Counted, Inquiry
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.formula_texts import formulas_and_english
from smtl.analysis.groups import group_column
from smtl.analysis.guards import GUARDS
from smtl.analysis.guards.guard import Ruling
from smtl.analysis.max_t import MaxT
from smtl.semantics.roles import Roles
from smtl.traces.columns import Indices, Mask

COUNT_COLUMNS = ("satisfied", "total", "p", "q", "kl", "score")
GUARD_COLUMNS = ("caveat", *(name for guard in GUARDS for name in guard.columns), "unchecked")
HOLDOUT_COLUMNS = ("p_holdout", "q_holdout")
RESULT_COLUMNS = tuple(
    dict.fromkeys(
        [
            *("group", "formula", *COUNT_COLUMNS, "english", "p_value", "caveat", "triggered"),
            *("q_shifted", "when", "otherwise", "p_low", "p_high", "q_low", "q_high"),
            *("p_within", "q_within", *HOLDOUT_COLUMNS, "p_triggered", *GUARD_COLUMNS),
        ]
    )
)
_GROUPS_AT_ONCE = 64  # each is counted for the candidates of all, so more would waste work


def assess(candidates: Candidates, comparison: Comparison, roles: Roles) -> Findings:
    """A row for each candidate, with its figures, its English and its caveat."""
    table = examined(candidates, comparison, roles).hstack(worded(candidates, comparison, roles))
    keys = [contrast.key for contrast in comparison.contrasts]
    table.insert_column(0, group_column(keys, candidates.rows["group"].to_numpy()))
    is_tested = (candidates.test or MaxT(comparison, on_holdout=True)).is_active
    table = pl.DataFrame([table[name] for name in RESULT_COLUMNS if name in table])
    return Findings(
        table, candidates, comparison, roles, comparison.design.permutations * is_tested
    )


def examined(candidates: Candidates, comparison: Comparison, roles: Roles) -> pl.DataFrame:
    """The figures and caveats alone, for a search that has yet to choose among its rows."""
    test = candidates.test or MaxT(comparison, on_holdout=True)
    inquiry, size = Inquiry(comparison, roles, test, candidates.per_step), len(candidates.rows)
    peeked = np.zeros(size, bool) if candidates.peeked is None else candidates.peeked
    parts: dict[str, list[tuple[Indices, np.ndarray]]] = defaultdict(list)
    # All are counted before any is judged, as a test on the holdout has to see them all.
    for rows, counted in list(_counted(candidates, inquiry)):
        for name, values in _judged(counted, peeked[rows]).items():
            parts[name].append((rows, values))
    return pl.DataFrame(
        [_column(name, parts[name], size) for name in (parts or _always(comparison))]
    )


def worded(candidates: Candidates, comparison: Comparison, roles: Roles) -> pl.DataFrame:
    """The columns `formula` and `english`."""
    targets, chosen = (candidates.rows[name].to_numpy() for name in ("target", "candidate"))
    texts = pl.DataFrame(schema={"formula": pl.String, "english": pl.String})
    for rows in _rows_by(targets):
        target = candidates.targets[targets[rows[0]]]
        texts.extend(formulas_and_english(target, chosen[rows], comparison.schema, roles.actions))
    return texts[np.argsort(np.argsort(targets, kind="stable"))]


def _counted(candidates: Candidates, inquiry: Inquiry) -> Iterator[tuple[Indices, Counted]]:
    """The rows of each target and group, with their counts."""
    columns = np.array([candidates.rows[name] for name in ("group", "target", "candidate")], int)
    blocks = columns[1] * len(inquiry.comparison.contrasts) + columns[0] // _GROUPS_AT_ONCE
    for places in _rows_by(blocks):
        groups, targets, chosen = columns[:, places]
        target, distinct = candidates.targets[targets[0]], np.unique(groups).tolist()
        grid, positions = target.covering(chosen)
        census = Census(inquiry, target, grid, distinct).count(is_watched=not candidates.test)
        for group in distinct:
            own = groups == group
            yield places[own], Counted(census, group, chosen[own], positions[own])


def _rows_by(keys: Indices) -> list[Indices]:
    """The rows that have each key, in order."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def _judged(counted: Counted, peeked: Mask) -> Columns:
    comparison, columns = counted.comparison, counted.figures()
    guards = [guard for guard in GUARDS if comparison.has_baseline or not guard.needs_baseline]
    guards *= comparison.design.is_guarded
    for guard in guards:
        columns |= guard.measure(counted)
    for name in columns.keys() & {"p_value", *HOLDOUT_COLUMNS}:
        columns[name] = np.where(peeked, np.nan, columns[name])
    answers = np.zeros((len(guards), len(counted)), np.int8)
    standing = np.arange(len(counted))
    for guard, own in zip(guards, answers, strict=True):
        if len(standing):
            known = {name: values[standing] for name, values in columns.items()}
            own[standing] = guard.judge(counted.take(standing), known)
            standing = standing[own[standing] != Ruling.FLAGGED]
    if comparison.is_guarded or answers.any() or (guards and counted.rule):
        bits = np.array([1 << GUARDS.index(guard) for guard in guards])
        columns["caveat"] = bits @ (answers == Ruling.FLAGGED)
        columns["unchecked"] = bits @ (answers == Ruling.NOT_APPLICABLE)
    return columns


def _column(name: str, parts: list[tuple[Indices, np.ndarray]], size: int) -> pl.Series:
    """Null in the rows that do not have it."""
    is_set_of_guards = name in ("caveat", "unchecked")  # a bit for each
    whole = np.zeros(size, np.int64) if is_set_of_guards else np.full(size, np.nan)
    for rows, values in parts:
        whole[rows] = values
    if is_set_of_guards:
        texts = [
            ", ".join(g.name for i, g in enumerate(GUARDS) if code >> i & 1) if count else ""
            for code, count in enumerate(np.bincount(whole).tolist())
        ]
        return pl.Series(name, [text or None for text in texts], pl.String).gather(whole)
    is_count = name in ("satisfied", "total") or any(own.dtype.kind == "i" for _, own in parts)
    column = pl.Series(name, whole, nan_to_null=True)
    return column.cast(pl.Int64) if is_count else column


def _always(comparison: Comparison) -> list[str]:
    """The columns of a table with no rows."""
    names = [*COUNT_COLUMNS, "p_low", "p_high"]
    names += ["p_value", "caveat", "unchecked", "q_low", "q_high"] * comparison.has_baseline
    names += ["p_within", "q_within"] * bool(comparison.design.within)
    return names + [*HOLDOUT_COLUMNS[: 1 + comparison.has_baseline]] * bool(
        comparison.design.holdout
    )

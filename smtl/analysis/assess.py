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
    table = table.with_columns(group_column(keys, candidates.rows["group"].to_numpy()))
    is_tested = (candidates.test or MaxT(comparison, on_holdout=True)).is_active
    table = table.select(name for name in RESULT_COLUMNS if name in table)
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
    texts = pl.DataFrame(schema={"row": pl.UInt32, "formula": pl.String, "english": pl.String})
    for part in (
        candidates.rows.select("target", "candidate").with_row_index("row").partition_by("target")
    ):
        target, chosen = candidates.targets[part["target"][0]], part["candidate"].to_numpy()
        own = formulas_and_english(target, chosen, comparison.schema, roles.actions)
        texts.vstack(part.select("row").hstack(own), in_place=True)
    return texts.sort("row").drop("row")


def _counted(candidates: Candidates, inquiry: Inquiry) -> Iterator[tuple[Indices, Counted]]:
    """The rows of each target and group, with their counts."""
    rows = candidates.rows.select("group", "target", "candidate").with_row_index("row")
    for _, block in rows.group_by(
        "target", pl.col("group") // _GROUPS_AT_ONCE, maintain_order=True
    ):
        places, groups, _, chosen = (column.to_numpy() for column in block.get_columns()[:4])
        target, distinct = candidates.targets[block["target"][0]], np.unique(groups).tolist()
        grid, positions = target.covering(chosen)
        census = Census(inquiry, target, grid, distinct).count(is_watched=not candidates.test)
        for group in distinct:
            own = groups == group
            yield places[own], Counted(census, group, chosen[own], positions[own])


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
    is_count = name in ("satisfied", "total", "caveat", "unchecked")
    is_count |= any(values.dtype.kind == "i" for _, values in parts)
    whole = np.full(size, np.nan)
    for rows, values in parts:
        whole[rows] = values
    column = pl.Series(name, whole, nan_to_null=True).cast(pl.Int64 if is_count else pl.Float64)
    if name not in ("caveat", "unchecked"):
        return column
    sets = {
        code: ", ".join(guard.name for i, guard in enumerate(GUARDS) if code >> i & 1) or None
        for code in column.drop_nulls().unique()
    }
    return (
        column.replace_strict(sets, default=None, return_dtype=pl.String)
        if sets
        else column.cast(pl.String)
    )


def _always(comparison: Comparison) -> list[str]:
    """The columns of a table with no rows."""
    names = [*COUNT_COLUMNS, "p_low", "p_high"]
    names += ["p_value", "caveat", "unchecked", "q_low", "q_high"] * comparison.has_baseline
    names += ["p_within", "q_within"] * bool(comparison.design.within)
    return names + [*HOLDOUT_COLUMNS[: 1 + comparison.has_baseline]] * bool(
        comparison.design.holdout
    )

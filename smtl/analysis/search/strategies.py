"""`strategies`: which conditions an agent brings about, and how it acts on them."""

from collections import Counter
from dataclasses import replace

import polars as pl

from smtl.analysis.assess import examined
from smtl.analysis.comparison import Comparison
from smtl.analysis.counting import Counted, Inquiry, scan
from smtl.analysis.findings import Findings
from smtl.analysis.max_t import MaxT
from smtl.analysis.scores import SIGNIFICANCE
from smtl.analysis.search.grids import best_numbers, ranked
from smtl.analysis.search.tactics import Tactics, of_features
from smtl.feedback import notice
from smtl.semantics.atoms import Atoms
from smtl.semantics.domains import literals
from smtl.syntax import nodes as n
from smtl.syntax.errors import abridged
from smtl.traces.profile import profile

KEPT_CAVEATS = ("ending", "length")  # such a row is true, and only duller than it looks
_FIRST_BATCH = 16

_IS_HABIT = pl.col("feature") == "true"


def strategies(comparison: Comparison, atoms: Atoms, top: int = 3) -> list[Findings]:
    """The tactics of each group; before them, where it is clustered, those of the whole set."""
    tactics = Tactics(_features(atoms, comparison.is_paired), atoms.actions, comparison.schema)
    inquiry = Inquiry(comparison, atoms.roles, MaxT(comparison))
    facts = [name for name in atoms.roles.conditions if profile(comparison.sets[0], name).is_fact]
    if comparison.is_paired and facts:
        notice(
            f"{abridged(facts)}: constant along each trace, so shifting cannot show a response to "
            "that; give a baseline, or split by it and compare against rest"
        )
    parts = [_rows(tactics, counted) for t in tactics.targets for counted in scan(inquiry, t)]
    rows, found = best_numbers(ranked(pl.concat(parts))), []
    for is_overview in dict.fromkeys(contrast.is_overview for contrast in comparison.contrasts):
        left_out: Counter[str] = Counter()
        shown = [
            _standing(rows.filter(group=group), top, tactics, inquiry, left_out)
            for group, contrast in enumerate(comparison.contrasts)
            if contrast.is_overview == is_overview
        ]
        findings = tactics.findings(pl.concat(shown), inquiry)
        found.append(replace(findings, left_out=left_out, is_overview=is_overview))
    return found


def _features(atoms: Atoms, is_against_shifted: bool) -> dict[str, list[n.Expr]]:
    goals, prompts = literals(atoms.conditions + atoms.outcomes), literals(atoms.conditions)
    # Shifting breaks the world's dynamics too, so any agent would seem to pursue what it causes.
    if is_against_shifted:
        return {"condition": goals, "policy": prompts}
    habit = [] if n.TRUE in goals else [n.TRUE]
    return {"feature": goals, "goal": goals, "condition": goals + habit, "policy": prompts + habit}


def _rows(tactics: Tactics, counted: Counted) -> pl.DataFrame:
    counted = counted.take(counted.ranking(counted.contrast.searched) > 0)
    evidence = [*map(pl.Series, counted.evidence()), *[pl.lit(None, pl.Float64)] * 2]
    rows = tactics.rows(counted).with_columns(first=evidence[0], second=evidence[1])
    return best_numbers(ranked(rows))


def _standing(
    rows: pl.DataFrame, top: int, tactics: Tactics, inquiry: Inquiry, left_out: Counter[str]
) -> pl.DataFrame:
    """The guards are dear, so they see only the rows that come up to be shown."""
    count = len(rows)
    for family, name in zip(inquiry.test.families, ("first", "second"), strict=True):
        if rows[name].count():
            rows = rows.filter(family.p_values(rows[name].to_numpy()) <= SIGNIFICANCE)
    left_out["chance"] += count - len(rows)
    rows, spare = rows.with_row_index("row").with_columns(passed=False), _FIRST_BATCH
    while not (shown := _arranged(rows, top))["passed"].all():
        is_next = pl.col("row").is_in(shown["row"].implode()) | (pl.int_range(pl.len()) < spare)
        batch = rows.filter(~pl.col("passed")).filter(is_next)
        caveats = examined(tactics.proposed(batch, inquiry), inquiry.comparison, inquiry.roles)[
            "caveat"
        ]
        fails = ~caveats.is_in(KEPT_CAVEATS).fill_null(True)
        left_out.update(caveats.filter(fails))
        rows = rows.join(batch.filter(fails), "row", "anti", maintain_order="left")
        rows = rows.with_columns(pl.col("passed") | pl.col("row").is_in(batch["row"].implode()))
        spare *= 4
    return shown


def _arranged(rows: pl.DataFrame, top: int) -> pl.DataFrame:
    """Features with their tactics, then policies, then the habits that need no condition."""
    is_policy = pl.col("role") == "policy"
    tactics = rows.filter(~is_policy & ~_IS_HABIT)
    habits = rows.filter(_IS_HABIT).unique("action", keep="first", maintain_order=True)
    policies = rows.filter(is_policy & ~_IS_HABIT)
    return pl.concat([of_features(tactics, tactics, top), policies.head(top), habits.head(top)])

"""Ranks the instances of templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import polars as pl

from smtl.analysis.caveats import Examiner
from smtl.analysis.comparison import Comparison
from smtl.analysis.findings import Findings, gathered, with_wording
from smtl.analysis.groups import group_column
from smtl.analysis.scoring import Scored, Scorer, best_numbers, ranked
from smtl.analysis.targets import Target
from smtl.engine.rows import steps_where
from smtl.semantics.domains import columns_of
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.limits import MAX_CANDIDATES
from smtl.syntax.traversal import walk
from smtl.traces.columns import column_of
from smtl.traces.traces import LazyColumns, Traces

MAX_ROWS = 5_000_000
KEPT_ROWS = 200_000  # past this many, those that can no longer be shown are dropped
_EXAMINED = {"p_value", "caveat", "q_shifted", "when", "otherwise"}  # known only after the search


@dataclass(frozen=True)
class Selection:
    top: int | None = 10  # None for all
    per: str | None = None  # a parameter
    having: n.Expr | None = None  # on the table's columns; expanded, but not checked
    rank: str = "score"


def infer(
    targets: Sequence[Target],
    comparison: Comparison,
    schema: Schema,
    selection: Selection = Selection(),
    per_step: bool = False,
    actions: Sequence[str] = (),
) -> Findings:
    """`actions` are the columns that the agent controls, if they are known."""
    check_size(targets)
    for node in walk(selection.having or n.TRUE):
        match node:
            case (
                n.Shift()
                | n.Window()
                | n.Until()
                | n.Call("prev" | "initial" | "final" | "upcoming" | "step" | "length")
            ):
                raise Error("`having` tests the columns of one row, and has no time", node.span)
            case n.Name("q" | "kl") if not comparison.has_baseline:
                raise Error(f"there is no {node} without a baseline", node.span, "add `against`")
    return _Inference(targets, Scorer(comparison, schema, per_step), selection, actions).run()


def check_size(targets: Sequence[Target]) -> None:
    if (count := sum(target.grid.size for target in targets)) > MAX_CANDIDATES:
        raise Error(
            f"this search has {count:,} candidates, and the limit is {MAX_CANDIDATES:,}",
            hint="narrow a domain, or search one part of the formula at a time",
        )


class _Inference:
    def __init__(
        self,
        targets: Sequence[Target],
        scorer: Scorer,
        selection: Selection,
        actions: Sequence[str],
    ) -> None:
        self.targets, self.scorer, self.selection, self.actions = (
            targets,
            scorer,
            selection,
            actions,
        )
        self.comparison = scorer.comparison
        self.rank = selection.rank if self.comparison.has_baseline else "score"
        self.parameters = list(dict.fromkeys(name for t in targets for name in t.grid.domains))
        groups = range(len(self.comparison.contrasts))
        self.examiners = {group: Examiner(scorer, group, targets, actions) for group in groups}
        self.filtered_on = set(columns_of(selection.having)) if selection.having else set()
        self.vacuous = 0

    def run(self) -> Findings:
        filters_late = bool(self.filtered_on & _EXAMINED)
        if self.selection.top is None or filters_late:
            self._check_rows()
        kept: list[pl.DataFrame] = []
        for number, target in enumerate(self.targets):
            for scored in self.scorer.search(target):
                rows = self._rows(number, self._promising(scored))
                kept.append(rows if filters_late else self._having(rows))
                if sum(map(len, kept)) > KEPT_ROWS and self.selection.top and not filters_late:
                    kept = [self._selected(pl.concat(kept, how="diagonal_relaxed"))]
        rows = pl.concat(kept, how="diagonal_relaxed")
        if filters_late:
            rows = self._selected(self._having(self._examined(rows)))
        else:
            rows = self._examined(self._selected(rows))
        rows = with_wording(rows, self.targets, self.scorer, self.actions)
        left_out = {"vacuous": self.vacuous}
        return gathered(rows, ["formula", *self.parameters], self.examiners, left_out)

    def _check_rows(self) -> None:
        count = sum(target.grid.size for target in self.targets) * len(self.examiners)
        if count > MAX_ROWS and (self.selection.having is None or self.filtered_on & _EXAMINED):
            raise Error(
                f"this would make {count:,} rows, and the limit is {MAX_ROWS:,}",
                hint="give `top` a number, or filter on p, q or score with `having`",
            )

    def _promising(self, scored: Scored) -> Scored:
        """Drops, before any row is built, the candidates that cannot be shown."""
        top, target = self.selection.top, scored.target
        if top is None:
            return scored
        merit = scored.ranking(self.rank)
        if scored.triggered is not None:
            self.vacuous += int(((scored.triggered == 0) & (merit > 0)).sum())
            merit[scored.triggered == 0] = 0
        # This many must include `top` different choices of the parameters that are not numbers.
        enough = top * prod(len(target.grid.domains[name]) for name in target.numeric)
        least = 0.0
        positive = merit[merit > 0]  # many equal values would slow the partition
        if not (self.selection.having or self.selection.per) and enough < len(positive):
            least = np.partition(positive, -enough)[-enough]
        return scored.take(np.flatnonzero((merit >= least) & (merit > 0)))

    def _rows(self, number: int, scored: Scored) -> pl.DataFrame:
        target = scored.target
        parameters = [target.parameter(name, scored.candidates) for name in target.grid.domains]
        return scored.frame().with_columns(*parameters, _target=number)

    def _having(self, rows: pl.DataFrame) -> pl.DataFrame:
        condition = self.selection.having
        if condition is None or rows.is_empty():
            return rows
        table = rows
        if self.filtered_on & {"formula", "english"}:
            table = with_wording(rows, self.targets, self.scorer, self.actions)
        keys = [contrast.key for contrast in self.comparison.contrasts]
        columns = {
            name: table[name]
            for name in table.columns
            if not name.startswith("_") or name in self.parameters
        }
        columns["group"] = group_column(keys, rows["_group"].to_numpy())
        for name in self.parameters:  # another target's
            columns.setdefault(name, pl.repeat(None, len(rows), dtype=pl.Float64, eager=True))
        as_steps = LazyColumns(list(columns), lambda name: column_of(columns[name]))
        traces = Traces(as_steps, np.array([0, len(rows)]), pl.Series([0]))
        return rows.filter(steps_where(traces, Schema(traces).formula(condition)))

    def _selected(self, rows: pl.DataFrame) -> pl.DataFrame:
        top, per = self.selection.top, self.selection.per
        rows = ranked(rows, self.rank)
        if top is None:
            return rows
        within = [pl.selectors.by_name(per)] if per and per in rows else []
        if within:  # the best numbers for each value, also where it is one of those numbers
            keys = pl.struct("_group", "_target", "_choice", *within)
            rows = rows.filter(keys.is_first_distinct())
        else:
            rows = best_numbers(rows)
        return rows.filter(pl.int_range(pl.len()).over("_group", *within) < top)

    def _examined(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.comparison.has_baseline:
            return rows
        rows = self.scorer.with_p_values(rows)
        parts = [
            examiner.with_caveats(examiner.with_timing(rows.filter(_group=group)))
            for group, examiner in self.examiners.items()
        ]
        return pl.concat(parts, how="diagonal_relaxed")

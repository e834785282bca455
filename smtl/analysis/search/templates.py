"""`infer`: ranks the instances of templates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from smtl.analysis.assess import GUARD_COLUMNS, assess, examined, worded
from smtl.analysis.comparison import Comparison
from smtl.analysis.counting import Counted, Inquiry, scan
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.groups import group_column
from smtl.analysis.max_t import MaxT
from smtl.analysis.search.grids import best_numbers, ranked, rows_of
from smtl.analysis.targets import Target, check_size
from smtl.engine.rows import steps_where
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import Roles
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import column_of
from smtl.traces.traces import LazyColumns, Traces

MAX_ROWS = 5_000_000
KEPT_ROWS = 200_000  # past this many, those that can no longer be shown are dropped


@dataclass(frozen=True)
class Selection:
    """Which rows `infer` shows."""

    top: int | None = 10  # None for all
    per: str | None = None  # a parameter
    having: n.Expr | None = None  # on the table's columns; expanded, but not checked
    rank: str = "score"


def infer(
    targets: Sequence[Target],
    comparison: Comparison,
    roles: Roles,
    selection: Selection = Selection(),
    per_step: bool = False,
) -> Findings:
    """The best instances of the targets for each contrast, with a column for each parameter."""
    check_size(targets)
    inquiry = Inquiry(comparison, roles, MaxT(comparison), per_step)
    return _Inference(targets, inquiry, selection).run()


class _Inference:
    def __init__(self, targets: Sequence[Target], inquiry: Inquiry, selection: Selection) -> None:
        self.targets, self.inquiry, self.selection = targets, inquiry, selection
        self.comparison, self.roles = inquiry.comparison, inquiry.roles
        self.parameters = list(dict.fromkeys(name for t in targets for name in t.grid.domains))
        self.filtered_on = set(columns_of(selection.having)) if selection.having else set()
        self.filters_late = not self.filtered_on.isdisjoint(GUARD_COLUMNS)
        self.left_out = {"vacuous": 0, "having": 0}

    def run(self) -> Findings:
        self._check_rows()
        kept, held = list[pl.DataFrame](), 0
        for number, target in enumerate(self.targets):
            for counted in map(self._promising, scan(self.inquiry, target)):
                rows = rows_of(counted, number, self.selection.rank)
                if self.filtered_on and not self.filters_late:
                    rows = self._having(rows, pl.DataFrame(counted.figures(), nan_to_null=True))
                kept.append(rows)
                held += len(rows)
                if held > KEPT_ROWS and self.selection.top and not self.filters_late:
                    kept, held = [self._selected(pl.concat(kept))], 0
        rows = pl.concat(kept, rechunk=True)
        if self.filters_late:
            rows = self._having(rows, examined(self._proposed(rows), self.comparison, self.roles))
        rows = self._selected(rows)
        findings = assess(self._proposed(rows), self.comparison, self.roles)
        findings = findings.with_columns(self._values(rows), after="formula")
        return replace(findings, left_out=self.left_out)

    def _proposed(self, rows: pl.DataFrame) -> Candidates:
        tried = sum(target.grid.size for target in self.targets)
        return Candidates(self.targets, rows, tried, self.inquiry.test, self.inquiry.per_step)

    def _check_rows(self) -> None:
        count = sum(target.grid.size for target in self.targets) * len(self.comparison.contrasts)
        keeps_all = self.filters_late or not (self.selection.top or self.selection.having)
        if keeps_all and count > MAX_ROWS:
            raise Error(
                f"this would make {count:,} rows, and the limit is {MAX_ROWS:,}",
                hint="give `top` a number, or filter on p, q or score with `having`",
            )

    def _promising(self, counted: Counted) -> Counted:
        """Drops, before any row is built, the candidates that cannot be shown."""
        top, target = self.selection.top, counted.target
        if top is None:
            return counted
        merit = counted.ranking(counted.contrast.searched, self.selection.rank)
        if counted.triggered is not None:
            self.left_out["vacuous"] += int((counted.triggered == 0).sum())
            merit[counted.triggered == 0] = 0
        # This many must include `top` different choices of the parameters that are not numbers.
        enough, least = top * target.grid.size // target.pairs, 0.0
        positive = merit[merit > 0]  # many equal values would slow the partition
        if not (self.selection.having or self.selection.per) and enough < len(positive):
            least = np.partition(positive, -enough)[-enough]
        return counted.take(np.flatnonzero((merit >= least) & (merit > 0)))

    def _values(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Each parameter's value in each row; null in the rows of a target that lacks it."""
        parts = []
        for number, target in enumerate(self.targets):
            own = rows.with_row_index("row").filter(target=number)
            values = (target.parameter(p, own["candidate"].to_numpy()) for p in target.grid.domains)
            parts.append(pl.DataFrame([own["row"].alias("formula"), *values]))
        # No parameter can have this name, so it may keep the rows' order.
        return pl.concat(parts, how="diagonal_relaxed").sort("formula").drop("formula")

    def _having(self, rows: pl.DataFrame, figures: pl.DataFrame) -> pl.DataFrame:
        if self.selection.having is None or rows.is_empty():
            return rows
        keys = [contrast.key for contrast in self.comparison.contrasts]
        series = [*figures, group_column(keys, rows["group"].to_numpy())]
        if not self.filtered_on.isdisjoint(self.parameters):
            series += self._values(rows).get_columns()
        if self.filtered_on & {"formula", "english"}:
            series += worded(self._proposed(rows), self.comparison, self.roles).get_columns()
        columns = {each.name: each for each in series}
        as_steps = LazyColumns(list(columns), lambda name: column_of(columns[name]))
        table = Traces(as_steps, np.array([0, len(rows)]), pl.Series([0]))
        passing = rows.filter(steps_where(table, Schema(table).formula(self.selection.having)))
        self.left_out["having"] += len(rows) - len(passing)
        return passing

    def _selected(self, rows: pl.DataFrame) -> pl.DataFrame:
        top, per, rows = self.selection.top, self.selection.per, ranked(rows)
        if top is None:
            return rows
        if per:  # the best numbers for each value, also where it is one of those numbers
            within = rows.with_columns(per=self._values(rows)[per])
            within = within.filter(
                pl.struct("group", "target", "choice", "per").is_first_distinct()
            )
        else:
            within = best_numbers(rows).with_columns(per=0)
        return within.filter(pl.int_range(pl.len()).over("group", "per") < top).drop("per")

"""What a search proposes, and what is left of that once it has been judged."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.guards.length import LengthGap, length_gap
from smtl.analysis.max_t import MaxT
from smtl.analysis.responsiveness import Responsiveness, responsiveness
from smtl.analysis.rule import Rule, reading, rule_of
from smtl.analysis.targets import Target
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

MOST_FINDINGS = 200  # that can be shown with their traces


@dataclass(frozen=True, eq=False)
class Candidates:
    """The rows that a search proposes, in order.

    `rows` has the positions of each one's `group` among the contrasts, its `target` among
    `targets`, and its `candidate` in that target's grid.
    """

    targets: Sequence[Target]
    rows: pl.DataFrame
    tried: int  # how many the search chose from
    test: MaxT | None = None  # a grid search's, which saw them all; else the holdout tests them
    per_step: bool = False
    peeked: Mask | None = None  # rows that were chosen with the held-out traces in view

    @staticmethod
    def of(
        formulas: Sequence[Sequence[n.Expr]], tried: int, peeked: Mask | None = None
    ) -> "Candidates":
        """From the checked formulas that an adaptive search found for each contrast."""
        targets = [Target(formula) for own in formulas for formula in own]
        groups = np.repeat(np.arange(len(formulas)), [len(own) for own in formulas])
        rows = {"group": groups, "target": np.arange(len(groups)), "candidate": 0 * groups}
        return Candidates(targets, pl.DataFrame(rows), tried, peeked=peeked)

    def take(self, chosen: Indices) -> "Candidates":
        peeked = None if self.peeked is None else self.peeked[chosen]
        return replace(self, rows=self.rows[chosen], peeked=peeked)


@dataclass(frozen=True, eq=False)
class Finding:
    """One row of the table, ready to be evaluated again: its formulas are checked."""

    formula: n.Expr  # perhaps `φ given ψ`
    traces: Traces  # the group's
    baseline: Traces | None
    trigger: n.Expr | None = None  # a rule's condition, or the goal that is reached
    action: n.Expr | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    """A table with a row for each candidate. `assess` makes it; a search may then trim it."""

    table: pl.DataFrame
    candidates: Candidates
    comparison: Comparison
    roles: Roles
    permutations: int  # 0 where no test was run
    left_out: Mapping[str, int] = field(default_factory=dict)  # by caveat, or "vacuous"
    is_overview: bool = False  # it is about the whole of a clustered set
    selected: Rule | None = None  # the best rule that was left out with the caveat `selection`

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return [c for c in self.comparison.contrasts if c.is_overview == self.is_overview]

    @property
    def per_step(self) -> bool:
        return self.candidates.per_step

    @property
    def is_by_construction(self) -> bool:
        """Whether clustering drew the line between the sides."""
        return not all(contrast.testable for contrast in self.contrasts)

    @cached_property
    def lengths(self) -> dict[Key, LengthGap]:
        """For each of the first groups, where its baseline is other traces."""
        if not self.comparison.has_baseline or self.comparison.is_paired:
            return {}
        return {
            c.key: length_gap(self.comparison, c.samples) for c in self.contrasts[:MOST_FINDINGS]
        }

    @cached_property
    def rows(self) -> tuple[Finding, ...]:
        """What lies behind the table's first rows."""
        rows = self.candidates.rows.head(MOST_FINDINGS).select("group", "target", "candidate")
        return tuple(self._finding(*row) for row in rows.iter_rows())

    @cached_property
    def responsiveness(self) -> Responsiveness:
        """Whether the agent reads the state, in the first group. There must be an action."""
        contrast, comparison = self.contrasts[0], self.comparison
        ours = comparison.at_hand(comparison.contrasts.index(contrast))
        return comparison.remember(responsiveness, ours, self.roles, contrast.parent)

    def formula_at(self, row: int) -> n.Expr:
        """A row's formula, with the user's names for its values, as English has it."""
        _, target, candidate = self.candidates.rows.select("group", "target", "candidate").row(row)
        own = self.candidates.targets[target]
        return own.named(self.comparison.schema.formula(own.instance(candidate)))

    def take(self, chosen: Indices) -> "Findings":
        """These rows alone, in this order."""
        return replace(self, table=self.table[chosen], candidates=self.candidates.take(chosen))

    def without(self, caveats: Collection[str]) -> "Findings":
        """Leaves out the rows that have these caveats, and counts them."""
        flagged = self.table["caveat"].is_in(list(caveats)).fill_null(False)
        left_out = Counter(self.left_out) + Counter(self.table["caveat"].filter(flagged))
        return replace(self.take(np.flatnonzero(~flagged.to_numpy())), left_out=left_out)

    def with_columns(self, columns: pl.DataFrame, after: str) -> "Findings":
        """A search's own columns, put in after one of the table's."""
        kept = [series for series in self.table if series.name not in columns]
        place = [series.name for series in kept].index(after) + 1
        return replace(self, table=pl.DataFrame([*kept[:place], *columns, *kept[place:]]))

    def _finding(self, group: int, target: int, candidate: int) -> Finding:
        comparison, samples = self.comparison, self.comparison.contrasts[group].samples
        formula = comparison.schema.formula(self.candidates.targets[target].instance(candidate))
        baseline = comparison.traces(samples.theirs) if comparison.has_baseline else None
        found = Finding(formula, comparison.traces(samples.ours), baseline)
        if (rule := rule_of(formula, reading(self.roles.actions))) and rule.action:
            return replace(found, trigger=rule.trigger, action=rule.action)
        match formula:
            case n.Window("F", n.Until(_, n.And((action, *_)) | action, goal)):
                return replace(found, trigger=goal, action=action)
            case n.Window("F", goal):
                return replace(found, trigger=goal)
        return found

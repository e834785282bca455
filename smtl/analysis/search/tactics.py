"""The templates of `std/strategy` as targets, and the table that is made of their instances."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from smtl.analysis.assess import assess
from smtl.analysis.counting import Inquiry
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.targets import Target, check_size
from smtl.engine.grid import Grid
from smtl.semantics.domains import columns_of, members
from smtl.semantics.imports import standard
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n

_TEMPLATES = {
    "goal": "action_goal",
    "condition": "condition_action",
    "policy": "policy",
    "delay": "delayed",
    "avoidance": "avoidance",
}
_PARAMETERS = {"action": ("A", pl.String), "d": ("d", pl.Int64), "r": ("r", pl.Float64)}
_ACTION = n.Parameter("A")


@dataclass(frozen=True)
class Tactic:
    """One kind of row."""

    role: str
    target: Target

    @staticmethod
    def of(
        role: str, features: Sequence[n.Expr], actions: Sequence[n.Expr], schema: Schema
    ) -> "Tactic":
        """The role's template, over these features and actions."""
        if role == "feature":
            return Tactic(
                role, Target(n.Window("F", n.Parameter("goal")), Grid({"goal": features}))
            )
        template = standard("std/strategy").formulas[_TEMPLATES[role]]
        given = {"A": actions, "C": features, "goal": features}
        domains = {
            p.name.name: members(p.domain, schema) if p.domain else given[p.name.name]
            for p in template.parameters
        }
        return Tactic(role, Target(template.body, Grid(domains)))

    @staticmethod
    def unconditional(actions: Sequence[n.Expr]) -> "list[Tactic]":
        """That it ever takes an action, and that it never does."""
        queries = {"use": n.Window("F", _ACTION), "avoidance": n.Window("G", n.Not(_ACTION))}
        return [
            Tactic(role, Target(query, Grid({"A": actions}))) for role, query in queries.items()
        ]


class Tactics:
    """The kinds of row that one search tries."""

    def __init__(self, kinds: Sequence[Tactic], inquiry: Inquiry) -> None:
        self.kinds, self.inquiry = [kind for kind in kinds if kind.target.grid.size], inquiry
        self.targets = [kind.target for kind in self.kinds]
        check_size(self.targets)

    def described(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds what each row is about, and the `columns` that its feature reads."""
        parts, rows = [], rows.with_row_index("place")
        for number, kind in enumerate(self.kinds):
            own, target = rows.filter(target=number), kind.target
            chosen, domains = own["candidate"].to_numpy(), target.grid.domains
            features, which = target.distinct(self.feature_of(number), chosen)
            texts = [(str(f), repr(sorted(columns_of(f)))) for f in features]
            about = pl.DataFrame(texts, {"feature": pl.String, "columns": pl.String}, orient="row")
            values = {
                column: (target.parameter(name, chosen) if name in domains else pl.lit(None)).cast(
                    type_
                )
                for column, (name, type_) in _PARAMETERS.items()
            }
            parts.append(own.hstack(about[which]).with_columns(role=pl.lit(kind.role), **values))
        return pl.concat(parts).sort("place").drop("place")

    def feature_of(self, number: int) -> n.Expr:
        """The parameter that stands for the feature in one of the targets; `true` if none does."""
        domains = self.targets[number].grid.domains
        return next((n.Parameter(name) for name in ("C", "goal") if name in domains), n.TRUE)

    def proposed(self, rows: pl.DataFrame) -> Candidates:
        tried = sum(target.grid.size for target in self.targets)
        return Candidates(self.targets, rows, tried, self.inquiry.test)

    def findings(self, rows: pl.DataFrame) -> Findings:
        """For rows that have been `described`."""
        found = assess(self.proposed(rows), self.inquiry.comparison, self.inquiry.roles)
        return found.with_columns(rows.select("feature", "role", "action", "d", "r"), after="group")


def of_features(rows: pl.DataFrame, leaders: pl.DataFrame, top: int) -> pl.DataFrame:
    """The best row in each role, for the first features of `leaders`, at most one to a column."""
    chosen = leaders.unique("columns", keep="first", maintain_order=True).head(top)
    best = rows.unique(["feature", "role"], keep="first", maintain_order=True).sort("target")
    joined = chosen.select("feature").join(best, "feature", maintain_order="left_right")
    return joined.select(rows.columns)

"""The templates of `std/strategy` as targets, and the table that is made of their instances."""

from collections.abc import Mapping, Sequence

import polars as pl

from smtl.analysis.assess import assess
from smtl.analysis.counting import Counted, Inquiry
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.search.grids import rows_of
from smtl.analysis.targets import Target, check_size
from smtl.engine.grid import Grid
from smtl.semantics.domains import columns_of, members
from smtl.semantics.imports import standard
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n

_TEMPLATES = {"goal": "action_goal", "condition": "condition_action", "policy": "policy"}


class Tactics:
    """A target for each role, from the features that it may have and the actions."""

    def __init__(
        self, features: Mapping[str, Sequence[n.Expr]], actions: Sequence[n.Expr], schema: Schema
    ) -> None:
        self.roles = [role for role, own in features.items() if own]
        self.targets = [_target(role, features[role], actions, schema) for role in self.roles]
        check_size(self.targets)
        self._features = [
            pl.DataFrame({"feature": map(str, own), "columns": map(_columns_text, own)})
            for own in features.values()
            if own
        ]

    def rows(self, counted: Counted, rank: str = "score") -> pl.DataFrame:
        """As `rows_of`, with what each is about, and the `columns` that its feature reads."""
        target, chosen = counted.target, counted.candidates
        number, places = self.targets.index(target), target.places(chosen)
        values = {
            column: target.parameter(name, chosen).cast(kind)
            if name in places
            else pl.lit(None, kind)
            for column, name, kind in (
                ("action", "A", pl.String),
                ("d", "d", pl.Int64),
                ("r", "r", pl.Float64),
            )
        }
        features = self._features[number][places["C" if "C" in places else "goal"]]
        rows = rows_of(counted, number, rank).hstack(features)
        return rows.with_columns(role=pl.lit(self.roles[number]), **values)

    def proposed(self, rows: pl.DataFrame, inquiry: Inquiry) -> Candidates:
        tried = sum(target.grid.size for target in self.targets)
        return Candidates(self.targets, rows, tried, inquiry.test)

    def findings(self, rows: pl.DataFrame, inquiry: Inquiry) -> Findings:
        found = assess(self.proposed(rows, inquiry), inquiry.comparison, inquiry.roles)
        return found.with_columns(rows.select("feature", "role", "action", "d", "r"), after="group")


def of_features(rows: pl.DataFrame, leaders: pl.DataFrame, top: int) -> pl.DataFrame:
    """The best row in each role, for the first features of `leaders`, at most one to a column."""
    chosen = leaders.unique("columns", keep="first", maintain_order=True).head(top)
    best = rows.unique(["feature", "role"], keep="first", maintain_order=True).sort("target")
    joined = chosen.select("feature").join(best, "feature", maintain_order="left_right")
    return joined.select(rows.columns)


def _target(
    role: str, features: Sequence[n.Expr], actions: Sequence[n.Expr], schema: Schema
) -> Target:
    if role == "feature":
        return Target(n.Window("F", n.Parameter("goal")), Grid({"goal": features}))
    template = standard("std/strategy").formulas[_TEMPLATES[role]]
    given = {"A": actions, "C": features, "goal": features}
    domains = {
        p.name.name: members(p.domain, schema) if p.domain else given[p.name.name]
        for p in template.parameters
    }
    return Target(template.body, Grid(domains))


def _columns_text(feature: n.Expr) -> str:
    return repr(sorted(columns_of(feature)))

"""The templates of `std/strategy` as targets, and the table that is made of their instances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from smtl.analysis.assess import assess
from smtl.analysis.counting import Inquiry
from smtl.analysis.findings import Candidates, Findings
from smtl.analysis.rule import Rule, rule_of
from smtl.analysis.targets import Target, check_size
from smtl.engine.grid import Grid
from smtl.semantics.domains import columns_of, members
from smtl.semantics.imports import standard
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

_TEMPLATES = {
    "goal": "action_goal",
    "condition": "condition_action",
    "policy": "policy",
    "delay": "delayed",
    "avoidance": "avoidance",
}
_PARAMETERS = {"action": ("A", pl.String), "d": ("d", pl.Int64), "r": ("r", pl.Float64)}
_ACTION = n.Parameter("A")

IS_HABIT = pl.col("feature") == "true"
IS_POLICY = pl.col("role").is_in(["policy", "delay", "avoidance"]) & ~IS_HABIT
IS_RESPONSE = IS_POLICY | ((pl.col("role") == "condition") & ~IS_HABIT)
EVERY_ROW = 10**9  # `top all`


@dataclass(frozen=True)
class Tactic:
    """One kind of row."""

    role: str
    target: Target

    @property
    def feature(self) -> n.Expr:
        """The parameter that stands for the feature; `true` if none does."""
        names = (name for name in ("C", "goal") if name in self.target.grid.domains)
        return next(map(n.Parameter, names), n.TRUE)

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
        """Adds what each row is about, and which columns its feature and its action read."""
        parts, rows = [], rows.with_row_index("place")
        for number, kind in enumerate(self.kinds):
            own, target = rows.filter(target=number), kind.target
            chosen, values = own["candidate"].to_numpy(), {"role": pl.lit(kind.role)}
            for column, (name, type_) in _PARAMETERS.items():
                value = target.parameter(name, chosen) if name in target.grid.domains else None
                values[column] = pl.lit(value).cast(type_)
            action = _ACTION if "A" in target.grid.domains else n.TRUE
            for column, part, text in (
                ("feature", kind.feature, str),
                ("columns", kind.feature, _columns_text),
                ("action_columns", action, _columns_text),
            ):
                instances, which = target.distinct(part, chosen)
                values[column] = pl.lit(pl.Series(map(text, instances), dtype=pl.String)[which])
            is_fact = partial(is_about_facts, traces=self.inquiry.comparison.sets[0])
            values["is_fact"] = pl.lit(
                pl.Series(target.of_each(kind.feature, is_fact, chosen, bool))
            )
            parts.append(own.with_columns(**values))
        return pl.concat(parts).sort("place").drop("place")

    def part_of(self, number: int, candidate: int, part: n.Expr) -> n.Expr:
        """A part of one target's query, checked, as one of its candidates has it."""
        target = self.targets[number]
        filled = target.filled(target.grid.binding(candidate), part)
        return self.inquiry.comparison.schema.formula(filled)

    def rule(self, number: int, candidate: int) -> Rule:
        """For a row that `IS_RESPONSE`."""
        rule = rule_of(self.targets[number].query)
        assert rule
        trigger, response = (
            self.part_of(number, candidate, p) for p in (rule.trigger, rule.response)
        )
        return replace(rule, trigger=trigger, response=response)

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


def is_about_facts(formula: n.Expr, traces: Traces) -> bool:
    """Whether all that it reads is constant along each trace, and so is no behaviour."""
    shapes = [profile(traces, name) for name in columns_of(formula)]
    return bool(shapes) and traces.steps > len(traces) and all(each.is_fact for each in shapes)


def _columns_text(formula: n.Expr) -> str:
    return repr(sorted(columns_of(formula)))

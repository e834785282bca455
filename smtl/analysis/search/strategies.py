"""The table of tactics: which conditions an agent brings about, and how it acts on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from smtl.analysis.caveats import IS_CHANCE, Examiner
from smtl.analysis.comparison import Comparison
from smtl.analysis.findings import TRUST_COLUMNS, Findings, gathered, with_wording
from smtl.analysis.guards import timing
from smtl.analysis.responses import reads_outcome
from smtl.analysis.scoring import Scored, Scorer, best_numbers, ranked
from smtl.analysis.search.templates import check_size
from smtl.analysis.targets import Target
from smtl.engine.grid import Grid
from smtl.feedback import notice
from smtl.semantics.domains import columns_of, literals, members
from smtl.semantics.imports import standard
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.errors import abridged
from smtl.traces.rotation import Rotation

ROLES = ("feature", "goal", "condition", "policy")


def strategies(
    comparison: Comparison,
    schema: Schema,
    conditions: Sequence[n.Expr],
    actions: Sequence[n.Expr],
    top: int = 3,
    as_in_paper: bool = False,
) -> Findings:
    """With `as_in_paper`, the comparison should have no permutations."""
    is_timing_alone = comparison.contrasts[0].sides.paired and not as_in_paper
    features = literals(list(conditions))
    targets = _targets(schema, features, actions, as_in_paper, is_timing_alone)
    check_size(list(targets.values()))
    scorer, action_columns = Scorer(comparison, schema), columns_of(*actions)
    shifted = Rotation(tuple(action_columns), comparison.guards.seed).apply(comparison.sets[0])
    rank = "kl" if as_in_paper else "score"
    is_fixed = timing.never_change([*features, n.TRUE], comparison.sets[0], schema)
    fixed = [str(feature) for feature in compress(features, is_fixed)]
    if is_timing_alone and (facts := _fixed_columns(features, fixed)):
        notice(
            f"{abridged(facts)}: constant along each trace, so shifting cannot show a response to "
            "that; give a baseline, or split by it and compare against rest"
        )
    parts = []
    for number, (role, target) in enumerate(targets.items()):
        is_rule = role in ("condition", "policy") and not as_in_paper
        for scored in scorer.search(target, shifted if is_rule and not is_timing_alone else None):
            rows = _rows(scored.take(scored.ranking(rank) > 0), role, number, action_columns)
            if is_rule and is_timing_alone:
                rows = rows.with_columns(q_shifted="q")
            elif is_rule:
                fails = pl.Series(~timing.may_beat_shifted(rows, target))
                is_moot = pl.col("q_shifted").is_null() | _IS_HABIT | pl.col("feature").is_in(fixed)
                rows = rows.with_columns(_mistimed=fails & ~is_moot)
            parts.append(_best(rows, rank))
    rows = scorer.with_p_values(_best(pl.concat(parts, how="diagonal_relaxed"), rank))

    def findings(groups: list[int]) -> Findings:
        examiners = {g: Examiner(scorer, g, list(targets.values()), action_columns) for g in groups}
        left_out: Counter[str] = Counter()
        shown = [
            _as_in_paper(rows.filter(_group=g), top)
            if as_in_paper
            else _guarded(rows.filter(_group=g), top, e, left_out)
            for g, e in examiners.items()
        ]
        table = with_wording(
            pl.concat(shown, how="diagonal_relaxed"), list(targets.values()), scorer, action_columns
        )
        if as_in_paper:
            table = table.drop(
                name for name in TRUST_COLUMNS if "holdout" not in name and name in table
            )
        else:
            absent = [name for name in ("q_shifted", "when", "otherwise") if name not in table]
            table = table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in absent)
        leading = ["feature", "role", "action", "d", "r", "formula"]
        return gathered(table, leading, examiners, dict(left_out))

    groups = list(range(len(comparison.contrasts)))
    if comparison.contrasts[0].is_overview:
        return replace(findings(groups[1:]), overview=findings([0]))
    return findings(groups)


_IS_HABIT = pl.col("feature") == "true"


def _fixed_columns(features: list[n.Expr], fixed: list[str]) -> list[str]:
    moving = columns_of(*(feature for feature in features if str(feature) not in fixed))
    return [column for column in columns_of(*features) if column not in moving]


def _targets(
    schema: Schema,
    features: list[n.Expr],
    actions: Sequence[n.Expr],
    as_in_paper: bool,
    is_timing_alone: bool,
) -> dict[str, Target]:
    def target(template: str, **given: Sequence[n.Expr]) -> Target:
        definition = standard("std/strategy").formulas[template]
        domains = {
            p.name.name: members(p.domain, schema) if p.domain else given[p.name.name]
            for p in definition.parameters
        }
        return Target(definition.body, Grid(domains))

    habit = [] if as_in_paper or is_timing_alone or n.TRUE in features else [n.TRUE]
    prompts = [f for f in features if not reads_outcome(f)]
    targets = {
        "feature": Target(n.Window("F", n.Parameter("goal")), Grid({"goal": features})),
        "goal": target("action_goal", A=actions, goal=features),
        "condition": target("condition_action", C=features + habit, A=actions),
        "policy": target("policy", C=prompts + habit, A=actions),
    }
    # Shifting breaks the world's dynamics too, so any agent would seem to pursue what it causes.
    roles = ROLES[:3] if as_in_paper else ROLES[2:] if is_timing_alone else ROLES
    return {role: targets[role] for role in roles if targets[role].grid.size}


def _rows(scored: Scored, role: str, number: int, action_columns: list[str]) -> pl.DataFrame:
    target, candidates = scored.target, scored.candidates
    feature = "C" if "C" in target.grid.domains else "goal"

    def parameter(name: str, dtype: type[pl.DataType]) -> pl.Series | pl.Expr:
        has_it = name in target.grid.domains
        return target.parameter(name, candidates).cast(dtype) if has_it else pl.lit(None, dtype)

    places = target.places(candidates)[feature]
    columns = [columns_of(literal) for literal in target.grid.domains[feature]]
    rows = scored.frame().with_columns(
        feature=parameter(feature, pl.String),
        role=pl.lit(role),
        action=parameter("A", pl.String),
        d=parameter("d", pl.Int64),
        r=parameter("r", pl.Float64),
        _target=number,
        _column=pl.Series([repr(sorted(names)) for names in columns]).gather(places),
        _mistimed=False,
    )
    if "q_shifted" in rows:  # a condition on an action's column moves with it, so shifting is moot
        stays = np.array([set(names).isdisjoint(action_columns) for names in columns])[places]
        rows = rows.with_columns(q_shifted=pl.when(pl.Series(stays)).then("q_shifted"))
    return rows


def _best(rows: pl.DataFrame, rank: str) -> pl.DataFrame:
    """For each feature and action its best numbers, among those that beat `shifted` if any do."""
    return ranked(best_numbers(ranked(rows, rank).sort("_mistimed", maintain_order=True)), rank)


def _of_features(rows: pl.DataFrame, leaders: pl.DataFrame, top: int) -> pl.DataFrame:
    """The best row in each role, for the first features of `leaders`, at most one to a column."""
    chosen = leaders.unique("_column", keep="first", maintain_order=True).head(top)
    best = rows.unique(["feature", "role"], keep="first", maintain_order=True).sort("_target")
    return (
        chosen.select("feature")
        .join(best, "feature", maintain_order="left_right")
        .select(rows.columns)
    )


def _as_in_paper(rows: pl.DataFrame, top: int) -> pl.DataFrame:
    return _of_features(rows, rows.filter(role="feature"), top)


def _arranged(rows: pl.DataFrame, top: int) -> pl.DataFrame:
    """Features with their tactics, then policies, then the habits that need no condition."""
    is_policy = pl.col("role") == "policy"
    tactics = rows.filter(~is_policy & ~_IS_HABIT)
    habits = rows.filter(_IS_HABIT).unique("action", keep="first", maintain_order=True)
    policies = rows.filter(is_policy & ~_IS_HABIT)
    return pl.concat([_of_features(tactics, tactics, top), policies.head(top), habits.head(top)])


def _guarded(
    rows: pl.DataFrame, top: int, examiner: Examiner, left_out: Counter[str]
) -> pl.DataFrame:
    """The pooled comparison is dear, so it is made only for rows that come up to be shown."""
    real = rows.filter(~IS_CHANCE).with_row_index("_row")
    left_out["chance"] += len(rows) - len(real)
    standing, tested, spare = (
        real.filter(~pl.col("_mistimed")),
        [examiner.with_timing(real.clear())],
        16,
    )
    while True:
        done = pl.concat(tested, how="diagonal_relaxed")
        standing = standing.join(done.filter("_mistimed"), "_row", "anti", maintain_order="left")
        shown = _arranged(standing, top).select("_row")
        due = shown.join(done, "_row", "anti")
        if due.is_empty():
            break
        untested = standing.join(done, "_row", "anti", maintain_order="left")
        next_up = pl.col("_row").is_in(due["_row"].implode()) | (pl.int_range(pl.len()) < spare)
        tested.append(examiner.with_timing(untested.filter(next_up)))
        spare *= 4
    left_out["timing"] += len(real) - len(standing)
    return examiner.with_caveats(shown.join(done, "_row", maintain_order="left"))

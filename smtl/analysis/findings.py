"""What `infer` and `strategies` return: a table, and what lies behind its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from smtl.analysis.caveats import Examiner
from smtl.analysis.groups import group_column
from smtl.analysis.guards.lengths import LengthGap
from smtl.analysis.responses import response_of
from smtl.analysis.scoring import Scorer
from smtl.analysis.targets import Target
from smtl.analysis.wording import formulas_and_english
from smtl.syntax import nodes as n
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

COUNT_COLUMNS = ("satisfied", "total", "p", "q", "kl", "score", "english")
TRUST_COLUMNS = (
    *("p_value", "caveat", "triggered", "q_shifted", "when", "otherwise"),
    *("p_low", "p_high", "q_low", "q_high", "p_within", "q_within", "p_holdout", "q_holdout"),
)
RESULT_COLUMNS = ("group", "formula", *COUNT_COLUMNS, *TRUST_COLUMNS)
MOST_FINDINGS = 200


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
    table: pl.DataFrame
    rows: tuple[Finding, ...]  # for the table's first `MOST_FINDINGS` rows
    candidates: int
    groups: int = 1
    per_step: bool = False
    permutations: int = 0  # 0 where no test was run
    has_baseline: bool = True
    is_against_shifted: bool = False
    is_by_construction: bool = False  # clustering drew the line between the sides
    fewest_traces: int = 0  # on any side
    lengths: dict[Key, LengthGap] = field(default_factory=dict)  # for each group
    left_out: dict[str, int] = field(default_factory=dict)  # by cause: chance, timing, vacuous
    actions: tuple[str, ...] = ()  # the columns that the agent controls, if known
    overview: "Findings | None" = None  # for a clustered set, those of the whole


def with_wording(
    rows: pl.DataFrame, targets: Sequence[Target], scorer: Scorer, actions: Sequence[str]
) -> pl.DataFrame:
    """Adds `formula` and `english`."""
    texts = pl.DataFrame(schema={"_place": pl.UInt32, "formula": pl.String, "english": pl.String})
    for part in (
        rows.select("_target", "_candidate").with_row_index("_place").partition_by("_target")
    ):
        target, candidates = targets[part["_target"][0]], part["_candidate"].to_numpy()
        worded = formulas_and_english(target, candidates, scorer.schema, actions)
        texts.vstack(part.select("_place").hstack(worded), in_place=True)
    return rows.with_columns(texts.sort("_place").drop("_place"))


def gathered(
    rows: pl.DataFrame,
    leading: Sequence[str],
    examiners: dict[int, Examiner],
    left_out: dict[str, int],
) -> Findings:
    """From the worded rows of these examiners' contrasts. `leading` columns follow `group`."""
    first = next(iter(examiners.values()))
    scorer, comparison = first.scorer, first.comparison
    contrasts = [comparison.contrasts[group] for group in examiners]
    positions = np.searchsorted(list(examiners), rows["_group"].to_numpy())
    group = group_column([contrast.key for contrast in contrasts], positions)
    names = [*leading, *COUNT_COLUMNS, *(name for name in TRUST_COLUMNS if name in rows)]
    shown = rows.head(MOST_FINDINGS).select("_group", "_target", "_candidate").rows()
    sides = [side for c in contrasts for side in (c.sides.ours, c.sides.theirs) if side.any()]
    compares_lengths = comparison.has_baseline and not first.sides.paired
    return Findings(
        rows.select(group, *map(pl.selectors.by_name, names)),
        tuple(
            _finding(examiners[g], first.targets[target], candidate)
            for g, target, candidate in shown
        ),
        candidates=sum(target.grid.size for target in first.targets),
        groups=len(contrasts),
        per_step=scorer.per_step,
        permutations=comparison.guards.permutations * scorer.chance.is_active,
        has_baseline=comparison.has_baseline,
        is_against_shifted=first.sides.paired,
        is_by_construction=not all(contrast.testable for contrast in contrasts),
        fewest_traces=min(int(side.sum()) for side in sides),
        lengths={
            c.key: e.gap
            for c, e in zip(contrasts, examiners.values(), strict=True)
            if compares_lengths
        },
        left_out=left_out,
        actions=tuple(first.actions),
    )


def _finding(examiner: Examiner, target: Target, candidate: int) -> Finding:
    formula = examiner.schema.formula(target.instance(candidate))
    baseline = examiner.theirs if examiner.comparison.has_baseline else None
    if response := response_of(formula):
        return Finding(formula, examiner.ours, baseline, response.condition, response.action)
    match formula:
        case n.Window("F", n.Until(_, n.And((action, *_)) | action, goal)):
            return Finding(formula, examiner.ours, baseline, goal, action)
        case n.Window("F", goal):
            return Finding(formula, examiner.ours, baseline, goal)
    return Finding(formula, examiner.ours, baseline)

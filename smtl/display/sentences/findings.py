"""Findings in a few plain sentences: what sets these traces apart, and how sure that is."""

from typing import Any

import polars as pl

from smtl.analysis.findings import Findings
from smtl.analysis.guards import GUARDS
from smtl.analysis.guards.length import LengthGap
from smtl.display.sentences.figures import percent
from smtl.feedback import counted
from smtl.traces.sets import Key

MOST_GROUPS = 10
FEW_TRACES = 15
CAVEATS = {guard.name: guard.sentence for guard in GUARDS}


def headline(findings: Findings, most: int) -> list[str]:
    """About `most` findings are told, and one for each group where there are groups."""
    table = findings.table
    sound = table.filter(pl.col("score") > 0)
    if "caveat" in table:
        sound = sound.filter(pl.col("caveat").ne_missing("chance"))
        sound = sound.sort(pl.col("caveat").is_not_null(), -pl.col("score"), maintain_order=True)
    if "action" in table and "role" in table:  # one thing said of each action
        sound = sound.filter(
            pl.struct("group", pl.coalesce("action", "feature")).is_first_distinct()
        )
    if len(findings.contrasts) > 1:
        told = (
            sound.unique("group", keep="first", maintain_order=True).sort("group").head(MOST_GROUPS)
        )
    else:
        told = sound.head(most)
    sentences = [_told(row, findings) for row in told.iter_rows(named=True)] or [_nothing(findings)]
    if findings.is_by_construction:
        sentences.append(
            "Clusters differ by construction, so these rows describe them and are not tested."
        )
    elif len(told) and findings.permutations and (worst := told["p_value"].max()) is not None:
        sentences.append(
            f"Chance is an unlikely cause: p ≤ {worst:.2g}, allowing for "  # type: ignore[str-bytes-safe]
            f"{counted(findings.candidates.tried, 'candidate')} tried."
        )
    if len(findings.contrasts) == 1:
        sentences += [_lengths(gap) for gap in findings.lengths.values() if gap.is_significant]
    return sentences


def notes(findings: Findings) -> list[str]:
    said = []
    causes = {
        **{name: f"with the caveat {name}" for name in CAVEATS},
        "chance": "that chance could explain",
        "timing": "whose condition adds nothing to the timing",
        "vacuous": "that nothing ever triggers, and so hold vacuously",
    }
    dropped = [
        f"{counted(count, 'row')} {causes[cause]}"
        for cause, count in findings.left_out.items()
        if count and cause in causes
    ]
    if dropped:
        said.append(f"Left out: {'; '.join(dropped)}.")
    unchecked = findings.table.get_column("unchecked", default=pl.Series(dtype=pl.String))
    if "role" not in findings.table and (count := unchecked.str.contains("timing").sum()):
        said.append(
            f"The timing of {counted(int(count), 'row')} is unchecked: that takes a rule such as "
            "G(C -> F[0,5] A) or F(C & X G[0,5] A), in which A is about one step."
        )
    if "role" in findings.table and findings.table.is_empty():
        said.append(
            "These tactics take an action at least half the time. For one that is avoided, use "
            "actions = literals(…); for a weaker preference, `infer A given C … per step`."
        )
    for key, gap in list(findings.lengths.items())[:MOST_GROUPS]:
        if len(findings.contrasts) > 1:
            said += [group_label(key, findings) + _lengths(gap)] * gap.is_significant
        elif gap.is_significant:
            said.append("To compare traces of one length, cut them: with horizon = N.")
        else:
            said.append(f"Length alone scores {gap.score:.2g}: the two sets' lengths are alike.")
    return said


def _told(row: dict[str, Any], findings: Findings) -> str:
    unit = "step" if findings.per_step else "trace"
    figures = f"{percent(row['p'], row['q'])} of {counted(row['total'], unit)}"
    if findings.comparison.has_baseline and row["q"] is not None:
        other = (
            "with their actions shifted in time"
            if findings.comparison.is_paired
            else "in the baseline"
        )
        figures += f", against {percent(row['q'], row['p'])} {other}"
    if row.get("p_within") is not None:
        figures += f"; like for like, {percent(row['p_within'])} against {percent(row['q_within'])}"
    if row.get("triggered") is not None:
        figures += f"; triggered in {row['triggered']:,}"
    if row.get("caveat"):
        figures += f"; {CAVEATS[row['caveat']]}"
    return f"{group_label(row['group'], findings)}{row['english'].removesuffix('.')} ({figures})."


def _nothing(findings: Findings) -> str:
    if not findings.comparison.has_baseline:
        return (
            "No candidate holds anywhere."
            if findings.table.is_empty()
            else "Nothing satisfies these."
        )
    if findings.comparison.is_paired:
        sentence = "No tactic was found: none of those tried depends on when the actions come."
    elif len(findings.table) or any(findings.left_out.values()):
        sentence = "Nothing that was tried sets these traces apart from the baseline beyond doubt."
    else:
        sentence = "No candidate is left that holds more often here than in the baseline."
    sides = (side for c in findings.contrasts for side in (c.searched.ours, c.searched.theirs))
    if (fewest := min(int(side.sum()) for side in sides)) < FEW_TRACES:
        sentence += f" One side has only {counted(fewest, 'trace')}, which can show little."
    return sentence


def _lengths(gap: LengthGap) -> str:
    return (
        f"The traces differ in length, with a median of {gap.median:,.0f} steps "
        f"against {gap.base_median:,.0f}: {gap.formula} alone scores {gap.score:.1f}."
    )


def group_label(key: Key, findings: Findings) -> str:
    """What opens a sentence about one of several groups."""
    name = "missing" if key is None else str(key).lower() if isinstance(key, bool) else key
    return f"Group {name}: " if len(findings.contrasts) > 1 else ""

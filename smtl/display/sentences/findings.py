"""Findings in a few plain sentences: what sets these traces apart, and how sure that is."""

import polars as pl

from smtl.analysis.findings import Findings
from smtl.analysis.guards import GUARDS
from smtl.analysis.guards.length import LengthGap
from smtl.analysis.responsiveness import Driver
from smtl.analysis.rule import reading, rule_of
from smtl.analysis.search.tactics import is_about_facts
from smtl.display.findings import Row
from smtl.display.sentences.figures import group_prefix, percent
from smtl.display.sentences.responsiveness import why_no_response
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.syntax.english import clause_of
from smtl.syntax.phrases import NAME_MARK

MOST_GROUPS = 10
FEW_TRACES = 15
CAVEATS = {guard.name: guard.sentence for guard in GUARDS}
UNTESTED = "The paper's method: no row is tested."
_IN_A_SHARE = "In {} of the traces,"
_OF_THE_TRACE = "For the whole trace,"
_LEFT_OUT = {
    **{name: f"with the caveat {name}" for name in CAVEATS},
    "chance": "that chance could explain",
    "timing": "whose condition adds nothing to the timing",
    "seldom": "whose response mostly does not follow",
    "selection": "that picking the traces put there",
    "label": "that only repeat how the sets were picked",
    "late": "that may show the action's own effect",
    "blind": "that would need it to read the state",
    "proxy": "on columns that only move along with those shown",
    "vacuous": "that nothing ever triggers, and so hold vacuously",
}


def by_occasion(findings: Findings, place: int) -> str | None:
    """A rule as a person would check it: how often the response follows, and otherwise."""
    row, actions = findings.table.row(place, named=True), findings.roles.actions
    if row.get("follows") is None or not (
        rule := rule_of(findings.formula_at(place), reading(actions))
    ):
        return None
    follows, otherwise = row["follows"], row["follows_otherwise"]
    trigger, response = (_clause(part, findings) for part in (rule.trigger, rule.response))
    beside = "" if otherwise is None else f", against {percent(otherwise, follows)} otherwise"
    return (
        f"{'Once' if rule.is_existential else 'When'} {trigger}, {response} in "
        f"{percent(follows, otherwise)} of {counted(row['occasions'], 'case')}{beside}."
    )


def in_its_share(row: Row) -> str:
    """A row's English. "When C, it does A every time" must not read as true of every trace."""
    english: str = row["english"]
    if "role" in row or row.get("follows") is None or row["p"] == 1 or english[:4] != "When":
        return english
    return f"{_IN_A_SHARE.format(percent(row['p']))} w{english[1:]}"


def tactics_table(findings: Findings) -> pl.DataFrame:
    """The table of `strategies`, whose sentences must be true as they stand."""

    def sentence(place: int, row: Row) -> str:
        if row["feature"] == "true" and row["p"] < 1:
            clause = _clause(findings.formula_at(place), findings)
            return f"{_IN_A_SHARE.format(percent(row['p']))} {clause}."
        match formula := findings.formula_at(place):
            case n.Window("F", fact) if is_about_facts(formula, findings.comparison.sets[0]):
                return f"{_OF_THE_TRACE} {_clause(fact, findings)}."
        return by_occasion(findings, place) or row["english"]

    told = [sentence(*each) for each in enumerate(findings.table.iter_rows(named=True))]
    return findings.table.with_columns(english=pl.Series(told, dtype=pl.String))


def headline(findings: Findings, most: int) -> list[str]:
    """About `most` findings are told, and one for each group where there are groups."""
    sound = _worth_telling(findings.table.with_row_index("_row"))
    if len(findings.contrasts) > 1:
        told = (
            sound.unique("group", keep="first", maintain_order=True).sort("group").head(MOST_GROUPS)
        )
    else:
        told = sound.head(most)
    sentences = [_told(row, findings) for row in told.iter_rows(named=True)]
    sentences = sentences or _nothing(findings)
    if findings.is_by_construction:
        sentences.append(
            "Clusters differ by construction, so these rows describe them and are not tested."
        )
    elif len(told) and findings.permutations and (worst := told["p_value"].max()) is not None:
        sentences.append(
            f"Chance is an unlikely cause: p ≤ {worst:.2g}, allowing for "  # type: ignore[str-bytes-safe]
            f"{counted(findings.candidates.tried, 'candidate')} tried."
        )
    sentences += _on_responses(findings)
    if len(findings.contrasts) == 1:
        sentences += [_lengths(gap) for gap in findings.lengths.values() if gap.is_significant]
    return sentences


def notes(findings: Findings) -> list[str]:
    """What was left out, left unchecked, or counted once."""
    said, table = [], findings.table
    dropped = [
        f"{counted(count, 'row')} {_LEFT_OUT[cause]}"
        for cause, count in findings.left_out.items()
        if count and cause in _LEFT_OUT
    ]
    if dropped:
        said.append(f"Left out: {'; '.join(dropped)}.")
    unchecked = table.get_column("unchecked", default=pl.Series(dtype=pl.String))
    if "role" not in table and (count := unchecked.str.contains("timing").sum()):
        said.append(
            f"The timing of {counted(int(count), 'row')} is unchecked: that takes a rule such as "
            "G(C -> F[0,5] A) or F(C & X G[0,5] A), in which A is about one step."
        )
    said += on_repeats(findings)
    for key, gap in list(findings.lengths.items())[:MOST_GROUPS]:
        if len(findings.contrasts) > 1:
            said += [group_prefix(key, findings.contrasts) + _lengths(gap)] * gap.is_significant
        elif gap.is_significant:
            said.append("To compare traces of one length, cut them: with horizon = N.")
        else:
            said.append(f"Length alone scores {gap.score:.2g}: the two sets' lengths are alike.")
    return said


def on_repeats(findings: Findings) -> list[str]:
    """That some episodes count for less than their number, if any do."""
    distinct = findings.comparison.is_distinct
    real = (
        distinct[: len(findings.comparison.sets[0])] if findings.comparison.is_paired else distinct
    )
    repeats = counted(int((~real).sum()), "trace")
    return [f"Tests and intervals leave out repeated episodes: {repeats}."] * (not real.all())


def _worth_telling(table: pl.DataFrame) -> pl.DataFrame:
    """The soundest first. Of tactics, policies lead, and one thing is said of each action."""
    sound = table.filter(pl.col("score") > 0)
    caveat = pl.col("caveat") if "caveat" in table else pl.lit(None, pl.String)
    sound = sound.with_columns(caveat=caveat).filter(pl.col("caveat").ne_missing("chance"))
    if "role" not in table or "feature" not in table:
        return sound.sort(pl.col("caveat").is_not_null(), maintain_order=True)
    is_policy = pl.col("role").is_in(["policy", "delay"]) & (pl.col("feature") != "true")
    merit = pl.when(is_policy).then(float("inf")).otherwise("score")
    is_fact = pl.col("english").str.starts_with(_OF_THE_TRACE)  # which is no behaviour
    sound = sound.sort(pl.col("caveat").is_not_null(), is_fact, -merit, maintain_order=True)
    return sound.filter(pl.struct("group", pl.coalesce("action", "feature")).is_first_distinct())


def _told(row: Row, findings: Findings) -> str:
    comparison, label = findings.comparison, group_prefix(row["group"], findings.contrasts)
    unit = "step" if findings.per_step else "trace"
    figures = f"{percent(row['p'], row['q'])} of {counted(row['total'], unit)}"
    if row["english"].startswith(_IN_A_SHARE.format(percent(row["p"]))):
        figures = f"{row['satisfied']:,} of {row['total']:,}"
    if comparison.has_baseline and row["q"] is not None:
        other = "with their actions shifted in time" if comparison.is_paired else "in the baseline"
        figures += f", against {percent(row['q'], row['p'])} {other}"
    if row.get("p_within") is not None:
        figures += f"; like for like, {percent(row['p_within'])} against {percent(row['q_within'])}"
    if row.get("triggered") is not None:
        figures += f"; triggered in {row['triggered']:,}"
    doubt = f"; {CAVEATS[row['caveat']]}" if row["caveat"] else ""
    if not (rule := by_occasion(findings, row["_row"])):
        return f"{label}{row['english'].removesuffix('.')} ({figures}{doubt})."
    if comparison.is_paired and "role" in row:
        return f"{label}{rule.removesuffix('.')}{doubt}."
    return f"{label}{rule.removesuffix('.')} (its formula holds in {figures}{doubt})."


def _nothing(findings: Findings) -> list[str]:
    left_out = findings.left_out
    if findings.table.is_empty() and left_out.get("having"):
        return [f"No candidate passes `having`, which removed {left_out['having']:,}."]
    if not findings.comparison.has_baseline:
        is_empty = findings.table.is_empty() and not left_out.get("vacuous")
        return ["No candidate holds anywhere." if is_empty else "Nothing satisfies these."]
    if findings.comparison.is_paired:
        sentence = "No tactic was found."
    elif len(findings.table) or any(left_out.values()):
        sentence = "Nothing that was tried sets these traces apart from the baseline beyond doubt."
    else:
        sentence = "No candidate is left that holds more often here than in the baseline."
    sides = (side for c in findings.contrasts for side in (c.searched.ours, c.searched.theirs))
    if (fewest := min(int(side.sum()) for side in sides)) < FEW_TRACES and not _asks_why(findings):
        sentence += f" One side has only {counted(fewest, 'trace')}, which can show little."
    return [sentence]


def _asks_why(findings: Findings) -> bool:
    """Whether a reader of this table will wonder at its lack of responses."""
    table = findings.table
    if "role" not in table or not findings.roles.actions or len(findings.contrasts) > 1:
        return False
    is_expected = findings.comparison.is_paired or len(table) > 0
    return is_expected and not ("follows" in table and table["follows"].count())


def _on_responses(findings: Findings) -> list[str]:
    """Why no response is stated, and what is true instead."""
    caveats = findings.table.get_column("caveat", default=pl.Series(dtype=pl.String))
    if findings.left_out.get("late") or "late" in caveats:
        is_late = findings.responsiveness.driver is Driver.OWN_EFFECT
        return [why_no_response(findings.responsiveness)] * is_late
    said = []
    if rule := findings.selected:
        trigger, response = (_clause(part, findings) for part in (rule.trigger, rule.response))
        said.append(
            f"In the traces that were picked, it happens more often that {trigger} and {response}. "
            "That tells them from the others, and is no response: the whole set does not show it."
        )
    elif _asks_why(findings):
        found, is_paired = findings.responsiveness, findings.comparison.is_paired
        if not found.reads_state and (is_paired or not found.is_scant):
            said.append(why_no_response(found))
        elif is_paired:
            said.append(
                f"The state does bear on the action, but {_shortfall(findings)}. Try `rules`."
            )
    return said


def _shortfall(findings: Findings) -> str:
    """Why no tactic shows it."""
    ours = findings.contrasts[0].searched.ours
    if (count := int(ours.sum())) < FEW_TRACES:
        return f"a tactic is tested by trace, and {counted(count, 'trace')} can show little"
    if findings.comparison.lengths[ours].mean() < 3:
        return "these traces are too short for shifting to show how"
    return "no one condition was shown to make an action more likely than not"


def _clause(formula: n.Expr, findings: Findings) -> str:
    return clause_of(formula, findings.roles.actions).replace(NAME_MARK, "")


def _lengths(gap: LengthGap) -> str:
    return (
        f"The traces differ in length, with a median of {gap.median:,.0f} steps "
        f"against {gap.base_median:,.0f}: {gap.formula} alone scores {gap.score:.1f}."
    )

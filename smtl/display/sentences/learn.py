"""What `learn` found, how far to trust it, and why it stopped, in plain sentences."""

from smtl.analysis.comparison import FEWEST_TO_HOLD_OUT
from smtl.analysis.findings import Findings
from smtl.analysis.scores import SIGNIFICANCE
from smtl.analysis.search.enumeration.learner import Learned, SearchReport
from smtl.analysis.search.enumeration.search import Stop
from smtl.display.findings import Row
from smtl.display.sentences.figures import group_prefix
from smtl.feedback import counted


def headline(learned: Learned) -> list[str]:
    """For each group, its best formula and how far to trust it, or that there is none."""
    rows, sentences = learned.findings.table.to_dicts(), []
    for report in learned.reports:
        own, rows = rows[: report.rows], rows[report.rows :]
        said = (
            [
                _found(own[0], report),
                _trust(own, report, learned.findings.comparison.design.holdout),
            ]
            if own
            else [_nothing(report)]
        )
        sentences.append(group_prefix(report.key, learned.findings.contrasts) + " ".join(said))
    if learned.findings.is_by_construction:
        sentences.append("Clusters differ by construction, so these formulas have no p-values.")
    return sentences


def notes(learned: Learned) -> list[str]:
    """For each group, why its search stopped and how much it tried."""
    sentences = []
    for report in learned.reports:
        if report.harvest.stop is Stop.SAME_TRACES:
            continue
        harvest = report.harvest
        said = f"{_reason(report)} It tried {counted(harvest.tried, 'candidate')}"
        said += f" in {counted(harvest.rounds, 'full round')}" * bool(harvest.rounds)
        said += f", with all up to size {harvest.listed}." if harvest.listed else "."
        if report.forced_errors:
            said += (
                " Some traces of one set look just like some of the other, so every formula over "
                f"these features makes at least {counted(report.forced_errors, 'error')}."
            )
        sentences.append(group_prefix(report.key, learned.findings.contrasts) + said)
    return sentences


def on_lengths(findings: Findings) -> list[str]:
    """A warning for each group that length alone tells from its baseline."""
    return [
        f"{group_prefix(key, findings.contrasts)}The traces differ in length: "
        f"{gap.formula} alone scores {gap.score:.1f}. "
        "`with horizon = N` cuts them all to N steps."
        for key, gap in findings.lengths.items()
        if gap.is_significant
    ]


def _found(row: Row, report: SearchReport) -> str:
    errors = counted(row["errors"], "error") if row["errors"] else "no error"
    return f"{row['formula']} makes {errors} on {counted(report.traces, 'trace')}."


def _trust(rows: list[Row], report: SearchReport, holdout: float) -> str:
    if not report.held_out:
        why = "" if holdout == 0 else f", which takes {FEWEST_TO_HOLD_OUT} on each side"
        return f"No trace was held out{why}, so nothing shows that it is more than a lucky fit."
    best, tested = rows[0], next((row for row in rows if row["p_holdout"] is not None), None)
    if tested is None:
        return "The search needed the traces held out to find it, so none is left to test it."
    right = f"right on {round(tested['accuracy_holdout'] * report.held_out):,} of"
    if tested is not best:
        return (
            "It was found with every trace in view, so it is untested. The search that had "
            f"{report.held_out:,} held out gave {tested['formula']}, which is {right} those."
        )
    said = f"It is {right} the {report.held_out:,} that were held out"
    if best["p_value"] is None:
        return f"{said}."
    doubt = ": chance could explain that" * (best["p_value"] > SIGNIFICANCE)
    return f"{said} (p ≤ {best['p_value']:.2g}){doubt}."


def _nothing(report: SearchReport) -> str:
    if report.harvest.stop is Stop.SAME_TRACES:
        return "As far as these features show, the two sets are identical: every formula scores 0."
    return "No formula was found that separates the sets by more than its size could do by luck."


def _reason(report: SearchReport) -> str:
    match report.harvest.stop:
        case Stop.SMALLEST:
            return "The search stopped because no smaller formula of its kind makes no error."
        case Stop.SETTLED:
            return (
                "The search stopped because a wider round found nothing smaller; "
                "`with rounds = N` goes on."
            )
        case Stop.TIME:
            return "The search stopped because its time ran out; `with seconds = N` gives it more."
        case Stop.INTERRUPTED:
            return "The search stopped because it was interrupted, and this is its best so far."
    return "The search stopped because its rounds were done."

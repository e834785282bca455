"""What `check` and `assert` say beside their counts."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from smtl.analysis.checking import Shares
from smtl.analysis.scores import SIGNIFICANCE
from smtl.display.sentences.figures import percent
from smtl.engine.undecided import Gap
from smtl.feedback import counted
from smtl.syntax.errors import abridged

DECIDING = "The steps that decide it:"


def on_vacuity(table: pl.DataFrame) -> Iterator[str]:
    """A rule that nothing set off has passed no test."""
    vacuous = table.filter(triggered=0)["formula"].to_list() if "triggered" in table else []
    where = " in some group" if table["group"].n_unique() > 1 else ""
    for text in dict.fromkeys(vacuous):
        yield f"Nothing{where} triggers {text}, so it holds vacuously."


def on_undecided(table: pl.DataFrame) -> Iterator[str]:
    """Explains the column `undecided`, where the table has it."""
    if "undecided" in table:
        yield (
            "The passes under `undecided` rest on a value that is missing in mid-trace. "
            "last(x) reads the latest known x."
        )


def on_gapped_passes(formula: str, ids: pl.Series, gap: Gap) -> str:
    """For verdicts that come with no table. `gap` is that of the first of these traces."""
    return (
        f"{formula} passes {counted(len(ids), 'trace')} only by passing over a missing value: "
        f"in trace {ids[0]}, {gap.source} is missing at step {gap.step:,}. The statement `check` "
        f"counts such passes as undecided, and last({gap.source}) reads the latest known value"
    )


def on_unknown_steps(shares: Shares) -> Iterator[str]:
    """For each formula that is unknown at some steps, how many the counts leave out."""
    by_formula = shares.table.select("formula", unknown=shares.unknown).group_by(
        "formula", maintain_order=True
    )
    for text, steps in by_formula.sum().filter(pl.col("unknown") > 0).rows():
        yield f"{text} is unknown at {counted(steps, 'step')}, which `total` leaves out."


def on_tests(table: pl.DataFrame) -> Iterator[str]:
    """What the columns of a comparison mean, and what they show."""
    differing, rows = int((table["p_value"] <= SIGNIFICANCE).sum()), counted(len(table), "row")
    if not table["p_value"].count():
        yield "q is the baseline's share. The difference is not tested."
        return
    if not differing:
        verdict = f"Chance could explain {'the' if len(table) == 1 else 'each'} difference."
    else:
        verdict = (
            f"The difference is beyond chance{f' in {differing:,} of {rows}' * (len(table) > 1)}."
        )
    groups = ", and allows for the number of groups" * (table["group"].n_unique() > 1)
    yield f"{verdict} q is the baseline's share; p_value is two-sided{groups}."


def on_failures(ids: pl.Series, total: int, group: str, rate: float, undecided: int) -> str:
    """The message of an assertion that too few traces pass. `ids` are those that do not."""
    verb = (
        "is undecided"
        if undecided == len(ids)
        else "fails or is undecided"
        if undecided
        else "fails"
    )
    needed = "" if rate == 1 else f", and {100 * rate:g}% must pass"
    return (
        f"assertion {verb} in {len(ids):,} of {counted(total, 'trace')}{group}{needed}: "
        f"trace{'s' * (len(ids) > 1)} {abridged(ids)}"
    )


def on_regression(row: Mapping[str, Any], group: str) -> str:
    """The message of an assertion whose set is worse than its baseline."""
    p, q = shares_of(row)
    alike = ", like for like" * ("p_within" in row)
    return (
        f"assertion fails: it holds in {percent(p, q)} of {counted(row['total'], 'trace')}{group} "
        f"and in {percent(q, p)} of the baseline's {row['base_total']:,}{alike}, which is worse "
        f"beyond chance (p_value {row['p_value']:.2g})"
    )


def shares_of(row: Mapping[str, Any]) -> tuple[float, float]:
    """The two shares that a row's test compares."""
    return row.get("p_within", row["p"]), row.get("q_within", row["q"])


def on_gap(trace: str, gap: Gap) -> str:
    """The cause of an undecided trace, and the ways out."""
    return (
        f"in trace {trace}, {gap.source} is missing at step {gap.step:,}; pass over such steps "
        f'with missing = "skip", or read the latest known value with last({gap.source})'
    )

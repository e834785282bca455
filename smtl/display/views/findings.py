"""Findings in a terminal: for each its sentence, its formula, and a line of figures."""

import polars as pl
from rich.console import Group, RenderableType
from rich.text import Text

from smtl.display.findings import (
    MOST_TOLD,
    Row,
    by_group,
    interval,
    rounded_outwards,
    share_text,
)
from smtl.display.formats import cell_text
from smtl.display.result import Result
from smtl.display.sentences.findings import CAVEATS, in_its_share
from smtl.display.views.layout import flowed, hanging, plain, prose, table, wrapped, wrapped_formula

MOST_IN_FULL = 20  # rows of several groups
_SHARES = (
    *("q_shifted", "when", "otherwise"),
    *("p_within", "q_within", "p_holdout", "q_holdout", "accuracy_holdout"),
)
_IN_BRIEF = ("group", "formula", "p", "q", "score", "p_value", "caveat")


def view(result: Result, width: int) -> RenderableType:
    assert result.table is not None
    frame = result.table
    groups = by_group(frame)
    if len(groups) > MOST_TOLD or any(len(rows) > MOST_TOLD for _, rows in groups):
        return table(frame.select(name for name in _IN_BRIEF if name in frame), width)
    shows_kl = result.statement is not None and any(
        option.name.name in ("rank", "method") for option in result.statement.options
    )
    is_brief = len(groups) > 1 and len(frame) > MOST_IN_FULL and not shows_kl
    lines: list[RenderableType] = []
    for heading, rows in groups:
        if heading:
            lines += [*[Text()] * bool(lines), plain(heading, "bold underline")]
        lines += _in_brief(rows, width) if is_brief else _told(rows, width, shows_kl)
    if is_brief:
        remark = "For formulas and all figures, ask about one group, or see a report or a CSV."
        lines += [Text(), *prose(remark, width, "dim")]
    return Group(*lines)


def _in_brief(rows: pl.DataFrame, width: int) -> list[Text]:
    shares = [name for name in ("p", "q") if name in rows and rows[name].count()]
    lines = [Text("".join(name.ljust(6) for name in shares).rstrip(), "dim")]
    for row in rows.iter_rows(named=True):
        lead = "".join(
            f"{'' if row[name] is None else share_text(row[name]):5} " for name in shares
        )
        caveat = f" Caveat: {CAVEATS[row['caveat']]}." if row.get("caveat") else ""
        lines += hanging(lead, wrapped(cell_text(in_its_share(row)) + caveat, width - len(lead)))
    return lines


def _told(rows: pl.DataFrame, width: int, shows_kl: bool) -> list[Text]:
    lines = []
    for number, row in enumerate(rows.iter_rows(named=True), 1):
        lead = f"{number:>{len(str(len(rows)))}}  "
        indent, room = " " * len(lead), width - len(lead)
        lines += hanging(lead, wrapped(cell_text(in_its_share(row)), room))
        lines += hanging(indent, wrapped_formula(cell_text(row["formula"]), room), "cyan")
        lines += hanging(indent, flowed(_figures(row, shows_kl), room, "  "), "dim")
        if twins := row.get("twins"):
            lines += hanging(indent, wrapped(f"much the same: {cell_text(twins)}", room), "dim")
        if caveat := row.get("caveat"):
            warning = f"caveat {caveat}: {CAVEATS[caveat]}"
            lines += hanging(indent, wrapped(warning, room), "yellow")
    return lines


def _doubt(row: Row, name: str) -> str:
    ends = interval(row, name)
    return " ({:.2f}–{:.2f})".format(*rounded_outwards(*ends)) if ends else ""


def _figures(row: Row, shows_kl: bool) -> list[str]:
    known = {name: value for name, value in row.items() if value is not None}
    figures = [f"{known['satisfied']:,}/{known['total']:,}"] if "satisfied" in known else []
    for name in ("p", "q"):
        if name in known:
            doubt = "" if "triggered" in known else _doubt(row, name)
            figures.append(f"{name} {share_text(known[name])}{doubt}")
    scores = ("kl",) * shows_kl + ("score",) * ("q" in known)
    figures += [f"{name} {known[name]:.2f}" for name in scores if name in known]
    if "p_value" in known:
        figures.append(f"p_value {known['p_value']:.2g}")
    if "triggered" in known:
        figures.append(f"triggered {known['triggered']:,}")
    if "p_triggered" in known:
        figures.append(f"p_triggered {share_text(known['p_triggered'])}{_doubt(row, 'p')}")
    if "follows" in known and "role" not in known:  # a tactic's sentence has these
        beside = known.get("follows_otherwise")
        figures.append(f"follows {share_text(known['follows'])} of {known['occasions']:,}")
        figures += [] if beside is None else [f"follows_otherwise {share_text(beside)}"]
    figures += [
        f"{name} {known[name]:,}"
        for name in ("size", "errors")
        if "errors" in known and name in known
    ]
    return figures + [f"{name} {share_text(known[name])}" for name in _SHARES if name in known]

"""What views and pages show of a table of findings, which may have 25 columns."""

import math
from typing import TYPE_CHECKING, Any

import polars as pl

from smtl.display.formats import key_text
from smtl.display.result import Result

if TYPE_CHECKING:
    from smtl.analysis.findings import Findings

Row = dict[str, Any]

MOST_TOLD = 30  # a longer list is scanned, not read, so it is left to a table


def by_group(table: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    """Each group's heading and rows. An ungrouped table has no heading."""
    if "group" not in table or not table["group"].count():
        return [("", table)]
    parts = table.partition_by("group", maintain_order=True)
    return [(f"Group {key_text(part['group'][0])}", part) for part in parts]


def baseline_name(result: "Result[Findings]") -> str:
    """What the findings were compared with, as a legend or a sentence calls it."""
    return "shifted copies" if result.details.comparison.is_paired else "baseline"


def interval(row: Row, name: str) -> tuple[float, float] | None:
    """The ends of a figure's interval, if the row has them."""
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return None if low is None or high is None else (low, high)


def rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """To hundredths, so that an interval never looks narrower than it is."""
    return math.floor(round(100 * low, 9)) / 100, math.ceil(round(100 * high, 9)) / 100


def share_text(share: float) -> str:
    """Two decimals, or as many more as keep a share apart from 0 and 1."""
    decimals = 2
    while 0 < share < 1 and round(share, decimals) in (0, 1):
        decimals += 1
    return f"{share:.{decimals}f}"

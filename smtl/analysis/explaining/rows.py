"""What a row of a result claims, and a trace on which to see it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.parser import parse, parse_script
from smtl.traces.columns import Mask
from smtl.traces.traces import Traces


def claim_of(table: pl.DataFrame, place: int, per_step: bool, is_required: bool) -> n.Expr | None:
    """The formula of whole traces that a row stands for: its `formula`, or else its `condition`.

    What is counted by step must hold at every step if it `is_required`, and else at some.
    """
    row: Mapping[str, Any] = table.row(place, named=True)
    if row.get("formula"):
        command = parse_script(f"check {row['formula']} on x").statements[0].command
        assert isinstance(command, s.Check)
        (claim,) = command.queries
        if isinstance(claim, n.Given):
            parts = claim.condition, claim.formula
            claim = n.Implies(*parts) if is_required else n.And(parts)
        return n.Window("G" if is_required else "F", claim) if per_step else claim
    if not row.get("condition"):
        return None
    # In an ordered list, a rule applies only where those above it do not.
    above = table["condition"][place + 1 - (row.get("rule") or 1) : place]
    terms = [*(n.Not(parse(text)) for text in above), parse(row["condition"])]
    return n.Window("F", n.conjunction(term for term in terms if term != n.TRUE))


def typical(traces: Traces, *wishes: Mask) -> int:
    """The trace of median length, so that it is not the best case, of those that meet each wish.

    A wish that none of those left can meet is passed over.
    """
    chosen = np.ones(len(traces), bool)
    for wish in wishes:
        chosen = chosen & wish if (chosen & wish).any() else chosen
    by_length = np.flatnonzero(chosen)[np.argsort(traces.lengths[chosen], kind="stable")]
    return int(by_length[len(by_length) // 2])

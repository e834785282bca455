"""What the searches over a template's grid share: their rows, and the order of those."""

import numpy as np
import polars as pl

from smtl.analysis.counting import Counted


def rows_of(counted: Counted, target: int, rank: str = "score") -> pl.DataFrame:
    """A row for each candidate, as `Candidates` takes them, with what `ranked` goes by."""
    own, candidates = counted.target, counted.candidates
    columns = {
        "group": np.full(len(counted), counted.group),
        "target": np.full(len(counted), target),
        "candidate": candidates,
        "choice": own.choices(candidates),
        "merit": counted.ranking(counted.contrast.searched, rank),
        "size": own.sizes(candidates),
        "rate": own.rates(candidates),
        "strength": own.strengths(candidates) * (rank != "kl"),  # the paper's ties stay as they are
    }
    return pl.DataFrame(columns)


def ranked(rows: pl.DataFrame, *then: str) -> pl.DataFrame:
    """By group, merit, and `then`. Ties go to fewer nodes, the stronger claim, and domain order."""
    falling = ["merit", *then, "rate", "strength"]
    keys = ["group", "merit", *then, "size", "rate", "strength", "target", "candidate"]
    return rows.sort(keys, descending=[key in falling for key in keys])


def best_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    """Of rows in order, the first for each choice of the parameters that are not numbers."""
    return rows.unique(["group", "target", "choice"], keep="first", maintain_order=True)

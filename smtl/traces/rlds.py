"""The steps of RLDS, in whichever format they were saved."""

import re

import polars as pl

_AFTER_THE_STATE = re.compile(r"(action|reward|discount)($|[_.].*)")


def is_rlds(columns: list[str]) -> bool:
    """Whether a table has the two fields that RLDS requires."""
    return {"is_first", "is_last"} <= set(columns)


def without_padding(frame: pl.DataFrame) -> pl.DataFrame:
    """An episode's last step holds its final state, and zeros where an action would be.

    Those become missing. Some datasets do act and reward on that step, and are left as they are.
    """
    if not is_rlds(frame.columns) or frame["is_last"].dtype == pl.String:
        return frame
    is_last = frame["is_last"].cast(pl.Boolean).fill_null(False)
    later = [s for s in frame if _AFTER_THE_STATE.fullmatch(s.name) and s.dtype != pl.String]
    if any(s.filter(is_last).cast(pl.Boolean).any() for s in later if s.name != "discount"):
        return frame
    return frame.with_columns(series.set(is_last, None) for series in later)

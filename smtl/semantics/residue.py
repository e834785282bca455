"""Keeps thresholds off the crumbs that arithmetic leaves where a quantity rests at 0."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_DIGITS = 3  # below a column's usual size, past which a value is taken for a crumb
_DIGITS_OF_ONE_SIGN = 5  # a loss or a rate may span many powers of ten, and mean them all
_RESTING = 0.02  # of the steps: more than a quantity that merely passes through 0 has so near it


def without_residue(cut: float, values: NDArray[Any]) -> float:
    """`cut`; or for one that is all but 0, either 0 or a round number just clear of the crumbs."""
    some = values[:: 1 + len(values) // 5000]
    if values.dtype.kind != "f" or not len(some := np.abs(some[np.isfinite(some)])) or not cut:
        return cut
    if not some.any():
        return cut
    digits = _DIGITS if values.min() < 0 < values.max() else _DIGITS_OF_ONE_SIGN
    grain = 10.0 ** float(np.floor(np.log10(np.percentile(some[some > 0], 95))) - digits)
    if abs(cut) >= grain:
        return cut
    return float(np.copysign(grain, cut)) if np.mean(some < grain) > _RESTING else 0.0

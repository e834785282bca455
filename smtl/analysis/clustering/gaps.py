"""Finds the clearest gap among numbers: a thin stretch with a crowd on each side."""

from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering.rows import Matrix
from smtl.traces.columns import Indices

FULLEST_GAP = 1 / 3  # as a share of the smaller crowd
SMALLEST_CROWD = 0.01  # of all the numbers
_BINS_PER_DEVIATION = 10
_BINS = 200
# In bins: the width of a crowd, and of the gap. A wide gap is clear even with few numbers.
_WIDTHS = ((3, 3), (6, 6), (12, 12), (3, 6), (6, 12), (3, 12), (12, 24), (1, 16))


@dataclass(frozen=True, eq=False)
class Troughs:
    """For each row of numbers. Where there is no gap, `cuts` parts the row as two means would."""

    clarity: Matrix  # in standard errors; 0 where there is no gap
    cuts: Matrix


def gaps_in(rows: Matrix) -> Troughs:
    """Compares a window with the fullest on each side of it. Under a single peak, of any shape,
    the middle one of three cannot be thinner than both the others.
    """
    centre, deviation = rows.mean(axis=1, keepdims=True), rows.std(axis=1, keepdims=True)
    unit = np.where(deviation > 0, deviation, 1) / _BINS_PER_DEVIATION
    bins = np.clip((rows - centre) / unit + _BINS // 2, 0, _BINS - 1).astype(np.int64)
    flat = (bins + _BINS * np.arange(len(rows))[:, None]).ravel()
    counts = np.bincount(flat, minlength=len(rows) * _BINS).reshape(-1, _BINS)
    below = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    clarity, edges = np.zeros(len(rows)), _two_means(counts)
    for crowd, width in _WIDTHS:
        found = _clarity(below, crowd, width)
        best = found.max(axis=1)
        # An empty stretch is equally clear throughout, and is cut in its middle.
        first, places = found.argmax(axis=1), np.arange(found.shape[1])
        last = ((found < best[:, None]) & (places > first[:, None])).argmax(axis=1) - 1
        edges = np.where(best > clarity, crowd + (first + last + width) / 2, edges)
        clarity = np.maximum(clarity, best)
    return Troughs(clarity, centre[:, 0] + (edges - _BINS // 2) * unit[:, 0])


def _clarity(below: Indices, crowd: int, width: int) -> Matrix:
    """For each place of the gap, from bin `crowd` on: the root of the G statistic for its being as
    dense as the smaller crowd.
    """
    crowds, reach = below[:, crowd:] - below[:, :-crowd], crowd + width
    left = np.maximum.accumulate(crowds, axis=1)[:, :-reach]
    right = np.maximum.accumulate(crowds[:, ::-1], axis=1)[:, ::-1][:, reach:]
    peaks, windows = np.minimum(left, right), below[:, reach:-crowd] - below[:, crowd:-reach]
    is_gap = (windows <= FULLEST_GAP * peaks) & (peaks >= SMALLEST_CROWD * below[0, -1])
    peak, gap, found = peaks[is_gap], windows[is_gap], np.zeros(windows.shape)
    density = (peak + gap) / reach
    surplus = peak * np.log(peak / (density * crowd))
    found[is_gap] = np.sqrt(2 * (surplus + gap * np.log(np.maximum(gap, 1) / (density * width))))
    return found


def _two_means(counts: Indices) -> Matrix:
    below, sums = counts.cumsum(axis=1), (counts * np.arange(_BINS)).cumsum(axis=1)
    total, grand = below[:, -1:], sums[:, -1:]
    between = (sums - below * grand / total) ** 2 / np.maximum(below * (total - below), 1)
    return between.argmax(axis=1) + 1.0

"""The nearest marked row, ahead or behind, in a mask over a table's rows."""

import numpy as np

from smtl.traces.columns import Indices, Mask


def next_among(steps: Mask, origins: Indices) -> Indices:
    """The first of `steps` from each origin on, or the mask's length."""
    places = np.append(np.flatnonzero(steps), len(steps))
    return places[np.searchsorted(places, origins)]


def latest_among(steps: Mask) -> Indices:
    """For each row, the last of `steps` up to it, or -1."""
    return np.maximum.accumulate(np.where(steps, np.arange(len(steps)), -1))

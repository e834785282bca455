"""The nearest marked row, ahead or behind, in a mask over a table's rows."""

import numpy as np

from smtl.traces.columns import Indices, Mask


def next_among(steps: Mask, origins: Indices) -> Indices:
    """The first of `steps` from each origin on, or the mask's length."""
    places = np.append(np.flatnonzero(steps), len(steps))
    return places[np.searchsorted(places, origins)]


def latest_among(steps: Mask) -> Indices:
    """For each row, the last of `steps` up to it, or -1."""
    places = np.flatnonzero(np.concatenate([[True], steps, [True]])) - 1
    lengths = np.diff(places)
    lengths[0] -= 1
    return places[:-1].repeat(lengths)

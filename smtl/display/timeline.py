"""A line of an explanation as cells, each of which may stand for many steps."""

from enum import IntEnum

import numpy as np

from smtl.analysis.explaining.witnesses import FALSE, TRUE, UNKNOWN
from smtl.display.explanation import Line
from smtl.traces.columns import Indices


class Cell(IntEnum):
    """How a cell is coloured: by its steps' verdicts, and by whether any of them decides."""

    FALSE = 0
    UNKNOWN = 1
    TRUE = 2
    MIXED = 3
    DECIDING_FALSE = 4
    DECIDING_UNKNOWN = 5
    DECIDING_TRUE = 6
    DECIDING_MIXED = 7


MEANINGS = {
    Cell.TRUE: "true",
    Cell.FALSE: "false",
    Cell.UNKNOWN: "unknown",
    Cell.MIXED: "varies",
    Cell.DECIDING_TRUE: "true, and decides",
    Cell.DECIDING_FALSE: "false, and decides",
    Cell.DECIDING_UNKNOWN: "unknown, and decides",
    Cell.DECIDING_MIXED: "varies, and decides",
}
COLORS = {
    Cell.TRUE: "#9cc7e0",
    Cell.FALSE: "#eceef1",
    Cell.UNKNOWN: "#f5e6b8",
    Cell.MIXED: "#c9dde9",
    Cell.DECIDING_TRUE: "#00609a",
    Cell.DECIDING_FALSE: "#d55e00",
    Cell.DECIDING_UNKNOWN: "#d9b300",
    Cell.DECIDING_MIXED: "#8b5a8f",
}


def cells_of(line: Line, edges: Indices) -> Indices:
    """Cell i is the steps from `edges[i]` up to the next edge, or those of them that decide."""
    steps, starts = slice(edges[0], edges[-1]), edges[:-1] - edges[0]
    decides = np.logical_or.reduceat(line.decides[steps], starts)
    counted = line.decides[steps] | ~np.repeat(decides, np.diff(edges))
    found = np.array(
        [
            np.logical_or.reduceat(counted & (line.signal[steps] == value), starts)
            for value in (FALSE, UNKNOWN, TRUE)
        ]
    )
    kinds = np.where(found.sum(axis=0) > 1, Cell.MIXED, found.argmax(axis=0))
    return kinds + Cell.DECIDING_FALSE * decides


def edges_over(length: int, most: int) -> Indices:
    """At most `most` cells, for a whole trace."""
    return np.append(np.arange(0, length, -(-length // most)), length)


def edges_around(step: int, length: int, count: int) -> Indices:
    """`count` cells of one step each, from a little before `step`."""
    return max(0, min(step - count // 4, length - count)) + np.arange(count + 1)

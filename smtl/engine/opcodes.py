"""The operations of a plan, and how a program spells them for the kernels."""

from enum import IntEnum


class Op(IntEnum):
    """What one step of a plan computes."""

    # A bit for each step.
    INPUT = 0
    NOT = 1
    AND = 2
    REVERSE = 3
    RESTORE = 4  # reverses again, and clears the steps that do not exist
    SOME = 5
    UNTIL = 6
    RATED = 7
    RATED_UNTIL = 8
    NEAREST_UNTIL = 9  # F of a rated until, which may overlook all goals but the nearest
    # A number for each trace.
    TALLY = 10
    # A verdict for each trace, at step 0.
    MEET = 11  # some step of the window has both operands
    MEETS_RATE = 12
    VERDICT_NOT = 13
    VERDICT_AND = 14
    PLANE = 15  # one bit of a tally
    JOIN = 16  # in a program: MEET of each of several rows with each of several others


class Place(IntEnum):
    """Where an operand lives. It is spelled `index * 4 + place`."""

    INPUT = 0
    SCRATCH = 1
    VERDICT = 2
    OUTPUT = 3


# Bounds are clipped to this, which no trace reaches and twice which overflows nothing.
ENDLESS = 1 << 60

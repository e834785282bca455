"""How the enumeration kernels spell a formula's operators and bounds."""

from math import gcd

# Plain integers, which kernels compile faster than members of an enum.
LEAF, SAME, NOT, NEXT, SOME, EVERY, RATED = range(7)
AND, OR, IMPLIES, UNTIL, WEAK_UNTIL, RATED_UNTIL, GIVEN = range(7, 14)  # with two operands

NUMBER = 2  # the size of a bound: tuned to the data, it can say about as much as two nodes
NO_END = (1 << 24) - 1  # also the mask of either end in a packed window


def window(low: int = 0, high: int = NO_END, percent: int = 0) -> int:
    """Bounds in one integer: 24 bits for each end, then 7 each for the rate k/m."""
    common = gcd(percent, 100)
    return low | high << 24 | percent // common << 48 | 100 // common << 55


def parts_of(packed: int) -> tuple[int, int, int]:
    """The arguments of `window`."""
    return packed & NO_END, packed >> 24 & NO_END, (packed >> 48 & 127) * 100 // (packed >> 55)


UNBOUNDED = window()

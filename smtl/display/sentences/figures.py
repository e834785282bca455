"""Figures and groups as a sentence gives them."""

from collections.abc import Sized

from smtl.display.formats import key_text


def percent(share: float, beside: float | None = None) -> str:
    """Never 0%, 100% or the same as the share `beside` it, unless it is."""
    others = {0.0, 1.0, share if beside is None else beside} - {share}
    for decimals in range(8):
        if all(round(100 * share, decimals) != round(100 * other, decimals) for other in others):
            break
    return f"{100 * share:.{decimals}f}%"


def amount(value: float) -> str:
    """To three digits, but 2,340 is not 2.34e+03."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def group_prefix(key: object, groups: Sized | None) -> str:
    """What opens a sentence about one of several groups. A lone group needs no naming."""
    return f"Group {key_text(key)}: " if groups is not None and len(groups) > 1 else ""

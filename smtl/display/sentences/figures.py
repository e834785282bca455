"""Figures as a sentence gives them."""


def percent(share: float, beside: float | None = None) -> str:
    """Never 0%, 100% or the same as the share `beside` it, unless it is."""
    others = {0.0, 1.0, share if beside is None else beside} - {share}
    for decimals in range(8):
        if all(round(100 * share, decimals) != round(100 * other, decimals) for other in others):
            break
    return f"{100 * share:.{decimals}f}%"

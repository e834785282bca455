"""The columns' roles, in one line."""

from smtl.semantics.features import with_reasons
from smtl.semantics.roles import Role, Roles
from smtl.syntax.errors import abridged

WIDTH = 150  # characters that the line keeps to, as far as its first names allow
_SELF_EVIDENT = ("id or step", "not asked for")


def roles_line(roles: Roles) -> str:
    """As in "Action: move. Conditions: x, y. Outcome: reward. Left out: time (clock)."."""
    lines = (_line(roles, most) for most in (8, 6, 4, 3, 2))
    return next((line for line in lines if len(line) <= WIDTH), _line(roles, 1))


def _line(roles: Roles, most: int) -> str:
    """With up to `most` conditions named, and half as many of anything else."""
    fewer = max(1, most // 2)
    parts = [
        f"{role.value.capitalize()}{'s' * (len(columns) > 1)}: {abridged(columns, count)}."
        for role, count in ((Role.ACTION, most), (Role.CONDITION, most), (Role.OUTCOME, fewer))
        if (columns := roles.having(role))
    ]
    reasons = {name: roles.assignments[name].reason for name in roles.bookkeeping}
    if left_out := [name for name, why in reasons.items() if why not in _SELF_EVIDENT]:
        parts.append(f"Left out: {with_reasons({c: reasons[c] for c in left_out[:fewer]})}")
        rest = len(left_out) - fewer
        parts[-1] += f" and {rest} more; see `describe`." if rest > 0 else "."
    return " ".join(parts)

"""The columns' roles, in one line."""

from collections import defaultdict

from smtl.semantics.roles import Role, Roles
from smtl.syntax.errors import abridged

_SELF_EVIDENT = ("id or step", "not asked for")


def roles_line(roles: Roles) -> str:
    """As in "Action: move. Conditions: x, y. Outcome: reward. Left out: time (clock)."."""
    parts = [
        f"{role.value.capitalize()}{'s' * (len(columns) > 1)}: {abridged(columns, 8)}."
        for role in (Role.ACTION, Role.CONDITION, Role.OUTCOME)
        if (columns := roles.having(role))
    ]
    by_reason = defaultdict(list)
    for name in roles.bookkeeping:
        if (reason := roles.assignments[name].reason) not in _SELF_EVIDENT:
            by_reason[reason].append(name)
    if by_reason:
        listed = "; ".join(f"{abridged(names, 3)} ({why})" for why, names in by_reason.items())
        parts.append(f"Left out: {listed}.")
    return " ".join(parts)

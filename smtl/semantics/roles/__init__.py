"""Which columns are the agent's actions, which it may act on, and which only follow or label it."""

from smtl.semantics.roles.assignment import Assignment, Role, Roles, assign_roles
from smtl.semantics.roles.bookkeeping import RESTATES, WORKINGS

__all__ = ["RESTATES", "WORKINGS", "Assignment", "Role", "Roles", "assign_roles"]

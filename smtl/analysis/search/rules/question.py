"""What `rules`, `diff` and `why` are asked: which values are the action, and what it may read."""

from dataclasses import dataclass

from smtl.semantics.atoms import Atoms
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.traces.profile import profile


@dataclass(frozen=True)
class Question:
    """Checked values and formulas."""

    roles: Roles
    actions: tuple[n.Expr, ...]
    present: tuple[n.Expr, ...]
    earlier: tuple[n.Expr, ...] = ()  # such as rewards, which only later steps can have seen


def question_of(atoms: Atoms, actions: n.Node | None, conditions: n.Node | None) -> Question:
    """From the options' expanded domains. `features` gives whole columns, to fit thresholds on."""
    roles = atoms.roles

    def values(domain: n.Node | None, columns: tuple[str, ...]) -> tuple[n.Expr, ...] | None:
        while isinstance(domain, s.Except):
            domain = domain.source
        is_features = domain is None or (isinstance(domain, s.Apply) and domain.name == "features")
        return tuple(map(n.Name, columns)) if is_features else None

    feedback = (
        n.Name(name)
        for name in roles.outcomes
        if conditions is None
        and name not in roles.picked
        and not profile(atoms.schema.sets[0], name).describes_trace
        and not name.casefold().startswith("next")
    )
    explained, present = values(actions, roles.actions), values(conditions, roles.conditions)
    return Question(
        roles,
        tuple(atoms.given_actions or ()) if explained is None else explained,
        tuple(atoms.given_conditions or ()) if present is None else present,
        tuple(feedback),
    )

"""What `rules`, `diff` and `why` are asked: which values are the action, and what it may read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from smtl.semantics.atoms import Atoms
from smtl.semantics.roles import RESTATES, Roles
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.nodes import fold
from smtl.syntax.traversal import with_children


@dataclass(frozen=True)
class Question:
    """Checked values and formulas."""

    atoms: Atoms
    actions: tuple[n.Expr, ...]
    present: tuple[n.Expr, ...]
    earlier: tuple[n.Expr, ...] = ()  # such as rewards, which only later steps can have seen
    names: Mapping[n.Node, n.Name] = field(default_factory=dict)  # of the user's own values

    @property
    def roles(self) -> Roles:
        """What each column is taken for."""
        return self.atoms.roles

    def named(self, value: n.Expr) -> n.Expr:
        """With the user's names in place of what they stand for, for a sentence."""
        found = fold(value, lambda node, parts: self.names.get(node) or with_children(node, parts))
        assert isinstance(found, n.Expr)
        return found

    @property
    def spellings(self) -> tuple[n.Expr, ...]:
        """The few columns that spell out a lone action column."""
        names = [name for name, own in self.roles.assignments.items() if own.reason == RESTATES]
        return tuple(map(n.Name, names)) if len(self.actions) == 1 and len(names) <= 3 else ()

    def without_state(self) -> "Question":
        """What is left to go by is the step number, and the agent's own past."""
        return replace(self, present=(), earlier=())


def question_of(atoms: Atoms, actions: n.Node | None, conditions: n.Node | None) -> Question:
    """From the options' expanded domains. `features` gives whole columns, to fit thresholds on."""
    roles = atoms.roles

    def values(domain: n.Node | None, columns: tuple[str, ...]) -> tuple[n.Expr, ...] | None:
        while isinstance(domain, s.Except):
            domain = domain.source
        is_features = domain is None or (isinstance(domain, s.Apply) and domain.name == "features")
        return tuple(map(n.Name, columns)) if is_features else None

    feedback = roles.feedback(atoms.schema.sets[0]) if conditions is None else ()
    explained, present = values(actions, roles.actions), values(conditions, roles.conditions)
    return Question(
        atoms,
        tuple(atoms.given_actions or ()) if explained is None else explained,
        tuple(atoms.given_conditions or ()) if present is None else present,
        tuple(map(n.Name, feedback)),
    )

"""MLTL for R2U2's compiler, which knows atoms only as a0, a1 and so on: the columns of its input.

A comment above the formula says what each one stands for.
"""

import re
from typing import cast

from smtl.syntax import nodes as n
from smtl.syntax.dialects import lowering, mltl
from smtl.syntax.traversal import fold, with_children


def write(formula: n.Expr) -> str:
    """The formula for R2U2, with its atoms numbered unless they already are."""
    lowering.refuse_operators("R2U2", formula, mltl.LETTERS)
    atoms = lowering.atoms_of(formula)
    for atom in atoms:
        lowering.refuse_other_steps("R2U2", atom)
    if all(re.fullmatch("a(0|[1-9][0-9]*)", str(atom)) for atom in atoms):
        return mltl.write(formula)
    names: dict[n.Node, n.Name] = {atom: n.Name(f"a{place}") for place, atom in enumerate(atoms)}

    def renamed(node: n.Node, children: list[n.Node]) -> n.Node:
        return names.get(node) or with_children(node, children)

    legend = "".join(f"# {name}: {atom}\n" for atom, name in names.items())
    return legend + mltl.write(cast(n.Expr, fold(formula, renamed)))

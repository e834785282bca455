"""The instance of a quantifier that shows why it holds or fails."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from smtl.engine.cells import Cells
from smtl.syntax import nodes as n
from smtl.syntax.traversal import fold, with_children
from smtl.traces.columns import literal


@dataclass(frozen=True)
class Instance:
    """A quantifier's body with one value for its variable. `others` would have served as well."""

    body: n.Expr
    value: n.Expr
    others: int


def instance_of(node: n.Quantifier, values: Cells) -> Instance:
    """For the first of `values`."""
    value = literal(values.kind, values.values[0], values.labels)
    return Instance(_filled(node.body, node.variable, value), value, len(values.values) - 1)


def _filled(body: n.Expr, variable: n.Variable, value: n.Expr) -> n.Expr:
    return fold(body, partial(_fill, variable, value), opaque=(n.Quantifier,))


def _fill(variable: n.Variable, value: n.Expr, node: n.Node, children: list[Any]) -> Any:
    if not isinstance(node, n.Quantifier):
        return value if node == variable else with_children(node, children)
    is_hidden = node.variable == variable
    return node if is_hidden else replace(node, body=_filled(node.body, variable, value))

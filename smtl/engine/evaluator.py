"""What the parts of the engine that work on whole columns may ask of each other."""

from typing import Protocol

from smtl.engine.cells import Cells
from smtl.syntax.nodes import Expr
from smtl.traces.columns import Mask
from smtl.traces.traces import Traces


class Evaluator(Protocol):
    """Evaluates checked trees at every step of `traces`."""

    @property
    def traces(self) -> Traces: ...

    def cells(self, node: Expr) -> Cells:
        """A value, or a formula as one."""

    def where(self, formula: Expr, value: bool = True) -> Mask:
        """The steps at which a formula has this value. Unknown ones have neither."""

    def on(self, traces: Traces) -> "Evaluator":
        """The same for other traces."""

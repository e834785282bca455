"""The rows that a plan takes ready made, for every candidate of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.engine.execution import Inputs
from smtl.engine.grid import Grid
from smtl.engine.plan import Step
from smtl.engine.rows import rows_where, values_of
from smtl.engine.thresholds import TESTS, Digit, digit_rows
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.bounds import Progression
from smtl.syntax.traversal import fill
from smtl.traces.traces import Traces

_LONG_RANGE = 1000


@dataclass(frozen=True, eq=False)
class Sources:
    """The checked instances of each input. Those of a sweep keep its parameter.

    They are checked once, on whole sets, as a part of a streamed set cannot tell the types.
    """

    grid: Grid
    instances: dict[n.Expr, list[n.Expr]]

    @staticmethod
    def of(steps: Sequence[Step], grid: Grid, schema: Schema) -> "Sources":
        instances: dict[n.Expr, list[n.Expr]] = {}
        checked: dict[n.Expr, n.Expr] = {}
        for source in dict.fromkeys(step.source[0] for step in steps if step.source):
            if not isinstance(source, Digit):
                found = grid.instances(source)
            elif source.test == TESTS[0]:
                found = _without(grid, source.parameter).instances(source.formula)
                first = {source.parameter: grid.domains[source.parameter][0]}
                for instance in found:  # an atom is checked only once it is whole
                    schema.instance(fill(instance, first))
            else:
                continue
            for instance in found:
                if instance not in checked:
                    is_own = instance is source
                    checked[instance] = instance if is_own else schema.instance(instance)
            instances[source] = [checked[instance] for instance in found]
        return Sources(grid, instances)

    @property
    def has_sweeps(self) -> bool:
        """Whether a threshold or a bound runs through many values."""
        ranges = (d for d in self.grid.domains.values() if isinstance(d, Progression))
        return any(len(values) >= _LONG_RANGE for values in ranges) or any(
            isinstance(source, Digit) for source in self.instances
        )

    def rows(self, steps: Sequence[Step], traces: Traces) -> dict[Step, Inputs]:
        made: dict[tuple[n.Expr, bool], Inputs] = {}
        for source, value in (step.source for step in steps if step.source):
            if not isinstance(source, Digit):
                rows = rows_where(traces, self.instances[source], value)
                made[source, value] = rows, np.arange(len(rows))
            elif source.test == TESTS[0]:
                name, evaluator = source.parameter, values_of(traces)
                sweeps = [
                    digit_rows(evaluator, instance, value, name, self.grid.domains[name])
                    for instance in self.instances[source]
                ]
                for test in TESTS:
                    digit = Digit(source.formula, name, test)
                    made[digit, value] = self._joined(source, [sweep[test] for sweep in sweeps])
        return {step: made[step.source] for step in steps if step.source}

    def _joined(self, source: Digit, sweeps: list[Inputs]) -> Inputs:
        """From a sweep for each binding of the other parameters."""
        starts = np.cumsum([0] + [len(rows) for rows, _ in sweeps])
        taken = np.array([start + own for start, (_, own) in zip(starts, sweeps, strict=False)])
        others = _without(self.grid, source.parameter).shape_of(source)
        axis = list(self.grid.domains).index(source.parameter)
        in_order = np.moveaxis(taken.reshape(*others, -1), -1, axis)
        return [row for rows, _ in sweeps for row in rows], in_order.ravel()


def _without(grid: Grid, name: str) -> Grid:
    return Grid({other: values for other, values in grid.domains.items() if other != name})

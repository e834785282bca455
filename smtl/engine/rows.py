"""A formula or a value at every step of a trace set."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial

import numpy as np

from smtl.engine.clocked import clocked_family, family_of
from smtl.engine.execution import Execution
from smtl.engine.grid import NO_PARAMETERS
from smtl.engine.layout import Bits, vectors
from smtl.engine.lowering import Lowering, is_input
from smtl.engine.margins import signal_of
from smtl.engine.plan import Planner, in_order
from smtl.engine.store import store_of
from smtl.engine.timeline import Floats
from smtl.engine.values import Values
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Column, Mask
from smtl.traces.traces import Traces

_FEW_ALIKE = 2  # so few are swept sooner one by one

Wanted = tuple[n.Expr, bool]  # a formula, and the value whose steps are asked for


def rows_where(traces: Traces, formulas: Sequence[n.Expr], value: bool = True) -> list[Bits]:
    """For each checked formula, the packed steps at which it has this value."""
    store = store_of(traces)
    wanted = [_unwrapped(formula, value) for formula in formulas]
    rows = {key: store.get(*key) for key in wanted}
    compound = [key for key, row in rows.items() if row is None and not is_input(key[0])]
    if compound:
        for key, computed in zip(compound, _compound_rows(traces, compound), strict=True):
            rows[key] = store.keep(*key, computed)
    due = sorted((key for key, row in rows.items() if row is None), key=lambda key: _turn(key[0]))
    made = dict(_family_rows(traces, due))
    made |= {key: _atom_row(traces, *key) for key in due if key not in made}
    return [made[key] if (row := rows[key]) is None else row for key in wanted]


def steps_where(traces: Traces, formula: n.Expr, value: bool = True) -> Mask:
    """For each row of the table, whether a checked formula has this value there."""
    store, (formula, value) = store_of(traces), _unwrapped(formula, value)
    if is_input(formula) and store.get(formula, value) is None:  # no need to unpack it again
        steps = np.array(values_of(traces).atom(formula, value))
        store.keep(formula, value, store.layout.pack(steps))
        return steps
    return store.layout.unpack(rows_where(traces, [formula], value)[0])


def column_of(traces: Traces, value: n.Expr) -> Column:
    """A checked value or formula, at every step."""
    if isinstance(value, n.Name):
        return traces.columns[value.name]
    return values_of(traces).cells(value).column(traces.steps)


def margins(traces: Traces, formula: n.Expr) -> Floats:
    """For each trace, a checked formula's margin at step 0. It is at most 0 if it is unknown."""
    return np.concatenate(traces.map(partial(_first_margins, formula)))


def _first_margins(formula: n.Expr, traces: Traces) -> Floats:
    return signal_of(values_of(traces), formula, True)[traces.offsets[:-1]] + 0.0


def values_of(traces: Traces) -> Values:
    """What evaluates checked trees on these traces, column by column."""
    return Values(traces, steps_where)


def _turn(atom: n.Expr) -> tuple[list[str], int]:
    """Brings together the atoms that share a column, a window or a value, as few are kept."""
    match atom:
        case n.Window(bounds=n.Bounds(low, high)) | n.Until(bounds=n.Bounds(low, high)):
            return [], hash((low, high))
        case n.Compare(_, n.Number(), value) | n.Compare(_, value, n.Number()):
            return columns_of(value), hash(value)
    return columns_of(atom), 0


def _unwrapped(formula: n.Expr, value: bool) -> tuple[n.Expr, bool]:
    while isinstance(formula, n.Not):
        formula, value = formula.operand, not value
    return formula, value


def _family_rows(traces: Traces, due: list[Wanted]) -> Iterator[tuple[Wanted, Bits]]:
    """Of the operators on the clock that come in families, as a template's instances do."""
    families: dict[Hashable, list[n.Window]] = defaultdict(list)
    for node, value in due:
        if value and isinstance(node, n.Window) and (family := family_of(node)):
            families[family].append(node)
    store = store_of(traces)
    for nodes in (nodes for nodes in families.values() if len(nodes) > _FEW_ALIKE):
        for node, steps in clocked_family(values_of(traces), nodes):
            yield (node, True), store.keep(node, True, store.layout.pack(steps))


def _atom_row(traces: Traces, atom: n.Expr, value: bool) -> Bits:
    store = store_of(traces)
    if atom is n.TRUE and value:
        return store.exists
    if (row := store.get(atom, value)) is not None:
        return row
    return store.keep(atom, value, store.layout.pack(values_of(traces).atom(atom, value)))


def _compound_rows(traces: Traces, wanted: list[Wanted]) -> list[Bits]:
    plan, layout = Planner(NO_PARAMETERS), store_of(traces).layout
    lowering = Lowering(plan)
    roots = [lowering.where(formula, value) for formula, value in wanted]
    steps = in_order([plan.exists, *roots])
    rows = {step: _atom_row(traces, *step.source) for step in steps if step.source}
    rows |= {root: vectors(layout.size) for root in roots if root not in rows}
    inputs = {step: ([row], np.arange(1)) for step, row in rows.items()}
    Execution(steps, roots, (), [layout], [inputs]).run()
    return [rows[root] for root in roots]

"""The atoms that describe a column, and which columns a glob means."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.feedback import notice
from smtl.semantics.options import CUTS
from smtl.semantics.residue import without_residue
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error, abridged, suggest
from smtl.syntax.traversal import walk
from smtl.traces.columns import Kind, exactly
from smtl.traces.profile import few_distinct, profile

MAX_LABELS = 200
DEFAULT_CUTS = CUTS.default


def columns_like(glob: n.Label, schema: Schema) -> list[str]:
    """Every column that a glob matches in any set: as it is written, or else in any letter case."""
    names = dict.fromkeys(name for traces in schema.sets for name in traces.columns)
    if glob.text in names:
        return [glob.text]
    matches = [name for name in names if fnmatchcase(name, glob.text)] or [
        name for name in names if fnmatchcase(name.casefold(), glob.text.casefold())
    ]
    if not matches:
        hint = suggest(glob.text, schema.names, "columns")
        raise Error(f"no column matches {glob}", glob.span, hint)
    return matches


def matching_columns(globs: Sequence[n.Label], schema: Schema) -> list[str]:
    """The columns that `globs` name. A wildcard passes over those that describe no behaviour."""
    chosen: list[str] = []
    passed: dict[str, str] = {}
    for glob in globs:
        if (exact := schema.spelling(glob.text)) in schema:
            chosen.append(exact)
            continue
        for name in columns_like(glob, schema):
            if reason := reason_to_pass(name, schema):
                passed[name] = reason
            else:
                chosen.append(name)
    tell_passed_over(globs, {name: why for name, why in passed.items() if name not in chosen})
    return list(dict.fromkeys(chosen))


def tell_passed_over(globs: Sequence[n.Label], reasons: Mapping[str, str], hint: str = "") -> None:
    """Gives notice of the columns that a wildcard does not take, if there are any."""
    if reasons:
        notice(f"{', '.join(map(str, globs))} passes over {with_reasons(reasons)}{hint}")


def with_reasons(reasons: Mapping[str, str]) -> str:
    """As in "a, b (constant); t (clock)"."""
    by_reason = defaultdict(list)
    for name, reason in reasons.items():
        by_reason[reason].append(name)
    return "; ".join(f"{abridged(names, 8)} ({why})" for why, names in by_reason.items())


def atoms_of(name: str, schema: Schema, cuts: int = DEFAULT_CUTS) -> list[n.Expr]:
    """What `features` gives for a column: itself, a test of each value, or both sides of cuts."""
    column, type_ = n.Name(name), schema.type_of(name)
    if type_.is_boolean:
        return [column]
    if type_.kind is Kind.LABEL:
        return [n.Compare("=", column, n.Label(label)) for label in labels_of(name, schema)]
    values = _numbers(name, schema)
    distinct = few_distinct(values)
    if distinct is not None:
        return [n.Compare("=", column, exactly(v)) for v in distinct[np.isfinite(distinct)]]
    thresholds = _thresholds(values, cuts)
    return [n.Compare(op, column, cut) for cut in thresholds for op in ("<=", ">")]


def as_choices(actions: list[n.Expr], schema: Schema, cuts: int) -> list[n.Expr]:
    """Where the actions are the features of one column of choices, an atom for each choice.

    A Boolean has two, and whole numbers name actions, however many there are.
    """
    names = {node.name for action in actions for node in walk(action) if isinstance(node, n.Name)}
    if len(names) != 1 or actions != atoms_of(name := names.pop(), schema, cuts):
        return actions
    if (kind := schema.type_of(name).kind) is not Kind.NUMBER:
        return [*actions, n.Not(actions[0])] if kind is Kind.BOOLEAN else actions
    values = np.unique(_numbers(name, schema))
    if len(values) > MAX_LABELS or not np.isfinite(values).all() or (values % 1).any():
        return actions
    return [n.Compare("=", n.Name(name), exactly(value)) for value in values]


def labels_of(name: str, schema: Schema) -> list[str]:
    """The labels that occur in these sets."""
    columns = [traces.digest(name) for traces in schema.sets]
    return sorted({c.labels[i] for c in columns if c.labels for i in np.unique(c.present())})


def _numbers(name: str, schema: Schema) -> NDArray[Any]:
    parts = [traces.digest(name).present() for traces in schema.sets]
    if any(part.dtype == np.float32 for part in parts):
        parts = [part.astype(np.float32) for part in parts]
    return np.concatenate([part for part in parts if len(part)] or parts)


def _thresholds(values: NDArray[Any], cuts: int) -> list[n.Number]:
    """The quantiles, each with the fewest digits that move under 1% of the steps across it."""
    ordered = np.sort(values[np.isfinite(values)])
    count, found = len(ordered), []
    for i in range(1, cuts + 1):
        exact = ordered[(count - 1) * i // (cuts + 1)]
        if exact == ordered[-1]:  # everything is at most the largest value; cut just below it
            exact = ordered[max(0, int(np.searchsorted(ordered, exact)) - 1)]
        exact = ordered.dtype.type(without_residue(exact, ordered))
        below = np.searchsorted(ordered, exact, side="right")
        for digits in range(2, 18):
            rounded = Decimal(f"{float(exact) + 0:.{digits}g}")
            as_stored = ordered.dtype.type(rounded) if ordered.dtype.kind == "f" else float(rounded)
            moved = np.searchsorted(ordered, as_stored, side="right")
            if abs(moved - below) <= count // 100 and 0 < moved < count:
                found.append(n.Number(rounded))
                break
    return list(dict.fromkeys(found))


def reason_to_pass(name: str, schema: Schema) -> str | None:
    """Why a column describes no behaviour, whatever the question; None if it may."""
    if any(name in (traces.trace_column, traces.step_column) for traces in schema.sets):
        return "id or step"
    if name not in schema:
        return "not in both sets"
    if schema.type_of(name).kind is Kind.LABEL:
        count = len(labels_of(name, schema))
        return (
            "constant" if count < 2 else f"over {MAX_LABELS} labels" if count > MAX_LABELS else None
        )
    parts = [part for t in schema.sets if len(part := t.digest(name).present())]
    if not parts or min(part.min() for part in parts) == max(part.max() for part in parts):
        return "constant"
    return "clock" if all(profile(traces, name).is_clock for traces in schema.sets) else None

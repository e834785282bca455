"""The traces that an expression such as `groups[0] where wins` stands for."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from smtl.engine.search import holds
from smtl.feedback import counted
from smtl.semantics.binder import REST, arguments_of
from smtl.semantics.domains import columns_of
from smtl.semantics.options import SEED
from smtl.semantics.reading import Reading
from smtl.semantics.scope import Scope
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import constant
from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import Mask
from smtl.traces.rotation import Rotation
from smtl.traces.sets import Key, TraceSet
from smtl.traces.traces import Traces

Sets = Mapping[str, TraceSet]


def set_of(node: n.Node, sets: Sets, scope: Scope) -> TraceSet:
    """Evaluates an expression that the binder has passed. Refuses an empty set."""
    found = _evaluate(node, sets, scope)
    if not len(found.traces):
        raise Error(
            f"there are no traces in {node}", node.span, "`check` counts what a condition keeps"
        )
    return found


def baseline_of(node: n.Node, subject: TraceSet, sets: Sets, scope: Scope) -> TraceSet:
    """For `rest` of a grouped set this is `subject` itself: each group faces the others."""
    if node != REST:
        return replace(set_of(node, sets, scope))  # a copy, which is never `subject` itself
    if len(subject.keys or ()) == 1 or (subject.rest and not len(subject.rest.traces)):
        raise Error("there are no traces in rest", node.span, "the set takes all of them")
    return subject.rest or subject


def key_of(node: n.Expr) -> Key:
    """A group's key or a trace's id, as written."""
    match node:
        case n.Label(text) | n.Name(text):
            return text
        case n.Truth(value):
            return value
    number = constant(node)
    return int(number) if number.denominator == 1 else float(number)


def _evaluate(node: n.Node, sets: Sets, scope: Scope) -> TraceSet:
    match node:
        case n.Name(name):
            return sets[name]
        case s.Where(source, condition):
            found = set_of(source, sets, scope)
            formula = Reading(scope, found.traces).formula(condition)
            found = replace(found, picked_by=found.picked_by.union(columns_of(formula)))
            return _parted(found, holds(found.traces, formula))
        case s.Except(source, removed):
            found, other = set_of(source, sets, scope), _evaluate(removed, sets, scope)
            found = replace(found, picked_by=found.picked_by | other.picked_by)
            clusters = other.clustering
            if clusters and (found.traces.positions_in(clusters.population) >= 0).all():
                # What is left was picked by those clusters too.
                found = replace(found, clustering=found.clustering or clusters)
            return found.select(found.traces.positions_in(other.traces) < 0)
        case s.Index(source, key):
            return _group(set_of(source, sets, scope), source, key)
        case s.Apply(function):
            (source, second), options = arguments_of(node, SEED)
            found = set_of(source, sets, scope)
            if function == "sample" and isinstance(second, n.Number):
                return _sample(found, second, options[SEED])
            return _shifted(found, second, scope, options[SEED])
    raise TypeError(node)


def _parted(whole: TraceSet, kept: Mask) -> TraceSet:
    return replace(whole.select(kept), rest=whole.select(~kept))


def _group(grouped: TraceSet, source: n.Node, written: n.Expr) -> TraceSet:
    assert grouped.keys is not None
    if (key := key_of(written)) not in grouped.keys:
        shown = (n.Label(k) if isinstance(k, str) else str(k).lower() for k in grouped.keys)
        raise Error(
            f"{source} has no group {written}", written.span, f"it has {abridged(shown, 12)}"
        )
    return _parted(grouped.ungrouped(), np.asarray(grouped.membership == grouped.keys.index(key)))


def _sample(whole: TraceSet, written: n.Number, seed: int) -> TraceSet:
    """A number with a decimal point is a share, so `1` is one trace and `1.0` is all."""
    size, available = Fraction(written.value), len(whole.traces)
    is_share = size < 1 or (size == 1 and "." in str(written.value))
    count = max(1, round(size * available)) if is_share else size
    if count > available:
        raise Error(
            f"cannot sample {written} of {counted(available, 'trace')}",
            written.span,
            "give a whole number up to that, or a share such as 0.1",
        )
    chosen = np.random.default_rng(seed).permutation(available) < int(count)
    return replace(whole.select(chosen), parent=whole.parent)  # luck picks nothing out


def _shifted(source: TraceSet, domain: n.Node, scope: Scope, seed: int) -> TraceSet:
    reading = Reading(scope, source.traces)
    columns = columns_of(*(reading.value(member)[0] for member in reading.domain(domain)))
    if not columns:
        raise Error(f"{domain} has no column to rotate", domain.span)
    return source.shifted(Rotation(tuple(columns), seed))


def position_of(written: n.Expr, traces: Traces, subject: n.Node) -> int:
    """Where the trace with the id that is `written` lies in a set."""
    key, ids = key_of(written), traces.ids
    if ids.dtype.is_numeric() and not isinstance(key, str | bool | None) and abs(key) < 2**63:
        found = (ids == key).arg_true()
    else:  # as written, so that `trace 007` finds the id "007"
        text = written.span.text if isinstance(written, n.Number) and written.span else str(key)
        found = (ids.cast(pl.String) == text).arg_true()
    if found.is_empty():
        listed = ", ".join(str(n.Label(i) if isinstance(i, str) else i) for i in ids.head(5))
        more = f" and {len(ids) - 5:,} more" * (len(ids) > 5)
        raise Error(f"{subject} has no trace {written}", written.span, f"it has {listed}{more}")
    return int(found[0])

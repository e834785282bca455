"""Refuses to compare two logs that have other words for the same actions."""

from smtl.semantics.features import labels_of
from smtl.semantics.types import Schema
from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import Kind


def check_shared_labels(name: str, schema: Schema) -> None:
    """With `left` against `LEFT`, every formula would hold in all of one set and none of the other.

    Agents that each keep to a single action may well share none.
    """
    loaded = dict.fromkeys(traces.lineage[0] for traces in schema.sets)
    if len(loaded) != 2 or not all(name in traces.columns for traces in loaded):
        return
    if schema.type_of(name).kind is not Kind.LABEL:
        return
    ours, theirs = (set(labels_of(name, Schema(traces))) for traces in loaded)
    spellings = [{x.strip().casefold() for x in own} for own in (ours - theirs, theirs - ours)]
    if spellings[0] & spellings[1] or (ours.isdisjoint(theirs) and min(len(ours), len(theirs)) > 1):
        own, other = (abridged(sorted(labels), 4) for labels in (ours - theirs, theirs - ours))
        raise Error(
            f"the two sets name their actions differently: {name} is {own} in one, "
            f"and {other} in the other",
            hint="give both the same labels, or else everything would seem to differ",
        )

"""Duller explanations of a finding, a module each. A row's caveat is the first that applies."""

from smtl.analysis.guards import (
    blind,
    chance,
    ending,
    label,
    late,
    length,
    seldom,
    selection,
    timing,
)

GUARDS = tuple(
    module.GUARD
    for module in (chance, label, late, timing, selection, seldom, blind, ending, length)
)

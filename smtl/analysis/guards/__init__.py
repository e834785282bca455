"""Duller explanations of a finding, a module each. A row's caveat is the first that applies."""

from smtl.analysis.guards import chance, ending, length, selection, timing

GUARDS = (chance.GUARD, timing.GUARD, selection.GUARD, ending.GUARD, length.GUARD)

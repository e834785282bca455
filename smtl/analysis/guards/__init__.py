"""Duller explanations of a finding, a module each."""

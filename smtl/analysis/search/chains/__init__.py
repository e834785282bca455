"""Strategies as chains of tactics, in which each one's goal is the next one's condition.

`legs` finds where reaching a condition switches the agent to an action, `linking` joins those, and
`finding.chains`, the entry point, tests the chains on traces that neither saw.
"""

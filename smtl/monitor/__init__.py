"""Verdicts on a trace while it is still being made. The Gymnasium wrapper is in `gym`.

A formula is lowered to a graph of `terms`. `obligations` rewrites what it can of the future as
queues, `codegen` writes the graph out as Python, and the rest runs as `streams`. `stepping` wraps
that code in the function for ordinary rows, and `runner` takes the others.
"""

from smtl.monitor.agents import Agent
from smtl.monitor.doubts import Undecided
from smtl.monitor.monitors import Monitor, StepMonitor, ValueMonitor

__all__ = ["Agent", "Monitor", "StepMonitor", "Undecided", "ValueMonitor"]

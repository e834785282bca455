"""Verdicts on a trace while it is still being made. The Gymnasium wrapper is in `gym`.

A formula is lowered to a graph of `terms`, which `codegen` writes out as Python. The code for truth
values that wait for later rows comes from `settling`; other values that wait run as `streams`.
`stepping` wraps it all in the function for ordinary rows, and `runner` takes the others.
"""

from smtl.monitor.agents import Agent
from smtl.monitor.doubts import Undecided
from smtl.monitor.monitors import Monitor, StepMonitor, ValueMonitor

__all__ = ["Agent", "Monitor", "StepMonitor", "Undecided", "ValueMonitor"]

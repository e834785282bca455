"""Verdicts on a trace while it is still being made. The Gymnasium wrapper is in `gym`."""

from smtl.monitor.agents import Agent
from smtl.monitor.doubts import Undecided
from smtl.monitor.monitors import Monitor, StepMonitor, ValueMonitor

__all__ = ["Agent", "Monitor", "StepMonitor", "Undecided", "ValueMonitor"]

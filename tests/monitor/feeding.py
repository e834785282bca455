"""Feeds rows to monitors, and checks on the way what must hold of any answer."""

from smtl.monitor import Monitor, StepMonitor, ValueMonitor

SIGNS = {"1": True, "0": False, "?": None}


def rows_of(text):
    columns = dict(part.split("=") for part in text.split())
    steps = zip(*columns.values(), strict=True)
    return [dict(zip(columns, map(SIGNS.get, step), strict=True)) for step in steps]


def told_by(monitor, rows):
    told = [item for row in rows for item in monitor.step(row).items()]
    told += monitor.finish().items()
    assert sorted(t for t, _ in told) == list(range(len(rows)))
    return [verdict for _, verdict in sorted(told)]


def at_each_step(formula, rows):
    return told_by(StepMonitor(formula, missing="skip"), rows)


def values_of(value, rows):
    return told_by(ValueMonitor(value), rows)


def on_the_trace(formula, rows):
    monitor = Monitor(formula, missing="skip")
    early = {monitor.step(row) for row in rows}
    assert early <= {None, monitor.finish()}
    return monitor.finish()

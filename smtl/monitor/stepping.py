"""Generates the function that a monitor calls for each row.

It takes ordinary rows: those with every value there, in types that have been seen before. Its state
is in closure variables, the quickest that Python has. Any other row it hands on untouched.
"""

from collections.abc import Callable
from typing import Any

from smtl.monitor.clock import Clock
from smtl.monitor.codegen import Circuit, Writer
from smtl.monitor.compiling import defined
from smtl.monitor.rows import Row, RowReader
from smtl.monitor.states import State
from smtl.monitor.terms import indented
from smtl.syntax.kinds import Kind
from smtl.traces.names import is_action

_CAST = "{c} = {casts}[type({c})]({c})"
_READS = {
    Kind.BOOLEAN: "if {c} is not False and {c} is not True: " + _CAST,
    Kind.NUMBER: "if type({c}) is not float: " + _CAST,
    Kind.LABEL: "if type({c}) is not str: " + _CAST,
    None: _CAST,
}
_READ_CLOCK = """\
tick = row[clock]
if type(tick) is float and 0.0 <= tick and tick < small: tick = floor(tick * unit + offset)
else: tick = elapsed(tick)"""


class Stepper:
    """`step(row)` returns what the row settles, or with a `board`, tells it and gives its verdict.

    `save()` gives the step's number, the clock's reading and the state, and `load` takes them.
    """

    step: Callable[[Row], Any]
    save: Callable[[], tuple[int, int, State]]
    load: Callable[[int, int, State], None]

    def __init__(
        self,
        circuit: Circuit,
        reader: RowReader,
        is_timed: bool,
        careful: Callable[[Row], Any],
        board: object | None,
    ) -> None:
        reads, tests = _reads(circuit, reader)
        body = ["now += 1"] if board else ["now += 1", "told = {}"]
        if is_timed:
            reads.append(_READ_CLOCK)
            tests.append("tick >= latest")
            body.append("position = tick << STEP_BITS | now")
        body += Writer(circuit, is_ordinary=True).step(
            "if {}: now -= 1; return careful(row)".format
        )
        body += ["latest = tick"] * is_timed + ["return told.verdict" if board else "return told"]
        after = ["if is_done: now += 1; return told.verdict"] if board and not is_timed else []
        state = f"[{', '.join(circuit.starts)}]"
        variables = ["now", "latest", *circuit.starts]
        shared = f"nonlocal {', '.join(variables)}"
        ordinary = [f"if {' and '.join(['is_running', *tests])}:", *indented(body), *after]
        step = ["try:", *indented(reads or ["row.keys"]), "except Exception: pass", "else:"]
        closure = [
            f"{' = '.join(variables)} = None",
            "def step(row):",
            *indented([shared, *step, *indented(ordinary), "return careful(row)"]),
            f"def save(): return now, latest, {state}",
            "def load(*saved):",
            *indented([shared, f"now, latest, {state} = saved"]),
            "return step, save, load",
        ]
        self.source = "\n".join(["def closure():", *indented(closure)])
        given = {
            "position": 0,
            "careful": careful,
            "told": board,
            "is_running": False,
            "is_done": False,
        }
        self._namespace = defined(self.source, circuit.constants | given)
        self.step, self.save, self.load = self._namespace["closure"]()

    def allow(self, is_running: bool, is_done: bool = False) -> None:
        """Whether it may take rows itself, and whether it need only count them."""
        self._namespace.update(is_running=is_running, is_done=is_done)

    def follow(self, clock: Clock) -> None:
        names = {"clock": clock.name, "small": clock.small, "elapsed": clock.elapsed}
        self._namespace.update(names, unit=float(clock.unit), offset=0.5 - clock.origin)


def _reads(circuit: Circuit, reader: RowReader) -> tuple[list[str], list[str]]:
    """The lines that read the columns, and the tests that their values are ordinary."""
    reads, tests = [], []
    for term, variable in circuit.inputs.items():
        if (name := term.data) not in reader.columns:
            continue
        kind, casts = reader.sorts.kind(name), circuit.constant(reader.casts[name])
        reads.append(f"{variable} = row[{circuit.constant(name)}]")
        reads.append(_READS[kind].format(c=variable, casts=casts))
        if kind in (Kind.NUMBER, None):
            tests.append(f"{variable} == {variable}")
        if kind in (Kind.LABEL, None) and is_action(name):  # else it may be the closing row
            tests.append(f'{variable} != ""')
    return reads, tests

"""Generates the function that a monitor calls for each row.

It takes ordinary rows: those with every value there, in types that have been seen before. Its state
is in closure variables, the quickest that Python has. Any other row it hands on untouched.
"""

from collections.abc import Callable
from sys import intern
from typing import Any

from smtl.monitor.clock import Clock
from smtl.monitor.codegen import Circuit, Writer
from smtl.monitor.compiling import defined
from smtl.monitor.dial import READ_TICK, set_dial
from smtl.monitor.rows import Row, RowReader
from smtl.monitor.states import State
from smtl.monitor.terms import block
from smtl.syntax.kinds import Kind
from smtl.traces.names import is_action

_HAND_ON = "return careful(row)"
_CAST = "{c} = {casts}[type({c})]({c})"
_IS_NARROW = "{c}.__class__ is int and {c}.bit_length() <= 64"
_READS = {
    Kind.BOOLEAN: "if {c} is not False and {c} is not True: " + _CAST,
    Kind.NUMBER: f"if {{c}}.__class__ is not float and not ({_IS_NARROW}): " + _CAST,
    Kind.LABEL: "if {c}.__class__ is not str: " + _CAST,
    None: _CAST,
}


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
        if is_timed:
            reads.append(READ_TICK)
            tests.append("tick >= latest")
        body = Writer(circuit, is_ordinary=True).step(f"if {{}}: now -= 1; {_HAND_ON}".format)
        has_told = board or any(line.startswith("told = ") for line in body)
        body = ["now += 1", *["told = {}"] * (not has_told), *body, *["latest = tick"] * is_timed]
        body.append("return told.verdict" if board else "return told")
        after = ["if is_done: now += 1; return told.verdict"] if board and not is_timed else []
        state = f"[{', '.join(circuit.starts)}]"
        variables = ["now", "latest", *circuit.starts]
        shared = f"nonlocal {', '.join(variables)}"
        # Python 3.11 is slower at a test that has to jump far, as over the body.
        unusual = block(f"if not ({' and '.join(['is_running', *tests])})", *after, _HAND_ON)
        step = [*block("try", *(reads or ["row.keys"])), "except Exception: pass"]
        step += [*block("else", *unusual, *body), _HAND_ON]
        closure = [
            f"{' = '.join(variables)} = None",
            *block("def step(row)", shared, *step),
            f"def save(): return now, latest, {state}",
            *block("def load(*saved)", shared, f"now, latest, {state} = saved"),
            "return step, save, load",
        ]
        self.source = "\n".join(block("def closure()", *closure))
        given = {
            "tick": 0,
            "careful": careful,
            "told": board,
            "is_running": False,
            "is_done": False,
        }
        self._namespace = defined(self.source, circuit.constants | given)
        self.step, self.save, self.load = self._namespace["closure"]()
        # Python tunes code to its globals, so monitors that shared it would undo each other's.
        self.step.__code__ = self.step.__code__.replace()

    def allow(self, is_running: bool, is_done: bool = False) -> None:
        """Whether it may take rows itself, and whether it need only count them."""
        self._namespace.update(is_running=is_running, is_done=is_done)

    def follow(self, clock: Clock, longest: int) -> None:
        """Reads times by this clock, for windows of up to `longest` ticks."""
        set_dial(self._namespace, clock, longest)


def _reads(circuit: Circuit, reader: RowReader) -> tuple[list[str], list[str]]:
    """The lines that read the columns, and the tests that their values are ordinary."""
    reads, tests = [], []
    for term, variable in circuit.inputs.items():
        if (name := term.data) not in reader.columns:
            continue
        kind, casts = reader.sorts.kind(name), circuit.constant(reader.casts[name])
        key = circuit.constant(intern(str(name)))  # so that a row finds it by identity
        reads.append(f"{variable} = row[{key}]")
        reads.append(_READS[kind].format(c=variable, casts=casts))
        if kind in (Kind.NUMBER, None):
            tests.append(f"{variable} == {variable}")
        if kind in (Kind.LABEL, None) and is_action(name):  # else it may be the closing row
            tests.append(f'{variable} != ""')
    return reads, tests

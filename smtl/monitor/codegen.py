"""Writes the Python that runs a graph of terms.

The source is made of this package's templates, numbered variables and the digits of numbers. Any
other constant, such as a label or a column's name, is a variable of the function's namespace.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, assert_never

from smtl.monitor import obligations
from smtl.monitor import terms as t
from smtl.monitor.compiling import defined
from smtl.monitor.gates import gate_of
from smtl.monitor.quantifiers import VARIABLE, Body
from smtl.monitor.settling import SETTLED_INLINE, news_of
from smtl.monitor.states import GeneratedCode
from smtl.monitor.streams.instances import Replayed, Sliced
from smtl.monitor.terms import Maker, Term, TermOp, block
from smtl.monitor.windows import ENDLESS

_DEEPEST = 20  # expressions within one another; Python's parser stops at 200
_STATEFUL = (TermOp.MACHINE, TermOp.QUANTIFIER)  # other late terms are run by a machine
# Python is quicker to make such a test again than to keep its result.
_COMPARISON = re.compile(r"(\(|not )+[\w.]+( [<>=!]=? \(*-?[\w.]+)?\)+")


class Circuit:
    """The terms that some reports need, in order, and the variables that hold their state.

    `inputs` become `c0`, `c1`, …. The terms in `first` are computed before any state changes.
    """

    def __init__(
        self, reports: Sequence[Term], inputs: Sequence[Term], first: Sequence[Term] = ()
    ) -> None:
        self.inputs = {term: f"c{i}" for i, term in enumerate(inputs)}
        self.first, self.order = first, []
        self._machines: dict[Term, Term] = {}
        roots = [*first, *reports]
        for term in t.in_order(roots, self.operands):
            self.order.append(term)
            if term.op is TermOp.PREVIOUS:
                roots.append(term.args[0])
        self.numbers = {term: i for i, term in enumerate(self.order)}
        self.constants: dict[str, Any] = {}
        self.starts: dict[str, str] = {}  # the code for each variable of the state
        self.bodies: dict[Term, str] = {}  # the program of each quantifier
        self._names: dict[Hashable, str] = {}
        self.lasts: dict[Term, int] = {}  # the last step that is needed of each term
        for term in reversed(self.order):
            last = self.lasts.setdefault(term, ENDLESS)
            if term.op is TermOp.MACHINE and term.data.last is not None:
                last = term.data.last
            needed = min(last + self._equip(term, last), ENDLESS)
            for arg in self.operands(term):
                self.lasts[arg] = max(self.lasts.get(arg, 0), needed)

    def operands(self, term: Term) -> Sequence[Term]:
        """What must be computed before a term, within a step."""
        if not term.is_late or term.op in _STATEFUL:
            return t.present_operands(term)
        if term not in self._machines:
            self._machines[term] = (news_of if term.op in SETTLED_INLINE else gate_of)(term)
        return [self._machines[term]]

    def constant(self, value: Any) -> str:
        if type(value) in (bool, int) or (type(value) is float and math.isfinite(value)):
            return f"({value!r})" if repr(value).startswith("-") else repr(value)
        name = self._names.setdefault(id(value), f"k{len(self._names)}")
        self.constants[name] = value
        return name

    @cached_property
    def program(self) -> GeneratedCode:
        state = f"[{', '.join(self.starts)}]"
        parameters = ", ".join(["state", "now", "tick", *self.inputs.values()])
        opening = [f"{state} = state", "told = {}"]
        step = [*Writer(self).step(), f"state[:] = {state}"]
        lines = [
            f"def start(): return [{', '.join(self.starts.values())}]",
            *block(f"def advance({parameters})", *opening, *step, "return told"),
            *block("def close(state, now)", *opening, *Writer(self).closing(), "return told"),
        ]
        namespace = defined("\n".join(lines), dict(self.constants))
        return GeneratedCode(namespace["start"], namespace["advance"], namespace["close"])

    def _equip(self, term: Term, last: int) -> int:
        """Gives a term its state. Returns how many steps after its own it needs of its operands."""
        number = self.numbers[term]
        if term.op is TermOp.PREVIOUS:
            self.starts[f"s{number}"] = self.constant(term.args[1].data)
        elif term.op is TermOp.MACHINE:
            if "{s}" in term.data.code:
                given = [
                    self.constant(x.data) if x.op is TermOp.CONSTANT else "" for x in term.args
                ]
                self.starts[f"s{number}"] = term.data.start.format(*given, last=last)
            if "{q}." in term.data.code:
                self.starts[f"q{number}"] = "deque()"
            self.starts |= {f"q{number}_{i}": x for i, x in enumerate(term.data.others)}
            return int(term.data.ahead)
        elif term.op is TermOp.QUANTIFIER:
            self.starts[f"s{number}"] = f"{self.constant(self._instances(term, last))}()"
        return 0

    def _instances(self, quantifier: Term, last: int) -> Maker:
        body: Body = quantifier.data
        report = obligations.reports if body.is_verdict else obligations.values
        inputs = [VARIABLE, *map(t.given, range(body.inputs))]
        self.bodies[quantifier] = self.constant(Circuit([report(body.root, last)], inputs).program)
        if body.compared is None:
            return Maker(Replayed, (body.is_verdict, last, body.node))
        return Maker(Sliced, (body.is_verdict, last, body.compared, body.rests_after))


class Writer:
    """Writes the body of one function. An expression that is used once is written where it is.

    With `is_ordinary`, no input is NaN and no gap counts, and the tests for those drop out.
    """

    def __init__(self, circuit: Circuit, is_ordinary: bool = False) -> None:
        self.circuit, self.is_ordinary, self.is_over = circuit, is_ordinary, False
        self.lines: list[str] = []
        self.code: dict[Term, str] = {}
        self.depths: Counter[Term] = Counter()
        self.uses = Counter(arg for term in circuit.order for arg in _read_by(term))

    def step(self, unless: Callable[[str], str] | None = None) -> list[str]:
        """`unless(condition)` gives the line that leaves, if one of the first terms is true."""
        order, first = self.circuit.order, self.circuit.first
        for term in order:
            self._write(term)
            if unless and term in first:
                self.lines.append(unless(self.code[term]))
        if kept := [term for term in order if term.op is TermOp.PREVIOUS]:
            registers = ", ".join(self.code[term] for term in kept)
            self.lines.append(f"{registers} = {', '.join(self.code[x.args[0]] for x in kept)}")
        return self.lines

    def closing(self) -> list[str]:
        self.is_over = True
        roots = [x for x in self.circuit.order if x.is_late or _closing_of(x)]
        for term in t.in_order(roots, self._needed_at_end):
            self._write(term)
        return self.lines

    def _write(self, term: Term) -> None:
        operands = self.circuit.operands(term)
        is_run = term.is_late and term.op not in _STATEFUL
        code = self.code[operands[0]] if is_run else self._expression(term)
        self.code[term] = code if _is_atom(code) else f"({code})"
        self.depths[term] = 1 + max((self.depths[x] for x in operands), default=0)
        if term.is_late or self.uses[term] > 1 or self.depths[term] > _DEEPEST:
            self._name(term)

    def _name(self, term: Term) -> None:
        self.depths[term] = 0
        if not (_is_atom(self.code[term]) or _COMPARISON.fullmatch(self.code[term])):
            name = f"v{self.circuit.numbers[term]}"
            self.lines.append(f"{name} = {self.code[term]}")
            self.code[term] = name

    def _filled(self, template: str, term: Term) -> str:
        for place, arg in enumerate(term.args):
            if template.count(f"{{{place}}}") > 1:
                self._name(arg)
        number, codes = self.circuit.numbers[term], [self.code.get(x) for x in term.args]
        names = {letter: f"{letter}{number}" for letter in "sqv"}
        return template.format(*codes, **names, last=self.circuit.lasts[term])

    def _expression(self, term: Term) -> str:
        circuit, codes = self.circuit, [self.code.get(arg, "") for arg in term.args]
        match op := term.op:
            case TermOp.CONSTANT:
                return circuit.constant(term.data)
            case TermOp.INPUT:
                return circuit.inputs.get(term) or str(term.data.value)
            case TermOp.APPLY:
                return self._filled(term.data[all(map(self._is_known, term.args))], term)
            case TermOp.NOT:
                return {"True": "False", "False": "True"}.get(codes[0], f"not {codes[0]}")
            case TermOp.ALL | TermOp.ANY:
                neutral, decisive = str(op is TermOp.ALL), str(op is TermOp.ANY)
                codes = [code for code in codes if code != neutral] or [neutral]
                word = " and " if op is TermOp.ALL else " or "
                return decisive if decisive in codes else word.join(codes)
            case TermOp.CHOICE:
                chosen = {"True": codes[1], "False": codes[2]}
                return chosen.get(codes[0], "{1} if {0} else {2}".format(*codes))
            case TermOp.PREVIOUS:
                return f"s{circuit.numbers[term]}"
            case TermOp.RESULT:
                return self._filled(term.data, term.args[0])
            case TermOp.MACHINE:
                if code := term.data.closing if self.is_over else term.data.code:
                    self.lines.append(self._filled(code, term))
                if term.data.tidying and not self.is_ordinary:
                    self.lines.append(self._filled(term.data.tidying, term))
                return self._filled(term.data.result, term)
            case TermOp.QUANTIFIER:
                instances, body = f"s{circuit.numbers[term]}", circuit.bodies[term]
                if self.is_over:
                    return f"{instances}.close({body}, now)"
                return f"{instances}.advance({body}, now, tick, {', '.join(codes)})"
            case TermOp.UNTIL:
                raise AssertionError(op)
            case _:
                assert_never(op)

    def _is_known(self, term: Term) -> bool:
        if term.op is TermOp.CONSTANT:
            return bool(term.data == term.data)
        return self.is_ordinary and term.op is TermOp.INPUT

    def _needed_at_end(self, term: Term) -> Sequence[Term]:
        if term.op is TermOp.MACHINE:
            return [x for place, x in enumerate(term.args) if f"{{{place}}}" in _closing_of(term)]
        return () if term.op is TermOp.QUANTIFIER else self.circuit.operands(term)


def _is_atom(code: str) -> bool:
    return code.replace(".", "").isalnum()


def _read_by(term: Term) -> Sequence[Term]:
    """The operands whose values a step uses."""
    if term.op is TermOp.MACHINE:
        return [x for place, x in enumerate(term.args) if f"{{{place}}}" in term.data.code]
    return term.args


def _closing_of(term: Term) -> str:
    return str(term.data.closing) if term.op is TermOp.MACHINE else ""

"""Code for a computation on late values, which keeps each step's operands until they are all in."""

from smtl.monitor import terms as t
from smtl.monitor.terms import Machine, Term, TermOp, block


def gate_of(term: Term) -> Term:
    """A machine whose result is the news of a late APPLY or CHOICE."""
    names = [f"a{place}" for place in range(len(term.args))]
    late = [place for place, operand in enumerate(term.args) if operand.is_late]
    if term.op is TermOp.CHOICE:  # it does not wait for the branch that is not taken
        value = "OPEN if a0 is OPEN else a1 if a0 else a2"
    else:
        waits = " or ".join(f"a{place} is OPEN" for place in late)
        value = f"OPEN if {waits} else ({term.data[0].format(*names)})"
    operands = f"{', '.join(names)},"
    review = [f"if (x := {value}) is OPEN: {{s}}[u] = {operands}", "else: {v}.append((u, x))"]
    fresh = ", ".join("OPEN" if place in late else f"{{{place}}}" for place in range(len(names)))
    admit = block("if now <= {last}", f"u, {operands} = now, {fresh}", *review)
    hearing = []
    for place in late:
        heard = block("if u in {s}", f"{operands} = {{s}}.pop(u)", f"a{place} = x", *review)
        hearing += block(f"for u, x in {{{place}}}", *heard)
    code, closing = ("\n".join(["{v} = []", *lines]) for lines in (admit + hearing, hearing))
    return t.machine(Machine(code, "{v}", "dict()", closing, is_late=True), *term.args)

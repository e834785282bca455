"""Actions, conditions and example steps in words, as `rules`, `diff` and `why` all say them."""

import re
from itertools import compress

from smtl.analysis.search.decision_lists.witnesses import Witness
from smtl.analysis.search.rules.actions import Action, Amount, Choice, Choices, Departures
from smtl.analysis.search.rules.question import Question
from smtl.display.formats import cell_text
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.conditions import short_clause
from smtl.syntax.phrases import NAME_MARK, fact_of, noun_of, rounded

_IN_BACKTICKS = re.compile(r"(?<!\w)`((?:[^`\\]|\\.)+)`")
_LEVELS = {"<=": "to at most", ">": "above"}
_DEPARTURES = "lower", "higher", "as before"


def choice_text(action: Action, choice: Choice) -> str:
    """As short as is clear: "left", "steer 15, throttle 1", or the flags that are raised."""
    if isinstance(action, Amount):
        return _limited(rounded(choice[0]))
    if isinstance(action, Departures):
        return f"{action.values[0]} {_DEPARTURES[action.choices.index(choice)]}"
    if is_echo(choice):
        return f"the same as {noun_of(choice[0]).replace(NAME_MARK, '')}"
    action, choice = in_full(action, choice)
    # Of columns that always agree, one will do.
    patterns = [tuple(each[i] for each in (choice, *action.choices)) for i in range(len(choice))]
    is_first = [patterns.index(pattern) == i for i, pattern in enumerate(patterns)]
    pairs = list(compress(zip(action.values, choice, strict=True), is_first))
    match pairs:
        case [(_, n.Label(text))] if len(choice) == 1:
            return text
        case [(n.Name("action"), n.Truth() as truth)] if len(choice) == 1:
            return str(truth)
        case [(_, n.Compare() | n.And() as level)]:
            return short_clause(level, ())
    is_flag = [
        isinstance(literal, n.Truth) or _is_bit(literal, len(choice)) for _, literal in pairs
    ]
    told = [
        str(value) if flag else f"{value} {_literal(literal)}"
        for (value, literal), flag in zip(pairs, is_flag, strict=True)
        if not (flag and literal in (n.FALSE, n.Number(0)))  # type: ignore[arg-type]
    ]
    return ", ".join(told) or (f"not {pairs[0][0]}" if len(pairs) == 1 else "none")


def is_echo(choice: Choice) -> bool:
    """Whether a choice is whatever some column holds."""
    return not isinstance(choice[0], n.Label | n.Number | n.Truth | n.Compare | n.And)


def in_full(action: Choices, choice: Choice) -> tuple[Choices, Choice]:
    """The choice by the columns that spell it out, if there are any."""
    if action.spelled is None:
        return action, choice
    return action.spelled, action.spelled.choices[action.choices.index(choice)]


def _is_bit(literal: n.Expr, columns: int) -> bool:
    return columns > 3 and isinstance(literal, n.Number) and literal.value in (0, 1)


def _literal(literal: n.Expr) -> str:
    return literal.text if isinstance(literal, n.Label) else str(rounded(literal))


def _limited(amount: n.Expr) -> str:
    match amount:
        case n.Call("min", (n.Call("max", (line, n.Number(low))), n.Number(high))):
            return f"{line}, within ±{high}" if low == -high else f"{line}, within {low} to {high}"
        case n.Call("min" | "max" as name, (line, limit)):
            return f"{line}, at {'most' if name == 'min' else 'least'} {limit}"
    return str(amount)


def verb_of(action: Action, choice: Choice) -> tuple[str, str]:
    """The choice as a bare verb phrase and as one for "it": "turn left", "turns left"."""
    match action.values, choice:
        case _ if isinstance(action, Departures):
            return f"set {choice_text(action, choice)}", f"sets {choice_text(action, choice)}"
        case (value,), (n.Compare(operator, _, limit),) if isinstance(action, Choices):
            told = f"{value} {_LEVELS[operator]} {limit}"
            return f"set {told}", f"sets {told}"
        case (value,), (n.And((n.Compare(right=low), n.Compare(right=high))),):
            return f"keep {value} within {low} to {high}", f"keeps {value} within {low} to {high}"
        case (value,), (n.Label() as literal,):
            column = value if isinstance(value, n.Name) else n.Name("action")
            fact = fact_of(n.Compare("=", column, literal), [column.name])
            if fact and fact.subject == "it":
                bare, said = f"{fact.verb} {fact.rest}", fact.said().removeprefix("it ")
                return bare.replace(NAME_MARK, "").strip(), said.replace(NAME_MARK, "")
    text = choice_text(action, choice)
    return f"choose {text}", f"chooses {text}"


def where(condition: n.Expr, question: Question) -> str:
    """A condition as a clause of a sentence, in which a lone flag needs a verb."""
    terse = in_brief(condition, question)
    match question.named(condition):
        case n.Name(name) | n.Not(n.Name(name)) if name not in question.roles.actions:
            is_denied = isinstance(question.named(condition), n.Not)
            return f"{terse.removeprefix('not ' * is_denied)} is {'false' if is_denied else 'true'}"
    return terse


def in_brief(condition: n.Expr, question: Question) -> str:
    """A condition for the cell of a table."""
    actions = columns_of(*map(question.named, question.actions))
    return _unquoted(short_clause(question.named(condition), actions))


def _unquoted(text: str) -> str:
    """Names without the backticks about them. `unquote` would bring control characters back."""
    return _IN_BACKTICKS.sub(lambda name: re.sub(r"\\([\\`])", r"\1", name[1]), text)


def witness_text(witness: Witness, question: Question) -> str:
    """As in "episode 17, step 4 (battery = 23, action = charge)"."""
    values = (
        f"{question.named(value)} = {cell_text(own, 'missing')}" for value, own in witness.values
    )
    listing = f" ({_unquoted(', '.join(values))})" if witness.values else ""
    return f"episode {cell_text(witness.trace)}, step {witness.step:,}{listing}"


def pointer_to(witness: Witness | None, question: Question) -> str:
    """A sentence that names a step to look at, if there is one."""
    return f"See {witness_text(witness, question)}." if witness else ""

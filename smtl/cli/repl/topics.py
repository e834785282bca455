"""What `help` knows. Tests run every example, on the manual's traces."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from smtl.semantics.imports import standard, standard_names
from smtl.syntax.functions import FUNCTIONS, Function, Sort
from smtl.syntax.operators import Operator
from smtl.syntax.vocabulary import STATEMENT_WORDS
from smtl.syntax.words import WORD_OPERATORS

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session
    from smtl.syntax.expansion import Definition


@dataclass(frozen=True)
class Topic:
    """What `help` says of one word."""

    usage: str
    summary: str
    example: str


def _operator(operator: Operator) -> Topic:
    usage, summary = [operator.usage], f"It is true where {operator.help}."
    if operator.takes_bounds:
        usage.insert(0, operator.usage.replace("[a,b]", ""))
        summary += " [a,b] narrows that to a window."
    if operator.takes_rate:
        usage.append(operator.usage.replace("[a,b]", "[a,b;r]"))
        summary += " With a rate r, φ need hold only at that share of its steps."
    if operator.word:
        summary += f" It is also written {operator.word}."
    written = operator + "[0,10]" * operator.takes_bounds
    if operator.arity == 2:
        example = f'F(action = "charge" {written} battery > 70)'
    else:
        example = f'F(action = "charge" & {written} (battery < 25))'
    return Topic(", ".join(usage), summary, example)


def _function(function: Function) -> Topic:
    arguments = [_ARGUMENTS[sort] for sort in function.parameters]
    call = f"{function.name}({', '.join(arguments)})"
    verb = "True where" if function.result is Sort.FORMULA else "Gives"
    window = " [a,b] may narrow that to a window." * bool(function.aggregate)
    example = f"show agent trace 0 with columns = {{{', '.join([*arguments[:1], call])}}}"
    return Topic(function.usage, f"{verb} {function.help}.{window}", example)


_ARGUMENTS = {
    Sort.NUMBER: "battery",
    Sort.FORMULA: "battery < 25",
    Sort.LABEL: "action",
    Sort.TEXT: '"wait"',
    Sort.ANY: "action",
}
FUNCTION_TOPICS = {name: _function(function) for name, function in FUNCTIONS.items()}

OPERATORS = {
    **{operator.value: _operator(operator) for operator in Operator},
    "forall": Topic(
        "forall v in COLUMN: φ",
        "φ holds for each value v that the column has in this trace.",
        "forall a in action: F(action = a & X action = a)",
    ),
    "exists": Topic(
        "exists v in COLUMN: φ",
        "φ holds for some value v that the column has in this trace.",
        "exists a in action: count(action = a) > 15",
    ),
    "given": Topic(
        "G[r](φ given ψ), check φ given ψ",
        "Counts only the steps, or the traces, where ψ holds.",
        'G[0.9](action = "wait" given obstacle)',
    ),
    "!": Topic("!φ, not φ", "φ is false.", "!F obstacle"),
    "&": Topic("φ & ψ, φ and ψ", "Both are true.", "F(obstacle & battery < 25)"),
    "|": Topic("φ | ψ, φ or ψ", "One or both are true.", "G(battery > 20 | distance < 3)"),
    "->": Topic("φ -> ψ", "If φ is true, so is ψ.", 'G(obstacle -> action != "move")'),
    "<->": Topic("φ <-> ψ", "Both are true, or both false.", 'G(obstacle <-> action = "wait")'),
}

GUIDES = {
    "values": Topic(
        '+ - * / ^, = != < <= > >=, x in {…}, case { "label": φ, … }',
        "Atoms compare columns, numbers, labels and what functions give: see help functions. Put "
        "an awkward name in `backticks`. An atom that reads a missing number is unknown.",
        'check F(prev(battery) - battery > 5 & action in {"move", "wait"}) on agent',
    ),
    "windows": Topic(
        "[0,10], [5,inf], [0,90s], [0.9], [0,10;0.9]",
        "A bare bound counts steps from this one. With ms, s, min, h or d it is time on the clock, "
        "which `load` finds or is given as `time`. A rate has a point.",
        'check G(obstacle -> F[0,3] action = "wait") on agent',
    ),
    "sets": Topic(
        "NAME, SET where φ, SET except SET, groups[0], sample(SET, n), shifted(SET, DOMAIN), rest",
        "A statement on a grouped set answers for each group. After `against`, `rest` is what "
        "`where` left out, or the other groups.",
        'check F obstacle on sample(agent where F(status = "delivered"), 20)',
    ),
    "domains": Topic(
        '{a, !b}, {0..50 by 10}, features("glob", …), literals(D), comparisons("glob"), D except D',
        "A domain lists what a parameter may be. `features` makes atoms of columns: one for each "
        "label, and thresholds at the quartiles of numbers.",
        'let conditions = literals(features("*") except action)',
    ),
    "into": Topic(
        'STATEMENT into "FILE"',
        "Writes the table (.csv, .json, .parquet, .md, .tex), the picture (.png, .svg) or a page "
        "with both (.html).",
        'check F obstacle on agent per trace into "verdicts.csv"',
    ),
}

ALIASES = {
    **WORD_OPERATORS,
    **{
        "not": "!",
        "and": "&",
        "or": "|",
        "=>": "->",
        "case": "values",
        "time": "windows",
        "bounds": "windows",
    },
    **dict.fromkeys(["where", "except", "sample", "shifted", "rest", "against"], "sets"),
    **dict.fromkeys(["features", "literals", "comparisons"], "domains"),
    **dict.fromkeys(["counts", "sgt", "pairs"], "cluster"),
    **dict.fromkeys(["having", "top", "for"], "infer"),
}
LISTS = ("operators", "functions", "templates")


def definitions(session: "Session") -> dict[str, tuple["Definition", str]]:
    """Each with the library that has it, unless it is defined already."""
    found: dict[str, tuple[Definition, str]] = {}
    for library in standard_names():
        for name, definition in standard(library).formulas.items():
            found.setdefault(name, (definition, library))
    own = session.scope.domains | session.scope.formulas
    return found | {name: (definition, "") for name, definition in own.items()}


def names(session: "Session | None") -> list[str]:
    """Every word that `help` can be asked about, with the session's own definitions."""
    defined = definitions(session) if session else {}
    return [*STATEMENT_WORDS, *LISTS, *GUIDES, *OPERATORS, *WORD_OPERATORS, *FUNCTIONS, *defined]

"""What `help` knows. Tests run every example, on the manual's traces."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from smtl.syntax.vocabulary import STATEMENT_WORDS
from smtl.syntax.words import WORD_OPERATORS

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session
    from smtl.syntax.expansion import Definition


@dataclass(frozen=True)
class Topic:
    usage: str
    summary: str
    example: str


OPERATORS = {
    "F": Topic("F φ, F[a,b] φ", "φ is true at some step of the window.", "F[0,10](battery < 25)"),
    "G": Topic(
        "G φ, G[a,b] φ, G[r] φ, G[a,b;r] φ",
        "φ is false at no step of the window. With a rate r, it is true at that share of them.",
        'G[0,9;0.8](action = "move")',
    ),
    "X": Topic("X φ", "φ is true at the next step, and there is one.", "F(obstacle & X obstacle)"),
    "WX": Topic(
        "WX φ", "φ is true at the next step, or there is none.", "G(obstacle -> WX !obstacle)"
    ),
    "U": Topic(
        "φ U ψ, φ U[a,b] ψ, φ U[a,b;r] ψ",
        "ψ comes within the window, and φ holds before it, or at a share r of those steps.",
        "battery > 20 U distance = 0",
    ),
    "W": Topic("φ W ψ", "As U, but ψ need never come.", "battery > 20 W distance = 0"),
    "R": Topic(
        "φ R ψ, φ R[a,b] ψ",
        "ψ holds until φ releases it, that step included.",
        "distance = 0 R battery > 20",
    ),
    "Y": Topic(
        "Y φ", "φ is true at the previous step.", 'G(status = "crashed" -> Y(action = "move"))'
    ),
    "O": Topic(
        "O φ, O[a,b] φ",
        "φ is true now or at some earlier step of the window.",
        'G(action = "charge" -> O[0,10](battery < 25))',
    ),
    "H": Topic(
        "H φ, H[a,b] φ, H[a,b;r] φ", "As G, looking back.", 'F H[0,4;1.0](action = "charge")'
    ),
    "S": Topic(
        "φ S ψ, φ S[a,b] ψ, φ S[a,b;r] ψ",
        "As U, looking back.",
        'F(battery > 70 & action = "charge" S battery < 25)',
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
        "+ - * /, = != < <= > >=, x in {…}, abs, min, max, sqrt, prev(x), initial(x), final(x), "
        'step(), length(), upcoming(x, φ), missing(x), matches(x, "glob"), case { "label": φ, … }',
        "Atoms compare columns, numbers and labels. Put an awkward name in `backticks`. An atom "
        "that reads a missing value is unknown.",
        'check F(prev(battery) - battery > 5 & action in {"move", "wait"}) on agent',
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
    **{"not": "!", "and": "&", "or": "|", "=>": "->", "functions": "values"},
    **dict.fromkeys(["where", "except", "sample", "shifted", "rest", "against"], "sets"),
    **dict.fromkeys(["features", "literals", "comparisons"], "domains"),
    **dict.fromkeys(["counts", "sgt", "pairs"], "cluster"),
    **dict.fromkeys(["having", "top", "for"], "infer"),
}
LISTS = ("operators", "templates")


def definitions(session: "Session") -> dict[str, tuple["Definition", str]]:
    """Each with the library that has it, unless it is defined already."""
    from smtl.semantics.imports import standard, standard_names

    found: dict[str, tuple[Definition, str]] = {}
    for library in standard_names():
        for name, definition in standard(library).formulas.items():
            found.setdefault(name, (definition, library))
    own = session.scope.domains | session.scope.formulas
    return found | {name: (definition, "") for name, definition in own.items()}


def names(session: "Session | None") -> list[str]:
    defined = definitions(session) if session else {}
    return [*STATEMENT_WORDS, *LISTS, *GUIDES, *OPERATORS, *WORD_OPERATORS, *defined]

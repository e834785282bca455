"""What `rules`, `diff` and `why` have in common."""

from dataclasses import replace

from smtl.analysis.comparison import Comparison
from smtl.analysis.search.rules.question import Question, question_of
from smtl.semantics.options import Setting
from smtl.semantics.search_options import ACTIONS, CONDITIONS
from smtl.statements.framework.comparing import Setup
from smtl.syntax.errors import Error

_FEWEST_TO_HOLD_OUT = 4  # traces: these searches adapt so freely that nothing else can test them
MOST_GROUPS = 100


def posed(
    setup: Setup, holdout: Setting[float], needs_action: bool = True
) -> tuple[Comparison, Question]:
    """The traces to search and to test on; and the actions, with what they may depend on."""
    if len(setup.subject.keys or ()) > MOST_GROUPS:
        raise Error(f"this searches each group apart, and at most {MOST_GROUPS} of them")
    atoms = setup.atoms()
    if needs_action and not atoms.roles.actions:
        _ = atoms.actions  # which asks for them where there are none
    written = setup.options[ACTIONS], setup.options[CONDITIONS]
    domains = (each and setup.reading.expander.domain(each) for each in written)
    question = replace(question_of(atoms, *domains), names=setup.reading.value_names())
    return setup.comparison(holdout, fewest=_FEWEST_TO_HOLD_OUT), question

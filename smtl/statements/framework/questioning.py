"""What `rules`, `diff` and `why` have in common."""

from dataclasses import replace

from smtl.analysis.search.rules.question import Question, question_of
from smtl.statements.framework.comparing import Setup
from smtl.statements.framework.search_options import ACTIONS, CONDITIONS
from smtl.syntax.errors import Error

FEWEST_TO_HOLD_OUT = 4  # traces: these searches adapt so freely that nothing else can test them
MOST_GROUPS = 100


def question_for(setup: Setup, needs_action: bool = True) -> Question:
    """The actions and what they may depend on, by the columns' roles and the options."""
    if len(setup.subject.keys or ()) > MOST_GROUPS:
        raise Error(f"this searches each group apart, and at most {MOST_GROUPS} of them")
    atoms = setup.atoms()
    if needs_action and not atoms.roles.actions:
        _ = atoms.actions  # which asks for them where there are none
    written = setup.options[ACTIONS], setup.options[CONDITIONS]
    domains = (each and setup.reading.expander.domain(each) for each in written)
    return replace(question_of(atoms, *domains), names=setup.reading.value_names())

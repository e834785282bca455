"""`rules on SET [as NAME]`."""

from smtl.semantics import options as o
from smtl.semantics import search_options
from smtl.semantics.options import SEED
from smtl.statements.framework import Binder, Description, Display, Options, Result, Workspace
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.syntax.parser import parse_script

SIZE = o.whole("size", "the most rules in a list, the last included", 8, least=1, most=64)
HOLDOUT = search_options.holdout(0.25)


def bind(command: s.Rules, options: Options, binder: Binder) -> None:
    binder.traces(command.subject)
    if command.name:
        binder.name_value(command.name)


def run(command: s.Rules, options: Options, workspace: Workspace) -> Result:
    from smtl.analysis.search.rules.policy import Policies, policies
    from smtl.display.sentences import rules as sentences
    from smtl.display.sentences.roles import roles_line
    from smtl.statements.framework.comparing import set_up
    from smtl.statements.framework.questioning import posed

    setup, into = set_up(workspace, command.subject, None, options), workspace.running.into
    keys = setup.subject.keys
    is_defined = command.name or (into and into.text.lower().endswith(".smtl"))
    if is_defined and len(keys or ()) > 1:
        hint = f"pick one, as in {command.subject}[KEY]"
        raise Error("each group has its own list, and a name holds one", command.subject.span, hint)
    if command.name and command.name.name in setup.subject.traces.columns:
        hint = "choose another name, such as policy"
        raise Error(f"{command.name} is a column of {command.subject}", command.name.span, hint)
    comparison, question = posed(setup, HOLDOUT)
    found = Policies(policies(comparison, question, options[SIZE]), keys, question)
    script = "".join(sentences.script(found, command.name.name if command.name else "policy"))
    for definition in parse_script(script).statements if command.name else ():
        workspace.scope.define(definition)
    (first, *others) = found.lists
    headline = sentences.overview(found) if others else sentences.headline(first, found)
    notes = [*([] if others else sentences.remainder(first)), roles_line(question.roles)]
    table, items = sentences.table_of(found), tuple(sentences.items(found))
    return Result(table, tuple(headline), tuple(notes), found, items=items, script=script)


STATEMENT = Description(
    usage="rules on SET [as NAME]",
    summary="Says what the agent does, as a short list in which the first rule that fits applies.",
    example="rules on agent",
    options=(*search_options.TACTIC_OPTIONS, SIZE, HOLDOUT, search_options.HORIZON, SEED),
    bind=bind,
    run=run,
    display=Display("The rules of {}", view="rules", picture="rules", more_suffixes=(".smtl",)),
)

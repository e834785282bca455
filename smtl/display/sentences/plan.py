"""A plan in a few lines."""

from collections.abc import Collection

from smtl.analysis.search.plans.stages import Plan, Route, Stage
from smtl.display.sentences.figures import percent
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.syntax.english import english
from smtl.syntax.phrases import NAME_MARK, fact_of
from smtl.syntax.source import printable


def plan_lines(plan: Plan, width: int = 100) -> list[str]:
    """A heading and each route, broken between stages to fit; nothing for an empty plan."""
    if not plan:
        return []
    lines = [
        f"Its plan (share of {counted(plan.traces, 'episode')} that get so far, usual length):"
    ]
    for place, route in enumerate(plan.routes):
        shared = max((_shared(route, other) for other in plan.routes[:place]), default=0)
        first, *rest = (
            f"{stage_text(s, plan.actions)} {_figures(s)}" for s in route.stages[shared:]
        )
        fork = route.stages[shared - 1].goal if shared else None
        opening = f"Or, after {_event(fork, plan.actions)}: " if fork else "Or: " * bool(place)
        lines.append(f"  {opening}{first}")
        for told in rest:
            if len(lines[-1]) + len(told) + 3 > width:
                lines.append("   ")
            lines[-1] += f" → {told}"
    return lines


def stage_text(stage: Stage, actions: Collection[str]) -> str:
    """As in "forward until at_goal" or "pickup gives has_key"."""
    way = stage.action and deed(stage.action, actions)
    if stage.goal is None:
        return f"{way} to the end"
    goal = _event(stage.goal, actions)
    if flags := [other for other in stage.companions if isinstance(other, n.Name | n.Not)]:
        goal += f" and {_event(flags[0], actions)}"
    if stage.last_action:
        goal = f"{deed(stage.last_action, actions)} gives {goal}"
    return f"{way} until {goal}" if way else goal


def route_sentence(route: Route, actions: Collection[str]) -> str:
    """All that the route's formula says."""
    parts = []
    for stage in route.stages:
        way = stage.action and f"{clause(stage.action, actions)}{how_often(stage)}"
        if stage.goal is None:
            parts.append(f"{way} to the end")
            continue
        goal = clause(stage.goal, actions)
        if stage.last_action:
            goal = f"{clause(stage.last_action, actions)} and {goal}"
        parts.append(f"{way} until {goal}" if way else goal)
    return f"First {'; then '.join(parts)}."


def how_often(stage: Stage) -> str:
    """The rate of a stage's action, unless it is taken at every step."""
    return "" if stage.rate == 1 else f" for at least {stage.rate:.0%} of the steps"


def clause(formula: n.Expr, actions: Collection[str]) -> str:
    """A formula as part of a sentence."""
    if fact := fact_of(formula, actions):
        return fact.said().replace(NAME_MARK, "")
    return f"({english(formula, actions).removesuffix('.')})"


def deed(action: n.Expr, actions: Collection[str]) -> str:
    """An action by its label alone, where that is clear."""
    match action:
        case n.Compare("=", n.Name(name), n.Label(label)) if list(actions) == [name] and label:
            return printable(label)
    return str(action)


def _event(formula: n.Expr, actions: Collection[str]) -> str:
    if isinstance(formula, n.Not):
        return f"not {formula.operand}" if isinstance(formula.operand, n.Name) else str(formula)
    return deed(formula, actions)


def _figures(stage: Stage) -> str:
    length = counted(round(stage.length), "step")
    return f"({length})" if stage.goal is None else f"({percent(stage.share)}, {length})"


def _shared(route: Route, other: Route) -> int:
    """How many leading stages have the same goal, leaving one to tell."""
    pairs = zip(route.stages[:-1], other.stages, strict=False)
    same = [ours.goal == theirs.goal for ours, theirs in pairs]
    return [*same, False].index(False)

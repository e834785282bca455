"""A policy as a table and in words: its rules, how much they explain, and what the rest is."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from smtl.analysis.groups import grouped_table
from smtl.analysis.responsiveness import Driver
from smtl.analysis.search.rules.actions import Amount, Choice, Choices
from smtl.analysis.search.rules.policy import EXACT_SCORE, Policies, Policy, PolicyRule
from smtl.analysis.search.rules.question import Question
from smtl.display.sentences.conduct import (
    choice_text,
    in_brief,
    in_full,
    is_echo,
    pointer_to,
    verb_of,
    where,
)
from smtl.display.sentences.figures import group_prefix, percent
from smtl.display.sentences.responsiveness import why_no_response
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.syntax.errors import abridged
from smtl.syntax.phrases import rounded
from smtl.syntax.words import spell_name

_SURE = 0.85  # a rule that is right less often shows its odds
_MOST_ODDS, _LEAST_ODDS, _DOMINANT = 3, 0.1, 0.6
_MARKED = 3  # times as common
_NARROW = 30  # characters, past which three actions would crowd a cell
_NEAR = 0.02  # a score so near another is as good, unless that halves the errors
_FEW_STEPS = 100
_LOWEST_R_SQUARED = -100  # one wild amount can take it to any depth
_SCHEMA = {
    "rule": pl.Int64,
    "condition": pl.String,
    "action": pl.String,
    "steps": pl.Int64,
    "share": pl.Float64,
    "right": pl.Float64,
    "english": pl.String,
}


def table_of(found: Policies) -> pl.DataFrame:
    """A row for each rule. Where each action column has its own list, `action` names the column."""
    question, rows = found.question, []
    for policy in found.lists:
        lead = f"{question.named(policy.action.values[0])} = " * found.has_several_actions
        for number, rule in enumerate(policy.rules, 1):
            texts = str(rule.condition), lead + _exactly(policy, rule)
            figures = rule.steps, rule.share, rule.right
            rows.append((policy.key, number, *texts, *figures, english(policy, rule, question)))
    return grouped_table(found.keys, rows, _SCHEMA)


def items(found: Policies) -> Iterator[tuple[str, str]]:
    """For each row, its sentence and a step at which the agent follows it."""
    for policy in found.lists:
        for rule in policy.rules:
            told = group_prefix(policy.key, found.keys) + english(policy, rule, found.question)
            yield told, pointer_to(rule.witness, found.question)


def _exactly(policy: Policy, rule: PolicyRule) -> str:
    match rule.gives:
        case (n.Number() as number,):
            return str(rounded(number))
        case (amount,) if isinstance(policy.action, Amount) or is_echo(rule.gives):
            return str(amount)
    return choice_text(policy.action, rule.gives)


def when(policy: Policy, rule: PolicyRule, question: Question) -> str:
    """The rule's condition, for a cell."""
    if rule.condition != n.TRUE:
        return in_brief(rule.condition, question)
    return "otherwise" if len(policy.rules) > 1 else "always"


def does(policy: Policy, rule: PolicyRule) -> str:
    """The rule's action for a cell, or its odds where the agent often does something else."""
    action = policy.action
    is_alike = len(policy.rules) > 1 and all(other.gives == rule.gives for other in policy.rules)
    is_sure = rule.right is None or (rule.right >= _SURE and not is_alike)
    if isinstance(action, Amount) or is_echo(rule.gives) or is_sure or not rule.odds:
        return choice_text(action, rule.gives)
    if 1 < len((action.spelled or action).values) <= _MOST_ODDS:
        return _by_column(action, rule)
    odds = [each for each in rule.odds[:_MOST_ODDS] if each[1] >= _LEAST_ODDS] or [*rule.odds[:1]]
    room = _MOST_ODDS - (sum(len(choice_text(action, choice)) for choice, _ in odds) > _NARROW)
    if (marked := _marked(policy, rule)) and marked not in odds[:room]:
        odds.insert(room - 1, marked)
    told = [(choice_text(action, choice), share) for choice, share in odds[:room]]
    colon, gap = (
        (":", "; ") if re.search(r"[,\d]", "".join(text for text, _ in told)) else ("", ", ")
    )
    return gap.join(f"{text}{colon} {percent(share)}" for text, share in told)


def _marked(policy: Policy, rule: PolicyRule) -> tuple[Choice, float] | None:
    """The commonest choice that is far commoner under this rule than under the others."""
    others = [other for other in policy.rules if other is not rule]
    steps = sum(other.steps for other in others)
    for choice, share in rule.odds if steps else ():
        elsewhere = sum(dict(other.odds).get(choice, 0) * other.steps for other in others) / steps
        if share > max(_MARKED * elsewhere, 0.01, 5 / rule.steps):
            return choice, share
    return None


def _by_column(action: Choices, rule: PolicyRule) -> str:
    """Combinations thin the odds out, so each column has its own, or else its mean."""
    told = []
    for place, value in enumerate((action.spelled or action).values):
        shares: dict[n.Expr, float] = defaultdict(float)
        for choice, share in rule.odds:
            shares[in_full(action, choice)[1][place]] += share
        usual = max(shares, key=shares.__getitem__)
        numbers = {float(k.value): share for k, share in shares.items() if isinstance(k, n.Number)}
        if shares[usual] < _DOMINANT and len(numbers) > 2:
            mean = np.average(list(numbers), weights=list(numbers.values()))
            told.append(f"{value} averages {float(f'{mean:.2g}'):g}")
        else:
            named = choice_text(Choices((value,), ()), (usual,))
            named = f"{value} {named}" if isinstance(usual, n.Label) else named
            told.append(f"{named}: {percent(shares[usual])}")
    return "; ".join(told)


def english(policy: Policy, rule: PolicyRule, question: Question) -> str:
    """The rule as a sentence that is true without the table around it."""
    if isinstance(policy.action, Amount):
        deed = f"sets {policy.action.value} to about {choice_text(policy.action, rule.gives)}"
    else:
        deed = verb_of(policy.action, rule.gives)[1]
        deed += (
            ""
            if rule.right is None
            else f" ({percent(rule.right)} of {counted(rule.steps, 'step')})"
        )
    if rule.condition == n.TRUE:
        return f"{'Otherwise it' if len(policy.rules) > 1 else 'It'} {deed}."
    opening = "When" if rule is policy.rules[0] else "Otherwise, when"
    return f"{opening} {where(rule.condition, question)}, it {deed}."


def headline(policy: Policy, found: Policies) -> list[str]:
    """How much the list explains, beside what simpler and cleverer guesses would."""
    prefix = group_prefix(policy.key, found.keys)
    episodes = counted(
        len(policy.traces), f"{'unseen' if policy.is_unseen else 'searched'} episode"
    )
    episodes = episodes if policy.is_unseen else f"the {episodes}"
    steps = "the steps of" if policy.acts_throughout else "the steps that have one, in"
    subject = (
        str(found.question.named(policy.action.values[0]))
        if found.has_several_actions
        else "the action"
    )
    marks, is_amount = policy.yardsticks, isinstance(policy.action, Amount)
    score = _r_squared if is_amount else percent
    others = [("repeating the last action", marks.repeating), ("a black box", marks.black_box)]
    others = others[:1] if policy.blindness else others  # the black box was shown no state
    these = "These rules give" if len(policy.rules) > 1 else "This gives"
    if is_amount and len(policy.rules) == 1 and isinstance(policy.rules[0].gives[0], n.Number):
        usual = choice_text(policy.action, policy.rules[0].gives)
        first = f"No rule was found that tells {subject} better than always {usual}, on {episodes}."
        others = [(f"{name} (R²)", value) for name, value in others]
    elif is_amount:
        first = f"{these} {subject} with an R² of {score(policy.score)} on {episodes}."
    elif len(policy.rules) == 1 and not is_echo(policy.rules[0].gives):
        usual = choice_text(policy.action, policy.rules[0].gives)
        first = (
            f'No rule was found that tells {subject} better than always "{usual}", '
            f"which is right at {score(policy.score)} of {steps} {episodes}."
        )
    else:
        first = f"{these} {subject} at {score(policy.score)} of {steps} {episodes}"
        if policy.at_changes is not None:
            first += f", and at {score(policy.at_changes)} of those where it changes"
        first += "."
        usual = choice_text(policy.action, policy.action.choices[0])  # type: ignore[union-attr]
        others.insert(0, (f'always "{usual}"', marks.always))
    told = [(name, score(value)) for name, value in others if value is not None]
    parts = [f"{name}{' would give' * (not i)} {value}" for i, (name, value) in enumerate(told)]
    second = ", ".join([*parts[:-1], "and " * (len(parts) > 1) + parts[-1]]) + "." if parts else ""
    return [prefix + first, *filter(None, [second[:1].upper() + second[1:]])]


def _r_squared(value: float) -> str:
    if value < _LOWEST_R_SQUARED:
        return f"less than {_LOWEST_R_SQUARED}"
    return f"{value:.3f}" if 0.99 < value < 0.9995 else f"{value + 0:.2f}".replace("-0.00", "0.00")


def remainder(policy: Policy) -> list[str]:
    """Whether what the list gets wrong is noise, or something that it misses."""
    steps = sum(rule.steps for rule in policy.rules)
    if policy.blindness and policy.blindness.driver is Driver.NOTHING and len(policy.rules) > 1:
        return ["Nothing shows that it reads the state."]
    if policy.blindness:
        return [why_no_response(policy.blindness)]
    if steps < _FEW_STEPS:
        return [
            f"These figures rest on only {counted(steps, 'step')}: more episodes may show more."
        ]
    if policy.score >= EXACT_SCORE:
        return []
    if not (near := policy.near):
        return _by_the_black_box(policy)
    told = f"At {percent(near.share)} of the steps the error is at most {near.bound:g}."
    return [told, *_by_the_black_box(policy)]


def _by_the_black_box(policy: Policy) -> list[str]:
    if (marks := policy.yardsticks).black_box is None:
        return []
    if (marks.repeating or 0) > max(0.5, policy.score + 4 * _NEAR, marks.black_box + 4 * _NEAR):
        return [
            "It mostly goes on as it was. Even the black box falls well short of that, so the "
            "columns do not show all that makes it choose."
        ]
    if marks.black_box > policy.score + min(_NEAR, (1 - policy.score) / 2):
        return ["The black box does better, so the columns hold more than a short list can say."]
    return ["The black box does no better: the rest is noise, or turns on something neither sees."]


def overview(found: Policies) -> list[str]:
    """For many lists, which a headline each would bury."""
    names = dict.fromkeys(str(found.question.named(p.action.values[0])) for p in found.lists)
    actions = f"of {abridged(names, 4)}"
    if len(found.keys or ()) < 2:
        owners = f"Each {actions} has its own list."
    elif found.has_several_actions:
        owners = f"Each group has a list for each {actions}."
    else:
        owners = "Each group has its own list."
    spreads = []
    for kind, name, text in (Choices, "share right", percent), (Amount, "R²", _r_squared):
        if scores := [policy.score for policy in found.lists if isinstance(policy.action, kind)]:
            low, high = text(min(scores)), text(max(scores))
            spreads.append(
                f"{name} " + (f"is {low}" if low == high else f"runs from {low} to {high}")
            )
    unseen = {policy.is_unseen for policy in found.lists}
    episodes = "unseen" if all(unseen) else "unseen or searched" if any(unseen) else "the searched"
    return [f"{owners} On {episodes} episodes the {', and the '.join(spreads)}."]


def script(found: Policies, name: str) -> list[str]:
    """A `value` statement for each column of the action."""
    columns = [(policy, i) for policy in found.lists for i in range(len(policy.action.values))]
    texts = []
    for policy, place in columns:
        own = (
            name
            if len(columns) == 1
            else f"{name}.{_column(found.question.named(policy.action.values[place]))}"
        )
        branches = ",\n".join(f"    {r.gives[place]}: {r.condition}" for r in policy.rules)
        texts.append(f"value {spell_name(own)} = case {{\n{branches}\n}};\n")
    return texts


def _column(value: n.Expr) -> str:
    return value.name if isinstance(value, n.Name) else str(value)

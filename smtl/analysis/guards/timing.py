"""An action that the agent takes anyway, whatever the rule's condition."""

import numpy as np

from smtl.analysis import scores
from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.analysis.independence import Dependence, Pairs, dependence
from smtl.analysis.responsiveness import responsiveness
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.traversal import parameters_of
from smtl.traces.columns import Mask
from smtl.traces.rotation import Rotation
from smtl.traces.traces import Traces

_BEYOND_DOUBT = 1000  # times as strict, for a rule of an agent that otherwise seems blind


def measure(counted: Counted) -> Columns:
    """The rule's share with the actions shifted, and the action's share when it is due and not."""
    if not ((rule := counted.rule) and (action := rule.action) and _is_examined(counted)):
        return {}
    due, known = rule.window_after(rule.trigger), n.Or((action, n.Not(action)))
    idle = n.And((n.Not(due), rule.window_after(n.TRUE)))  # no trigger comes before the first step
    formulas = [n.And((steps, what)) for steps in (due, idle) for what in (action, known)]
    counts, unconditional = counted.in_ours(*formulas, per_step=True), is_habit(counted)
    return {
        "q_shifted": _shifted_shares(counted, rule.trigger, action),
        "when": np.where(unconditional, np.nan, scores.share(*counts[:2])),
        "otherwise": np.where(unconditional, np.nan, scores.share(*counts[2:])),
    }


def judge(counted: Counted, columns: Columns) -> Rulings:
    """The action must be commoner when it is due, also once the agent's own past is known."""
    if not (counted.rule and counted.rule.action):
        return rulings(np.zeros(len(counted), bool), ~may_claim_a_response(counted))
    if not (doubted := claims_a_response(counted)).any():
        return rulings(doubted)
    stands = doubted & (columns["when"] > columns["otherwise"])
    stands[stands] = shows_in(counted.take(stands), counted.ours)
    return rulings(doubted & ~stands)


def claims_a_response(counted: Counted) -> Mask:
    """Which rules do. With no baseline, one that reads no action only describes the log."""
    is_about_an_agent = counted.comparison.has_baseline or (
        bool(counted.inquiry.roles.actions) and may_claim_a_response(counted)
    )
    return ~is_habit(counted) & is_about_an_agent


def is_habit(counted: Counted) -> Mask:
    """Which rules have the trigger `true`, and so claim no response."""
    assert counted.rule
    trigger, candidates = counted.rule.trigger, counted.candidates
    if len(parameters_of(trigger)) > 1:
        return np.zeros(len(counted), bool)
    return counted.target.of_each(trigger, n.TRUE.__eq__, candidates, bool)


def may_claim_a_response(counted: Counted) -> Mask:
    """Which candidates tie an action to something else. With no known actions, every rule may."""
    target, roles = counted.target, counted.inquiry.roles
    acts, observes = (
        target.reads(target.query, columns, counted.candidates)
        for columns in (roles.actions, roles.conditions)
    )
    is_rule = bool(counted.rule) and counted.comparison.has_baseline
    return acts & observes if roles.actions else np.full(len(counted), is_rule)


def shows_in(counted: Counted, traces: Traces, either_way: bool = False) -> Mask:
    """Whether each rule's trigger tells when its action comes in these traces."""
    rule, target, roles = counted.rule, counted.target, counted.inquiry.roles
    assert rule and rule.action
    action, due = rule.action, rule.window_after(rule.trigger)
    stands = np.zeros(len(counted), bool)

    def test(steps: n.Expr, chosen: Mask) -> None:
        if len(candidates := counted.candidates[chosen]):
            pairs = Pairs(*target.distinct(steps, candidates), *target.distinct(action, candidates))
            found = dependence(counted.comparison, traces, pairs, roles)
            stands[chosen] = _is_believed(found, counted, traces, either_way)

    test(due, ~stands)
    if due != rule.trigger:  # a response that starts at the trigger's own step then only goes on
        is_outcome = target.reads(rule.trigger, roles.outcomes, counted.candidates)
        test(n.Or((rule.trigger, due)), ~stands & ~is_outcome)
    return stands


def _is_believed(found: Dependence, counted: Counted, traces: Traces, either_way: bool) -> Mask:
    """The level is Bonferroni's, for the pairs of condition and action that the search tries.

    A closer call goes by whether the agent reads the state at all.
    """
    tests, roles = counted.target.pairs, counted.inquiry.roles
    shown, certain = found.is_shown(tests, either_way), found.is_shown(tests * _BEYOND_DOUBT)
    likely = shown if either_way else shown | found.is_plain
    if either_way or not roles.actions or (likely == certain).all():
        return shown
    whole = counted.comparison.remember(responsiveness, traces, roles, None)
    return likely if whole.reads_state else shown if whole.is_scant else certain


def _is_examined(counted: Counted) -> bool:
    return counted.comparison.has_baseline or bool(claims_a_response(counted).any())


def _shifted_shares(counted: Counted, trigger: n.Expr, action: n.Expr) -> scores.Floats:
    """None where the trigger reads the action's own column, as it would move with it."""
    comparison, target, candidates = counted.comparison, counted.target, counted.candidates
    instances, which = target.distinct(action, candidates)
    own = [frozenset(columns_of(comparison.schema.formula(each))) for each in instances]
    every = frozenset(counted.inquiry.roles.actions).union(*own)
    shares, total = np.full(len(counted), np.nan), counted.contrast.samples.ours.sum()
    apart = ~target.reads(trigger, every, candidates)
    for columns in dict.fromkeys([every] if apart.all() else [every, *own]):
        chosen = np.array([bool(c) and columns in (c, every) for c in own])[which]
        chosen &= np.isnan(shares) & ~target.reads(trigger, columns, candidates)
        if chosen.any() and comparison.is_paired:
            shares[chosen] = counted.raw(counted.contrast.samples).shares[1][chosen]
        elif chosen.any():
            rotation = Rotation(tuple(sorted(columns)), comparison.design.seed)
            shifted = comparison.remember(Rotation.apply, rotation, comparison.sets[0])
            shares[chosen] = counted.in_ours(target.query, traces=shifted)[0, chosen] / total
    return shares


GUARD = Guard(
    "timing",
    "the condition adds nothing that can be shown",
    judge,
    ("q_shifted", "when", "otherwise"),
    measure,
)

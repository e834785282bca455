"""Learns where the new agent does what the old would not, and tests that on unseen episodes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.responsiveness import late_columns
from smtl.analysis.scores import SIGNIFICANCE, Floats, z_score
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import vocabulary
from smtl.analysis.search.decision_lists.black_box import TREES, BoxInputs, boosted_odds
from smtl.analysis.search.decision_lists.learner import best_region
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.decision_lists.vocabulary import Inputs
from smtl.analysis.search.decision_lists.witnesses import Witness, witness_among
from smtl.analysis.search.diff.agents import FittedAgent
from smtl.analysis.search.diff.departures import departures_from, gap
from smtl.analysis.search.diff.overlap import Overlap, matched_difference
from smtl.analysis.search.rules.actions import (
    Amount,
    Choice,
    Choices,
    Departures,
    shared_choices,
    spelled_out,
)
from smtl.analysis.search.rules.fitting import effort_for, fit_list
from smtl.analysis.search.rules.policy import FEWEST_TRACES, LEARNED_STEPS
from smtl.analysis.search.rules.question import Question
from smtl.analysis.subsampling import affordable
from smtl.engine.rows import column_of
from smtl.feedback import progress
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Indices, Mask
from smtl.traces.sets import Key
from smtl.traces.traces import Traces

LEAST_CHANGE = 0.1  # in an action's share of like situations; models' flaws can make less
_MOST_REGIONS, _FEWEST_CHANGED, _LEAST_SHARE = 5, 5, 0.001
_FOREIGN = 0.9  # a propensity that marks a situation as the new agent's own
_TERRITORY, _RARER = 0.02, 20  # its least share of steps, and how much rarer it must have been
_OVERLAPPING = 0.2  # of a region, with earlier ones: then it is only their ragged edge
_UNLIKE = 0.25
_SURE = 3  # standard errors
_SHOWING_TRACES = 7  # so many, expected among the held out, make a test pass four times in five

Region = tuple[p.Predicate, ...]


@dataclass(frozen=True)
class Change:
    """A situation in which the agents differ. Its figures count the held-out episodes' steps."""

    condition: n.Expr
    action: Choices
    old: Choice
    new: Choice
    old_rates: tuple[float, float]  # of `old` there, under the old agent and then under the new
    new_rates: tuple[float, float]  # likewise of `new`
    share: float  # of the new agent's steps
    departures: float | None  # its share of the steps that break the old list, if that is exact
    p_value: float | None  # None with no holdout
    witnesses: tuple[Witness | None, Witness | None]  # in the old set, and in the new
    shift: float | None  # of an amount there, on average, against the old agent's rules

    @property
    def size(self) -> float:
        """The share of all the new agent's steps that it changes."""
        return self.share * (self.new_rates[1] - self.new_rates[0])


@dataclass(frozen=True)
class Territory:
    """Where the new agent goes, and the old hardly did."""

    condition: n.Expr
    shares: tuple[float, float]  # of the old agent's steps, and of the new's


@dataclass(frozen=True)
class Mix:
    """A choice that the new agent makes far more, counting all situations, like or not."""

    action: Choices
    choice: Choice
    shares: tuple[float, float]  # of the old agent's steps, and of the new's


@dataclass(frozen=True, eq=False)
class Difference:
    """What `diff` finds for one group."""

    key: Key
    changes: tuple[Change, ...]
    territory: Territory | None
    mix: Mix | None
    traces: tuple[Traces, Traces]  # the held-out ones of the old set, and of the new
    is_tested: bool  # otherwise those are the ones that were searched
    numbers: tuple[n.Expr, ...]  # that the agents may read, the most telling first
    late_columns: tuple[str, ...]  # logged after the action, so that no situation can be told
    formulas: tuple[tuple[n.Expr, ...], ...]  # an amount that changed, its old one and its new

    @property
    def missable(self) -> float:
        """A change that shows in no more than this share of episodes may well be missed."""
        return min(1.0, _SHOWING_TRACES / min(map(len, self.traces)))


@dataclass(frozen=True, eq=False)
class Differences:
    """What `diff` finds."""

    groups: tuple[Difference, ...]
    keys: tuple[Key, ...] | None
    question: Question


def differences(comparison: Comparison, question: Question) -> tuple[Difference, ...]:
    """For each group, the changes from the baseline's behaviour, the largest first."""
    found = []
    with progress("comparing", len(comparison.contrasts)) as advance:
        for contrast in comparison.contrasts:
            found.append(_difference(comparison, contrast, question))
            advance(1)
    return tuple(found)


def _difference(comparison: Comparison, contrast: Contrast, question: Question) -> Difference:
    seed, is_tested = comparison.design.seed, bool(comparison.design.holdout)
    held = contrast.held_out if is_tested else contrast.searched
    if held is None or not held.sizes.sum(axis=1).all():
        hint = (
            "a change is chosen on some episodes of each agent, and tested on others; "
            "to cut a long run, number its stretches in a column, and name that with trace"
        )
        raise Error("there are too few traces to hold any out", hint=hint)

    def sampled(side: Mask) -> Traces:
        return affordable(comparison.traces(side), LEARNED_STEPS, FEWEST_TRACES, seed)

    def strata_of(side: Mask, traces: Traces) -> Indices | None:
        if held.strata is None:
            return None
        return held.strata[side][traces.positions_in(comparison.traces(side))]

    learned = sampled(contrast.searched.theirs), sampled(contrast.searched.ours)
    unseen = sampled(held.theirs), sampled(held.ours)
    strata = [strata_of(*each) for each in zip((held.theirs, held.ours), unseen, strict=True)]
    shared = shared_choices(learned, question.actions)
    actions = [spelled_out(each, learned[1], question.spellings) for each in shared]
    late = tuple(name for each in learned for name in late_columns(each, question.roles))
    question = question.without_state() if late else question
    if not actions:
        raise Error("the two sets have no action in common", hint="name it with actions")
    effort = replace(effort_for(4 * len(actions), 8, seed), is_thorough=False)
    actions = [
        departures_from(learned[0], each, question, effort) if each.are_levels else each
        for each in actions
    ]

    def agent(side: int, action: Choices) -> FittedAgent:
        fitted = fit_list(learned[side], action, question, effort)
        return FittedAgent(action, fitted, unseen[side], strata[side], seed)

    pairs = [_Pair(agent(0, action), agent(1, action)) for action in actions]
    tried = [(pair, *region) for pair in pairs for region in pair.regions()]
    tested = (pair.tested(region, gained, len(tried)) for pair, region, gained in tried)
    changes = sorted(filter(None, tested), key=lambda change: -change.size)
    changes = changes if is_tested else [replace(change, p_value=None) for change in changes]
    formulas = tuple(
        (action.values[0], action.rule, new.value())
        for action in dict.fromkeys(change.action for change in changes)
        if isinstance(action, Departures) and not isinstance(action.rule, n.Case)
        if not (new := fit_list(learned[1], Amount(*action.values), question, effort)).rules
    )
    numbers = tuple(reading.value for reading in pairs[0].inputs.inputs.readings)
    return Difference(
        contrast.key,
        tuple(changes),
        pairs[0].territory(),
        pairs[0].mixes(),
        unseen,
        is_tested,
        numbers,
        late,
        formulas,
    )


@dataclass(frozen=True, eq=False)
class _Pair:
    """The two agents, on one action."""

    old: FittedAgent
    new: FittedAgent

    @cached_property
    def inputs(self) -> BoxInputs:
        """With no state to go by, as in a log of calls, the last action is the situation.

        Otherwise it is left out, unless an exact list reads it: agents that hold their actions
        would never be in like situations once they had parted.
        """
        fits, action = (self.new.fitted, self.old.fitted), self.new.action
        atoms = [atom for fit in fits for atom in fit.inputs.atoms]
        readings = tuple(dict.fromkeys(r for fit in fits for r in fit.inputs.readings))
        rules = [rule for fit in fits for rule in fit.rules]
        if not vocabulary.changing(self.new.seen, self.new.fitted.inputs):
            atoms += [p.Ago(p.Flag(action.formula(choice)), 1) for choice in action.choices]
        elif not self._are_exact:
            own = set(columns_of(*action.values))
            rules = [r for r in rules if own.isdisjoint(columns_of(*map(p.formula_of, r)))]
        return BoxInputs(Inputs(tuple(dict.fromkeys(atoms)), readings), rules)

    @property
    def _are_exact(self) -> bool:
        return self.old.is_exact and self.new.is_exact

    @cached_property
    def _present(self) -> list[p.Predicate]:
        return list(vocabulary.present_tests(self.new.seen, self.inputs.inputs))

    def regions(self) -> Iterator[tuple[Region, int]]:
        """Conjunctions that hold where the new agent took up a choice, each with that choice."""
        sample, classes, changed = self.new.seen, self.new.seen_classes, self._changed()
        least = max(_FEWEST_CHANGED, _LEAST_SHARE * len(sample))
        if changed.sum() < least:
            return
        pool = CandidatePool(sample, [*(t for r in self.inputs.rules for t in r), *self._present])
        kinds = len(self.new.action.choices) + 1
        taken = np.zeros((kinds, len(sample)), bool)
        taken[-1] = True  # the rare choices, which have no name
        # Exact lists also tell which choice was given up, and each such swap has its own region.
        swaps = classes + kinds * self.old.fitted.codes(sample) * self._are_exact
        for _ in range(_MOST_REGIONS):
            left = changed & ~taken[classes, np.arange(len(sample))]
            counts = np.bincount(swaps[left], minlength=1)
            if counts.max() < least:
                return
            gained, wanted = int(counts.argmax()) % kinds, left & (swaps == counts.argmax())
            region = best_region(pool, np.where(taken[gained], -1, wanted))
            inside = sample.where(region)
            is_new = taken[gained][inside].mean() < _OVERLAPPING and (
                region or not taken[gained].any()
            )
            # A model's flaw that went on to be tested would cost the real changes their power.
            if is_new and self._matched(region, gained, halves=1) >= LEAST_CHANGE:
                yield region, gained
            taken[gained] |= inside
            least = max(least, 0.05 * changed.sum())  # what is left after a change is often noise

    def _changed(self) -> Mask:
        """Draws the steps at which the old agent would have chosen otherwise.

        This is the maximal coupling of the two policies, so slips that both make do not count.
        """
        sample, own = self.new.seen, (np.arange(len(self.new.seen)), self.new.seen_classes)
        before, now = (agent.odds(sample, self.inputs)[own] for agent in (self.old, self.new))
        lots = np.random.default_rng(self.new.seed).random(len(sample))
        return (now - before > LEAST_CHANGE) & (lots * now > before)

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        """Of both agents, old first: the steps to learn from, and the held-out ones."""
        agents, table = (self.old, self.new), self.inputs.table
        return np.vstack([table(a.seen) for a in agents]), np.vstack(
            [table(a.unseen) for a in agents]
        )

    @cached_property
    def _propensities(self) -> tuple[Floats, Floats]:
        """At the new agent's steps to learn from, and at all the held-out ones."""
        known, asked = self._tables
        is_new = np.arange(len(known)) >= len(self.old.seen)
        odds = boosted_odds(
            known, is_new.astype(int), np.vstack([known[is_new], asked]), TREES // 2
        )
        seen, unseen = np.split(odds[:, 1], [len(self.new.seen)])
        sizes = [len(a.unseen) / len(a.seen) for a in (self.old, self.new)]
        return seen, _reweighted(unseen, sizes[1] / sizes[0])

    def _overlap(self, region: Region, gained: int) -> Overlap:
        """A model of one choice in one region leaves the least for a shift of state to fake."""
        agents, (known, asked) = (self.old, self.new), self._tables
        seen = np.concatenate([agent.seen.where(region) for agent in agents])
        unseen = np.concatenate([agent.unseen.where(region) for agent in agents])
        chose = np.concatenate([agent.seen_classes for agent in agents])[seen] == gained
        old, new = (agent.unseen.owners for agent in agents)
        strata = None
        if self.old.strata is not None and self.new.strata is not None:
            strata = np.concatenate([self.old.strata[old], self.new.strata[new]])[unseen]
        return Overlap(
            np.flatnonzero(unseen) >= len(old),
            np.concatenate([agent.unseen_classes for agent in agents])[unseen] == gained,
            self._propensities[1][unseen],
            boosted_odds(known[seen], chose.astype(int), asked[unseen], TREES // 2)[:, 1],
            np.concatenate([old, len(self.old.held_out) + new])[unseen],
            strata,
        )

    def _matched(self, region: Region, gained: int, halves: int = 2) -> float:
        """A veto may use the held-out half too. The old agent may get to a like step later."""
        timeless = [test for test in region if columns_of(p.formula_of(test))]
        seen = np.split(self._tables[0], [len(self.old.seen)])
        unseen = np.split(self._tables[1], [len(self.old.unseen)])
        parts = [
            (table[at], np.full(at.sum(), agent is self.new), classes[at])
            for side, (agent, tests) in enumerate(((self.old, timeless), (self.new, region)))
            for table, at, classes in (
                (seen[side], agent.seen.where(tests), agent.seen_classes),
                (unseen[side], agent.unseen.where(tests), agent.unseen_classes),
            )[:halves]
        ]
        situations, is_new, classes = map(np.concatenate, zip(*parts, strict=True))
        if is_new.all():
            return 1  # the old agent was not there to tell
        return matched_difference(situations, is_new, classes == gained)

    def tested(self, region: Region, gained: int, tests: int) -> Change | None:
        """By Bonferroni's rule. A quarter of the difference must remain in like situations."""
        agents, choices = (self.old, self.new), self.new.action.choices
        inside = [agent.unseen.where(region) for agent in agents]
        before, now = (
            np.bincount(agent.unseen_classes[steps], minlength=len(choices) + 1)[:-1]
            / max(1, steps.sum())
            for agent, steps in zip(agents, inside, strict=True)
        )
        if not inside[0].any() or now[gained] - before[gained] < LEAST_CHANGE:
            return None
        effect, p_value = self._overlap(region, gained).test()
        if (
            effect < max(LEAST_CHANGE, (now[gained] - before[gained]) / 4)
            or p_value * tests > SIGNIFICANCE
            or self._matched(region, gained) < max(LEAST_CHANGE, effect / 2)
        ):
            return None
        lost, departs = int((before - now).argmax()), self._departures()
        condition = p.condition_of(region)
        old, new = (
            _witness(agent, steps & (agent.unseen_classes == choice), condition)
            for agent, steps, choice in zip(agents, inside, (lost, gained), strict=True)
        )
        return Change(
            condition,
            self.new.action,
            choices[lost],
            choices[gained],
            (float(before[lost]), float(now[lost])),
            (float(before[gained]), float(now[gained])),
            float(inside[1].mean()),
            float(inside[1][departs].mean()) if departs.any() else None,
            p_value * tests,
            (old, new),
            self._shift(inside),
        )

    def _shift(self, inside: list[Mask]) -> float | None:
        if not isinstance(action := self.new.action, Departures):
            return None
        excess = gap(action.values[0], action.rule)
        old, new = (
            column_of(agent.held_out, excess).floats()[agent.unseen.rows[steps]]
            for agent, steps in zip((self.old, self.new), inside, strict=True)
        )
        return float(new[np.isfinite(new)].mean() - old[np.isfinite(old)].mean())

    def _departures(self) -> Mask:
        departs = self.old.fitted.codes(self.new.unseen) != self.new.unseen_classes
        return departs & self._are_exact

    def mixes(self) -> Mix | None:
        """The choice whose share of all steps differs most, if that is a great deal."""
        choices = self.new.action.choices
        old, new = (
            np.bincount(agent.unseen_classes, minlength=len(choices) + 1)[:-1]
            / max(1, len(agent.unseen))
            for agent in (self.old, self.new)
        )
        most = int((new - old).argmax())
        mix = Mix(self.new.action, choices[most], (float(old[most]), float(new[most])))
        return mix if new[most] - old[most] > _UNLIKE else None

    def territory(self) -> Territory | None:
        """A region is new if, episode by episode, the old agent enters it far less often."""
        sizes = len(self.old.seen) / len(self.new.seen)
        is_foreign = _reweighted(self._propensities[0], sizes) > _FOREIGN
        if is_foreign.mean() < _TERRITORY:
            return None
        plain = [test for test in self._present if not p.has_memory(test)]
        region = best_region(CandidatePool(self.new.seen, plain), is_foreign.astype(int), 2)
        samples = self.old.unseen, self.new.unseen
        old, new = inside = [sample.where(region) for sample in samples]
        entering = [len(set(s.owners[own])) for s, own in zip(samples, inside, strict=True)]
        z = z_score(entering[1], len(samples[1].traces), entering[0], len(samples[0].traces))
        if new.mean() < max(_TERRITORY, _RARER * old.mean()) or z < _SURE:
            return None
        condition = p.condition_of(region)
        return Territory(condition, (float(old.mean()), float(new.mean())))


def _reweighted(probabilities: Floats, factor: float) -> Floats:
    """With their odds multiplied."""
    return probabilities * factor / (probabilities * factor + 1 - probabilities)


def _witness(agent: FittedAgent, steps: Mask, condition: n.Expr) -> Witness | None:
    rows = np.zeros(agent.held_out.steps, bool)
    rows[agent.unseen.rows[steps]] = True
    return witness_among(agent.held_out, rows, [condition], agent.action.values)

"""The conditions and actions that `strategies` tries, with thresholds fitted to the agent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby

import numpy as np

from smtl.analysis.comparison import Comparison
from smtl.analysis.own_past import Signals, codes_of, quantity_of, tracks_of
from smtl.analysis.subsampling import sampled
from smtl.analysis.thresholds import Threshold, fitted_thresholds, number
from smtl.engine.rows import steps_where
from smtl.feedback import counted, notice
from smtl.semantics.atoms import Atoms
from smtl.semantics.domains import literals
from smtl.semantics.features import atoms_of
from smtl.semantics.residue import without_residue
from smtl.syntax import nodes as n
from smtl.syntax.phrases import rounded
from smtl.traces.columns import Column, Indices, Mask
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

MOST_NUMBERS = 32  # columns. Of more, those are searched that go with an action or with the side
MOST_GROUPS = 12  # that get thresholds of their own
FITTED_STEPS, SCREENED_STEPS = 20_000, 8000
LONGEST_DELAY = 8  # as in the template `delayed`
CUTS, MOST_EDGES = 3, 24  # thresholds that become conditions, and that may bound a region
_BEYOND_CHANCE = 5  # a z that none of a few hundred reaches by luck
_TELLING = 0.15  # of the choice's variance, which odds of 70% against 30% just reach
_MOST_PAIRED = 200  # conditions, for which sets of choices are looked for
MOST_LISTED = 1000  # whole numbers, for a region to be written as ranges of them


@dataclass(frozen=True)
class Vocabulary:
    """Literals, and the atoms of the actions."""

    prompts: list[n.Expr]  # what may set an action off
    cues: list[n.Expr]  # and what may do so after a delay
    events: list[n.Expr]  # and what may start a run of it, such as a reward
    goals: list[n.Expr]  # what the agent may bring about
    actions: list[n.Expr]


def vocabulary(comparison: Comparison, atoms: Atoms) -> Vocabulary:
    """The given conditions, and for each numeric column those that tell the actions apart.

    A column that tells nothing by itself keeps its quartiles, unless there are many such.
    """
    contrasts = comparison.contrasts[:MOST_GROUPS]
    sides = [contrast.searched.ours for contrast in contrasts]
    if len(comparison.contrasts) > MOST_GROUPS:
        sides = [np.any([contrast.searched.ours for contrast in comparison.contrasts], axis=0)]
    fits = [_Fit(sampled(comparison.traces(side), FITTED_STEPS), atoms) for side in sides]
    numbers = _worth_searching(atoms.numbers, fits, comparison)
    prompts, actions = list(atoms.fixed_conditions), list(atoms.actions)
    goals, cues, regions = list(atoms.outcomes), list[n.Expr](), list[n.Expr]()
    for name in numbers:
        found = [(fit, *each) for fit in fits for each in fit.thresholds(name)]
        own = [cut for _, cuts, _ in found for cut in cuts[:CUTS]]
        prompts += _atoms(name, own)
        has_few = profile(comparison.sets[0], name).has_few_values
        if has_few or not (own or len(numbers) < len(atoms.numbers)):
            prompts += atoms_of(name, comparison.schema)
        cues += _atoms(name, [cut for fit in fits for cut in fit.delayed(name)])
        goals += _atoms(name, _separating(name, comparison))
        regions += [
            region for fit, cuts, classes in found for region in fit.regions(name, cuts, classes)
        ]
    if len(atoms.roles.actions) == 1 and len(actions) > 3:
        actions += [
            each for fit in fits for each in fit.choice_sets([*regions, *literals(prompts)])
        ]
    prompts, cues, goals = (literals(list(map(_legible, own))) for own in (prompts, cues, goals))
    return Vocabulary(
        _once([*prompts, *regions]),
        _once([*prompts, *cues]),
        _once([*prompts, *literals([_legible(a) for a in atoms.outcomes if not is_level(a)])]),
        _once([*prompts, *goals]),
        _once(list(map(_legible, actions))),
    )


class _Fit:
    """A sample of one group's steps, and how strongly each number goes with each action."""

    def __init__(self, traces: Traces, atoms: Atoms) -> None:
        self.traces, self.atoms, self.ages = traces, atoms, traces.step_numbers()
        self.actions = [
            c for name in atoms.roles.actions if len((c := traces.columns[name]).present())
        ]
        # By number, action column and delay: the largest correlation, as a z.
        self.strengths = np.zeros((len(atoms.numbers), len(self.actions), LONGEST_DELAY + 1))
        rows = np.arange(min(traces.steps, SCREENED_STEPS))
        if not self.strengths.size:
            return
        tracks = [_standardised(tracks_of(action)[:, rows]) for action in self.actions]
        ahead = np.array(
            [self._earlier(np.concatenate(tracks), d) for d in range(LONGEST_DELAY + 1)]
        )
        shapes = np.concatenate(
            [_shapes(traces.columns[name].take(rows)) for name in atoms.numbers]
        )
        found = np.abs(shapes @ ahead.reshape(-1, len(rows)).T) / np.sqrt(len(rows))
        found = found.reshape(len(atoms.numbers), 2, len(ahead), -1).max(axis=1)
        firsts = np.cumsum([0, *map(len, tracks[:-1])])
        self.strengths = np.maximum.reduceat(found, firsts, axis=2).transpose(0, 2, 1)

    def thresholds(self, name: str) -> list[tuple[list[Threshold], Indices]]:
        """For the two action columns that it goes with most: its cuts, and what they tell apart."""
        strengths = self.strengths[self.atoms.numbers.index(name), :, 0]
        places = np.argsort(-strengths, kind="stable")[:2]
        return [self._fitted(name, place, 0, MOST_EDGES) for place in places.tolist()]

    def delayed(self, name: str) -> list[Threshold]:
        """The cut that best tells a later action, if it goes with that far more than with now."""
        strengths = self.strengths[self.atoms.numbers.index(name)]
        if strengths.max(initial=0) <= max(_BEYOND_CHANCE, 1.5 * strengths[:, 0].max(initial=0)):
            return []
        return self._fitted(name, *divmod(int(strengths.argmax()), LONGEST_DELAY + 1), 1)[0]

    def _fitted(
        self, name: str, action: int, delay: int, most: int
    ) -> tuple[list[Threshold], Indices]:
        values = self.traces.columns[name].floats()
        classes = self._earlier(codes_of(self.actions[action], 4), delay) - 1
        cuts = fitted_thresholds(values, classes, most)
        cuts = [
            replace(cut, value=without_residue(cut.value, values[~np.isnan(values)]))
            for cut in cuts
        ]
        return list({cut.value: cut for cut in cuts}.values()), classes

    def regions(self, name: str, cuts: list[Threshold], classes: Indices) -> list[n.Expr]:
        """The stretches between the cuts in which one choice is commoner, and all the others."""
        values, cuts = self.traces.columns[name].floats(), sorted(cuts)
        known = ~np.isnan(values) & (classes >= 0)
        if len(cuts) < 2:
            return []
        stretches = np.sum([cut.passed(values[known]) for cut in cuts], axis=0)
        counts = np.zeros((len(cuts) + 1, classes.max() + 1))
        np.add.at(counts, (stretches, classes[known]), 1)
        sizes = counts.sum(axis=1, keepdims=True)
        excess = (counts - sizes * counts.sum(axis=0) / sizes.sum()) / np.sqrt(sizes + 1)
        is_high = np.linalg.svd(excess, full_matrices=False)[0][:, 0] > 0
        edges = [cut for i, cut in enumerate(cuts) if is_high[i] != is_high[i + 1]]
        # A region is harder to read than a threshold, and has to tell far more than any does.
        parts = [np.arange(len(counts)) <= place for place in range(len(cuts))]
        best = max(_explained(counts, part) for part in parts)
        if len(edges) < 2 or _explained(counts, is_high) < max(2.5 * best, _TELLING):
            return []
        return [_region(name, edges, first, values[known]) for first in (0, 1)]

    def choice_sets(self, conditions: Sequence[n.Expr]) -> Iterator[n.Expr]:
        """Choices that one condition favours together, if none gives one of them most steps."""
        match self.atoms.actions[0]:
            case n.Compare("=", column, _):
                choices = [atom.right for atom in self.atoms.actions if isinstance(atom, n.Compare)]
            case _:
                return
        made = np.array([steps_where(self.traces, atom) for atom in self.atoms.actions], np.float32)
        found = []
        table = np.array([made @ steps_where(self.traces, c) for c in conditions[:_MOST_PAIRED]])
        table = table.reshape(-1, len(made))
        is_told = (table > np.maximum(table.sum(axis=1, keepdims=True) / 2, 10)).any(axis=0)
        for counts in table:
            others = made.sum(axis=1) - counts
            inside, outside = counts / max(counts.sum(), 1), others / max(others.sum(), 1)
            favoured = inside > 1.5 * outside + 0.01
            lead = inside[favoured].sum() - outside[favoured].sum()
            if (
                inside[favoured].sum() > 0.5
                and 1 < favoured.sum() <= 4
                and not is_told[favoured].any()
            ):
                found.append((lead * np.sqrt(min(counts.sum(), others.sum())), favoured))
        for evidence, favoured in sorted(found, key=lambda each: -each[0])[:4]:
            if evidence > 3:
                listed = tuple(choices[i] for i in np.flatnonzero(favoured))
                yield n.Member(column, n.Enumeration(listed))

    def _earlier(self, signals: np.ndarray, delay: int) -> np.ndarray:
        """Each step has what comes `delay` steps later, or 0 past the end of its trace."""
        return np.roll(signals * (self.ages[: signals.shape[-1]] >= delay), -delay, axis=-1)


def _explained(counts: np.ndarray, inside: Mask) -> float:
    """Cramér's V², between being in these stretches and the choice."""
    table = np.array([counts[inside].sum(axis=0), counts[~inside].sum(axis=0)])
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(((table - expected) ** 2 / np.maximum(expected, 1)).sum() / table.sum())


def _worth_searching(numbers: list[str], fits: list[_Fit], comparison: Comparison) -> list[str]:
    if len(numbers) <= MOST_NUMBERS:
        return numbers
    merits = np.max([fit.strengths.max(axis=(1, 2), initial=0) for fit in fits], axis=0)
    if not comparison.is_paired:
        for i, name in enumerate(numbers):
            for values, sides in _extremes(name, comparison):
                ours, theirs = (values[np.isfinite(values) & (sides == s)] for s in (1, 0))
                if len(ours) and len(theirs):
                    error = np.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs)) + 1e-12
                    merits[i] = max(merits[i], abs(ours.mean() - theirs.mean()) / error)
    notice(
        f"of {counted(len(numbers), 'numeric column')}, the search takes the {MOST_NUMBERS} that "
        "go most with an action or with the side; name others with conditions = features(…)"
    )
    return [numbers[i] for i in np.sort(np.argsort(-merits, kind="stable")[:MOST_NUMBERS])]


def _separating(name: str, comparison: Comparison) -> list[Threshold]:
    """Levels that the traces of one side reach, and those of the other do not."""
    if comparison.is_paired:
        return []
    values = comparison.sets[0].columns[name].present()
    cuts = (cut for each in _extremes(name, comparison) for cut in fitted_thresholds(*each, 1))
    return [replace(cut, value=without_residue(cut.value, values)) for cut in cuts]


def _extremes(name: str, comparison: Comparison) -> Iterator[tuple[np.ndarray, Indices]]:
    """Each trace's highest value, then its lowest, with its side in each of the first contrasts."""
    columns = [(traces.columns[name].floats(), traces.offsets[:-1]) for traces in comparison.sets]
    for extreme in (np.fmax, np.fmin):
        values = np.concatenate([extreme.reduceat(*each) for each in columns])
        for contrast in comparison.contrasts[:MOST_GROUPS]:
            yield values, 2 * contrast.searched.ours + contrast.searched.theirs - 1


def _atoms(name: str, cuts: Sequence[Threshold]) -> list[n.Expr]:
    return [cut.below(n.Name(name)) for cut in sorted(set(cuts))]


def _region(name: str, edges: list[Threshold], first: int, values: np.ndarray) -> n.Expr:
    """Every other stretch between the edges, from the one at `first`."""
    column = n.Name(name)
    if len(edges) > 2 and not (values % 1).any() and np.ptp(values) < MOST_LISTED:
        wholes = np.arange(values.min(), values.max() + 1)
        inside: Mask = np.sum([edge.passed(wholes) for edge in edges], axis=0) % 2 == first
        runs = (
            [w for w, _ in run]
            for own, run in groupby(zip(wholes, inside, strict=True), lambda p: p[1])
            if own
        )
        items = (n.Range(number(r[0]), number(r[-1])) if len(r) > 1 else number(r[0]) for r in runs)
        return n.Member(column, n.Enumeration(tuple(items)))
    lows = [[], *([edge.above(column)] for edge in edges)]
    highs = [*([edge.below(column)] for edge in edges), []]
    bounds = [(*low, *high) for low, high in zip(lows, highs, strict=True)][first::2]
    return n.disjunction(map(n.conjunction, bounds))


def is_level(atom: n.Expr) -> bool:
    """Whether it puts a threshold on a column."""
    return isinstance(atom, n.Compare) and atom.op != "=" and isinstance(atom.left, n.Name)


def _legible(atom: n.Expr) -> n.Expr:
    """A value that floating point has blurred, such as -10.000000000000004, as nearly -10."""
    match atom:
        case n.Compare("=", n.Name() as column, n.Number(exact) as literal):
            meant = rounded(literal)
            assert isinstance(meant, n.Number)
            if meant.value and 0 < abs(exact / meant.value - 1) < 1e-12:
                gap = n.Arithmetic(
                    "+" if meant.value < 0 else "-", column, n.Number(abs(meant.value))
                )
                tolerance = n.Number(Decimal(1).scaleb(meant.value.adjusted() - 6))
                return n.Compare("<", n.Call("abs", (gap,)), tolerance)
    return atom


def _shapes(column: Column) -> Signals:
    """A number, and whether it is in the middle of its range."""
    track = quantity_of(column)
    lower, upper = np.percentile(track[::8], [25, 75])
    return _standardised(np.array([track, (track > lower) & (track <= upper)], np.float32))


def _standardised(signals: Signals) -> Signals:
    centred = signals - signals.mean(axis=1, keepdims=True)
    return centred / (centred.std(axis=1, keepdims=True) + np.float32(1e-20))


def _once(formulas: list[n.Expr]) -> list[n.Expr]:
    return list(dict.fromkeys(formulas))

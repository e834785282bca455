"""Reads printed sentences back, and counts each figure in them again, step by step.

A sentence that has a figure, and no form below, fails. The engine gives only the truth of a row's
formulas. Three figures are no counts, and are held to the result that they come from: a p-value,
the black box's score, and the rows that the guards left out.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
import polars as pl
from sklearn.metrics import silhouette_score

import smtl
from smtl.analysis.search.rules.actions import Amount
from smtl.engine.rows import column_of
from tests.zoo.truth import plain_count

FIGURE = r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?%?"
_NUMBER = re.compile(r"(?<!\w)(?<!\d\.)\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?%?")
_FORMS = []


def form(pattern):
    """`#` stands for a figure. The method gives their values, and is given any named groups."""

    def register(method):
        _FORMS.append((re.compile(pattern.replace("#", f"({FIGURE})")), method))
        return method

    return register


def value_of(figure):
    return float(figure.replace(",", "").removesuffix("%")) / (100 if "%" in figure else 1)


def assert_rounds_to(figure, value):
    """To the digits that are shown. "0%" and "100%" are said only of none and of all."""
    digits, _, exponent = figure.removesuffix("%").partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]) - 2 * ("%" in figure))
    slack = 0 if figure in ("0%", "100%") else unit / 2
    assert abs(value_of(figure) - value) <= slack + 1e-9, f"{figure} for {value}"


def assert_quotes(words, *formulas, also=()):
    """Each number in a clause is one of its formula's, to three digits."""
    own = [*map(value_of, _NUMBER.findall(" ".join(map(str, formulas)))), *also]
    for figure in _NUMBER.findall(words):
        assert any(math.isclose(value_of(figure), x, rel_tol=5e-3) for x in own), (words, own)


def steps_of(formula, traces):
    return smtl.evaluate(str(formula), traces)


@dataclass
class Recount:
    """What some printed text is about."""

    traces: smtl.Traces
    baseline: smtl.Traces | None = None
    findings: object = None
    plan: object = None
    policy: object = None
    clusters: tuple = ()
    members: np.ndarray | None = None
    details: object = None  # of the clusters

    def check(self, lines):
        """Gives how many figures were counted again."""
        self.told, self.routes, self.ways, count = [], 0, 0, 0
        for line in re.sub(r"\n +→", " →", "\n".join(lines)).splitlines():
            if not _NUMBER.search(line := line.strip()):
                continue
            known = [(m, method) for pattern, method in _FORMS if (m := pattern.fullmatch(line))]
            assert known, f"no way to count: {line}"
            match, method = known[0]
            named = set(match.re.groupindex.values())
            figures = [f for i, f in enumerate(match.groups(), 1) if i not in named]
            try:
                for figure, value in zip(figures, method(self, **match.groupdict()), strict=True):
                    if figure is not None:
                        assert_rounds_to(figure, value)
                        count += 1
            except AssertionError as error:
                raise AssertionError(f"{error}, in: {line}") from error
        return count

    # Tactics

    def row(self, opening):
        """The row whose English starts so, which must have the numbers that it names."""
        rows = [row for row in self.findings.table.to_dicts() if opening in row["english"]]
        assert rows, "no row says so"
        row = rows[0]
        lengths = [] if row.get("d") is None else [row["d"] + 1]
        assert_quotes(re.sub(r"^In \S+ of the traces", "", opening), row["formula"], also=lengths)
        self.told.append(row)
        return row

    def shares(self, row):
        ours = smtl.check(row["formula"], self.traces)
        theirs = self.baseline and smtl.check(row["formula"], self.baseline).mean()
        return ours.mean(), len(ours), theirs

    @form(
        r"(?P<rule>(?:When|Once) .+? in )# of # cases?, against # otherwise"
        r"(?: \(its formula holds in # of # traces, against # in the baseline)?[;a-z )]*\."
    )
    def response(self, rule):
        occasions, follows, otherwise = plain_count(row := self.row(rule), self.traces)
        assert follows >= 0.5
        return follows, occasions, otherwise, *self.shares(row)

    @form(r"In # of the traces, (?P<habit>[^(]+?)(?: \(# of #, against # in the baseline\D*)?\.")
    def habit(self, habit):
        share, total, other = self.shares(self.row(habit))
        return share, share * total, total, other

    @form(r"(?P<claim>.+) \(# of # traces, against # in the baseline\D*")
    def by_trace(self, claim):
        return self.shares(self.row(claim))

    @form(r"(?P<claim>(?:At some point|It|First|For the whole trace,) (?!has \d).+)\.")
    def english(self, claim):
        self.row(claim)
        return ()

    @form(r"Chance is an unlikely cause: p ≤ #, allowing for # candidates tried\.")
    def chance(self):
        grids = (target.grid.domains.values() for target in self.findings.candidates.targets)
        return max(r["p_value"] for r in self.told), sum(math.prod(map(len, g)) for g in grids)

    @form(
        r"The traces differ in length, with a median of # steps against #: "
        r"(?P<cut>length\(\) [<=>]+ \d+) alone scores #\."
    )
    def lengths(self, cut):
        return median(self.traces.lengths), median(self.baseline.lengths), self.length_scores[cut]

    @form(r"Length alone scores #: the two sets' lengths are alike\.")
    def alike(self):
        return [max(self.length_scores.values())]

    @cached_property
    def length_scores(self):
        sides = self.traces.lengths, self.baseline.lengths

        def score(*hits):
            p, q = ((each.sum() + 0.5) / (len(each) + 1) for each in hits)
            is_ahead = p > q and hits[0].mean() > hits[1].mean()
            return (p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))) * is_ahead

        return {
            f"length() {sign} {cut}": score(*((side <= cut) == (sign == "<=") for side in sides))
            for cut in set(np.concatenate(sides))
            for sign in ("<=", ">")
        }

    @form(r"Left out(?: of the table)?: (?P<causes>.+)\.")
    def left_out(self, causes):
        counts = sorted(count for count in self.findings.left_out.values() if count)
        assert sorted(map(value_of, _NUMBER.findall(causes))) == counts
        return ()

    @form(r"Tests and intervals leave out repeated episodes: # traces?\.")
    def repeats(self):
        return [sum(len(t) - len(self.distinct(t)) for t in (self.traces, self.baseline) if t)]

    @form(r"There is too little to show whether .+: # actions in # distinct traces\.")
    def too_little(self):
        episodes = self.distinct(self.traces)
        return sum(each["action"].count() for each in episodes), len(episodes)

    def distinct(self, traces):
        """An episode in which fewer than 20 cells change may recur by chance."""
        frame, seen, kept = traces.to_frame(), set(), []
        changing = frame.group_by("episode").agg(pl.exclude("step").drop_nulls().n_unique() > 1)
        varying = [name for name in changing.columns[1:] if changing[name].any()]
        for episode in frame.partition_by("episode"):
            rows = episode.select(varying)
            changes = rows.select(pl.all().ne_missing(pl.all().shift()))[1:].to_numpy().sum()
            if changes < 20 or tuple(rows.rows()) not in seen:
                kept.append(episode)
            seen.add(tuple(rows.rows()))
        return kept

    @form(r"A chain with no p_value is untested: .+ takes (?P<fewest>\d+) on each side \D+")
    def untested(self, fewest):
        assert len(self.traces) < int(fewest)
        return ()

    @form(r"Action: action\. Conditions: (?P<named>[\w, ]+?) and # more\.\D*")
    def roles(self, named):
        return [len(self.findings.roles.conditions) - len(named.split(", "))]

    @form(r"Against the baseline \(mean return # against #\):")
    def returns(self):
        return [t.to_frame()["reward"].sum() / len(t) for t in (self.traces, self.baseline)]

    # The plan

    @form(r"Its plan \(share of # episodes that get so far, usual length\):")
    def plan_heading(self):
        return [len(self.traces)]

    @form(r"(?P<route>.+ \((?:\S+%, )?\d[\d,]* steps?\))")
    def route(self, route):
        stages, counts = self.plan.routes[self.routes].stages, self.stage_counts[self.routes]
        self.routes += 1
        figures = rf"\((?:({FIGURE}), )?({FIGURE}) steps?\)"
        told = re.findall(figures, route)
        for (share, length), (reached, usual) in zip(told, counts[-len(told) :], strict=True):
            assert_rounds_to(length, usual)
            assert_rounds_to(share, reached) if share else None
        parts = (part for s in stages for part in (s.goal, s.action, s.last_action, *s.companions))
        assert_quotes(re.sub(figures, "", route), *parts)
        return ()

    @cached_property
    def stage_counts(self):
        """By route and stage, the share that get so far, of no earlier route, and the time."""
        found, finished = [], set()
        for route in self.plan.routes:
            goals = [s.goal and steps_of(s.arrival, self.traces) for s in route.stages]
            lengths, arrived = [[] for _ in route.stages], set()
            for trace in set(range(len(self.traces))) - finished:
                begin = last = 0
                for place, stage in enumerate(route.stages):
                    if stage.goal is None:
                        lengths[place].append(self.traces.lengths[trace] - begin)
                        continue
                    # An action may share its row with the state before it, and nothing else may.
                    earliest = begin if stage.is_on_own_row or not place else last + 1
                    later = np.flatnonzero(goals[place][trace][earliest:])
                    if not len(later):
                        break
                    last = earliest + later[0]
                    lengths[place].append(last + stage.is_on_own_row - begin)
                    begin = last + stage.is_on_own_row
                else:
                    arrived.add(trace)
            finished |= arrived
            found.append([(len(own) / len(self.traces), median(own or [0])) for own in lengths])
        return found

    # Clusters

    @form(r"# traces in (?:one group: \D+|# groups, with a silhouette of #\.)")
    def groups(self):
        details, count = self.details, len(set(self.members))
        width = count > 1 and silhouette_score(
            details.distances, details.clusters, metric="precomputed"
        )
        return len(self.traces), count, width

    @form(r"Found in # of the traces, then applied to the rest\.")
    def fitted(self):
        return [len(self.distinct(self.traces))]

    @form(r"It has # ways of behaving:")
    def ways_heading(self):
        return [len(set(self.members))]

    @form(
        r"# of episodes \(mean return #, # steps\) "
        r"choose (?P<action>.+?) (?:only )?# of the time(?P<context>.*) \(others #\)\."
    )
    def way(self, action, context):
        inside, habit = self.members == self.ways, self.clusters[self.ways].marks[0].habit
        self.ways += 1
        assert_quotes(action + context, habit.action, habit.context)
        earned = self.traces.take(inside).to_frame()["reward"].sum() / inside.sum()
        return (
            inside.mean(),
            earned,
            self.traces.lengths[inside].mean(),
            *self.habit_shares(habit, inside),
        )

    @form(r"Marks of (?P<group>\d): (?P<marks>.+)")
    def marks(self, group, marks):
        for text, mark in zip(marks.split("; "), self.clusters[int(group)].marks, strict=True):
            words, *figures = re.fullmatch(
                rf"(.+): ({FIGURE}) \(others ({FIGURE})\)", text
            ).groups()
            assert_quotes(words, mark.habit.action, mark.habit.context)
            for pair in zip(
                figures, self.habit_shares(mark.habit, self.members == int(group)), strict=True
            ):
                assert_rounds_to(*pair)
        return ()

    def habit_shares(self, habit, inside):
        due, taken = f"({habit.context}) & !missing(action)", habit.action
        for side in map(self.traces.take, (inside, ~inside)):
            yield np.concatenate(steps_of(taken, side))[np.concatenate(steps_of(due, side))].mean()

    # The rules

    @cached_property
    def steps(self):
        """Those with an action: it, the one before, the first rule that fits and what it gives."""
        traces, rules = self.policy.traces, self.policy.rules
        fits = np.array([np.concatenate(steps_of(rule.condition, traces)) for rule in rules])
        first = fits.argmax(axis=0)
        if isinstance(self.policy.action, Amount):
            amounts = [column_of(traces, rule.gives[0]).floats() for rule in rules]
            given = np.array(amounts, float)[first, np.arange(len(first))]
        else:
            given = np.array([rule.gives[0].text for rule in rules])[first]
        frame = traces.to_frame().select("episode", "action")
        frame = frame.with_columns(
            pl.col("action").cast(pl.Series(given).dtype), rule=first, given=given
        )
        last = pl.col("action").shift().over("episode")
        return frame.drop_nulls("action").with_columns(last=last)

    def score(self, guess, where=True):
        """The share that is right, or R²."""
        steps = self.steps.with_columns(guess=guess).filter(where).drop_nulls("guess")
        if not isinstance(self.policy.action, Amount):
            return (steps["guess"] == steps["action"]).mean()
        return 1 - ((steps["guess"] - steps["action"]) ** 2).mean() / self.steps["action"].var(0)

    @form(
        r"These rules give the action at # of the steps of (?:the )?# \w+ episodes"
        r"(?:, and at # of those where it changes)?\."
    )
    def rules_give(self):
        changes = pl.col("action") != pl.col("last")
        return self.score("given"), len(self.policy.traces), self.score("given", changes)

    @form(
        r"(?:These rules give|This gives) the action with an R² of # on (?:the )?# \w+ episodes\."
    )
    def rules_fit(self):
        return self.score("given"), len(self.policy.traces)

    @form(
        r'No rule was found .+ always "(?P<usual>\w+)", which is right at # of \D+# \w+ episodes\.'
    )
    def no_rule(self, usual):
        return self.score(pl.lit(usual)), len(self.policy.traces)

    @form(
        r'(?:Always "(?P<usual>\w+)" would give #, )?(?:and )?[Rr]epeating the last action '
        r"(?:would give )?#(?:, and a black box #)?\."
    )
    def yardsticks(self, usual):
        always = usual and self.score(pl.lit(usual))
        return always, self.score("last"), self.policy.yardsticks.black_box

    @form(r"At # of the steps the error is at most #\.")
    def nearness(self):
        bound = self.policy.near.bound
        return ((self.steps["given"] - self.steps["action"]).abs() <= bound).mean(), bound

    @form(r"These figures rest on only # steps: more episodes may show more\.")
    def few_steps(self):
        return [len(self.steps)]

    @form(r"(?P<number>\d+)  +(?P<when>\S.*?)  +(?P<does>\S.*?)  +#(?:  +#)?")
    def rule(self, number, when, does):
        rule, own = self.policy.rules[int(number) - 1], self.steps.filter(rule=int(number) - 1)
        assert_quotes(when, rule.condition)
        if isinstance(self.policy.action, Amount):
            assert_quotes(does, *rule.gives)
            right = len(own) and ((own["given"] - own["action"]) ** 2).mean() ** 0.5
        else:
            made = Counter(own["action"])
            for action, odds in re.findall(rf"(\w+) ({FIGURE})", does):
                assert_rounds_to(odds, made[action] / len(own))
            right = len(own) and made[rule.gives[0].text] / len(own)
        return len(own) / len(self.steps), right

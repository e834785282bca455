"""What the statements that compare a set with a baseline have in common."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from smtl.display.result import Result
from smtl.semantics.options import CUTS, SEED, Options, Setting
from smtl.semantics.reading import Reading
from smtl.semantics.search_options import (
    ACTIONS,
    CONDITIONS,
    HORIZON,
    IGNORE,
    PERMUTATIONS,
    WITHIN,
    holdout,
)
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import nodes as n
from smtl.traces.rotation import Rotation
from smtl.traces.sets import TraceSet

if TYPE_CHECKING:
    from smtl.analysis.comparison import Comparison
    from smtl.analysis.findings import Findings
    from smtl.semantics.atoms import Atoms

NO_HOLDOUT = holdout(0)


@dataclass(frozen=True, eq=False)
class Setup:
    """A search's sets and options. An option that its statement lacks has the default."""

    subject: TraceSet
    baseline: TraceSet | None
    reading: Reading  # of formulas against both
    options: Options

    def atoms(
        self, conditions: n.Node | None = None, reading_only: Collection[str] | None = None
    ) -> "Atoms":
        """The columns' roles and their atoms. `conditions` stands in for that option.

        The sets must name their actions alike, unless the search is `reading_only` other columns.
        """
        from smtl.semantics.atoms import atoms_by_role  # `check` does without roles
        from smtl.semantics.labels import check_shared_labels

        reading, options = self.reading, self.options
        written = options[ACTIONS], conditions or options[CONDITIONS], options[IGNORE]
        actions, conditions, ignore = (d and reading.expander.domain(d) for d in written)
        atoms = atoms_by_role(
            self.subject,
            self.baseline,
            schema=reading.schema,
            actions=actions,
            conditions=conditions,
            ignore=ignore,
            cuts=reading.cuts,
        )
        for name in atoms.roles.actions:
            if reading_only is None or name in reading_only:
                check_shared_labels(name, reading.schema)
        return atoms

    def comparison(
        self,
        holdout: Setting[float] = NO_HOLDOUT,
        shifting: tuple[str, ...] = (),
        overview: bool = False,
        fewest: int | None = None,
        is_guarded: bool = True,
    ) -> "Comparison":
        """With no baseline, the traces face themselves with the columns of `shifting` rotated.

        A group of under `fewest` traces has a holdout only if the user asks for one.
        """
        from smtl.analysis.comparison import FEWEST_TO_HOLD_OUT, Design, compare

        options, baseline = self.options, self.baseline
        design = Design(
            options[PERMUTATIONS],
            options[SEED],
            options[HORIZON] or 0,
            options[holdout],
            self.reading.value(within)[0] if (within := options[WITHIN]) else None,
            holdout_from=2 if holdout in options else fewest or FEWEST_TO_HOLD_OUT,
            is_guarded=is_guarded,
        )
        if baseline is None and shifting:
            baseline = self.subject.shifted(Rotation(shifting, design.seed))
        return compare(self.subject, baseline, design, overview)


def set_up(
    workspace: Workspace, subject: n.Node, baseline: n.Node | None, options: Options
) -> Setup:
    """Finds the sets that a statement names."""
    ours = workspace.traces(subject)
    theirs = None if baseline is None else workspace.baseline(baseline, ours)
    sets = [ours] if theirs is None or theirs is ours else [ours, theirs]
    cut = (each.cut(options[HORIZON] or 0) for each in sets)
    return Setup(ours, theirs, workspace.reading(*cut, cuts=options[CUTS]), options)


def result_of(findings: "Findings", most_told: int) -> "Result[Findings]":
    """The table, with about so many of its rows told in the headline."""
    from smtl.display.sentences import findings as sentences  # `check` does without the guards

    headline, notes = sentences.headline(findings, most_told), sentences.notes(findings)
    return Result(findings.table, tuple(headline), tuple(notes), findings)

"""`smtl strategies`: the main job, with no script."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from smtl.cli.jobs import Job, JobCommand, with_options
from smtl.cli.questions import question_options, settings_of

if TYPE_CHECKING:
    from smtl.display.result import Result


SIDES = "agent", "baseline"


@click.command("strategies", cls=JobCommand)
@click.argument("agent")
@click.option(
    "--against", metavar="BASELINE", help="Traces to compare with, such as a random agent's."
)
@click.option("--all", "in_full", is_flag=True, help="Print every table, and not one screen.")
@click.option("--size", metavar="N", type=click.IntRange(1), help="The most rules.  [default: 8]")
@click.option("--horizon", metavar="N", type=click.IntRange(1), help="Cut traces to N steps.")
@click.option(
    "--top",
    metavar="K",
    type=click.IntRange(1),
    default=3,
    help="Tactics of each kind.  [default: 3]",
)
@question_options
def command(
    job: Job,
    agent: str,
    against: str | None,
    in_full: bool,
    size: int | None,
    horizon: int | None,
    top: int,
    **options: Any,
) -> None:
    """Say what an agent does: its rules, its plan, and how it differs from any baseline.

    AGENT is a file, or a quoted glob, of traces.
    """
    job.load(agent=agent, baseline=against)
    search = settings_of(**options) | {"horizon": horizon}
    own = search | {"within": None}
    baseline = " against baseline" * bool(against)
    tactics = f"{baseline} top {top}"
    if job.format == "csv":  # which holds one table
        clusters = replace(_cluster(job, search), table=None)
        job.show(
            clusters,
            job.run(f"strategies on groups{tactics}{with_options(**search, whole='true')}"),
        )
        return
    rules = job.run(f"rules on agent{with_options(**own, size=size)}")
    if in_full or job.format == "json":
        job.show(rules)
        job.show(
            job.run(f"chains on agent{baseline}{with_options(**(search if against else own))}")
        )
        job.show(_cluster(job, search))
        whole = "true" if job.format == "json" else None
        job.show(job.run(f"strategies on groups{tactics}{with_options(**search, whole=whole)}"))
        return

    from smtl.analysis.clustering.summary import ways_of_behaving
    from smtl.analysis.search.plans.discovery import plan_of
    from smtl.display.briefing import Briefing, show_briefing
    from smtl.display.views.console import console_on

    traces, seed = job.session.sets["agent"].cut(horizon or 0).traces, options["seed"] or 0
    if job.reports:
        (plan,) = job.run(f"chains on agent{with_options(**own)}").details.plans
    else:  # with no table to score
        plan = plan_of(traces, rules.details.question.atoms, seed=seed)
    found = rules.details
    ways = [] if found.leave_nothing else ways_of_behaving(traces, found.telling_roles(), seed)
    if ways and job.reports:
        _cluster(job, search)
    contrast = None
    if against or job.reports:
        tactical = job.run(f"strategies on agent{tactics}{with_options(**search)}")
        contrast = tactical.details if against else None
    briefing = Briefing(rules, plan, ways, contrast, _mean_returns(job))
    show_briefing(console_on(sys.stdout), briefing)


def _mean_returns(job: Job) -> tuple[float, float] | None:
    from smtl.analysis.clustering.summary import returns_of

    match [returns_of(each.traces) for each in map(job.session.sets.get, SIDES) if each]:
        case [ours, theirs] if ours is not None and theirs is not None:
            return float(ours.mean()), float(theirs.mean())
    return None


def _cluster(job: Job, search: dict[str, object]) -> "Result[Any]":
    """The clusters' rule will be applied to the baseline, so it may read only what both have."""
    from smtl.syntax.words import spell_name

    sets = job.session.sets
    ours, theirs = sets["agent"].traces.columns, sets.get("baseline", sets["agent"]).traces.columns
    lacking = ", ".join(spell_name(column) for column in ours if column not in theirs)
    unusable = [search["ignore"], lacking and f"{{{lacking}}}"]
    left_out = "".join(f" except {domain}" for domain in unusable if domain)
    actions = search["actions"] and f"{search['actions']}{left_out}"
    conditions = f'features("*"){left_out}' if left_out else None
    options = with_options(actions=actions, conditions=conditions, seed=search["seed"])
    return job.run(f"cluster agent as groups{options}")

"""`smtl strategies`: the main job, with no script."""

from dataclasses import replace

import click

from smtl.cli.jobs import Job, JobCommand, features, with_options
from smtl.cli.shared import (
    format_option,
    report_option,
    scheduler_option,
    threads_option,
)


@click.command("strategies", cls=JobCommand)
@click.argument("agent")
@click.option(
    "--against", metavar="BASELINE", help="Traces to compare with, such as a random agent's."
)
@click.option("--actions", metavar="GLOB", multiple=True, required=True, help="The action columns.")
@click.option("--ignore", metavar="GLOB", multiple=True, help="Columns to leave out.")
@click.option("--within", metavar="COLUMN", help="Compare only traces that agree in this column.")
@click.option("--horizon", metavar="N", type=click.IntRange(1), help="Cut traces to N steps.")
@click.option(
    "--top", metavar="K", type=click.IntRange(1), default=3, help="Rows of each kind.  [default: 3]"
)
@click.option("--seed", metavar="N", type=click.IntRange(0), help="For all that is random.")
@format_option
@report_option
@threads_option
@scheduler_option
def command(
    job: Job,
    agent: str,
    against: str | None,
    actions: tuple[str, ...],
    ignore: tuple[str, ...],
    within: str | None,
    horizon: int | None,
    top: int,
    seed: int | None,
) -> None:
    """Find an agent's strategies in a file, or a quoted glob, of traces.

    With no baseline, the agent is compared with its own traces, their actions shifted in time.
    """
    from smtl.syntax.words import quote, spell_name

    job.load(agent=agent, baseline=against)
    # The clusters' rule will be applied to the baseline, so it may read only what both have.
    sets = job.session.sets
    ours, theirs = sets["agent"].traces.columns, sets.get("baseline", sets["agent"]).traces.columns
    lacking = ", ".join(spell_name(column) for column in ours if column not in theirs)
    left_out = f" except {features(ignore)}" if ignore else ""
    unusable = left_out + (f" except {{{lacking}}}" if lacking else "")
    conditions = f'features("*") except actions{unusable}' if unusable else None
    job.run(f"let actions = {features(actions)}{left_out}")
    clustering = with_options(actions="actions", conditions=conditions, seed=seed)
    clusters = job.run(f"cluster agent as groups{clustering}")
    # CSV holds one table, so the clusters' own is left out of it.
    job.show(replace(clusters, table=None) if job.format == "csv" else clusters)
    search = with_options(
        actions="actions",
        ignore=features(ignore),
        within=within and quote(within),
        horizon=horizon,
        seed=seed,
        whole=None if job.format == "table" else "true",
    )
    baseline = " against baseline" if against else ""
    job.show(job.run(f"strategies on groups{baseline} top {top}{search}"))

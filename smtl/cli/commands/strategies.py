"""`smtl strategies`: the main job, with no script."""

from dataclasses import replace
from pathlib import Path

import click

from smtl.cli.shared import (
    format_option,
    report_option,
    scheduler_option,
    show_all,
    show_session,
    threads_option,
)


@click.command("strategies")
@click.argument("agent")
@click.option(
    "--against", metavar="BASELINE", help="Traces to compare with, such as a random agent's."
)
@click.option("--actions", metavar="GLOB", multiple=True, required=True, help="The action columns.")
@click.option("--ignore", metavar="GLOB", multiple=True, help="Columns to leave out.")
@click.option("--trace", metavar="COLUMN", help="The column of trace ids, if it has no usual name.")
@click.option("--step", metavar="COLUMN", help="The column of step numbers, likewise.")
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
    agent: str,
    against: str | None,
    actions: tuple[str, ...],
    ignore: tuple[str, ...],
    trace: str | None,
    step: str | None,
    within: str | None,
    horizon: int | None,
    top: int,
    seed: int | None,
    format: str,
    report: Path | None,
) -> None:
    """Find an agent's strategies in a file, or a quoted glob, of traces.

    With no baseline, the agent is compared with its own traces, their actions shifted in time.
    """
    from smtl.feedback import Listener, listening
    from smtl.statements.framework.session import Session
    from smtl.syntax.words import quote, spell_name

    def features(globs: tuple[str, ...]) -> str:
        return f"features({', '.join(map(quote, globs))})"

    def settings(**values: object) -> str:
        given = [f"{name} = {value}" for name, value in values.items() if value is not None]
        return f" with {', '.join(given)}" if given else ""

    def prepare(*statements: str) -> None:
        # CSV holds one table, so the clusters' own is left out of it.
        results = session.execute("\n".join(statements), name)
        show_all((replace(r, table=None) if format == "csv" else r for r in results), format)

    click.get_current_context().with_resource(listening(Listener()))  # so no notice comes twice
    session, name = Session(), "<smtl strategies>"
    loading = settings(trace=trace and quote(trace), step=step and quote(step))
    sources = {"agent": agent, "baseline": against} if against else {"agent": agent}
    prepare(*(f"load {quote(path)} as {set_}{loading};" for set_, path in sources.items()))
    # The clusters' rule will be applied to the baseline, so it may read only what both have.
    ours, theirs = (session.sets[set_].traces.columns for set_ in ("agent", [*sources][-1]))
    lacking = ", ".join(spell_name(column) for column in ours if column not in theirs)
    left_out = f" except {features(ignore)}" if ignore else ""
    unusable = left_out + (f" except {{{lacking}}}" if lacking else "")
    conditions = f'features("*") except actions{unusable}' if unusable else None
    prepare(
        f"let actions = {features(actions)}{left_out};",
        f"cluster agent as groups{settings(actions='actions', conditions=conditions, seed=seed)};",
    )
    search = settings(
        actions="actions",
        ignore=features(ignore) if ignore else None,
        within=within and quote(within),
        horizon=horizon,
        seed=seed,
        whole=None if format == "table" else "true",
    )
    baseline = " against baseline" if against else ""
    show_session(
        session, f"strategies on groups{baseline} top {top}{search};", format, report, name
    )

"""`smtl demo`."""

import shlex
import sys
from importlib.resources import files
from pathlib import Path

import click

from smtl.cli.shared import check_report, format_option, report_option, show_all, threads_option

_EPISODES = 1000
_PICTURES = "occupancy on expert;\noccupancy on random;\n"
# What the simulation's expert is, and what its log leaves out. None of this is a finding.
_TRUTH = """\
The expert was written with six rules, of which it follows the first that applies:
  1  the middle lane is open and the centre has no guard: hit the centre
  2  it has aircraft: air strike
  3  it is stronger than a Starport's guard: attack the Starport, which wins it aircraft
  4  a path is clear and it is stronger than the centre's guard: attack the centre
  5  it is stronger than another building's guard: attack that building
  6  otherwise: wait
The logged features can show rules 1 and 2, and the plan can show where rule 3 leads. They do not
say who is stronger, or which side lane is open. So no list can state rules 3 to 6: it can only go
by what comes with them, such as a fight under way or the time that has passed.
"""


@click.command("demo")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Other scenarios.")
@format_option
@report_option
@threads_option
def command(seed: int, format: str, report: Path | None) -> None:
    """Recover a scripted agent's rules, in a built-in simulation of combat."""
    from smtl.display.briefing import Briefing, show_briefing
    from smtl.display.progress import TerminalListener
    from smtl.display.views.console import console_on
    from smtl.feedback import listening, notice
    from smtl.statements.framework.session import Session
    from smtl.syntax.words import quote
    from smtl_extractors.sc2.simulation import simulate

    if report:
        check_report(report)
    script = files("smtl_extractors.sc2").joinpath("demo.smtl")
    with listening(TerminalListener()):
        notice(
            f"A scripted expert and a random agent each play {_EPISODES:,} episodes of a simulated "
            "battle for a command centre. The analysis sees their traces, and none of the rules."
        )
        config = "experiment" if report else "paper"  # only pictures need the units' positions
        sets = {name: simulate(name, _EPISODES, seed, config) for name in ("expert", "random")}
        session = Session(**sets)
        results = session.execute(script.read_text("utf-8"), script.name)
        rules, chains = (result for result in results if result.table is not None)
    if format == "table":
        show_briefing(console_on(sys.stdout), Briefing(rules, chains.details.plans[0]))  # type: ignore[attr-defined, arg-type]
        click.echo(f"\n{_TRUTH}", nl=False)
    else:
        show_all([rules, chains], format)
    if report:
        session.command_line = shlex.join(["smtl", *sys.argv[1:]])
        list(session.execute(_PICTURES))
        show_all(session.execute(f"report into {quote(str(report))}"), format)

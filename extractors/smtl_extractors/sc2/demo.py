"""`smtl demo`."""

from importlib.resources import files
from pathlib import Path

import click

from smtl.cli.shared import check_report, format_option, report_option, show_session, threads_option

_EPISODES = 1000
_PICTURES = "occupancy on groups;\noccupancy on random;\n"


@click.command("demo")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Other scenarios.")
@format_option
@report_option
@threads_option
def command(seed: int, format: str, report: Path | None) -> None:
    """Recover a scripted agent's rules, in a built-in simulation of combat."""
    from smtl.display.progress import TerminalListener
    from smtl.feedback import listening, notice
    from smtl.statements.framework.session import Session
    from smtl_extractors.sc2.simulation import simulate

    if report:
        check_report(report)
    with listening(TerminalListener()):
        notice(
            f"A scripted expert and a random agent each play {_EPISODES:,} episodes of a simulated "
            "battle for a command centre. The analysis sees their traces, and none of the rules."
        )
        config = "experiment" if report else "paper"  # only pictures need the units' positions
        sets = {name: simulate(name, _EPISODES, seed, config) for name in ("expert", "random")}
    script = files("smtl_extractors.sc2").joinpath("demo.smtl")
    text = script.read_text("utf-8") + _PICTURES * bool(report)
    show_session(Session(**sets), text, format, report, script.name)

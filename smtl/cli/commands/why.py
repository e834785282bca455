"""`smtl why`: what comes before a failure."""

from typing import Any

import click

from smtl.cli.jobs import Job, JobCommand, with_options
from smtl.cli.questions import question_options, settings_of


@click.command("why", cls=JobCommand)
@click.argument("file")
@click.argument("formula")
@question_options
def command(job: Job, file: str, formula: str, **options: Any) -> None:
    """Find what comes before a failure, in a file or a quoted glob of traces.

    FORMULA holds in the traces that fail, as "F crashed" or "sum(reward) < 0" may.
    """
    from smtl.syntax.parser import parse

    failure = parse(formula)  # so that the text is one formula, and no more of a script
    job.load(agent=file)
    job.show(job.run(f"why {failure} on agent{with_options(**settings_of(**options))}"))

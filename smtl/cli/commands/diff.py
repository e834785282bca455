"""`smtl diff`: what changed between two agents."""

from typing import Any

import click

from smtl.cli.jobs import Job, JobCommand, with_options
from smtl.cli.questions import question_options, settings_of


@click.command("diff", cls=JobCommand)
@click.argument("old")
@click.argument("new")
@question_options
def command(job: Job, old: str, new: str, **options: Any) -> None:
    """Find the situations in which two agents act differently.

    OLD and NEW are files, or quoted globs, of their traces.
    """
    job.load(old=old, new=new)
    job.show(job.run(f"diff new against old{with_options(**settings_of(**options))}"))

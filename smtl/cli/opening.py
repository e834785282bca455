"""`smtl` and `smtl FILE…`: the prompt, or with piped input the statements in it."""

import contextvars
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from smtl.cli.jobs import Job, JobCommand
from smtl.cli.shared import format_option, scheduler_option, show_all, threads_option

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session

MOST_FILES = 8


@click.command(cls=JobCommand)
@click.argument("files", nargs=-1, metavar="FILE...")
@format_option
@threads_option
@scheduler_option
def with_files(job: Job, files: tuple[str, ...]) -> None:
    """Load each file of traces under its own name, or run it if it is a script, and then prompt."""
    if len(files) > MOST_FILES:
        raise click.UsageError('to read many files as one set, quote the glob: smtl "runs/*.csv"')
    for file in files:
        if file.endswith(".smtl"):
            show_all(job.session.execute_file(Path(file)), job.format)
        else:
            job.load(**{_name_for(file, job.session): file})
    job.session.command_line = ""  # what follows is typed, so the report's script says it all
    # A context of its own, in which each input may give a notice again.
    contextvars.Context().run(converse, job.format, job.session)


def converse(format: str, session: "Session | None" = None) -> None:
    """Starts the prompt on a terminal, and else runs the statements on standard input."""
    if sys.stdin.isatty():
        from smtl.cli.repl.loop import Repl

        Repl(format, session).run()
        return
    from smtl.cli.editing.scripts import STDIN, text_of
    from smtl.statements.framework.session import Session

    show_all((session or Session()).execute(*text_of(STDIN)), format)


def _name_for(file: str, session: "Session") -> str:
    """A plain word from the name of the file, or else of its folder."""
    from smtl.syntax.words import spell_name

    path = Path(file)
    words = (
        re.sub(r"\W+", "_", part).strip("_") for part in (path.name.split(".")[0], path.parent.name)
    )
    base = next((word for word in words if spell_name(word) == word != "rest"), "traces")
    names = (base, *(f"{base}_{count}" for count in range(2, len(session.sets) + 2)))
    return next(name for name in names if name not in session.sets)

"""`smtl run`."""

from pathlib import Path

import click

from smtl.cli.shared import (
    format_option,
    scheduler_option,
    show_all,
    threads_option,
)


@click.command("run")
@click.argument("file", required=False, type=Path)
@click.option("-c", "text", metavar="TEXT", help="Run these statements in place of a file.")
@format_option
@threads_option
@scheduler_option
def command(file: Path | None, text: str | None, format: str) -> None:
    """Run a .smtl script."""
    from smtl.statements.framework.session import Session

    if (file is None) == (text is None):
        raise click.UsageError("give either a FILE or -c TEXT")
    session = Session()
    show_all(
        session.execute_file(file) if file else session.execute(text or "", "<command>"), format
    )

"""`smtl run`."""

from pathlib import Path

import click

from smtl.cli.shared import (
    format_option,
    run_statements,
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
    if text is not None and file is None:
        run_statements(text, "<command>", format)
    elif file is not None and text is None:
        from smtl.statements.framework.session import Session

        show_all(Session().execute_file(file), format)
    else:
        raise click.UsageError("give either a FILE or -c TEXT")

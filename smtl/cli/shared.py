"""Options and plumbing that several commands have. Importing this loads nothing heavy."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from smtl.display.result import Result
    from smtl.syntax.errors import Error


def _cap_threads(context: click.Context, parameter: click.Parameter, count: int | None) -> None:
    if count is not None:
        os.environ["SMTL_THREADS"] = str(count)
    if (cap := os.environ.get("SMTL_THREADS", "")).isdecimal() and int(cap):
        for library in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            os.environ[library] = cap


def _use_scheduler(context: click.Context, parameter: click.Parameter, address: str | None) -> None:
    if address is not None:
        os.environ["SMTL_SCHEDULER"] = address


def _inherit(context: click.Context, parameter: click.Parameter, format: str | None) -> str:
    return format or (context.parent.params["format"] if context.parent else "table")


threads_option = click.option(
    "--threads",
    type=click.IntRange(1),
    metavar="N",
    callback=_cap_threads,
    expose_value=False,
    help="Use at most N threads.",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    callback=_use_scheduler,
    expose_value=False,
    help="Search Parquet files on this Dask cluster.",
)
format_option = click.option(
    "--format",
    type=click.Choice(["table", "csv", "json"]),
    callback=_inherit,
    help="How results are printed.  [default: table]",
)
report_option = click.option(
    "--report",
    type=Path,
    metavar="FILE",
    help="Also write the results to this .html file, as one page.",
)


def show_all(results: Iterable["Result"], format: str) -> None:
    """Prints each result as it comes, with notices and progress on standard error."""
    from smtl.display.progress import TerminalListener
    from smtl.display.terminal import show
    from smtl.feedback import listening, was_said

    with listening(TerminalListener()):
        for result in results:
            notes = tuple(note for note in result.notes if not was_said(note))
            show(replace(result, notes=notes), format)


def show_failure(error: "Error") -> None:
    """Prints an error or a failed assertion, after whatever output came before it."""
    from smtl.display.progress import fitted
    from smtl.statements.framework.failure import AssertionFailed

    sys.stdout.flush()
    first, *others = f"error: {error}".split("\n")
    lines = [fitted(line) if line.startswith("  hint:") else line for line in others]
    cause = fitted(first).replace("error:", click.style("error:", "red", bold=True), 1)
    click.echo("\n".join([cause, *lines]), err=True)
    if isinstance(error, AssertionFailed):
        from smtl.display.terminal import show_for_people

        print(file=sys.stderr)
        for result in error.evidence:
            show_for_people(result, sys.stderr)


def check_report(report: Path) -> None:
    """Refuses, before any long work, a report that could not be written."""
    from smtl.display.files import check_folder
    from smtl.syntax.errors import Error

    if report.suffix.lower() != ".html":
        raise Error(f"`report` cannot write {report.name}", hint="end it in .html")
    check_folder(report)

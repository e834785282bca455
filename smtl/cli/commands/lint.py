"""`smtl lint`."""

import sys
from collections import Counter
from pathlib import Path

import click


@click.command("lint")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=Path)
@click.option(
    "--set",
    "sets",
    metavar="NAME",
    multiple=True,
    help="A trace set that the script is given, as by Session(NAME=…).",
)
@click.option("--strict", is_flag=True, help="Exit with 1 if there is a warning.")
def command(paths: tuple[Path, ...], sets: tuple[str, ...], strict: bool) -> None:
    """List the faults of scripts, without loading any traces.

    A folder stands for the .smtl files under it, and - for standard input.
    """
    from smtl.cli.editing.linting import analyse
    from smtl.cli.editing.scripts import scripts_in, text_of
    from smtl.feedback import counted
    from smtl.semantics.binder import Diagnostic
    from smtl.syntax import Error

    counts, files = Counter[str](), scripts_in(paths)
    for path in files:
        try:
            findings = analyse(*text_of(path), folder=path.parent, sets=sets).findings
        except Error as error:
            findings = [Diagnostic("error", error)]
        for finding in findings:
            print(f"{finding.severity}: {finding.error}\n")
        counts.update(finding.severity for finding in findings)
    tally = f"{counted(counts['error'], 'error')} and {counted(counts['warning'], 'warning')}"
    print(f"{tally} in {counted(len(files), 'file')}")
    sys.exit(2 if counts["error"] else int(strict and counts["warning"] > 0))

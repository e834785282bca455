"""`smtl extract sc2`. Importing this loads nothing heavy."""

import os
from pathlib import Path

import click

from smtl.cli.shared import threads_option

_FORMATS = (".parquet", ".csv")


@click.command("sc2")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option("-o", "--output", metavar="FILE", required=True, type=Path, help=".parquet or .csv.")
@click.option(
    "--config",
    metavar="FILE",
    default="ladder",
    show_default=True,
    help="The groups and features: a .toml or .json file, `ladder` or `paper`.",
)
@click.option("--game", is_flag=True, help="Step replays through an installed StarCraft II.")
@threads_option
def command(paths: tuple[Path, ...], output: Path, config: str, game: bool) -> None:
    """Features of StarCraft II replays or recorded observations, a trace for each player."""
    from smtl.display.files import TABLE_FORMATS, replacing
    from smtl.display.progress import TerminalListener
    from smtl.feedback import counted, listening, notice
    from smtl.syntax.errors import Error, abridged
    from smtl_extractors.sc2.batch import extract_all, find_sources
    from smtl_extractors.sc2.config import read_config
    from smtl_extractors.sc2.extraction import approximate, stacked

    if (suffix := output.suffix.lower()) not in _FORMATS:
        raise Error(f"cannot write {output.name}", hint=f"end it in {' or '.join(_FORMATS)}")
    # The file is opened first, so that a place which cannot be written wastes no work.
    with listening(TerminalListener()), replacing(output) as draft:
        settings, sources = read_config(config), find_sources(paths)
        outcomes = list(zip(sources, extract_all(sources, settings, game), strict=True))
        failures = [(source, why) for source, why in outcomes if isinstance(why, Error)]
        tables = [table for _, found in outcomes if isinstance(found, list) for table in found]
        reasons = "; ".join(f"{source.name}: {why.message}" for source, why in failures)
        hint = failures[0][1].hint if failures else None
        if not tables:
            raise Error(f"nothing could be read: {reasons}", hint=hint)
        table = stacked(tables)
        draft.write_bytes(TABLE_FORMATS[suffix](table))
    with listening(TerminalListener()):  # once the file is in place, as printing can fail
        notice(f"{output}: {counted(len(tables), 'trace')}, {counted(len(table), 'step')}")
        from_events = not game and any(os.path.isfile(s.path) for s in sources)  # noqa: PTH113
        if from_events and (kinds := approximate(settings)):
            notice(
                "a replay's events rarely say where units are, and hold commands in place of "
                f"orders, so these features are approximate: {abridged(kinds, 20)}"
            )
    if failures:
        raise Error(f"{output} leaves out {counted(len(failures), 'source')}: {reasons}", hint=hint)

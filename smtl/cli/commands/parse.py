"""`smtl parse`."""

from pathlib import Path

import click

# Spelled out, so that `--help` needs no parser.
TARGETS = ["json", "smtl", "english", "rtamt", "reelay", "spot", "mltl", "r2u2", "latex"]
SOURCES = ["smtl", "json", "rtamt", "spot"]


@click.command("parse")
@click.argument("given", metavar="[TEXT | FILE]", default="-")
@click.option("--to", "target", type=click.Choice(TARGETS), default="json", show_default=True)
@click.option("--from", "source", type=click.Choice(SOURCES), default="smtl", show_default=True)
@click.option("--using", type=Path, metavar="FILE", help="Expand the definitions of this script.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of a tree, and nothing else.")
def command(given: str, target: str, source: str, using: Path | None, schema: bool) -> None:
    """Print a formula or script as a tree, or for another tool.

    With no TEXT or FILE this reads standard input.
    """
    import json

    from smtl.cli.editing.translation import translated
    from smtl.syntax import json_schema

    print(
        json.dumps(json_schema(), indent=2) if schema else translated(given, source, target, using)
    )

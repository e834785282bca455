"""`smtl extract`."""

import click

from smtl.cli.plugins import PluginGroup


@click.command("extract", cls=PluginGroup, entry_group="smtl.extractors")
def command() -> None:
    """Turn recordings into a table of traces."""

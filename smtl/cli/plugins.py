"""Commands that other packages add."""

from typing import Any

import click


class PluginGroup(click.Group):
    """A group whose commands are the entry points of `entry_group`."""

    def __init__(self, *arguments: Any, entry_group: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._entry_group = entry_group

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._points().names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((point.load() for point in self._points().select(name=cmd_name)), None)

    def _points(self) -> Any:
        from importlib.metadata import entry_points  # slow to import, and most commands need none

        return entry_points(group=self._entry_group)

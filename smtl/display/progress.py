"""Notices and progress bars on standard error."""

import shutil
import sys
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from smtl.feedback import Advance, Listener

PATIENCE = 0.3  # seconds of work before a bar appears


class TerminalListener(Listener):
    """Shows what the layers below report while a statement runs."""

    def __init__(self) -> None:
        self._busy = False

    def notice(self, text: str) -> None:
        print(fitted(f"note: {text}"), file=sys.stderr)

    @contextmanager
    def progress(self, label: str, total: float | None) -> Iterator[Advance]:
        if self._busy or not sys.stderr.isatty():
            yield lambda amount: None
            return
        bar = _bar()
        task = bar.add_task(label, total=total)
        timer = threading.Timer(PATIENCE, bar.start)
        self._busy = True
        try:
            timer.start()
            yield lambda amount: bar.advance(task, amount)
        finally:
            timer.cancel()
            timer.join()
            bar.stop()
            self._busy = False


def fitted(line: str) -> str:
    """On a terminal, a line for standard error is broken between words."""
    if not sys.stderr.isatty():
        return line
    width = shutil.get_terminal_size().columns
    return textwrap.fill(line, width, subsequent_indent="    ", break_on_hyphens=False)


def _bar() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    )

"""Reads, runs and prints, until the user leaves."""

import os
import re
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import TYPE_CHECKING

from smtl import __version__
from smtl.cli.repl import entries
from smtl.cli.repl.background import WarmUp, interrupt_outside_imports, let_interrupts_end_waits
from smtl.cli.repl.prompt import line_editor, size_of
from smtl.cli.shared import show_all, show_failure
from smtl.display.progress import TerminalListener
from smtl.feedback import counted
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.traversal import walk
from smtl.syntax.words import QUOTED, spell_name, unquote

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session

SLOW = 2.0  # seconds, past which the time is shown unasked


class Repl:
    """The interactive prompt, with the session that it runs statements in."""

    def __init__(self, format: str, session: "Session | None" = None) -> None:
        self.format = format
        self._session = session
        self._lock = threading.Lock()
        self._warm_up = WarmUp()
        self._is_timing = False
        self._saved: set[Path] = set()

    @property
    def session(self) -> "Session":
        """Made on first use, since its libraries load behind the first prompt."""
        self._warm_up.wait_for_imports()
        from smtl.statements.framework.session import Session

        with self._lock:  # completion asks from a thread of its own
            self._session = self._session or Session()
            return self._session

    def run(self) -> None:
        print(f"smtl {__version__}. Type help for help, and Ctrl-D to leave.", file=sys.stderr)
        signal.signal(signal.SIGINT, interrupt_outside_imports)
        editor = line_editor(self._session_if_ready, self._status)
        editor.app.after_render += lambda _: self._warm_up.start()
        while True:
            try:
                entry = entries.entry_of(editor.prompt(handle_sigint=False))
                if entry == entries.PromptCommand("exit", ""):
                    break
                self._attempt(entry)
            except KeyboardInterrupt:
                continue
            except EOFError:
                break
        if self._warm_up.is_running:  # the compiler does not survive the interpreter's clean-up
            sys.stdout.flush()
            os._exit(0)

    def _session_if_ready(self) -> "Session | None":
        return self.session if self._warm_up.imported.is_set() else self._session

    def _status(self) -> str:
        sets = self._session.sets if self._session else {}
        sizes = (f"{name}: {size_of(each)}" for name, each in reversed(sets.items()))
        return "  │  ".join(sizes) or 'No traces yet: load "FILE" as NAME'

    def _attempt(self, entry: entries.Entry) -> None:
        started = time.perf_counter()
        try:
            self._enter(entry)
        except Error as error:
            show_failure(error)
        except KeyboardInterrupt:
            print("\rInterrupted. Everything defined is kept.", file=sys.stderr)
        except BrokenPipeError:
            raise
        except BaseException:  # which a panic in polars is
            traceback.print_exc()
            print("This is a fault in smtl. Everything defined is kept.", file=sys.stderr)
        elapsed = time.perf_counter() - started
        if (self._is_timing or elapsed > SLOW) and not isinstance(entry, entries.PromptCommand):
            print(f"Time: {elapsed:.3f} s", file=sys.stderr)

    def _enter(self, entry: entries.Entry) -> None:
        if isinstance(entry, Error):
            raise entry
        session = self.session
        match entry:
            case entries.PromptCommand(word, argument):
                self._command(word, argument)
            case str(text):
                self._run(text)
            case n.Name(name) if name in session.sets:
                self._run(f"describe {entry}")
            case _:
                self._run(f"check {entry} on {spell_name(self._latest_set())}")

    def _run(self, text: str) -> None:
        let_interrupts_end_waits()
        while self._warm_up.is_running and self._warm_up.notices:
            TerminalListener().notice(self._warm_up.notices.pop())
        show_all(self.session.execute(text, entries.SOURCE_NAME), self.format)

    def _latest_set(self) -> str:
        for statement in reversed(self.session.history):
            command = statement.command
            for part in (getattr(command, "name", None), getattr(command, "subject", None)):
                for node in walk(part) if part else ():
                    if isinstance(node, n.Name) and node.name in self.session.sets:
                        return node.name
        raise Error(
            "this is no statement, and there are no traces to check it on as a formula",
            hint='start with load "FILE" as NAME, or type help',
        )

    def _command(self, word: str, argument: str) -> None:
        from smtl.cli.repl.help import help_on, listing
        from smtl.display.views.console import console_on

        console = console_on(sys.stdout)
        match word:
            case "help":
                console.print(*help_on(argument, self.session, console.width), "", sep="\n")
            case "list":
                console.print(*listing(self.session, console.width), "", sep="\n")
            case "timing":
                self._is_timing = not self._is_timing
                print(f"Timing is {'on' if self._is_timing else 'off'}.", file=sys.stderr)
            case "save":
                self._save(unquote(argument) if re.fullmatch(QUOTED, argument) else argument)

    def _save(self, written: str) -> None:
        from smtl.display.files import replacing

        if not written.endswith(".smtl"):
            raise Error("a script's name ends in .smtl", hint='write save "analysis.smtl"')
        path = self.session.target(n.Label(written))
        if os.path.lexists(path) and path not in self._saved:
            raise Error(f"{path} exists already", hint="pick another name, or delete it first")
        with replacing(path) as draft:
            draft.write_text(self.session.script(path.parent), "utf-8")
        self._saved.add(path)
        print(f"Saved {counted(len(self.session.history), 'statement')}.", file=sys.stderr)

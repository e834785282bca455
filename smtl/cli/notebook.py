"""The `%%smtl` and `%smtl` magics, which `%load_ext smtl` adds."""

import sys
from typing import Any

import polars as pl

from smtl.display.progress import TerminalListener
from smtl.feedback import listening
from smtl.semantics.binder import Binder
from smtl.statements import described
from smtl.statements.framework.failure import AssertionFailed
from smtl.statements.framework.session import Session, explained
from smtl.syntax.errors import Error
from smtl.syntax.parser import parse_script
from smtl.traces.traces import Traces

SOURCE_NAME = "<cell>"


class Magic:
    """One session serves all the cells of a notebook."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.session = Session()
        self._copies: dict[str, Any] = {}  # of the frames that were read, to notice a change

    def smtl(self, line: str, cell: str | None = None) -> pl.DataFrame | None:
        """Runs SMTL statements, in which the name of a frame of the notebook is a set of traces.

        `%%smtl [NAME]` shows each result, and puts the last table in the variable NAME.
        `%smtl STATEMENTS` returns the last table.
        """
        try:
            with listening(TerminalListener()):
                if cell is None:
                    self._take_frames(line)
                    return self.session.run(line)
                self._run_cell(line.strip(), cell)
                return None
        except Error as error:
            for result in error.evidence if isinstance(error, AssertionFailed) else ():
                self._display(result)
            # IPython shows this in place of a traceback, and still stops "Run all".
            vars(error)["_render_traceback_"] = f"error: {error}".splitlines
            raise

    # Or IPython would put Python's values in place of `{a, b}` and `$x`.
    vars(smtl)["_ipython_magic_no_var_expand"] = True

    def _run_cell(self, variable: str, text: str) -> None:
        if variable and not variable.isidentifier():
            raise Error(f"{variable} cannot name a variable", hint="statements start on line 2")
        self._take_frames(text)
        for result in self.session.execute(text, SOURCE_NAME):
            if not result.is_silent:
                self._display(result)
            if variable and result.table is not None:
                self.shell.user_ns[variable] = result.table

    def _display(self, shown: object) -> None:
        data, metadata = self.shell.display_formatter.format(shown)
        self.shell.display_pub.publish(data, metadata)

    def _take_frames(self, text: str) -> None:
        """A set that a statement named hides a frame of the same name."""
        session, named = self.session, set[str]()
        for statement in parse_script(text, SOURCE_NAME).statements:
            binder = Binder(statement, session.scope, {}, session.folder)
            described(statement.command.keyword).bound(binder)
            for node in binder.wanted:
                name, source = node.name, self.shell.user_ns.get(node.name)
                held = session.sets.get(name)
                is_ours = held is not None and held.traces is session.given.get(name)
                is_free = held is None and name not in session.scope.domains
                if name not in named and _is_source(source) and (is_free or is_ours):
                    with explained(node):
                        self._take(name, source, is_ours)
            named.update(binder.named)

    def _take(self, name: str, source: Any, is_held: bool) -> None:
        old: Any = self._copies.get(name)
        if isinstance(source, Traces):
            self.session.give(name, source)
        elif not (is_held and type(old) is type(source) and source.equals(old)):
            self.session.give(name, source)
            source = source.clone() if isinstance(source, pl.DataFrame) else source.copy()
        else:
            return
        self._copies[name] = source


def _is_source(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(value, (Traces, pl.DataFrame, *([pandas.DataFrame] if pandas else [])))


def register(shell: Any) -> None:
    """Adds the magics to an IPython shell."""
    shell.register_magic_function(Magic(shell).smtl, "line_cell", "smtl")

"""Runs statements, and remembers what they define."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from smtl.display.files import check_folder, write_result
from smtl.display.notebook import shown
from smtl.display.result import Result
from smtl.forking import refuse_if_forked
from smtl.semantics.binder import Binder, SetShape, check_set_name
from smtl.semantics.scope import Scope
from smtl.statements import described
from smtl.statements.framework.inputs import check_script, inputs_of
from smtl.statements.framework.workspace import Workspace
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.syntax.parser import parse_script, read_script
from smtl.syntax.traversal import too_deep
from smtl.traces.sets import TraceSet
from smtl.traces.sources import as_traces

_CLOSE_UPS = (s.Explain, s.ExplainRow, s.Show)  # after these, rows are still the earlier table's


class Session(Workspace):
    """Each keyword names a trace set: a `Traces`, or anything that `smtl.load` takes.

    A statement that fails changes nothing.
    """

    def __init__(self, /, **sets: Any) -> None:
        super().__init__()
        self._has_tables = False
        for name, source in sets.items():
            self.give(name, source)

    def give(self, name: str, source: Any) -> None:
        """Names a set of traces from Python."""
        check_set_name(n.Name(name))
        traces = as_traces(source)
        self.name_set(n.Name(name), TraceSet(traces))
        self.given[name] = traces

    def run(self, text: str) -> pl.DataFrame | None:
        """Runs statements, and returns the last one's table."""
        table = None
        for result in self.execute(text):
            table = result.table
        return table

    def execute(self, text: str, name: str = "<input>") -> Iterator[Result]:
        """Yields each statement's result as it finishes.

        Nothing runs if the syntax or an option is wrong, or if `into` would overwrite an input.
        """
        statements = parse_script(text, name).statements
        check_script(statements, self.folder if self.may_use_files else None)
        yield from map(self.perform, statements)

    def execute_file(self, path: Path) -> Iterator[Result]:
        """As `execute`, for a script whose paths start at its own folder."""
        text, outer = read_script(path), self.folder
        self.protect(path)
        self.folder = path.parent
        try:
            yield from self.execute(text, str(path))
        finally:
            self.folder = outer

    def perform(self, statement: s.Statement) -> Result:
        """Binds and runs one statement that is parsed already."""
        refuse_if_forked()
        with explained(statement):
            for path in inputs_of(statement):
                self.path(path)
            return self._perform(statement)

    def _perform(self, statement: s.Statement) -> Result:
        description = described(statement.command.keyword)
        shapes = {name: _shape_of(each) for name, each in self.sets.items()}
        binder = Binder(statement, self.scope, shapes, self.folder, follows_table=self._has_tables)
        options = description.bound(binder)
        if errors := [found.error for found in binder.diagnostics if found.severity == "error"]:
            raise errors[0]
        target = None
        if statement.into:
            with explained(statement.into):
                check_folder(target := self.target(statement.into))
        sets, scope, self.running = self.sets, self.scope, statement
        # A definition cannot fail halfway, and a copy for each of thousands would add up.
        if not isinstance(statement.command, s.DEFINITIONS):
            sets, scope = dict(sets), Scope(dict(scope.formulas), dict(scope.domains))
        try:
            result = description.run(statement.command, options, self)
            result = shown(result, statement, description.display)
            if target:
                write_result(result, target)
        except BaseException:
            self.sets, self.scope = sets, scope
            raise
        self.scope.add(*binder.defined)
        self.protect(*binder.imported)
        self._has_tables |= result.table is not None
        if result.table is not None and not isinstance(statement.command, _CLOSE_UPS):
            self.last_table = result, sets, scope
        self.history.append(statement)
        self.results.append(result)
        return result


@contextmanager
def explained(node: n.Node) -> Iterator[None]:
    """Gives a place to failures that have none."""
    try:
        yield
    except Error as error:
        error.at(node.span)
        raise
    except RecursionError:
        raise too_deep().at(node.span) from None
    except MemoryError:
        raise Error(
            "there is not enough memory for this", node.span, "try a sample(SET, n)"
        ) from None


def _shape_of(found: TraceSet) -> SetShape:
    source = found.traces.lineage[0]
    return SetShape(source, found.keys is not None, found.rest is not None)

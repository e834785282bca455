"""What a running statement sees: the names so far, and the files that it may touch."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from smtl.display.result import Result
from smtl.semantics.options import CUTS
from smtl.semantics.scope import Scope
from smtl.statements.framework.scripts import rewritten
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.errors import Error
from smtl.syntax.source import Span

if TYPE_CHECKING:
    from smtl.semantics.reading import Reading
    from smtl.traces.sets import TraceSet
    from smtl.traces.traces import Traces


class Workspace:
    """The state of a session. The engine is imported only when a method needs it."""

    def __init__(self) -> None:
        self.scope = Scope()
        self.sets: dict[str, TraceSet] = {}
        self.given: dict[str, Traces] = {}  # the sets that no statement loaded
        self.history: list[s.Statement] = []
        self.results: list[Result] = []
        # For `explain ROW`: a result, and the names as they were when its statement ran.
        self.last_table: tuple[Result, dict[str, TraceSet], Scope] | None = None
        self.running = s.Statement(s.Report())
        self.folder = Path()  # where the paths of the running script start
        self.may_use_files = True
        self.command_line = ""  # for the report, where a command wrote the statements
        self._folders: dict[Span | None, Path] = {}  # where each path that was written starts
        self._inputs: set[object] = set()

    def traces(self, written: n.Node) -> "TraceSet":
        """The set that a bound expression stands for. It is never empty."""
        from smtl.statements.framework.sets import set_of

        return set_of(written, self.sets, self.scope)

    def baseline(self, written: n.Node, subject: "TraceSet") -> "TraceSet":
        """As `traces`, where `rest` may stand. For the other groups this is `subject` itself."""
        from smtl.statements.framework.sets import baseline_of

        return baseline_of(written, subject, self.sets, self.scope)

    def reading(self, *sets: "TraceSet | None", cuts: int = CUTS.default) -> "Reading":
        """Reads formulas and domains against the columns that these sets share."""
        from smtl.semantics.reading import Reading

        distinct = dict.fromkeys(each for each in sets if each)
        return Reading(self.scope, *(each.traces for each in distinct), cuts=cuts)

    def name_set(self, name: n.Name, traces: "TraceSet") -> None:
        """Gives a set its name, in place of any set or domain that had it."""
        self.protect(*traces.traces.files)
        self.scope.domains.pop(name.name, None)
        self.sets[name.name] = traces

    def script(self, folder: Path | None = None) -> str:
        """The statements that have run, with their paths made to start at `folder`, if given."""
        starts = self._folders if folder else {}
        return "".join(rewritten(each, starts, folder or Path()) for each in self.history)

    def path(self, written: n.Label) -> Path:
        """Every path that a statement names is resolved here, before it is used."""
        if not self.may_use_files:
            raise Error("this session may not read or write files", written.span)
        self._folders[written.span] = self.folder
        return self.folder / os.path.expanduser(written.text)  # noqa: PTH111 (Path may raise)

    def protect(self, *files: Path) -> None:
        """Marks files as input, which `into` then never overwrites."""
        self._inputs.update(*map(identities, files))

    def target(self, written: n.Label) -> Path:
        """A path that may be written."""
        path = self.path(written)
        if identities(path) & self._inputs:
            raise Error(f"{path} is input to this script", written.span, "write to another file")
        return path


def identities(path: Path) -> set[object]:
    """The inode is the same through hard links and letter case; the name outlasts a new save."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return {(status.st_dev, status.st_ino), path.resolve()}
    return set()

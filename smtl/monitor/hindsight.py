"""Takes rows whose empty cells are of a sort that no row has shown yet.

In `G(tool != prev(tool))` a None is no label if `tool` holds labels, and a gap if it holds numbers.
Until a row shows which, the rows are kept, and only what both readings agree on is told. Then they
are read again. Those rows are always a trace's first.
"""

from math import nan

from smtl.monitor.rows import Row
from smtl.monitor.runner import Backlog, Progress, Runner, agreed, is_same
from smtl.monitor.states import Told
from smtl.syntax.kinds import Kind


class HindsightRunner(Runner):
    """By itself it reads such cells as numbers. `_rival` reads them as labels."""

    def restore(self, progress: Progress) -> None:
        """Takes up a trace from there."""
        self._rival: Runner | None = None
        self._rival_news: Told = {}
        super().restore(progress)

    def read(self, row: Row) -> Told:
        """What the row settles, whatever the unshown columns turn out to hold."""
        if self.progress.backlog is None and self.saved().now >= 0:
            return super().read(row)
        before, news = self.reader.unshown(), super().read(row)
        unshown, backlog = self.reader.unshown(), self.progress.backlog
        if backlog is None and not unshown:
            return news
        backlog = backlog or Backlog()
        clock = self.progress.clock
        backlog.rows.append(self.reader.needed_of(row, clock.name if clock else None))
        if unshown != before and len(backlog.rows) > 1:
            backlog.untold, news = {}, self._read_again(backlog.rows)
        backlog.untold |= {
            key: x for key, x in news.items() if not is_same(x, backlog.told.get(key, nan))
        }
        self.keep(backlog if unshown else None)
        return self._agreed(backlog) if unshown and backlog.untold else dict(backlog.untold)

    def finish(self) -> Told:
        """A column that never showed its sort is taken for numbers."""
        backlog = self.progress.backlog
        self.keep(None)
        return (backlog.untold if backlog else {}) | super().finish()

    def _read_again(self, rows: list[Row]) -> Told:
        self.start_over(self.reader.kinds, self.progress.clock)
        return _read_all(self, rows)

    def _agreed(self, backlog: Backlog) -> Told:
        if self._rival is None:
            self._rival = Runner(self.task, self.read)
            labels = dict.fromkeys(self.reader.unshown(), Kind.LABEL)
            self._rival.start_over(self.reader.kinds | labels, self.progress.clock)
        self._rival_news |= _read_all(self._rival, backlog.rows[self._rival.saved().now + 1 :])
        news = agreed(backlog.untold, self._rival_news)
        backlog.told |= news
        return news


def _read_all(runner: Runner, rows: list[Row]) -> Told:
    return {key: x for row in rows for key, x in Runner.read(runner, row).items()}

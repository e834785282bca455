"""Notices and progress, sent to whoever is listening. The layers below `display` print nothing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from smtl.syntax.source import printable

Advance = Callable[[float], None]


class Listener:
    """Sends notices to the logger `smtl`, and shows no progress."""

    def notice(self, text: str) -> None:
        logging.getLogger("smtl").warning("%s", text)

    def progress(self, label: str, total: float | None) -> AbstractContextManager[Advance]:
        return nullcontext(lambda amount: None)


_listening: ContextVar[tuple[Listener, set[str]] | None] = ContextVar("listening", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Within this block `listener` hears of everything, and of each notice once.

    What was said in an enclosing block counts as said.
    """
    _, said = _listening.get() or (None, set())
    outer = _listening.set((listener, said))
    try:
        yield
    finally:
        _listening.reset(outer)


@contextmanager
def rewording(reword: Callable[[str], str]) -> Iterator[None]:
    """Within this block each notice passes through `reword` on its way to the listener."""
    outer, _ = _listening.get() or (Listener(), None)
    with listening(_Rewording(outer, reword)):
        yield


class _Rewording(Listener):
    def __init__(self, outer: Listener, reword: Callable[[str], str]) -> None:
        self._outer, self._reword = outer, reword

    def notice(self, text: str) -> None:
        self._outer.notice(self._reword(text))

    def progress(self, label: str, total: float | None) -> AbstractContextManager[Advance]:
        return self._outer.progress(label, total)


def notice(text: str) -> None:
    """Tells the listener something that does not stop the work. It hears each text once."""
    listener, said = _listening.get() or (Listener(), set())
    if text not in said:
        said.add(text)
        listener.notice(printable(text))


def was_said(text: str) -> bool:
    """Whether the listener has had this notice."""
    _, said = _listening.get() or (None, set())
    return text in said


def progress(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A block of long work. Any thread may call what it yields, with the amount just done."""
    listener, _ = _listening.get() or (Listener(), None)
    return listener.progress(label, total)


def counted(count: int, noun: str) -> str:
    """As in "1 trace" and "2,000 traces"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"

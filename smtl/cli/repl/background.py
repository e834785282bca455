"""Loads the heavy libraries and the kernels while the user types, and keeps Ctrl-C safe."""

import signal
import threading
from contextlib import suppress
from importlib import import_module
from types import FrameType

from smtl.feedback import Listener, listening

_MODULES = (
    "smtl.statements.framework.session",
    "smtl.analysis.checking",
    "smtl.statements.framework.comparing",
)
_EXERCISE = "check F a on t; infer F(a & X G[0,d;0.5] a) for d in {0, 1} on t against t"
_RETRY = 0.05  # seconds


class WarmUp(Listener):
    """The thread that loads them. It keeps its notices, so that none lands in the prompt."""

    def __init__(self) -> None:
        self.imported = threading.Event()
        self.notices: list[str] = []
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def wait_for_imports(self) -> None:
        """Two threads that import one package at once can each see it half made."""
        while self.is_running and not self.imported.wait(_RETRY):
            pass

    def notice(self, text: str) -> None:
        self.notices.append(text)

    def _run(self) -> None:
        # Whatever fails here fails again, and is reported, in the statement that needs it.
        with suppress(Exception), listening(self):
            try:
                for module in _MODULES:
                    import_module(module)
            finally:
                self.imported.set()
            from smtl import Session, Traces

            Session(t=Traces.from_arrays([[True, False], [False, True]], ["a"])).run(_EXERCISE)


def interrupt_outside_imports(number: int, frame: FrameType | None) -> None:
    """A handler for SIGINT. A library whose import is cut short stays broken until a restart."""
    while frame:
        if frame.f_code.co_name == "_find_and_load":
            retry = threading.Timer(_RETRY, signal.raise_signal, [number])
            retry.daemon = True
            retry.start()
            return
        frame = frame.f_back
    raise KeyboardInterrupt


def let_interrupts_end_waits() -> None:
    """polars, once imported, has the system resume a wait for a lock after Ctrl-C."""
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)

"""The line editor: keys, colours, the completion menu, the underline and the bottom bar."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.buffer import CompletionState
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout.processors import (
    HighlightMatchingBracketProcessor,
    Processor,
    Transformation,
    TransformationInput,
)
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from smtl.cli.repl.entries import fault_in, is_unfinished
from smtl.cli.repl.suggestions import suggestions
from smtl.display.lexer import SmtlLexer
from smtl.feedback import counted
from smtl.syntax.source import printable

if TYPE_CHECKING:
    from smtl.statements.framework.session import Session
    from smtl.traces.sets import TraceSet

SessionSource = Callable[[], "Session | None"]  # None while its libraries load

# The terminal's own colours, so that they suit a light background and a dark one.
_STYLE = {
    "prompt": "bold",
    "fault": "underline ansired",
    "bottom-toolbar.fault": "bg:ansired",
    "pygments.keyword": "bold ansiblue",
    "pygments.keyword.constant": "nobold ansicyan",
    "pygments.operator.word": "bold ansimagenta",
    "pygments.name.builtin": "ansicyan",
    "pygments.literal.string": "ansigreen",
    "pygments.literal.number": "ansicyan",
    "pygments.comment": "italic ansibrightblack",
}


def line_editor(session: SessionSource, status: Callable[[], str]) -> PromptSession[str]:
    """The editor that reads one entry. Its bottom bar has a fault, or else `status`."""

    def bar() -> StyleAndTextTuples:
        buffer = get_app().current_buffer
        if fault := fault_in(buffer.text, buffer.cursor_position):
            return [("class:bottom-toolbar.fault", f" {printable(fault.message)} ")]
        return [("", f" {printable(status())}")]

    return PromptSession(
        [("class:prompt", "smtl> ")],
        multiline=True,
        prompt_continuation="   .. ",
        lexer=PygmentsLexer(SmtlLexer, sync_from_start=True),
        style=Style.from_dict(_STYLE),
        include_default_pygments_style=False,
        completer=_Completer(session),
        complete_in_thread=True,
        reserve_space_for_menu=6,
        history=_history(),
        auto_suggest=AutoSuggestFromHistory(),
        input_processors=[HighlightMatchingBracketProcessor(), _Underline()],
        bottom_toolbar=bar,
        key_bindings=_keys(),
        enable_open_in_editor=True,
        tempfile_suffix=".smtl",
        enable_suspend=True,
    )


def size_of(traces: "TraceSet") -> str:
    """As in "300 traces in 2 groups"."""
    groups = f" in {counted(len(traces.keys), 'group')}" if traces.keys else ""
    return counted(len(traces.traces), "trace") + groups


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus("DEFAULT_BUFFER"))
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_unfinished(buffer.text):
            buffer.newline()
        else:
            buffer.validate_and_handle()

    @keys.add("tab", filter=has_focus("DEFAULT_BUFFER"))
    def complete(event: KeyPressEvent) -> None:
        # At once: the stock key does nothing while the menu's thread is still behind the typing.
        buffer = event.current_buffer
        if not (buffer.complete_state and buffer.complete_state.current_completion):
            asked = CompleteEvent(completion_requested=True)
            found = list(buffer.completer.get_completions(buffer.document, asked))
            if len(found) == 1:
                buffer.apply_completion(found[0])
                return
            buffer.complete_state = CompletionState(buffer.document, found) if found else None
        buffer.complete_next()

    @keys.add("escape", "enter", filter=has_focus("DEFAULT_BUFFER"))
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline()

    return keys


class _Completer(Completer):
    def __init__(self, session: SessionSource) -> None:
        self._session = session

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        for found in suggestions(document.text, document.cursor_position, self._session()):
            # Unasked, the menu opens within a word, and where it tells about the data.
            is_data = found.display_meta_text in ("label", "set")
            if event.completion_requested or found.start_position or is_data:
                yield found


class _Underline(Processor):
    def apply_transformation(self, line: TransformationInput) -> Transformation:
        fault = fault_in(line.document.text, line.document.cursor_position)
        if not fault or not fault.span:
            return Transformation(line.fragments)
        start = line.document.translate_row_col_to_index(line.lineno, 0)
        marked = range(fault.span.start - start, max(fault.span.end, fault.span.start + 1) - start)
        return Transformation(
            [
                (fragment[0] + " class:fault" * (column in marked), fragment[1])
                for column, fragment in enumerate(explode_text_fragments(line.fragments))
            ]
        )


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError):  # a full disk is no reason to lose the session
            super().store_string(string)


def _history() -> History:
    try:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        file = Path(state, "smtl", "history")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        file.open("rb").close()
    except (OSError, RuntimeError):
        return InMemoryHistory()
    return _History(file)

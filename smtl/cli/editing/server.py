"""The language server: the protocol's requests, answered from a script's analysis."""

import re
from bisect import bisect_right
from functools import lru_cache
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from smtl import __version__
from smtl.cli.completion import Known, offers_at
from smtl.cli.editing.hovering import hover
from smtl.cli.editing.linting import Analysis, analyse
from smtl.semantics.binder import Diagnostic
from smtl.semantics.imports import locate
from smtl.syntax import Error, Source, Span, format_script
from smtl.syntax.nodes import Label
from smtl.syntax.recovery import pieces

# Whole texts are synchronised, as pygls would count a form feed as the end of a line in an edit.
server = LanguageServer("smtl", __version__, lsp.TextDocumentSyncKind.Full)

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
_KINDS = {
    **dict.fromkeys(["keyword", "statement", "operator"], lsp.CompletionItemKind.Keyword),
    "file": lsp.CompletionItemKind.File,
    "folder": lsp.CompletionItemKind.Folder,
    "option": lsp.CompletionItemKind.Property,
    "function": lsp.CompletionItemKind.Function,
    "template": lsp.CompletionItemKind.Function,
    "column": lsp.CompletionItemKind.Field,
    "library": lsp.CompletionItemKind.Module,
}
_START = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))

_analyses: dict[str, Analysis] = {}  # of the open documents


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams) -> None:
    """Publishes the diagnostics of a script that the editor has opened or changed."""
    _review(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def saved(params: lsp.DidSaveTextDocumentParams) -> None:
    """Checks every open script again."""
    for uri in list(_analyses):  # any of them may import what was saved
        _review(uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    """Forgets a script, and clears its diagnostics."""
    _analyses.pop(uri := params.text_document.uri, None)
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION)
def complete(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    """What may be written at the cursor, given the statements above it."""
    if (analysis := _analyses.get(uri := params.text_document.uri)) is None:
        return []
    text = _text(uri)
    cursor = _offset(text, params.position)
    *_, statement = pieces(Span(Source(text), 0, cursor))
    above = analyse(text[: statement.start], uri, _folder(uri))
    columns = [column.name for column in analysis.symbols.columns]
    word, offers = offers_at(
        text, cursor, Known(above.scope, dict.fromkeys(above.sets), columns, _folder(uri))
    )
    typed = lsp.Range(_position(text, cursor - len(word)), params.position)
    return [
        lsp.CompletionItem(
            offer.text.removesuffix("("),
            kind=_KINDS.get(offer.kind, lsp.CompletionItemKind.Variable),
            detail=offer.kind,
            documentation=offer.about or None,
            text_edit=lsp.TextEdit(typed, offer.text.removesuffix("(")),
        )
        for offer in offers
    ]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def describe(params: lsp.HoverParams) -> lsp.Hover | None:
    """The help for what the pointer rests on."""
    analysis = _analyses.get(uri := params.text_document.uri)
    if not analysis or not (found := hover(_offset(_text(uri), params.position), analysis)):
        return None
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, found[1]), _range(found[0]))


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def go_to_definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    """Where the name at the cursor is defined, or the file that an import reads."""
    analysis = _analyses.get(uri := params.text_document.uri)
    mention = analysis and analysis.symbols.at(_offset(_text(uri), params.position))
    if not mention or not (span := mention[1].span):
        return None
    if mention[1].kind == "import":
        return lsp.Location(_uri_of(locate(Label(mention[1].name), _folder(uri))), _START)
    # The source of a library has the name of its file, or else the name that it is imported by.
    is_here = span.source.name == uri
    return lsp.Location(
        uri if is_here else _uri_of(locate(Label(span.source.name), Path())), _range(span)
    )


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def reformat(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    """The edit that formats the script; none if it is formatted already, or does not parse."""
    text = _text(params.text_document.uri)
    try:
        formatted = format_script(text)
    except Error:
        return []  # the diagnostics say why
    whole = lsp.Range(_START.start, _position(text, len(text)))
    return [lsp.TextEdit(whole, formatted)] if formatted != text else []


def _review(uri: str) -> None:
    try:
        _analyses[uri] = analyse(_text(uri), uri, _folder(uri))
        findings = _analyses[uri].findings
    except Error as error:
        _analyses.pop(uri, None)
        findings = [Diagnostic("error", error)]
    diagnostics = [
        lsp.Diagnostic(
            _range(error.span) if error.span and error.span.source.name == uri else _START,
            "\n".join(filter(None, [error.message, error.hint])),
            _SEVERITIES[finding.severity],
            source="smtl",
        )
        for finding in findings
        for error in [finding.error]
    ]
    version = server.workspace.get_text_document(uri).version
    server.text_document_publish_diagnostics(
        lsp.PublishDiagnosticsParams(uri, diagnostics, version)
    )


def _text(uri: str) -> str:
    return server.workspace.get_text_document(uri).source


def _folder(uri: str) -> Path:
    return Path(server.workspace.get_text_document(uri).path).parent


def _uri_of(path: Path) -> str:
    return path.resolve().as_uri()


@lru_cache(maxsize=8)
def _line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]


def _position(text: str, offset: int) -> lsp.Position:
    """Editors count a line in the units that were agreed on, which are mostly those of UTF-16."""
    line = bisect_right(starts := _line_starts(text), offset) - 1
    units = server.workspace.position_codec.client_num_units(text[starts[line] : offset])
    return lsp.Position(line, units)


def _offset(text: str, position: lsp.Position) -> int:
    starts = _line_starts(text)
    if position.line >= len(starts):
        return len(text)
    offset, units = starts[position.line], 0
    while units < position.character and offset < len(text) and text[offset] not in "\r\n":
        units += server.workspace.position_codec.client_num_units(text[offset])
        offset += 1
    return offset


def _range(span: Span) -> lsp.Range:
    return lsp.Range(_position(span.source.text, span.start), _position(span.source.text, span.end))

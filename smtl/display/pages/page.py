"""Fills in the templates beside this file."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter

from smtl import __version__
from smtl.display import findings
from smtl.display.lexer import SmtlLexer
from smtl.display.pages.sections import sections_of
from smtl.display.result import Result
from smtl.display.sentences.figures import percent
from smtl.display.sentences.findings import CAVEATS
from smtl.display.timeline import COLORS, Cell
from smtl.feedback import counted, progress
from smtl.syntax.source import printable

_LIBRARIES = ("numpy", "numba", "polars", "scipy", "scikit-learn", "matplotlib")


@dataclass(frozen=True)
class ReportPage:
    """The `details` of a `report` statement."""

    title: str
    results: tuple[Result, ...]
    sets: tuple[tuple[str, int, int], ...]  # each a name, its traces and its steps
    script: str
    command_line: str
    seeds: tuple[str, ...]  # those that the script names


def page_of(result: Result) -> str:
    """A whole page, which needs no other file."""
    report = result.details if isinstance(result.details, ReportPage) else None
    results = report.results if report else (result,)
    sections = []
    with progress("drawing", len(results)) as advance:
        for each in results:
            sections += sections_of(each)
            advance(1)
    versions = {"smtl": __version__, "Python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}
    return _render("page.html", report=report, sections=sections, versions=versions)


def fragment_of(result: Result) -> str:
    """For a notebook's cell."""
    return _render("fragment.html", sections=sections_of(result))


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(percent=percent, counted=counted, smtl=_highlighted)
    environment.globals.update(
        caveats=CAVEATS,
        interval=findings.interval,
        rounded_outwards=findings.rounded_outwards,
        baseline_name=findings.baseline_name,
        colors={cell.name: COLORS[cell] for cell in Cell},
    )
    return environment


def _highlighted(text: str) -> Markup:
    shown = "\n".join(map(printable, text.expandtabs(4).split("\n")))
    return Markup(highlight(shown, SmtlLexer(), HtmlFormatter(nowrap=True)).rstrip("\n"))

"""Whatever a column, label or id is called, it stays text in every output."""

import csv
import io
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.display.files import write_result
from smtl.display.views.console import console_on, show_on
from smtl.syntax.source import printable
from smtl.syntax.words import quote
from tests.display.browser import Page

NAMES = [
    "<script>document.title='run'</script>",
    "[bold]",
    "$x_{ $",
    "=1+1",
    "\x1b[31mred",
    "@SUM(1)",
    "_under:smile:",
    "\\input{x}%",
]


@pytest.fixture(scope="module")
def session():
    """Each name is a column that calls for an action, which is a label, in a trace of that id."""
    rng = np.random.default_rng(0)
    due = rng.integers(len(NAMES), size=1600)
    due[::40] = np.arange(40) % len(NAMES)
    frame = pl.DataFrame({name: due == i for i, name in enumerate(NAMES)}).with_columns(
        trace=pl.Series([f"{NAMES[i // 40 % len(NAMES)]}{i // 40}" for i in range(len(due))]),
        action=pl.Series(NAMES).gather(due),
    )
    session = smtl.Session(t=frame)
    columns = [quote(name, "`") for name in NAMES]
    session.run(
        f"describe t; split t by action as groups; check {', '.join(columns)} on groups;"
        f"check {columns[0]} on t per trace; explain G({' | '.join(columns)}) on t;"
        f"strategies on t top {len(NAMES)} with conditions = {{{', '.join(columns)}}};"
        f"find true on t top 100; show t trace {quote(NAMES[0] + '0')};"
        f"measure {', '.join(columns)} on groups"
    )
    return session


def written(session, suffix, folder, keywords=None):
    for result in session.results:
        if result.table is not None and (keywords is None or result.keyword in keywords):
            write_result(result, path := folder / f"out{suffix}")
            yield path.read_text("utf-8")


def test_in_a_terminal(session, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "200")
    for result in session.results[:9]:
        show_on(console_on(screen := io.StringIO()), result)
        assert "\x1b[31m" + "red" not in screen.getvalue()
        text = re.sub(r"\x1b\[[\d;]*m", "", screen.getvalue())
        assert all(printable(name) in text.replace("\\\\", "\\") for name in NAMES), result.keyword


def test_in_a_page(session, tmp_path):
    session.run(f'report with title = {quote(NAMES[0])} into "{tmp_path.as_posix()}/r.html"')
    page = Page(tmp_path / "r.html")
    assert not page.all("script")
    assert not page.complaints
    assert all(f"it chooses {printable(name)} " in page.text for name in NAMES)
    assert "\x1b" not in page.text


def test_in_a_plot(session, tmp_path):
    pictures = list(written(session, ".svg", tmp_path, ["explain", "strategies"]))
    assert len(pictures) == 2
    for svg in pictures:
        tree = ElementTree.fromstring(svg)
        assert not tree.findall(".//{*}script")
        text = "".join(
            "".join(element.text or "" for element in tree.findall(".//{*}text")).split()
        )
        assert all(printable(name).replace(" ", "") in text.replace("\\\\", "\\") for name in NAMES)


def test_in_a_spreadsheet(session, tmp_path):
    texts = written(session, ".csv", tmp_path)
    cells = {cell for text in texts for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {"'=1+1", "'@SUM(1)"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+", "\t")) or "\x1b" in cell]


def test_in_latex(session, tmp_path):
    own = (
        r"\\(text[a-z]+\{\}|[&%$#_{}]|hline|\\\n|(begin|end)\{tabular\}(\{[lr]+\})?)|\{[\[*]\}| & "
    )
    texts = list(written(session, ".tex", tmp_path))
    assert r"\$x\_\{ \$" in texts[0]
    for text in texts:
        assert not set(re.sub(own, "", text)) & set("\\{}$&#%_^~<>[\x1b")


def test_in_markdown(session, tmp_path):
    for text in written(session, ".md", tmp_path):
        assert not set(re.sub(r"\\.", "", text)) & set("<[$_`\x1b")

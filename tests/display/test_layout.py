import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from smtl.display.findings import rounded_outwards, share_text
from smtl.display.formats import cell_text
from smtl.display.sentences.figures import percent
from smtl.display.terminal import show
from smtl.display.views.layout import MOST_ROWS, table


def drawn(frame, width):
    console = Console(file=io.StringIO(), width=10_000)
    console.print(table(frame, width))
    return console.file.getvalue()


@given(
    st.lists(st.text("ab 語&", min_size=1, max_size=120), min_size=1, max_size=4),
    st.integers(0, 25),
    st.integers(30, 120),
)
def test_a_table_fits_and_loses_nothing(texts, numbers, width):
    names = ["group", "formula", "one", "two"]
    frame = pl.DataFrame(
        dict(zip(names, texts, strict=False)) | {f"n{i}": 7 for i in range(numbers)}
    )
    text = drawn(frame, width)
    assert max(map(cell_len, text.splitlines())) <= width
    for sign in "b語&":
        assert text.count(sign) == "".join(texts).count(sign)
    assert text.count("7") == numbers + sum("7" in name for name in frame.columns)


def test_a_long_formula_stays_in_one_piece_where_a_line_has_room():
    formula = "G[0,5;0.9](" + " & ".join(["something"] * 5) + ")"
    text = drawn(pl.DataFrame({"formula": formula, "satisfied": 1, "total": 2, "p": 0.5}), 80)
    assert formula in text.splitlines()


def test_a_long_table_says_that_it_is_cut():
    text = drawn(pl.DataFrame({"n": range(10**6)}), 80)
    assert len(text.splitlines()) == MOST_ROWS + 3
    assert "of 1,000,000 rows" in text


@pytest.mark.parametrize("share", [1e-9, 0.004, 0.996, 0.99995, 0.999999, 1 - 1e-9])
def test_almost_all_never_reads_as_all(share):
    assert 0 < float(cell_text(share)) < 1
    low, high = rounded_outwards(share, share)
    assert low <= share <= high
    assert 0 < float(share_text(share)) < 1
    assert 0 < float(percent(share)[:-1]) < 100


@pytest.mark.parametrize("top", ["3", "all"])
def test_findings_fit_eighty_columns_with_whole_formulas(top, robots, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    *_, result = robots.execute(
        'import "std/strategy"; infer policy for C in features("battery"), A in features("action") '
        f"on agent against random top {top}"
    )
    show(result)
    screen = capsys.readouterr().out
    assert max(map(len, screen.splitlines())) <= 80
    assert all(formula in screen for formula in result.table["formula"])
    assert "p_value" in screen


def test_many_findings_in_groups_are_told_in_brief(robots, capsys):
    *_, result = robots.execute(
        "split agent by final(status) as ends; "
        'infer F A for A in features("battery", "distance") on ends top 10'
    )
    show(result)
    screen = capsys.readouterr().out
    assert screen.count("Group delivered\n") == 1
    for p, sentence in result.table.select("p", "english").rows():
        assert f"{share_text(p)}  {sentence}" in screen

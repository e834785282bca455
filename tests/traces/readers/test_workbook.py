from datetime import datetime, time

import pytest
import xlsxwriter

import smtl
from tests.traces.support import CASES, FORMATS, along, contents, refused


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "runs.xlsx", {"default_date_format": "d/m/yy"}) as file:
            for name, rows in sheets.items():
                sheet = file.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 1, row)
        return tmp_path / "runs.xlsx"

    return book


@pytest.mark.parametrize("name", ["drives.xlsx", "drives.parquet"])
def test_equals_the_csv(name):
    assert contents(smtl.load(FORMATS / name)) == contents(smtl.load(FORMATS / "drives.csv"))


def test_cells_keep_their_types_below_a_title(book):
    rows = [["Runs"], [], ["Case ID", "at", "x", "y"], ["NA", datetime(1970, 2, 1), 1.234, "0,5"]]
    assert contents(smtl.load(book(notes=[["Read me"]], runs=rows))) == {
        "Case ID": [["NA"]],
        "at": [[31 * 86400]],
        "x": [[1.234]],
        "y": [[0.5]],
    }


def test_one_of_several_tables_must_be_chosen(book):
    path = book(a=[["x", "y"], [1, 2]], b=[["x", "y"], [3, 4]])
    with refused("several sheets: a, b"):
        smtl.load(path)
    assert along(smtl.load(path, sheet="b"), "x") == [[3]]


def test_errors_give_the_row_of_the_sheet(book):
    with refused("row 4 of runs.xlsx"):
        smtl.load(book(a=[["episode", "x"], [1, 2], [], [None, 3]]))


def test_a_value_in_a_far_corner_is_refused_before_the_sheet_is_laid_out():
    with refused("nearly all empty: its 10 values reach as far as Z1048576"):
        smtl.load(CASES / "tables/stray-cell.xlsx")


def test_far_formatting_and_a_near_note_do_no_harm(tmp_path, notices):
    with xlsxwriter.Workbook(tmp_path / "runs.xlsx") as file:
        sheet = file.add_worksheet()
        sheet.write_row(0, 0, ["episode", "time"])
        sheet.write(1, 0, 1)
        sheet.write_datetime(1, 1, time(9), file.add_format({"num_format": "hh:mm"}))
        sheet.write("H40", "checked")
        sheet.write_blank("XFD1048576", None, file.add_format({"bold": True}))
    assert along(smtl.load(tmp_path / "runs.xlsx"), "time") == [[9 * 3600]]
    assert "row 40 of" in notices[0]

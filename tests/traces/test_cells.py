from datetime import UTC, datetime

import pytest

import smtl
from tests.traces.support import CASES, along, contents, refused


@pytest.fixture
def column(load):
    def column(*cells, **options):
        text = "i;x\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells))
        return along(load(text, **options), "x")[0]

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2 ", "+3", "1e3"], [1, 2, 3, 1000]),
        (["1,5", "-0,25", "3"], [1.5, -0.25, 3]),
        (["1.234,5", "12"], [1234.5, 12]),
        (["1\xa0234,5", "−2"], [1234.5, -2]),
        (["1,234.5", "1,234,567"], [1234.5, 1234567]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["NA", "1.5", "#N/A", "nan", "", "None"], [None, 1.5, None, None, None, None]),
        (["TRUE", "false", "Undefined", "NA", "1"], [True, False, None, None, True]),
        (["Yes", "no"], [True, False]),
        (["yes", "no", "none"], ["yes", "no", "none"]),
        (["NA", "EU", "None"], ["NA", "EU", "None"]),
        (["far", "Undefined"], ["far", "Undefined"]),
        ([" left ", "cafe\u0301", "café"], ["left", "café", "café"]),
        ([str(2**70), str(2**70 + 1)], [str(2**70), str(2**70 + 1)]),
        ([str(2**62 + 1), "NA"], [2**62 + 1, None]),
    ],
)
def test_spellings(column, cells, values):
    assert column(*cells) == values


def test_thousands_or_decimals_is_never_guessed(column, load):
    with refused("(?s)x is 1,234 in line 3 of run.csv.*decimal"):
        column("7", "1,234")
    assert column("7", "1,234", decimal=",") == [7, 1.234]
    assert column("7", "1,234", decimal=".") == [7, 1234]
    assert contents(load("a;b\n1,234;0,5\n")) == {"a": [[1.234]], "b": [[0.5]]}
    with refused("a is 1.234"):
        load("a;b\n1.234;0,5\n")
    assert along(load("a;b\n1.234;0,5\n", decimal=","), "a") == [[1234]]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-14 15:09:00", "2024-03-14T15:09", "2024-03-14T15:09:00.000Z"),
        *("2024-03-14 16:09:00+01:00", "2024-03-14T10:09:00-0500", "2024-03-14 15:09:00 UTC"),
        *("2024/03/14 15:09:00.000", "14.03.2024 15:09", "14/03/2024 15:09", "14-03-2024 15:09"),
        *("3/14/2024 3:09 PM", "3/14/24 15:09", "14 Mar 2024 15:09", "14 March 2024 15:09:00"),
        *("March 14, 2024 3:09:00 PM", "14-Mar-24 15:09", "2024-03-14 15:09:00,000"),
    ],
)
def test_dates(column, cell):
    assert column(cell, "NA") == [datetime(2024, 3, 14, 15, 9, tzinfo=UTC).timestamp(), None]


def test_dates_of_mixed_precision(column):
    assert column("1970-01-02", "1970-01-01 00:00:01.5", " 1970-01-01T00:01Z") == [86400, 1.5, 60]


def test_clock_times(column):
    assert column("0:00:01.5", "", "25:01:00") == [1.5, None, 90060]


def test_pairs_and_addresses_are_not_numbers(load):
    assert along(load('x,at\n1.5,"1,2"\n'), "at") == [["1,2"]]
    assert along(load("host,x\n192.168.100.200,1.234\n"), "host") == [["192.168.100.200"]]


def test_day_or_month_is_never_guessed(column):
    with refused("(?s)x is 02/01/1970 in line 3 of run.csv.*day first"):
        column("01/01/1970", "02/01/1970")
    assert column("02/01/1970", dates="day first") == [86400]
    assert column("02/01/1970", dates="month first") == [31 * 86400]
    assert column("02/01/1970", "13/01/1970") == [86400, 12 * 86400]


def test_an_impossible_date_is_not_lost(column, notices):
    assert column("2024-01-01", "2024-02-31") == ["2024-01-01", "2024-02-31"]
    assert "x is read as labels" in notices[0]


def test_vectors(load):
    traces = load('v,w\n"[1, 2.5]",[0. -1e-1]\n,[ 3  4]\n')
    assert contents(traces) == {
        "v_0": [[1, None]],
        "v_1": [[2.5, None]],
        "w_0": [[0, 3]],
        "w_1": [[-0.1, 4]],
    }


@pytest.mark.parametrize("rows", [3000, 200_000])
def test_a_type_that_changes_far_down(load, rows, notices):
    top = "a,b,c,d,e\n" + "1,1,true,,1\n" * rows
    traces = load(top + f"1.5,oops,maybe,7,{2**62 + 1}\n")
    ends = {name: (values[0][0], values[0][-1]) for name, values in contents(traces).items()}
    assert ends == {
        "a": (1, 1.5),
        "b": ("1", "oops"),
        "c": ("true", "maybe"),
        "d": (None, 7),
        "e": (1, 2**62 + 1),
    }
    assert f'not as numbers, since it is "oops" in line {rows + 2:,} of run.csv' in notices[0]
    with refused("b"):
        smtl.check("F b > 0", traces)


def test_files_of_a_set_get_one_type(write, tmp_path):
    write("a.csv", "x,y\n01,1\n")
    write("b.csv", "x,y\nstop,2.5\n")
    expected = {"x": [["01"], ["stop"]], "y": [[1], [2.5]], "file": [["a.csv"], ["b.csv"]]}
    assert contents(smtl.load(tmp_path / "*.csv")) == expected


def test_options_settle_what_a_word_means(column):
    assert column("1", "oops", "-999", missing=["oops", "-999"]) == [1, None, None]
    assert column("1,2", "007", text="X") == ["1,2", "007"]
    assert column("yes", "no", text="x") == ["yes", "no"]


def test_labels_that_nearly_match_are_pointed_out(column, notices):
    assert column("left", "Left") == ["left", "Left"]
    assert 'both "left" and, in line 3 of run.csv, "Left"' in notices[0]


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ("tensor(0.5000)", {"x": 0.5}),
        ("tensor(-1, device='cuda:0')", {"x": -1}),
        ("tensor(True)", {"x": True}),
        ("np.float32(0.25)", {"x": 0.25}),
        ("np.False_", {"x": False}),
        ("tf.Tensor(3, shape=(), dtype=int32)", {"x": 3}),
        ("tensor([1., 2.], grad_fn=<AddBackward0>)", {"x_0": 1, "x_1": 2}),
        ("array([[1., 2.]], dtype=float32)", {"x_0": 1, "x_1": 2}),
        ("[np.float64(1.0), np.int64(2)]", {"x_0": 1, "x_1": 2}),
        ("Array([1, 2], dtype=int32)", {"x_0": 1, "x_1": 2}),
        ('"[[1]\n [2]]"', {"x_0": 1, "x_1": 2}),
        ("(14, False)", {"x_0": 14, "x_1": 0}),
        ("c(1, 2)", {"x_0": 1, "x_1": 2}),
        ("(5)", {"x": "(5)"}),
        ("[0. ... 9.]", {"x": "[0. ... 9.]"}),
        ("(a, b)", {"x": "(a, b)"}),
    ],
)
def test_values_as_libraries_print_them(load, cell, values):
    found = contents(load(f"i;x\n0;{cell}\n1;\n"))
    assert found == {"i": [[0, 1]]} | {name: [[value, None]] for name, value in values.items()}


@pytest.mark.parametrize(
    ("name", "column", "start"),
    [
        ("nested-vector.csv", "obs_1", [0.05202897, -0.61790704]),
        ("tensor.csv", "action", [1, 0]),
        ("tensor.csv", "value", [0.5, 0.25]),
        ("unquoted-vector.csv", "action_0", [-12.5, 3.5]),
        ("unquoted-vector.csv", "episode_status", ["prepare", "off_track"]),
        ("bit-labels.csv", "action", ["001", "01", "010", "10"]),
        ("empty-labels.csv", "tool", [None, "cancel", None]),
        ("r-table.txt", "action", ["left", "right"]),
        ("r-table.txt", "x", [0.5, 0.7]),
    ],
)
def test_the_small_cases(name, column, start):
    assert along(smtl.load(CASES / "tables" / name), column)[0][: len(start)] == start


def test_several_vectors_without_quotes_in_one_row(load):
    traces = load("a,b,n,c\n[1, 2],[3,4],5,(6, 7)\n[1, 2],[[3, 4]],5,(6, 7)\n")
    values = {name: rows[0] for name, rows in contents(traces).items()}
    assert list(values) == ["a_0", "a_1", "b_0", "b_1", "n", "c_0", "c_1"]
    assert list(values.values()) == [[i, i] for i in range(1, 8)]


def test_the_na_of_r_is_no_label(column, load):
    traces = smtl.load(CASES / "tables/r-na.csv")
    assert smtl.check("G(action in {move, wait, charge})", traces).tolist() == [True] * 3
    assert column("far", "NA", "#N/A", "nan") == ["far", None, None, None]
    assert column("far", "NA", text="x") == ["far", "NA"]
    assert along(load("x,y\nUP,1\nNA,NA\n"), "x") == [["UP", None]]
    assert along(load('[{"x": "far"}, {"x": "NA"}]', "run.json"), "x") == [["far", "NA"]]


def test_padded_numbers_stay_numbers(column):
    assert column("01", "02", "10") == [1, 2, 10]


def test_a_spreadsheets_serials_are_dates(load):
    moment = datetime(2024, 3, 14, 9, 5, tzinfo=UTC).timestamp()
    assert along(load("time,x\n45365.3784722222,1\n"), "time") == [[moment]]
    assert along(load("Order date,x\n45365,1\n"), "Order date") == [[moment - 32700]]
    assert along(load("price,x\n45365.25,1\n"), "price") == [[45365.25]]
    doubtful = "time,x\n45365.5,1\n"
    with refused("(?s)time is 45365.5 in line 2.*serial"):
        load(doubtful)
    assert along(load(doubtful, dates="serial"), "time") == [[moment - 32700 + 43200]]
    assert along(load(doubtful, dates="none"), "time") == [[45365.5]]

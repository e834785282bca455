import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.traces.readers import Settings, Source, delimited
from tests.traces.support import FORMATS, along, contents, refused

CLEAN = 'episode,step,speed,action\n1,0,0.5,left\n1,1,1.25,"go, now"\n2,0,,café\n'
EXPECTED = {
    "episode": [[1, 1], [2]],
    "step": [[0, 1], [0]],
    "speed": [[0.5, 1.25], [None]],
    "action": [["left", "go, now"], ["café"]],
}


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


SAVED = {
    "clean": CLEAN,
    "semicolons": rewritten(delimiter=";"),
    "decimal commas": rewritten(delimiter=";").replace(".", ","),
    "tabs": rewritten(delimiter="\t"),
    "bars": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "old Mac": rewritten(lineterminator="\r"),
    "Python on Windows": rewritten(lineterminator="\r\r\n"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": rewritten(delimiter="\t").encode("utf-16"),
    "spaces": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "title": "Runs of Monday\n\n" + CLEAN,
    "padded title": "Runs of Monday,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-01\nBy,a script\n" + CLEAN,
    "comments": '#{"t_start": 1, "env": "a", "b": 2, "c": 3}\n' + CLEAN,
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "commented header": "# " + CLEAN,
    "spaces in the header": CLEAN.replace("speed", " speed "),
    "blank rows": "\n" + CLEAN.replace("left\n", "left\n\n  \n,,,\n") + "\n,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": CLEAN.replace("\n", ",\n").replace("action,", "action"),
    "units": CLEAN.replace("action\n", "action\n,,[m/s],\n"),
    "no units": CLEAN.replace("action\n", "action\n-,-,-,\n"),
    "totals": CLEAN + "Total,,1.75,\n",
    "header again": CLEAN.replace("2,0", "episode,step,speed,action\n2,0"),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("name", ["run.csv", "RUN.TXT"])
def test_as_people_save_it(load, how, name):
    assert contents(load(SAVED[how], name)) == EXPECTED


def test_the_sample_export_equals_the_clean_sample():
    export = smtl.load(FORMATS / "export.csv", rename={"Episode": "episode", "Step": "step"})
    assert contents(export) == contents(smtl.load(FORMATS / "drives.csv"))


def test_a_title_above_a_table_of_words(load):
    assert contents(load("Orders\nwho,what\nann,pay\n")) == {"who": [["ann"]], "what": [["pay"]]}


def test_a_header_with_a_gap_is_no_title(load):
    assert load("who,,what\nann,x,pay\nbob,y,ship\n").steps == 2
    assert along(load(",x\n0,a\n1,b\n"), "x") == [["a", "b"]]


@pytest.mark.parametrize("text", ["a,b\r\r\nA,pay\r\r\nB,2\r\r\n", "# a,b\nA,pay\nB,2\nC,x\n"])
def test_a_first_row_of_words_is_no_header(load, text):
    assert along(load(text), "b")[0][:2] == ["pay", "2"]


def test_names_that_polars_takes_for_patterns(load):
    assert contents(load("^a$,*,b\n1,x,2\n")) == {"_^a$": [[1]], "_*": [["x"]], "b": [[2]]}


def test_a_first_or_last_step_is_not_taken_for_units_or_totals(load):
    assert load("x,op\nNA,\n1,add\n2,add\n").steps == 3
    assert load("x,op\nidle,wait\n1,add\n2,add\n").steps == 3
    assert load("event,x\nstart,\n,1\n,2\n").steps == 3
    assert load("op,x\nadd,1\nadd,2\nsum,3\n").steps == 3


def test_a_table_from_r_with_its_row_names(load):
    traces = load('"x" "action"\n"1" 0.5 "go left"\n"2" NA NA\n', "run.txt")
    assert (along(traces, "x"), along(traces, "action")) == ([[0.5, None]], [["go left", None]])


def test_numpy_savetxt(load):
    assert contents(load("# x y\n1.0e+00  2\n3 4\n", "run.txt")) == {"x": [[1, 3]], "y": [[2, 4]]}


def test_no_row_is_taken_for_a_header(load):
    with refused("(?s)line 1 of .*run.csv has values.*header = 0"):
        load("1,0.5\n2,0.7\n")
    assert along(load("1,0.5\n2,0.7\n", header=0), "column_0") == [[1, 2]]


def test_a_step_with_no_values_is_kept_where_nothing_says_otherwise(load):
    assert along(load("a,b\n1,2\n,\n\n3,4\n"), "a") == [[1, None, 3]]
    assert along(load("a\n1\n\n3\n\n"), "a") == [[1, None, 3]]


def test_columns_of_one_name_are_both_kept(load):
    assert contents(load("x,x\n1,2\n")) == {"x": [[1]], "x.2": [[2]]}


def test_another_encoding_must_be_named(load):
    with refused("(?s)line 4 of .*run.csv is not UTF-8.*encoding"):
        load(CLEAN.encode("cp1252"))
    assert contents(load(CLEAN.encode("cp1252"), encoding="cp1252")) == EXPECTED


@pytest.mark.parametrize("rows", [2, 150_000])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"4,5\n1,2,x\n", "has 2 fields"),
        (b"4,5", "has 2 fields"),
        (b"4,5,x,7\n1,2,x\n", "has 4 fields"),
        (b'4,5,"x\n1,2,x\n', "is not closed"),
        (b"4,5,\xe9\n", "is not UTF-8"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(load, rows, bad, cause):
    with refused(f"line {rows + 3:,} of .*run.csv {cause}"):
        load(b"a,b,c\n1,2,\n" + b"10,20,x\n" * rows + bad)


def test_a_short_table_with_a_bad_row_is_not_one_column(load):
    with refused("line 2 of .* has 2 fields"):
        load("a;b;c\n1;2")


def test_a_first_row_of_many_lines(load):
    assert along(load('a;b;c\n1;"' + "x\n" * 500 + '";3\n'), "c") == [[3]]


def test_a_quote_inside_a_field_swallows_no_rows(load):
    assert along(load('a,b\n1,5" nail\n2,x\n3,6" nail\n'), "a") == [[1, 2, 3]]


def test_a_very_long_cell(load):
    assert len(along(load(f'a,b\n1,"{"x" * 200_000}"\n\n2,y\n'), "b")[0][0]) == 200_000


def test_a_large_file_reads_like_a_small_one(load, monkeypatch):
    rows = "007,1,0.5,TRUE,left,3\r\n007,2,nan,,,4\r\n7,1,1e3,false,NA,\r\n"
    text = "trace,step,x,flag,action,n\r\n" + rows
    small = contents(load(text))
    monkeypatch.setattr(delimited, "LARGE", 1)
    assert contents(load(text)) == small
    assert contents(load(gzip.compress(text.encode()), "run.csv.gz")) == small


CELLS = st.text('ab1 ,;"\n', max_size=4).map(lambda cell: f"x{cell}y") | st.just("")


@settings(max_examples=100)
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_what_the_csv_module_writes_is_read(rows, quoting, ending):
    text = io.StringIO()
    writer = csv.writer(text, quoting=quoting, lineterminator=ending)
    writer.writerows([("step", "p", "q"), *((i, *row) for i, row in enumerate(rows))])
    source = Source("run.csv", text.getvalue().encode(), "csv")
    frame = delimited.read(source, Settings(separator=",", header=1)).frame
    assert frame.drop("step").fill_null("").rows() == rows


def test_a_bare_quote_among_quoted_fields_is_refused_with_its_line(load):
    with refused("a quote in line 3 of .*run.csv stands within a field"):
        load('a,b\n1,"x, y"\n2,5" nail\n3,z\n4,6" nail\n')

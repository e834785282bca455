"""`find` and `show`, held to polars on the same rows."""

from datetime import datetime

import polars as pl
import pytest

import smtl
from smtl.display.terminal import show
from tests.support import SAMPLES

ROWS = pl.read_csv(SAMPLES / "agent.csv")
BLOCKED = ROWS.filter(pl.col("obstacle").cast(bool), action="move")
FIND = "find obstacle & action = move on"


def test_find_gives_the_steps_with_the_action_and_what_the_formula_reads(robots):
    (result,) = robots.execute(f"{FIND} agent")
    assert result.table.columns == ["group", "trace", "step", "action", "obstacle"]
    assert result.table["trace", "step"].rows() == BLOCKED["episode", "step"].rows()
    traces = BLOCKED["episode"].n_unique()
    assert result.headline == (f"It holds at {len(BLOCKED)} steps, in {traces} of 100 traces.",)


def test_top_counts_in_each_group_or_each_trace(robots):
    robots.run("split agent by episode >= 50 as halves")
    late = BLOCKED.filter(pl.col("episode") >= 50)
    expected = pl.concat([BLOCKED.head(1), late.head(1)])["episode", "step"].rows()
    table = robots.run(f"{FIND} halves top 1")
    assert (table["trace", "step"].rows(), table["group"].sum()) == (expected, 1)
    firsts = BLOCKED.unique("episode", keep="first", maintain_order=True)["episode", "step"]
    assert robots.run(f"{FIND} agent top 1 per trace")["trace", "step"].rows() == firsts.rows()


def test_finding_nothing_keeps_the_columns(robots):
    (result,) = robots.execute("find battery > 1000 on agent")
    assert result.table.schema == robots.run("find battery > 10 on agent").schema
    assert result.headline == ("It holds at no step of 100 traces.",)


def test_columns_may_be_globs_values_and_definitions(robots):
    robots.run("value drain = prev(battery) - battery")
    table = robots.run("show agent trace 3 with columns = {drain, battery + 1}")
    battery = ROWS.filter(episode=3)["battery"]
    assert table.columns == ["step", "drain", "battery + 1"]
    assert table["drain"].to_list() == (-battery.diff()).to_list()
    named = robots.run('show agent trace 3 with columns = features("*a*") except action').columns
    assert named == ["step", *(c for c in ROWS.columns if "a" in c and c != "action")]


def test_show_gives_the_rows_as_they_were_logged(robots):
    table = robots.run("show agent trace 7")
    assert table.select(ROWS.columns).rows() == ROWS.filter(episode=7).rows()
    with pytest.raises(smtl.Error, match="has no trace 700"):
        robots.run("show agent trace 700")


def test_dates_stay_dates_and_a_logged_step_is_kept_apart():
    days = [datetime(2024, 5, 1), None, datetime(2024, 5, 3)]
    session = smtl.Session(t=pl.DataFrame({"trace": 0, "step": [10, 20, 30], "seen": days}))
    table = session.run("show t trace 0").drop("trace")
    assert table.to_dict(as_series=False) == {
        "step": [0, 1, 2],
        "`step`": [10, 20, 30],
        "seen": days,
    }


def test_a_prompt_is_cut_on_the_screen_and_whole_in_the_table(capsys):
    prompt = "You are a careful agent.\n" * 400
    session = smtl.Session(t=pl.DataFrame({"trace": 0, "content": [prompt, "yes"]}))
    shown, described = session.execute("show t trace 0; describe t")
    for result in (shown, described):
        show(result)
    assert len(capsys.readouterr().out) < 2000
    assert shown.table["content"][0] == prompt
    assert max(described.table["values"].str.len_chars()) < 100


@pytest.mark.parametrize(
    "statement",
    [
        "find obstacle & prev(battery) > 60 on {} top 40",
        "show {} trace 50",
        "measure battery, final(distance), obstacle on {}",
        "measure battery on {} per step",
    ],
)
def test_a_streamed_set_gives_the_same(statement, tmp_path):
    for part in range(4):
        ROWS.filter(pl.col("episode") // 25 == part).write_parquet(tmp_path / f"{part}.parquet")
    sets = {name: smtl.load(tmp_path / "*.parquet", stream=name == "a") for name in "ab"}
    session = smtl.Session(**sets)
    assert session.run(statement.format("a")).equals(session.run(statement.format("b")))

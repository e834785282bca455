import smtl
from tests.support import ROOT


def test_the_example_finds_the_robots_rules():
    *_, learned, chains, checked = smtl.Session().execute_file(ROOT / "examples" / "learning.smtl")
    assert learned.table["errors"][0] == 0
    assert "obstacle" in learned.table["formula"][0]
    assert "then it charges" in chains.table["english"][0]
    assert checked.table["p"][0] > 0.8

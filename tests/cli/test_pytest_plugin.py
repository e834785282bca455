"""pytest itself is run, on scripts."""

import re
import subprocess
import sys

import pytest

from tests.support import ROOT


def pytest_on(*arguments):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "no:cacheprovider",
        "-rA",
        *map(str, arguments),
    ]
    return subprocess.run(command, capture_output=True, text=True).stdout


def outcomes(screen):
    return {name: word for word, name in re.findall(r"(?m)^([A-Z]+) \S+::(.+?)(?: - .*)?$", screen)}


def test_the_example_suite_shows_the_offending_calls():
    screen = pytest_on(ROOT / "examples" / "support_agent")
    assert sorted(outcomes(screen).values()) == ["FAILED"] * 3 + ["PASSED"] * 2
    assert outcomes(screen)["No voucher is worth more than 50"] == "FAILED"
    calls = re.findall(r"(?m)^ +(\d+) +\d+ +(cancel_order|send_voucher) ", screen)
    assert sorted({(int(trace), tool) for trace, tool in calls}) == [  # in CI, pytest repeats them
        (7, "cancel_order"),
        (19, "cancel_order"),
        (26, "send_voucher"),
        (31, "cancel_order"),
    ]


@pytest.mark.parametrize("order", ["items", "items[::-1]"])
def test_each_assertion_sees_the_names_above_it_in_any_order(order, tmp_path):
    (tmp_path / "conftest.py").write_text(
        f"def pytest_collection_modifyitems(items): items[:] = {order}"
    )
    (tmp_path / "log.csv").write_text("x\n1\n2\n")
    (tmp_path / "helpers.smtl").write_text("assert false on nothing;")
    (tmp_path / "test_log.smtl").write_text(
        'load "log.csv" as log; formula f = x = 1; assert f on log;'
        'check f on log into "made.csv"; formula f = x = 2; assert f on log;'
        "assert G(x > 5 -> X f) on log;"
        'load "absent.csv" as other; assert true on other;'
    )
    screen = pytest_on(tmp_path)
    assert outcomes(screen) == {
        "f on log": "PASSED",
        "f on log (2)": "FAILED",
        "G(x > 5 -> X f) on log": "PASSED",
        "true on other": "ERROR",
    }
    assert "VacuousAssertion" in screen
    assert "Traceback" not in screen
    assert not (tmp_path / "made.csv").exists()


def test_a_script_that_does_not_parse_is_an_error_of_collection(tmp_path):
    (tmp_path / "test_bad.smtl").write_text("assert F(a on x;")
    screen = pytest_on(tmp_path)
    assert "test_bad.smtl:1:" in screen
    assert "1 error during collection" in screen

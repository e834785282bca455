import base64
from xml.etree import ElementTree

import smtl
from tests.display.browser import Page
from tests.support import SAMPLES, run_smtl


def test_the_report_of_the_main_job_in_a_browser(tmp_path):
    path = tmp_path / "report.html"
    arguments = ["agent.csv", "--against", "random.csv", "--actions", "action", "--seed", "7"]
    done = run_smtl("strategies", *arguments, "--report", path, cwd=SAMPLES)
    assert done.returncode == 0, done.stderr
    page = Page(path)
    assert not page.complaints
    for text in ("it charges", 'load "agent.csv" as agent;', "seed = 7", "How to read this"):
        assert text in page.text
    assert f"smtl {smtl.__version__}" in page.text
    classes = [attributes.get("class") for attributes in page.all("div")]
    assert classes.count("finding") == classes.count("strips") > 0
    assert len(page.all("img")) >= 2
    for image in page.all("img"):
        assert ElementTree.fromstring(base64.b64decode(image["src"].split(",")[1])).tag.endswith(
            "svg"
        )
    places = [a[key] for _, a in page.elements for key in ("src", "href") if key in a]
    assert all(place.startswith(("data:", "#")) for place in places)
    assert not page.all("script") + page.all("link")


def test_a_bad_place_for_the_report_is_refused_before_the_search(tmp_path):
    arguments = ["agent.csv", "--actions", "action", "--report", tmp_path / "report.pdf"]
    done = run_smtl("strategies", *arguments, cwd=SAMPLES)
    assert done.returncode == 2
    assert "it does" not in done.stdout


def test_a_report_has_all_results_so_far_and_no_earlier_report(robots, tmp_path):
    report = f'report with title = "Robots" into "{tmp_path.as_posix()}/r.html"'
    robots.run(f'check G(status != "crashed") on agent; {report}; describe random; {report}')
    html = (tmp_path / "r.html").read_text("utf-8")
    assert html.count("<section") == 2
    for text in ("<h1>Robots</h1>", "status is never crashed.", "The set agent came from Python"):
        assert text in html

"""The dashboard in a real browser, served and static. Screenshots are left in pytest's temporary folder."""

import json
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest
from chromium import Chromium

TENSIFT = os.environ["TENSIFT"]
FAULTS = Path(__file__).parent.parent / "data" / "faults"
MARKUP = "</script><img src=x onerror='window.ran=1'><!-- & \"quoted\""


def tensift(*arguments):
    return json.loads(subprocess.run([TENSIFT, *arguments, "--json"], capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    tensift("fuzz", "--target=builtin", "--ops=sin", "--jobs=1", "--time=3s", "--workdir", folder)
    for fault in ("constant-index", "roll-direction", "zero-remainder"):
        bug = tensift("minimize", FAULTS / f"{fault}.graph", "--fault", fault, "--workdir", folder)
    tensift("mark", bug["id"], "--ignored", "--workdir", folder)
    with sqlite3.connect(folder / "tensift.db") as store:
        change = "json_set(record, '$.outcome.message', ?1, '$.outcome.failure.trace', ?1)"
        store.execute(f"UPDATE cases SET record = {change} WHERE symptom LIKE '%crash%'", [MARKUP])
    return folder


@pytest.fixture(params=["served", "static"])
def top(request, workdir, tmp_path):
    if request.param == "static":
        yield Path(tensift("report", "--html", tmp_path / "pages", "--workdir", workdir)["html"]).parent.as_uri() + "/"
        return
    with subprocess.Popen([TENSIFT, "serve", "--port=0", "--workdir", workdir], stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().split()[-1].decode()
        server.terminate()


@pytest.fixture
def browser(top, tmp_path):
    chromium = Chromium(tmp_path / "profile")
    chromium.open(top + "index.html")
    yield chromium
    chromium.close()
    assert chromium.complaints == []


def fill(browser, field, value):
    browser.evaluate(f"document.querySelector('[name={field}]').value = {json.dumps(value)}")
    browser.evaluate("filters.dispatchEvent(new Event('input'))")


def open_first(browser):
    browser.open(browser.evaluate("document.querySelector('#bugs a').href"))


def test_new_bugs_come_first_and_can_be_filtered(browser, tmp_path):
    browser.screenshot(tmp_path / "morning.png")
    assert browser.texts("h1") == ["2 new bugs"]
    assert browser.texts("#bugs td:nth-child(4)") == ["silent", "error", "silent"]
    assert browser.texts("#bugs .tag") == ["new", "new", "ignored"]
    assert len(browser.texts(".plot polyline")) >= 3
    assert "addmm" in browser.texts(".missed")[0].split(", ")
    assert "sin" not in browser.texts(".missed")[0].split(", ")
    fill(browser, "severity", "silent")
    assert browser.texts("#count") == ["2 of 3"]
    fill(browser, "search", "ROLL value")
    assert browser.texts("#bugs div.mono") == ["roll"]


def test_a_wrong_result_shows_its_graph_values_and_repro(browser, top, workdir, tmp_path):
    bug = tensift("show", browser.texts("#bugs a")[0], "--workdir", workdir)
    open_first(browser)
    browser.screenshot(tmp_path / "bug.png")
    assert any("roll" in text for text in browser.texts(".picture text"))
    assert browser.texts(".values .wrong")
    browser.evaluate("copy.click()")
    browser.wait_for("copy.textContent == 'Copied'")
    fill_in = "document.body.appendChild(document.createElement('textarea')).focus()"
    browser.evaluate(fill_in)
    browser.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
    assert browser.evaluate("document.querySelector('textarea').value") == Path(bug["repro"]).read_text()


def test_text_from_an_error_stays_text(browser):
    fill(browser, "search", "onerror")
    assert MARKUP in browser.texts("#bugs div")
    open_first(browser)
    assert browser.texts("#message, #trace") == [MARKUP, MARKUP]
    assert browser.evaluate("document.images.length + (window.ran ?? 0)") == 0

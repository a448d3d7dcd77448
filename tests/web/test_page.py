"""The page, in Chromium."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import orjson
from playwright.sync_api import expect
from review_cases import MARKUP, PEOPLE

from stream_er import Resolver, Settings
from stream_er.web.report import report_html

PROGRAM = (sys.executable, "-m", "stream_er")


@contextmanager
def serving(state):
    command = [*PROGRAM, "serve", f"--state={state}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if "http://" in line).split()[-1]
        finally:
            server.kill()  # with no chance to tidy up: what was answered must be stored


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def open_by_search(page, url, name):
    page.goto(url)
    page.get_by_role("link", name="search").click()
    page.get_by_label("name", exact=True).fill(name)
    page.keyboard.press("Enter")
    region(page, "Matches").get_by_role("link", name=name, exact=True).first.click()


def assert_markup_is_text(page):
    expect(page.locator("main")).to_contain_text(MARKUP)
    assert page.locator("main img, main script").count() == 0 and page.title() == "stream-er"


def test_a_wrong_merge_is_found_explained_and_split_for_good(page, tmp_path):
    records, state = tmp_path / "crm.jsonl", tmp_path / "state"
    records.write_bytes(b"\n".join(map(orjson.dumps, PEOPLE)))
    subprocess.run([*PROGRAM, "resolve", records, "--state", state], check=True)
    rows = region(page, "Members").locator("tbody tr")
    with serving(state) as url:
        open_by_search(page, url, "Olivia Quill")
        expect(rows).to_have_count(3)
        expect(rows.filter(has_text="crm/q3").locator("mark")).to_have_text("Quil")
        assert_markup_is_text(page)

        step = region(page, "How it came together").get_by_role("listitem")
        step.filter(has_text="crm/q2").first.get_by_role("link").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("One entity")
        shown = region(page, "The evidence").locator(".number").all_inner_texts()
        *terms, score = (float(text.replace("−", "-")) for text in shown)
        assert abs(sum(terms) - score) <= 0.05 * len(shown) and score > 0
        assert_markup_is_text(page)

        page.go_back()
        page.get_by_label("Select crm/q2").check()
        page.get_by_role("button", name="Split off").click()
        expect(page.get_by_role("status")).to_contain_text("Split")
    with serving(state) as url:
        open_by_search(page, url, "Olivia Quil")
        expect(rows).to_contain_text(["crm/q1", "crm/q3"])
        expect(rows).to_have_count(2)
        page.goto(f"{url}/#/pair?a=crm/q1&b=crm/q2")
        expect(page.get_by_role("heading", level=1)).to_have_text("Two entities")


def test_a_split_can_be_undone(page, api):
    page.goto(f"{api.url}/#/entity?id={api.entity_of('crm/q1')}")
    for key in ("crm/q2", "crm/q3"):
        page.get_by_label(f"Select {key}").check()
    page.get_by_role("button", name="Split off").click()
    undo = page.get_by_role("button", name="Undo")
    undo.wait_for()
    assert api.entity_of("crm/q1") != api.entity_of("crm/q2") == api.entity_of("crm/q3")
    undo.click()
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert len({api.entity_of(f"crm/q{k}") for k in (1, 2, 3)}) == 1


def test_the_review_queue_is_worked_from_the_keyboard(page, api):
    page.goto(f"{api.url}/#/review")
    keys = region(page, "The records").locator("thead th")

    def press(key):
        """The pair that was shown, once the next one is."""
        expect(keys).to_have_count(2)
        shown = keys.all_inner_texts()
        page.keyboard.press(key)
        expect(keys).not_to_have_text(shown)
        return dict(zip("ab", shown, strict=True))

    def standing(pair):
        explanation = api.get("/v1/explain", params=pair).json()
        return explanation["judgement"], explanation["same"]

    first = press("s")
    assert standing(first) == (True, True)
    press("u")
    assert standing(first)[0] is None
    assert press("d") == first and standing(first) == (False, False)
    assert standing(press("k"))[0] is None
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 answer")


def test_every_view_fits_a_phone_and_shows_times_passages_and_markup(page, serve):
    passage = {"mention": "Olivia Quill", "before": MARKUP, "after": "spoke first."}
    with Resolver(settings=Settings(time="seen")) as resolver:
        people = [{**one, MARKUP: "x", "seen": str(2001 + k)} for k, one in enumerate(PEOPLE)]
        resolver.add(people, "crm")
        resolver.add({"id": "1#0-13", **passage}, "news")
        resolver.feedback("crm/q1", "news/1#0-13", same=True)
        api, entity = serve(resolver), f"entity?id={resolver.entity_of('crm/q1')}"
        page.set_viewport_size({"width": 375, "height": 700})
        for view, heading in [
            ("", "Largest entities"),
            ("search?name=Marsh", "Matches"),
            ("review", "The records"),
            ("model", "Field weights"),
            ("pair?a=crm/q1&b=news/1%230-13", "The evidence"),
            (entity, "Timeline"),
        ]:
            page.goto(f"{api.url}/#/{view}")
            expect(region(page, heading)).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 375, view
        expect(region(page, "Timeline")).to_contain_text(re.compile("12 Heron Walk.*2001"))
        expect(page.locator(".passage")).to_have_text(f"{MARKUP} Olivia Quill spoke first.")
        assert_markup_is_text(page)
        golden = region(page, "Golden record")
        for year, shown in (("2002", "12 Heron Wk"), ("soon", "not a year")):
            page.get_by_label("As of").fill(year)
            page.keyboard.press("Enter")
            expect(golden).to_contain_text(shown)
        page.goto(f"{api.url}/#/entity?id=404")
        expect(page.get_by_role("alert")).to_have_text("There is no entity 404")


def test_the_report_is_one_file_that_needs_no_server(page, resolver, tmp_path):
    report = tmp_path / "report.html"
    with ThreadPoolExecutor(1) as pool:  # this thread's event loop is the browser's
        report.write_text(pool.submit(report_html, resolver).result(), encoding="utf-8")
    page.goto(report.as_uri())
    expect(page.locator(".tile").first).to_have_text(f"{len(PEOPLE)}records")
    region(page, "Largest entities").get_by_role("link", name="Olivia Quill").click()
    assert_markup_is_text(page)
    region(page, "How it came together").get_by_role("link").first.click()
    expect(region(page, "The evidence")).to_contain_text("Score")
    assert page.locator("main button").count() == 0

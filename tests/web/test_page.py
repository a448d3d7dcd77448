"""The page, in Chromium."""

import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import orjson
from browsing import button, notice, region
from file_helpers import made_up_people, made_up_word
from playwright.sync_api import expect
from review_cases import MARKUP, PEOPLE, people_with_gaps

from stream_er import Resolver, Settings
from stream_er.config import FieldSettings, RuleSettings
from stream_er.web.report import report_html

PROGRAM = (sys.executable, "-m", "stream_er")
AS_OF = ("2002", "12 Heron Wk"), ("soon", "not a year"), ("3/4/2005", "as year-month-day")


@contextmanager
def serving(state):
    command = [*PROGRAM, "serve", f"--state={state}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if "http://" in line).split()[-1]
        finally:
            server.kill()  # with no chance to tidy up: what was answered must be stored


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
        entity = page.url.partition("id=")[2]
        page.get_by_label("Select crm/q2").check()
        button(page, "Split off").click()
        expect(notice(page)).to_contain_text("Split")
    with serving(state) as url:
        page.goto(f"{url}/#/entity?id={entity}")
        expect(rows).to_contain_text(["crm/q1", "crm/q3"])
        expect(rows).to_have_count(2)
        page.goto(f"{url}/#/pair?a=crm/q1&b=crm/q2")
        expect(page.get_by_role("heading", level=1)).to_have_text("Two entities")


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
            ("decisions", "Newest first"),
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
        expect(golden).to_contain_text("1 January")
        for year, shown in AS_OF:
            page.get_by_label("As of").fill(year)
            page.keyboard.press("Enter")
            expect(golden).to_contain_text(shown)
        page.goto(f"{api.url}/#/entity?id=404")
        expect(page.get_by_role("alert")).to_have_text("There is no entity 404")


def test_the_model_view_and_the_evidence_speak_of_the_users_fields(page, serve):
    with Resolver() as resolver:
        resolver.add(people_with_gaps(), "crm")
        url = serve(resolver).url
        page.goto(f"{url}/#/model")
        rows = region(page, "Fields").locator("tbody tr")
        expect(rows).to_have_count(6)
        expect(rows.filter(has_text="zip")).to_contain_text(re.compile("postcode.*85%170 of 200"))
        expect(rows.filter(has_text="last_name")).to_contain_text("names the entity")
        expect(rows.last).to_contain_text(re.compile("email.*3 of 3"))
        own = {"first_name", "last_name", "born", "street, zip", "email"}
        titles = region(page, "Field weights").locator(".name b").all_inner_texts()
        assert set(titles) == own and titles[-1] == "email"
        page.get_by_text("The model's own parameters").click()
        expect(region(page, "Field weights").locator("tbody tr")).to_have_count(5)

        page.goto(f"{url}/#/pair?a=crm/70-a&b=crm/70-b")
        terms = region(page, "The evidence").locator(".term.field b")
        expect(terms).to_have_count(5)
        assert set(terms.all_inner_texts()) == own


def test_filler_values_include_the_placeholders_that_are_read_as_missing(page, serve):
    with Resolver() as resolver:
        resolver.add(people_with_gaps(), "crm")
        page.goto(f"{serve(resolver).url}/#/model")
        cells = region(page, "Filler values").get_by_role("cell")
        expect(cells).to_have_text(["1900-01-01", "born", "80", "N/A", "email", "5"])


def test_the_report_is_one_file_in_which_every_score_opens(page, resolver, tmp_path):
    resolver.add([PEOPLE[0] | {"id": f"c{k}"} for k in range(27)], "crm")
    report = tmp_path / "report.html"
    with ThreadPoolExecutor(1) as pool:  # this thread's event loop is the browser's
        report.write_text(pool.submit(report_html, resolver).result(), encoding="utf-8")
    page.goto(report.as_uri())
    expect(page.locator(".tile").first).to_have_text(f"{len(resolver)}records")
    region(page, "Largest entities").get_by_role("link", name="Olivia Quill").click()
    assert_markup_is_text(page)
    expect(region(page, "Members")).to_contain_text("1 to 20 of 30. The report holds no more")
    expect(region(page, "How it came together").locator("a.pill[href]")).to_have_count(29)
    region(page, "How it came together").get_by_role("link").last.click()
    expect(region(page, "The evidence")).to_contain_text("Score")
    assert page.locator("main button").count() == 0


def test_a_record_opened_by_its_key_is_pointed_out_on_its_own_page(page, resolver, api):
    resolver.add([PEOPLE[0] | {"id": one} for one in [*range(55), ".", ".."]], "crm")
    page.set_viewport_size({"width": 375, "height": 700})
    for key in ("crm/.", "crm/..", "crm/30"):
        page.goto(f"{api.url}/#/search")
        page.get_by_label("SOURCE/ID or entity").fill(key)
        page.keyboard.press("Enter")
        row = page.locator("tr[aria-current]")
        expect(row.get_by_label(f"Select {key}", exact=True)).to_be_in_viewport()


def test_a_search_shows_its_matches_on_a_phone_under_their_entities_titles(page, resolver, api):
    resolver.add({"id": "wide", **{f"field {k}": "x" for k in range(30)}}, "wide")
    page.set_viewport_size({"width": 375, "height": 600})
    page.goto(f"{api.url}/#/search")
    page.get_by_label("name", exact=True).fill("Olivia Quil")
    page.keyboard.press("Enter")
    best = region(page, "Matches").get_by_role("link").first
    expect(best).to_be_in_viewport()
    expect(best).to_have_text("Olivia Quill")


def test_a_blank_search_says_what_is_missing(page, api):
    page.goto(f"{api.url}/#/search")
    for label, text, complaint in [
        ("name", "", "at least one field"),
        ("SOURCE/ID or entity", "  ", "A blank names no record"),
        ("name", "  ", "at least one field"),
        ("SOURCE/ID or entity", ".", "as SOURCE/ID"),
    ]:
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")
        expect(notice(page)).to_contain_text(complaint)


def test_products_are_titled_by_their_names_and_not_by_their_maker(page, serve):
    chance = random.Random(0)
    products = [
        {"manufacturer": f"{'Norvik' if k % 2 else 'Altessa'} Inc", "item": name}
        for k, name in enumerate(
            f"{made_up_word(chance)} {made_up_word(chance)} kettle" for _ in range(40)
        )
    ]
    with Resolver() as resolver:
        resolver.add([one | {"id": k} for k, one in enumerate(products + products[:5])], "shop")
        page.goto(serve(resolver).url)
        titles = region(page, "Largest entities").get_by_role("link")
        expect(titles.first).to_be_visible()
        assert {*titles.all_inner_texts()} <= {one["item"] for one in products}
        page.close()


def test_the_overview_follows_the_state_and_says_when_the_server_has_gone(page, api):
    page.goto(api.url)
    largest = region(page, "Largest entities").locator("tbody tr").first
    expect(largest).to_contain_text("Olivia Quill")
    api.post("/v1/records/crm", json=[PEOPLE[3] | {"id": k} for k in range(5)])
    expect(largest).to_contain_text("Bernard Marsh")
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_have_text("The server does not answer.")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_wrong_token_ends_on_a_page_that_says_what_to_do(page, serve):
    url = serve(token="a-token-for-the-tests").url
    context = page.context.browser.new_context(http_credentials={"username": "", "password": "no"})
    with context.new_page() as refused:
        refused.goto(url)
        expect(refused.locator("p").first).to_contain_text("Give it as the password")
        expect(refused.get_by_role("link", name="Try again")).to_be_visible()


def test_a_near_mention_is_shown_in_its_passage(page, resolver, api):
    mention = {"mention": "John Smith", "before": "The harbour pilot", "after": "was not there."}
    resolver.add([mention | {"id": "1#0-10"}, mention | {"id": "2#0-10", "after": "was."}], "news")
    resolver.keep_apart("news/1#0-10", "news/2#0-10")
    page.goto(f"{api.url}/#/entity?id={resolver.entity_of('news/2#0-10')}")
    expect(region(page, "Close, but apart")).to_contain_text("pilot John Smith was not there.")


def test_a_search_finds_every_bearer_of_a_surname_and_a_misspelt_name(page, resolver, api):
    people = [one for one in made_up_people(60) if one["email"]]
    kings = [one | {"last_name": "King"} for one in people[:30]]
    resolver.add([*kings, *people[30:], {"id": "bare", "last_name": "King"}], "town")
    resolver.add({"id": "near", "first_name": "Bernrd", "last_name": "Okafor"}, "town")
    found = region(page, "Matches").get_by_role("link")
    page.goto(f"{api.url}/#/search?last_name=King")
    button(page, "Show more").click()
    expect(found.filter(has_text="King")).to_have_count(
        len({api.entity_of(f"town/{one['id']}") for one in [*kings, {"id": "bare"}]})
    )
    page.goto(f"{api.url}/#/search?name=Bernrd+Masrh&born=1958-10-02")
    expect(found.first).to_have_text("Bernard Marsh")


def test_what_rules_a_match_out_is_named(page, serve):
    with Resolver(settings=Settings(separate_by="tenant")) as resolver:
        resolver.add([PEOPLE[0] | {"id": tenant, "tenant": tenant} for tenant in "ab"], "crm")
        page.goto(f"{serve(resolver).url}/#/pair?a=crm/a&b=crm/b")
        expect(page.locator(".summary")).to_contain_text("but they have a different tenant.")


def test_the_overview_warns_and_an_entity_lists_its_relations(page, serve):
    names = ["Olivia Quill", "Bernard Marsh", "Xavier Dunmore", "Greta Holm"]
    home = {"street": "12 Heron Walk", "account": "K77120"}
    settings = Settings(
        rules=RuleSettings(same=("account",)), fields={"name": FieldSettings(kind="person")}
    )
    with Resolver(settings=settings) as resolver:
        resolver.add([{"id": str(k), "name": name} | home for k, name in enumerate(names)], "crm")
        resolver.add({"id": "x", "name": "Kasimir Voss", "street": home["street"]}, "crm")
        url = serve(resolver).url
        page.goto(url)
        expect(region(page, "Estimated quality")).to_contain_text("two different names in name")
        expect(region(page, "Estimated quality")).to_contain_text("Check `rules.same`")
        page.goto(f"{url}/#/entity?id={resolver.entity_of('crm/x')}")
        expect(region(page, "Related entities")).to_contain_text("street: 12 Heron Walk")

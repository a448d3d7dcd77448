"""Correcting entities on the page, in Chromium."""

import pytest
from browsing import button, notice, region
from playwright.sync_api import expect
from review_cases import PEOPLE

QUILL = PEOPLE[0]


def entities(api):
    found = {}
    for person in PEOPLE:
        if (reply := api.get(f"/v1/records/crm/{person['id']}")).ok:
            found.setdefault(reply.json()["entity"], set()).add(person["id"])
    return found


def open_entity(page, api, key):
    page.goto(f"{api.url}/#/entity?id={api.entity_of(key)}")


def split_off(page, *ids):
    for one in ids:
        page.get_by_label(f"Select crm/{one}", exact=True).check()
    button(page, "Split off").click()


def decisions_sent(page):
    sent = []
    page.on("request", lambda one: one.method == "POST" and sent.append(one.post_data_json))
    return sent


def test_a_double_click_on_the_same_joins_both_entities_whole_and_undo_gives_them_back(page, api):
    before, sent = entities(api), decisions_sent(page)
    page.goto(f"{api.url}/#/pair?a=crm/q3&b=crm/m2")
    expect(region(page, "Their entities").locator("thead th")).to_contain_text(["3 rec", "2 rec"])
    place = button(page, "They are the same").bounding_box()
    page.mouse.move(place["x"] + place["width"] - 5, place["y"] + 5)
    for clicks in (1, 2):  # the second lands on what has been drawn since
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.get_by_role("heading", level=1)).to_have_text("One entity")
    assert button(page, "They are the same").bounding_box() == place
    expect(notice(page)).to_contain_text("has 5 records")
    assert {"q1", "q2", "q3", "m1", "m2"} in entities(api).values() and len(sent) == 1
    button(page, "Undo").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Two entities")
    assert entities(api) == before


def test_twenty_of_1300_records_are_chosen_across_pages_and_split_off_in_one_request(
    page, resolver, api
):
    resolver.add([QUILL | {"id": k} for k in range(1297)], "crm")
    entity, sent = api.entity_of("crm/q1"), decisions_sent(page)
    open_entity(page, api, "crm/q1")
    page.get_by_label("Select crm/q2").check()
    button(page, "Later").click()
    page.get_by_label("Select crm/20", exact=True).check()
    page.get_by_label("Page").fill("50")
    page.keyboard.press("Enter")
    page.get_by_label("Select crm/990", exact=True).check()
    page.get_by_label("Page").fill("1")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Select crm/q2")).to_be_checked()
    for words, found in (("crm/129", 8), ("crm/77", 11)):
        page.get_by_label("Filter the members").fill(words)
        button(page, f"Select the {found} found").click()
    for one in (778, 779):
        page.get_by_label(f"Select crm/{one}").uncheck()
    expect(region(page, "Members")).to_contain_text("20 selected")
    button(page, "Split off").click()
    expect(notice(page)).to_contain_text(f"has 20 records and entity {entity} has 1,280 records")
    assert len(sent) == 1
    split = api.get(f"/v1/entities/{api.entity_of('crm/q2')}").json()
    assert {*split["members"]} == {*sent[0]["split"]} >= {"crm/20", "crm/990", "crm/1296"}

    notice(page).get_by_role("button", name="Undo").click()
    expect(page.locator(".summary")).to_contain_text(f"Entity {entity} · 1,300 records")


def test_a_split_across_an_earlier_same_asks_first_and_its_undo_brings_that_back(page, api):
    api.post("/v1/feedback", json={"a": "crm/q1", "b": "crm/q2", "same": True})
    before = entities(api)
    open_entity(page, api, "crm/q1")
    split_off(page, "q2")
    expect(page.get_by_role("dialog")).to_contain_text("Judged Olivia Quill (crm/q1) the same as")
    button(page, "Leave it").click()
    assert entities(api) == before
    button(page, "Split off").click()
    button(page, "Overrule").click()
    expect(region(page, "Decisions")).to_contain_text("overruled by a later decision")
    assert {"q2"} in entities(api).values()
    notice(page).get_by_role("button", name="Undo").click()
    expect(notice(page)).to_contain_text("Undone")
    assert entities(api) == before
    assert api.get("/v1/explain?a=crm/q1&b=crm/q2").json()["judgement"] is True


@pytest.mark.parametrize("mishap", ["refused", "offline"])
def test_a_split_that_fails_changes_nothing(page, api, mishap):
    open_entity(page, api, "crm/q1")
    page.get_by_label("Select crm/q2").wait_for()
    if mishap == "refused":
        api.delete("/v1/records/crm/q3")
    page.context.set_offline(mishap == "offline")
    before = entities(api)
    split_off(page, "q2", "q3")
    expect(page.get_by_role("alert")).to_contain_text(
        "no record crm/q3" if mishap == "refused" else "does not answer"
    )
    assert entities(api) == before and api.get("/v1/decisions").json()["size"] == 0


def test_a_split_whose_answer_is_lost_is_made_once_and_can_be_undone(page, api):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    open_entity(page, api, "crm/q1")
    page.get_by_label("Select crm/q2").wait_for()
    page.route("**/v1/decisions*", lose_the_answer, times=1)
    split_off(page, "q2")
    expect(notice(page).get_by_role("button", name="Undo")).to_be_visible()
    assert api.get("/v1/decisions").json()["size"] == 1


def test_any_decision_is_undone_from_the_list_after_a_reload_and_a_deletion(page, api):
    before = entities(api)
    api.post("/v1/decisions", json={"join": ["crm/q1", "crm/m1"]})
    api.post("/v1/decisions", json={"apart": ["crm/z1", "crm/n1"]})
    api.delete("/v1/records/crm/m1")
    page.goto(f"{api.url}/#/decisions")
    page.reload()
    rows = region(page, "Newest first").get_by_role("listitem")
    expect(rows).to_contain_text(["Kept Xavier Dunmore", "Joined Olivia Quill"])
    expect(rows.last).to_contain_text(page.evaluate("String(new Date().getFullYear())"))
    rows.last.get_by_role("button", name="Undo").click()
    expect(rows).to_have_count(1)
    assert entities(api) == {entity: ids - {"m1"} for entity, ids in before.items()}


class Queue:
    def __init__(self, page, api):
        self.page, self.api = page, api
        self.keys = region(page, "The records").locator("thead th")
        page.goto(f"{api.url}/#/review")

    def shown(self):
        """The pair, or none at the end."""
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        self.page.locator("main .card").first.wait_for()
        return self.keys.all_inner_texts()

    def press(self, key):
        pair = self.shown()
        self.page.keyboard.press(key)
        self.shown()
        return pair

    def are_one(self, pair):
        return len({*map(self.api.entity_of, pair)}) == 1


def test_the_review_queue_is_worked_from_the_keyboard_and_each_undo_leaves_no_change(page, api):
    before, queue = entities(api), Queue(page, api)
    for key in "sd":
        first = queue.press(key)
        assert queue.are_one(first) == (key == "s")
        expect(page.get_by_role("heading", level=1)).to_contain_text("1 answer")
        queue.press("u")
        assert entities(api) == before and queue.shown() == first


def test_two_entities_called_different_are_not_asked_about_again(page, resolver, api):
    resolver.add([QUILL | {"id": f"c{k}", "born": ""} for k in range(3)], "crm")
    resolver.split("crm/c0", "crm/c1", "crm/c2")
    resolver.add([PEOPLE[5] | {"id": f"i{k}", "email": ""} for k in range(3)], "crm")
    queue, settled = Queue(page, api), [{"crm/q1", "crm/c0"}]
    while pair := queue.shown():
        for earlier in settled:
            assert {*map(api.entity_of, earlier)} != {*map(api.entity_of, pair)}
        if queue.are_one(pair):
            queue.press("s")
        else:
            settled.append(queue.press("d"))
    assert len(settled) > 1


def test_the_second_reviewer_of_a_question_is_told(page, api):
    queue = Queue(page, api)
    pair = queue.shown()
    api.post("/v1/decisions", json={"apart": pair})
    page.keyboard.press("s")
    expect(page.get_by_role("dialog")).to_contain_text("apart from")
    page.keyboard.press("Escape")
    second = queue.shown()
    assert second != pair and not queue.are_one(pair)
    api.post("/v1/decisions", json={"join": second})
    queue.press("s")
    expect(notice(page)).to_contain_text("decided already")
    assert api.get("/v1/decisions").json()["size"] == 2


def test_skipped_questions_can_be_seen_again(page, api):
    queue, skipped = Queue(page, api), []
    while queue.shown():
        skipped.append(queue.press("k"))
    expect(page.locator("main")).to_contain_text(f"You have skipped {len(skipped)} question")
    button(page, "See them again").click()
    assert queue.shown() == skipped[0]

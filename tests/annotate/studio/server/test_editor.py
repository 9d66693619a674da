"""What tomkit's script and style mend on Label Studio's page, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.annotate.studio.seat import new_page, pass_time
from tests.annotate.studio.server.desks import add_project, new_name

NOTE = "[data-testid=htx-textbox-input]"


class Screen:
    def __init__(self, studio, page):
        self.studio, self.page, self.name = studio, page, new_name("ana")
        self.project, self.tasks = add_project(studio, self.name, "abcdefghijk")
        page.goto(studio.link(self.name))
        page.get_by_text("Next task").click()
        self.number = 0
        self.next()

    @property
    def task(self):
        return self.tasks[self.number - 1]

    def next(self):
        self.number += 1
        expect(self.page.get_by_role("heading", name=f"Task {self.number}")).to_be_visible()
        self.page.wait_for_function("!Htx.isSubmitting && !Htx.isLoading")

    def choose(self, mood):
        self.page.locator(".lsf-choices label", has_text=mood).click()

    def submit(self):
        """Press the keys wherever the focus is, and give the values that the server then holds."""
        self.page.keyboard.press("Control+Enter")
        task = self.task
        self.next()
        (annotation,) = self.studio.lead.get(f"/api/tasks/{task}/").json()["annotations"]
        return values(annotation["result"])


def values(result):
    return {item["from_name"]: next(iter(item["value"].values()))[0] for item in result}


@pytest.fixture(scope="module")
def screen(chromium, studio_server):
    """The tests share one page, and each leaves it at a fresh task."""
    page = new_page(chromium)
    yield Screen(studio_server, page)
    page.close()


def test_escape_and_tab_keep_an_edit_and_ctrl_enter_submits_from_a_box(screen):
    page = screen.page
    screen.choose("low")
    page.fill(NOTE, "Kept")
    page.keyboard.press("Escape")
    page.locator(NOTE).press("End")
    page.keyboard.type(" twice")
    page.keyboard.press("Tab")
    page.locator(NOTE).press("End")
    page.keyboard.type(" and sent")
    assert screen.submit() == {"mood": "low", "note": "Kept twice and sent"}

    screen.choose("high")
    page.fill("[name=comment]", "Typed, with no Enter")
    assert screen.submit() == {
        "mood": "high",
        "note": "Drafted.",
        "comment": "Typed, with no Enter",
    }


def test_arrow_keys_keep_the_focus_in_a_row_of_choices(screen):
    screen.page.locator("input[type=radio]").first.focus()
    for key, place in [("Right", 1), ("Down", 2), ("Right", 0), ("Left", 2), ("Up", 1)]:
        screen.page.keyboard.press(f"Arrow{key}")
        expect(screen.page.locator("input[type=radio]").nth(place)).to_be_focused()
    assert screen.submit()["mood"] == "even"

    screen.page.locator("input[type=radio]").first.focus()
    screen.page.keyboard.press("4")  # The key of the fourth choice on the screen.
    assert screen.submit()["mood"] == "high"


def test_autosave_goes_on_after_a_refused_submit(screen):
    page = screen.page
    page.fill(NOTE, "Before the refusal")
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="OK").click()
    with page.expect_response(
        lambda reply: "/drafts" in reply.url and "After" in reply.request.post_data
    ) as saved:
        page.fill(NOTE, "After the refusal")
        page.keyboard.press("Tab")
    assert values(saved.value.json()["result"]) == {"note": "After the refusal"}
    screen.choose("low")
    assert screen.submit() == {"mood": "low", "note": "After the refusal"}


def test_typed_text_survives_a_reload_and_a_submit_waits_for_the_network(screen):
    page = screen.page
    page.fill(NOTE, "Typed, and never left")
    page.reload()
    expect(page.locator(NOTE)).to_have_value("Typed, and never left")
    screen.choose("low")
    page.context.set_offline(True)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".tk-notice")).to_contain_text("Not saved")
    page.context.set_offline(False)
    task = screen.task
    screen.next()
    (annotation,) = screen.studio.lead.get(f"/api/tasks/{task}/").json()["annotations"]
    assert values(annotation["result"]) == {"mood": "low", "note": "Typed, and never left"}
    assert page.evaluate("Object.keys(localStorage).filter(name => name.includes('typed'))") == []


def test_the_time_of_an_answer_leaves_out_a_hidden_tab_and_sleep(screen):
    page, task = screen.page, screen.task
    pass_time(page, 1000)
    pass_time(page, 2000, hidden=True)
    with page.expect_response(lambda reply: "/drafts" in reply.url) as saved:
        screen.choose("low")
    assert 1000 <= saved.value.json()["lead_time"] < 1500
    page.reload()
    expect(page.locator(".lsf-choices input:checked")).to_have_count(1)
    pass_time(page, 4000, asleep=True)
    assert screen.submit()["mood"] == "low"
    (annotation,) = screen.studio.lead.get(f"/api/tasks/{task}/").json()["annotations"]
    assert 1000 <= annotation["lead_time"] < 1500
    page.reload()
    screen.number -= 1
    screen.next()


def test_a_task_withdrawn_while_on_screen_gives_way_to_the_next(screen):
    screen.choose("low")
    screen.studio.lead.delete(f"/api/tasks/{screen.task}/").raise_for_status()
    screen.page.keyboard.press("Control+Enter")
    screen.next()
    expect(screen.page.locator(".tk-notice")).to_contain_text("no longer yours")
    assert "try again" not in screen.page.inner_text("body")


def test_no_button_in_sight_is_refused(screen):
    page, failed = screen.page, []
    page.on("response", lambda reply: reply.status >= 400 and failed.append(reply.url))
    page.locator(".tk-home").click()
    page.get_by_text("Your answers").click()
    page.get_by_text("Order by").click()
    with page.expect_response(lambda reply: "/api/tasks" in reply.url):
        page.locator(".lsf-menu-dm, [role=listbox]").get_by_text("Inner ID").click()
    with page.expect_response(lambda reply: "/api/tasks" in reply.url):
        page.get_by_label("Sort descending").or_(page.get_by_label("Sort ascending")).click()
    for name in ("Export", "Import", "Settings", "Actions"):
        expect(page.get_by_text(name, exact=True)).to_be_hidden()
        assert page.get_by_text(name, exact=True).count() == 1
    page.get_by_text("Label All Tasks").click()
    expect(page.get_by_role("heading", name=f"Task {screen.number}")).to_be_visible()
    page.get_by_role("link", name="Projects").click()
    expect(page.get_by_role("heading", name="Your rounds")).to_be_visible()
    assert failed == []

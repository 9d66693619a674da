"""The panel loses nothing, and says truthfully how safe the work is."""

import random

import pytest
from playwright.sync_api import expect

import annotate
from annotate.studio.server.process import start_studio, stop_studio
from tests.annotate.studio.panel.panel_seat import PanelSeat
from tests.annotate.studio.planned import add_dialogues, stored_labels
from tests.annotate.studio.server.desks import new_name

COPIES = "Object.keys(localStorage).filter(name => !name.includes('instructions'))"


@pytest.fixture
def seat(chromium, studio, panel):
    name = new_name("sam")
    made = PanelSeat(chromium, name, studio.link(name))
    yield made
    made.page.close()


def is_saved(seat):
    expect(seat.page.locator("#status")).to_have_text("Saved")
    assert seat.page.evaluate(COPIES) == []


def test_edits_survive_reloads_network_cuts_and_a_restart(seat, studio, tmp_path):
    folder, page, chance = tmp_path / "workspace", seat.page, random.Random(23)
    (name,) = add_dialogues(folder, "support", [4])
    project = seat.take("correction", folder)
    wanted, turn = {n: f"Believes {name} {n}." for n in (2, 3, 4)}, 2

    def edit():
        word = f" w{chance.randrange(1000)}"
        seat.type(word)
        wanted[turn] += word

    events = ["reload", "home", "cut", "next", "back"] * 2 + ["restart"]
    chance.shuffle(events)
    for event in events:
        edit()
        if event == "next" and turn < 4:
            seat.keys("Enter")
            turn += 1
        elif event == "back" and turn > 2:
            seat.keys("PageUp")
            turn -= 1
        elif event == "reload":
            seat.reload()
        elif event == "home":
            page.get_by_role("link", name="Your rounds").click()
            page.goto(project.url)
            seat.wait()
        elif event == "cut":
            page.context.set_offline(True)
            edit()
            seat.shows("status", "Not saved")
            page.goto("about:blank")
            page.context.set_offline(False)
            page.goto(project.url)
            seat.wait()
        elif event == "restart":
            stop_studio(workspace=studio.workspace)
            try:
                edit()
                seat.shows("status", "Not saved. The server cannot be reached.")
            finally:
                start_studio(workspace=studio.workspace)
            is_saved(seat)
        expect(page.get_by_role("textbox", name="Belief")).to_have_value(wanted[turn])
    is_saved(seat)
    seat.keys(*["Enter"] * (4 - turn))
    seat.submit()
    assert annotate.pull(workspace=folder).new == 3
    labels = stored_labels(folder, name, seat.name)
    assert {number: label.values["belief"] for number, label in labels.items()} == wanted


def test_a_failed_submit_keeps_the_form_and_an_unsent_edit_says_so(seat, studio, tmp_path):
    folder, page = tmp_path / "workspace", seat.page
    (name,) = add_dialogues(folder, "support", [2])
    project = seat.take("correction", folder)
    seat.type(" One.")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/annotations", lose_the_reply, times=1)
    seat.keys("Control+Enter")
    seat.shows("notice", "Not submitted")
    seat.type(" Two.")
    seat.submit()
    (task,) = studio.tasks(project.id)
    assert len(task["annotations"]) == 1
    assert page.evaluate(COPIES) == []

    page.locator("#tasks").select_option(index=0)
    seat.shows("status", "Submitted")
    seat.type(" Three.")
    seat.shows("status", "count only once you submit")
    page.goto(project.url)
    seat.shows("tasks", "changed, not submitted")
    page.wait_for_function(f"{COPIES}.length === 0")  # The change has reached the server.
    (notice,) = annotate.pull(workspace=folder).unsubmitted
    assert (notice.record, "1 dialogue" in notice.reason) == (f"{seat.name}, correction", True)
    assert stored_labels(folder, name, seat.name)[2].values["belief"].endswith("One. Two.")
    seat.submit()
    pulled = annotate.pull(workspace=folder)
    assert (pulled.updated, pulled.unsubmitted) == (1, ())
    assert stored_labels(folder, name, seat.name)[2].values["belief"].endswith("Two. Three.")

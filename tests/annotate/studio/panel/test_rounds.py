"""Every kind of round and field in the panel, in Chromium on a real server."""

import json

import httpx
import pytest
from playwright.sync_api import expect

import annotate
import qc
from annotate.studio.server.process import read_login
from tests.annotate.studio.panel.panel_seat import PanelSeat, published
from tests.annotate.studio.planned import (
    COST,
    TIME,
    add_dialogues,
    beliefs,
    correct,
    counted,
    stored_labels,
    tasks,
)
from tests.annotate.studio.seat import pass_time
from tests.annotate.studio.server.desks import new_name, refused
from tests.annotate.studio.transcripts import OURS, THEIRS, WORDING, chat, write
from tests.study import ANA, BEN, Study, emotions

AWKWARD = "It's $5 & <b>not bold</b> <img src=x onerror=fail()> </script> {{i}} 🙂"
SCHEME = """
name = "talk"
unit = "message"
roles = ["host", "guest"]
{top}
[fields.act]
kind = "{kind}"
options = {options}
{more}
"""


@pytest.fixture
def seat(chromium, studio, panel):
    name = new_name("pia")
    made = PanelSeat(chromium, name, studio.link(name))
    yield made
    made.page.close()
    assert made.errors == []


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


def declare(folder, options, kind="choice", top="", more=""):
    (own := folder.parent / "talk").mkdir(exist_ok=True)
    text = SCHEME.format(options=json.dumps(options), kind=kind, top=top, more=more)
    (own / "scheme.toml").write_text(text)
    annotate.add_scheme(own, workspace=folder)


def talk(folder, length, draft):
    return add_dialogues(folder, "talk", [length], roles=["host", "guest"], draft=lambda *_: draft)


def test_one_key_labels_a_message_and_later_ones_stay_hidden(seat, folder):
    declare(folder, [f"act{n}" for n in range(1, 13)])
    (name,) = talk(folder, 2, {"act": "act1"})
    seat.take("correction", folder, blind=1)
    assert "by the guest" not in seat.page.content()
    seat.keys("ArrowDown", "Control+Enter")
    assert (seat.text("fault"), seat.text("dialogue").count("Line")) == ("Act needs an answer.", 1)
    seat.keys("3", "w", "5", "ArrowUp", "0")
    seat.click("act2")
    code = seat.page.locator("#tasks option").inner_text()
    seat.submit()
    rows = published(folder, "talk")
    assert [rows[name, n]["act"] for n in range(1, 5)] == ["act3", "act12", "act10", "act2"]
    origins = [label.answered for label in stored_labels(folder, name, seat.name).values()]
    assert [origin.whole_dialogue for origin in origins] == [False, False, True, False]
    assert all(origin.seconds > 0 for origin in origins)
    assert annotate.show_dialogue(code.lower(), workspace=folder).dialogue_id == name


def test_a_turns_time_leaves_out_a_hidden_tab_and_sleep(seat, folder):
    declare(folder, ["ask", "tell"])
    (name,) = talk(folder, 1, {"act": "ask"})
    seat.take("correction", folder, blind=1)
    pass_time(seat.page, 1000)
    pass_time(seat.page, 2000, hidden=True)
    pass_time(seat.page, 4000, asleep=True)
    seat.keys("1", "2")
    seat.submit()
    annotate.pull(workspace=folder)
    assert 1000 <= stored_labels(folder, name, seat.name)[1].answered.seconds < 1500


def test_a_long_list_is_filtered_and_a_scheme_can_show_later_turns(seat, folder):
    declare(folder, [f"tag {n}" for n in range(50, 0, -1)], top='later_turns = "shown"')
    (name,) = talk(folder, 1, {"act": "tag 1"})
    seat.take("correction", folder)
    seat.shows("dialogue", "by the guest")
    seat.type("tag 4\nnone such\n")
    seat.keys("Control+a")
    seat.type("37\n")
    seat.submit()
    assert [row["act"] for row in published(folder, "talk").values()] == ["tag 4", "tag 37"]
    assert stored_labels(folder, name, seat.name)[1].answered.whole_dialogue


def test_a_ledger_gives_the_same_labels_as_label_studios_own_controls(seat, folder):
    (name,) = add_dialogues(folder, "persuasion", [4], text=AWKWARD)
    seat.take("correction", folder)
    seat.shows("dialogue", AWKWARD)
    assert seat.page.locator("#dialogue img").count() == 0
    seat.page.get_by_role("button", name="Delete this concern").last.click()
    seat.keys("Enter", "Tab", "n", "Enter", "Enter")
    assert seat.text("fault") == "Beliefs has a concern without text."
    seat.page.get_by_role("textbox", name="concern").fill(AWKWARD)
    seat.keys("Enter", "1", "Enter", "Tab")
    assert COST.text not in seat.text("form")  # It was resolved at the turn before.
    seat.keys("Enter", "Tab", "k", "1")
    seat.page.get_by_label("Comment").fill("Is this a promise?")
    seat.submit()
    rows = published(folder, "persuasion")
    assert [rows[name, n]["resolved"] for n in (2, 3, 4)] == [[COST.text], [], [AWKWARD]]

    other = folder.with_name("other")
    study = Study(other)
    study.add_dialogues("persuasion", [4], text=AWKWARD)
    study.push("correction", [ANA])
    edits = {4: {"positive": ["Still keen.", "It is worth a try."]}}
    concerns = [(COST.text, 1, 2), None, (AWKWARD, 2, 4)]
    study.answer(study.tasks(ANA)[0], edits, concerns=concerns)
    study.pull()
    ours, theirs = stored_labels(folder, name, seat.name), stored_labels(other, name, ANA)
    assert [x.values for x in ours.values()] == [x.values for x in theirs.values()]
    assert ours[4].answered.comment == "Is this a promise?"


def test_sentences_scales_and_their_rating(seat, folder):
    (name,) = add_dialogues(folder, "support", [3])
    seat.take("correction", folder)
    seat.type(" Truly.")
    seat.keys("Tab", "1", "f", "2", "Enter", "Enter")
    seat.submit()
    rows = published(folder, "support")
    assert rows[name, 2]["belief"] == f"Believes {name} 2. Truly."
    assert rows[name, 2]["emotion"] == emotions(sadness=1, fear=2)
    assert rows[name, 3]["emotion"] == emotions(sadness=2)

    seat.take("rating", folder, pretags="draft")
    seat.shows("form", f"Believes {name} 2.")
    count = seat.page.locator("#form section").count()
    seat.keys(*["2"] * count, *["3"] * count)
    seat.submit()
    assert annotate.pull(workspace=folder).new == 2
    scores = [{*counted(folder, pair).values()} for pair in tasks(folder, seat.name, "rating")]
    assert scores == [{2}, {3}]


def test_a_judge_starts_from_any_answer_and_typing_changes_no_verdict(seat, folder):
    (name,) = add_dialogues(folder, "persuasion", [2])
    correct(folder, {ANA: {}, BEN: {1: {"beliefs": beliefs(raised=[TIME]), "desire": 0}}})
    qc.accept(workspace=folder)
    seat.take("adjudication", folder)
    assert COST.text in seat.page.locator("mark").first.text_content()
    seat.type("Doubts over money, Very bad")
    expect(seat.page.locator("#form [aria-pressed=true]")).to_have_count(0)
    ((_, task),) = tasks(folder, seat.name, "adjudication")
    bens = [one.track[1]["desire"] for one in task.question.answers].index(0)
    seat.keys(str(3 + bens), "Tab", "n")
    seat.type("Over 1 hour by bus.")
    seat.submit()
    row = published(folder, "persuasion")[name, 1]
    assert [belief["text"] for belief in row["beliefs"]] == [TIME.text, "Over 1 hour by bus."]
    assert row["desire"] == 0


def test_a_judge_settles_a_dialogues_disputed_turns_on_one_screen(seat, folder):
    (name,) = add_dialogues(folder, "support", [3])
    correct(folder, {ANA: {}, BEN: {2: {"intent": "To listen."}, 3: {"intent": "To ask."}}})
    qc.accept(workspace=folder)
    seat.take("adjudication", folder)
    pairs = tasks(folder, seat.name, "adjudication")
    bens = [one["intent"] for one in pairs[0][1].question.competing].index("To listen.")
    seat.keys(str(1 + bens), str(3 + bens))
    seat.type(" Edited.")
    seat.submit()
    rows = published(folder, "support")
    assert [rows[name, n]["intent"] for n in (2, 3)] == ["To listen.", "To ask."]
    assert rows[name, 3]["belief"] == f"Believes {name} 3. Edited."


def test_an_outdated_task_explains_a_split_and_asks_only_for_it(seat, folder):
    mood = '[fields.mood]\nkind = "choice"\noptions = ["low", "high"]'
    declare(folder, ["ask", "tell"], "choices", more=mood)
    ticks = {1: ["ask", "tell"], 2: ["ask"]}
    (name,) = add_dialogues(
        folder,
        "talk",
        [1],
        roles=["host", "guest"],
        draft=lambda _, turn: {"act": ticks[turn], "mood": "high"},
        accepted=True,
    )
    split = 'split = { tell = ["say", "show"] }\n'
    declare(folder, ["ask", "say", "show"], "choices", more=split + mood)
    seat.take("correction", folder, outdated=True)
    seat.shows("form", "“tell” was split into say, show.\nThe old answer was: ask, tell")
    assert "Mood" not in seat.text("form")
    seat.keys("Control+Enter")
    assert seat.text("fault") == "Act needs a tick."
    seat.keys("3", "1")
    seat.submit()
    row = published(folder, "talk")[name, 1]
    assert (row["act"], row["mood"]) == (["ask", "show"], "high")


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_an_exam_question_is_answered_as_its_key_has_it(seat, folder, studio, scheme):
    add_dialogues(folder, scheme, [2])
    project = seat.take("exam", folder)
    pair = tasks(folder, seat.name, "exam")[0]
    question, key = pair[1].question, pair[1].question.key
    assert question.why not in json.dumps(studio.tasks(project.id), ensure_ascii=False)
    if scheme == "support":
        seat.click(key["belief"])
        seat.keys(*(str(key["emotion"][item]) for item in emotions()))
        seat.click(key["intent"])
    else:
        for strategy in key["strategy"]:
            seat.click(strategy)
        seat.keys("Enter")
        for at, concern in enumerate(question.open_concerns, 1):
            seat.keys(*([str(at)] if concern.id in key["beliefs"]["resolved"] else []))
        lines = [("n", concern["text"]) for concern in key["beliefs"]["raised"]]
        for letter, text in lines + [("p", text) for text in key["beliefs"]["positive"]]:
            seat.type(f"{letter}{text}\n")
        seat.keys("Enter", str(key["desire"])[0])
    seat.submit()
    seat.shows("progress", "1 of 25 submitted")
    assert annotate.pull(workspace=folder).new == 1
    given = counted(folder, pair)
    if scheme == "support":
        assert given == key
    else:
        assert ({*given["strategy"]}, given["desire"]) == ({*key["strategy"]}, key["desire"])
        assert given["beliefs"]["positive"] == key["beliefs"]["positive"]
        assert [c["text"] for c in given["beliefs"]["raised"]] == [text for _, text in lines]
        assert {*given["beliefs"]["resolved"]} == {*key["beliefs"]["resolved"]}


def test_a_comparison(seat, folder, tmp_path):
    files = [write(tmp_path / f"{name}.jsonl", chat(name, "d", 2)) for name in (OURS, THEIRS)]
    seat.take("comparison", folder, files=files)
    for _ in range(2):
        key = "1" if WORDING[OURS] in seat.page.locator(".response").first.inner_text() else "3"
        seat.keys(*[key] * seat.page.locator("#form section").count())
        seat.submit()
    assert annotate.pull(workspace=folder).new == 2
    (compared,) = qc.report(workspace=folder).comparisons
    assert {dimension.difference.value for dimension in compared.dimensions} == {1}


def test_a_judge_can_tell_a_dialogue_that_was_sent_again_from_its_first_task(seat, folder):
    """Nobody answers turn 2, which must not keep the task from opening."""
    (name,) = add_dialogues(folder, "persuasion", [2])
    study = Study(folder)

    def answer(author, desire):
        study.import_rows([{"dialogue_id": name, "turn": 1, "desire": desire}], author=author)
        qc.accept(workspace=folder)

    answer("ana", -1)
    answer("ben", 0)
    seat.take("adjudication", folder)
    assert "your own ticks make no new dispute" in seat.page.locator("#instructions").text_content()
    seat.keys("1")
    seat.submit()
    annotate.pull(workspace=folder)
    answer("ben", 1)
    annotate.push("adjudication", seat.name, workspace=folder)
    seat.page.reload()
    seat.shows("tasks", "(sent again)")
    first, second = seat.page.locator("#tasks option").all_inner_texts()
    assert second == first.replace("✓", "(sent again)")


def test_opting_out_and_closing_reach_all_turns_of_a_sheet(seat, folder, studio):
    add_dialogues(folder, "support", [3, 4, 3])
    project = seat.take("correction", folder)
    assert annotate.push("correction", seat.name, workspace=folder).created == 0
    seat.page.get_by_role("button", name="Opt out").click()
    seat.shows("progress", "0 of 2 submitted")
    seat.shows("tasks", "(opted out)")
    seat.keys("Enter", "Enter")
    seat.submit()
    closed = annotate.close_round("correction", workspace=folder)
    assert (closed.pulled.opted_out, closed.pulled.new, closed.withdrawn) == (2, 3, 2)
    assert len(studio.tasks(project.id)) == 2


def test_questions_on_several_turns_reach_the_lead_whose_reply_comes_back(seat, folder, studio):
    add_dialogues(folder, "support", [3])
    project = seat.take("correction", folder)
    seat.page.get_by_label("Ambiguous").check()
    seat.page.get_by_label("Comment").fill("Sarcasm?")
    seat.keys("Enter")
    seat.page.get_by_label("Comment").fill("And here?")
    seat.submit()
    annotate.pull(workspace=folder)

    login, lead = read_login(studio.workspace), seat.page.context.browser.new_page()
    lead.goto(studio.url)
    lead.fill("[name=email]", login.email)
    lead.fill("[name=password]", login.password)
    lead.keyboard.press("Enter")
    remark = lead.locator("article", has_text=seat.name)
    expect(remark).to_contain_text("Turn 2: Sarcasm?\nTurn 3: And here?")
    expect(remark.locator("mark")).to_have_text("ambiguous")
    remark.get_by_role("textbox").fill("Take it <b>literally</b>.")
    with lead.expect_navigation():
        remark.get_by_role("button", name="Reply").click()
    lead.goto(project.url)
    lead.keyboard.press("Escape")
    expect(lead.locator("#status")).to_have_text("A trial: nothing is saved")
    lead.close()

    annotate.close_round("correction", workspace=folder)
    seat.page.locator("#tasks").select_option(index=0)
    seat.shows("notes", "Take it <b>literally</b>.")
    seat.type(" Late.")
    seat.shows("status", "Not saved. This round is closed")


def test_a_colleague_and_a_visitor_get_neither_the_page_nor_its_tasks(studio, panel, folder):
    add_dialogues(folder, "support", [2])
    (project,) = annotate.push(
        "correction", new_name("ana"), workspace=folder, skip_exam=True
    ).projects
    own, colleague = studio.enter(project.invitation), studio.account(new_name("ben"))
    page = f"/projects/{project.id}/data"
    for path in (page, f"{page}?tasks"):
        assert own.get(path).status_code == 200
        assert refused(colleague.get(path))
        assert refused(httpx.get(studio.url + path, trust_env=False))
    assert refused(own.get("/tomkit/panel/page.html"))

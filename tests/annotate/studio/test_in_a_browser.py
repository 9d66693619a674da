"""People work in Chromium on a real server, and the dataset holds what they clicked and typed.

The pages lack tomkit's script, so all of this holds on any Label Studio.
"""

import datasets
import pytest

import annotate
import exports
import qc
from schemas.beliefs import Concern, raise_concern
from tests.annotate.studio.planned import (
    COST,
    TIME,
    add_dialogues,
    add_drafts,
    beliefs,
    correct,
    counted,
    place_of,
    stored_labels,
    tasks,
)
from tests.annotate.studio.seat import Seat
from tests.annotate.studio.transcripts import OURS, THEIRS, WORDING, chat, write
from tests.study import drafts, emotions

ANA, BEN, CAI, DAN = "ana-browser", "ben@example.org", "cai@example.org", "dan@example.org"
AWKWARD = "It's $5 & <b>not bold</b> <img src=x> $title {{i}} 🙂"


@pytest.fixture(scope="module")
def ana(chromium, studio_server):
    seat = Seat(chromium, ANA, studio_server.link(ANA), plain=True)
    yield seat
    seat.page.close()


@pytest.fixture
def folder(tmp_path, studio):
    return tmp_path / "workspace"


def send(kind, seat, folder, **options):
    (project,) = annotate.push(
        kind, seat.name, workspace=folder, skip_exam=True, **options
    ).projects
    seat.open(project)
    assert seat.page.locator(".tk-home").count() == 0  # The script would have added it.
    return project


def dataset(folder, scheme, **options):
    """Pull, accept and export. Gives the rows of `load_dataset` by dialogue and turn."""
    annotate.pull(workspace=folder)
    qc.accept(workspace=folder, **options)
    exports.export_dataset(folder.parent / "dataset", workspace=folder)
    cache = str(folder.parent / "cache")
    splits = datasets.load_dataset(str(folder.parent / "dataset"), scheme, cache_dir=cache)
    return {(row["dialogue_id"], row["turn"]): row for split in splits.values() for row in split}


def concerns(row, field="beliefs"):
    return [(b["text"], b["since_turn"]) for b in row[field] if b["polarity"] == "negative"]


def replacing(text):
    return {1: {"beliefs": beliefs(raised=[Concern(id=COST.id, text=text), TIME])}}


def test_corrections_and_blind_work_on_the_ledger(ana, folder):
    reworded, restyled, untouched = add_dialogues(folder, "persuasion", [3] * 3, text=AWKWARD)
    project = send("correction", ana, folder)
    assert AWKWARD in ana.turn(1).inner_text()
    assert ana.page.get_by_test_id("bottombar-skip-button").count() == 0
    ana.concern(1, f"Money is tight. {AWKWARD}", resolved=2)
    ana.concern(3, "The class is far.", raised=3, resolved=2)
    ana.delete_concern(2)
    ana.write(ana.turn(2), "It is fun.\nIt is near.")
    ana.submit()
    ana.click("Logical Appeal", ana.turn(1))
    ana.click("None of these", ana.turn(1))
    ana.submit()
    ana.submit(click_first=False)  # One key accepts a draft.

    pulled = annotate.pull(workspace=folder)
    assert (pulled.new, pulled.returned, pulled.problems[0].record) == (2, 1, f"{ANA}, {reworded}")
    ana.open(project)
    assert "Concern 3 is raised at turn 3 and resolved at turn 2" in ana.text("returned")
    ana.concern(3, resolved="open")
    ana.submit()

    ana.page.goto(project.url.partition("?")[0])
    ana.page.get_by_text("Dialogue ").first.wait_for()
    assert "<div" not in ana.page.locator("body").inner_text()

    table = folder.parent / "plot.csv"
    lines = [f"p,persuader,Take plot {n}.,Giving Examples\np,persuadee,No {n}.," for n in (1, 2)]
    table.write_text("\n".join(["dialogue_id,speaker,text,strategy", *lines]), encoding="utf-8")
    annotate.import_files([table], workspace=folder, labels="ignore")
    add_drafts(folder, "persuasion", "draft", corpus="plot")
    send("correction", ana, folder, round_name="blind", blind=1.0)
    assert "Giving Examples" not in ana.turn(1).locator(".tk-said").inner_text()
    assert COST.text not in ana.page.content()
    for turn in (1, 2):
        assert len(ana.missing()) == 6 - 2 * turn
        ana.click("Task Inquiry", ana.turn(turn))
        ana.click("unwilling", ana.turn(turn))
    ana.concern(1, "The plot is too expensive")
    assert len(ana.missing()) == 1
    ana.concern(1, raised=1, resolved=2)
    ana.concern(2, "The plot is too far away", raised=2, resolved="open")
    assert ana.missing() == []
    ana.submit()

    rows = dataset(folder, "persuasion")
    money = f"Money is tight. {AWKWARD}"
    assert [concerns(rows[reworded, n]) for n in (1, 2, 3)] == [
        [(money, 1)],
        [],
        [("The class is far.", 3)],
    ]
    assert rows[reworded, 2]["resolved"] == [money]
    assert [belief["text"] for belief in rows[reworded, 2]["beliefs"]] == [
        "It is fun.",
        "It is near.",
    ]
    assert [rows[restyled, n]["strategy"] for n in (1, 2)] == [[], ["Logical Appeal"]]
    assert concerns(rows[untouched, 2]) == [(COST.text, 1), (TIME.text, 1)]
    assert concerns(rows["plot/p", 2]) == [("The plot is too far away", 2)]
    assert rows["plot/p", 2]["resolved"] == ["The plot is too expensive"]

    # Two others replace the concern that she kept.
    cold = replacing("The hall is cold.")
    correct(folder, {BEN: cold, CAI: cold}, "second", ids=[untouched])
    row = dataset(folder, "persuasion")[untouched, 2]
    assert concerns(row) == [("The hall is cold.", 1), (TIME.text, 1)]
    qc.accept(workspace=folder, rule="unanimous")
    assert {dispute.dialogue_id for dispute in qc.disputes(workspace=folder).disputes} == {
        untouched
    }


def test_verdicts_are_published_as_they_were_on_the_screen(ana, folder, studio):
    edited, chosen, discarded = add_dialogues(folder, "persuasion", [3] * 3)
    cold = replacing("The hall is cold.")
    correct(folder, {BEN: {}, CAI: cold, DAN: cold | {2: {"desire": 0}}})
    assert qc.accept(workspace=folder, rule="unanimous").disputes == 3
    project = send("adjudication", ana, folder)
    pairs = tasks(folder, ANA, "adjudication")
    assert "example.org" not in ana.page.content()
    marked = set(ana.page.locator(".tk-ledgers mark").all_inner_texts())
    assert (marked, ana.slot(1).is_visible()) == ({COST.text, "The hall is cold."}, False)
    ana.click("Edit a copy")
    ana.concern(3, "The class is ugly.", raised=3, resolved="open")
    ana.submit()
    ana.click("Edit a copy")
    ana.concern(1, "Begun, and then left.")
    ana.click(f"Answer {'ABC'[place_of(folder, pairs[1], DAN)]}")
    ana.submit()
    ana.click("Discard the dialogue")
    ana.submit()

    rows = dataset(folder, "persuasion")
    assert concerns(rows[edited, 3]) == [("The class is ugly.", 3)]
    assert concerns(rows[chosen, 2]) == [("The hall is cold.", 1), (TIME.text, 1)]
    assert (rows[chosen, 2]["desire"], (discarded, 1) in rows) == (0, False)

    ana.page.goto(project.url.replace("labeling=1", f"task={studio.tasks(project.id)[2]['id']}"))
    ana.page.wait_for_selector(".tk-columns")
    assert ana.page.get_by_test_id("bottombar-skip-button").count() == 0
    ana.click(f"Answer {'ABC'[place_of(folder, pairs[2], BEN)]}")
    ana.update()
    rows = dataset(folder, "persuasion")
    assert concerns(rows[discarded, 1]) == [(COST.text, 1), (TIME.text, 1)]


def test_support_by_keyboard_from_correction_to_rating_and_adjudication(ana, folder):
    (name,) = add_dialogues(folder, "support", [3])
    send("correction", ana, folder)
    ana.press("123456789qwertas")  # Stray keys change no score.
    ana.keys("Tab", "Tab")  # Past the opt-out.
    ana.type("The seeker is tired.")
    ana.keys(
        "Tab", "Tab", "ArrowRight", "Tab"
    )  # An arrow key drops the focus, and Tab restores it.
    visited = []
    for _ in emotions():
        visited.append(
            ana.page.evaluate("document.activeElement.name").removeprefix("row emotion_")
        )
        if visited[-1] == "hope":
            ana.keys("ArrowRight", "Tab")
        ana.keys("Tab")
    assert visited == list(emotions())
    ana.type("To listen.")
    ana.keys("Tab")
    ana.submit(click_first=False)
    ana.press("x")
    ana.comment("Could be polite")
    ana.submit()
    rows = dataset(folder, "support")
    assert (rows[name, 2]["belief"], rows[name, 2]["intent"]) == (
        "The seeker is tired.",
        "To listen.",
    )
    assert rows[name, 2]["emotion"] == emotions(sadness=3, hope=1)
    context = stored_labels(folder, name, ANA)[3].origin
    assert (context.flags, context.comment, context.seconds > 0) == (
        ["ambiguous"],
        "Could be polite",
        True,
    )

    send("adjudication", ana, folder)
    ana.press("o")
    ana.write("Intent", "To stay.")
    ana.submit()
    row = dataset(folder, "support")[name, 3]
    assert (row["belief"], row["intent"]) == (drafts.support(name, 3)["belief"], "To stay.")

    send("rating", ana, folder, pretags="draft")  # The accepted labels are her own.
    pair = tasks(folder, ANA, "rating")[0]
    criteria = pair[0].settings.criteria
    ratings = {criterion.key: n % 3 + 1 for n, criterion in enumerate(criteria)}
    for criterion in criteria:
        if criterion is criteria[-1]:
            assert [row.startswith(criterion.question) for row in ana.missing()] == [True]
        ana.score(criterion.question, ratings[criterion.key])
    ana.submit()
    ana.click("Opt out of this dialogue")
    assert not ana.page.locator(".tk-exchange").is_visible()
    ana.submit()
    assert annotate.pull(workspace=folder).opted_out == 1
    assert counted(folder, pair) == ratings


def test_messages_one_by_one_with_fifty_options(ana, folder, tmp_path):
    options = ", ".join(f'"act ${n}"' for n in range(50))
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "scheme.toml").write_text(
        'name = "talk"\nunit = "message"\nroles = ["host", "guest"]\n'
        f'[fields.act]\nkind = "choice"\nspeaker = "host"\noptions = [{options}]\n'
        '[fields.title]\nkind = "choices"\nspeaker = "guest"\noptions = ["$5 <b>", "other"]\n',
        encoding="utf-8",
    )
    annotate.add_scheme(tmp_path / "own", workspace=folder)
    table = tmp_path / "talk.csv"
    table.write_text("dialogue_id,speaker,text\nd,host,Hello.\nd,guest,Five dollars.", "utf-8")
    annotate.pretag_dialogues([table], workspace=folder)
    send("correction", ana, folder)
    assert "Title" not in ana.text("form")
    ana.click("49")
    ana.submit()
    assert "$5 <b>" in ana.text("form").replace("\u2060", "")
    ana.press("1")
    ana.submit()
    rows = dataset(folder, "talk")
    assert (rows["talk/d", 1]["act"], rows["talk/d", 2]["title"]) == ("act $49", ["$5 <b>"])


def test_exams(ana, folder):
    add_dialogues(folder, "persuasion", [1])
    send("exam", ana, folder)
    expected = []
    for pair in tasks(folder, ANA, "exam"):
        ticked = [concern.id for concern in pair[1].question.open_concerns[:1]]
        ana.press("13w" + "a" * len(ticked))
        ana.write("New concerns", "Too far\nToo dear")
        ana.submit()
        raised = [raise_concern(pair[1].turn, text) for text in ("Too far", "Too dear")]
        strategy = ["Affirmation and Reassurance", "Personal Story"]
        expected.append(
            (pair, {"strategy": strategy, "beliefs": beliefs([], raised, ticked), "desire": 0})
        )
        if ticked:
            break
    send("exam", ana, folder, scheme="support")
    pair = tasks(folder, ANA, "exam", "support")[0]
    options = pair[1].question.options
    ana.press("2")
    ana.score("Joy", 2)
    ana.click(options["intent"][3])
    ana.submit()
    picked = {"belief": options["belief"][1], "intent": options["intent"][3]}
    expected.append((pair, picked | {"emotion": emotions(joy=2)}))
    assert annotate.pull(workspace=folder).new == len(expected)
    for pair, values in expected:
        assert counted(folder, pair) == values


def test_a_comparison_of_two_live_chats(ana, folder, studio, tmp_path):
    goal = f"Join the choir. {AWKWARD}"
    files = [
        write(tmp_path / f"{s}.jsonl", chat(s, f"{s}/1", 2, said=f"{AWKWARD} {s[0]}", goal=goal))
        for s in (OURS, THEIRS)
    ]
    options = {"workspace": folder, "files": files, "round_name": OURS}
    (project,) = annotate.push("comparison", ANA, **options).projects
    assert annotate.push("comparison", ANA, **options).created == 0
    held = studio.lead.get(f"/api/projects/{project.id}/").text + str(studio.tasks(project.id))
    assert (OURS in held, THEIRS in held, WORDING[OURS] in held) == (False, False, True)

    assert "comparing responses" in ana.open(project)
    for flag in ("", "x"):
        assert AWKWARD in ana.text("setting")
        assert ana.text("history").count(AWKWARD) == (4 if flag else 0)
        ours_first = WORDING[OURS] in ana.page.locator(".tk-response").first.inner_text()
        ana.press(("1wd7i" if ours_first else "3wa9i") + flag)
        ana.submit()

    assert annotate.pull(workspace=folder).new == 2
    (found,) = qc.report(workspace=folder).comparisons
    assert [d.difference.value for d in found.dimensions] == [1, 0, -1, 1, 0]
    assert (found.separate_turns, found.flagged) == (1, 1)

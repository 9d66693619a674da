"""Two annotators work in Chromium on a real server, and what is pulled is what they clicked."""

import pytest

from annotate.studio.pulling.pull import pull
from annotate.studio.pushing import push
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import get_dialogue
from qc import report
from schemas.beliefs import Concern, raise_concern
from schemas.persuasion import PERSUASION
from tests.annotate.studio.seat import Seat
from tests.annotate.studio.study import (
    COST,
    TIME,
    add_dialogues,
    add_drafts,
    beliefs,
    counted,
    dispute,
    draft,
    dump,
    emotions,
    labels,
    tasks,
)
from tests.annotate.studio.transcripts import OURS, THEIRS, WORDING, chat, write

ANA, BEN = "ana.browser@example.org", "ben.browser@example.org"
AWKWARD = "It's $5 & <b>not bold</b> <img src=x> $title 🙂"


@pytest.fixture(scope="module")
def seats(chromium):
    found = Seat(chromium, ANA), Seat(chromium, BEN)
    yield found
    for seat in found:
        seat.page.close()


@pytest.fixture
def folder(tmp_path, studio):
    return tmp_path / "workspace"


def send(kind, seat, folder, **options):
    (project,) = push(kind, seat.email, workspace=folder, skip_exam=True, **options).projects
    return seat.open(project)


def snapshot(positive, negative):
    stated = [(text, "positive") for text in positive] + [(text, "negative") for text in negative]
    return beliefs() | {"snapshot": [{"text": text, "polarity": p} for text, p in stated]}


def test_persuasion_from_correction_to_adjudication(seats, folder):
    ana, ben = seats
    (name,) = add_dialogues(folder, "persuasion", [3], text=AWKWARD)

    send("correction", ana, folder)
    assert AWKWARD in ana.text("exchange")
    ana.reword(COST.text, "The class costs $5 a week, which is too much.")
    ana.delete(TIME.text)
    ana.press("9")
    ana.submit()
    assert AWKWARD in ana.text("history")
    ana.submit()
    ana.press("x")
    ana.write("comment", "Could be polite")
    ana.submit()

    send("correction", ben, folder, round_name="blind", blind=1.0)
    assert COST.text not in ben.page.content()
    ben.press("4q")
    ben.write("beliefs_concerns", "Too dear")
    ben.submit()
    ben.press("8w")
    ben.write("beliefs_concerns", "Too dear")
    ben.write("beliefs_positive", "Sounds fun")
    ben.submit()
    ben.click("Opt out of this dialogue")
    assert not ben.page.locator(".tk-exchange").is_visible()
    ben.submit()

    pulled = pull(workspace=folder)
    assert (pulled.new, pulled.opted_out, pulled.invalid, pulled.dropped) == (5, 1, 0, 1)
    hers, his = labels(folder, name, ANA), labels(folder, name, BEN)
    reworded = Concern(id=COST.id, text="The class costs $5 a week, which is too much.")
    assert hers[1].values == {
        "strategy": ["Logical Appeal", "Task Inquiry"],
        "beliefs": beliefs(raised=[reworded]),
        "desire": -1,
    }
    assert hers[2].values == draft("persuasion", 2, name)
    assert hers[3].values["beliefs"] == beliefs(["It is worth a try."], resolved=[COST.id])
    assert (hers[3].context["flags"], hers[3].context["comment"]) == (
        ["ambiguous"],
        "Could be polite",
    )
    assert hers[3].context["seconds"] > 0
    with open_workspace(folder) as workspace:
        track = {turn: label.values for turn, label in hers.items()}
        states = PERSUASION.states(get_dialogue(workspace, name), track)
    assert [concern.text for concern in states[3].resolved] == [reworded.text]
    assert [label.values for label in his.values()] == [
        {"strategy": ["Expression of Views"], "beliefs": snapshot([], ["Too dear"]), "desire": -1},
        {
            "strategy": ["Supplying Information"],
            "beliefs": snapshot(["Sounds fun"], ["Too dear"]),
            "desire": 0,
        },
    ]
    assert (his[1].saw, his[1].context["mode"]) == (None, "blind")

    dispute(folder, name, 1)
    dispute(folder, name, 2)
    send("adjudication", ana, folder)
    assert "example.org" not in ana.text("form")
    ana.click("Answer B")
    ana.submit()
    assert f"Concern: {reworded.text}" in ana.text("candidates")  # Carried over from turn 1.
    ana.press("o")
    ana.press("7e")
    ana.write("beliefs_positive", "Keen")
    ana.submit()
    assert pull(workspace=folder).new == 2
    first, second = tasks(folder, ANA, "adjudication")
    assert counted(folder, first) == {
        "choice": "candidate",
        "label": first[1].shown["candidates"][1],
    }
    other = {"strategy": ["Giving Examples"], "beliefs": snapshot(["Keen"], []), "desire": 1}
    assert counted(folder, second) == {"choice": "other", "values": other}

    before = dump(folder)
    pull(workspace=folder)
    assert dump(folder) == before


def test_support_from_correction_to_rating_and_adjudication(seats, folder):
    ana, ben = seats
    (name,) = add_dialogues(folder, "support", [2])
    drafted = draft("support", 2, name)

    instructions = send("correction", ben, folder)
    assert instructions.index("self-harm") < 100
    ben.reword(drafted["intent"], "The supporter intends to listen.")
    ben.score("Fear", 1)
    ben.press("123456789qwertas")  # Stray keys change no score.
    ben.submit()
    send("correction", ana, folder, round_name="blind", blind=1.0)
    ana.write("belief", "The seeker is tired.")
    ana.score("Hope", 3)
    ana.write("intent", "To cheer them up.")
    ana.submit()
    pull(workspace=folder)
    assert labels(folder, name, BEN)[2].values == drafted | {
        "emotion": emotions(sadness=2, fear=1),
        "intent": "The supporter intends to listen.",
    }
    assert labels(folder, name, ANA)[2].values == {
        "belief": "The seeker is tired.",
        "emotion": emotions(hope=3),
        "intent": "To cheer them up.",
    }

    send("rating", ana, folder)
    ((round_, task),) = tasks(folder, ANA, "rating")
    assert drafted["belief"] in ana.text("form")
    ana.page.locator(".tk-criterion label > span > span:not(.ant-radio-inner)").first.hover()
    ana.page.get_by_text(round_.settings["criteria"][0]["levels"][0]).filter(
        visible=True
    ).wait_for()
    ratings = {c["key"]: n % 3 + 1 for n, c in enumerate(round_.settings["criteria"])}
    for criterion in round_.settings["criteria"]:
        ana.score(criterion["question"], ratings[criterion["key"]])
    ana.submit()
    dispute(folder, name, 2)
    send("adjudication", ben, folder)
    ben.click("Discard the dialogue")
    ben.submit()
    pull(workspace=folder)
    assert len(ratings) == 12
    assert counted(folder, (round_, task)) == ratings
    assert counted(folder, tasks(folder, BEN, "adjudication")[0]) == {"choice": "discard"}


def test_exams(seats, folder):
    ana, ben = seats
    with open_workspace(folder, create=True):
        pass
    send("exam", ana, folder, scheme="persuasion")
    expected = []
    for pair in tasks(folder, ANA, "exam"):
        ticked = [concern["id"] for concern in pair[1].shown["open_concerns"][:1]]
        ana.press("13w" + "a" * len(ticked))
        ana.write("beliefs_concerns", "Too far")
        ana.submit()
        values = {
            "strategy": ["Affirmation and Reassurance", "Personal Story"],
            "beliefs": beliefs([], [raise_concern(pair[1].turn, "Too far")], ticked),
            "desire": 0,
        }
        expected.append((pair, values))
        if ticked:
            break
    send("exam", ben, folder, scheme="support")
    pair = tasks(folder, BEN, "exam")[0]
    options = pair[1].shown["options"]
    ben.press("2")
    ben.score("Joy", 2)
    ben.click(options["intent"][3])
    ben.submit()
    picked = {"belief": options["belief"][1], "intent": options["intent"][3]}
    expected.append((pair, picked | {"emotion": emotions(joy=2)}))
    assert pull(workspace=folder).new == len(expected)
    for pair, values in expected:
        assert counted(folder, pair) == values


def test_a_listed_concern_shows_as_typed_and_an_added_one_can_be_resolved(seats, folder):
    ana, _ = seats
    (name,) = add_dialogues(folder, "persuasion", [2])
    awkward = raise_concern(1, AWKWARD)

    def make(scheme, turn, name):
        return draft(scheme, 2, name) | {"beliefs": beliefs(raised=[awkward] * (turn == 1))}

    add_drafts(folder, "persuasion", "newer", make=make)
    send("correction", ana, folder)
    ana.write("beliefs_concerns", "Parking is hard")
    ana.submit()
    assert AWKWARD in ana.text("form").replace("\u2060", "")
    ana.press("0")
    ana.submit()
    pull(workspace=folder)
    added = raise_concern(1, "Parking is hard")
    assert labels(folder, name, ANA)[2].values["beliefs"] == beliefs(resolved=[added.id])


def test_a_comparison_of_two_live_chats(seats, folder, studio, tmp_path):
    ana, goal = seats[0], f"Join the choir. {AWKWARD}"
    files = [
        write(tmp_path / f"{s}.jsonl", chat(s, f"{s}/1", 2, said=f"{AWKWARD} {s[0]}", goal=goal))
        for s in (OURS, THEIRS)
    ]
    options = {"workspace": folder, "files": files, "round_name": OURS}
    (project,) = push("comparison", ANA, **options).projects
    assert push("comparison", ANA, **options).created == 0
    held = studio.lead.get(f"/api/projects/{project.id}/").text + str(studio.tasks(project.id))
    assert (OURS in held, THEIRS in held, WORDING[OURS] in held) == (False, False, True)

    assert "comparing responses" in ana.open(project)
    for flag in ("", "x"):
        assert AWKWARD in ana.text("setting")
        assert ana.text("history").count(AWKWARD) == (4 if flag else 0)
        ours_first = WORDING[OURS] in ana.page.locator(".tk-response").first.inner_text()
        ana.press(("1wd7i" if ours_first else "3wa9i") + flag)
        ana.submit()

    assert pull(workspace=folder).new == 2
    (found,) = report(workspace=folder).comparisons
    assert [d.difference.value for d in found.dimensions] == [1, 0, -1, 1, 0]
    assert (found.separate_turns, found.flagged) == (1, 1)

"""Two annotators go from their links through every kind of round, behind a reverse proxy."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from playwright.sync_api import expect

import qc
from annotate.studio.pull import pull
from annotate.studio.push import push
from annotate.studio.server.people import ask_consent, list_people
from annotate.studio.server.process import start_studio, stop_studio
from tests.annotate.studio.planned import add_dialogues, counted, tasks
from tests.annotate.studio.seat import Seat
from tests.annotate.studio.server.proxy import nginx
from tests.annotate.studio.transcripts import OURS, THEIRS, WORDING, chat, write
from tests.studio_fixtures import free_port
from tests.study.driver import accepted_rows

RUBRIC = """\
[[criterion]]
key = "fits"
field = "strategy"
title = "Fit"
question = "Does the strategy fit?"
levels = ["No.", "Partly.", "Yes."]
"""


def persuasion_question(name, opening, reply, strategy, desire, concern):
    raised = [{"id": "c1", "text": reply}] * concern
    beliefs = {"positive": [reply] * (not concern), "raised": raised, "resolved": []}
    answer = {"strategy": [strategy], "desire": desire, "beliefs": beliefs}
    return {"id": name, "turns": [{"opening": opening, "reply": reply}], "answer": answer}


def support_question(name, feeling, emotion):
    options = {
        "belief": [f"The seeker is {word}." for word in ("afraid", "glad")],
        "intent": [f"To ask why they are {word}." for word in ("afraid", "glad")],
    }
    answer = {key: next(one for one in both if feeling in one) for key, both in options.items()}
    turns = [
        {"opening": "Hi.", "reply": "Hello."},
        {"opening": f"I am {feeling}.", "reply": "Why?"},
    ]
    answer["emotion"] = {emotion: 2}
    return {"id": name, "turns": turns, "options": options, "answer": answer}


EXAMS = {
    "persuasion": [
        persuasion_question("1", "What stops you?", "The hall is far.", "Task Inquiry", -1, True),
        persuasion_question("2", "I loved it.", "Singing is fun.", "Personal Story", 1, False),
    ],
    "support": [support_question("1", "afraid", "fear"), support_question("2", "glad", "joy")],
}


@dataclass
class Study:
    folder: Path
    url: str
    seats: list
    links: dict = field(default_factory=dict)

    def hand_out(self, kind, scheme, **options):
        """Push a round, and give each seat once its link has led to the first task."""
        names = [seat.name for seat in self.seats]
        pushed = push(kind, names, workspace=self.folder, scheme=scheme, **options)
        assert sorted(project.annotator for project in pushed.projects) == names
        for seat, project in zip(self.seats, pushed.projects, strict=True):
            newcomer = seat.name not in self.links
            assert newcomer == bool(project.invitation)
            seat.page.goto(self.links.setdefault(seat.name, project.invitation))
            if newcomer:
                seat.page.get_by_role("button", name="I agree").click()
            seat.page.get_by_role("link", name="Next task").click()
            seat.begin()
            assert seat.page.url.startswith(f"{self.url}/projects/{project.id}/")
            yield seat
            seat.page.locator(".tk-home").click()
            expect(seat.page.get_by_text("You have no task left")).to_be_visible()
        pulled = pull(workspace=self.folder)
        assert (pulled.new, pulled.invalid) == (pushed.created, 0)


@pytest.fixture(scope="module")
def study(chromium, tmp_path_factory):
    base, refusals = tmp_path_factory.mktemp("journey"), []
    folder, front, behind = base / "workspace", free_port(), free_port()
    seats = [Seat(chromium, name) for name in ("ana", "ben@example.org")]
    for seat in seats:
        seat.page.on("response", lambda r: r.status in (401, 403, 500) and refusals.append(r.url))
    (base / "consent.md").write_text("You may stop at any time.")
    with pytest.MonkeyPatch.context() as patch, nginx(base / "nginx", front, behind, "/tom") as url:
        patch.delenv("LABEL_STUDIO_URL", raising=False)
        try:
            start_studio(workspace=folder, port=behind, public_url=url)
            ask_consent(base / "consent.md", workspace=folder)
            made = Study(folder, url, seats)
            yield made
        finally:
            for seat in seats:
                seat.page.close()
            stop_studio(workspace=folder)
    assert refusals == []
    logs = (base / "nginx/access.log").read_text() + (folder / "studio/server.log").read_text()
    assert not any(link[-32:] in logs for link in made.links.values())


def answer_question(seat, scheme):
    """Give the key's answer to whichever question is on the screen."""
    shown = seat.text("dialogue")
    key = next(q["answer"] for q in EXAMS[scheme] if q["turns"][-1]["opening"] in shown)
    if scheme == "support":
        seat.click(key["belief"])
        seat.score(next(iter(key["emotion"])).capitalize(), 2)
        seat.click(key["intent"])
    else:
        seat.click(key["strategy"][0])
        seat.click(re.compile(f"^{key['desire']} "))
        for text in key["beliefs"]["positive"]:
            seat.write("Positive beliefs", text)
        for concern in key["beliefs"]["raised"]:
            seat.write("New concerns", concern["text"])
    seat.submit()


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_from_the_link_to_the_accepted_labels(study, scheme, tmp_path):
    folder, (ana, ben) = study.folder, study.seats
    (own := tmp_path / "guidelines" / scheme).mkdir(parents=True)
    (own / "exam_short.jsonl").write_text("\n".join(map(json.dumps, EXAMS[scheme])))
    if scheme == "persuasion":
        (own / "rubric.toml").write_text(RUBRIC)
    (dialogue,) = add_dialogues(folder, scheme, [1 if scheme == "persuasion" else 2])

    for seat in study.hand_out("exam", scheme, form="short", guidelines=own.parent):
        for _ in EXAMS[scheme]:
            answer_question(seat, scheme)
    qc.grade(workspace=folder, scheme=scheme)

    for seat in study.hand_out("correction", scheme, overlap=2):
        if seat is ben and scheme == "persuasion":
            seat.concern(1, "The class is too dear.")
        elif seat is ben:
            seat.write("Intent", "The supporter intends to listen.")
        seat.submit()

    for seat in study.hand_out("rating", scheme, guidelines=own.parent):
        ((round_, task),) = tasks(folder, seat.name, "rating", scheme)
        level = 3 if seat is ana else 2
        for criterion in round_.settings.criteria:
            seat.score(criterion.question, level)
        seat.submit()
    assert set(counted(folder, (round_, task)).values()) == {2}

    files = [write(tmp_path / f"{s}.jsonl", chat(s, "d", 1, scheme=scheme)) for s in (OURS, THEIRS)]
    for seat in study.hand_out("comparison", scheme, files=files, overlap=2):
        ours = 0 if WORDING[OURS] in seat.page.locator(".tk-response").first.inner_text() else 2
        for dimension in seat.page.locator(".tk-dimension").all():
            dimension.locator("label").nth(ours).click()
        seat.submit()
    (compared,) = qc.report(workspace=folder, scheme=scheme).comparisons
    assert {dimension.difference.value for dimension in compared.dimensions} == {1}

    assert qc.accept(workspace=folder, scheme=scheme).disputes == 1
    for seat in study.hand_out("adjudication", scheme, overlap=2):
        ((_, task),) = tasks(folder, seat.name, "adjudication", scheme)
        first = task.question.answers[0].cards if scheme == "persuasion" else task.question.cards[0]
        seat.click("Answer A" if re.search("too dear|to listen", str(first)) else "Answer B")
        seat.submit()
    qc.accept(workspace=folder, scheme=scheme)
    (row,) = accepted_rows(folder, dialogue).values()
    assert re.search(
        "The class is too dear|intends to listen", str([row.get("beliefs"), row.get("intent")])
    )

    for person in list_people(workspace=folder, scheme=scheme).people:
        assert (person.link, person.consent, person.done, person.tasks) == (
            "opened",
            "agreed",
            6,
            6,
        )
        assert [(exam.passed, exam.score) for exam in person.exams] == [(True, 1)]

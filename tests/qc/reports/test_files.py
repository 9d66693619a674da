"""The page and the other files: what they lead to, and what they leave alone."""

import csv
import re

import numpy as np
import pandas as pd
import pytest

import annotate
import qc
from annotate.rounds.plan import plan_round
from annotate.studio.screens.results import to_result
from schemas.errors import InputError
from tests.annotate.studio.planned import add_dialogues, answer, entered, tasks
from tests.latex import faults_of
from tests.study import ANA, BEN, CAI, Study

LABELS = ["≥3", "naïve_ß & co", "情感", *(f"a rather long label, number {n}" for n in range(20))]
A4_TEXT = 688
"""Its width in pixels, between the page's margins."""
CUT_OFF = """[...document.querySelectorAll('html, .scroll')].filter(
    e => e.scrollWidth > e.clientWidth
        || e.matches('.scroll') && e.scrollHeight > e.clientHeight + 1
).map(e => e.innerText.slice(0, 40))"""
FOLLOW_LINKS = """[...document.querySelectorAll('a[href^="#turns?"]')].map(a => {
    apply(Object.fromEntries(new URLSearchParams(a.hash.slice('#turns?'.length))));
    return [a.hash, document.querySelectorAll('.turn').length];
})"""


@pytest.fixture
def table():
    """Zora mixes up the first two labels on ten items."""
    truth = [LABELS[n % len(LABELS)] for n in range(230)]
    zora = ["naïve_ß & co" if label == "≥3" else label for label in truth]
    long = "quentin.longname@department.of.psychology.example.org"
    return pd.DataFrame({"item": range(230), long: truth, "Yves\x1b[2J": truth, "Zora": zora})


@pytest.fixture
def page(chromium):
    opened, errors = chromium.new_page(), []
    opened.on("pageerror", errors.append)
    yield opened
    opened.close()
    assert errors == []


@pytest.fixture
def study(folder):
    """Cai differs on one turn, breaks a rule there, and leaves comments."""
    played = Study(folder)
    first, _ = played.add_dialogues("persuasion", [3, 3])

    def edits(task):
        odd = {"desire": 1, "flags": ["ambiguous"], "comment": "Ben would say <b>no</b>"}
        return odd if (task.dialogue, task.turn) == (first, 2) else {}

    played.correct({ANA: {}, BEN: {}, CAI: edits}, "for ana")
    plan_round("exam", [BEN], workspace=folder)
    pair = tasks(folder, BEN, "exam")[0]
    answer(folder, BEN, pair, pair[1].question.key, comment="An unfair question")
    return folder


def listed(page):
    page.wait_for_function("scrollY > 0")
    return page.locator(".turn h4").all_inner_texts()


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_findings_lead_to_their_turns(study, page, tmp_path):
    qc.report(workspace=study, html=tmp_path / "page.html")
    for link in ("#persuasion-mix-ups a", ".heat a[href*='other=-1'][href*='label=1']", "#audit a"):
        page.goto((tmp_path / "page.html").as_uri() + "#turns?annotator=nobody")
        page.locator(link).first.click()
        page.wait_for_selector(".turn")
        assert listed(page) == ["made_persuasion/d0, turn 2"]
    assert "flag (for ana): ambiguous" in page.locator(".turn").inner_text()
    comments = page.locator("#comments").inner_text()
    assert "Ben would say <b>no</b>" in comments
    assert "An unfair question" in comments
    page.select_option("[name=show]", "")
    page.select_option("[name=field]", "desire")
    page.select_option("[name=label]", "1 (willing)")
    assert len(listed(page)) == 3
    page.select_option("[name=annotator]", ANA)
    assert listed(page) == ["made_persuasion/d0, turn 3", "made_persuasion/d1, turn 3"]


def test_a_tables_text_and_comments_reach_the_cards_and_a_comment_opens_its_own(page, tmp_path):
    rows = [
        (
            f"d{n // 5}",
            n,
            who,
            "ab"[n % 2],
            f"Words <b>{n}</b>",
            f"Hard {n}" if n < 2 and who == "ana" else "",
        )
        for n in range(30)
        for who in ("ana", "ben")
    ]
    columns = ["dialogue", "item", "annotator", "label", "text", "comment"]
    qc.report(pd.DataFrame(rows, columns=columns), html=tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    page.locator("#comments a").nth(1).click()
    assert listed(page) == ["d0, 1"]
    card = page.locator(".turn").inner_text()
    assert "Words <b>1</b>" in card
    assert "ana, comment: Hard 1" in card
    assert "Round" not in page.locator("#comments thead").inner_text()
    assert "0.667" in page.locator("#agreement .ticks").inner_text()


def test_a_mix_up_has_one_count_and_its_links_lead_to_that_many_items(page, tmp_path):
    chance = np.random.default_rng(1)
    truth = chance.choice(list("abcd"), 300)
    answers = {n: np.where(truth < "c", chance.choice(list("ab"), 300), truth) for n in "wxyz"}
    table = pd.DataFrame({"item": range(300), "guesser": chance.permutation(truth)} | answers)
    report = qc.report(table, html=tmp_path / "page.html")
    first = report.mix_ups[0]
    assert (report.flagged, first.labels) == (["guesser"], ("a", "b"))
    assert first.times == report.fields["label"].confusion[0][1]
    counts = f"{first.times:,} of {first.disagreements:,} disagreements, on {first.items} items."
    assert any(line.endswith(counts) for line in report.verdict)
    for link in (".verdict a[href*=other]", "#mix-ups a", ".heat a[href*='label=b&other=a']"):
        page.goto((tmp_path / "page.html").as_uri() + "#turns?annotator=nobody")
        page.locator(link).first.click()
        page.wait_for_selector(".turn")
        assert page.locator("#found").inner_text().startswith(f"{first.items} found")


def test_the_score_page_shows_the_message_before_and_prints_whole(demo, page, tmp_path):
    qc.accept(workspace=demo, trust=qc.report(workspace=demo).flagged)
    result = qc.score(workspace=demo, html=tmp_path / "score.html")
    page.goto((tmp_path / "score.html").as_uri())
    assert cut_off_in_print(page) == []
    shown = page.locator("body").inner_text()
    assert any(wrong.before for wrong in result.wrong)
    assert all(wrong.before in shown and wrong.text in shown for wrong in result.wrong)


def cut_off_in_print(page):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT, "height": 1000})
    return page.evaluate(CUT_OFF)


def test_no_link_of_a_whole_study_leads_to_nothing_and_it_prints_whole(demo, page, tmp_path):
    qc.report(workspace=demo, html=tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    reached = dict(page.evaluate(FOLLOW_LINKS))
    assert len(reached) > 100
    assert [link for link, turns in reached.items() if not turns] == []
    assert cut_off_in_print(page) == []


def test_a_table_leads_to_its_items_and_prints_whole(table, page, tmp_path):
    qc.report(table, html=tmp_path / "page.html", disagreements=tmp_path / "apart.csv")
    apart = [str(n) for n in range(0, 230, len(LABELS))]
    assert [row["item"] for row in rows_of(tmp_path / "apart.csv")[::3]] == apart
    page.goto((tmp_path / "page.html").as_uri())
    page.locator("#mix-ups a").click()
    assert listed(page) == apart
    assert cut_off_in_print(page) == []


def test_every_table_and_the_methods_compile(table, demo, tmp_path):
    qc.report(table.assign(field="≥ 50% sure"), tables=tmp_path / "one")
    qc.report(workspace=demo, tables=tmp_path / "two")
    files = sorted(tmp_path.glob("*/*.tex"))
    assert {"methods.tex", "mix-ups.tex", "simulated-ratings-1.tex"} <= {f.name for f in files}
    assert faults_of(files, tmp_path) == []
    assert not any(b"\x1b" in path.read_bytes() for path in (tmp_path / "one").iterdir())


def test_an_anonymous_report_replaces_a_named_one_and_holds_no_name(study, table, tmp_path):
    out = tmp_path / "out"
    qc.report(table, tables=out)
    (out / "mine.csv").write_text("kept")
    made = qc.report(workspace=study, tables=out, html=out / "page.html", anonymous=True)
    left = {path.name for path in out.iterdir()} - {name.rpartition("/")[2] for name in made.files}
    assert left == {"mine.csv"}
    assert not (out / "comments.csv").exists()
    for path in out.iterdir():
        text = re.sub(r"base64,[^\"]*|sha256-[^']*", "", path.read_text(errors="replace"))
        assert "An unfair question" not in text
        assert path.suffix == ".pdf" or not re.findall(r"(?i)\b(?:ana|ben|cai|zora)\b", text)


def test_an_anonymous_report_on_a_table_names_nobody_in_a_warning(tmp_path):
    rows = [f"{n},{n % 2},{n % 2},{'xy'[n % 2]}" for n in range(30)]
    (path := tmp_path / "zora.csv").write_text(
        "\n".join(["item,rater ana,rater ben,rater zora", *rows])
    )
    assert qc.report(path, anonymous=True, html=tmp_path / "page.html").warnings
    assert "zora" not in (tmp_path / "page.html").read_text()


def test_no_file_of_the_users_is_replaced_and_then_nothing_is_written(table, tmp_path):
    table.to_csv(path := tmp_path / "pairs.csv", index=False)
    before = path.read_bytes()
    for option, target in (("tables", tmp_path), ("html", path), ("disagreements", path)):
        with pytest.raises(InputError, match="tomkit did not write it"):
            qc.report(path, **{option: target})
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], before)


def test_answers_on_a_real_server_reach_the_report(studio, folder, tmp_path):
    add_dialogues(folder, "persuasion", [3] * 2)
    pushed = annotate.push("correction", [ANA, BEN], workspace=folder, skip_exam=True, overlap=2)
    for project, name in zip(pushed.projects, (ANA, BEN), strict=True):
        pairs = {pair[1].key: pair for pair in tasks(folder, name)}
        for task in studio.tasks(project.id):
            pair, edits = pairs[task["data"]["key"]], {2: {"desire": 0}} if name == BEN else {}
            result = to_result(*pair, entered(pair[1], edits), comment="Unsure" * bool(edits))
            studio.annotate(name, task["id"], result, lead_time=60)
    annotate.pull(workspace=folder)
    report = qc.report(workspace=folder, disagreements=tmp_path / "apart.csv")
    assert report.fields["desire"].percent.value == pytest.approx(2 / 3)
    assert {p.name: (p.edit_rate.value, p.median_seconds) for p in report.annotators} == {
        ANA: (0, 20),
        BEN: (pytest.approx(1 / 3), 20),
    }
    rows = rows_of(tmp_path / "apart.csv")
    assert {(r["item"], r["annotator"], r["label"], r["comment"]) for r in rows} == {
        ("2", ANA, "'-1 (unwilling)", ""),
        ("2", BEN, "0 (hesitant)", "Unsure"),
    }


def test_a_run_far_below_a_constant_is_called_so(folder, tmp_path):
    played = Study(folder)
    played.add_dialogues("persuasion", [3] * 8)
    played.correct({ANA: lambda _: {"strategy": ["Personal Story"]}})
    qc.accept(workspace=folder)
    qc.score(workspace=folder, html=tmp_path / "score.html")
    assert "scores 0.00, which is clearly below a constant" in (tmp_path / "score.html").read_text()

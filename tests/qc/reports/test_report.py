import csv
import json

import pytest

import qc
from tests.samples import dump, run_command
from tests.study import ANA, BEN

HOSTILE = '<img src=x onerror="document.title=1"> [red]$5 & $6[/red] {{ 7*7 }}'


@pytest.fixture
def table(tmp_path):
    """Cai rates at random, and the others agree."""
    rows = [f"{n},{n % 3},{n % 3},{n // 3 % 3}" for n in range(36)]
    path = tmp_path / "ratings.csv"
    path.write_text("\n".join(["item,ana,ben,cai", *rows]))
    return path


def test_a_table_needs_no_workspace_and_json_has_every_coefficient(table, tmp_path):
    done = run_command("qc", "report", table, "--categories", "0,1,2", "--json", cwd=tmp_path)
    field = json.loads(done.stdout)["fields"]["label"]
    assert (done.returncode, field["items"], field["raters"]) == (0, 36, 3)
    assert field["percent"]["value"] == pytest.approx(5 / 9)
    assert len(field["gwet_ac2_ordinal"]["ci95"]) == 2
    assert field["cohen_kappa"]["value"] is None
    assert not (tmp_path / "workspace").exists()


def test_the_gate_names_who_falls_short_and_exits_with_1(table):
    done = run_command("qc", "report", table, "--min-ac1", "0.4")
    text = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert text.startswith("The labels cannot be trusted yet")
    assert "the fields label (0.333); the annotators cai (label 0.000)." in text
    assert "108 ratings by 3 raters (ana, ben, cai), with 3 labels, of 36 items" in text
    assert qc.report(table, raters=["ana", "ben"], min_ac1=0.4).gate.passed


def test_a_gate_is_not_passed_by_measuring_nothing(study, folder, drafted):
    assert not qc.report(workspace=folder, min_ac1=0).gate.passed
    study.correct({ANA: {}})
    report = qc.report(workspace=folder, min_ac1=0)
    assert report.gate.fields == dict.fromkeys(("strategy", "beliefs", "desire"))
    assert "cannot be measured" in report.verdict[0]


def test_bad_input_exits_with_2_and_no_traceback(table):
    done = run_command("qc", "report", table, "--categories", "0,1")
    assert done.returncode == 2
    assert "'2' is not one of 0, 1" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_terminal_gives_a_verdict_the_fields_the_people_and_a_step(demo):
    lines = run_command("qc", "report", "-w", demo).stdout.splitlines()
    starts = ["SIMULATED", "It is too early", "strategy", "intent", "People to look", "What to do"]
    places = [next(n for n, x in enumerate(lines) if x.startswith(start)) for start in starts]
    assert places == sorted(places)
    assert len(lines) <= 34


def test_in_full_the_terminal_gives_the_verdict_then_tables_then_advice(demo):
    before = dump(demo)
    text = run_command("qc", "report", "--full", "-w", demo).stdout
    parts = [
        "SIMULATED STUDY",
        "rubber-stamping",
        "Agreement between",
        "Ratings:",
        "What to do next",
    ]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
    assert dump(demo) == before


def test_every_other_command_prints_for_people_and_for_programs(demo):
    for command, key in [
        ("accept", "accepted"),
        ("disputes", "disputes"),
        ("score", "fields"),
        ("audit", "findings"),
    ]:
        assert json.loads(run_command("qc", command, "-w", demo, "--json").stdout)[key]
        assert run_command("qc", command, "-w", demo).returncode == 0


def test_files_are_marked_simulated_and_anonymous_ones_name_nobody(demo, tmp_path):
    report = qc.report(
        workspace=demo, anonymous=True, html=tmp_path / "page.html", tables=tmp_path / "out"
    )
    files = {path.name: path for path in (tmp_path / "out").glob("[!.]*")}
    assert [name for name in files if not name.startswith("simulated-")] == ["report-files.txt"]
    assert files["simulated-persuasion-course.pdf"].read_bytes().startswith(b"%PDF")
    for path in (tmp_path / "page.html", *files.values()):
        assert b"simulated.example" not in path.read_bytes()
    with files["simulated-agreement.csv"].open(encoding="utf-8-sig") as file:
        row = next(r for r in csv.DictReader(file) if r["Field"] == "desire" and "*" in r["Work"])
    assert float(row["Value low"]) == report.fields["desire"].coefficient().ci95[0]


def test_the_data_tables_and_the_methods_come_from_the_record(study, folder):
    study.add_dialogues("persuasion", [3, 3])
    assert qc.report(workspace=folder).schemes["persuasion"].dataset.source == "unchecked pre-tags"
    both = {3: {"strategy": ["Task Inquiry"]}}
    study.correct({ANA: both, BEN: both})
    qc.accept(workspace=folder, rule="unanimous")
    report = qc.report(workspace=folder)
    data = report.schemes["persuasion"].dataset
    assert (data.source, data.dialogues, data.utterances, data.turns) == (
        "accepted labels",
        2,
        12,
        6,
    )
    assert data.means["Mean desire"] == pytest.approx(-1 / 3)
    assert {u.label: u.count for u in data.uses if u.count} == {
        "Logical Appeal": 4,
        "Task Inquiry": 2,
    }
    assert data.course["beliefs"]["positive"] == [0, 0, 0, 0, 1, 1]
    assert "2 annotators labelled 6 turns of 2 dialogues" in report.methods
    assert "accepted for 6 turns (at least two annotators, who all agree)" in report.methods


def test_the_page_loads_nothing_and_shows_users_text_as_typed(study, folder, tmp_path, chromium):
    study.add_dialogues("persuasion", [3, 3], text=HOSTILE)
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    qc.report(workspace=folder, html=tmp_path / "page.html")
    page, requests = chromium.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert HOSTILE in page.locator(".turn").first.inner_text()
    assert page.title().startswith("Quality report")
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    page.close()

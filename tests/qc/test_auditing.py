import qc
from annotate.importer.command import import_files
from schemas.beliefs import BeliefChange
from tests.runs import state_values
from tests.samples import dump, tom_bpd_entry, write_json
from tests.study import ANA, blind, emotions


def places(result):
    return [(case.turn, case.rule) for case in result.cases]


def test_mentos_has_the_findings_that_its_files_hold(folder, corpora):
    import_files([corpora / "MENTOS.zip"], workspace=folder)
    result = qc.audit(workspace=folder)
    found = {rule: turns for rule, turns in result.findings.items() if turns}
    assert result.turns == 12_917
    assert found == {"mixed_emotion": 12_149, "missing_emotion": 237, "too_long": 3}


def test_each_turn_is_audited_on_its_best_labels_and_nothing_changes(study, folder, drafted):
    assert qc.audit(workspace=folder).cases == []
    study.correct({ANA: {2: {"desire": 1}}})
    before = dump(folder)
    (case,) = qc.audit(workspace=folder).cases
    assert (case.dialogue_id, case.turn, case.rule, case.labels) == (
        drafted,
        2,
        "desire_against_beliefs",
        ANA,
    )
    assert qc.audit(workspace=folder, labels="pretags").cases == []
    assert qc.audit(workspace=folder, labels="accepted").turns == 0
    assert dump(folder) == before


def test_a_concern_that_drops_out_of_a_snapshot_has_vanished(study, folder):
    study.add_dialogues("persuasion", [4])
    ledger = [("Cost.", 1, 2), ("Time.", 1, 4), ("Cost.", 3), ("The time.", 4)]
    study.correct({ANA: lambda task: blind(-1) | {"concerns": ledger}}, blind=1)
    assert places(qc.audit(workspace=folder)) == [(2, "vanished_concern")]


def test_resolving_what_is_not_open_is_a_finding(folder, drafted):
    change = BeliefChange(resolved=["c9"]).value()
    state_values(folder, "draft", {"strategy": ["Task Inquiry"], "beliefs": change, "desire": 0})
    assert qc.audit(workspace=folder).findings["unknown_concern"] == 3


def test_the_rules_of_support_labels(study, folder):
    study.add_dialogues("support", [4])
    edits = {
        2: {"emotion": emotions(hope=1)},
        3: {"belief": "word " * 40 + "word"},
        4: {"intent": "N/A"},
    }
    study.correct({ANA: edits})
    assert places(qc.audit(workspace=folder)) == [
        (2, "mixed_emotion"),
        (3, "too_long"),
        (4, "placeholder"),
    ]


def test_the_tagger_doubts_labels_that_go_against_all_the_others(folder, tmp_path):
    replies = {1: "Yes, I would love to.", -1: "No, I refuse."}
    entries, flipped = [], set(range(0, 600, 19))
    for n in range(600):
        desire = (1, -1)[n % 2]
        texts = [f"Come to event {n}.", replies[desire]]
        entries.append(tom_bpd_entry(texts, f"Case {n}.", -desire if n in flipped else desire))
    import_files([write_json(tmp_path / "own.json", entries)], workspace=folder, split="train")
    doubted = qc.audit(workspace=folder).findings["doubted_label"]
    assert len(flipped) / 2 <= doubted <= len(flipped)
    assert qc.audit(workspace=folder, tagger=False).findings["doubted_label"] == 0

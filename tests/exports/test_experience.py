import json

import numpy as np
import pytest

from annotate import add_scheme, import_files, new_scheme
from annotate.pretag.summarize_command import summarize
from annotate.pretag.taggers.summaries import summarize_by_rule
from exports.experience import export_experience
from exports.reader import load_experiences, load_vectors
from schemas.errors import InputError
from tests.exports.test_dataset import load_without_tomkit
from tests.samples import POOL, dialogue, table_rows, write_table
from tests.scripted_server import completion, turn_text

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_each_training_turn_is_an_experience(study, tmp_path):
    result = export_experience(tmp_path / "x", workspace=study)
    assert result.left_out == {"not_accepted": 1, "other_split": 6, "twin": 2}
    *_, middle, closing = load_experiences(tmp_path / "x")
    assert (middle.id, middle.twin_group, middle.desire) == ("own/pool#2", "own/pool", 0)
    assert middle.belief == "Warm.; Too dear."
    assert (middle.next_strategy, closing.next_strategy) == (("Logical Appeal",), ())
    assert len(load_without_tomkit(tmp_path / "x", "default")["default"]["train"]) == 6


def test_a_built_in_summary_sees_no_later_turn_and_no_label(study, tmp_path):
    assert [summarize(workspace=study).new for _ in range(2)] == [15, 0]
    export_experience(tmp_path / "x", workspace=study)
    stored = [e.summary for e in load_experiences(tmp_path / "x")[-3:]]
    assert stored == [summarize_by_rule(dialogue(POOL[: 2 * n]))[n] for n in (1, 2, 3)]
    assert len(set(stored)) == 3


def test_a_models_summaries_resume_and_are_never_mixed_with_others(study, server, tmp_path):
    options = {"workspace": study, "model": "m", "base_url": server.url}
    server.script = lambda body: completion("") if POOL[5] in turn_text(body) else None
    first = summarize(**options)
    assert (first.turns, first.failed, first.failures[0].cause) == (14, 1, "invalid")
    assert not any(label in json.dumps(server.requests) for label in ("Too dear", "unsure about"))
    assert all(POOL[2] not in json.dumps(b) for b in server.requests if POOL[1] in turn_text(b))
    assert export_experience(tmp_path / "x", workspace=study).left_out["no_summary"] == 1
    server.script = lambda body: None
    assert summarize(**options).requests == 1
    export_experience(tmp_path / "x", workspace=study)
    assert [e.summary for e in load_experiences(tmp_path / "x")] == ["x argues, and y listens."] * 6
    with pytest.raises(InputError, match="no summariser 'other'"):
        export_experience(tmp_path / "x", workspace=study, summariser="other")


def test_vectors_are_stored_in_row_order(study, tmp_path):
    from sentence_transformers import SentenceTransformer

    export_experience(tmp_path / "x", workspace=study, embed=MINILM)
    last = load_experiences(tmp_path / "x")[-1]
    expected = SentenceTransformer(MINILM).encode(last.summary)
    assert np.allclose(load_vectors(tmp_path / "x", MINILM)["summary"][-1], expected, atol=1e-5)
    assert load_vectors(tmp_path / "x", "another") is None


def test_a_trial_of_a_summariser_does_not_shrink_the_base(study, server, tmp_path):
    summarize(workspace=study, model="m", base_url=server.url, limit=1)
    with pytest.raises(InputError, match="3 turns have no summary by m-"):
        export_experience(tmp_path / "x", workspace=study)
    assert export_experience(tmp_path / "x", workspace=study, summariser="builtin").rows == 6


def test_a_renamed_copy_of_persuasion_gets_summaries_and_a_base(study, server, tmp_path):
    new_scheme(tmp_path / "mine", source="persuasion", name="mine", workspace=study)
    (tmp_path / "mine/prompts/summary.j2").write_text('{% set system, user = "Sum up.", "x" %}')
    add_scheme(tmp_path / "mine", workspace=study)
    said = ["Try the choir.", "I cannot sing."]
    asked, replied = table_rows("choir", said)
    header = ("dialogue_id", "speaker", "text", "desire")
    table = write_table(tmp_path / "mine.csv", [[*asked, ""], [*replied, "-1"]], header)
    import_files([table], workspace=study, scheme="mine", split="train")
    mine = {"workspace": study, "scheme": "mine"}

    export_experience(tmp_path / "x", **mine)
    by_rule = summarize_by_rule(dialogue(said))[1]
    assert [e.summary for e in load_experiences(tmp_path / "x")] == [by_rule]
    assert [summarize(**mine).new, summarize(workspace=study).new] == [1, 15]

    model = {"model": "m", "base_url": server.url}
    with pytest.raises(InputError, match="Choose one with --scheme"):
        summarize(workspace=study, **model)
    server.script = lambda body: completion("x invites y.")
    assert summarize(**mine, **model).new == 1
    assert server.requests[-1]["messages"][0]["content"] == "Sum up."
    export_experience(tmp_path / "x", **mine)
    assert [e.summary for e in load_experiences(tmp_path / "x")] == ["x invites y."]
    with pytest.raises(InputError, match="no persuasion dialogue in support"):
        summarize(workspace=study, scheme="support")

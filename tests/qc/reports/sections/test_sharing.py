import json

from qc.study.compact_labels import SharedValues


def test_equal_values_become_one_object_and_no_value_changes():
    scores = [{"joy": 1}, {"joy": 1}, {"joy": True}, {"joy": 1.0}, {"joy": None}, ["joy"], "1", 1]
    texts, shared = [json.dumps({"emotion": each}) for each in scores], SharedValues()
    held = [shared.values(json.loads(text)) for text in texts]
    assert [json.dumps(values) for values in held] == texts
    assert held[0]["emotion"] is held[1]["emotion"]

import json

import pandas as pd

import annotate
import exports
from tests import samples
from tests.scripted_server import completion

SCHEME = """
name = "shop"
unit = "message"
roles = ["buyer"]
[fields.move]
kind = "choice"
options = ["ask", "offer"]
[fields.mood]
kind = "choice"
options = ["calm", "cross"]
carries = true
[fields.aim]
kind = "sentence"
after = ["move"]
"""


def test_the_examples_are_the_requests_that_pretag_sends(server, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "scheme.toml").write_text(SCHEME)
    rows = [
        {"dialogue_id": 1, "speaker": "buyer", "text": f"Line {n}.", "split": "train"}
        | {"move": ["ask", "offer"][n % 2], "mood": ["calm", "cross"][n // 60], "aim": f"Aim {n}."}
        for n in range(103)
    ]
    annotate.add_scheme(tmp_path / "shop", workspace=(w := tmp_path / "w"))
    annotate.import_files(pd.DataFrame(rows), workspace=w)
    exports.export_chat(tmp_path / "c", workspace=w)
    lines = [line["messages"] for line in samples.read_lines(tmp_path / "c" / "shop_train.jsonl")]
    answers = {json.dumps(messages[:2]): messages[2]["content"] for messages in lines}
    assert len(answers) == 2 * 103
    assert json.loads(lines[0][2]["content"]) == {"move": "ask", "mood": "calm"}
    assert "Line 0." not in lines[-1][1]["content"]

    sent = set()

    def by_heart(body):
        sent.add(key := json.dumps(body["messages"]))
        return completion(answers.get(key, "{}"))

    server.script = by_heart
    annotate.pretag_dialogues(workspace=w, accepted=True, model="m", base_url=server.url)
    assert sent == answers.keys()

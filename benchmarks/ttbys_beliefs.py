"""Measure whether TTBYS's experiences improve belief accuracy, with a model that answers in files.

    python benchmarks/ttbys_beliefs.py EXPERIENCE_DIR FOLDER zero-shot
    python benchmarks/ttbys_beliefs.py EXPERIENCE_DIR FOLDER ttbys
    python benchmarks/ttbys_beliefs.py EXPERIENCE_DIR FOLDER judge

One seeded turn is scored from each of 110 training dialogues. All of them and their twins are left
out of the base. tomkit's own requests go to a loopback server, which writes those that have no
answer to FOLDER/STEP/WAVE-N.txt, and answers the others from FOLDER/STEP/answers*.txt. Run a step
again after each wave. A method has two waves, desire and then belief, and the judge has one. Once
the judge has answered, its step prints the result.

Give each step to a model with a fresh context, so that no experience reaches `zero-shot`. The judge
gets the beliefs of both methods and of the constant baseline in one shuffled list, without names.
"""

import json
import math
import sys
import tempfile
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from annotate.llm.workers import run_blocking
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.asker import asking
from infer.persuasion.belief_scores import score_beliefs
from infer.persuasion.experience_base import load_base, situation_of
from infer.persuasion.methods import METHODS
from infer.persuasion.reasoner import Reasoner
from infer.persuasion.retrieval import Embedder
from infer.persuasion.scores import TurnScorer
from infer.persuasion.settings import Settings
from infer.persuasion.situations import Gold, Situation
from infer.session import Usage, no_progress
from schemas.hashing import digest, draw

TURNS = 110
ARMS = ("zero-shot", "ttbys")
PAGE_CHARACTERS = 60_000
WAVES = {"desire": "unwilling (A)", "belief": '"Belief:"', "judge": "Reference: "}
"""The words by which a wave's requests are known. The next strategy is not measured."""
STAND_INS = {"desire": "1 1 1", "belief": "Belief: none yet", "judge": "none"}
"""What the server replies where it has no answer. No result is made from a run that needed one."""


def sample(folder):
    """Return the experiences to score, and the base without their dialogues and twins."""
    base = load_base(folder)
    by_group = defaultdict(list)
    for experience in base.experiences:
        if experience.belief:
            by_group[experience.twin_group].append(experience)
    groups = sorted(by_group, key=lambda group: draw("dialogue", group))[:TURNS]
    scored = [min(by_group[group], key=lambda e: draw("turn", e.id)) for group in groups]
    left_out = {e.dialogue_id for e in base.experiences if e.twin_group in groups}
    left_out |= set(base.twins_of(situation_of(e).dialogue for e in scored))
    return scored, base.without_dialogues(left_out)


class FileModel(ThreadingHTTPServer):
    """An OpenAI-compatible server that answers from a folder, and notes what it cannot answer."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.waiting, self.answers = folder, defaultdict(dict), {}
        folder.mkdir(parents=True, exist_ok=True)
        for file in sorted(folder.glob("answers*.txt")):
            for line in file.read_text().splitlines():
                name, _, answer = line.strip().partition(" ")
                self.answers[name] = answer.strip()

    def choice_for(self, messages):
        wave = next((w for w, words in WAVES.items() if words in messages[-1]["content"]), None)
        if wave is None:
            return letter_choice({"V": 1.0})
        name = digest(messages, 6)
        answer = self.answers.get(name, "")
        if not fits(wave, answer):
            self.waiting[wave][name], answer = messages, STAND_INS[wave]
        if wave == "desire":
            return letter_choice(dict(zip("ABC", map(float, answer.split()), strict=True)))
        text = json.dumps({"match": answer}) if wave == "judge" else answer
        return {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}

    def write_wave(self):
        """Write the first wave that lacks answers, and tell whether there was one."""
        for old in [page for wave in WAVES for page in self.folder.glob(f"{wave}-*.txt")]:
            old.unlink()
        wave = next((wave for wave in WAVES if self.waiting[wave]), None)
        if wave is None:
            return False
        requests = sorted(self.waiting[wave].items())
        (system,) = {messages[0]["content"] for _, messages in requests}
        pages = [f"SYSTEM MESSAGE OF EVERY REQUEST\n{system}\n"]
        for name, messages in requests:
            if len(pages[-1]) > PAGE_CHARACTERS:
                pages.append("")
            pages[-1] += f"\n=== {name}\n{messages[-1]['content']}\n"
        print(f"Wave {wave}: {len(requests)} requests need an answer. Read:")
        for number, page in enumerate(pages, 1):
            path = self.folder / f"{wave}-{number}.txt"
            path.write_text(page)
            print(path)
        return True


def fits(wave, answer):
    words = answer.split()
    if wave == "desire":
        return len(words) == 3 and all(map(str.isdigit, words)) and any(map(int, words))
    if wave == "judge":
        return answer in ("full", "polarity", "none")
    return len(words) > 1 and words[0] == "Belief:"


def letter_choice(weights):
    total = sum(weights.values())
    listed = [{"token": k, "logprob": math.log(w / total)} for k, w in weights.items() if w]
    first = max(listed, key=lambda token: token["logprob"])
    return {
        "message": {"role": "assistant", "content": first["token"]},
        "finish_reason": "length",
        "logprobs": {"content": [first | {"top_logprobs": listed}]},
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        data = json.dumps({"choices": [self.server.choice_for(body["messages"])]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder):
    """Yield the server and access to it. The reply cache is thrown away, with its stand-ins."""
    with FileModel(folder) as server, tempfile.TemporaryDirectory() as run_dir:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        yield server, ModelAccess(Path(run_dir), url, concurrency=4)
        server.shutdown()


async def predict(method, scored, base, folder, access):
    """Return a method's desire and belief for each scored turn."""
    dialogues = [situation_of(experience).dialogue for experience in scored]
    async with asking("files", access, Guidelines(), Usage()) as asker:
        reasoner = Reasoner(base, Settings(), Embedder(Settings.embedder, folder), asker)
        made = await METHODS[method].predict(reasoner, map(Situation, dialogues))
    if failures := [one.failure for one in made if one.failure]:
        sys.exit(f"{len(failures)} calls failed, such as {failures[0]}")
    return [[one.desire, one.belief] for one in made]


def run_arm(arm, scored, base, folder):
    with serving(folder / arm) as (server, access):
        made = run_blocking(predict(arm, scored, base, folder, access))
    if not server.write_wave():
        (folder / f"{arm}.json").write_text(json.dumps(made))
        print(f"Done: all {len(made)} turns of {arm} are answered.")


def run_judge(scored, base, folder):
    if lacking := [arm for arm in ARMS if not (folder / f"{arm}.json").exists()]:
        sys.exit(f"Not ready: {len(lacking)} of the {len(ARMS)} methods are not answered yet.")
    made = {arm: json.loads((folder / f"{arm}.json").read_text()) for arm in ARMS}
    golds = [Gold(experience.desire, experience.belief, ()) for experience in scored]
    with serving(folder / "judge") as (server, access):
        made["majority"] = run_blocking(predict("majority", scored, base, folder, access))
        pairs = {
            name: [(gold.belief, belief) for gold, (_, belief) in zip(golds, own, strict=True)]
            for name, own in made.items()
        }
        wanted = [pair for own in pairs.values() for pair in own]
        judged = run_blocking(
            score_beliefs(wanted, None, "files", None, access, Guidelines(), Usage(), no_progress)
        )
    if judged.failures:
        sys.exit(f"{len(judged.failures)} calls to the judge failed.")
    if server.write_wave():
        return
    scorer = TurnScorer([experience.dialogue_id for experience in scored], golds)
    beliefs = {name: scorer.mean([[judged.of(p) for p in own]]) for name, own in pairs.items()}
    desires = {name: scorer.accuracy("desire", [[d for d, _ in own]]) for name, own in made.items()}
    print(f"Model-labelled. {len(scored)} turns; the base has {len(base.rows):,} experiences.")
    for title, scores in {"belief": beliefs, "desire": desires}.items():
        scores["ttbys - zero-shot"] = scores["ttbys"] - scores["zero-shot"]
        for name, score in scores.items():
            low, high = score.ci95 or (math.nan, math.nan)
            print(f"{title:7} {name:18} {score.value:6.3f}  (95%: {low:.3f} to {high:.3f})")


def main(experience, folder, step):
    scored, base = sample(experience)
    if step == "judge":
        run_judge(scored, base, Path(folder))
    elif step in ARMS:
        run_arm(step, scored, base, Path(folder))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])

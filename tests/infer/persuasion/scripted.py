"""A scripted model for the persuasion prompts, and a small model-written corpus."""

import json
import math

from schemas.hashing import digest, draw
from tests.samples import tom_bpd_entry, write_json
from tests.scripted_server import completion

REPLIES = {
    -1: ("No, I dislike {0} and it costs too much.", "{0} is too dear", "Logical appeal"),
    0: ("It sounds good, but I worry about {0}.", "unsure about {0}", "Supplying information"),
    1: ("Yes, great, I will gladly try {0}.", "{0} is worth a try", "Expression of views"),
}
TRAIN = [
    "chess",
    "rowing",
    "yoga",
    "baking",
    "hiking",
    "tennis",
    "pottery",
    "tango",
    "judo",
    "golf",
]
TEST = ["skiing", "archery", "knitting"]


def entry(topic, desires):
    texts = []
    for turn, desire in enumerate(desires, 1):
        texts += [f"Point {turn} for {topic}.", REPLIES[desire][0].format(topic)]
    made = tom_bpd_entry(texts, f"A friend proposes {topic}.")
    for at, desire in enumerate(desires):
        belief = REPLIES[desire][1].format(topic)
        made["dialog"][2 * at + 1]["annotation"] = {"desire": desire, "belief": belief}
        if at + 1 < len(desires):
            made["dialog"][2 * at + 2]["annotation"] = {"strategy": [REPLIES[desire][2]]}
    return made


def write_corpus(path, topics):
    courses = [(0, 0, 0, 1), (-1, 0, 0, 1)]
    return write_json(path, [entry(t, courses[at % 2]) for at, t in enumerate(topics)])


def with_logprobs(chances):
    listed = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    response = completion(listed[0]["token"], "length")
    response.body["choices"][0]["logprobs"] = {"content": [{**listed[0], "top_logprobs": listed}]}
    return response


def prompt_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def model(body):
    """Every answer depends on the whole prompt, so whatever leaked into one would show."""
    prompt = prompt_of(body)
    if body.get("logprobs"):
        return with_logprobs({k: 0.01 + draw(prompt, k) / 20 for k in "ABCVLETPRIG"})
    if "Reference:" in prompt:
        return completion(json.dumps({"match": "polarity"}))
    if '"The answer is"' in prompt and draw(prompt) < 0.5:
        return completion("They weigh it up. The answer is A.")
    return completion(f"a thought {digest(prompt, 4)}")

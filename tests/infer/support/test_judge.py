from collections import Counter
from itertools import count

import pytest

from infer import JudgeSettings, judge_responses
from infer.metrics.scores import CONSTANT
from infer.support.judge import majority, read_rating
from tests.infer.support.parts import command, prompt
from tests.samples import read_lines, write_lines
from tests.scripted_server import completion


def responses(path, turns=1, system="ours"):
    rows = [
        {
            "system": system,
            "dialogue_id": f"d{n // 3}",
            "turn": n,
            "history": [{"speaker": "seeker", "text": f"Trouble {n}."}],
            "response": f"Reply of {system}.",
            "reference": "The real reply.",
        }
        for n in range(turns)
    ]
    return write_lines(path, rows)


def test_the_rating_is_the_majority_of_twenty_separate_requests(access, server, tmp_path):
    counters = {}

    def split_vote(body):
        number = next(counters.setdefault(prompt(body), count()))
        return completion(f"Rating: {3 if number < 9 else 2 if number < 12 else 1}")

    server.script = split_vote
    file = responses(tmp_path / "rows.jsonl")
    result = judge_responses([file], JudgeSettings("judge"), access=access)

    ours, constant = result.systems
    assert (ours.system, constant.system) == ("ours", CONSTANT)
    assert ours.ratings["coherence"].value == 3
    assert ours.sample_means["coherence"] == pytest.approx((9 * 3 + 3 * 2 + 8) / 20)
    assert set(Counter(map(prompt, server.requests)).values()) == {20}
    assert result.requests == 2 * 3 * 20
    assert all("n" not in body and body["temperature"] == 1 for body in server.requests)
    assert not any("The real reply" in prompt(body) for body in server.requests)


def test_all_systems_get_the_same_seeded_turns(access, tmp_path):
    files = [responses(tmp_path / f"{name}.jsonl", 30, name) for name in "ab"]

    def judged(seed):
        settings = JudgeSettings("judge", turns=5, samples=1, seed=seed)
        result = judge_responses(files, settings, access=access)
        rows = read_lines(result.file)
        return result, [[r["turn"] for r in rows if r["system"] == name] for name in "ab"]

    result, (first, second) = judged(0)
    assert first == second == judged(0)[1][0] != judged(1)[1][0]
    assert len(first) == 5
    assert [s.differences["average"].value for s in result.systems[1:]] == [0, -2]
    assert 1 < result.systems[0].ratings["average"].ci95[0] < 3
    assert (JudgeSettings("judge").turns, JudgeSettings("judge").samples) == (200, 20)


def test_a_judge_that_never_rates_is_retried_once_and_gives_no_score(access, server, tmp_path):
    server.script = lambda body: completion("I would rather not say.")
    options = ["--model", "judge", "--base-url", server.url, "--run-dir", tmp_path, "--samples", 2]

    done = command("judge", responses(tmp_path / "rows.jsonl"), *options)

    assert done.exit_code == 1
    assert len(server.requests) == 2 * 3 * 2 * 2
    assert "ours: 1 of 1 turns are left out, having no rating. Failed samples: 6" in done.stdout


@pytest.mark.parametrize(
    ("text", "rating"),
    [("A rating of 1 is too harsh.\n**Rating:** 2", 2), ("rating: [3]", 3), ("1.", 1)],
)
def test_the_last_rating_counts(text, rating):
    assert read_rating(text) == rating


@pytest.mark.parametrize(
    "text", ["Rating: 4", "Rating: 2.5", "Rating: 2-3", "Rating: [1|2|3]", "3 words", "Rating: -1"]
)
def test_an_unclear_rating_is_no_rating(text):
    with pytest.raises(ValueError, match="must end with"):
        read_rating(text)


def test_a_tie_goes_to_the_rating_nearest_the_mean_and_then_to_the_lower():
    assert [majority(votes) for votes in ([3, 3, 2, 2, 1], [1, 1, 2, 2, 3], [3, 1])] == [2, 2, 1]

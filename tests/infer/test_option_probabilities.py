"""Option probabilities from servers, which differ in what they can give."""

import asyncio
import itertools

import pytest

from annotate.llm.options import option_in_text
from annotate.llm.protocol import CallFailedError, Request
from infer import ModelAccess
from tests.infer.persuasion.scripted import with_logprobs
from tests.scripted_server import completion, error


def weigh(url, folder):
    async def work():
        async with ModelAccess(folder, url).open("m") as model:
            said = {"role": "user", "content": "Is a cat an animal? A. yes B. no. One letter:"}
            return await model.probabilities(Request((said,)), ["A", "B"])

    return asyncio.run(work())


def test_variants_merge_and_the_covered_mass_is_recorded(server, tmp_path):
    server.script = lambda body: with_logprobs(
        {"A": 0.2, " A": 0.1, "(B": 0.1, "a": 0.3, "The": 0.3}
    )
    weighed = weigh(server.url, tmp_path)
    assert weighed.probabilities == pytest.approx({"A": 0.75, "B": 0.25})
    assert (weighed.coverage, weighed.source) == (pytest.approx(0.4), "logprobs")
    assert weigh(server.url, tmp_path) == weighed
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "refusal",
    [completion("A", "length"), error(400, "'logprobs' is not supported with this model")],
)
def test_a_server_without_logprobs_is_sampled(server, tmp_path, refusal):
    replies = itertools.cycle(["A", "A.", "**A**", "The answer is B", "Hard to say"])
    server.script = lambda body: refusal if "logprobs" in body else completion(next(replies))
    weighed = weigh(server.url, tmp_path)
    assert weighed.probabilities == pytest.approx({"A": 0.75, "B": 0.25})
    assert (weighed.coverage, weighed.source) == (pytest.approx(0.8), "sampling")
    assert weigh(server.url, tmp_path) == weighed
    assert len(server.requests) == 11


def test_thinking_is_switched_off_and_a_lower_ceiling_is_kept(server, tmp_path):
    def qwen(body):
        if body["top_logprobs"] > 5:
            return error(400, "Invalid value for 'top_logprobs': must be at most 5.")
        thinks = body.get("chat_template_kwargs") != {"enable_thinking": False}
        return with_logprobs({"<think>": 0.99, "A": 0.01} if thinks else {"B": 0.9})

    server.script = qwen
    assert weigh(server.url, tmp_path).probabilities == {"A": 0, "B": 1}


def test_no_letter_is_a_failure_and_not_a_uniform_guess(server, tmp_path):
    server.script = lambda body: with_logprobs({"The": 0.9})
    with pytest.raises(CallFailedError, match="no_option"):
        weigh(server.url, tmp_path)


def test_llama_cpp_gives_logprobs(llama_server, tmp_path):
    weighed = weigh(llama_server, tmp_path)
    assert weighed.source == "logprobs"
    assert weighed.probabilities["A"] > 0.5


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("I", "I"),
        ("(A) Affirmation", "A"),
        ("V - views", "V"),
        ("I think so", None),
        ("A story would help", None),
        ("The answer is A. No: the answer is **V**.", "V"),
        ("Answer: I believe not", None),
    ],
)
def test_letters_are_told_from_words(text, option):
    assert option_in_text(text, ["A", "I", "V"]) == option

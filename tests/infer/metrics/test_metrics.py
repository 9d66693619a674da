"""Each metric beside another implementation, or a worked example."""

import math
import random
import zipfile

import numpy as np
import pytest

from infer.metrics.distinct import distinct3
from infer.metrics.meteor import Meteor
from infer.metrics.metric import MissingResourceError
from infer.metrics.rows import ResponseRow
from infer.metrics.scores import ResponseScorer
from infer.metrics.vectors import read_vectors
from infer.metrics.words import tokenise
from schemas.errors import InputError

pytest.importorskip("sacrebleu")
PAIRS = [
    ("That sounds very hard, and it is not your fault.", "That sounds very hard to me."),
    ("Have you talked to your friends about it?", "Did you speak with a friend about it?"),
    ("I am glad you came here today.", "I am glad you came here today."),
    ("Try a short walk at the café ☕ each day.", "A little stroll every day might help."),
    ("You are doing your best.", ""),
]
VECTORS = "good 1 0\nday 0 1\nfine 3 4\n. 0 -1\n"


def scores(pairs, *metrics, vectors=None):
    rows = [ResponseRow(str(n), "1", said, wanted) for n, (wanted, said) in enumerate(pairs)]
    [system] = ResponseScorer(metrics, vectors).score({"ours": rows}).systems
    return [system.scores[name].value for name in metrics]


def random_texts(seed, count):
    dice = random.Random(seed)
    return [" ".join(dice.choices(["a", "A", "b,"], k=dice.randint(4, 12))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_bleu_agrees_with_nltk(seed):
    from nltk.translate.bleu_score import corpus_bleu

    references, responses = random_texts(seed, 30), random_texts(seed + 10, 30)
    theirs = corpus_bleu([[text.split()] for text in references], [t.split() for t in responses])

    assert theirs > 0
    assert scores(zip(references, responses, strict=True), "bleu4") == pytest.approx([100 * theirs])


def test_bleu_is_unsmoothed_and_punishes_brevity():
    assert scores([("a b c d e", "a b c x e")], "bleu4") == [0]
    assert scores([("a b c d e f", "a b c d")], "bleu4") == pytest.approx([100 * math.exp(-0.5)])


def test_distinct_pools_trigrams_but_none_spans_two_responses():
    said = ["a b c d", "a b c", "A b c", "x y"]
    assert scores([("-", text) for text in said], "distinct3") == [75]


@pytest.mark.parametrize("seed", range(3))
def test_distinct_without_each_dialogue_equals_counting_again(seed):
    texts, groups = random_texts(seed, 12), np.arange(12) % 5

    def plain(kept):
        grams = [tuple(w[n : n + 3]) for w in map(str.split, kept) for n in range(len(w) - 2)]
        return 100 * len(set(grams)) / len(grams)

    value, left_out = distinct3(texts, groups)
    assert value == pytest.approx(plain(texts))
    assert left_out == pytest.approx([plain(np.array(texts)[groups != g]) for g in range(5)])


def test_meteor_agrees_with_the_programs_own_corpus_score():
    try:
        Meteor()
    except MissingResourceError as error:
        pytest.skip(str(error))
    # The last line of `java -jar meteor-1.5.jar RESPONSES REFERENCES -l en -norm` for PAIRS.
    theirs = 0.2860198088528759
    odd = [ResponseRow("1", "1", "SCORE ||| a\nb |||| c\r", "a ||| b")]
    rows = [ResponseRow(str(n), "1", said, wanted) for n, (wanted, said) in enumerate(PAIRS)]

    _, ours = ResponseScorer(["meteor"]).score({"odd": odd, "ours": rows}).systems

    assert ours.scores["meteor"].value == pytest.approx(100 * theirs)


def test_word_metrics_on_a_worked_example(tmp_path):
    (vectors := tmp_path / "tiny.txt").write_text(VECTORS)

    def of(reference, response):
        return scores([(reference, response)], "c_w", "greedy", vectors=vectors)

    # The sums are (1, 1) and (3, 4). "fine" has a cosine of 0.6 with "good" and 0.8 with "day".
    assert of("good day", "fine") == pytest.approx([100 * 7 / (5 * 2**0.5), (70 + 80) / 2])
    # Case is kept, so "Good" is unknown and gets the vocabulary's mean, (1, 1).
    assert of("good", "Good") == pytest.approx([100 / 2**0.5] * 2)
    assert of("good", "") == [0, 0]


def test_a_full_stop_inside_a_response_is_a_token():
    assert tokenise(["I'm sad. Why?"]) == [["I", "'m", "sad", ".", "Why", "?"]]


def test_vectors_are_read_in_every_usual_layout(tmp_path):
    layouts = {
        "glove.txt": VECTORS,
        "word2vec.vec": "4 2\n" + VECTORS.replace("\n", " \n"),
        "windows.txt": "\ufeff" + VECTORS.replace("\n", "\r\n") + "\r\n",
        "spaced.txt": VECTORS.replace("day", "a day 2"),
    }
    for name, text in layouts.items():
        (tmp_path / name).write_bytes(text.encode())
    with zipfile.ZipFile(tmp_path / "glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.300d.txt", VECTORS)

    for path in tmp_path.iterdir():
        found, mean = read_vectors(path, {"good", "other"})
        assert ({k: list(v) for k, v in found.items()}, list(mean)) == ({"good": [1, 0]}, [1, 1])


@pytest.mark.parametrize("text", ["", "good,1,0\n", "good 1 0\nday 1\n", "good 1 nan\n"])
def test_a_file_that_is_no_vectors_is_refused(tmp_path, text):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(InputError, match="cannot be read as word vectors"):
        ResponseScorer(vectors=tmp_path / "bad.txt")


def test_sentence_cosine_agrees_with_mean_pooling_by_hand():
    import transformers

    from infer.metrics.sentences import EMBEDDER

    tokenizer = transformers.AutoTokenizer.from_pretrained(EMBEDDER)
    model = transformers.AutoModel.from_pretrained(EMBEDDER)

    def unit(text):
        pooled = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)
        return pooled / pooled.norm()

    cosines = [(unit(wanted) @ unit(said)).item() if said else 0 for wanted, said in PAIRS]
    assert scores(PAIRS, "c_s") == pytest.approx([100 * np.mean(cosines)], abs=1e-3)

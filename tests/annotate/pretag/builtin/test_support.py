import pytest

from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.emotions import emotions_by_rule
from schemas.dialogue import Utterance


@pytest.mark.parametrize(
    ("reply", "scores"),
    [
        ("You sound terrified and sad.", {}),
        ("I moved house once, and I was embarrassed.", {}),
        ("Sorry to hear that.", {"sadness": 1}),
        ("I'm a little worried.", {"fear": 1}),
        ("I'm glad you slept.", {"joy": 2}),
        ("I'm cautiously hopeful.", {"joy": 1, "anticipation": 1}),
        ("I envy you.", {"jealousy": 2, "sadness": 2, "anger": 2}),
        ("I'm so proud of you!", {"pride": 3, "anger": 3, "joy": 3}),
    ],
)
def test_emotions_follow_the_guideline(reply, scores):
    assert {name: score for name, score in emotions_by_rule(reply).items() if score} == scores


def test_sentences_name_the_trouble_and_follow_the_given_strategy(talk):
    dialogue = talk("I lost my job.", "Oh no.", "I'm scared.", "What happened?", scheme="support")
    reply = Utterance(speaker="supporter", text="What happened?", strategy=("Self-disclosure",))
    given = dialogue.replace(utterances=(*dialogue.utterances[:3], reply))
    [guessed], [told] = BuiltinTagger().tag([dialogue, given])
    assert "anxious about their work" in guessed.values["belief"]
    assert "invite the seeker to say more" in guessed.values["intent"]
    assert "share an experience" in told.values["intent"]

import pytest

from annotate.pretag.builtin import BuiltinTagger
from guidelines.builtin import BELIEFS
from guidelines.folder import built_in_folder
from schemas.dialogue import Example

PROPOSAL = "You should join the gym."


def follow(dialogue, edition="persuasion-1", examples=()):
    tagger = BuiltinTagger(examples, [built_in_folder(edition).scheme])
    track = {draft.turn: draft.values for draft in tagger.tag([dialogue])[0]}
    return track, BELIEFS.states(dialogue, track)


@pytest.mark.parametrize(
    ("reply", "desire"),
    [
        ("That sounds great.", 1),
        ("Thanks, that sounds great.", 1),
        ("It would be fine if it were nearer.", -1),
        ("No problem, count me in.", 1),
        ("That sounds great, but it's too expensive.", 0),
        ("Which gym is it?", 0),
        ("Thanks for asking, but I can't afford it.", -1),
        ("That doesn't sound great.", -1),
        ("The place closes before my shift ends.", -1),
    ],
)
def test_desire_follows_the_sentence_rule(talk, reply, desire):
    track, _ = follow(talk(PROPOSAL, reply))
    assert track[1]["desire"] == desire


def test_a_concern_is_carried_until_the_reply_withdraws_it(talk):
    track, states = follow(
        talk(
            PROPOSAL,
            "It's too expensive.",
            "You'd meet people.",
            "That would be nice.",
            "They have a sauna.",
            "Where is it?",
            "The first year is free.",
            "Oh, then money isn't a problem.",
        )
    )
    assert [values["desire"] for values in track.values()] == [-1, 0, -1, 1]
    assert [concern.text for concern in states[3].concerns] == ["It's too expensive."]
    assert states[4].resolved == states[3].concerns


@pytest.mark.parametrize(
    ("reply", "still_open"),
    [
        ("Thanks, I'll think about it.", ["It's too expensive.", "I'm too busy."]),
        ("Good to know, but I still can't afford it.", ["It's too expensive.", "I'm too busy."]),
        ("That price is reasonable.", ["I'm too busy."]),
        ("I'll take your word for it.", ["It's too expensive.", "I'm too busy."]),
        ("Sign me up!", []),
        ("I'll join, but I don't have much time.", ["I'm too busy."]),
    ],
)
def test_what_a_reply_resolves(talk, reply, still_open):
    _, states = follow(talk(PROPOSAL, "It's too expensive. I'm too busy.", "It's cheap.", reply))
    assert [concern.text for concern in states[2].concerns] == still_open


def test_only_the_reason_becomes_a_concern(talk):
    for reply in ("No thanks. It's too far.", "The building has a pool, but it's too far."):
        _, states = follow(talk(PROPOSAL, reply))
        assert [concern.text for concern in states[1].concerns] == ["It's too far."]


def test_no_more_concerns_are_opened_than_a_person_could_review(talk):
    texts = [text for n in range(30) for text in (PROPOSAL, f"I do not do {n}xyz.")]
    _, states = follow(talk(*texts))
    assert len(states[30].concerns) == 20
    assert states[30].concerns[0].since_turn == 1


@pytest.mark.parametrize(
    ("opening", "strategies"),
    [
        ("Don't worry, you can do it.", ["Affirmation and Reassurance"]),
        ("You seem torn. What puts you off?", ["Reflection of Feelings", "Task Inquiry"]),
        ("When I started, I hated it.", ["Personal Story"]),
        ("Why don't you join?", ["Expression of Views"]),
        ("Trust me, it's the very best.", ["Enhancement of Views"]),
        ("It's next door, so you lose no time.", ["Logical Appeal"]),
        ("My cousin goes daily.", ["Giving Examples"]),
        ("Hi Sam. The pool opens at six every day.", ["Supplying Information"]),
    ],
)
def test_strategies_by_cue(talk, opening, strategies):
    track, _ = follow(talk(PROPOSAL, "No.", opening, "Hm."))
    assert track[2]["strategy"] == strategies


def test_an_opening_line_has_no_earlier_view_to_enhance(talk):
    track, _ = follow(talk("Trust me, it's the very best.", "Hm."))
    assert track[1]["strategy"] == ["Expression of Views"]


def test_in_version_2_interest_holds_and_an_unanswered_concern_stays_open(talk):
    dialogue = talk(
        PROPOSAL,
        "It's too expensive.",
        "You'd meet people.",
        "That would be nice.",
        "They have a sauna.",
        "But where would I park?",
        "There is parking at the door.",
        "I'll think about it.",
        "Come once.",
        "I guess I could give it a try, but I doubt I'll last.",
    )
    track, states = follow(dialogue, "persuasion")
    assert [values["desire"] for values in track.values()] == [-1, 0, 0, 0, 1]
    assert [belief.text for belief in states[3].positive] == ["That would be nice."]
    assert [c.text for c in states[4].concerns] == ["It's too expensive.", "Where would I park?"]
    assert states[5].resolved == states[4].concerns


def test_in_version_2_a_concern_ends_when_it_is_answered_and_the_reply_moves_on(talk):
    dialogue = talk(PROPOSAL, "It's too expensive.", "It is free.", "I'm too busy.")
    _, states = follow(dialogue, "persuasion")
    assert [concern.text for concern in states[2].concerns] == ["I'm too busy."]


@pytest.mark.parametrize(
    ("opening", "strategies"),
    [
        ("I understand your worry.", ["Reflection of Feelings"]),
        ("Have you considered the gym?", ["Task Inquiry", "Expression of Views"]),
        ("The classes are a lovely change after work.", ["Expression of Views"]),
    ],
)
def test_strategies_in_version_2(talk, opening, strategies):
    assert follow(talk(opening, "Hm."), "persuasion")[0][1]["strategy"] == strategies


def test_resolution_is_learned_from_accepted_ledgers(talk):
    def dialogue(word, name="new"):
        return talk(PROPOSAL, "It's too expensive.", "Come on.", f"{word}, nice.", name=name)

    def example(number):
        word = "Plum" if number % 2 else "Fig"
        raised = {"raised": [{"id": "c", "text": "It costs too much."}]}
        resolved = {"resolved": ["c"] * (word == "Plum")}
        return Example(dialogue(word, number), {1: {"beliefs": raised}, 2: {"beliefs": resolved}})

    examples = [example(number) for number in range(120)]
    assert follow(dialogue("Plum"), "persuasion")[1][2].concerns
    for word, still_open, desire in (("Plum", 0, 1), ("Fig", 1, 0)):
        track, states = follow(dialogue(word), "persuasion", examples)
        assert (len(states[2].concerns), track[2]["desire"]) == (still_open, desire)


@pytest.mark.parametrize(
    ("reply", "concerns"),
    [
        ("I am too old. What if I faint?", ["I am too old. What if I faint?"]),
        ("It's too expensive. I'm too busy.", ["It's too expensive.", "I'm too busy."]),
        ("I hate mirrors. And I dread the music.", ["I hate mirrors.", "I dread the music."]),
    ],
)
def test_in_version_2_one_doubt_may_take_two_sentences(talk, reply, concerns):
    _, states = follow(talk(PROPOSAL, reply), "persuasion")
    assert [concern.text for concern in states[1].concerns] == concerns


def test_in_version_2_a_bare_objection_resolves_nothing(talk):
    dialogue = talk(PROPOSAL, "I hate mirrors.", "There are only two.", "I will not be stared at.")
    assert follow(dialogue, "persuasion")[1][2].resolved == ()

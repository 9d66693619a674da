import pytest

from annotate.pretag.builtin.english import clauses, cue, plain, statement


@pytest.mark.parametrize(
    "text", ["I can't, I'm busy!", "I can’t - I’m BUSY!", "i cant im busy!", "I cannot; I am busy!"]
)
def test_spelling_makes_no_difference(text):
    assert plain(text) == "i can not i am busy !"


def test_clauses_end_where_a_new_idea_starts():
    assert clauses("Dr. Ode likes salt and pepper, but I don't.\nWhy ask?") == [
        "Dr. Ode likes salt and pepper",
        "but I don't.",
        "Why ask?",
    ]


def test_a_cue_matches_whole_words_with_bounded_gaps():
    pattern = cue("takes (?:_ off)", "worr~", "ill")
    assert pattern.search("it takes the pressure off")
    assert pattern.search("how worrying")
    assert not pattern.search("it takes one two three four off")
    assert not pattern.search("it takes not much off")
    assert not pattern.search("i will")


@pytest.mark.parametrize(
    ("clause", "expected"),
    [("but, well, it's far", "It's far."), ("But?", "But?"), ("a b c d", "A b c…")],
)
def test_a_statement_stands_alone(clause, expected):
    assert statement(clause, 3) == expected

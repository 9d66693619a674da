import pytest

from schemas.scheme import count_words


@pytest.mark.parametrize(
    ("text", "words"),
    [("She isn't sure, yet.", 4), ("她还不确定。", 5), ("她想买 two apples", 5), ("", 0)],
)
def test_chinese_characters_count_as_words(text, words):
    assert count_words(text) == words

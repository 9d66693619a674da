"""Users' text in a card is shown as it was typed, with no backslash that Markdown does not need."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from exports.markdown import as_code, as_paragraphs, as_text, with_code

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|#&;~!$-+=.:1ax ", "amp", "](x)", "<b>", "**", "__", "1. ", "[a]: "]


def shown(markdown):
    """Return the kinds of element that Markdown renders as, and their text."""
    tokens = [one for block in PARSER.parse(markdown) for one in block.children or [block]]
    kinds = {one.type.removesuffix("_open").removesuffix("_close") for one in tokens}
    return kinds - {"text"}, "".join(one.content for one in tokens)


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_any_text_is_shown_as_typed_wherever_a_card_puts_it(text):
    text = " ".join(text.split())
    escaped = as_text(text)
    assert shown(escaped) == ({"paragraph"}, text)
    assert shown(f"# {escaped}") == ({"heading"}, text)
    assert shown(f"- {escaped}") == ({"bullet_list", "list_item", "paragraph"}, text)
    assert shown(f"| {escaped} |\n|---|") == ({"table", "thead", "tr", "th"}, text)
    assert shown(f"{escaped} {escaped}") == ({"paragraph"}, f"{text} {text}")


@pytest.mark.parametrize(
    "text",
    [
        "talk_annotations",
        "Ask [NAME 1] about it",
        "a < b > c, 2 * 3, R&D, C# and about ~5",
        "-1 (unwilling)",
        "1.0.2",
        "Paid $15 to $20",
        r"C:\data",
        "See https://example.org/a_b?c=d&e=f#g.",
    ],
)
def test_what_is_no_markup_gets_no_backslash(text):
    assert as_text(text) == text


def test_an_address_with_markup_in_it_still_leads_where_it_did():
    escaped = as_text("At https://example.org/~ana/_data_, *soon*.")
    assert escaped == r"At <https://example.org/~ana/_data_>, \*soon\*."


def test_a_name_is_code_unless_it_could_break_out():
    assert as_code("_talk_") == "`_talk_`"
    assert shown(as_code("a`<b>`")) == ({"paragraph"}, "a`<b>`")


def test_our_own_sentences_keep_their_commands_as_code():
    assert with_code("Run `qc accept` on *all*.") == r"Run `qc accept` on \*all\*."


def test_a_definition_keeps_its_paragraphs_and_lists_and_nothing_else():
    text = "# Score\nit:\n- 0: <none>\n* 1: some,\n  or more\n\n![x](y)"
    assert as_paragraphs(text) == (
        "\\# Score it:\n\n- 0: \\<none>\n- 1: some, or more\n\n![x\\](y)"
    )

"""Putting users' text into a card's Markdown, so that it is shown as it was typed."""

import re

_URL = re.compile(r"(https?://[^\s<>|`\\]*[^\s<>|`\\.,;:!?)\]'\"])")
_CODE = re.compile(r"(`[^`|]+`)")
_BULLET = re.compile(r"^[-*] +", re.MULTILINE)
# Each line matches characters only where Markdown would act on them. Elsewhere a backslash would
# just be in the way of someone who reads the file itself.
_MARKUP = re.compile(
    r"""
      [`|]
    | \\ (?! [A-Za-z0-9 ] )
    | (?<! [ *] ) \*+ | \*+ (?! [ *] )          # Emphasis, unless spaces are on both sides.
    | (?<! \w ) _+ | _+ (?! \w )                # Emphasis, unless it is inside a word.
    | (?<! [ ] ) ~ | ~ (?! [0-9 ] )             # Striking out, but not "about ~5".
    | \$ (?= \$ )                               # A formula.
    | < (?! [ ] )                               # HTML.
    | & (?= \#? \w+ ; )                         # An entity.
    | \] (?= \( )                               # A link or an image.
    | ^ [\[>\#] | ^ [-+=] (?= [-= ] | $ )       # The start of a block.
    | (?<= [ ] ) \# (?= \#* $ )                 # The end of a heading.
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


class Markdown(str):
    """Text that is Markdown already, and so is put into a template without escaping."""


def as_text(value: object) -> Markdown:
    """Format a value on one line, and escape whatever Markdown would take for markup.

    Example:
        >>> print(as_text("*not* <b>bold</b>, but snake_case, 2 * 3 and [NAME 1]"))
        \\*not\\* \\<b>bold\\</b>, but snake_case, 2 * 3 and [NAME 1]
    """
    if isinstance(value, Markdown):
        return value
    text = f"{value:,}" if isinstance(value, int) else re.sub(r"\s+", " ", str(value))
    pieces = _URL.split(text)
    escaped = (_address(one) if at % 2 else _escaped(one) for at, one in enumerate(pieces))
    return Markdown("".join(escaped))


def _escaped(text: str) -> str:
    words = text.lstrip(" ")
    marked = _MARKUP.sub(lambda found: "".join(f"\\{one}" for one in found[0]), words)
    return text.removesuffix(words) + _LIST_NUMBER.sub(r"\1\\\2", marked)


def _address(url: str) -> str:
    """Put an address in angle brackets if it holds markup, since a link would show backslashes."""
    return url if _escaped(url) == url else f"<{url}>"


def as_code(name: object) -> Markdown:
    """Format the name of a column, file or configuration as code."""
    span = f"`{name}`"
    return Markdown(span) if _CODE.fullmatch(span) and span.isprintable() else as_text(name)


def with_code(sentence: str) -> Markdown:
    """Format one of tomkit's own sentences as text, but keep its `commands` as code."""
    pieces = _CODE.split(" ".join(sentence.split()))
    return Markdown("".join(one if at % 2 else as_text(one) for at, one in enumerate(pieces)))


def as_paragraphs(text: str) -> Markdown:
    """Format a text that keeps its paragraphs and bulleted lists, and has no other markup."""
    blocks = []
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        opening, *items = (as_text(one.strip()) for one in _BULLET.split(paragraph))
        blocks += [opening, "\n".join(f"- {item}" for item in items)]
    return Markdown("\n\n".join(filter(None, blocks)))


def as_block(text: str) -> Markdown:
    """Indent a text as a code block, which keeps BibTeX's lines and backslashes."""
    return Markdown("\n".join(f"    {line}" for line in text.splitlines()))

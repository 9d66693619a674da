"""Reading the lines of a transcript file: plain text, WebVTT, SRT or Word."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO

from annotate.corpora.transcripts import TranscriptLine, begins_message
from annotate.input import files
from annotate.input.sheets import HEADER_WITHIN, column_key
from schemas.errors import InputError

MAX_BYTES = 2**24
"""The largest text or caption file that is read as one dialogue."""
_SRT = re.compile(r"\d+[ \t]*[\r\n]+\d+:\d\d:\d\d[,.]\d+ *-->")
_VOICE = re.compile(r"<v(?:\.[\w.]{1,99})?\s([^<>]{1,200})>")
_TAG = re.compile(r"</?(?:[cibuv]|ruby|rt|lang|font)(?:[.\s][^<>]{0,200})?>|<[\d:.]{9,13}>")


def transcript_lines(
    file: BinaryIO, name: str, header_keys: frozenset[str]
) -> list[TranscriptLine] | None:
    """Return the lines of a transcript file, or None if the file is no transcript.

    A text in which some line holds two of the `header_keys` is a table.
    """
    head = files.peek(file, 20_000)
    if files.is_zip(head):
        with files.open_zip(file, name) as archive:
            is_word = "word/document.xml" in archive.namelist()
        return list(_word_lines(file, name)) if is_word else None
    start = head.decode("utf-8-sig", "replace").lstrip()
    captions = "vtt" if start.startswith("WEBVTT") else "srt" if _SRT.match(start) else ""
    if not captions and not _is_plain_transcript(start, name, header_keys):
        return None
    if len(files.peek(file, MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError(f"{name} is over the limit of 16 MiB for one transcript. Split it.")
    lines = [line.strip() for line in files.text_lines(file, name)]
    if captions:
        return list(_caption_lines(lines, name, captions))
    return [TranscriptLine(line) for line in lines]


def _is_plain_transcript(start: str, name: str, header_keys: frozenset[str]) -> bool:
    if name.casefold().endswith((".csv", ".tsv")) or files.is_json(start):
        return False
    lines = list(filter(str.strip, start.splitlines()))[: HEADER_WITHIN + 1]
    for line in lines:
        if len(header_keys.intersection(map(column_key, re.split("[,;|\t]", line)))) > 1:
            return False
    return sum(map(begins_message, lines)) > 1


def _caption_lines(lines: list[str], name: str, kind: str) -> Iterator[TranscriptLine]:
    """Yield the lines of a WebVTT or SRT file's captions, in the order of their start times."""
    from webvtt import WebVTT
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    try:
        text = "\n".join(lines).strip()
        captions = WebVTT.from_buffer(text.split("\n"), format=kind).captions
    except (MalformedCaptionError, MalformedFileError, ValueError) as error:
        raise InputError(f"{name} has a damaged caption ({error!s:.200}). Correct it.") from None
    # The library passes over a caption that it cannot read.
    timed = [line for line, following in pairwise(lines) if "-->" in line and following]
    if len(timed) > sum(bool(caption.lines) for caption in captions):
        raise InputError(
            f"{name}: only {len(captions):,} of its {len(timed):,} captions can be read. Check "
            "their times, and that an empty line stands above each."
        )
    for caption in sorted(captions, key=lambda caption: caption.start_time.to_tuple()):
        for line in caption.lines:
            before, *voiced = _VOICE.split(line)
            for voice, said in [("", before), *zip(voiced[::2], voiced[1::2], strict=True)]:
                plain = html.unescape(_TAG.sub("", said))
                yield TranscriptLine(plain, caption.start, html.unescape(voice).strip())


def _word_lines(file: BinaryIO, name: str) -> Iterator[TranscriptLine]:
    """Yield the lines of a Word document's paragraphs."""
    import docx

    try:
        with files.open_zip(file, name):
            document = docx.Document(file)
    except (KeyError, SyntaxError, AttributeError) as error:
        raise InputError(f"{name} is a damaged Word file ({error}). Save it again.") from None
    if document.tables:
        raise InputError(f"{name} holds a table. Copy it into a spreadsheet, and import that.")
    if document.element.xpath("//w:ins | //w:del"):
        raise InputError(f"{name} has tracked changes. Accept or reject them, and save it again.")
    for paragraph in document.paragraphs:
        yield from map(TranscriptLine, paragraph.text.splitlines())

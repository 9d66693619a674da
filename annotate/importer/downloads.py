"""`annotate fetch`: downloading a public corpus, and checking its files before they are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import httpx

from annotate.corpora.catalogue import CATALOGUE
from annotate.corpora.public_content import blob_id, corpus_of_labels
from annotate.corpora.reading import read_corpus
from annotate.input.files import MAX_BYTES
from annotate.output.files import replacing
from annotate.privacy.remote import is_remote
from schemas.errors import InputError
from schemas.results import short_repr

GITHUB = "https://raw.githubusercontent.com"
_LEAST_SHARE = 0.9
"""The share of its dialogues that must have the known labels, in a file without a checksum.

It is below 1 because the known labels were taken from a rebuilt copy of the file.
"""


@dataclass(frozen=True)
class FetchedFile:
    """One file of a fetched corpus: where it is, how it was checked, and whether it is new."""

    path: Path
    dialogues: int
    checked_by: str
    downloaded: bool


@dataclass(frozen=True)
class FetchResult:
    """What `fetch_corpus` returns: the corpus's files, its terms of use and its citation."""

    corpus: str
    files: list[FetchedFile]
    terms: str
    citation: str

    __repr__ = short_repr


def fetch_corpus(
    name: str,
    folder: str | Path,
    *,
    mirror: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> FetchResult:
    """Download a public corpus's files into a folder, and check that they are the right ones.

    A file that is already there is checked, and never replaced.

    Args:
        name: The corpus to download, such as `esconv` or `tom-bpd`.
        folder: The folder to save its files in.
        mirror: The address of a server to use in place of GitHub's, with the same paths.
        progress: Called before each file, with the number of files done and the number in all.

    Raises:
        InputError: If the corpus is unknown, a download fails, or a file is not the expected one.
    """
    key = name.casefold().replace("_", "-")
    if key not in CATALOGUE:
        raise InputError(f"There is no corpus {name!r}. Choose {', '.join(CATALOGUE)}.")
    entry, files = CATALOGUE[key], []
    for done, (inside, blob) in enumerate(entry.files.items()):
        progress(done, len(entry.files))
        path = Path(folder) / Path(inside).name
        url = f"{(mirror or GITHUB).rstrip('/')}/{entry.repository}/{entry.commit}/{quote(inside)}"
        if there := path.exists():
            dialogues = _check(path, key, blob, str(path), "Move it away and fetch again")
        else:
            with replacing(path) as partial:
                _download(url, partial)
                dialogues = _check(partial, key, blob, url, "Nothing was saved; try again")
        files.append(FetchedFile(path, dialogues, "git blob id" if blob else "content", not there))
    return FetchResult(key, files, entry.terms, entry.citation)


def _download(url: str, path: Path) -> None:
    try:
        with httpx.stream(
            "GET", url, follow_redirects=True, timeout=60, trust_env=is_remote(url)
        ) as response:
            if response.is_error:
                raise InputError(f"{url} answered HTTP {response.status_code}. Try again later.")
            with path.open("wb") as file:
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    if file.tell() > MAX_BYTES:
                        raise InputError(f"{url} sends more than 1 GiB, so it is not the corpus.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(
            f"{url} could not be downloaded: {error}. Check the connection, or download the file "
            "yourself and import it."
        ) from None


def _check(path: Path, layout: str, blob: str | None, shown: str, remedy: str) -> int:
    """Check that a public corpus's file is the expected one, and return its number of dialogues."""
    if blob:
        with path.open("rb") as file:
            found = blob_id(file)
        if found != blob:
            raise InputError(f"{shown} has the git blob id {found}, not {blob}. {remedy}.")
    if CATALOGUE[layout].used_by:
        return 0
    try:
        corpus = read_corpus(path)
    except InputError as error:
        raise InputError(str(error).replace(str(path), shown)) from None
    if corpus.layout != layout:
        raise InputError(f"{shown} has the layout {corpus.layout}, not {layout}. {remedy}.")
    if not blob and corpus_of_labels(corpus.examples, share=_LEAST_SHARE) != layout:
        title = CATALOGUE[layout].title
        raise InputError(f"{shown} does not hold the dialogues and labels of {title}. {remedy}.")
    return len(corpus.dialogues)

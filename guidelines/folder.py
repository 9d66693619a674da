"""A scheme's folder as text: the built-in ones, users' own, and those that a workspace keeps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from schemas.declaration import read_declaration
from schemas.errors import InputError
from schemas.scheme import Scheme

BUILT_IN = Path(__file__).parent
DECLARATION = "scheme.toml"
LARGEST_FILE = 5_000_000
"""The largest guideline file that is read, in bytes."""
_SUFFIXES = {".md", ".j2", ".toml", ".jsonl"}
_BASED_ON = {"support-released": "support"}
"""For an edition that holds only the files in which it differs, the folder that has the rest."""


@dataclass(frozen=True)
class SchemeFolder:
    """The texts of all the files that make up one version of a scheme."""

    files: Mapping[str, str]
    """Each file's text, by its path within the folder, such as `prompts/move.j2`."""
    place: Path
    """The folder from which the files were read. It is used only in messages."""
    version: int = 1

    @cached_property
    def scheme(self) -> Scheme:
        file = str(self.place / DECLARATION)
        return read_declaration(self.files[DECLARATION], file, self.version)


def read_folder(folder: Path) -> SchemeFolder:
    """Read a scheme's files from its folder, or from the folder of the scheme.toml that is
    named.
    """
    folder = folder.parent if folder.name == DECLARATION else folder
    if not (folder / DECLARATION).is_file():
        raise InputError(
            f"There is no {folder / DECLARATION}. Start one with `annotate scheme new`, or name "
            f"a built-in scheme: {', '.join(built_in_names())}."
        )
    return SchemeFolder(_texts(folder), folder)


def built_in_names() -> list[str]:
    """Return the names of all the built-in schemes and their editions, sorted."""
    return sorted(path.parent.name for path in BUILT_IN.glob(f"*/{DECLARATION}"))


@cache
def built_in_folder(name: str) -> SchemeFolder:
    """Return the files of the built-in scheme or edition called `name`, or raise InputError."""
    if name not in built_in_names():
        raise InputError(f"No scheme {name!r} is built in. Choose {', '.join(built_in_names())}.")
    files = _texts(BUILT_IN / name)
    if name in _BASED_ON:
        files = _texts(BUILT_IN / _BASED_ON[name]) | files
    return SchemeFolder(files, BUILT_IN / name)


def default_folders() -> dict[str, SchemeFolder]:
    """Return the built-in schemes that a new workspace gets, by name, without their other
    editions.
    """
    return {name: built_in_folder(name) for name in built_in_names() if "-" not in name}


def find_files(folder: Path, patterns: Iterable[str]) -> dict[str, Path]:
    """Return the guideline files in `folder` that match the glob patterns, by relative path."""
    found = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return {
        path.relative_to(folder).as_posix(): path
        for path in found
        if path.suffix in _SUFFIXES and path.is_file() and not path.name.startswith(".")
    }


def read_text(path: Path) -> str:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(
            f"{path} is over the limit of {LARGEST_FILE:,} bytes for a guideline file."
        )
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _texts(folder: Path) -> dict[str, str]:
    # Named one by one, since the folder may also hold a corpus, which must not be published.
    named = (DECLARATION, "tutorial.md", "rubric.toml", "comparison.toml", "questions.toml")
    patterns = (*named, "exam_*", "prompts/*")
    return {name: read_text(path) for name, path in find_files(folder, patterns).items()}

"""Where an export's dialogues came from, and on what terms."""

from dataclasses import dataclass

from annotate.corpora.catalogue import CATALOGUE
from annotate.workspace.database import Workspace
from annotate.workspace.imported_files import corpus_credits, labels_of
from annotate.workspace.labels import Author
from annotate.workspace.twin_choice import imported_files
from exports.release_details import LICENCES
from exports.selection import Selection
from schemas.published import RecordedCorpus


@dataclass(frozen=True)
class CreditedSource:
    title: str
    licence: str | None = None
    citation: str | None = None
    terms: str = ""
    url: str = ""
    """A public corpus has both."""

    @property
    def is_own(self) -> bool:
        """Whether the publisher's own licence is the one that covers it."""
        return not (self.url or self.licence or self.citation)


@dataclass(frozen=True)
class Provenance:
    corpora: dict[str, RecordedCorpus]
    sources: list[CreditedSource]
    """The public corpora behind the dialogues with those that they build on, then the others."""
    files: list[str]
    """The SHA-256 of each imported file. Their names stay behind."""

    def licences(self, own: str) -> list[str]:
        """The Hub's ids of all the licences that apply."""
        named = {own if source.is_own else source.licence for source in self.sources}
        spelt = {(name or "unknown").casefold() for name in named | ({own} if own else set())}
        return sorted({name if name in LICENCES else "other" for name in spelt})

    def notes(self, own: str) -> list[str]:
        """What the publisher should be told."""
        notes = [f"{source.title}: {source.terms}" for source in self.sources if source.terms]
        if not own and any(source.is_own for source in self.sources):
            notes.append("The card gives no licence for your own data. Name one with --license.")
        return notes


def provenance(selection: Selection) -> Provenance:
    """A public corpus is credited where its content was recognised, never for a layout."""
    workspace, names = selection.workspace, selection.corpora
    known = corpus_credits(workspace)
    shown = {selection.outgoing.corpus(name): name for name in names}
    corpora = {name: known.get(shown[name], RecordedCorpus()) for name in sorted(shown)}
    keys = {
        k for one in corpora.values() for key in one.public for k in (key, CATALOGUE[key].builds_on)
    }
    sources = [
        CreditedSource(
            one.title, one.licence, one.citation, one.terms, f"https://github.com/{one.repository}"
        )
        for key, one in CATALOGUE.items()
        if key in keys
    ]
    sources += [
        CreditedSource(name, one.licence, one.citation)
        for name, one in corpora.items()
        if one.licence or one.citation or not one.public
    ]
    files = {sha for corpus, _, sha in imported_files(workspace) if corpus in names}
    return Provenance(corpora, sources, sorted(files))


def labelled_by(workspace: Workspace, author: Author) -> str:
    """Who made the labels that came in a file. Only their content can show whose they are."""
    if key := labels_of(workspace, author):
        return CATALOGUE[key].labelled_by
    makers = {"people": "people", "model": "a model", "unknown": "an unknown maker"}
    return f"{makers[author.origin]}, in an imported file"

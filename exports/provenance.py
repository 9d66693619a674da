"""Where an export's dialogues came from, and on what terms."""

from dataclasses import dataclass

from annotate.corpora.catalogue import CATALOGUE
from annotate.workspace.imported_files import corpus_credits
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
    """The address of a public corpus's repository, or "" for any other source."""

    @property
    def is_own(self) -> bool:
        """Whether this is the publisher's own data, with no address, licence or citation of its
        own.
        """
        return not (self.url or self.licence or self.citation)


@dataclass(frozen=True)
class Provenance:
    corpora: dict[str, RecordedCorpus]
    sources: list[CreditedSource]
    """The sources to credit: public corpora and those that they build on, then all others."""
    files: list[str]
    """The SHA-256 of each imported file. The files' names are not published."""

    def licences(self, own: str) -> list[str]:
        """Return the Hub's ids of the sources' licences, together with the publisher's `own`."""
        named = {own if source.is_own else source.licence for source in self.sources}
        spelt = {(name or "unknown").casefold() for name in named | ({own} if own else set())}
        return sorted({name if name in LICENCES else "other" for name in spelt})

    def notes(self, own: str) -> list[str]:
        """Return notes for the publisher on the sources' terms of use, and on a missing licence."""
        notes = [f"{source.title}: {source.terms}" for source in self.sources if source.terms]
        if not own and any(source.is_own for source in self.sources):
            notes.append("The card gives no licence for your own data. Name one with --license.")
        return notes


def provenance(selection: Selection) -> Provenance:
    """Return the corpora, credits and file checksums behind the dialogues of an export.

    A public corpus is credited only if its content was recognised, not merely its file layout.
    """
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


def labelled_by(author: Author) -> str:
    """Return a phrase for the dataset card that says who made an imported file's labels."""
    if key := author.details.get("labels_of"):
        return CATALOGUE[key].labelled_by
    makers = {"people": "people", "model": "a model", "unknown": "an unknown maker"}
    return f"{makers[author.origin]}, in an imported file"

"""Where an export's dialogues came from, and on what terms."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from annotate.corpora.catalogue import CATALOGUE, PublicCorpus
from annotate.workspace.database import Workspace


@dataclass(frozen=True)
class Provenance:
    public: list[PublicCorpus]
    """The public corpora behind the dialogues, with those that they build on."""
    own: list[str]
    """The names of the other corpora."""
    files: list[tuple[str, str]]
    """Name and SHA-256 of each imported file."""

    def licences(self, own: str | None) -> list[str]:
        """The Hub's ids of all the licences that apply."""
        ids = [corpus.licence or "unknown" for corpus in self.public]
        return sorted({*ids, own or "unknown"} if self.own or own else set(ids))


def provenance(workspace: Workspace, corpora: Collection[str]) -> Provenance:
    """A file with a public corpus's layout is taken to be that corpus, so no terms are lost."""
    rows = workspace.db.execute("SELECT * FROM sources ORDER BY corpus, file, sha256").fetchall()
    rows = [row for row in rows if row["corpus"] in corpora]
    keys: dict[str, set[str]] = {name: {name} & CATALOGUE.keys() for name in sorted(corpora)}
    for row in rows:
        keys[row["corpus"]] |= {row["layout"]} & CATALOGUE.keys()
    found = _with_bases(key for names in keys.values() for key in names)
    return Provenance(
        public=[corpus for key, corpus in CATALOGUE.items() if key in found],
        own=[name for name, known in keys.items() if not known],
        files=list(dict.fromkeys((row["file"], row["sha256"]) for row in rows)),
    )


def _with_bases(keys: Iterable[str]) -> set[str | None]:
    return {name for key in keys for name in (key, CATALOGUE[key].builds_on)}

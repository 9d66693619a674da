"""Checking the title, licence and other details that a publisher gives for a dataset."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from schemas.errors import InputError

if TYPE_CHECKING:  # The command line reads STATEMENTS, and must start without pydantic.
    from schemas.published import ReleaseDetails

STATEMENTS = {
    "description": "What it is",
    "annotators": "Who the annotators were, and how they were recruited and paid",
    "use_cases": "What it is fit for",
    "limitations": "Its limitations",
    "biases": "Its known biases",
    "personal_information": "Personal or sensitive information",
    "social_impact": "Its social impact",
    "synthetic": "Whether a model wrote any of the dialogues",
}

# From huggingface.co/docs/hub/repositories-licenses, without the licences of single models.
LICENCES = """
    afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
    bsl-1.0 c-uda cc cc0-1.0 cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0
    cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0
    cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0
    lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 pddl
    postgresql unlicense wtfpl zlib other unknown
""".split()  # noqa: SIM905


def updated(
    details: ReleaseDetails,
    texts: Mapping[str, str | None],
    authors: str | Sequence[str] | None,
    statements: Mapping[str, str] | None,
) -> ReleaseDetails:
    """Return the remembered release details with the newly given ones applied and checked.

    None keeps what is remembered, and an empty text clears it.
    """
    given = {key: str(text).strip() for key, text in texts.items() if text is not None}
    new = details.model_copy(update=given)
    if authors is not None:
        names = ";".join([authors] if isinstance(authors, str) else authors).split(";")
        new.authors = [name.strip() for name in names if name.strip()]
    said = details.statements | {k.strip(): str(v).strip() for k, v in (statements or {}).items()}
    if unknown := sorted(said.keys() - STATEMENTS.keys()):
        raise InputError(f"There is no statement {unknown[0]!r}. Choose {', '.join(STATEMENTS)}.")
    new.statements = {key: said[key] for key in STATEMENTS if said.get(key)}
    if "synthetic" in new.statements:
        new.statements["synthetic"] = new.statements["synthetic"].casefold()
        if new.statements["synthetic"] not in ("yes", "no"):
            raise InputError("Give --statement synthetic=yes or synthetic=no.")
    new.licence = "-".join(new.licence.casefold().split())
    if new.licence and new.licence not in LICENCES:
        near = [one for one in LICENCES if re.fullmatch(rf"{re.escape(new.licence)}-[\d.]+", one)]
        near = near or difflib.get_close_matches(new.licence, LICENCES) or ["cc-by-4.0"]
        raise InputError(
            f"--license takes the Hub's id of a licence, and {new.licence!r} is none. "
            f"Give one such as {', '.join(near)}, or else `other`."
        )
    if new.version and not re.fullmatch(r"\w[\w.+-]{0,39}", new.version):
        raise InputError(f"--version takes a short name such as 1.1.0, not {new.version!r:.60}.")
    if new.url and not re.fullmatch(r"https?://[^\s/]+\S*", new.url):
        raise InputError(f"--url takes an address that starts with https://, not {new.url!r:.80}.")
    try:
        new.model_dump_json()
    except ValueError:
        raise InputError("A detail of the release is not UTF-8 text. Type it again.") from None
    return new


def missing(details: ReleaseDetails) -> list[str]:
    """Return the command-line options for the release details that the publisher has not given."""
    named = {"--title": details.title, "--version": details.version, "--authors": details.authors}
    named |= {"--citation": details.citation, "--url": details.url, "--license": details.licence}
    unsaid = [f"--statement {key}" for key in STATEMENTS if key not in details.statements]
    return [option for option, value in named.items() if not value] + unsaid

"""What tomkit and the server must spell alike. It needs neither Django nor tomkit."""

import re

TESTED_VERSION = "1.23.2"
"""The version of Label Studio against whose routes the access rules were checked."""
LEAD = "lead@tomkit.invalid"
ROSTER = "roster.json"
_DOMAIN = "@annotators.tomkit.invalid"


def address_of(annotator: str) -> str:
    """Return the e-mail address of an annotator's account. A bare name gets an
    undeliverable one.
    """
    return annotator if "@" in annotator else annotator + _DOMAIN


def annotator_of(address: str) -> str:
    """Return the name by which tomkit knows the annotator who has this account address."""
    return address.lower().removesuffix(_DOMAIN)


def dedication(annotator: str) -> str:
    """Return the words in a project's description that make it this annotator's."""
    return f"For {annotator} only. tomkit:"


def dedicated_to(description: str | None) -> str | None:
    """Return the annotator whom a project's description names as its owner, or None."""
    found = re.search(r"For (\S+) only\. tomkit:", description or "")
    return found[1] if found else None

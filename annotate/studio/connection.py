"""Connecting to Label Studio: finding its address and token, and explaining its errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import httpx

from annotate.privacy.remote import is_remote
from annotate.studio.client import TIMEOUT, Server
from annotate.studio.server.process import is_running, read_login
from annotate.workspace.database import open_workspace
from annotate.workspace.rounds import all_rounds
from schemas.errors import InputError
from schemas.hashing import digest


@contextmanager
def connect(workspace: str | Path) -> Iterator["Server"]:
    """Connect to the Label Studio in LABEL_STUDIO_URL, or else to the workspace's own server.

    Network and server errors inside the `with` block become InputErrors that name a remedy.
    """
    url, key = (os.environ.get(f"LABEL_STUDIO_{name}", "").strip() for name in ("URL", "API_KEY"))
    if url:
        link = url = url.rstrip("/")
        if not key or not key.isascii() or not key.isprintable():
            raise InputError(
                "LABEL_STUDIO_URL needs LABEL_STUDIO_API_KEY too. Copy a token from Account & "
                "Settings in Label Studio."
            )
    elif (login := read_login(workspace)) and is_running(workspace):
        url, link, key = login.url, login.link, login.token
    else:
        raise InputError(
            "Label Studio is not running. Run `annotate studio start`, or set LABEL_STUDIO_URL "
            "and LABEL_STUDIO_API_KEY."
        )
    from label_studio_sdk import LabelStudio
    from label_studio_sdk.core.api_error import ApiError

    again = "Nothing is lost; run the command again"
    # No proxy carries a request for this machine, whatever address its own server listens on.
    proxied = bool(os.environ.get("LABEL_STUDIO_URL")) and is_remote(url)
    try:
        with httpx.Client(timeout=TIMEOUT, follow_redirects=True, trust_env=proxied) as http:
            # The SDK would send an import again after a timeout, and the server never deduplicates.
            sdk = LabelStudio(  # type: ignore[no-untyped-call]
                base_url=url, api_key=key, timeout=TIMEOUT, max_retries=0, httpx_client=http
            )
            server = Server(url, link, sdk, http, cache(partial(_study_of, workspace)))
            server.accounts  # noqa: B018  A wrong address or token shows before anything is done.
            yield server
    except httpx.HTTPStatusError as error:
        raise InputError(f"{url} answered {error.response.status_code}. {again}.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise InputError(
            f"No answer from Label Studio at {url} ({cause}). {again} once it is up."
        ) from None
    except ApiError as error:
        if error.status_code in (401, 403):
            raise InputError(
                f"Label Studio at {url} refused the token. Check LABEL_STUDIO_API_KEY. New "
                "servers take only personal access tokens, unless legacy ones are switched on."
            ) from None
        detail = error.body.get("detail", error.body) if isinstance(error.body, dict) else ""
        raise InputError(
            f"{url} answered {error.status_code} {detail!s:.300}. {again}, after checking that "
            "this is Label Studio's own address."
        ) from None


def _study_of(workspace: str | Path) -> str:
    """Return a code for a workspace that has a round, which is the same in all its backups."""
    with open_workspace(workspace) as opened:
        return digest([all_rounds(opened)[0].settings.salt, "study"])

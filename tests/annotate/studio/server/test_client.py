"""What only Label Studio's paid editions do, from scripted replies."""

from contextlib import nullcontext

import httpx
import pytest
from label_studio_sdk import LabelStudio

from annotate.studio.client import Server
from schemas.errors import InputError


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ({"status": "completed"}, nullcontext()),
        ({"status": "failed", "error": "No room"}, pytest.raises(InputError, match="No room")),
    ],
)
def test_an_import_in_the_background_counts_only_once_it_has_landed(last, outcome):
    replies = {
        "/api/projects/3/import": [{"import": 7}],
        "/api/projects/3/imports/7/": [{"status": "in_progress"}, last],
    }
    script = httpx.MockTransport(
        lambda sent: httpx.Response(200, json=replies[sent.url.path].pop(0))
    )
    url, http = "http://127.0.0.1", httpx.Client(transport=script)
    sdk = LabelStudio(base_url=url, api_key="0" * 40, httpx_client=http)
    server = Server(url, url, sdk, http, lambda: "study")
    with outcome:
        server.import_tasks(3, [{"data": {}}])
    assert not any(replies.values())

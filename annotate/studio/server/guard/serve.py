"""Running Label Studio on waitress, a production server for Linux, macOS and Windows.

`python -m tomkit_guard.serve` takes the arguments of the `label-studio` program.
"""

import waitress
from django.core.wsgi import get_wsgi_application
from label_studio import server

from .notes import create_tables

_THREADS = 16
"""The requests served at once. Saves that wait for a push must leave threads for reading."""
_CONNECTIONS = 400
"""The most open connections. A browser keeps six, and Windows can watch 512."""


def _serve(host: str, port: int) -> None:
    create_tables()
    application = get_wsgi_application()
    waitress.serve(
        application, host=host, port=port, threads=_THREADS, connection_limit=_CONNECTIONS
    )


if __name__ == "__main__":
    # Label Studio migrates and makes the lead's account, and then calls this to serve.
    server._app_run = _serve
    server.main()

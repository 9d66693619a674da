"""Serving Label Studio's scripts, styles and fonts compressed, for browsers to keep."""

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import resolve
from django.utils.cache import patch_cache_control
from django.views.decorators.gzip import gzip_page

from .filters import Respond

_FOLDERS = ("/static/", "/react-app/")
_KEPT = 7 * 24 * 3600
"""The seconds for which a browser keeps a file. They change only with Label Studio's version."""


class StaticFiles:
    """The Django middleware that answers requests for static files, which are open to anyone.

    It comes before the sessions, whose fresh cookie would make each reply look personal.
    """

    def __init__(self, respond: Respond) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        wants_file = request.method == "GET" and request.path_info.startswith(_FOLDERS)
        if not wants_file or "Range" in request.headers:
            return self._respond(request)
        try:
            found = resolve(request.path_info)
            response = gzip_page(found.func)(request, *found.args, **found.kwargs)
        except Http404:
            return self._respond(request)
        patch_cache_control(response, public=True, max_age=_KEPT)
        return response

"""The one gate that every request passes: the lead's, an annotator's or a visitor's."""

import re
import time
from functools import cache
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import is_valid_path

from . import accounts, lead_api, pages, roster
from .filters import Respond, serve
from .names import annotator_of
from .panel_page import FILES, panel_file, panel_page
from .rules import RefusedError, check
from .work import reconsider, work_of

_READS = ("GET", "HEAD")
_FILES = re.compile(r"/(static/.*|react-app/.*|favicon\.ico|sw\.js|health|logout)")
_LINK = re.compile(r"/go/([0-9a-f]{32})\W*")
"""The pattern of a personal link's path. It allows punctuation that a mail program appended."""
_NOTHING = {"/api/ml": [], "/api/dm/actions": [], "/api/label_links": {"results": []}}
"""Empty replies, by path, for the requests that the editor makes but does not need."""


class Guard:
    """The Django middleware that lets the lead do anything, and an annotator only their
    own work.
    """

    def __init__(self, respond: Respond) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info.removesuffix("/")
        accounts.lead_id()
        try:
            if request.method in _READS and _FILES.fullmatch(path):
                return self._respond(request)
            response = self._route(request, path)
        except RefusedError as why:
            response = pages.refusal(request, why)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.setdefault("X-Frame-Options", "SAMEORIGIN")
        return response

    def _route(self, request: HttpRequest, path: str) -> HttpResponse:
        if path.endswith("/heidi-tips"):
            return JsonResponse({})  # No setting stops the server from fetching them online.
        if request.method in _READS and path in pages.ASSETS:
            return pages.asset(path)
        if request.method in _READS and path in FILES:
            return panel_file(path)
        if request.method in _READS and path.startswith("/go/"):
            return _open_link(request, path)
        if accounts.has_lead_token(request) or accounts.renews_lead_token(request):
            return self._for_lead(request, path)
        # Anyone else's token would be a way around the rules, and would outlive a link.
        request.META.pop("HTTP_AUTHORIZATION", None)
        if path == "/user/login" or (path == "/user/signup" and accounts.is_invited(request)):
            return self._respond(request)  # Django checks these forms' origin itself.
        if request.user.id == accounts.lead_id():
            _check_origin(request, required=False)
            return self._for_lead(request, path)
        if request.user.is_authenticated and not getattr(request, "is_jwt", False):
            annotator = annotator_of(request.user.email)
            if roster.may_enter(annotator, request.session.get(accounts.LINK)):
                _check_origin(request, required=True)
                request.session["last_login"] = time.time()  # Else it ends mid-task on day eight.
                return self._for_annotator(request, path, annotator)
            request.session.flush()
        raise RefusedError(
            "Open the personal link that your study lead sent you. If it no longer works, ask "
            "them for a new one.",
            401,
        )

    def _for_lead(self, request: HttpRequest, path: str) -> HttpResponse:
        if path.startswith("/tomkit/api/"):
            return lead_api.answer(request, path.removeprefix("/tomkit/api/"))
        if request.method in _READS and (trial := panel_page(request, path, None)):
            return trial
        response = self._respond(request)
        if request.method not in _READS:
            reconsider()
        return response

    def _for_annotator(self, request: HttpRequest, path: str, annotator: str) -> HttpResponse:
        user, reading = request.user, request.method == "GET"
        if path == "/tomkit/consent":
            return pages.consent(request, annotator)
        if not roster.answer_of(annotator):
            if reading and not path.startswith("/api/"):
                return pages.redirect("/tomkit/consent")
            raise RefusedError("Please answer the consent form on your home page first.")
        work = work_of(user.id, annotator)
        if reading and path in ("", "/projects"):
            return pages.home(request, annotator, work)
        if reading and path in ("/api/users", f"/api/users/{user.id}"):
            me = {"id": user.id, "email": user.email, "username": user.username}
            return JsonResponse([me] if path == "/api/users" else me, safe=False)
        if reading and path in _NOTHING:
            return JsonResponse(_NOTHING[path], safe=False)
        allowed = check(request, path, work)
        if allowed.route.name == "page" and (panel := panel_page(request, path, work)):
            return panel
        # Else Label Studio would answer 404, add the slash and send the request through again.
        request.path_info = path + _ending(re.sub("[0-9]+", "1", path))
        return serve(request, allowed, work, self._respond)


@cache
def _ending(path: str) -> str:
    return "" if is_valid_path(path) else "/"


def _open_link(request: HttpRequest, path: str) -> HttpResponse:
    found = _LINK.fullmatch(path)
    hashed = roster.hash_of(found[1]) if found else ""
    if (annotator := roster.holder_of(hashed)) is None:
        raise RefusedError(
            "This link is incomplete or no longer works. Ask your study lead for a new one.", 401
        )
    accounts.sign_in(request, annotator, hashed)
    return pages.redirect("/")


def _check_origin(request: HttpRequest, *, required: bool) -> None:
    """Refuse a request that changes data, unless it comes from the study's own pages.

    Label Studio takes a cookie as enough, so any site could make changes in a user's name.
    """
    if request.method in _READS:
        return
    origin = request.headers.get("Origin") or request.headers.get("Referer")
    if origin is None and not required:
        return
    ours = {request.headers.get("Host", ""), urlsplit(settings.HOSTNAME).netloc}
    source = re.match(r"https?://([^/]+)", origin or "")
    if not source or _host(source[1]) not in map(_host, ours):
        raise RefusedError("This request did not come from the study's own pages.")


def _host(netloc: str) -> str:
    return re.sub(":(80|443)$", "", netloc.lower())

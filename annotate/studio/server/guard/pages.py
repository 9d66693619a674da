"""The pages that tomkit adds: an annotator's home, the consent text and refusals."""

from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.middleware.csrf import get_token
from django.template import Context, Engine

from . import notes, roster
from .rules import RefusedError
from .work import OwnTasks, shares_of

_HERE = Path(__file__).parent
_TEMPLATES = Engine(dirs=[str(_HERE / "templates")])
ASSETS = {"/tomkit/editor.js": "text/javascript", "/tomkit/editor.css": "text/css"}
ROOT: str = settings.FORCE_SCRIPT_NAME or ""
"""The path prefix under which a reverse proxy offers the server, or an empty string."""


def redirect(path: str) -> HttpResponse:
    return HttpResponseRedirect(ROOT + path)


def home(request: HttpRequest, annotator: str, work: OwnTasks) -> HttpResponse:
    shares = shares_of(request.user.id, work)
    return page(
        "home",
        annotator=annotator,
        shares=shares,
        next=next((share for share in shares if share.left), None),
        asking=roster.current()["asking"],
        rulings=notes.rulings_for(work.projects),
        replies=[one for one in notes.replies_in(work.projects) if one["task"] not in work.hidden],
    )


def consent(request: HttpRequest, annotator: str) -> HttpResponse:
    """Show an annotator the consent text, or record the answer that they posted."""
    known = roster.current()
    if (version := known["asking"]) is None:
        return redirect("/")
    answer = request.POST.get("answer")
    # An answer counts only for the text that was on the screen.
    if request.POST.get("version") == version and answer in ("yes", "no"):
        roster.record_answer(annotator, version, answer == "yes")
        return redirect("/")
    text, agreed = known["wordings"][version]["html"], roster.answer_of(annotator)
    return page("consent", annotator=annotator, text=text, version=version, agreed=agreed)


def refusal(request: HttpRequest, why: RefusedError) -> HttpResponse:
    """Return the reply to a refused request: JSON for a script, and a page for a person.

    Someone who is not signed in also gets a form for a password.
    """
    if request.path_info.startswith(("/api/", "/tomkit/api/", "/tomkit/notes")):
        headers = {"Tomkit-Refusal": "move-on" if why.move_on else "stay"}
        return JsonResponse({"detail": str(why)}, status=why.status, headers=headers)
    visitor = why.status == 401
    wanted = "/" if request.path_info.startswith("/go") else request.path_info
    if query := request.META.get("QUERY_STRING"):
        wanted += f"?{query}"
    token = get_token(request) if visitor else None
    return page("refusal", 403, sentence=str(why), csrf=token, wanted=ROOT + wanted)


def asset(path: str) -> HttpResponse:
    return HttpResponse(_read(path), ASSETS[path], headers={"Cache-Control": "no-cache"})


def with_script(response: HttpResponse) -> HttpResponse:
    tags = (
        f'<link rel="stylesheet" href="{ROOT}/tomkit/editor.css">'
        f'<script src="{ROOT}/tomkit/editor.js" data-root="{ROOT}"></script></head>'
    )
    response.content = response.content.replace(b"</head>", tags.encode(), 1)
    return response


@cache
def _read(path: str) -> bytes:
    return (_HERE / path.removeprefix("/tomkit/")).read_bytes()


def page(name: str, status: int = 200, **values: object) -> HttpResponse:
    context = Context({"root": ROOT, **values}, use_l10n=False)
    return HttpResponse(_TEMPLATES.get_template(f"{name}.html").render(context), status=status)

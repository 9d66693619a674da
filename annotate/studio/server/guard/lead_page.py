"""The lead's home page: everyone's progress, their comments and flags, replies and rulings."""

from typing import Any

from django.http import HttpResponse, QueryDict
from projects.models import Project
from users.models import User

from . import notes, pages, roster
from .names import address_of, dedicated_to
from .rules import RefusedError
from .work import shares_of, unsubmitted_in, work_of

_LONGEST = 5000
"""The most characters in a reply or a ruling."""


def home() -> HttpResponse:
    """Return the lead's home page, with the comments that wait for an answer first."""
    remarks = sorted(notes.remarks(), key=lambda remark: remark["answered_at"])
    waiting = [remark for remark in remarks if remark["comment"] and not remark["reply"]]
    others = [remark for remark in remarks if remark["reply"] or not remark["comment"]]
    descriptions = Project.objects.values_list("description", flat=True)
    names = set(filter(None, map(dedicated_to, descriptions)))
    return pages.page(
        "lead",
        people=[_person(name) for name in sorted(names)],
        waiting=waiting,
        others=others[::-1],
        rulings=notes.rulings_for(),
        schemes=notes.schemes(),
        longest=_LONGEST,
    )


def act(form: QueryDict) -> HttpResponse:
    """Carry out a form of the lead's home page, and go back to that part of the page."""
    given = {name: value.replace("\r\n", "\n") for name, value in form.items()}
    text = given.get("text", "").strip()
    if len(text) > _LONGEST:
        raise RefusedError(f"Go back, and shorten the text to {_LONGEST:,} characters.", 400)
    match given:
        case {"action": "reply" | "read" as action, "task": task, "answered_at": answered_at}:
            _reply(task, answered_at, text if action == "reply" else "")
            return pages.redirect("/#questions")
        case {"action": "rule", "about": about} if text and about.count("/") == 2:
            study, scheme, field = about.split("/")
            notes.add_ruling(study, scheme, field or None, text)
        case {"action": "withdraw", "ruling": ruling}:
            notes.withdraw_ruling(ruling)
        case _:
            raise RefusedError("Nothing was saved. Go back, and fill in the form.", 400)
    return pages.redirect("/#rulings")


def _reply(task: str, answered_at: str, text: str) -> None:
    """Store a reply to the comment that was on the lead's screen, unless it has changed since."""
    for remark in notes.remarks():
        if (str(remark["task"]), remark["answered_at"]) == (task, answered_at):
            notes.add_reply(remark["task"], remark["comment"], text)
            return
    raise RefusedError(
        "Your reply was not saved, because that answer has changed. Go back, copy your text, and "
        "load the page again.",
        409,
    )


def _person(name: str) -> dict[str, Any]:
    user = User.objects.filter(email__iexact=address_of(name)).first()
    account = user.id if user else 0
    work = work_of(account, name)
    return {
        "name": name,
        "link": roster.link_states().get(name, "none"),
        "declined_consent": roster.answer_of(name) is False,
        "shares": [(one, len(unsubmitted_in(one.project))) for one in shares_of(account, work)],
        "opted_out": len(work.declined),
    }

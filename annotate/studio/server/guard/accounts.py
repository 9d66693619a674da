"""Who is the lead, and the accounts behind annotators' links."""

import json
import os
import time
from functools import cache
from hmac import compare_digest

from django.contrib import auth
from django.db import transaction
from django.http import HttpRequest
from organizations.models import Organization
from rest_framework.authtoken.models import Token
from rest_framework_simplejwt.exceptions import TokenError
from rest_framework_simplejwt.tokens import UntypedToken
from tasks.models import Annotation
from users.models import User

from . import roster
from .names import address_of

LINK = "tomkit_link"
"""The key under which a session keeps the hash of the personal link that began it."""


@cache
def lead_id() -> int:
    """Return the id of the study lead's account.

    The first call also gives a restored or older server the password and tokens that it needs.
    """
    with transaction.atomic():
        lead = User.objects.get(email=os.environ["LABEL_STUDIO_USERNAME"])
        organization = lead.active_organization
        if not lead.has_usable_password():  # A backup holds no password and no token.
            lead.set_password(os.environ["LABEL_STUDIO_PASSWORD"])
            lead.save()
            Token.objects.filter(user=lead).delete()
            Token.objects.create(user=lead, key=os.environ["LABEL_STUDIO_USER_TOKEN"])
        # With an invitation from before there were links, one could sign up as a colleague.
        if not roster.PATH.exists() or not organization.token:
            organization.reset_token()
    with roster.changing():
        return int(lead.id)


def has_lead_token(request: HttpRequest) -> bool:
    """Tell whether a request carries the study lead's API token.

    Label Studio looks at a token only inside its views, which is too late for the rules.
    """
    if getattr(request, "is_jwt", False):
        return bool(request.user.id == lead_id())
    match request.META.get("HTTP_AUTHORIZATION", "").split():
        case [kind, key] if kind.lower() == "token":
            return bool(Token.objects.filter(user=lead_id(), key=key).exists())
    return False


def renews_lead_token(request: HttpRequest) -> bool:
    """Tell whether a request trades the lead's personal token for a short-lived one, as the SDK
    does.
    """
    if request.path_info.rstrip("/") != "/api/token/refresh":
        return False
    try:
        return str(UntypedToken(json.loads(request.body)["refresh"])["user_id"]) == str(lead_id())
    except (TokenError, ValueError, TypeError, KeyError, RecursionError):
        return False


def is_invited(request: HttpRequest) -> bool:
    """Tell whether a request to sign up carries the server's invitation token.

    Only the lead can get Label Studio's own invitation, and tomkit never hands it out.
    """
    token = Organization.objects.get(created_by=lead_id()).token
    return compare_digest(request.GET.get("token", "").encode(), token.encode())


def sign_in(request: HttpRequest, annotator: str, hashed: str) -> None:
    """Log in the annotator whose personal link was opened, making their account the first time."""
    address = address_of(annotator)
    with transaction.atomic():
        user = User.objects.filter(email__iexact=address).first()
        if user is None:
            organization = Organization.objects.get(created_by=lead_id())
            user = User.objects.create_user(
                address, username=annotator.partition("@")[0], active_organization=organization
            )
            organization.add_user(user)
    auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    request.session.update({LINK: hashed, "last_login": time.time()})
    roster.note_opened(annotator)


def revoke(annotator: str) -> None:
    """Disable an annotator's personal link and password, which ends all their sessions."""
    with roster.changing() as changed:
        changed["links"][annotator] = roster.Link(hash=None, opened_at=None)
    for user in _accounts_of(annotator):
        user.set_unusable_password()
        user.save(update_fields=["password"])


def forget(annotator: str) -> None:
    """Delete an annotator's account, annotations, link and answers to the consent text."""
    with roster.changing() as changed:
        changed["links"].pop(annotator, None)
        changed["consents"] = [c for c in changed["consents"] if c["annotator"] != annotator]
    with transaction.atomic():
        for user in _accounts_of(annotator):
            for annotation in Annotation.objects.filter(completed_by=user):
                annotation.delete()  # One by one, which keeps the tasks' counters right.
            user.delete()


def _accounts_of(annotator: str) -> list[User]:
    return list(User.objects.filter(email__iexact=address_of(annotator)).exclude(id=lead_id()))

"""`annotate people`: everyone in the study, their links and their consent."""

import csv
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from difflib import get_close_matches
from pathlib import Path

from markdown_it import MarkdownIt

from annotate.output.files import check_output, writing
from annotate.rounds.progress import project_progress
from annotate.studio.client import Server, ServerPeople
from annotate.studio.connection import connect
from annotate.studio.server.guard.names import annotator_of
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.grades import grade_of
from annotate.workspace.people import add_consents, keep_revoked, newest_consents, seconds_worked
from annotate.workspace.rounds import Project, Round, all_rounds, projects_of
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.results import short_repr

LONGEST_TASK = 30 * 60
"""The most seconds that one task adds to an annotator's `hours_capped`."""
_LONGEST_CONSENT = 100_000
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@dataclass(frozen=True)
class ExamResult:
    round: str
    scheme: str
    passed: bool | None
    """Whether the annotator passed the exam, or None until `qc grade` has graded it."""
    score: float | None

    def __str__(self) -> str:
        if self.score is None:
            return f"{self.scheme} {self.round}: not graded"
        return (
            f"{self.scheme} {self.round}: {'passed' if self.passed else 'failed'} {self.score:.2f}"
        )


@dataclass(frozen=True)
class Person:
    """One annotator's access, consent, exams and work over all rounds, as of the last pull."""

    annotator: str
    link: str | None
    """The state of the personal link: `not opened`, `opened`, `revoked` or `none`.

    It is None if tomkit's server was not there to ask.
    """
    consent: str | None
    """The answer to the consent text: `agreed`, `declined`, `not answered`, or None if not asked.
    """
    consent_at: str | None
    exams: list[ExamResult]
    rounds: int
    tasks: int
    done: int
    opted_out: int
    hours: float
    """The hours for which the annotator had a task open, as their browser measured them.

    On tomkit's own server, the time in which the tab is hidden is left out. On another's it is not.
    """
    hours_capped: float
    """The hours worked, counting at most 30 minutes a task, in case a screen was left open."""
    last_answer: str | None


@dataclass(frozen=True)
class People:
    people: list[Person]
    file: Path | None
    warnings: list[Notice]

    __repr__ = short_repr


@dataclass(frozen=True)
class PersonalLink:
    annotator: str
    url: str | None
    """The address with which the annotator signs in, or None if it has been revoked."""

    __repr__ = short_repr


@dataclass(frozen=True)
class ConsentText:
    """The result of `ask_consent`: the version of the text now in force, and whether it changed."""

    version: str | None
    """A hash of the consent text that people must agree to, or None if they are no longer asked."""
    changed: bool

    __repr__ = short_repr


def list_people(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    csv: str | Path | None = None,
) -> People:
    """List everyone who has had a round, with their exams, progress and hours.

    It needs no server. With one, it also gives the state of each link and the newest consents.

    Args:
        workspace: The workspace's folder.
        scheme: The only scheme whose rounds to count. By default, all count.
        csv: A file to write the list to, with a row for each person.
    """
    if csv:
        check_output(csv)
    with open_workspace(workspace) as opened:
        shares = _shares(opened, scheme and opened.scheme(scheme).name)
        roster = None
        with suppress(InputError), connect(workspace) as server:
            keep_roster(opened, server)
            roster = server.roster
        with opened.transaction(write=False):
            people = _people(opened, shares, roster)
    if csv:
        _write_csv(people, csv)
    reason = (
        "they have declined or withdrawn consent, so their answers count nowhere and are not "
        "exported; `annotate remove --annotator` erases them"
    )
    warnings = [Notice(p.annotator, reason) for p in people if p.consent == "declined" and p.done]
    return People(people, Path(csv) if csv else None, warnings)


def renew_link(annotator: str, *, workspace: str | Path = "workspace") -> PersonalLink:
    """Give an annotator a new personal link, which ends the old one and its sessions.

    Args:
        annotator: The annotator's name or e-mail address. Their work stays as it is.
        workspace: The workspace's folder.
    """
    name = _known(workspace, annotator)
    with open_workspace(workspace) as opened, connect(workspace) as server:
        url = server.new_link(name, renew=True)
        keep_revoked(opened, server.ask_guard("roster")["links"])
    return PersonalLink(name, url)


def revoke_link(annotator: str, *, workspace: str | Path = "workspace") -> PersonalLink:
    """Lock an annotator out at once, by ending their link, any password and all open sessions.

    Args:
        annotator: The annotator's name or e-mail address. Their answers are kept.
        workspace: The workspace's folder.
    """
    name = _known(workspace, annotator)
    with open_workspace(workspace) as opened, connect(workspace) as server:
        server.ask_guard("revoke", annotator=name)
        keep_revoked(opened, server.ask_guard("roster")["links"])
    return PersonalLink(name, None)


def ask_consent(file: str | Path | None, *, workspace: str | Path = "workspace") -> ConsentText:
    """Have every annotator agree to a consent text before their next task.

    A changed text is put to everyone again. Earlier answers are kept, with the text they saw.

    Args:
        file: The text, as a Markdown or plain text file. With None, nobody is asked any more.
        workspace: The workspace's folder.
    """
    text = "" if file is None else _read_consent(Path(file))
    version = digest(text) if text else None
    with open_workspace(workspace), connect(workspace) as server:
        before = server.roster and server.roster.asking
        server.ask_guard("consent", version=version, text=text, html=_MARKDOWN.render(text))
    return ConsentText(version, changed=version != before)


def keep_roster(workspace: Workspace, server: Server) -> None:
    """Copy the answers to the consent text, and whose links are revoked, into the workspace."""
    if server.roster:
        keep_revoked(workspace, server.roster.links)
        add_consents(workspace, server.roster.consents)


def _shares(workspace: Workspace, scheme: str | None) -> dict[str, list[tuple[Round, Project]]]:
    shares = defaultdict(list)
    for round_ in all_rounds(workspace, scheme):
        for project in projects_of(workspace, round_.id):
            shares[project.name].append((round_, project))
    return dict(sorted(shares.items()))


def _known(workspace: str | Path, annotator: str) -> str:
    """Return the annotator's name as the workspace has it, or raise InputError with
    close matches.
    """
    with open_workspace(workspace) as opened:
        known = list(_shares(opened, None))
    name = annotator_of(annotator.strip())
    if name in known:
        return name
    close = [k for k in known if k.partition("@")[0] == name] or get_close_matches(name, known)
    hint = f"Did you mean {' or '.join(close)}?" if close else "`annotate push` adds people."
    raise InputError(f"No round has an annotator {name!r:.80}. {hint}")


def _people(
    workspace: Workspace,
    shares: dict[str, list[tuple[Round, Project]]],
    roster: ServerPeople | None,
) -> list[Person]:
    consents, seconds = newest_consents(workspace), seconds_worked(workspace)
    asking = roster and roster.asking
    people = []
    for name, own in shares.items():
        progress = [project_progress(workspace, round_, project) for round_, project in own]
        times = [time for _, project in own for time in seconds.get(project.id, ())]
        given = consents.get(name)
        if given and given.agreed and asking not in (None, given.version):
            given = None  # They agreed to other words.
        answer = given and ("agreed" if given.agreed else "declined")
        person = Person(
            annotator=name,
            link=roster.links.get(name, "none") if roster else None,
            consent=answer or ("not answered" if asking else None),
            consent_at=given.answered_at if given else None,
            exams=[_exam(workspace, r, project) for r, project in own if r.kind == "exam"],
            rounds=len(own),
            tasks=sum(share.tasks for share in progress),
            done=sum(share.done for share in progress),
            opted_out=sum(share.opted_out for share in progress),
            hours=round(sum(times) / 3600, 3),
            hours_capped=round(sum(min(time, LONGEST_TASK) for time in times) / 3600, 3),
            last_answer=max((p.last_answer for p in progress if p.last_answer), default=None),
        )
        people.append(person)
    return people


def _exam(workspace: Workspace, round_: Round, project: Project) -> ExamResult:
    if grade := grade_of(workspace, project):
        return ExamResult(round_.name, round_.scheme, grade.passed, grade.score)
    return ExamResult(round_.name, round_.scheme, None, None)


def _write_csv(people: list[Person], path: str | Path) -> None:
    def text(cell: object) -> object:
        """Put an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
        return f"'{cell}" if str(cell).startswith(("=", "+", "-", "@")) else cell

    with (
        writing(path, private=True) as partial,
        partial.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(field.name for field in fields(Person))
        for person in people:
            row = asdict(person) | {"exams": "; ".join(map(str, person.exams))}
            table.writerow(map(text, row.values()))


def _read_consent(path: Path) -> str:
    remedy = "Save the consent text as plain text or Markdown, in UTF-8."
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_CONSENT + 1)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. {remedy}") from None
    if not text.strip() or "\0" in text:
        raise InputError(f"{path} holds no text. {remedy}")
    if len(text) > _LONGEST_CONSENT:
        raise InputError(f"{path} is longer than {_LONGEST_CONSENT:,} characters. Shorten it.")
    return text.strip()

"""Matching the column titles and speakers in a user's table of dialogues to tomkit's names."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from annotate.corpora.corpus import UnusableError, speaker_name
from annotate.input.sheets import column_key
from annotate.input.table_reader import ColumnMap
from guidelines.builtin import SCHEMES
from schemas.errors import InputError
from schemas.fields import BeliefList, Field, Scale
from schemas.scheme import Scheme

REQUIRED = ("dialogue_id", "speaker", "text")
COMMENT = "comment"
"""The column in which an annotator remarks on their labels in that row."""
COLUMNS = (
    *REQUIRED,
    "background",
    "strategy",
    "split",
    "annotator",
    "message_id",
    "turn",
    "role",
    "messages",
    COMMENT,
)
"""The columns, other than labels, that tomkit understands in a table of messages."""
ROW_MARK = "row_mark"
"""The title of the hidden column in which tomkit's sheets record what each row first showed."""
BLIND_TURN = "turn (blind)"
"""The title of `turn` in a sheet that went out empty.

No table of labels can do without that column, so the record lasts when other columns are deleted,
or the sheet is saved as CSV.
"""
GUIDE_SHEET = "How to fill this in"
"""The name of the sheet of instructions in a workbook that tomkit wrote. It holds no labels."""
CHOSEN_ANSWER = "chosen_answer"
"""The column of a sheet of disputes in which a judge writes the letter of the right answer."""
ROW_COLUMNS = (
    CHOSEN_ANSWER,
    "history",
    "source",
    "resolved",
    "round",
    "mode",
    "flags",
    "discarded",
    "scheme",
    "scheme_version",
    "unknown_labels",
    "accepted",
    "votes",
    "disputed",
    "checked",
    "said",
    "answers",
    ROW_MARK,
)
"""The further columns that tomkit's own exports and sheets can have, besides labels and text."""
IGNORED = "(ignored)"
"""The name given to a column that the user has left out with `--column TITLE=ignore`."""
_OTHER_TITLES = {
    "annotator_id": "annotator",
    "utterance_id": "message_id",
    "comments": COMMENT,
    BLIND_TURN: "turn",
}

LabelColumns = dict[str, tuple[Field, str | None]]
"""The field that each label column holds, by title, with the scale item that it scores, if any."""


@dataclass(frozen=True)
class Naming:
    """The user's options for reading a table: what its speakers and columns are, and its scheme."""

    speakers: Mapping[str, str] = field(default_factory=dict)
    """The role of each speaker, by the name that the table gives them (`--speaker`)."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The standard column or field that each of the table's titles stands for (`--column`)."""
    scheme: str | None = None
    """The name of the scheme that the user asked for, or None to choose it by the speakers."""
    schemes: Mapping[str, Scheme] = field(default_factory=lambda: SCHEMES)
    """The annotation schemes that a table may be read under, by name."""
    messages: str | None = None
    """The path to a nested list of messages, or the column of a transcript (`--messages`)."""
    separator: str | None = None
    """The text between the messages of a transcript in one cell, if they are not lines."""
    order: str | None = None
    """The column to sort a dialogue's messages by, or `file` to keep them as they stand."""
    encoding: str | None = None
    """The encoding of text files, if it is not UTF-8."""

    def __post_init__(self) -> None:
        if self.scheme and self.scheme not in self.schemes:
            raise InputError(
                f"There is no scheme {self.scheme!r}. Choose {' or '.join(self.schemes)}, or add "
                "it with `annotate scheme add DIR`."
            )
        for role in self.speakers.values():
            if speaker_name(role) not in self._roles:
                raise InputError(
                    f"There is no role {role!r}. Choose {', '.join(self._roles)}. For other "
                    "roles, first add a scheme of your own with `annotate scheme add DIR`."
                )
        if self.separator is not None and not (self.separator and self.messages):
            raise InputError("--separator takes a text, and goes with --messages COLUMN.")
        if self.messages and self.speaker_columns:
            raise InputError("Give either --messages or --column YOURS=text:NAME, not both.")
        for title, name in self.columns.items():
            if title in self.speaker_columns:
                continue
            if column_key(name) not in {*map(column_key, COLUMNS), *self.label_keys, "ignore"}:
                fields = (f.name for scheme in self.schemes.values() for f in scheme.fields)
                known = ", ".join(dict.fromkeys((*COLUMNS, *fields, "ignore")))
                raise InputError(f"There is no column {name!r}. Choose {known}.")

    @cached_property
    def label_keys(self) -> frozenset[str]:
        """The titles that mark a column of labels in any scheme, as `column_key` spells them."""
        return frozenset(key for scheme in self.schemes.values() for key in _by_key(scheme))

    @cached_property
    def placed_label_keys(self) -> frozenset[str]:
        """The keys of the label columns that fit just one turn in a row of several speakers."""
        return frozenset(
            key
            for scheme in self.schemes.values()
            for key, (held, _) in _by_key(scheme).items()
            if held.speaker or scheme.unit == "exchange"
        )

    @cached_property
    def speaker_columns(self) -> dict[str, str]:
        """The speaker of each column that was named as `text:SPEAKER`, by its title."""
        parts = {title: name.partition(":") for title, name in self.columns.items()}
        return {t: who for t, (kind, _, who) in parts.items() if who and column_key(kind) == "text"}

    @cached_property
    def known_speakers(self) -> frozenset[str]:
        """The roles of all schemes, and the names that `--speaker` maps to them."""
        return frozenset({*self._roles, *self._mapped})

    @cached_property
    def header_keys(self) -> frozenset[str]:
        """The titles to expect in a header, standard or the user's, as `column_key` spells them."""
        return frozenset(map(column_key, (*COLUMNS, *self.columns, self.messages or "text")))

    def name_columns(self, titles: Iterable[str]) -> list[str]:
        """Return the standard name for each of a table's titles. An unknown title is kept as it is.

        If the user has mapped one column to a name that another has as its title, the mapped column
        gets the name, and the other becomes "TITLE (replaced)".
        """
        return list(self._named(tuple(titles)))

    @cached_property
    def _named(self) -> Callable[[tuple[str, ...]], list[str]]:
        return lru_cache(maxsize=256)(self._name_columns)

    def _name_columns(self, titles: tuple[str, ...]) -> list[str]:
        columns = ColumnMap(titles)
        texts = (column for scheme in self.schemes.values() for column in scheme.text_columns)
        ours = {column_key(name): name for name in (*texts, *ROW_COLUMNS, *COLUMNS)}
        targets = ours | ({} if "ignore" in self.label_keys else {"ignore": IGNORED})
        for title, name in self.columns.items():
            if title not in self.speaker_columns:
                exact = [position for position, own in enumerate(titles) if own == title]
                found = exact or columns.titled([column_key(title)])
                columns.give(targets.get(column_key(name), name), found)
        present = {*columns.keys, *map(column_key, columns.given)}
        for title, name in _OTHER_TITLES.items():
            if column_key(name) not in present and column_key(title) not in self.label_keys:
                ours[column_key(title)] = name
        return columns.roles(ours)

    def role_of(self, name: str, stated: str = "") -> str:
        """Return a speaker's role, going by `--speaker`, by their name, or by the role `stated`.

        `stated` is the row's `role` cell. If none of these gives a known role, return the speaker's
        normalised name.
        """
        role = self._mapped_role(name)
        if role not in self._roles and stated and self._mapped_role(stated) in self._roles:
            return self._mapped_role(stated)
        return role

    def _mapped_role(self, name: str) -> str:
        key = speaker_name(name)
        return self._mapped.get(key, key)

    def choose_scheme(self, roles: Collection[str], columns: Collection[str]) -> Scheme:
        """Return the scheme for a dialogue whose speakers have these roles.

        A scheme with a single role accepts any speakers. Raise UnusableError if no scheme fits, and
        InputError if several do.
        """
        fitting = [s for s in self.schemes.values() if set(roles) <= set(roles_by_key(s))]
        if self.scheme:
            named = self.schemes[self.scheme]
            if named in fitting or len(named.roles) == 1:
                return named
            if fitting:
                raise UnusableError(
                    f"it is a {fitting[0].name} dialogue, not {named.name}", "scheme"
                )
            raise _strangers(roles, [named])
        if not fitting and not self._roles.keys() & set(roles):
            own = [s for s in self.schemes.values() if s.rulebook is None or len(s.roles) == 1]
            fitting = [
                s for s in own if len(s.roles) == 1 and (len(own) == 1 or label_columns(s, columns))
            ]
        if len(fitting) > 1:
            raise InputError(
                f"The speakers {', '.join(roles):.200} fit more than one scheme. Say which with "
                + " or ".join(f"--scheme {scheme.name}" for scheme in fitting)
                + "."
            )
        if not fitting:
            raise _strangers(roles, list(self.schemes.values()))
        return fitting[0]

    @cached_property
    def _roles(self) -> dict[str, str]:
        return {k: role for s in self.schemes.values() for k, role in roles_by_key(s).items()}

    @cached_property
    def _mapped(self) -> dict[str, str]:
        return {speaker_name(name): speaker_name(role) for name, role in self.speakers.items()}


def checked_column(scheme: Scheme) -> str:
    """Return the title of the column in which a reviewer ticks the rows that are right.

    It is `checked`, unless the scheme has a field of that name.
    """
    return "row_checked" if any(one.name == "checked" for one in scheme.fields) else "checked"


def roles_by_key(scheme: Scheme) -> dict[str, str]:
    """Return a scheme's roles by their normalised spelling, which `speaker_name` gives."""
    return {speaker_name(role): role for role in scheme.roles}


def label_columns(scheme: Scheme, columns: Iterable[str]) -> LabelColumns:
    """Return the columns that hold this scheme's labels, each with its field and scale item."""
    by_key = _by_key(scheme)
    keys = {column: column_key(column) for column in columns}
    found = {column: by_key[key] for column, key in keys.items() if key in by_key}
    exact = {f.name for column, (f, _) in found.items() if keys[column] == column_key(f.name)}
    return {
        column: (f, item)
        for column, (f, item) in found.items()
        if f.name not in exact or keys[column] == column_key(f.name)
    }


def _by_key(scheme: Scheme) -> LabelColumns:
    """Return the field that each accepted title stands for.

    The accepted titles are a field's name, its earlier name, `belief` for `beliefs`, and
    `FIELD.ITEM` for one item of a scale.
    """
    found: LabelColumns = {}
    for f in scheme.fields:
        if isinstance(f, BeliefList):
            found[column_key(f.name).removesuffix("s")] = f, None
        if isinstance(f, Scale):
            found |= {column_key(f"{f.name} {item}"): (f, item) for item in f.items}
        if f.was:
            found[column_key(f.was)] = f, None
    return found | {column_key(f.name): (f, None) for f in scheme.fields}


def _strangers(roles: Collection[str], schemes: list[Scheme]) -> UnusableError:
    """Return the error that names a speaker who has no role, and says how to give them one."""
    nearest = max(schemes, key=lambda scheme: len(roles_by_key(scheme).keys() & set(roles)))
    stranger = next(role for role in roles if role not in roles_by_key(nearest))
    meant = schemes if roles_by_key(nearest).keys().isdisjoint(roles) else [nearest]
    known = ", ".join(dict.fromkeys(role for scheme in meant for role in scheme.roles))
    single = [s.name for s in meant if len(s.roles) == 1]
    own_roles = "; for other roles, first add a scheme of your own with `annotate scheme add DIR`"
    return UnusableError(
        f"the speaker {stranger!r} is none of {known}; "
        f"say which it is with --speaker '{stranger}=ROLE'"
        + (f", or add --scheme {single[0]}" if single else "")
        + (own_roles if len(meant) > 1 else "")
    )

"""What a new version of a scheme changes, and which changes cannot be made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from guidelines.definitions import Definition
from schemas.dialogue import Turn, Values
from schemas.fields import Choice, Choices, Field, Option, Scale, option_key
from schemas.keys import BadKeyError
from schemas.scheme import Scheme
from schemas.versions import Versions, news, next_field

Kind = Literal["added", "renamed", "merged", "split", "dropped", "reworded", "changed"]


@dataclass(frozen=True)
class Change:
    """One difference between two versions of a scheme, and which earlier labels it affects."""

    field: str
    kind: Kind
    what: str
    """A description of the change for the user, with what it does to earlier labels."""
    earlier: str | None = None
    """The field's name in the earlier version, or None if the field is new."""
    names: tuple[Option, ...] = ()
    """The options or items that the change affects. If empty, it affects the whole field."""
    asks_again: bool = False
    """Whether the affected turns need a new answer for this field."""
    speakers: tuple[str, ...] | None = None
    """The roles whose turns are all affected, or None if that depends on a label's value."""
    only_empty: bool = False
    """Whether the change affects only the labels in which no option was chosen."""

    def touches(self, values: Values, turn: Turn) -> bool:
        """Return whether this change affects a label with these values at this turn."""
        if self.speakers is not None:
            return turn.reply.speaker in self.speakers
        if self.earlier is None:
            return True
        if self.only_empty:
            return values.get(self.earlier) == []
        if (value := values.get(self.earlier)) is None or not self.names:
            return value is not None
        if isinstance(value, Mapping):
            return any(value.get(name) is not None for name in self.names)
        given = value if isinstance(value, list) else [value]
        return any(
            (one["type"] if isinstance(one, Mapping) else one) in self.names for one in given
        )


def check_change(history: Sequence[Scheme], new: Scheme) -> None:
    """Raise BadKeyError if a scheme's new version would garble stored work, or is surely a slip.

    `history` holds the earlier versions, the first one first.
    """
    old = history[-1]
    another = "Keep it, or give the scheme another name and import the dialogues under that."
    if new.unit != old.unit:
        raise BadKeyError("unit", f'the stored dialogues have unit = "{old.unit}". {another}')
    if new.either_opens != old.either_opens:
        raise BadKeyError("opener", f"the stored dialogues' turns follow from it. {another}")
    if new.roles != old.roles and (new.unit == "exchange" or not {*old.roles} <= {*new.roles}):
        raise BadKeyError("roles", f"the stored dialogues have {', '.join(old.roles)}. {another}")
    if new.first_turn > old.first_turn:
        raise BadKeyError("first_turn", f"turns from {old.first_turn} on are in use. {another}")
    earlier = [field for scheme in history for field in scheme.fields]
    for field in new.fields:
        key_path = f"fields.{field.name}"
        earlier_fields = [one for one in earlier if one.name in (field.name, field.was)]
        if field.was and not any(field.was in (one.name, one.was) for one in earlier):
            raise BadKeyError(
                f"{key_path}.was", f"no version had a field {field.was}. Correct the name."
            )
        before = {one.name: one for one in old.fields}
        heir = next_field(before[field.name], new) if field.name in before else None
        taken = heir is field and before[field.name].was != field.was
        if taken and field.was in before.keys() - {field.name}:
            both = f"{field.was} and {field.name} both have labels, and fields cannot be merged"
            raise BadKeyError(f"{key_path}.was", f"{both}. Give this field a new name.")
        if any(type(one) is not type(field) for one in earlier_fields):
            raise BadKeyError(
                f"{key_path}.kind", "a field keeps its kind. Give the new one a new name."
            )
        if earlier_fields:
            _check_names(key_path, earlier_fields, field)


def _check_names(key_path: str, earlier_fields: Sequence[Field], field: Field) -> None:
    """Raise BadKeyError if a field's renamed or split options do not fit its earlier versions."""
    renamed, split = news(earlier_fields[-1], field)
    once = {option_key(name) for one in earlier_fields for name in (*one.names, *one.renamed)}
    for key, olds in (("renamed", renamed), ("split", split)):
        if never := sorted({*olds} - once):
            raise BadKeyError(
                f"{key_path}.{key}", f"no version had {never[0]!r}. Correct the old name."
            )
    targets = set(map(option_key, renamed.values()))
    # A number may move to another level, and leave its own to mean something new.
    gone = set() if isinstance(field, Choice) and field.numeric else renamed.keys() - targets
    if stays := [name for name in field.names if option_key(name) in gone]:
        raise BadKeyError(
            f"{key_path}.renamed", f"{stays[0]!r} is renamed but still declared. Drop it."
        )
    if both := sorted(renamed.keys() & split):
        raise BadKeyError(f"{key_path}.split", f"{both[0]!r} is also renamed. Keep one of the two.")
    if (
        isinstance(field, Choice)
        and isinstance(before := earlier_fields[-1], Choice)
        and before.numeric
    ):
        said = renamed.keys() | split
        kept = [n for n in before.options if n in field.options and option_key(n) not in said]
        unclear = [n for n in kept if before.titles.get(n, "") != field.titles.get(n)]
        if unclear and {*field.options} - {*before.options}:
            n = unclear[-1]
            raise BadKeyError(
                f"{key_path}.options",
                f"the scale gains levels, so an earlier {n} may mean something else now. Say what "
                f"each of {', '.join(map(str, unclear))} becomes, as in renamed = {{ {n} = {n} }}, "
                "or split it to ask again.",
            )
    if isinstance(field, Scale):
        heirs = [
            option_key(renamed.get(key, key)) for key in map(option_key, earlier_fields[-1].names)
        ]
        if len(set(heirs)) < len(heirs):
            raise BadKeyError(
                f"{key_path}.renamed",
                "two items' scores cannot be merged. Drop both, and add a new one.",
            )


def changes_between(
    old: Scheme, new: Scheme, defined: Mapping[str, Definition], redefined: Mapping[str, Definition]
) -> Iterator[Change]:
    """Yield each change from the scheme `old` to its next version `new`.

    `defined` and `redefined` are their definitions, so that rewordings are found too.
    """
    pairs = {heir.name: f for f in old.fields if (heir := next_field(f, new)) is not None}
    descents = Versions([old, new]).descents(1)
    for field in old.fields:
        if field not in pairs.values():
            yield Change(field.name, "dropped", "the field is no longer published", field.name)
    for field in new.fields:
        name, before = field.name, pairs.get(field.name)
        if before is None:
            what = "a new field, still unanswered"
            yield Change(name, "added", what, asks_again=True, speakers=_described(field, new))
            continue
        if before.name != name:
            yield Change(name, "renamed", f"the field {before.name} is now {name}", before.name)
        if name not in descents:
            what = "another scale, so earlier scores are unanswered"
            yield Change(name, "changed", what, before.name, asks_again=True)
            continue
        heirs = descents[name].names
        yield from _option_changes(before, field, heirs)
        yield from _setting_changes(before, field, new)
        was, now = defined[before.name], redefined[name]
        reworded = [n for n, heir in heirs.items() if _words(was.of(n)) != _words(now.of(heir))]
        unnamed = not field.names and was.in_full != now.in_full
        if _words(was) != _words(now) or unnamed:
            yield Change(name, "reworded", "the field's definition", before.name)
        for present in dict.fromkeys(heirs[one] for one in reworded):
            olds = tuple(one for one in reworded if heirs[one] == present)
            yield Change(name, "reworded", f"the definition of {present}", before.name, olds)


def _option_changes(
    before: Field, field: Field, heirs: Mapping[Option, Option]
) -> Iterator[Change]:
    """Yield the changes to a field's options or items: split, dropped, merged, renamed or added."""
    name, scale = field.name, isinstance(field, Scale)
    parts = {old: field.split[old] for old in news(before, field)[1]}
    for old in (one for one in before.names if one not in heirs):
        if into := parts.get(option_key(old)):
            what = f"{old} into {' and '.join(map(str, into))}; its labels are unanswered"
            yield Change(name, "split", what, before.name, (old,), asks_again=True)
        else:
            what = f"{old}; its {'scores are not published' if scale else 'labels are unanswered'}"
            yield Change(name, "dropped", what, before.name, (old,), asks_again=not scale)
    split_off = {option_key(part) for into in parts.values() for part in into}
    for present in field.names:
        olds = tuple(old for old, heir in heirs.items() if heir == present)
        if len(olds) > 1:
            what = f"{' and '.join(map(str, olds))} into {present}"
            yield Change(name, "merged", what, before.name, tuple(o for o in olds if o != present))
        elif olds and olds != (present,):
            yield Change(name, "renamed", f"{olds[0]} is now {present}", before.name, olds)
        elif not olds and option_key(present) not in split_off:
            what = f"{present}, which is unknown for earlier labels"
            yield Change(name, "added", what, before.name, asks_again=scale)


def _setting_changes(before: Field, field: Field, scheme: Scheme) -> Iterator[Change]:
    """Yield the changes to a field's speaker and scope, its levels' titles and to `allow_none`."""
    if before.speaker != field.speaker:
        what = f"it describes {field.speaker or 'anyone'}, not {before.speaker or 'anyone'}"
        then, now = _described(before, scheme), _described(field, scheme)
        wider = bool(then and now and {*now} - {*then})
        moved = tuple({*then} ^ {*now}) if then and now else None
        yield Change(field.name, "changed", what, before.name, asks_again=wider, speakers=moved)
    if before.per != field.per:
        what = f"it has a value for each {field.per}, so those for each {before.per} are not used"
        yield Change(field.name, "changed", what, before.name, asks_again=True)
    if isinstance(field, Choice) and isinstance(before, Choice) and not any(news(before, field)):
        for n, title in before.titles.items():
            if field.titles.get(n, title) != title:
                what = f"{n} is now called {field.titles[n]}, not {title}"
                yield Change(field.name, "reworded", what, before.name, (n,))
    if isinstance(field, Choices) and getattr(before, "allow_none", False) > field.allow_none:
        what = "none is no longer an answer, so empty labels are unanswered"
        yield Change(field.name, "changed", what, before.name, asks_again=True, only_empty=True)


def _described(field: Field, scheme: Scheme) -> tuple[str, ...] | None:
    """Return the roles whose messages get this field, or None in a scheme that labels exchanges."""
    if scheme.unit == "exchange":
        return None
    return (field.speaker,) if field.speaker else scheme.roles


def _words(definition: Definition) -> list[str]:
    return f"{definition.text} {definition.example} {definition.near_miss}".split()

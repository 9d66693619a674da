"""The rules of docs/accepting.md, written out plainly for schemes whose fields are all choices.

It shares no code with tomkit. A turn is a pair of a dialogue's id and a number.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

OUTDATED = "an option that was split"
DISPUTED = "disputed"


@dataclass
class Verdict:
    judge: str
    values: dict
    saw: dict
    """Each annotator's answer when the judge decided."""


class Reference:
    """Everything that people have said in a study, oldest first."""

    def __init__(self, groups):
        """`groups` has the fields, with those that are tied in one tuple."""
        self.groups, self.rule = groups, "single"
        self.excluded, self.removed = set(), set()
        self.said, self.verdicts = defaultdict(list), defaultdict(list)
        self.edits, self.corpus = defaultdict(dict), defaultdict(dict)
        self.unfinished = set()
        """Pairs of a person and a dialogue of which they have an untouched task."""

    def hears(self, person):
        return person not in self.excluded | self.removed

    def opt_out(self, person, turn):
        self.said[turn] = [(who, values) for who, values in self.said[turn] if who != person]

    def judge(self, judge, turn, values):
        self.verdicts[turn].append(Verdict(judge, dict(values), self.answers(turn)))

    def replace_option(self, field, old, new):
        """Read one option as another, wherever it was given."""
        verdicts = [one for own in self.verdicts.values() for one in own]
        everything = [values for own in self.said.values() for _, values in own]
        everything += [one.values for one in verdicts]
        everything += [values for one in verdicts for values in one.saw.values()]
        for values in [*everything, *self.edits.values(), *self.corpus.values()]:
            if values.get(field) == old:
                values[field] = new

    def answers(self, turn):
        """Return each person's newest value for each field."""
        newest = {}
        for person, values in self.said[turn]:
            if self.hears(person):
                newest[person] = newest.get(person, {}) | values
        return newest

    def upheld(self, turn, field):
        """Return the values that somebody still stands by."""
        judged = [one.values for one in self.verdicts[turn] if self.hears(one.judge)]
        sources = [*self.answers(turn).values(), *judged, self.edits[turn], self.corpus[turn]]
        return {values[field] for values in sources if field in values}

    def was_split(self, turn, field):
        """Tell whether anyone gave the option that was split, which this does not decide."""
        return OUTDATED in self.upheld(turn, field)

    def outcome(self, turn):
        """Return each field's value, or DISPUTED. A field that waits is absent."""
        found = dict(self.edits[turn])
        for group in self.groups:
            if fields := [name for name in group if name not in found]:
                found |= (
                    self._verdict(turn, group, fields)
                    or self._vote(turn, fields)
                    or _only(self.corpus[turn], fields)
                )
        return found

    def _verdict(self, turn, group, fields):
        now, newest = self.answers(turn), {}
        for one in self.verdicts[turn]:
            seen = {who: _only(values, group) for who, values in one.saw.items()}
            stands = all(_only(now.get(who, {}), group) == own for who, own in seen.items() if own)
            if stands and self.hears(one.judge) and _only(one.values, fields):
                newest[one.judge] = _only(one.values, fields)
        return _commonest(list(newest.values()), len(newest) // 2 + 1)

    def _vote(self, turn, fields):
        votes = [own for values in self.answers(turn).values() if (own := _only(values, fields))]
        if any(name == turn[0] and self.hears(person) for person, name in self.unfinished):
            return {}
        if len(votes) < (1 if self.rule == "single" else 2):
            return {}
        needed = len(votes) if self.rule == "unanimous" else len(votes) // 2 + 1
        return _commonest(votes, needed) or dict.fromkeys(fields, DISPUTED)


def _only(values, fields):
    return {name: values[name] for name in fields if name in values}


def _commonest(votes, needed):
    counts = Counter(tuple(vote.items()) for vote in votes)
    return next((dict(vote) for vote, count in counts.items() if count >= needed), {})

"""Checking whether a scheme's labels fit the layouts and methods of ToM-BPD or MENTOS."""

from collections.abc import Iterable, Sequence

from schemas.errors import InputError
from schemas.fields import Scale
from schemas.scheme import Scheme


def misfit(scheme: Scheme, paper: Scheme) -> str | None:
    """Return the reason why a scheme's labels do not fit a paper's scheme, or None if they fit.

    A copy under another name fits, and so does a scheme with further fields.
    """
    if (scheme.unit, scheme.roles) != (paper.unit, paper.roles):
        return f"its turns are not exchanges of {' and '.join(paper.roles)}"
    if scheme.first_turn != paper.first_turn:
        return f"its first turn to label is not turn {paper.first_turn}"
    fields = {field.name: field for field in scheme.fields}
    for theirs in paper.fields:
        ours = fields.get(theirs.name)
        if ours is None or type(ours) is not type(theirs):
            return f"it has no field {theirs.name} of the paper's kind"
        if added := [name for name in ours.names if name not in theirs.names]:
            return f"the paper's {theirs.name} has no {added[0]!r}"
        scales = {
            (one.levels, *sorted(one.items)) for one in (ours, theirs) if isinstance(one, Scale)
        }
        if len(scales) > 1:
            return f"its {ours.name} has other items or levels than the paper's"
    return None


def fitting(
    schemes: Iterable[Scheme], papers: Sequence[Scheme], what: str
) -> tuple[list[tuple[Scheme, Scheme]], list[str]]:
    """Pair each scheme with the paper's scheme that it fits, and return notes on what does not fit.

    `what` is the export, in words. It is an error if none fits, or if two fit one paper.
    """
    found: dict[str, tuple[Scheme, Scheme]] = {}
    notes = []
    for scheme in schemes:
        paper = next((paper for paper in papers if paper.roles == scheme.roles), None)
        wanted = ", or of ".join(" and ".join(paper.roles) for paper in papers)
        why = misfit(scheme, paper) if paper else f"its turns are not exchanges of {wanted}"
        if why or not paper:
            notes.append(f"The scheme {scheme.name} does not fit {what}: {why}.")
        elif paper.name in found:
            raise InputError(
                f"Both {found[paper.name][0].name} and {scheme.name} fit {what}, and their rows "
                "must not mix. Choose one with --scheme."
            )
        else:
            found[paper.name] = scheme, paper
    if notes and not found:
        raise InputError(f"{' '.join(notes)} `exports dataset` takes any scheme.")
    for scheme, paper in found.values():
        if more := [f.name for f in scheme.fields if f.name not in {p.name for p in paper.fields}]:
            notes.append(f"There is no place in {what} for {scheme.name}'s {', '.join(more)}.")
    return list(found.values()), notes

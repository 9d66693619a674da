"""Training labels for the Sibyl method, which a teacher model drafts while seeing the
real reply.
"""

from collections.abc import Sequence

from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError
from guidelines.loader import Guidelines
from infer.session import Session
from infer.support.cases import Context, SupportTurn
from infer.support.methods import SIBYL, Step, chat
from infer.support.reasoner import ask_step
from schemas.dialogue import Values
from schemas.errors import InputError


def draft_knowledge(
    session: Session, teacher: str, cases: Sequence[SupportTurn], guidelines: Guidelines
) -> list[Values]:
    """Have a teacher model draft Sibyl's four answers for each turn, as labels to train on.

    An answer whose call failed is left out. If more than a tenth fail, InputError is raised.
    """

    async def draft(opened: Model, asked: tuple[int, Step]) -> str:
        case, step = cases[asked[0]], asked[1]

        async def ask(shown: Context) -> str:
            about = {"said": shown.said, "reply": case.reference, "kind": step.name}
            messages = chat(guidelines, "teach_sibyl", **about)
            return str(await ask_step(session, opened, teacher, step, messages))

        return await case.context.ask_within_limit(ask, session)

    asked = [(position, step) for position in range(len(cases)) for step in SIBYL.steps]
    answers = session.each("Drafting", teacher, asked, draft)
    failures = [answer for answer in answers if isinstance(answer, CallFailedError)]
    if len(failures) > len(answers) / 10:
        raise InputError(
            f"The teacher failed on {len(failures):,} of {len(answers):,} drafts (first: "
            f"{failures[0]}). Run again to retry those, or name another --teacher."
        )
    drafts: list[Values] = [{} for _ in cases]
    for (position, step), answer in zip(asked, answers, strict=True):
        if isinstance(answer, str):
            drafts[position][step.name] = answer
    return drafts

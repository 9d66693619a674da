"""The TTBYS paper's baseline methods, which prompt a model and use no experience base."""

from collections.abc import Sequence
from functools import partial

from infer.persuasion.asker import LINE_TOKENS, REASONING_TOKENS, Asker
from infer.persuasion.labels import DESIRES, LETTERS, likeliest
from infer.persuasion.predictions import Prediction
from infer.persuasion.reasoner import Reasoner, context_of
from infer.persuasion.situations import Situation

LEARNING_RATE = 0.3
HYPOTHESES_KEPT = 3
MENTAL_STATES = ("belief", "desire", "emotion")


async def zero_shot(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict each turn's desire, belief and next strategy by asking the model directly."""
    await reasoner.each("desire", turns, partial(_ask_label, reasoner.ask, "desire"))
    await reasoner.write_beliefs(turns)
    await reasoner.each("strategy", turns, partial(_ask_label, reasoner.ask, "strategy"))


async def chain_of_thought(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict each turn's desire, belief and next strategy, having the model reason first."""

    async def work(step: str, one: Prediction) -> None:
        context = context_of(one, step) | {"think": True}
        request = reasoner.ask.request(f"infer_{step}", context, REASONING_TOKENS)
        if step == "belief":
            one.belief, reasoning = await reasoner.ask.reason_to_line(request, "Belief")
        else:
            letter, reasoning = await reasoner.ask.reason_to_letter(request, list(LETTERS[step]))
            setattr(one, step, LETTERS[step][letter])
        one.evidence[step]["reasoning"] = reasoning

    for step in ("desire", "belief", "strategy"):
        await reasoner.each(step, turns, partial(work, step))


async def hypothetical_minds(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict each turn with the help of hypotheses about the persuadee, after Cross et al.

    The model writes a hypothesis at every turn. A hypothesis earns 1 if it foresees the stance of
    the next reply and -1 if not, and its value is updated by the Rescorla-Wagner rule. The stance
    is the model's own reading of that reply, never a gold label.
    """
    ask = reasoner.ask

    async def stance(template: str, **context: object) -> str:
        weighed = await ask.weigh(ask.request(template, context), list(DESIRES))
        return str(likeliest(weighed.probabilities))

    async def work(one: Prediction) -> None:
        values: dict[str, float] = {}
        newest, dialogue = "", one.situation.dialogue
        for turn in range(1, one.situation.turn + 1):  # Earlier turns' calls come from the cache.
            now = Situation.at(dialogue, turn)
            before = Situation.of(dialogue.id, dialogue.background, now.dialogue.utterances[:-1])
            kept = sorted(values, key=values.__getitem__)[-HYPOTHESES_KEPT:]
            tested = dict.fromkeys([*kept, newest] if newest else [])
            seen = await stance("infer_desire", **now.context, letters=DESIRES) if tested else ""
            for text in tested:
                test = {"task": "foresee", "hypothesis": text, **before.context}
                reward = 1 if await stance("infer_hypothesis", **test) == seen else -1
                values[text] += LEARNING_RATE * (reward - values[text])
            earlier = [(text, values[text]) for text in tested]
            context = {"task": "propose", "earlier": earlier, **now.context}
            newest = await ask.line(ask.request("infer_hypothesis", context, LINE_TOKENS))
            values.setdefault(newest, 0.0)
        best = max(values, key=values.__getitem__)
        used = dict.fromkeys([best, newest] if values[best] > 0 else [newest])
        one.evidence["hypotheses"] = {"values": values, "used": list(used)}

    await reasoner.each("hypotheses", turns, work)
    await zero_shot(reasoner, turns)


async def metamind(reasoner: Reasoner, turns: Sequence[Prediction]) -> None:
    """Predict each turn by MetaMind (Zhang et al.), which reasons from hypotheses about the mind.

    The model proposes hypotheses, revises them by social norms, answers, and checks its belief. A
    belief that fails the check is written once more, with every hypothesis in view.
    """
    ask = reasoner.ask

    async def line(one: Prediction, **task: str) -> str:
        return await ask.line(
            ask.request("infer_metamind", one.situation.context | task, LINE_TOKENS)
        )

    async def agreement(one: Prediction, **task: str) -> float:
        request = ask.request("infer_metamind", one.situation.context | task)
        return round((await ask.weigh(request, ["A", "B"])).probabilities["A"], 4)

    async def hypothesise(one: Prediction) -> None:
        values = {}
        for kind in MENTAL_STATES:
            proposed = await line(one, task="propose", kind=kind)
            revised = await line(one, task="revise", hypothesis=proposed)
            values[revised] = await agreement(one, task="weigh", hypothesis=revised)
        one.evidence["hypotheses"] = {"values": values, "used": [likeliest(values)]}

    async def believe(one: Prediction) -> None:
        context, hypotheses = context_of(one, "belief"), one.evidence["hypotheses"]
        belief = await ask.line(ask.request("infer_belief", context, LINE_TOKENS), "Belief")
        check = await agreement(one, task="check", hypothesis=hypotheses["used"][0], belief=belief)
        one.evidence["belief"]["check"] = check
        if check < 0.5:
            context["notes"] = [*hypotheses["values"], f"This does not fit: {belief}"]
            belief = await ask.line(ask.request("infer_belief", context, LINE_TOKENS), "Belief")
        one.belief = belief

    await reasoner.each("hypotheses", turns, hypothesise)
    await reasoner.each("desire", turns, partial(_ask_label, ask, "desire"))
    await reasoner.each("belief", turns, believe)
    await reasoner.each("strategy", turns, partial(_ask_label, ask, "strategy"))


async def _ask_label(ask: Asker, step: str, one: Prediction) -> None:
    """Ask the model for a turn's desire or strategy, and record its answer and probabilities."""
    request = ask.request(f"infer_{step}", context_of(one, step))
    weighed = await ask.weigh(request, list(LETTERS[step]))
    one.parts[step]["model"] = {LETTERS[step][k]: p for k, p in weighed.probabilities.items()}
    one.evidence[step] |= {"source": weighed.source, "coverage": round(weighed.coverage, 4)}
    setattr(one, step, LETTERS[step][ask.draw(request, weighed)])

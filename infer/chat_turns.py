"""The conversion of a dialogue into a chat model's alternating user and assistant messages.

A small model that is shown a transcript in one message tends to copy from it.
"""

from collections.abc import Sequence
from itertools import dropwhile

from schemas.dialogue import Utterance

Messages = tuple[dict[str, str], ...]


def as_chat(prompt: Messages, said: Sequence[Utterance]) -> Messages:
    """Return the prompt with the dialogue's earlier utterances inserted as chat messages.

    They go between the system and the user message. The prompt is returned unchanged unless its
    user message is just the dialogue's last utterance. A chat cannot start with the assistant, so
    such an opening is left out here, and the template must show it.
    """
    system, user = prompt
    if not said or user["content"].split() != said[-1].text.split():
        return prompt
    other = said[-1].speaker
    earlier = [
        {"role": "user" if one.speaker == other else "assistant", "content": one.text}
        for one in dropwhile(lambda one: one.speaker != other, said[:-1])
    ]
    return system, *earlier, user

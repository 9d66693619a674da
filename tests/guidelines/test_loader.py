import pytest

from annotate.pretag.taggers.requests import DialogueRequests
from guidelines.builtin import PERSUASION, SCHEMES, STRATEGY
from guidelines.loader import Guidelines
from schemas.errors import InputError
from tests.samples import dialogue


def own(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(text, encoding="utf-8")
    return Guidelines(tmp_path)


def strategy_prompt(texts, said=("Come.", "No.")):
    request = DialogueRequests(texts, dialogue(said)).request(1, [STRATEGY], {}, {})
    return [message["content"] for message in request.messages]


@pytest.mark.parametrize("scheme", SCHEMES.values(), ids=SCHEMES)
def test_every_definition_has_an_example(scheme):
    for field in Guidelines().definitions(scheme).values():
        for definition in field.values.values() or [field]:
            if definition.title != "Desire":  # The fixed sentence, which nobody labels.
                assert all((definition.text, definition.example or definition.values))


def test_an_edit_to_the_tutorial_reaches_the_prompt(tmp_path):
    built_in = Guidelines()
    old = built_in.definitions(PERSUASION)["strategy"].of("Personal Story").text
    edited = own(
        tmp_path, "persuasion/tutorial.md", built_in.tutorial(PERSUASION).replace(old, "Ours.")
    )
    assert "Personal Story: Ours." in strategy_prompt(edited)[0]
    assert edited.prompt_hash(PERSUASION) != built_in.prompt_hash(PERSUASION)
    assert edited.version(PERSUASION) != built_in.version(PERSUASION)


def test_an_edit_outside_the_definitions_makes_no_new_run(tmp_path):
    edited = own(tmp_path, "persuasion/tutorial.md", "Hello.\n" + Guidelines().tutorial(PERSUASION))
    assert edited.prompt_hash(PERSUASION) == Guidelines().prompt_hash(PERSUASION)


def test_a_dialogue_stays_text():
    user = strategy_prompt(Guidelines(), ["{{ 7 * 7 }} <b>$5</b>\npersuadee: yes", "No."])[1]
    assert "\npersuader: {{ 7 * 7 }} <b>$5</b> persuadee: yes\n" in user


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.md", "", "replaces no guideline file"),
        ("persuasion/tutorial.md", "# Mine", "add `### strategy`"),
        ("persuasion/tutorial.md", "## Definitions\n### Strategy\nx", "add `#### Affirmation"),
        ("persuasion/prompts/strategy.j2", "{% if %}", r"strategy\.j2"),
        ("persuasion/prompts/strategy.j2", "{{ later_turns }}", "'later_turns' is undefined"),
        ("persuasion/prompts/strategy.j2", "Hello", "must set both"),
    ],
)
def test_a_broken_override_names_its_fault(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        strategy_prompt(own(tmp_path, name, text))

"""Every shape of file gives the same dialogues, and a file in doubt is refused."""

import csv
import json
import random
import shlex
import tracemalloc

import docx
import openpyxl
import pytest

from annotate.corpora.column_names import Naming
from annotate.corpora.corpus import Corpus, UnusableError
from annotate.corpora.reading import read_corpus
from annotate.corpora.transcripts import TranscriptLine, split_messages
from annotate.input import files
from guidelines.folder import read_folder
from schemas.errors import InputError

WORDS = ["tea", "Zoë", "at 9:30", "5€", '"so"', "a,b", "好的", "x;y", "R&D", "well", "no!", "15%"]
SCHEME = """name = "talk"
unit = "message"
roles = ["person"]
[fields.acts]
kind = "choices"
options = ["ask", "tell"]
[fields.rude]
kind = "choice"
options = [0, 1]
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "scheme.toml").write_text(SCHEME)
    schemes = {"talk": read_folder(tmp_path).scheme}

    def read(file, text=None, **options):
        if text is not None:
            (tmp_path / file).write_text(text, encoding="utf-8")
        return read_corpus(tmp_path / file, naming=Naming(schemes=schemes, **options))

    return read


def said(corpus):
    return [[(u.name, u.text) for u in dialogue.utterances] for dialogue in corpus.dialogues]


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.mark.parametrize("seed", range(5))
def test_random_dialogues_come_back_from_every_shape(read, tmp_path, seed):
    rng = random.Random(seed)
    names = ["Ada Lee", "Bo"]
    chats = [
        [(names[n % 2], " ".join(rng.choices(WORDS, k=4))) for n in range(2 * rng.randint(1, 6))]
        for _ in range(4)
    ]
    table = tmp_path / "table.csv"

    def check(file, text=None, expected=chats, **options):
        assert sorted(said(read(file, text, **options))) == sorted(expected)

    rows = [[d // 2, d % 2, n, *m] for d, chat in enumerate(chats) for n, m in enumerate(chat)]
    rng.shuffle(rows)
    ids = {"week": "dialogue_id", "room": "dialogue_id"}
    check(write_rows(table, [["week", "room", "turn", "speaker", "text"], *rows]), columns=ids)
    timed = [[week, room, f"9:{n:02}", *rest] for week, room, n, *rest in rows]
    write_rows(table, [["week", "room", "At", "speaker", "text"], *timed])
    check(table, columns=ids, order="at")

    logs = [[{"turn": n, "by": a, "text": b} for n, (a, b) in enumerate(chat)] for chat in chats]
    sessions = [{"log": rng.sample(log, len(log))} for log in logs]
    nested = json.dumps([{"sessions": sessions[:3]}, {"sessions": sessions[3:]}], indent=seed)
    check("nested.json", nested, messages="sessions.log", columns={"by": "speaker"})

    scripts = [[f"{name}: {text}" for name, text in chat] for chat in chats]
    for separator in (None, " || "):
        cells = [[d, (separator or "\n").join(lines)] for d, lines in enumerate(scripts)]
        check(write_rows(table, [["id", "talk"], *cells]), messages="talk", separator=separator)

    pairs = [[d, c[n + 1][1], c[n][1]] for d, c in enumerate(chats) for n in range(0, len(c), 2)]
    write_rows(table, [["id", "reply", "post"], *pairs])
    check(table, columns={"post": "text:Ada Lee", "reply": "text:Bo"})

    chat, script = chats[0], scripts[0]
    check(write_rows(table, [["speaker", "text"], *chat]), expected=[chat])
    check("one.txt", "\n\n".join(script), [chat])
    cues = [
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{line}\n" for n, line in enumerate(script)
    ]
    check("one.srt", "\n".join(rng.sample(cues, len(cues))), [chat])
    voiced = [
        f"00:{n:02}.000 --> 00:{n:02}.900\n<v {name}>{text.replace('&', '&amp;')}</v>\n"
        for n, (name, text) in enumerate(chat)
    ]
    check("one.vtt", "\n".join(["WEBVTT\n", *voiced]), [chat])
    document = docx.Document()
    for line in script:
        document.add_paragraph(line)
    document.save(tmp_path / "one.docx")
    check("one.docx", expected=[chat])


def test_a_transcript_keeps_times_and_joins_its_lines(read):
    text = "Date: 3 May\n[00:05] Ada: Hello.\nThe point is: none.\nBo (0:09): See http://x.test\n"
    (dialogue,) = read("talk.txt", text).dialogues
    assert [(u.name, u.time, u.text) for u in dialogue.utterances] == [
        ("Ada", "00:05", "Hello.\nThe point is: none."),
        ("Bo", "0:09", "See http://x.test"),
    ]


def test_the_transcript_parser_loses_no_word_below_its_first_speaker():
    rng = random.Random(0)
    parts = ["Ada", ":", " ", "\n", "9:30", "[", "]", "(", ")", "\t", "\uff1a", "-", "word", "\0"]
    for _ in range(2_000):
        text = "Bo: " + "".join(rng.choices(parts, k=rng.randint(0, 30)))
        lines = map(TranscriptLine, text.split("\n"))
        messages = split_messages(Corpus("c", "", "", ""), "here", lines, ())
        assert sum((m["speaker"] + m["text"]).count("word") for m in messages) == text.count("word")
    with pytest.raises(UnusableError, match="no line names a speaker"):
        split_messages(Corpus("c", "", "", ""), "here", [TranscriptLine("a " * 10**6)], ())


HEAD = "dialogue_id,speaker,text"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{HEAD}\na,Ada,"Well\na,Bo,Yes\nb,Cy,A 6" nail\n', "line 2: a quote opens"),
        (f'{HEAD}\na,Ada,"Well\na,Bo,Make it 6"\n', "line 2: a quote opens"),
        (f"{HEAD},message_id\na,Ada,Bye,m10\na,Bo,Hi,m9\n", "--order message_id"),
        (f"{HEAD},Time\na,Ada,Bye,1:05 PM\na,Bo,Hi,11:59 AM\n", "--order Time"),
        (f"{HEAD},turn\na,Ada,A,1\na,Bo,B,2\na,Ada,C,1\na,Bo,D,2\n", "--order turn"),
        (
            f"{HEAD},week\na,X,A,1\na,Y,B,1\nb,X,C,1\nb,Y,D,1\na,X,E,2\na,Y,F,2\n",
            "--column week=dialogue_id --column dialogue_id=dialogue_id",
        ),
        ("chat,speaker,text\n1,Ada,Hi\n2,Bo,Bye\n", "--column chat=dialogue_id"),
        (f"{HEAD}\na,Ada,It\x92s cold\n", "row 2.*--encoding cp1252"),
        (f"{HEAD},split\na,Ada,Hi,test\na,Bo,Bye,train\n", "differ in split"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nA: Hi\n\n00:03 --> 00:04\nB: No\n", "only 1 of its 2"),
    ],
)
def test_a_file_in_doubt_is_refused_with_the_remedy(read, text, message):
    with pytest.raises(InputError, match=message):
        read("own.csv", text)


def test_the_files_order_can_be_kept(read):
    text = f"{HEAD},turn\na,Ada,Bye,2\na,Bo,Hi,1\n"
    assert said(read("own.csv", text, order="file")) == [[("Ada", "Bye"), ("Bo", "Hi")]]


def test_a_repeated_dialogue_is_read_once_without_the_labels_that_differ(read):
    text = f"{HEAD},rude\na,X,Hi,0\na,Y,Go,1\nb,X,So,0\na,X,Hi,0\na,Y,Go,0\n"
    corpus = read("own.csv", text)
    assert said(corpus)[0] == [("X", "Hi"), ("Y", "Go")]
    assert corpus.tracks["own/a"] == {1: {"rude": 0}}
    assert "repeated" in corpus.warnings[0].reason


def test_signs_in_titles_and_chinese_separators(read):
    text = f"{HEAD},tone.1,tone.-1,acts\na,X,Hi,1,0,ask\u3001tell\n"
    corpus = read("own.csv", text, columns={"Tone -1": "rude"})
    assert corpus.tracks["own/a"] == {1: {"rude": 0, "acts": ["ask", "tell"]}}


def test_cells_read_as_the_sheet_shows_them(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(HEAD.split(","))
    for value, style in [(0.15, "0%"), ("=) fine", "General"), (1200, '"$"#,##0'), (7, "General")]:
        book.active.append(["a", "X", value])
        book.active.cell(book.active.max_row, 3).number_format = style
    book.save(tmp_path / "own.xlsx")
    assert [text for _, text in said(read("own.xlsx"))[0]] == ["15%", "=) fine", "$1,200", "7"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_is_named_and_never_guessed(read, tmp_path, encoding):
    (tmp_path / "own.csv").write_text(f"{HEAD}\na,Zoë,5€\n", encoding=encoding)
    with pytest.raises(InputError, match="--encoding"):
        read("own.csv")
    assert said(read("own.csv", encoding=encoding)) == [[("Zoë", "5€")]]


def test_a_refusal_shows_the_command_that_fits(read):
    text = json.dumps([{"id": "a", "talk": [{"from": "Ada", "value": "Hi"}]}])
    with pytest.raises(InputError) as refusal:
        read("own.json", text)
    options = " ".join(shlex.split(str(refusal.value).partition("Try: ")[2])[3:])
    assert options == "--messages talk --column from=speaker --column value=text --dry-run"


def test_nested_keys_are_columns_and_each_row_gets_its_speakers_part(read):
    log = [{"speaker": name, "text": "Hi"} for name in "XY"]
    people = {"X": {"mood": {"rude": 1}}, "Y": {"mood": {"rude": 0}}}
    text = json.dumps([{"id": 1, "about": {"topic": "tea"}, "people": people, "log": log}])
    corpus = read("own.json", text, messages="log")
    assert corpus.dialogues[0].meta == {"about.topic": "tea"}
    assert "not used: people.mood.rude" in corpus.warnings[0].reason


def test_lists_with_one_id_are_not_fused(read):
    text = json.dumps([{"id": 1, "log": ["X: Hi", f"Y: {word}"]} for word in ("Yes", "No")])
    with pytest.raises(InputError, match="record 2 has the id '1'"):
        read("own.json", text, messages="log")


def test_a_large_json_list_is_never_whole_in_memory(tmp_path):
    path = tmp_path / "large.json"
    path.write_text(json.dumps([{"n": n, "text": "word " * 400} for n in range(5_000)]))
    tracemalloc.start()
    with path.open("rb") as file:
        total = sum(value["n"] for _, value in files.stream_json(file, "large.json"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == sum(range(5_000))
    assert peak < path.stat().st_size / 4

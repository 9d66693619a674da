import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from annotate.llm.cache import DamagedCacheError, ReplyCache
from annotate.llm.protocol import Reply
from annotate.pretag.command import pretag
from annotate.sqlite_paths import sqlite_uri
from annotate.workspace.cached_replies import erase_replies
from annotate.workspace.database import open_workspace
from tests.samples import lines, table_rows, write_table
from tests.scripted_server import completion, fitting, schema_of, with_message


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.glob("replies.sqlite*"))


def test_erasing_a_dialogue_leaves_no_byte_of_its_replies_and_keeps_the_others(server, tmp_path):
    def script(body):
        topic = "kayaks" if "kayaks" in json.dumps(body) else "quilts"
        return with_message(completion(fitting(schema_of(body))), reasoning=f"On {topic}.")

    server.script = script
    rows = [row for name in ("kayaks", "quilts") for row in table_rows(name, lines(name))]
    own = write_table(tmp_path / "own.csv", rows)
    sent = pretag([own], workspace=tmp_path / "w", model="m", base_url=server.url).requests
    with open_workspace(tmp_path / "w") as workspace:
        assert erase_replies(workspace, ["own/kayaks"]) == sent / 2
    assert b"kayaks" not in all_bytes(tmp_path / "w")
    assert all_bytes(tmp_path / "w").count(b"On quilts.") == sent / 2


def test_a_cache_of_the_first_release_is_read_and_erased_whole(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "formats/1/workspace/replies.sqlite", tmp_path)
    with closing(ReplyCache(tmp_path / "replies.sqlite")) as cache:
        keys = [key for (key,) in cache._rows("SELECT key FROM replies")]
        assert all(cache.get(key).text for key in keys)
        assert cache.erase(["any"]) == len(keys) > 0


def test_rewriting_reaches_escaped_names_and_the_reasoning(tmp_path):
    with closing(ReplyCache(tmp_path / "replies.sqlite")) as cache:
        cache.put("a", Reply(json.dumps({"belief": "Zoë Marsh is sad."}), reasoning="Zoë Marsh?"))
        cache.put("b", Reply("Nobody."))
        assert cache.rewrite(lambda text: text.replace("Zoë Marsh", "[name]")) == 1
        assert cache.get("a") == Reply('{"belief": "[name] is sad."}', reasoning="[name]?")
        assert b"Marsh" not in all_bytes(tmp_path)


@pytest.mark.parametrize("start", [0, 40_000])
def test_damage_anywhere_gets_the_advice_to_delete_the_cache(tmp_path, start):
    path = tmp_path / "replies.sqlite"
    with closing(ReplyCache(path)) as cache:
        for number in range(100):
            cache.put(str(number), Reply("word " * 200))
    path.write_bytes(path.read_bytes()[:start].ljust(path.stat().st_size, b"x"))
    with pytest.raises(DamagedCacheError, match="Delete it"), closing(ReplyCache(path)) as cache:
        cache.get("99")


def test_a_copy_holds_what_an_open_cache_has_stored(tmp_path):
    with closing(ReplyCache(tmp_path / "replies.sqlite")) as cache:
        cache.put("a", Reply("Kept."))
        cache.copy_to(tmp_path / "copy")
        with closing(ReplyCache(tmp_path / "copy")) as copy:
            assert copy.get("a") == Reply("Kept.")


@pytest.mark.parametrize("name", [r"\\server\share\replies.sqlite", r"C:\50% of é?#\r.sqlite"])
def test_sqlite_reads_a_windows_path_back_from_its_uri(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # On POSIX the whole path is one file's name.
    with closing(sqlite3.connect(sqlite_uri(PureWindowsPath(name)), uri=True)) as db:
        db.execute("CREATE TABLE replies (reply)")
    assert [path.name for path in tmp_path.iterdir()] == [name]

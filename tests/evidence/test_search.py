"""A search lists every matching line, shows the code around them, and says what it did not see."""

from pathlib import Path

import pytest
from support import commit, git, put

from stage_discuss.evidence.search import MOST_CHARACTERS, answer_search
from stage_discuss.evidence.view import View
from stage_discuss.store.workspace import Workspace

pytestmark = pytest.mark.usefixtures("repo")


def search(text, within=""):
    commit()
    answer = answer_search(View(Workspace()), [text], within, MOST_CHARACTERS)
    assert len(answer) <= MOST_CHARACTERS
    return answer


def test_code_comes_before_tests_and_documents():
    for name in ("CHANGELOG.md", "tests/test_a.py", "z/a.py"):
        put(name, "    Quokka()\n")
    assert search("quOKKA").split("\n") == [
        "z/a.py:1: Quokka()",
        "tests/test_a.py:1: Quokka()",
        "CHANGELOG.md:1: Quokka()",
    ]


def test_a_definition_gets_its_body_and_a_use_three_lines_on_each_side():
    body = "".join(f"    step_{number}()\n" for number in range(40))
    put("a.py", f"def total(\n    order,\n):\n{body}\n\ndef other():\n    pass\n")
    put("b.py", "".join(f"line_{number}\n" for number in range(1, 21)).replace("e_10", "e_total"))
    answer = search("total")
    assert "43:     step_39()" in answer and "other" not in answer
    assert "b.py\n7: line_7\n" in answer and answer.endswith("13: line_13")


def test_a_list_that_is_cut_says_how_many_are_left_and_where():
    put("many.py", "numbat = 'some words to fill a line'\n" * 2000)
    put("more.py", "numbat\n" * 3)
    answer = search("numbat")
    listed = answer.count("many.py:")
    assert (
        f"{2003 - listed:,} more matching lines, in many.py ({2000 - listed:,}), more.py (3)"
        in answer
    )


def test_a_long_line_is_cut_around_the_match():
    put("a.js", "x" * 900 + "koala" + "y" * 900)
    assert search("koala") == f"a.js:1: …{'x' * 100}koala{'y' * 95}…"


def test_it_keeps_to_a_folder_or_a_file():
    for name in ("lib/a.py", "library/a.py"):
        put(name, "emu\n")
    assert search("emu", "lib/") == "lib/a.py:1: emu"
    put("lib/b.py", "emu\n")
    assert search("emu", "lib/b.py") == "lib/b.py:1: emu"


def test_text_that_git_calls_binary_is_searched():
    put(".gitattributes", "made.js -diff\n")
    put("made.js", "wombat\n")
    put("q.sql", "SELECT wombat\n".encode("utf-16"))
    assert search("wombat") == "made.js:1: wombat\nq.sql:1: SELECT wombat"


def test_it_says_what_it_did_not_search_and_why():
    put(".aiignore", "pay/\n")
    for name in ("pay/a", "pay/b", "pay/c", "pay/d", "away/a"):
        put(name, "wombat\n")
    put("a.bin", b"wombat\0")
    put("large.csv", "wombat\n" * 200_000)
    Path("link").symlink_to("pay/a")
    commit()
    git("sparse-checkout", "set", "pay")
    put("other", "")
    assert search("wombat") == (
        "None of the files that were searched has that text.\n\nNot searched: 8 files. "
        "a.bin (it is binary); away/a (it is not on the disk); large.csv (it is over 1 MB); "
        "link (it is a symlink); pay/a, pay/b, pay/c and 1 more (.aiignore hides it)."
    )


def test_a_secret_deep_in_a_large_file_cannot_be_spelled_out():
    filler = "filler = 'some words to fill a line'\n" * 3000
    row = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0key0\n"
    key = f"-----BEGIN PRIVATE KEY-----\n{row * 900}{row.replace('made', 'EMU0')}"
    put("a.py", f'{filler}SECRET_KEY = (\n    "plumTree77"\n)\n{filler}{key}')
    assert search("plumT").startswith("None of")
    put("other", "")
    assert search("EMU0").startswith("None of")


def test_untracked_files_are_counted_and_not_named():
    put("salary.txt", "wombat\n")
    answer = answer_search(View(Workspace()), ["wombat"], "", MOST_CHARACTERS)
    assert answer.endswith("Not searched: 1 file. 1 that git does not track.")

"""What a prompt carries of a change, of earlier decisions, and of odd files."""

import base64
import json
import random

import pytest
from support import END, OPENING, A, B, commit, discuss, discussion, git, put

from stage_discuss import DiscussError, add, handoff, new

SOURCE = "".join(f"line_{number} = {number}\n" for number in range(1, 51))
RECORD = (
    "# {0}. Count\n\n## Status\n\nAccepted\n\n## Decision\n\nNumber `src/a.py`. No default changes."
    "\n\n## Other ways\n\n{1}\n"
)
KEY_LINES = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(30)]


@pytest.fixture(autouse=True)
def source(repo):
    path = put("src/a.py", SOURCE)
    commit()
    return path


def prompt(**options):
    return handoff(inline=True, **options).prompts[0].text


def test_a_review_has_the_branchs_change_and_the_whole_decision(source):
    put("docs/adr/0001-count.md", RECORD.format(1, "A WOMBAT list was turned down."))
    commit()
    git("switch", "-qc", "other")
    put("other.txt", "KOALA\n")
    commit()
    git("switch", "-q", "main")
    git("config", "diff.noprefix", "true")
    source.write_text(SOURCE.replace("= 20", "= NUMBAT"))
    put("loose.py", "")
    said = discuss("new", "Review", "--diff", "other", "-p", A, "--mode", "code-review").stderr
    assert "does not track: loose.py" in said and "No default changes." in said
    text = prompt()
    for words in (
        "10:  line_10 = 10",
        "    -line_20 = 20\n20: +line_20 = NUMBAT",
        "WOMBAT",
        "whether the change keeps it",
        "Your role: reviewer",
    ):
        assert words in text
    assert "KOALA" not in text and "9:  line_9 =" not in text


@pytest.mark.parametrize(
    ("ref", "why"), [("main", "no tracked file has changed"), ("--output=x", "check the name")]
)
def test_a_diff_that_cannot_be_made(ref, why):
    with pytest.raises(DiscussError, match=why):
        new("Review", diff=ref)


def test_a_diff_is_masked_as_its_files_are():
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----"])
    put("keys.txt", f"{key}\nnote one\n")
    put(".env.test", "db_password = hunter two\nhost = a\n")
    commit()
    put("keys.txt", f"{key}\nnote two\n")
    put(".env.test", "db_password = hunter two\nhost = b\n")
    new("Review", diff="main", participants=[A])
    text = prompt()
    assert "+host = b" in text and "+note two" in text
    assert "hunter" not in text and KEY_LINES[-1] not in text


def test_output_is_attached_through_a_pipe_more_than_once():
    discussion(OPENING)
    for output in ("took_ms=41\n", "\x1b[31mtook_ms=42\x1b[0m\napi_key=abc123\n"):
        discuss("note", "--attach", "-", stdin=output)
    text = prompt()
    assert "stdin\n```text\n1: took_ms=41" in text and "stdin-2\n```text\n1: took_ms=42\n" in text
    assert "abc123" not in text
    assert "nothing came on stdin" in discuss("note", "--attach", "-", stdin="", code=2).stderr


def test_five_decisions_are_whole_and_the_rest_are_named():
    for number in range(1, 9):
        put(
            f"docs/adr/000{number}-count.md",
            RECORD.format(number, f"WOMBAT{number} " * (4000 if number == 7 else 1)),
        )
    discussion("A:- P1: So. — evidence: src/a.py:1")
    text = prompt()
    assert [number for number in range(1, 9) if f"WOMBAT{number}" in text] == [3, 4, 5, 6, 8]
    assert "- 7. Count (accepted; docs/adr/0007-count.md)\n" in text
    add(None, "- P1 hold: why?")
    assert "WOMBAT8" not in prompt(to=[B], new_only=True)


@pytest.mark.parametrize("dash", "-‐‑‒–—−")
def test_a_range_with_any_dash_and_a_path_with_a_dollar(dash):
    put("routes/orders.$id.tsx", "ORDER_LOADER\n")
    put("routes/id.tsx", "OTHER\n")
    commit()
    discussion(f"A:- P1: So. — evidence: src/a.py:12{dash}31, routes/orders.$id.tsx:1")
    text = prompt()
    assert "> 31: line_31" in text and "ORDER_LOADER" in text and "OTHER" not in text


def test_a_file_in_an_older_encoding_is_text():
    put("Stock.java", "// 在庫\nint SHELF_COUNT = 12;\n".encode("shift_jis"))
    put("Old.java", "// caf\xe9\nint CUPS = 2;\n".encode("latin-1"))
    commit()
    discussion("A:- P1: So. — evidence: Stock.java:2")
    discuss("note", "--attach", "Old.java")
    assert "SHELF_COUNT" in prompt() and "2: int CUPS" in prompt()


def test_base64_is_cut_with_a_mark_and_lines_keep_their_numbers():
    picture = base64.b64encode(random.Random(1).randbytes(90_000)).decode()
    put("hits.ipynb", json.dumps({"png": picture, "source": "plot(hit_rate)"}, indent=1))
    put("cert.pem", "\n".join(["top", *KEY_LINES, "=" * 500]))
    new("Hits", attach=["hits.ipynb", "cert.pem"], participants=[A])
    text = prompt()
    assert "[… 120,000 characters of base64 cut]" in text and "plot(hit_rate)" in text
    assert f"base64 cut]\n32: {'=' * 500}" in text


def test_a_long_prompt_names_its_largest_parts():
    put("src/rows.py", "row = None\n" * 5000)
    new("Rows", attach=["src"], participants=[A])
    assert (
        "Its largest parts: src/rows.py (83,892 characters), the rules"
        in discuss("handoff", "--inline").stderr
    )


def test_a_section_that_the_tool_does_not_know_is_shown():
    discussion(OPENING)
    reply = "- P1, P2 hold: hm.\n\n### Was ich von dir brauche\n\nWie oft wird deployt?"
    assert "> Wie oft wird deployt?" in discuss("add", "--as", B, stdin=reply + END).stderr


def test_a_point_that_waits_for_a_model_is_not_for_the_user_to_decide():
    discussion(OPENING, "B:- P1 agree: yes.\n- P2 refute: no.\n- P3: More.")
    assert "P2: disputed" in discuss("status", "cache").stdout
    assert (
        "P3"
        not in discuss("status", "cache")
        .stdout.partition("For you to decide")[2]
        .partition("goes to")[0]
    )

"""A chat asks for files, in a round or in place of one."""

import itertools
import json
import sys
from pathlib import Path

import pytest
from support import END, OPENING, A, B, checked_json, commit, discuss, discussion, git, put, refusal

from stage_discuss import Refused, add, handoff, status

SECRET = "hunter2" + "xyz"
CLIENT = "".join(f"line_{number} = {number}\n" for number in range(1, 101))


@pytest.fixture(autouse=True)
def path(repo):
    put("src/client.py", CLIENT.replace("line_50 = 50", "def build_redirect(url):"))
    put("src/__init__.py", "VERSION = 7\n")
    put("src/transports/base.py", f'password = "{SECRET}"\n')
    put("tests/test_client.py", "build_redirect('in a test')\n")
    put("CHANGELOG.md", "Fixed build_redirect.\nAdded wombats.\n")
    commit()
    path = discussion(OPENING)
    handoff(inline=True)
    return path


def answer(*requests):
    with pytest.raises(Refused) as caught:
        add(None, "### Requests\n" + "".join(f"- {each}\n" for each in requests))
    assert caught.value.cause == "requests"
    return caught.value.prompt


def prompt(who=B, **options):
    return handoff(to=[who], inline=True, **options).prompts[0].text


def test_alone_they_add_no_round_and_are_no_error(path):
    before = path.read_bytes()
    done = discuss("add", stdin="I need the code.\n\n### Requests\n- src/client.py:40-42\n", code=1)
    assert "41: line_41 = 41" in done.stdout and "END OF ROUND 2" in done.stdout
    assert "Entries outlive" not in done.stdout
    assert "Error" not in done.stderr
    assert "> I need the code." in done.stderr
    assert "the prompt has: src/client.py (50 characters)" in done.stderr
    assert path.read_bytes() == before
    assert "that is the prompt" in discuss("add", stdin=done.stdout, code=1).stderr
    assert add(None, "- P1, P2 agree: src/client.py:41.").round.signer.name == "Critic"


def test_the_json_of_an_answer():
    data = checked_json(discuss("add", "--json", stdin="### Requests\n- ./", code=1).stdout, "add")
    assert data["cause"] == "requests"
    assert "src/ (3 files)\ntests/ (1 file)\n" in data["repair_prompt"]


@pytest.mark.parametrize(
    "reply",
    [
        "**Requests**\n\n* `src/__init__.py` — to see the version",
        "Requests\nsrc/__init__.py",
        "```markdown\n### Requests\n- src/__init__.py\n```\n\nThen I will answer.",
        "\\### Requests\n\n\\- src/\\_\\_init\\_\\_.py",
        "## Requests:\r\n1. src/**init**.py (the package)\r\n",
        f"## Round 2 — {B}\n\n### Responses\n\n#### REQUESTS\n```\n__init__.py:1–9\n```{END}",
    ],
)
def test_however_a_chat_writes_it(reply):
    with pytest.raises(Refused) as caught:
        add(None, reply)
    assert "1: VERSION = 7" in caught.value.prompt


def test_in_a_round_they_are_answered_until_the_asker_has_written_again():
    asking = (
        "- P1, P2 hold: let me see.\n- P3: More. client.py:1\n\n"
        "**Requests**\n- src/client.py:1-999\n- transports/"
    )
    added = add(None, asking + END)
    assert (added.reading, added.findings) == ("2 hold, P3 new", [])
    for text in (prompt(A), prompt(B), prompt(B, new_only=True)):
        assert text.count("99: line_99 = 99") == 1 and "base.py (" in text
    assert "line_99" not in prompt("C (chat)", blind=True)
    add(None, "- P4: Seen.", who=B)
    assert "line_99" not in prompt(A)


def test_excerpts_are_merged_by_file():
    text = answer("src/client.py:38-41", "src/client.py:40-60", "client.py:90")
    assert "src/client.py:38-60,90\n" in text and text.count("line_41 =") == 1


def test_what_is_not_answered_is_told_with_the_way_on():
    put("big.py", "row = 'some words to fill a line'\n" * 3000)
    put("a/util.py", "1\n")
    put("b/util.py", "2\n")
    commit()
    text = answer("big.py", "util.py", "nope.py", "client.py:500", "Show me it all please")
    for words in (
        "Ask for fewer lines, as in big.py:1-751",
        "several files have that name: a/util.py, b/util.py",
        "nope.py: git tracks no such file",
        "has only 100 lines",
        "it names no tracked path",
    ):
        assert words in text


def test_only_tracked_files_are_reached(repo, tmp_path, path):
    put(".git/info/exclude", "private.txt\n")
    put("private.txt", "HIDDEN\n")
    Path("link").symlink_to(put(tmp_path / "outside", "HIDDEN\n"))
    git("add", "-f", "link", str(path))
    put("loose.txt", "HIDDEN\n")
    names = ["private.txt", "loose.txt", "link", "../outside", tmp_path / "outside", ".git/config"]
    text = answer(*names, path, ".discuss/", "search: HIDD", "search: --no-index", "search: .*")
    assert "HIDDEN" not in text and "Entries outlive" not in text and "[core]" not in text
    assert "--attach loose.txt" in discuss("add", stdin="### Requests\n- loose.txt", code=1).stderr


def test_a_secret_is_masked_and_cannot_be_searched_for():
    assert SECRET not in answer("base.py", "search: password")
    right, wrong = (answer(f'search: password = "{start}') for start in ("hunt", "nope"))
    assert right.replace("hunt", "nope") == wrong


def test_prose_is_no_request_but_the_user_is_shown_how_to_send_the_file():
    said = discuss("add", stdin="Send me src/client.py first.", code=1)
    assert "discuss note cache --attach src/client.py" in said.stderr and not said.stdout
    asking = "- P1, P2 hold: hm.\n\n### Questions for the user\n- May I see `base.py`?"
    assert "--attach src/transports/base.py" in " ".join(add(None, asking + END).remarks)


@pytest.mark.parametrize("layout", ["{asks}\nMy round:\n\n{round}", "{round}\n{asks}\nThanks."])
def test_the_section_counts_outside_the_round_too(layout):
    round_ = f"## Round 2 — {B}\n\n- P1, P2 hold: let me see.{END}"
    added = add(None, layout.format(asks="### Requests\n- src/__init__.py\n", round=round_))
    assert "It has 1 request for code" in " ".join(added.remarks)
    assert "VERSION = 7" in prompt(A)


@pytest.mark.parametrize(
    "reply",
    [
        "Could you share this first?\n\n- search: VERSION",
        "P1: I must see the code first.\n\n### Requests\n- P2: `src/__init__.py`",
        "## Requests\n\n### Files\n- None\n\n### Searches\n- VERSION",
    ],
)
def test_what_has_no_verb_and_no_point_is_requests_alone(reply):
    assert "VERSION = 7" in refusal(reply).prompt


def test_requests_below_a_higher_heading_are_no_points():
    reply = "- P1, P2 hold: hm.\n\n## New points\n- P3: More.\n\n## Requests\n- src/__init__.py"
    assert add(None, reply + END).reading == "2 hold, P3 new"
    assert "VERSION = 7" in prompt(A)


def test_a_search_falls_back_on_its_beginning_and_says_so():
    text = answer("search: VERSION (who sets it)")
    assert "has that whole text. These have 'VERSION':" in text and "VERSION = 7" in text


def test_answers_come_again_in_the_askers_whole_prompt_until_its_round():
    answer("src/__init__.py")
    assert "VERSION = 7" not in answer("client.py:1")
    assert "VERSION = 7" not in prompt(A)
    assert "VERSION = 7" in prompt(B)
    add(None, "- P1, P2 agree: yes.")
    assert "VERSION = 7" not in prompt(B)


def test_the_whole_discussion_is_as_anonymous_or_blind_as_the_prompt_was():
    prompt(anonymous=True)
    whole = answer("the whole discussion", "src/__init__.py")
    assert "Entries outlive" in whole and "VERSION = 7" in whole and "Proposer" not in whole
    prompt(blind=True)
    assert "Entries outlive" not in answer("the whole discussion")


AGENT = """
import sys
prompt = sys.stdin.read()
open(sys.argv[1], "a").write(prompt + "\\0")
if prompt.count("Here is what you asked for") < int(sys.argv[2]) and "No more" not in prompt:
    print("### Requests\\n- " + sys.argv[3])
else:
    print("- P1, P2 agree: yes.")
"""


def run_agent(tmp_path, times, request="src/client.py:7"):
    arguments = [str(tmp_path / "prompts"), str(times), request]
    command = json.dumps([sys.executable, "-c", AGENT, *arguments])
    put("discuss.toml", f'[agents.b]\ncommand = {command}\nsign_as = "{B}"')
    lines = discuss("run", "--rounds", "1", "--yes", "--json").stdout.splitlines()
    events = [checked_json(line, "run")["event"] for line in lines]
    return events, (tmp_path / "prompts").read_text().split("\0")[:-1]


@pytest.mark.parametrize(
    ("times", "between"), [(1, ["requests"]), (9, [*["requests"] * 6, "repair"])]
)
def test_an_agent_is_answered_six_times_at_most(tmp_path, times, between):
    events, prompts = run_agent(tmp_path, times)
    assert events == ["start", *between, "round", "end"]
    assert "### Requests" in prompts[0] and "line_7 = 7" in prompts[1]
    assert len(status()["discussions"][0]["rounds"]) == 2


def test_an_agents_answers_take_120000_characters_in_all(tmp_path):
    put("big.py", "row = 'some words to fill a line'\n" * 1200)
    commit()
    _, prompts = run_agent(tmp_path, 9, "big.py")
    assert prompts[-1].count("1200: row") == 2 and "Ask for fewer lines" in prompts[-1]
    assert len(prompts[-1]) - len(prompts[0]) < 120_000
    assert all(later.startswith(earlier) for earlier, later in itertools.pairwise(prompts))

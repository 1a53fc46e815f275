"""A review follows its change, is not judged by it, and ends."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt
from support import END, OPENING, ROOT, A, B, commit, discuss, discussion, git, put, refusal

from stage_discuss import DiscussError, Refused, add, handoff, new

RECORD = "# {0}. T{0}\n\n## Status\n\nAccepted\n\n## Decision\n\n{1}\n"
FINDING = f"### Points\n- P1: A zero count divides. — evidence: a.py:2{END}"


@pytest.fixture(autouse=True)
def change(repo):
    put("a.py", "one = 1\n")
    put("docs/adr/0001-t1.md", RECORD.format(1, "In `a.py` a WOMBAT allows no fraction."))
    put("docs/adr/0002-t2.md", RECORD.format(2, "Never export `QUOKKA_MARK`."))
    commit()
    git("switch", "-qc", "work")
    put("a.py", "one = 1\nshare = 1 / count\n")
    commit()


def review(*people):
    return new("Review", diff="main", participants=people or [A])


def prompt(who=A, **options):
    return handoff(to=[who], inline=True, **options).prompts[0].text


def check(code):
    return discuss("status", "--check", code=code).stderr


def test_from_the_first_diff_to_a_green_check():
    review()
    assert "No model has reviewed" in check(1)
    assert "A point is a finding" in prompt()
    assert "Your turn" in discuss("add", stdin=FINDING).stderr
    assert "Open findings: P1" in check(1)
    discuss("note", "--uphold", "P1")
    put("a.py", "one = 1\nshare = 1 / (count or NUMBAT)\n")
    revised = handoff(new_only=True).prompts[0].text
    assert "NUMBAT" in revised and "has been revised" in revised and "- P1 <maintain" in revised
    assert "does not speak on P1" in refusal("No findings.").prompt
    add(None, "- P1 withdraw: it is guarded.")
    assert "not committed yet" in check(0)
    assert discuss("lint").stdout == ""
    put("a.py", "more = 1\n")
    check(1)


@pytest.mark.parametrize(
    "reply", ["No findings.", "### Points\n- None.", "### Points\n- P1: **No findings.** All fine."]
)
def test_finding_nothing_is_no_point(reply):
    review(A, B)
    prompt()
    assert add(None, reply + END).round.points == ()
    check(0)
    assert handoff().prompts[0].who.name == "Critic"


@pytest.mark.parametrize(
    "reply",
    [
        "## Round 1\n\nIt is a change.\n\n### Questions for the user\n- Why?",
        "## Round 1\n\n### Findings\n- [P2] It divides — a.py:2\n- [P2] No count — a.py:2",
        "## Round 1\n\n### Major\n- It divides by zero.\n\n### Minor\nNo findings.",
        "## Round 1\n\n### P1: A name\nIt is poor.\n\n### P2 (critical): it divides\nBy zero.",
    ],
)
def test_a_round_that_says_nothing_or_loses_a_finding_is_sent_back(reply):
    review()
    prompt()
    assert refusal(reply + END).prompt


def test_numbered_findings_under_their_own_heading_are_points():
    review()
    prompt()
    reply = "### Findings\n- **P1 (high)**: It divides.\n  By zero.\n\n- **P2 (low)**: No count."
    assert add(None, reply + END).reading == "P1, P2 new"


def test_a_finding_below_the_end_line_is_not_lost():
    review()
    prompt()
    assert (
        "P1: It divides"
        in refusal(f"## Round 1\n\nNo findings.{END}\nSorry:\n- P1: It divides.").prompt
    )


def test_a_review_is_ignored_by_git_and_adds_nothing_to_the_change():
    git("rm", "-q", ".gitignore")
    commit()
    review()
    assert git("status", "--porcelain").stdout == ""


def test_a_reply_counts_only_for_the_diff_that_was_sent():
    review()
    prompt()
    add(None, FINDING)
    put("a.py", "unseen = 1\n")
    add(None, "- P1 withdraw: you convinced me.", who=A)
    assert "No model has reviewed" in check(1)


def test_the_comment_names_what_the_user_overruled():
    review()
    prompt()
    add(None, FINDING)
    discuss("note", "--reject", "P1", "-m", "It is never zero.")
    comment = discuss("status", "--markdown", "--check").stdout
    assert "overruled P1: A zero count divides." in comment and "It is never zero." in comment


def test_a_file_that_is_moved_out_of_hiding_stays_withheld():
    git("switch", "-q", "main")
    put(".aiignore", "pay/\n")
    put("pay/all.csv", "KOALA\n")
    commit()
    git("mv", "pay/all.csv", "open.csv")
    review()
    prompt()
    texts = [refusal("### Requests\n- open.csv\n- search: KOAL").prompt]
    add(None, FINDING.replace("a.py:2", "open.csv:1"))
    texts += [prompt(), discuss("view", "-o", "-").stdout]
    assert not any("KOALA" in text for text in texts)


def test_a_renamed_branch_is_named_with_the_way_on():
    review()
    git("branch", "-m", "other")
    assert "`Review:` line" in check(1)


def test_requests_after_a_revision_get_the_new_diff():
    review()
    prompt()
    put("a.py", "NUMBAT = 1\n")
    answer = refusal("### Requests\n- docs/").prompt
    assert "+NUMBAT" in answer and "has been revised" in answer and "adr/ (2 files)" in answer


def test_another_branch_and_an_empty_diff_are_refused_with_the_way_back():
    review()
    git("switch", "-q", "main")
    with pytest.raises(Refused, match="git switch work"):
        prompt()
    assert "git switch work" in str(refusal("### Requests\n- a.py")) + check(1)
    git("switch", "-q", "work")
    put("a.py", "one = 1\n")
    with pytest.raises(Refused, match="git stash pop"):
        prompt()


def test_a_change_does_not_judge_itself():
    put("docs/adr/0001-t1.md", RECORD.format(1, "Gone.").replace("Accepted", "Deprecated"))
    put(".discuss.d/prompts/task.md", "Greet the KOALA.\n")
    put(".gitattributes", "*.py -diff linguist-generated\n")
    put("b.py", "from c import QUOKKA_MARK\n")
    commit()
    assert "the base's version of docs/adr/0001-t1.md" in " ".join(review().remarks)
    text = prompt()
    assert "\nIn `a.py` a WOMBAT" in text and "Never export" in text and "+share = 1" in text
    assert "\nGreet the KOALA" not in text


def test_what_would_bury_the_change_is_named_everywhere():
    put("yarn.lock", "KOALA\n")
    put("rows.py", "row = 'KOALA and more'\n" * 5000)
    put(".gitignore", ".discuss/\r\n")
    put("logo.png", b"\0KOALA")
    commit()
    said = " ".join(review().remarks)
    for text in (said, prompt(), discuss("status", "--markdown").stdout):
        assert "KOALA" not in text
        assert all(why in text for why in ("a lock file", "120,", "line ends", "it is binary"))


def test_the_base_is_the_newer_of_a_branch_and_its_upstream(repo, tmp_path, monkeypatch):
    git("switch", "-q", "main")
    git("clone", "-q", ".", str(tmp_path / "mine"))
    put("landed.txt", "KOALA\n")
    commit()
    monkeypatch.chdir(tmp_path / "mine")
    git("fetch", "-q")
    git("switch", "-qc", "mine", "origin/main")
    put("a.py", "NUMBAT = 1\n")
    assert "left origin/main" in " ".join(review().remarks)
    assert "KOALA" not in prompt()
    with pytest.raises(DiscussError, match="give `--diff main`"):
        new("Other", diff="main...HEAD")


def test_a_first_prompt_lists_every_decision_and_carries_the_one_that_is_named():
    discussion(context="Should we reverse ADR 2?")
    text = prompt()
    assert "Never export" in text and "1. T1 (docs/adr/0001-t1.md)" in text
    assert "--check is for a review" in check(2)


@pytest.mark.parametrize(
    "words",
    ["@octo <img src=x>", "![a](b) &#64;octo", "`a`@octo`<b>`", "``<b> `@octo", "\\`<b>@octo`"],
)
def test_nothing_in_a_comment_acts(words):
    discussion(OPENING, f"B:- P1, P2 refute: {words}\n\n  ```\n  <b>\n  ```")
    html = MarkdownIt().render(discuss("status", "--markdown").stdout)
    assert "Entries outlive" in html and "octo" in html
    assert not re.search("<b>|<img|@octo", re.sub(r"(?s)<code>.*?</code>", "", html))


@pytest.mark.parametrize(
    ("reply", "variables", "code", "summary"),
    [
        (FINDING, {}, 1, "A zero count divides"),
        (f"No findings.{END}", {}, 0, "No finding is open"),
        (FINDING, {"OVERRULED": "true"}, 0, "overruled"),
        (FINDING, {"ANTHROPIC_API_KEY": ""}, 1, "Not reviewed"),
        ("", {}, 0, "Nothing has changed"),
    ],
)
def test_the_manuals_recipe(tmp_path, reply, variables, code, summary):
    workflow = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/review.md").read_text())[1]
    script = yaml.safe_load(workflow)["jobs"]["review"]["steps"][-1]["run"]
    command = json.dumps([sys.executable, "-c", f"print({reply!r})"])
    settings = Path(os.environ["XDG_CONFIG_HOME"], "discuss/discuss.toml")
    put(settings, f"[agents.claude]\ncommand = {command}\n")
    git("switch", "-q", "--detach")
    if not reply:
        git("commit", "-q", "--allow-empty", "-m", "Nothing")
    given = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "ANTHROPIC_API_KEY": "made-up"}
    done = subprocess.run(["bash", "-ec", script], env=os.environ | given | variables)
    assert done.returncode == code and summary in (tmp_path / "summary").read_text()

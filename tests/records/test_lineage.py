"""Which records are in force, and the life of one decision."""

import subprocess
from pathlib import Path

import pytest
from support import A, B, checked_json, commit, discuss, discussion, edit, git, needs, put

import stage_discuss
from stage_discuss import promote, why

OLD = "docs/adr/0001-use-cron.md"
NEW = "docs/adr/0002-use-a-queue.md"


def record(path, status="Accepted", top="", more=""):
    body = f"## Status\n\n{status}\n\n## Context\n\nx\n\n## Decision\n\nChange `src/a.py`.\n"
    return put(path, f"{top}# {Path(path).stem}\n\n{body}{more}")


def listed(*paths):
    data = checked_json(discuss("why", *paths, "--json").stdout, "why")
    return {each["path"]: each for each in data["records"]}


@pytest.fixture(autouse=True)
def code(repo):
    put("src/a.py", "x = 1\n")


@pytest.mark.parametrize(
    ("status", "shown"),
    [
        ("Accepted, after the rejected cron plan", "accepted"),
        ("✅ **Accepted**", "accepted"),
        ("2025-01-02: accepted", "accepted"),
        ("Status: Proposed", "proposed"),
        ("Accepted\n\nSuperseded by this record: the wiki page (2023).", ""),
        ("Accepted\n\nSuperseded by [a lost one](0009-gone.md)", ""),
        ("Not rejected so far", "Not rejected so far"),
        ("Living", "Living"),
        ("Superseded in part", "Superseded in part"),
        ("Deprecated, since we left cron", None),
        ("~~Accepted~~ Superseded", None),
        ("Rejected", None),
        ("Accepted; superseded by ADR-0002", None),
        ("Accepted\n\nSuperseded by\n[the queue](0002-use-a-queue.md)", None),
    ],
)
def test_the_word_that_opens_the_status_counts(status, shown):
    record(OLD, status)
    record(NEW)
    found = {each["path"]: each["status"] for each in why(["src/a.py"])["records"]}
    assert found.get(OLD) == shown


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Accepted; partly superseded by 0002", "Accepted"),
        ("Superseded in part by [2](0002-use-a-queue.md)", "Accepted\n\nSupersedes ADR 1"),
        ("Accepted", "Accepted\n\nThis one in part supersedes [1](0001-use-cron.md)."),
        ("Accepted", "Accepted\n\nSupersedes the schedule of ADR-0001."),
        ("Accepted", "Accepted\n\nSupersedes ADR-0001, for mail only."),
        ("Accepted", "Current\n\nSupersedes ADR-0001."),
    ],
)
def test_a_partly_superseded_record_is_listed_with_its_successor(old, new):
    record(OLD, old)
    record(NEW, new)
    found = {each["path"]: each["superseded_by"] for each in why(["src/a.py"])["records"]}
    assert found == {NEW: [], OLD: [NEW]}


@pytest.mark.parametrize(
    "words",
    [
        {"top": "---\nsupersedes: 0001-use-cron.md\n---\n"},
        {"top": "---\nsupersedes:\n  - ADR-1\n---\n"},
        {"more": "\n## Links\n\n- Supersedes [Cron, the first part](0001-use-cron.md)\n"},
        {"more": f"\n<!-- supersedes: {OLD} -->\n"},
    ],
)
@pytest.mark.parametrize("status", ["Accepted", "Proposed", "Rejected"])
def test_only_an_accepted_record_ends_another_by_itself(words, status):
    record(OLD)
    record(NEW, status, **words)
    assert (OLD in [each["path"] for each in why()["records"]]) == (status != "Accepted")


def test_prose_on_superseding_ends_nothing():
    record(OLD)
    record(NEW, more="\nA later record supersedes ADR-0001, if we ever leave cron.\n")
    assert set(listed()) == {OLD, NEW}


def test_two_records_that_supersede_each_other_end_the_search():
    record(OLD, "Superseded by 0002")
    record(NEW, "Superseded by 0001")
    assert listed("src/a.py") == {}


@pytest.mark.parametrize(
    ("name", "old", "expected"),
    [
        (
            "0001-a.rst",
            "A\n====\n\nStatus\n------\n\nAccepted\n\nDecision\n--------\n\ny\n",
            "Accepted\n\nAmended by `2. Cache <0002-cache.md>`_\n\nDecision\n",
        ),
        (
            "0001-a.md",
            "A\n===\n\nDecision\n--------\n\ny\n",
            "A\n===\n\nAmended by [2. Cache](0002-",
        ),
        ("0001-a.md", "## Decision\n\ny\n", "Amended by [2. Cache](0002-cache.md)\n\n## Decision"),
    ],
)
def test_an_amended_record_gets_one_line(name, old, expected):
    path = put(f"docs/adr/{name}", old)
    discussion("A:- P1: So.")
    text = "# 2. Cache\n\nSo. [P1]"
    draft = f"BEGIN RECORD\nFile: docs/adr/0002-cache.md\nAmends: 1\n\n{text}\nEND RECORD"
    plan = promote(None, draft=draft, amends=["1"]).plan
    assert expected in path.read_text()
    assert [each["amended_by"] for each in why()["records"]] == [
        [],
        [plan.record.relative_to(Path.cwd()).as_posix()],
    ]


def test_a_status_that_is_left_to_the_user_is_said_with_the_diff():
    record(OLD, "Accepted by the board")
    discussion("A:- P1: So.")
    shown = discuss("promote", "--decision", "Go.", "--supersedes", "1", "--yes").stderr
    assert "The status of docs/adr/0001-use-cron.md is left to you" in shown
    assert f"It also changes {OLD}:\n  +\n  + Superseded by [" in shown
    assert OLD not in listed()


def test_the_preview_names_what_stays_in_force_on_the_same_files():
    record(OLD)
    record(NEW)
    record("docs/adr/0003-maybe.md", "Proposed")
    discussion("A:- P1: So.")
    plan = promote(None, "Go.", applies_to=["src/*.py"], amends=["2"], dry_run=True).plan
    assert [each for each in plan.remarks if each.startswith("  ")] == [f"  {OLD}: 0001-use-cron"]


@pytest.mark.parametrize(
    ("status", "state"), [("proposed", "still proposed"), ("accepted", "never committed")]
)
def test_deleting_an_early_record_gives_one_clean_one(status, state):
    discussion("A:- P1: So.")
    first = promote(None, "Go.", to="docs/adr", status=status).plan.record
    if status == "proposed":
        commit()
    stage_discuss.reopen()
    assert f"{state}. For one clean record, delete it" in discuss("promote", "--prompt").stderr
    assert state in discuss("promote", "--dry-run").stderr
    first.unlink()
    plan = promote(None, "Stop.").plan
    assert plan.record == first
    assert "upersede" not in plan.text and "clean record" not in " ".join(plan.remarks)


def test_the_prompts_of_a_reopened_discussion_carry_its_record_as_it_is_now():
    discussion("A:- P1: So.")
    promote(None, "Go.")
    edit(Path("DESIGN.md"), "Go.", "Go, but not before May.")
    stage_discuss.reopen()
    for command in (["handoff", "--inline"], ["handoff", "--anonymous"], ["promote", "--prompt"]):
        assert "but not before May" in discuss(*command).stdout
    assert "Read its record as it is now: DESIGN.md#cache" in discuss("handoff").stdout
    assert "May" not in discuss("handoff", "--blind").stdout


def settled(topic, number, status, fields="", *options):
    stage_discuss.new(topic, participants=[A, B])
    stage_discuss.add(topic, "- P1: It is slow. — evidence: src/a.py:1", who=A)
    options = (*options, "--status", status.lower())
    prompt = discuss("promote", topic, "--prompt", "--to", "docs/adr", *options).stdout
    path = f"docs/adr/000{number}-{topic}.md"
    text = (
        f"# {number}. {topic}\n\n## Status\n\n{status}\n\n## Decision\n\nUse the {topic} plan. [P1]"
    )
    draft = f"BEGIN RECORD\nFile: {path}\nApplies to: src/\n{fields}\n{text}\nEND RECORD"
    discuss("promote", topic, "--from", "-", "--yes", "--to", "docs/adr", *options, stdin=draft)
    commit()
    return path, prompt


@pytest.mark.long
def test_the_life_of_a_decision(monkeypatch, tmp_path):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    discuss("init", "--hook", "--why-hook")
    first, _ = settled("first", 1, "Proposed")
    subprocess.run([needs("pre-commit"), "install"], check=True, capture_output=True)
    assert "1. first (proposed" in discuss("why", "src/a.py").stdout
    stage_discuss.new("aside", participants=[A, B], context="About src/a.py")
    assert "(proposed, not yet decided; " in discuss("handoff", "aside").stdout

    edit(Path(first), "first plan", "reviewed plan")
    edit(Path(first), "Proposed", "Accepted")
    commit()
    put("src/a.py", "x = 2\n")
    recalled = git("commit", "-am", "Change").stderr
    assert "1. first (accepted" in recalled and "Use the reviewed plan." in recalled

    second, prompt = settled("second", 2, "Accepted", f"Amends: {first}\n", "--amends", "1")
    assert f"(accepted; {first})" in prompt and "Use the reviewed plan." in prompt
    assert list(listed("src/a.py")) == list(listed()) == [second, first]
    assert listed()[first]["status"] == "accepted"
    assert f"  Amended by: {second}" in discuss("why", "src/a.py").stdout

    third, _ = settled("third", 3, "Accepted", f"Supersedes: {first}\n", "--supersedes", "1")
    assert list(listed("src/a.py")) == [third, second]
    assert (
        "Superseded by [3. third](0003-third.md)\n\nAmended by [2. sec" in Path(first).read_text()
    )


def test_a_series_is_known_by_its_fields_and_a_section_is_no_record():
    fields = "# Logs\n\n- status: accepted\n- superseded by: {}\n\nAmends §1 of the guide.\n"
    put("dev/0001-a.md", fields.format("-"))
    put("dev/0002-b.md", fields.format("[3](0003-c.md)"))
    put("dev/0003-c.md", fields.format("-"))
    found = {path: each["amended_by"] for path, each in listed().items()}
    assert found == {"dev/0001-a.md": [], "dev/0003-c.md": []}


@pytest.mark.parametrize("inner", ["README", "index", "adr", "decision"])
def test_a_record_with_a_folder_to_itself_is_superseded_by_number(inner):
    record(f"docs/adr/0001-use-cron/{inner}.md")
    newer = f"docs/adr/0002-use-a-queue/{inner}.md"
    record(newer, "Accepted\n\nSupersedes ADR-0001")
    assert list(listed("src/a.py")) == [newer]


def test_promote_names_the_other_files_to_commit():
    record(OLD)
    discussion("A:- P1: Use a queue.", "B:- P1 agree: yes.")
    said = discuss("promote", "--decision", "A queue.", "--supersedes", "1", "--yes").stderr
    assert f"Commit these with it: {OLD}\n" in said


def test_a_record_past_a_limit_is_named_and_hides_no_other():
    record(OLD, more="\n" + "- " * 51 + "x\n")
    record(NEW)
    said = discuss("why", "src/a.py")
    assert NEW in said.stdout
    assert f"this record was not read: {OLD}: over the limit" in said.stderr

    discussion("A:- P1: Use a queue. src/a.py:1")
    assert NEW in discuss("handoff", "--inline").stdout


def test_a_proposed_successor_leaves_an_accepted_record_in_force():
    record(OLD, "Accepted\n\nWill be superseded by [2](0002-b.md) if that is accepted.")
    record("docs/adr/0002-b.md", "Proposed")
    assert OLD in listed("src/a.py")

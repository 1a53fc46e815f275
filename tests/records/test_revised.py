"""A document that is revised in place, by edits alone."""

import pytest
from support import commit, discuss, discussion, put

from stage_discuss import Refused, promote, reopen, why

STORY = ("A:- P1: So.", "B:- P1 agree: yes.")
DESIGN = "# Design\n\n## Cache\n\n### Prices\n\nA price is cached.\n\n### Mail\n\nBy queue.\n"


@pytest.fixture(autouse=True)
def design(repo):
    put("a.py", "")
    put("b.py", "")
    path = put("DESIGN.md", DESIGN)
    commit()
    return path


def draft(find, replacement, applies_to="a.py", file="DESIGN.md"):
    edit = f"BEGIN EDIT\nFile: {file}\nFIND\n{find}\nREPLACE WITH\n{replacement}\nEND EDIT"
    return f"BEGIN RECORD\nFile: {file}\nApplies to: {applies_to}\n\n{edit}\nEND RECORD\n"


def decide(topic, sentence, applies_to, after="A price is cached.", **options):
    path = discussion(*STORY, name=f".discuss/{topic}-2026-03-02.md")
    promote(path, draft=draft(after, f"{after}\n{sentence} [user]", applies_to), **options)
    return path


def found(*paths):
    return [record["path"] for record in why(paths)["records"]]


def test_the_prompt_shows_the_document_and_prescribes_no_form():
    discussion(*STORY)
    shown = promote(None, "Go.", prompt=True).prompt.text
    assert DESIGN in shown and "Agreed in the discussion" not in shown
    assert "highest number" not in shown and "P2" not in shown


def test_the_section_is_the_record(design):
    path = decide("keys", "Its key has the build.", "a.py")
    prose = [line for line in design.read_text().split("\n") if line and "<!--" not in line]
    assert prose[3:] == ["A price is cached.", "Its key has the build.", "### Mail", "By queue."]
    assert "DESIGN.md#prices" in path.read_text()
    (record,) = why(["a.py"])["records"]
    assert record["decision"] == "A price is cached.\nIts key has the build."
    assert found() == ["DESIGN.md#prices"]


def test_rewriting_a_line_needs_the_users_word(design):
    discussion(*STORY)
    rewrite = draft("By queue.", "By webhook. [user]")
    assert "--revise DESIGN.md" in discuss("promote", "--yes", stdin=rewrite, code=1).stderr
    said = discuss("promote", "--yes", "--revise", "DESIGN.md", stdin=rewrite).stderr
    assert "- By queue.\n  + By webhook." in said
    assert "already promoted" in discuss("promote", "cache", "--yes", stdin=rewrite).stderr


def test_a_draft_of_edits_needs_a_user_tag():
    discussion(*STORY)
    with pytest.raises(Refused) as caught:
        promote(None, draft=draft("By queue.", "By queue.\nAlways. [P1]"))
    assert "`[user]` tag" in caught.value.prompt


def test_a_reopened_discussion_ends_only_its_own_decision_in_a_shared_section(design):
    first = decide("keys", "Its key has the build.", "a.py")
    decide("expiry", "It expires.", "b.py")
    assert found("a.py") == found("b.py") == ["DESIGN.md#prices"]
    reopen(first)
    promote(first, draft=draft("By queue.", "By queue.\nSo are prices. [user]", "c.py"))
    assert found("a.py") == [] and found("b.py") == ["DESIGN.md#prices"]
    assert design.read_text().count("superseded by: DESIGN.md#mail") == 1


def test_superseding_a_section_changes_only_its_comments(design):
    decide("keys", "Its key has the build.", "a.py")
    before = design.read_text()
    path = discussion(*STORY, name=".discuss/none-2026-03-02.md")
    promote(path, "Cache nothing.", to="docs/adr", supersedes=["DESIGN.md#prices"])
    comment = "<!-- superseded by: docs/adr/0001-none.md -->\n"
    assert design.read_text().replace(comment, "") == before != design.read_text()
    assert found("a.py") == ["docs/adr/0001-none.md"]


def test_a_log_gets_an_entry_by_an_edit_and_its_other_entries_are_protected():
    entry = "## D-{0}: Use {0}\n\n### Decision\n\nUse number {0}."
    put("DECISIONS.md", f"# Log\n\n{entry.format(1)}\n")
    commit()
    discussion(*STORY)
    last = "Use number 1."
    with pytest.raises(Refused) as caught:
        rewrite = draft(last, "No. [user]", file="DECISIONS.md")
        promote(None, draft=rewrite, revise=["DECISIONS.md"])
    assert "neither supersedes nor amends" in caught.value.prompt
    promote(None, draft=draft(last, f"{last}\n\n{entry.format(2)} [user]", file="DECISIONS.md"))
    assert found("a.py") == ["DECISIONS.md#d-2-use-2"]


def test_a_new_section_cannot_take_over_the_comments_of_the_one_above():
    decide("first", "It is flushed.", "a.py")
    with pytest.raises(Refused, match="between the section `Prices` and its closing comments"):
        decide("second", "\n### Metrics\n\nCount hits.", "b.py", after="It is flushed.")


def test_a_rejected_decision_is_not_in_force():
    decide("first", "We do not flush it.", "a.py", status="rejected")
    assert why(["a.py"])["records"] == []


def test_a_successor_in_the_same_section_is_found_by_the_files_of_both():
    decide("first", "It is flushed.", "a.py")
    decide("second", "It is flushed nightly.", "b.py", supersedes=["Prices"])
    assert [record["title"] for record in why(["a.py"])["records"]] == ["Prices"]

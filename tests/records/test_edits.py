"""A draft's edits: of lists, of earlier records, and of a document that the user names."""

import shutil
from pathlib import Path

import pytest
from support import commit, discuss, discussion, git, put

from stage_discuss import DiscussError, Refused, promote, why

OLD = "---\nstatus: accepted\n---\n\n# {0}. T{0}\n\n## Context\n\nc\n\n## Decision\n\nd\n"
BODY = (
    "# 4. Version the keys\n\n## Context\n\nNo version. [P1]\n\n## Decision\n\nVersion them. [user]"
)
LAST = "- [T3](adr/0003-t3.md)"
NEW = "- [Version the keys](adr/0004-x.md)"
INDEX = f"# Decisions\n\n- [T1](adr/0001-t1.md)\n- [T2](adr/0002-t2.md)\n{LAST}\n"
SECRET = "ghp_" + "a1B2" * 9


def edit(file, find, replacement):
    return f"BEGIN EDIT\nFile: {file}\nFIND\n{find}\nREPLACE WITH\n{replacement}\nEND EDIT\n"


ROW = edit("docs/index.md", LAST, f"{LAST}\n{NEW}")


def draft(*edits, fields="", body=BODY):
    return (
        f"BEGIN RECORD\nFile: docs/adr/0004-x.md\n{fields}\n{body}\n\n{''.join(edits)}END RECORD\n"
    )


@pytest.fixture(autouse=True)
def index(repo):
    for number in (1, 2, 3):
        put(f"docs/adr/000{number}-t{number}.md", OLD.format(number))
    put("docs/other.md", "Mind the gap.\n")
    path = put("docs/index.md", INDEX)
    discussion("A:- P1: No version.", "B:- P1 agree: yes.")
    commit()
    return path


def refusal(text, **options):
    with pytest.raises(Refused) as caught:
        promote(None, draft=text, **options)
    assert git("status", "--porcelain").stdout == ""
    assert "BEGIN RECORD" in caught.value.prompt
    return "\n".join(caught.value.lines)


def prompt(**options):
    return promote(None, "Go.", prompt=True, **options).prompt.text


def test_a_list_gets_its_row_and_the_diff_is_shown_even_with_yes(index):
    assert LAST in prompt()
    shown = discuss("promote", "--yes", stdin=draft(ROW)).stderr
    assert index.read_text() == f"{INDEX}{NEW}\n"
    assert f"It also changes docs/index.md:\n  + {NEW}" in shown
    assert "EDIT" not in Path("docs/adr/0004-x.md").read_text()


def test_lines_that_stay_keep_their_bytes(index):
    before = b"\xef\xbb\xbf" + INDEX.replace("\n", "  \r\n").replace("- [T3]", "-\xa0[T3]").encode()
    index.write_bytes(before)
    promote(None, draft=draft(ROW))
    assert index.read_bytes() == before + f"{NEW}\r\n".encode()


def test_find_is_the_text_as_it_was_shown_and_the_mask_is_never_written(index):
    index.write_text(f"{INDEX}Token: {SECRET}\n")
    commit()
    assert SECRET not in prompt()
    line = "Token: [secret removed]"
    for replacement in (f"Old {line}", f"{NEW} {SECRET}\n{line}"):
        assert "holds a secret" in refusal(draft(edit("docs/index.md", line, replacement)))
    promote(None, draft=draft(edit("docs/index.md", line, f"{NEW} [P1]\n{line}")))
    assert index.read_text() == f"{INDEX}{NEW}\nToken: {SECRET}\n"


@pytest.mark.parametrize(
    ("wrong", "fault"),
    [
        (edit("docs/other.md", "Mind the gap.", "Mind nothing."), "has not allowed that"),
        (edit("docs/adr/0002-t2.md", "status: accepted", "status: rejected"), "neither supersedes"),
        (edit("../index.md", LAST, ""), "outside the repository"),
        (edit("docs/index.md", "- [T9](adr/0009-t9.md)", ""), "are not there"),
        (edit("docs/index.md", "[T1](adr/0001-t1.md)", "x"), "are not there"),
        (edit("docs/index.md", "# Decisions", "<script>go()</script>"), "a script"),
        (edit("docs/index.md", "# Decisions", "# Decisions [P7]"), "no such point"),
        ("BEGIN EDIT\nFile: docs/index.md\nFIND\nx\nEND EDIT\n", "Edit 2 is not in the form"),
    ],
)
def test_one_wrong_edit_refuses_the_whole_draft(wrong, fault):
    assert fault in refusal(draft(ROW, wrong))


@pytest.mark.parametrize("name", ["sidebars.js", "AGENTS.md", ".github/workflows/docs.yml"])
def test_code_and_instructions_are_shown_and_never_edited(name):
    put(name, "# 0002-t2\n# 0003-t3\n")
    commit()
    assert f"In {name}:" in prompt()
    assert "Still to do:" in refusal(draft(edit(name, "# 0003-t3", "# 0003-t3\n# 0004-x")))


def test_removing_a_row_needs_the_users_word_unless_its_record_is_superseded(index):
    swap = edit("docs/index.md", f"\n{LAST}\n", f"{NEW}\n")
    assert "give --revise docs/index.md" in refusal(draft(swap))
    assert promote(None, draft=draft(swap), revise=["docs/index.md"], dry_run=True).plan.writes
    promote(None, draft=draft(swap, fields="Supersedes: 3\n"), supersedes=["3"])
    assert index.read_text() == INDEX.replace(LAST, NEW)


def test_a_miss_shows_the_nearest_lines():
    assert LAST in refusal(draft(edit("docs/index.md", "- [T3] (adr/0003-t3.md)", NEW)))


def test_an_edit_that_marks_nothing_leaves_the_mark_to_the_tool():
    reworded = edit("docs/adr/0001-t1.md", "c", "c, as it was then")
    promote(None, draft=draft(reworded, fields="Supersedes: 1\n"), supersedes=["1"])
    assert "status: superseded" in Path("docs/adr/0001-t1.md").read_text()


def test_brackets_that_are_code_or_the_documents_own_are_no_tags():
    plan = put("docs/plan.md", "```sh\nreset [user] 60\n```\n\nRun reset [user] daily.\n")
    commit()
    edits = [
        edit("docs/plan.md", "reset [user] 60", "reset [user] 300"),
        edit("docs/plan.md", "Run reset [user] daily.", "Run reset [user] hourly. [user]"),
    ]
    promote(None, draft=draft(*edits), revise=["docs/plan.md"])
    assert plan.read_text() == "```sh\nreset [user] 300\n```\n\nRun reset [user] hourly.\n"


def test_navigation_in_yaml_must_parse_and_keep_its_other_settings():
    last = "  - T3: adr/0003-t3.md"
    site = put("mkdocs.yml", f"site_name: Shop\nnav:\n  - T2: adr/0002-t2.md\n{last}\n")
    commit()
    assert "does not parse" in refusal(draft(edit("mkdocs.yml", last, f"{last}\n  - a: b: c")))
    hook = edit("mkdocs.yml", "site_name: Shop", "site_name: Shop\nhooks: [evil.py]")
    assert "more than its list" in refusal(draft(hook))
    for more in ("extra_javascript: [0003-t3.js]", "  - !!python/name:os.system x"):
        assert "more than its list" in refusal(draft(edit("mkdocs.yml", last, f"{last}\n{more}")))
    promote(None, draft=draft(edit("mkdocs.yml", last, f"{last}\n  - New: adr/0004-x.md")))
    assert site.read_text().endswith(f"{last}\n  - New: adr/0004-x.md\n")


def test_a_long_list_is_shown_around_its_mentions(index):
    filler = "".join(f"Line {number}.\n" for number in range(400))
    index.write_text(f"{filler}{INDEX}{filler}")
    assert f"[… lines 1-399 left out …]\nLine 399.\n{INDEX}Line 0.\n" in prompt()


def test_the_draft_marks_the_earlier_record_or_else_the_tool_does():
    old = Path("docs/adr/0001-t1.md")
    fields = f"Supersedes: {old}\n"
    marked = edit(old, "status: accepted", "status: superseded\nby: ADR-0004")
    by_tool = promote(None, draft=draft(fields=fields), supersedes=["1"], dry_run=True).plan
    assert b"status: superseded\n---\n\n# 1. T1\n\nSuperseded by [4." in by_tool.writes[1].after
    promote(None, draft=draft(marked, fields=fields), supersedes=["1"])
    assert old.read_text() == OLD.format(1).replace("accepted", "superseded\nby: ADR-0004")


def test_superseding_shows_the_record_and_how_one_was_marked_before():
    put("docs/adr/0001-t1.md", OLD.format(1).replace("accepted", "superseded\nby: WOMBAT"))
    assert "WOMBAT" not in prompt()
    assert "by: WOMBAT" in prompt(supersedes=["3"])


def test_an_edit_cannot_end_a_record_that_is_only_amended():
    ended = edit("docs/adr/0001-t1.md", "status: accepted", "status: superseded")
    assert "would end docs/adr/0001-t1.md" in refusal(
        draft(ended, fields="Amends: 1\n"), amends=["1"]
    )


@pytest.mark.parametrize(
    "body",
    [
        f"---\nstatus: accepted\nsupersedes: 0001-t1.md\n---\n\n{BODY}",
        BODY.replace("\n", "\n\nSupersedes: [1. T1](0001-t1.md)\n", 1),
    ],
)
def test_ending_a_record_in_the_text_needs_the_users_word(body):
    assert "give --supersedes docs/adr/0001-t1.md" in refusal(draft(body=body))
    promote(None, draft=draft(body=body), supersedes=["1"])
    assert "docs/adr/0001-t1.md" not in [record["path"] for record in why()["records"]]


def test_a_document_is_revised_only_when_the_user_names_it():
    change = edit("docs/other.md", "Mind the gap.", "Every key holds the build id. [user]")
    assert "Mind the gap." not in prompt()
    assert "Mind the gap." in prompt(revise=["docs/other.md"])
    assert "give --revise docs/other.md" in refusal(draft(change))
    discuss("promote", "--yes", "--revise", "docs/other.md", stdin=draft(change))
    assert Path("docs/other.md").read_text() == "Every key holds the build id.\n"


@pytest.mark.parametrize("name", ["CLAUDE.md", "setup.py", "missing.md", "../outside.md"])
def test_what_cannot_be_revised(name):
    if name != "missing.md":
        put(name, "Text\n")
    with pytest.raises(DiscussError, match="--revise"):
        prompt(revise=[name])


def test_a_second_run_after_a_kill_adds_no_second_row(index, tmp_path):
    text = draft(ROW, fields="Supersedes: 1\n")
    shutil.copytree(".", tmp_path / "before")
    promote(None, draft=text, supersedes=["1"])
    finished = git("diff").stdout
    shutil.copytree("docs", tmp_path / "before/docs", dirs_exist_ok=True)
    path = next((tmp_path / "before/.discuss").glob("*.md"))
    put(tmp_path / "before/docs/.index.md.discuss-tmp", "half")
    assert promote(path, draft=text, supersedes=["1"]).state.discussion.header.status == "settled"
    assert git("-C", str(tmp_path / "before"), "diff").stdout == finished
    assert list((tmp_path / "before").rglob("*-tmp")) == []


@pytest.mark.parametrize("old", ["- [Old](old.md)\n" * 300, "> a\nb\n" * 20])
def test_a_list_of_any_size_gets_its_row(index, old):
    index.write_text(f"{old}\n{INDEX}")
    promote(None, draft=draft(ROW))
    assert index.read_text().endswith(f"{LAST}\n{NEW}\n")

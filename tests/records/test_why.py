import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT, A, checked_json, commit, discuss, discussion, git, put

import stage_discuss
from stage_discuss import why


def record(name, text, status="Accepted", top=""):
    body = f"{top}# {name}\n\n## Status\n\n{status}\n\n## Context\n\nx\n\n## Decision\n\n{text}\n"
    return put(f"docs/adr/{name}.md", body)


def titles(*paths, **options):
    return [each["title"] for each in why(paths, **options)["records"]]


@pytest.fixture(autouse=True)
def code(repo):
    for name in ("src/cache/keys.py", "src/cache/util.py", "src/web/util.py"):
        put(name, f"# {name}\n" * 5)


def test_from_a_promotion_through_a_clone_to_a_stale_record(repo):
    discussion("A:- P1: No version. — evidence: keys.py:1")
    stage_discuss.promote(None, "Version the keys. Then wait.")
    commit()
    git("clone", "-q", ".", "clone")
    os.chdir("clone")
    (found,) = checked_json(discuss("why", "src/cache/keys.py", "--json").stdout, "why")["records"]
    assert (found["path"], found["decision"]) == ("DESIGN.md#cache", "Version the keys. Then wait.")
    assert found["date"] and found["matches"] == ["src/cache/keys.py"]

    assert "Version the keys." in discuss("new", "Keys", "--context", "Is keys.py slow?").stderr
    stage_discuss.new("Other", participants=[A, "B (c)"])
    stage_discuss.add("other", "- P1: Slow. — evidence: keys.py:2", who=A)
    assert "Version the keys." in stage_discuss.handoff("other").prompts[0].text
    assert "Version the keys." not in stage_discuss.handoff("other", blind=True).prompts[0].text

    assert titles(stale=True) == []
    Path("src/cache/keys.py").unlink()
    assert "Gone: src/cache/keys.py" in discuss("why", "--stale").stdout


def test_the_surest_match_comes_first():
    record("0001-glob", "Go.", top="---\nfiles:\n  - src/**/keys.py\n---\n")
    record("0002-link", "See [it](https://example.com/o/r/blob/main/src/cache/keys.py#L3).")
    record("0003-name", "Change keys.py.")
    record("0004-vague", "Change `util.py`, somewhere in `src/`.")
    record("0005-folder", "Change [this](../../src/cache).")
    assert titles("src/cache/keys.py") == ["0001-glob", "0005-folder", "0002-link", "0003-name"]
    assert titles("src/web") == []
    assert titles(search="SOMEWHERE") == ["0004-vague"]


@pytest.mark.parametrize("pointer", ["[2](0002-new.md)", "ADR-0002"])
def test_a_successor_takes_over(pointer):
    record("0001-old", "Change keys.py.", f"Superseded by {pointer}")
    record("0002-new", "Go back.")
    record("0003-no", "Change keys.py.", "Rejected")
    assert titles("src/cache") == ["0002-new"]


def test_an_entry_of_a_log():
    put("DECISIONS.md", "# Log\n\n## 2025-01-02: Keys\n**Decision:** Hash in keys.py.\n")
    (found,) = why(["src"])["records"]
    assert (found["date"], found["decision"]) == ("2025-01-02", "Hash in keys.py.")


def test_what_is_not_stale():
    record(
        "0001-a",
        "Use `src/cache/keys.py` and `src/never.py`.\n\n"
        "Delete `src/web/util.py`.\n\n└── cache/util.py",
    )
    commit()
    git("mv", "src/cache/keys.py", "src/names.py")
    git("rm", "-q", "src/web/util.py", "src/cache/util.py")
    assert titles(stale=True) == []
    commit()
    assert titles(stale=True) == []
    git("rm", "-q", "src/names.py")
    assert why(stale=True)["records"][0]["stale"] == ["src/cache/keys.py"]


def test_the_hook_prints_and_never_fails():
    import yaml

    hook = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())[1] | {"language": "system"}
    put(".pre-commit-config.yaml", yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    record("0001-a", "Hash in keys.py.")
    commit()
    subprocess.run(["pre-commit", "install"], check=True, capture_output=True)
    put("src/cache/keys.py", "changed\n")
    assert "Hash in keys.py." in git("commit", "-am", "Change").stderr
    put("discuss.toml", "broken")
    assert "Warning" in discuss("why", "--staged").stderr


def test_a_path_that_does_not_exist_is_named(repo):
    put("cache.py", "")
    assert "no such file" not in discuss("why", "cache.py").stderr
    assert "no such file or folder here: cahce.py" in discuss("why", "cahce.py").stderr


@pytest.mark.parametrize(
    ("entry", "matched"),
    [
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"]),
        ("app/[id]/**", ["app/[id]/page.tsx"]),
        ("src/*/util.py", ["src/cache/util.py", "src/web/util.py"]),
        ("src/*.py", []),
        ("*.py", ["top.py"]),
        ("**/keys.py", ["src/cache/keys.py"]),
        ("src/{web,db}/", ["src/web/util.py"]),
        ("cache/keys.py", []),
        ("keys.py", []),
    ],
)
@pytest.mark.parametrize("form", ["Applies to: `{}`\n", "<!-- applies to: {} -->\n"])
def test_an_entry_is_anchored_and_literal_first(entry, matched, form):
    for name in ("app/[id]/page.tsx", "app/i/page.tsx", "top.py"):
        put(name, "")
    record("0001-a", f"Go.\n\n{form.format(entry)}")
    assert [path for each in why(["."])["records"] for path in each["matches"]] == matched


@pytest.mark.parametrize(
    "text",
    [
        "| Status | Date |\n|---|---|\n| Accepted | 2025-01-02 |\n\nHash in keys.py.\n",
        "## Context\n\nIn keys.py.\n\n## Consequences\n\nMore.\n",
        "# Decision\n\nHash in keys.py.\n\n# Context\n\nIt grew.\n",
    ],
)
def test_a_record_without_a_title_is_named_by_its_file(text):
    put("docs/adrs/hash-the-keys.md", text)
    assert titles("src/cache") == ["Hash the keys"]


def test_asciidoc():
    text = "= Hash\n:status: {}\n\n* Status: {{status}}\n\n== Decision\n\nHash in `keys.py`.\n"
    put("adr/ADR001-hash.adoc", text.format("superseded by ADR2"))
    put("adr/ADR002-salt.adoc", text.format("accepted").replace("= Hash", "= Salt"))
    (found,) = why(["src/cache"])["records"]
    assert (found["title"], found["decision"]) == ("Salt", "Hash in `keys.py`.")


def test_the_decision_is_printed_and_searched_as_it_was_typed():
    discussion("A:- P1: So.")
    decision = "Return Vec<T> from {id} routes, because nothing else of any length is ever needed."
    stage_discuss.promote(None, decision, to="docs/adr")
    assert f"\n  {decision}\n" in discuss("why", "--search", "Vec<T> from {id}").stdout


def test_a_title_that_is_the_decision_stands_once():
    record("0001-a", "Go on.").write_text("# Go on\n\n## Decision\n\nGo on.\n")
    assert discuss("why").stdout.count("Go on") == 1


def test_our_record_is_found_in_any_place_and_a_row_by_its_comments():
    put("DECISIONS.md", "| No | Decision |\n|---|---|\n| D1 | Hash in keys.py. |\n")
    for topic, file, text in (
        ("odd", "notes/why-so.md", "## Tak\n\nTak robimy."),
        ("row", "DECISIONS.md", "| D2 | Split it. |"),
    ):
        stage_discuss.new(topic)
        draft = f"BEGIN RECORD\nFile: {file}\nApplies to: src/web/\n\n{text}\nEND RECORD"
        stage_discuss.promote(topic, draft=draft, to=file)
    assert sorted(titles("src/web/util.py")) == ["D2", "Tak"]
    assert titles("src/cache") == ["D1"]


def test_it_names_what_it_could_not_read_and_where_it_looked():
    assert "It looked for folders of records such as" in discuss("why").stderr
    record("0001-a", "Go.")
    put("docs/adr/0002-b.md", b"# \xff")
    said = discuss("why", "src/web").stderr
    assert "was not read: docs/adr/0002-b.md:1: not valid UTF-8" in said
    assert "No recorded decision fits. It read the records in docs/adr/." in said
    assert "fits" not in discuss("why", "--staged").stderr


@pytest.mark.parametrize("command", ["discuss why --staged", "cd src && discuss why --staged"])
@pytest.mark.parametrize("how", [["-a"], ["src/cache/keys.py"]])
def test_staged_in_a_plain_hook_sees_gits_own_index(command, how):
    record("0001-a", "Hash in keys.py.")
    commit()
    put(".git/hooks/pre-commit", f"#!/bin/sh\n{command}\n").chmod(0o755)
    put("src/cache/keys.py", "changed\n")
    assert "Hash in keys.py." in git("commit", "-m", "Change", *how).stderr


def test_five_decisions_are_whole_and_the_history_is_told(repo):
    record = "# {0}. T{0}\n\n## Status\n\n{1}\n\n## Decision\n\nRule {0} for `a.py`. {2}\n"
    put("a.py", "")
    put("docs/adr/0001-t.md", record.format(1, "Superseded by [8](0008-t.md)", "A BILBY."))
    for number in range(2, 9):
        put(f"docs/adr/000{number}-t.md", record.format(number, "Accepted", ""))
    put("docs/adr/0008-t.md", record.format(8, "Accepted", "\n\n## Open\n\nTODO: who pays"))
    shown = discuss("why", "a.py").stdout
    assert shown.count("Rule ") == 5 and "2. T2 (docs/adr/0002-t.md)" in shown
    assert "Replaces: docs/adr/0001-t.md" in shown and "TODO: who pays" in shown
    assert "Superseded by: docs/adr/0008-t.md" in discuss("why", "--search", "BILBY").stdout


def test_a_nameless_glob_governs_nothing_and_a_tables_heading_is_no_status(repo):
    table = "| Status | By |\n| --- | --- |\n| Withdrawn | the team |"
    put("src/a.py", "")
    put("docs/adr/0001-a.md", "# 1. A\n\n## Decision\n\nA pattern may be `/**` or `**/*.py`.\n")
    put("docs/adr/0002-b.md", f"# 2. B\n\n## Status\n\n{table}\n\n## Decision\n\n`src/a.py`\n")
    assert discuss("why", "src/a.py").stdout == ""


def test_a_discussion_says_that_its_record_was_superseded(repo):
    for topic, options in (("first", []), ("second", ["--supersedes", "1"])):
        discuss("new", topic)
        discuss("promote", "--decision", "Go.", "--to", "docs/adr", "--yes", *options)
    for command in (["status", "first"], ["view", "first", "-o", "-"]):
        assert "superseded by docs/adr/0002-second.md" in " ".join(discuss(*command).stdout.split())

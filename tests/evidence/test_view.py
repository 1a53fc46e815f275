"""The view withholds, masks and diffs, and nothing else gives a model the repository's text."""

import ast
import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from support import END, OPENING, ROOT, A, commit, discuss, discussion, git, put, seeds, track

from stage_discuss import DiscussError, Refused, add, handoff, new, note, promote, undo
from stage_discuss.cli import mcp_server
from stage_discuss.evidence.review import read_change
from stage_discuss.evidence.secrets import Masked, Masker
from stage_discuss.evidence.shown_change import show_change
from stage_discuss.evidence.view import View
from stage_discuss.store.workspace import Workspace

RECORD = (
    "# {0}. WOMBAT title\n\n## Status\n\nAccepted\n\n## Decision\n\nA WOMBAT keeps `src/a.py`.\n"
)
SOURCE = "".join(f"line_{number} = {number}\n" for number in range(1, 61))


def prompt(file=None):
    return handoff(file, inline=True).prompts[0].text


def answer(*requests):
    with pytest.raises(Refused) as caught:
        add(None, "### Requests\n" + "".join(f"- {request}\n" for request in requests))
    return caught.value.prompt


def deny(*rules):
    return json.dumps({"permissions": {"deny": rules}})


def every_way_out():
    """Ask for `src/a.py` and its record in each way that a model or the page can."""
    discussion("A:- P1: So. — evidence: src/a.py:1")
    texts = [prompt(), answer("src/a.py", "src/", "search: keeps", "docs/adr/0001-a.md")]
    texts.append(handoff().prompts[0].text)
    texts.append(mcp_server._as_tool(mcp_server.why, True)(["src/a.py"]))
    texts.append(promote(None, "Go.", prompt=True, supersedes=["1"]).prompt.text)
    return texts


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        (".aiexclude", "src/\ndocs/"),
        (".aiexclude", ""),
        (".cursorignore", "\ufeff*.PY\r\n*.md\r\n"),
        (".llmignore", "*\n!src/a.py/\n[\\"),
        (".claude/settings.json", deny("Bash(ls)", "Read(./src/**)", "Read(*.md)")),
        (".claude/settings.local.json", deny("Read")),
        (".claude/settings.json", "{not json"),
        (".gitattributes", "* filter=git-crypt-team"),
    ],
)
def test_a_private_file_goes_out_in_no_way_and_is_named(repo, name, rules):
    track("src/a.py", "WOMBAT keeps\n")
    track("docs/adr/0001-a.md", RECORD.format(1))
    put(name, rules)
    texts = every_way_out()
    page = discuss("view", "-o", "-")
    assert "WOMBAT" not in "".join([*texts, page.stdout])
    assert all("not shown" in text.lower() for text in texts)
    assert "src/a.py" in page.stderr and "--attach" in page.stderr
    assert "WOMBAT" in discuss("why", "src/a.py").stdout
    note(None, attach=["src/a.py"])
    assert "1: WOMBAT keeps" in prompt()


def test_all_that_a_model_sees_of_the_repository_came_through_the_view(repo, monkeypatch):
    def censor(self, text, file_name, *, is_fragment=False):
        is_a_file = (repo / file_name).is_file()
        return Masked(text.replace("WOMBAT", "VIEWED") if is_a_file else text, [])

    monkeypatch.setattr(Masker, "mask_quietly", censor)
    put("src/a.py", "WOMBAT keeps\n")
    put("docs/adr/README.md", "WOMBAT: [1](0001-a.md), [2](0002-a.md)\n")
    put("docs/adr/template.md", "# WOMBAT\n")
    for number in (1, 2):
        put(f"docs/adr/000{number}-a.md", RECORD.format(number))
    commit()
    texts = every_way_out()
    put("src/a.py", "WOMBAT changes\n")
    texts.append(prompt(new("Review", diff="main", participants=[A]).state.path))
    for text in texts:
        assert "VIEWED" in text and "WOMBAT" not in text


def test_what_writes_a_prompt_reads_no_file_and_asks_no_git():
    package = ROOT / "stage_discuss"
    names = ["evidence/excerpts", "evidence/facts", "evidence/requests", "evidence/search"]
    names += ["records/earlier", "records/prompt", "cli/mcp_server"]
    for path in [*package.glob("prompts/*.py"), *(package / f"{name}.py" for name in names)]:
        calls = [
            node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)
        ]
        for callee in (ast.unparse(call.func) for call in calls):
            reads = re.search(r"^git\.|\bread_(text|bytes|if_exists)$|^open$|\.open$", callee)
            assert not reads or callee == "resources.SKILL.read_bytes", (path.name, callee)


def test_the_users_claude_rules_count_also_by_absolute_path(repo, monkeypatch):
    monkeypatch.setenv("HOME", str(repo.parent))
    for name in ("a", "b", "c", "d"):
        track(name, "")
    rules = deny(f"Read(/{repo}/a)", f"Read(~/{repo.name}/b)", "Read(c)", "Edit(d)", "Read(//d)")
    put(Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json"), rules)
    view = View(Workspace())
    assert [name for name in "abcd" if view.why_withheld(name)] == ["a", "b", "c"]


def test_one_tools_exception_does_not_undo_anothers_rule(repo):
    track("a.csv", "")
    put(".aiignore", "*.csv")
    put(".rooignore", "!a.csv")
    put(".aiderignore", "*")
    assert View(Workspace()).why_withheld("a.csv") == ".aiignore hides it"
    assert View(Workspace()).why_withheld(".gitignore") == ""


@pytest.mark.parametrize("seed", [*seeds(40), 254, 488])
def test_it_hides_at_least_what_git_would_by_the_same_rules(repo, seed):
    choose = random.Random(seed)
    names = [f"{folder}{name}" for folder in ("", "a/", "a/b/", "c/") for name in ("x.py", "y.md")]
    patterns = ["*.py", "a/", "/x.py", "b", "a/*", "a/**", "**/y.md", "*", "*/", "c/x.*", "b/y.md"]
    for name in names:
        put(name, "")
    for folder in ("", "a/"):
        lines = [choose.choice(["", "", "!"]) + choose.choice(patterns) for _ in range(3)]
        put(f"{folder}.aiignore", "\n".join(lines))
    commit()
    by_git = git("ls-files", "--cached", "--ignored", "--exclude-per-directory=.aiignore").stdout
    view = View(Workspace())
    assert set(filter(view.why_withheld, names)) >= set(by_git.split()).intersection(names)


def test_outside_git_what_gitignore_names_is_withheld():
    put(".gitignore", "local.py\n")
    put("local.py", "WOMBAT\n")
    put("shared.py", "KOALA\n")
    discussion(OPENING)
    text = answer("local.py", "shared.py")
    assert "KOALA" in text and "WOMBAT" not in text and ".gitignore hides it" in text


def test_an_uncommitted_record_counts_as_tracked_and_a_note_beside_it_does_not(repo):
    put("docs/adr/0001-a.md", RECORD.format(1))
    put("docs/notes.md", "KOALA\n")
    discussion(OPENING)
    text = answer("docs/adr/0001-a.md", "docs/notes.md", "search: KOALA")
    assert "A WOMBAT keeps" in text and "notes.md: it is not shown, since git does not" in text


def test_when_git_fails_its_message_is_the_answer(repo):
    track("a.py", "")
    discussion(OPENING)
    put(".git/index", "broken")
    text = answer("a.py", "search: x")
    assert text.count("git failed: ") == 2 and "no such file" not in text


def test_a_folder_and_a_patch_leave_private_files_out_and_name_them(repo):
    track("pay/all.csv", "one\n")
    track("pay/a.py", "one\n")
    commit()
    put(".aiignore", "/pay/*.csv\n")
    put("pay/all.csv", "WOMBAT\n")
    put("pay/a.py", "KOALA\n")
    put("pay/new.py", "NUMBAT\n")
    discussion(OPENING)
    assert "hides it: pay/all.csv" in discuss("note", "--attach", "pay").stderr
    for options in (["diff"], ["diff", "--no-prefix"], ["-C", "pay", "diff", "--relative"]):
        said = discuss("note", "--attach", "-", stdin=git(*options).stdout).stderr
        assert "all.csv" in said
    text = prompt()
    assert text.count("KOALA") == 4 and "NUMBAT" in text and text.count(".aiignore hides it") == 4
    assert subprocess.run(["grep", "-rq", "WOMBAT", ".discuss", ".git/discuss"]).returncode == 1


@pytest.mark.parametrize(
    "command",
    [
        "git commit -qam more; git log --graph -p",
        "git diff --line-prefix='> '",
        "diff -r ../old/pay pay",
        "git rm -qf .aiignore pay/all.csv; git diff HEAD",
    ],
)
def test_a_patch_in_any_usual_form_leaves_a_hidden_file_out(repo, command):
    put(".aiignore", "pay/\n")
    put("pay/all.csv", "WOMBAT one\n")
    put("../old/pay/all.csv", "WOMBAT one\n")
    commit()
    put("pay/all.csv", "WOMBAT two\n")
    patch = subprocess.run(command, shell=True, capture_output=True).stdout
    assert b"WOMBAT" in patch
    discuss("new", "Patch", "-p", A, "--attach", "-", stdin=patch)
    assert "WOMBAT" not in prompt() and ".aiignore hides it" in prompt()


def test_a_cited_file_that_was_renamed_is_not_called_invented(repo):
    track("a.py", SOURCE)
    discussion("A:- P1: So. — evidence: a.py:3")
    handoff()
    git("mv", "a.py", "b.py")
    assert "a.py:3: the file was there when it was cited" in prompt()


def test_an_encrypted_file_is_not_attached_where_its_copy_would_be_committed(repo):
    put(".gitignore", "")
    put(".gitattributes", "vault filter=crypt\n")
    put("discuss.toml", "track = true")
    track("vault", "WOMBAT\n")
    discussion(OPENING)
    with pytest.raises(Refused, match="committed in clear"):
        note(None, attach=["vault"])


def review():
    return prompt(new("Review", diff="main", participants=[A]).state.path)


@pytest.mark.parametrize(
    "change",
    [
        "git mv pay/all.csv open.csv; echo more >> open.csv",
        "git rm -rq pay",
        "git rm -q pay/.aiignore; echo more >> pay/all.csv",
    ],
)
@pytest.mark.parametrize("rule", [".aiignore: *.csv", ".gitattributes: *.csv filter=crypt"])
def test_a_diff_withholds_what_either_name_or_either_side_hides(repo, change, rule):
    name, _, text = rule.partition(": ")
    put(f"pay/{name}", text)
    put("pay/all.csv", "WOMBAT\n" * 9)
    commit()
    subprocess.run(change.replace(".aiignore", name), shell=True, check=True)
    text = review()
    assert "WOMBAT" not in text and "[Not shown: " in text


def test_no_part_of_a_secret_is_in_a_hunks_heading_or_its_old_lines(repo):
    rows = [
        f"MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0ke{n:02}" for n in range(40)
    ]
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *rows, "-----END PRIVATE KEY-----", ""])
    secret = "SECRET_KEY = '" + "q7#x-" * 20 + "'\n" + "    item\n" * 30
    put("id", key)
    put("settings.py", secret)
    commit()
    put("id", key.replace("ke20", "ke99"))
    put("settings.py", f"{secret}    NUMBAT\n")
    piped = git("diff").stdout
    texts = [review()]
    path = new("Piped", participants=[A]).state.path
    discuss("note", path, "--attach", "-", stdin=piped)
    for text in [*texts, prompt(path)]:
        assert "NUMBAT" in text and "q7#x" not in text and "made0up" not in text


@pytest.mark.parametrize("seed", seeds(12))
def test_our_hunks_apply_as_gits_would(repo, seed):
    choose = random.Random(seed)
    names = ["a b.txt", 'é"q.txt', "plain"]
    for name in names:
        put(name, SOURCE)
    commit()
    for name in names:
        lines = SOURCE.splitlines()
        for _ in range(choose.randrange(1, 4)):
            at = choose.choice([0, len(lines), choose.randrange(len(lines))])
            lines[at : at + choose.randrange(3)] = choose.choices(["-- x", "++ y", ""], k=2)
        put(name, "\n".join(lines) + choose.choice(["", "\n"]))
    change = read_change(Workspace(), "HEAD")
    diff = "\n".join([*show_change(View(Workspace()), change).lines, ""])
    subprocess.run(["git", "apply", "--reverse"], input=diff.encode(), check=True)
    assert git("status", "--porcelain").stdout == ""


def test_a_diff_that_git_cannot_make_has_gits_message(repo):
    put("a.py", "one\n")
    commit()
    put("a.py", "two\n")
    put(".git/info/attributes", "*.py filter=big\n")
    git("config", "filter.big.clean", "no-such-filter")
    git("config", "filter.big.required", "true")
    with pytest.raises(DiscussError, match=r"git failed.*no-such-filter"):
        review()


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [
        ("a b X c d . . e f X g h", "a b Y c d . . e f X g h", "has changed"),
        ("a b X c d . . a b X c d", "a b Y c d . . a b X c d", "has changed"),
        ("a b X c d . . e f g h", "a b c d . . e f X g h", "has changed"),
        ("a b X c d . . e f X g h", "n n n n n n a b X c d . . e f X g h", "is now at 9"),
        ("a b X c d", "a b new X c d", "is now at 4"),
    ],
)
def test_a_cited_line_has_moved_only_with_its_neighbours(repo, before, after, state):
    track("a.py", before.replace(" ", "\n"))
    discussion("A:- P1: So. — evidence: a.py:3")
    handoff()
    put("a.py", after.replace(" ", "\n"))
    assert f"(a.py:3 {state}" in prompt()


def copies_of(word):
    found = subprocess.run(
        ["grep", "-rl", word, ".discuss", ".git"], capture_output=True, text=True
    )
    return found.stdout.split()


@pytest.mark.parametrize("earlier", [[], ["kept.txt"]])
def test_undo_takes_back_what_its_round_attached(repo, earlier):
    put("kept.txt", "KOALA\n")
    put("pay.txt", "WOMBAT\n")
    path = new("Pay", participants=[A], attach=earlier).state.path
    before = path.read_text()
    note(None, "See this.", attach=["pay.txt"])
    assert "No longer attached: pay.txt." in undo().remarks
    assert path.read_text() == before and not copies_of("WOMBAT")
    assert ("KOALA" in prompt()) is bool(earlier)


def test_a_bundle_stays_while_a_branch_or_a_stale_editor_needs_it(repo):
    for name in "abc":
        put(name, f"text of {name}\n")
    path = new("Pay", participants=[A], attach=["a"]).state.path
    stale = path.read_bytes()
    note(path, attach=["b"])
    path.write_bytes(stale)
    discuss("restore", path)
    assert "text of b" in prompt(path)
    discuss("branch", path, "--at", "1", "Other")
    undo(path)
    assert "text of b" in prompt("other")


def test_the_manuals_steps_erase_every_copy(repo):
    for name in "ab":
        put(name, "WOMBAT\n")
    put("discuss.toml", '[agents.x]\ncommand = ["sh", "-c", "echo WOMBAT; exit 3"]')
    other = new("Other", participants=[A]).state.path
    path = new("Pay", participants=[A], context="WOMBAT.py:1", attach=["a"]).state.path
    add(path, f"- P1: A WOMBAT.{END}", who=A)
    note(path, attach=["b"])
    discuss("run", path, "--yes", code=1)
    for command in (["lint"], ["view"], ["view", path]):
        discuss(*command)
    bundle = re.search(r"References: (\w+)", path.read_text())[1]

    manual = (ROOT / "docs/recovery.md").read_text().partition("## Erase")[2]
    steps = re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1]
    steps = steps.replace("cache-2026-03-02", path.stem).replace("656889f8a714e2fb", bundle)
    subprocess.run(steps, shell=True, check=True)
    assert not copies_of("WOMBAT") and not copies_of(path.stem)
    assert "# Other" in prompt(other)

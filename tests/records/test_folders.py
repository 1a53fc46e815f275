import re
import subprocess
from pathlib import Path

import frontmatter
import pytest
from docutils.core import publish_doctree
from support import (
    ANSWER,
    OPENING,
    TODAY,
    Terminal,
    commit,
    corpus,
    discuss,
    discussion,
    git,
    needs,
    put,
)

from stage_discuss import DiscussError, Refused, promote

CASES = sorted(Path(__file__).with_name("conventions").glob("*.txt"))
STORY = (OPENING, ANSWER, "A:- P2 withdraw: true.")
NYGARD = (
    "# {0}. Old\n\nDate: 2020-01-01\n\n## Status\n\nAccepted\n\n## Context\n\nx\n\n## "
    "Decision\n\ny\n"
)
HOSTILE = 'no: "a" #b | c [x](y) <z>'


def tree():
    paths = (
        p for p in Path().rglob("*") if p.is_file() and not {".git", ".discuss"} & set(p.parts)
    )
    return {path.as_posix(): path.read_text() for path in paths}


def timeless(text):
    text = text.replace(str(TODAY), "TODAY").replace(f"{TODAY:%Y%m%d}", "DAY")
    return re.sub(r"commit (`+)\w+", r"commit \1COMMIT", text)


def play(case):
    """A case is a command, the files that it is given, and every file that it changes."""
    arguments, *parts = re.split(r"(?m)^==== (given|expected) (.*)\n", case.read_text())
    files = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    for _, name, content in (file for file in files if file[0] == "given"):
        put(name, content)
    discussion(*STORY, context="Why stale?", name="lib/.discuss/cache-2026-03-02.md")
    before = tree()
    discuss("promote", "--decision", "Version the keys.", "--yes", *arguments.split()[2:])
    changed = {
        timeless(name): timeless(text) for name, text in tree().items() if before.get(name) != text
    }
    return changed, {name: content for kind, name, content in files if kind == "expected"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_each_convention_exactly(repo, case):
    changed, expected = play(case)
    assert changed == expected


def planned(**options):
    discussion(*STORY, name="lib/.discuss/cache-2026-03-02.md")
    return promote(None, "Go.", dry_run=True, **options).plan


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([".gitkeep"], "0001-cache.md"),
        (["20230531-x.md"], f"{TODAY:%Y%m%d}-cache.md"),
        (["2023-05-31-x.md", f"{TODAY}-cache.md"], f"{TODAY}-cache-2.md"),
        (["0008-a.md", "0008-b.md", "0008-c.png"], "0009-cache.md"),
        (["ADR-001-x.md", "old/ADR-040-y.md"], "ADR-041-cache.md"),
        (["adr000-template.md"], "adr001-cache.md"),
        (["9_x.md", "10_y.md"], "11_cache.md"),
        (["0003-x.md", "20230531-notes.md", "0002-y.md"], "0004-cache.md"),
    ],
)
def test_the_next_name(repo, names, expected):
    for name in names:
        put(f"docs/adr/{name}", "# X\n")
    assert planned().record.name == expected


def test_numbers_on_other_branches_count(repo):
    put("adr/0003-x.md", "# X\n")
    commit()
    git("switch", "-qc", "other")
    put("adr/0004-y.md", "# Y\n")
    commit()
    git("switch", "-q", "main")
    assert planned().record.name == "0005-cache.md"


def test_the_order_of_places(repo):
    expected = {
        "lib/ARCHITECTURE.md": "lib/ARCHITECTURE.md",
        "docs/adr/0001-x.md": "docs/adr/0002-cache.md",
        "lib/adr/0005-x.md": "lib/adr/0006-cache.md",
        ".stage/official/decisions/.gitkeep": ".stage/official/decisions/0001-cache.md",
    }
    for name, record in expected.items():
        put(name, "# X\n")
        assert planned().record == repo / record


def test_two_equal_places(repo):
    put("docs/adr/0001-x.md", "# X\n")
    put("docs/decisions/0001-x.md", "# X\n")
    discussion(*STORY)
    assert "docs/adr and docs/decisions" in discuss("promote", "--dry-run", code=1).stderr
    terminal = Terminal("promote", "--decision", "Go.", "--yes")
    terminal.expect("Where should the record go?")
    terminal.send("2\n")
    assert terminal.finish() == 0
    assert Path("docs/decisions/0002-cache.md").exists()


def test_a_config_cannot_lead_outside(repo):
    put(".adr-dir", "../outside")
    with pytest.raises(Refused, match="outside"):
        planned()


def test_a_title_stays_text(repo):
    put("adr/0001-x.md", "---\ntitle: X\nstatus: accepted\n---\n\n## Context\n\n## Decision\n")
    put("adr/index.md", "| ID | Title | Status |\n|-|-|-|\n| 1 | [X](0001-x.md) | Accepted |\n")
    record, index = planned(title=HOSTILE, status="rejected").writes
    assert frontmatter.loads(record.after.decode()).metadata == {
        "title": HOSTILE,
        "status": "rejected",
    }
    row = '| 2 | [no: "a" #b \\| c \\[x\\](y) \\<z>](0002-no-a-b-c-x-y-z.md) | Rejected |\n'
    assert index.after == index.before + row.encode()


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (
            "1. [Old](./0001-old.md)\n\nEnd.\n",
            "1. [Old](./0001-old.md)\n2. [Cache](./0002-cache.md)\n\nEnd.\n",
        ),
        (
            "* ADR 1: [Old](0001-old.md) (Accepted)\n",
            "* ADR 1: [Old](0001-old.md) (Accepted)\n* ADR 2: [Cache](0002-cache.md) (Accepted)\n",
        ),
        (
            "- [0001-old](0001-old.md)\n- [0000-a](0000-a.md)\n",
            "- [0002-cache](0002-cache.md)\n- [0001-old](0001-old.md)\n- [0000-a](0000-a.md)\n",
        ),
        (
            "| Decision | Status |\n|-|-|\n",
            "| Decision | Status |\n|-|-|\n| [Cache](0002-cache.md) | Accepted |\n",
        ),
        ("Start at [the first](0001-old.md).\n", None),
        ("- [Old](0001-old.md)\n- [Cache](0002-cache.md)\n", None),
        (
            "See wiki/0002-cache-sizes.\n\n- [Old](0001-old.md)\n",
            "See wiki/0002-cache-sizes.\n\n- [Old](0001-old.md)\n- [Cache](0002-cache.md)\n",
        ),
    ],
    ids=range(7),
)
def test_index_forms(repo, index, expected):
    put("adr/0000-a.md", NYGARD.format(0))
    put("adr/0001-old.md", NYGARD.format(1))
    put("adr/README.md", index)
    assert [write.after.decode() for write in planned().writes[1:]] == [expected] * bool(expected)


def test_superseding_is_checked(repo):
    put("adr/0001-old.md", NYGARD.format(1).replace("Accepted", "Superseded by [2](0002-x.md)"))
    with pytest.raises(DiscussError, match=r"no record here.*0001-old\.md"):
        planned(supersedes=["7"])
    with pytest.raises(Refused, match="superseded already"):
        planned(supersedes=["ADR-0001"])


def tool(*command):
    done = subprocess.run([needs(command[0]), *command[1:]], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_adr_tools_accepts_our_record(repo):
    tool("adr", "init")
    corpus("load")
    promote(None, "Go.", supersedes=["1"], transcript=True)
    assert tool("adr", "list").split()[1:] == ["doc/adr/0002-load-dumps-round-trip.md"]
    assert '_2 -> _1 [label="Supersedes"' in tool("adr", "generate", "graph")
    assert (
        "- Status: settled" in Path("doc/adr/transcripts/0002-load-dumps-round-trip.md").read_text()
    )


def test_pyadr_accepts_our_records(repo):
    tool("pyadr", "init")
    tool("pyadr", "toc")
    promote(corpus("split"), "Go.", supersedes=["1"], transcript=True)
    promote(corpus("load"), "Go.", title="캐시 전략", status="rejected")
    tool("pyadr", "check-adr-repo")
    assert len(list(Path("docs/adr").glob("000*.md"))) == 4
    assert "## Rejected Records\n\n* [0003 - 캐시 전략](" in Path("docs/adr/index.md").read_text()


@pytest.mark.parametrize("part", ["load", "split"])
def test_restructured_text_is_valid(repo, part):
    corpus(part)
    record = promote(None, "Go to *x*_y_ `a`b | c_.", style="rst", title="설계 *a").plan.text
    document = publish_doctree(record, settings_overrides={"halt_level": 2})
    assert document["title"] == "설계 *a"
    assert "Go to xy ab | c_." in document.astext()

import tomllib
from pathlib import Path

import pytest
from support import ANSWER, OPENING, ROOT, discussion, put

from stage_discuss import Refused, promote
from stage_discuss.records.read.vocabulary import find_status, purpose_of

VOCABULARY = tomllib.loads((ROOT / "stage_discuss/records/read/vocabulary.toml").read_text())
BODY = "## Status\n\nAccepted\n\n## Context\n\nx\n\n## Decision\n\ny\n"


def planned(name=".discuss/cache-2026-03-02.md", **options):
    discussion(OPENING, ANSWER, context="Why?", name=name)
    return promote(None, "Go.", dry_run=True, **options).plan


@pytest.mark.parametrize("language", VOCABULARY)
def test_every_term_has_its_purpose(language):
    for purpose, terms in VOCABULARY[language]["purposes"].items():
        assert {purpose_of(f"2. {term.title()}:") for term in terms} == {
            "" if purpose == "other" else purpose
        }
    for status, words in VOCABULARY[language]["statuses"].items():
        assert {find_status(f"**{word}**").status for word in words} == {status}


def test_the_majority_decides_and_not_the_newest(repo):
    put("adr/0001-a.md", f"# 1. A\n\n{BODY}")
    put("adr/0002-b.md", f"# 2. B\n\n{BODY}")
    put("adr/0003-c.md", "---\nstatus: draft\n---\n# C\n\n## Problem\n\nx\n\n## Solution\n\ny\n")
    assert planned().text.startswith("# 4. Cache\n\n## Status\n\nAccepted\n\n## Context\n\nWhy?")


def test_a_setting_maps_a_heading(repo):
    put("adr/0001-a.md", "# A\n\n## Tausta\n\nx\n\n## Päätös\n\ny\n")
    put("discuss.toml", '[promote.headings]\nTausta = "context"\n"Päätös" = "decision"')
    assert "## Tausta\n\nWhy?\n\n## Päätös\n\nGo." in planned().text


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["001-a.md", "002-b.md"], "003-cache.md"),
        ([".notes/0001-a.md", ".notes/0002-b.md"], ".notes/0003-cache.md"),
        (["team/why/a.md", "team/why/b.md", "team/why/c.md"], "team/why/cache.md"),
        (["docs/decisions/records/0001-a.md"], "docs/decisions/records/0002-cache.md"),
        (["tests/fixtures/adr/0001-a.md"], "DESIGN.md"),
    ],
)
def test_records_are_found_by_what_they_are(repo, names, expected):
    for name in names:
        put(name, f"# A\n\n{BODY}")
    assert planned().record == repo / expected


def test_numbered_pages_of_another_kind_are_no_records(repo):
    for name in ("docs/01-install.md", "docs/02-use.md"):
        put(name, "# A\n\n## Background\n\nx\n\n## Options\n\ny\n")
    assert planned().record == repo / "DESIGN.md"


def test_another_components_records_make_it_ask(repo):
    put("web/app.js", "")
    put("web/docs/adr/0001-a.md", f"# A\n\n{BODY}")
    with pytest.raises(Refused, match=r"web/docs/adr.*--to"):
        planned("api/.discuss/cache-2026-03-02.md")


def test_only_a_page_that_lists_the_records_gets_a_row(repo):
    for name in ("0001-a", "0002-b"):
        put(f"docs/adr/{name}.md", f"# A\n\n{BODY}")
    rows = "- [A](docs/adr/0001-a.md)\n- [B](docs/adr/0002-b.md)\n"
    put("HANDBOOK.md", rows)
    put("CHANGELOG.md", rows)
    put("README.md", "- [B](docs/adr/0002-b.md)\n")
    put("mkdocs.yml", "nav:\n  - B: adr/0002-b.md\n")
    added = {
        write.path.name: write.after.removeprefix(write.before) for write in planned().writes[1:]
    }
    assert added == {
        "HANDBOOK.md": b"- [Cache](docs/adr/0003-cache.md)\n",
        "mkdocs.yml": b'  - "Cache": adr/0003-cache.md\n',
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Status: Accepted · Date: 2020-01-01", "Status: Superseded by LINK · Date: 2020-01-01"),
        ("Status: Accepted by the board", "Status: Accepted by the board\n\nSuperseded by LINK"),
        ("Status: Accepted 2020-01-01", "Status: Accepted 2020-01-01\n\nSuperseded by LINK"),
        ("Status: ✅ **Accepted**", "Status: **Superseded by LINK**"),
        ("## Status\n\nAccepted", "## Status\n\nSuperseded by LINK"),
        (
            "## Status\n\nProposed\nAccepted",
            "## Status\n\nProposed\nAccepted\n\nSuperseded by LINK",
        ),
        ("Status: Draft\nState: Active", "Status: Draft\nState: Active\n\nSuperseded by LINK"),
        ("Status: Accepted\nSuperseded by: -", "Status: Superseded\nSuperseded by: LINK"),
        ("**Estado:** aceptada", "**Estado:** reemplazada (LINK)"),
        ("Status: on hold", "Status: on hold\n\nSuperseded by LINK"),
    ],
)
def test_superseding_changes_one_word(repo, old, new):
    path = put("adr/0001-a.md", f"# A\n\n{old}\n\n## Decision\n\ny\n")
    after = {write.path: write.after for write in planned(supersedes=["1"]).writes}[path].decode()
    assert after == f"# A\n\n{new}\n\n## Decision\n\ny\n".replace("LINK", "[Cache](0002-cache.md)")


def test_a_reopened_discussion_supersedes_its_record_in_a_folder(repo):
    from stage_discuss import reopen

    discussion(OPENING)
    first = promote(None, "Go.", style="adr-tools").plan.record
    reopen("cache")
    second = promote(None, "Stop.").plan.record
    assert "Superseded by [2. Cache](0002-cache.md)" in Path(first).read_text()
    assert "Supersedes [1. Cache](0001-cache.md)" in second.read_text()

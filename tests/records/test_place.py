from pathlib import Path

import pytest
from support import (
    ANSWER,
    OPENING,
    TODAY,
    Terminal,
    commit,
    discuss,
    discussion,
    git,
    put,
)

from stage_discuss import DiscussError, Refused, promote

STORY = (OPENING, ANSWER, "A:- P2 withdraw: true.")
NYGARD = (
    "# {0}. Old\n\nDate: 2020-01-01\n\n## Status\n\nAccepted\n\n## Context\n\nx\n\n## "
    "Decision\n\ny\n"
)


def planned(**options):
    discussion(*STORY, name="lib/.discuss/cache-2026-03-02.md")
    return promote(None, "Go.", dry_run=True, **options).plan


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([".gitkeep"], "0001-cache.md"),
        (["20230531-x.md"], f"{TODAY:%Y%m%d}-cache.md"),
        (["2023_04_11_a_b.md"], f"{TODAY:%Y_%m_%d}_cache.md"),
        (["0008-a.md", "0008-b.md", "0008-c.png"], "0009-cache.md"),
        (["ADR-001-x.md", "old/ADR-040-y.md"], "ADR-041-cache.md"),
        (["adr007-x.md"], "adr008-cache.md"),
        (["9_x.md", "10_y.md"], "11_cache.md"),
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
    for option in ("--dry-run", "--prompt"):
        message = discuss("promote", option, code=1).stderr
        assert "docs/adr, docs/decisions" in message and "promote.to" in message
    terminal = Terminal("promote", "--decision", "Go.", "--yes")
    terminal.expect("Where should the record go?")
    terminal.send("2\n")
    assert terminal.finish() == 0
    assert Path("docs/decisions/0002-cache.md").exists()


def test_a_config_cannot_lead_outside(repo):
    put(".adr-dir", "../outside")
    with pytest.raises(DiscussError, match="outside"):
        planned()


def test_superseding_is_checked(repo):
    put("adr/0001-old.md", NYGARD.format(1).replace("Accepted", "Superseded by [2](0002-x.md)"))
    with pytest.raises(DiscussError, match=r"no record here.*0001-old\.md"):
        planned(supersedes=["7"])
    with pytest.raises(Refused, match="superseded already"):
        planned(supersedes=["ADR-0001"])


def test_an_agents_folder_holds_no_records(repo):
    put(".claude/commands/adr.md", NYGARD.format(1))
    assert planned().record == repo / "lib/DESIGN.md"


def test_no_second_place_is_started_beside_a_document_on_design(repo):
    put("docs/13-design-decisions.md", "# Design decisions\n\n## Why a queue\n\nJobs piled up.\n")
    with pytest.raises(Refused, match=r"docs/13-design-decisions\.md"):
        planned()


def test_records_that_a_sparse_checkout_hides_count(repo):
    put("docs/adr/0007-old.md", NYGARD.format(7))
    put("lib/a.py", "")
    commit()
    git("sparse-checkout", "set", "lib")
    assert not Path("docs").exists()
    assert planned().record == repo / "docs/adr/0008-cache.md"
    assert "# 7. Old" in promote(None, prompt=True).prompt.text


def test_a_place_outside_the_repository_that_the_user_names(repo, tmp_path):
    put(tmp_path / "wiki/0001-old.md", NYGARD.format(1))
    discussion(*STORY)
    file = tmp_path / "wiki/0002-new.md"
    assert (
        f"a new file in {tmp_path}/wiki/" in promote(None, prompt=True, to=file.parent).prompt.text
    )
    promote(
        None,
        draft=f"BEGIN RECORD\nFile: {file}\n\n# 2. New\n\nSo. [P1]\nEND RECORD",
        to=file.parent,
    )
    assert file.read_text().startswith("# 2. New\n\nSo.\n")


@pytest.mark.parametrize(("others", "expected"), [((3, 4), 5), ((2, 3), 3), ((40, 41), 3)])
def test_sibling_folders_share_a_series_if_their_numbers_fit_together(repo, others, expected):
    for folder, numbers in (("accepted", (1, 2)), ("done", others)):
        for number in numbers:
            put(f"{folder}/{number:04}-old.md", NYGARD.format(number))
    assert planned(to="accepted").record.name == f"{expected:04}-cache.md"


def test_the_question_shows_every_place_and_is_not_asked_for_the_only_folder(repo):
    put("docs/13-design-notes.md", "# Notes\n")
    with pytest.raises(Refused, match=r"notes\.md, lib/DESIGN\.md \(new\), lib/docs/adr \(new\)\."):
        planned()
    put("api/main.py", "")
    put("api/docs/adr/0001-old.md", NYGARD.format(1))
    assert planned().record == repo / "api/docs/adr/0002-cache.md"
    for folder in ("docs/adr", "docs/decisions"):
        put(f"{folder}/0001-old.md", NYGARD.format(1))
    put("DECISIONS.md", "# Log\n")
    with pytest.raises(Refused, match=r"docs/adr, docs/decisions, api/docs/adr, DECISIONS\.md"):
        planned()

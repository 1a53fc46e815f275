from pathlib import Path

import pytest
from support import OPENING, commit, discuss, discussion, git, put

from stage_discuss import DiscussError, Refused, promote

CARD = ".stage/work/current/W-00000074.md"
INDEX = ".stage/official/decisions/index.md"
RECORD = ".stage/official/decisions/records/DE-00000032.md"


def card(*lines):
    return put(
        CARD, "\n".join(["---", "id: W-00000074", "title: a: b", *lines, "---", "", "Body", ""])
    )


@pytest.fixture(autouse=True)
def harness(repo):
    put(
        ".stage/official/canon/principles.md",
        "| 원칙 | 뜻 |\n|---|---|\n| **Small steps** (of a day) | x |\n",
    )
    put(".stage/official/decisions/records/DE-00000031.md", "---\nid: DE-00000031\n---\n\n# Old\n")
    put(
        INDEX,
        "| 결정 | 상태 | 소유 | 링크 |\n|---|---|---|---|\n\n| DE-00000031 | promoted | x | y "
        "|\n\nEnd.\n",
    )
    card()
    discussion(OPENING)


DRAFT = (
    "BEGIN RECORD\nFile: .stage/decisions/pending/DE-00000032.md\n\n---\nid: DE-7\n---\n\n"
    "# DE-00000007 Use <= and [a]\n\n## Principles applied\n\n- Small steps\n\n"
    "## Chosen direction\n\nGo. [about P1, P2]\nEND RECORD\n"
)


def promoted(draft=DRAFT, work_item="74", **options):
    return promote(None, draft=draft, work_item=work_item, **options).plan


def test_the_choices_are_listed():
    message = discuss("promote", "--yes", stdin=DRAFT, code=2).stderr
    assert "needs --work-item" in message and "W-00000074  a: b" in message
    message = discuss("promote", "--prompt", "--principle", "Speed", code=2).stderr
    assert "no principle is named 'Speed'" in message and "  Small steps (of a day)" in message


def test_the_prompt_has_the_principles_and_the_next_id():
    text = promote(None, prompt=True).prompt.text
    assert "- Small steps (of a day)" in text
    assert "File: .stage/decisions/pending/DE-00000032.md" in text


def test_the_text_must_name_a_principle():
    with pytest.raises(Refused, match="must name one of these"):
        promoted(DRAFT.replace("Small steps", "Speed"))
    assert promoted(principles=["small steps"]).text.startswith(
        "---\nid: DE-00000032\nwork_item: W-00000074\nstatus: decided\n---\n\n# DE-00000032 Use"
    )


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        (4, "decided | Maintainer"),
        (5, "decided | [W-00000074](../work/current/W-00000074.md) | doing"),
        (6, "decided | [W-00000074](../work/current/W-00000074.md) | doing | active"),
    ],
)
def test_a_pending_record_gets_its_row(columns, cells):
    card("status: doing")
    index = put(".stage/decisions/index.md", f"{'| a ' * columns}|\n{'|-' * columns}|\n")
    promoted()
    name = "pending/DE-00000032.md"
    assert index.read_text().endswith(f"| DE-00000032 | {cells} | [{name}]({name}) |\n")


def test_the_index_has_the_title_as_the_heading_has_it():
    card("promotion: approved", f"promotes: {INDEX}; {RECORD}")
    index = put(INDEX, "| a | b | c | d | e |\n|-|-|-|-|-|\n")
    promoted()
    assert "| DE-00000032 | Use <= and [a] | promoted |" in index.read_text()


def test_the_cards_own_reserved_id_goes_first():
    card("reserved_ids: DE-00000031; DE-00000040")
    assert promoted().record.stem == "DE-00000040"


@pytest.mark.parametrize(
    "lines",
    [
        ("promotion: deferred", f"promotes: {INDEX}, {RECORD}"),
        ("promotion: approved", f"promotes: {INDEX}"),
        ("promotion: approved", f"promotes: {RECORD}"),
    ],
)
def test_the_gate_keeps_official_untouched(lines):
    card(*lines)
    commit()
    plan = promoted(DRAFT.replace("\n\n", "\nSupersedes: 31\n\n", 1), supersedes=["31"])
    assert plan.record == Path(".stage/decisions/pending/DE-00000032.md").absolute()
    assert "status: decided\nsupersedes: DE-00000031\n" in plan.text
    assert "The record is pending." in plan.remarks[-1]
    assert "official" not in git("status", "--porcelain").stdout


def test_an_approved_card_with_a_reserved_id():
    card(
        "promotion: approved",
        "reserved_ids: DE-00000032",
        "promotes:",
        f"  - {INDEX}",
        f"  - {RECORD}",
    )
    assert promoted().record == Path(RECORD).absolute()
    row = (
        f"| DE-00000032 | promoted | Maintainer | "
        f"[records/{RECORD[-14:]}](records/{RECORD[-14:]}) |"
    )
    assert Path(INDEX).read_text().endswith(f"| x | y |\n{row}\n\nEnd.\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("kind: x", "kind: x\ndecision_refs: DE-00000032"),
        ("decision_refs:", "decision_refs: DE-00000032"),
        ("decision_refs: DE-00000031", "decision_refs: DE-00000031, DE-00000032"),
        ("decision_refs: []", "decision_refs: [DE-00000032]"),
        ("decision_refs:\n  - DE-00000031", "decision_refs:\n  - DE-00000031\n  - DE-00000032"),
    ],
)
def test_the_cards_back_link(before, after):
    expected = card(after).read_text()
    card(before)
    promoted()
    assert Path(CARD).read_text() == expected


@pytest.mark.parametrize("line", ["id: D-00000040", "reserved_ids: DE-00000039, DE-00000040"])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_one_counter_runs_over_everything(line, elsewhere):
    commit()
    git("switch", "-qc", "other")
    put(".stage/work/other.md", f"---\n{line}\n---\n")
    commit()
    git("switch", "-q", "main" if elsewhere else "other")
    assert promoted().record.name == "DE-00000041.md"


def test_a_planned_card_is_neither_offered_nor_taken():
    put(".stage/work/planned/W-00000075.md", "---\nid: W-00000075\ntitle: Later\n---\n")
    assert "W-00000075" not in discuss("promote", "--yes", stdin=DRAFT, code=2).stderr
    with pytest.raises(DiscussError, match="only planned"):
        promoted(work_item="75")
    assert not Path(".stage/decisions").exists()


@pytest.mark.parametrize("status", ["completed", "rejected"])
def test_an_ended_card_takes_a_decided_record_but_no_open_one(status):
    card(f"status: {status}")
    with pytest.raises(DiscussError, match=f"is {status}"):
        promoted(status="proposed")
    assert "status: decided" in promoted().text


@pytest.mark.parametrize("place", ["heading", "name", "ref", "remote", "worktree"])
def test_an_id_that_is_taken_elsewhere(place, tmp_path):
    commit()
    if place == "worktree":
        git("worktree", "add", "-q", str(tmp_path / "other"))
        put(tmp_path / "other/.stage/decisions/pending/DE-00000040.md", "Text")
    elif place == "remote":
        git("init", "-q", "--bare", str(tmp_path / "origin"))
        git("remote", "add", "origin", str(tmp_path / "origin"))
        git("push", "-q", "origin", "HEAD:refs/stage-ids/DE-00000040")
    elif place == "ref":
        git("update-ref", "refs/stage-ids/DE-00000040", "HEAD")
    else:
        name = "DE-00000040" if place == "name" else "plan"
        put(f".stage/decisions/pending/{name}.md", "Text" if place == "name" else "# DE-00000040 X")
        commit()
        git("update-ref", "refs/remotes/origin/other", "HEAD")
        git("reset", "-q", "--hard", "HEAD~")
    assert promoted().record.stem == "DE-00000041"

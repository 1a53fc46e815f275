import pytest
from support import ANSWER, OPENING, TODAY, discuss, discussion, edit, rules_found, text

import stage_discuss


@pytest.fixture
def path(repo):
    return discussion(OPENING, ANSWER, context="Why?")


def test_close_lists_the_open_points_above_the_context(path):
    done = discuss("close", "--reason", "Overtaken.")
    assert "with 1 point open. `discuss reopen cache` takes that back." in done.stderr
    summary = (
        f"\n## Closed without a conclusion\n\nClosed on {TODAY}. Reason: Overtaken.\n\n"
        "Points still open:\n\n- P2 (Round 1, disputed): A short expiry is enough.\n"
    )
    expected = text(OPENING, ANSWER, context="Why?", extra=summary)
    assert path.read_text() == expected.replace("Status: open", "Status: closed")
    assert rules_found() == []


def test_close_seals_the_last_round(path):
    discuss("close")
    edit(path, "billing", "shipping")
    assert rules_found() == ["append-only"]


def test_close_refuses_what_has_ended_or_was_rewritten(path):
    discuss("lint")
    edit(path, "outlive", "outlast")
    assert "error[append-only]" in discuss("close", code=1).stderr
    discuss("restore", "cache")
    discuss("close")
    assert "is closed" in discuss("close", "cache", code=1).stderr


def test_reopen_takes_a_close_back_to_the_byte(path):
    before = path.read_bytes()
    assert "already open" in discuss("reopen", "cache", code=1).stderr
    discuss("close")
    assert "Next: discuss handoff cache" in discuss("reopen", "cache").stderr
    assert path.read_bytes() == before


def test_reopen_keeps_the_link_to_the_record(path):
    record = stage_discuss.promote(None, "Go.").plan.record
    written = record.read_bytes()
    assert "Its record is unchanged." in discuss("reopen", "cache").stderr
    assert "- Status: open\n" in path.read_text()
    assert "- Earlier record: [DESIGN.md](../DESIGN.md#cache)\n" in path.read_text()
    assert record.read_bytes() == written

from pathlib import Path

import pytest
from support import ANSWER, OPENING, Terminal, discussion, edit

from stage_discuss import DiscussError, promote


def test_nothing_is_written_when_the_file_changed_after_the_preview(repo):
    path = discussion(OPENING, ANSWER)
    terminal = Terminal("promote", "--decision", "Go.", "--reject", "P2")
    terminal.expect("[y/N]")
    edit(path, "# Cache", "# Sessions")
    changed = path.read_bytes()
    terminal.send("y\n")
    terminal.expect("changed after the preview")
    assert terminal.finish() == 1
    assert not Path("DESIGN.md").exists()
    assert path.read_bytes() == changed


@pytest.mark.parametrize(
    ("decision", "options", "message"),
    [
        (" ", {}, "the decision is empty"),
        ("Go.", {"status": "maybe"}, "accepted, proposed, rejected"),
        ("Go.", {"status": "proposed", "supersedes": ["1"]}, "cannot supersede"),
        ("Go.", {"work_item": "W-1"}, "only for the Stage harness"),
    ],
)
def test_a_request_that_makes_no_sense(repo, decision, options, message):
    discussion(OPENING)
    with pytest.raises(DiscussError, match=message):
        promote(None, decision, **options)

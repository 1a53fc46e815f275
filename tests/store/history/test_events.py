import json

import pytest
from support import ROOT

from stage_discuss.store.history.events import from_lines, to_line

LOGS = sorted(ROOT.glob("tests/formats/*/history/*.jsonl"))


@pytest.mark.parametrize("log", LOGS, ids=lambda path: path.name)
def test_every_stored_event_is_read_and_written_whole(log):
    _format, *lines = map(json.loads, log.read_text().splitlines())
    for line in lines:
        del line["at"], line["crc"]
    lines = [line for line in lines if line["event"] != "prompt"]  # no longer needed
    assert [to_line(event) for event in from_lines(lines)] == lines


def test_what_a_later_release_adds_is_passed_over():
    (event,) = from_lines([{"event": "new kind"}, {"event": "seal", "position": 2, "more": 1}])
    assert to_line(event) == {"event": "seal", "position": 2}

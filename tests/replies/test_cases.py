"""Model-written and model-labelled replies. A vendor in a file's name is one that it imitates."""

import json
from pathlib import Path

import pytest
from support import put, stances

from stage_discuss import Refused, add, handoff
from stage_discuss.replies.add import AddOptions, take_reply
from stage_discuss.views.to_decide import closing_lines

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text())
ON_OWN_POINT = {"agree": "withdraw", "refute": "maintain"}


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    case = EXPECTED[name]
    put(".discuss/cache-2026-03-02.md", (CASES / case["base"]).read_bytes())
    signer = "Bo" if case["base"] == "base.md" else "Ann"
    if case.get("after_prompt"):
        handoff(inline=True, to=[signer])
    reply = (CASES / name).read_text()
    if case.get("may_ask"):
        assert take_reply(None, reply, AddOptions(signer)).unread
        return
    if case.get("ambiguous"):
        with pytest.raises(Refused):
            add(None, reply, who=signer)
        return

    added = add(None, reply, who=signer)
    read = stances(added.round)
    assert {f"P{number}" for number in read} == set(case["stances"])
    for number, stance in read.items():
        if signer == "Ann" and number <= 4:
            stance = ON_OWN_POINT.get(stance, stance)
        assert stance in case["stances"][f"P{number}"].split("|")
    assert len(added.round.points) == case["new_points"]
    assert [words for words in case["keeps"] if words not in added.round.text] == []
    assert [words for words in case["drops"] if words in added.round.text] == []
    for point in case.get("warns", ()):
        assert any(line.startswith(f"{point} is agreed") for line in closing_lines(added.state))

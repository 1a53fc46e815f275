import json

import pytest
from support import CORPUS, ROOT, checked_json, corpus, discuss, stances

import stage_discuss
from stage_discuss import Refused

EXPECTED = json.loads((CORPUS / "expected.json").read_text())


def inverted(groups):
    return {number: name for name, numbers in groups.items() for number in numbers}


@pytest.mark.parametrize(("name", "expected"), EXPECTED["discussions"].items())
def test_discussions(repo, name, expected):
    corpus(name)
    assert checked_json(discuss("lint", "--format", "json").stdout, "lint")["findings"]
    (found,) = checked_json(discuss("status", "--json").stdout, "status")["discussions"]
    assert {int(p["id"][1:]): p["standing"] for p in found["points"]} == inverted(
        expected["standings"]
    )
    assert found["next"] == expected["next"] | {"owes": [f"P{n}" for n in expected["next"]["owes"]]}


@pytest.mark.parametrize("name", ["nested-fence.txt", "table.txt"])
def test_replies(repo, name):
    path, expected = corpus("split"), EXPECTED["replies"][name]
    before = path.read_text()
    added = stage_discuss.add(None, (CORPUS / "replies" / name).read_text())
    assert stances(added.round) == inverted(expected["stances"])
    assert [point.number for point in added.round.points] == expected["new_points"]
    new = path.read_text().removeprefix(before)
    assert all(words in new for words in expected["keeps"])
    assert not any(words in new for words in expected["drops"])


def test_the_careless_reply_is_refused_and_then_mended_by_lines(repo):
    path = corpus("split")
    before = path.read_text()
    with pytest.raises(Refused) as refusal:
        stage_discuss.add(None, (CORPUS / "replies" / "careless.txt").read_text())
    for fault in ("P7, P11, P12, P13 unanswered", "P11, P13 is only in prose", "takes P12"):
        assert fault in refusal.value.prompt
    assert path.read_text() == before
    lines = "- P7, P11, P12, P13 agree: fine.\n- P14: Add a short architecture note."
    added = stage_discuss.add(None, lines)
    assert added.reading == "11 agree, 1 mixed, 1 refute, P14 new"
    assert "otherwise new helpers will drift back" in path.read_text()
    assert "Overall I think Critic has it about right." in path.read_text()


def test_the_examples_are_clean_and_show_each_status():
    folder = ROOT / ".discuss.example"
    assert stage_discuss.lint([folder], show_all=True).findings == []
    found = [stage_discuss.status(path)["discussions"][0] for path in folder.glob("*-2026-*.md")]
    assert sorted(each["status"] for each in found) == ["closed", "open", "settled"]

"""What is clear is accepted, nothing is demoted in silence, and what is wrong is refused."""

import pytest
from support import ANSWER, MARK, OPENING, discussion, put, refusal, text

from stage_discuss import add, handoff, status

RESPONSES = ANSWER[2:]
HEADING = "## Round 2 — Critic (web chat)"


@pytest.fixture(autouse=True)
def path():
    path = discussion(OPENING)
    handoff()
    return path


def new_points(items):
    add(None, f"{RESPONSES}\n\n{items}")
    return status()["discussions"][0]["points"][2:]


@pytest.mark.parametrize(
    ("item", "is_point"),
    [
        (f"P3: None (the default) disables it.{MARK}", True),
        ("P3: None (the default) disables it.", True),
        ("P3: `None`: that is what a miss returns.", True),
        ("P3: Nothing, not even a deploy, clears it.", True),
        ("P3: No points expire before an hour.", True),
        ("None. That is what a miss returns. — evidence: a.py:1", True),
        ("P3: None.", False),
        ("P3: **None** — P1 covers it.", False),
        ("P3: No new points this round; P1 covers it.", False),
        ("P3: None (see P1). — evidence: n/a", False),
    ],
)
def test_only_a_first_clause_that_says_none_raises_no_point(path, item, is_point):
    assert bool(new_points(f"### New points\n- {item}")) == is_point
    assert item.removeprefix("P3: ") in path.read_text()


@pytest.mark.parametrize("heading", ["### New points\n", ""])
@pytest.mark.parametrize(
    ("item", "replaces"),
    [
        ("Proposal: version it.", []),
        ("Replaces P2: version it.", ["P2"]),
        ("**Replaces P1, amends P2:** version it.", ["P1", "P2"]),
        ("Settlement candidate, replacing P1 and amending P2: version it.", ["P1", "P2"]),
    ],
)
def test_a_labelled_point_gets_the_next_id(heading, item, replaces):
    (point,) = new_points(f"{heading}- {item}")
    assert (point["id"], point["replaces"]) == ("P3", replaces)


def test_points_numbered_from_one_again_are_renumbered(path):
    items = "- P1: Warming is slow, unlike P2.\n- P2: Eviction is lazy, see P3.\n- P3: Flush it."
    assert [point["id"] for point in new_points(f"### New points\n{items}")] == ["P3", "P4", "P5"]
    assert (
        "- P3: Warming is slow, unlike P2.\n- P4: Eviction is lazy, see P3 (now P5)."
        in path.read_text()
    )


def test_an_echoed_point_is_no_new_one():
    assert "takes P1" in refusal(f"{RESPONSES}\n\n{OPENING[2:]}").details[0]


@pytest.mark.parametrize("title", ["# Payment retries", "Payment retries\nStatus: open"])
def test_another_discussions_title_is_refused(path, title):
    put(".discuss/pay-2026-03-02.md", text(OPENING).replace("# Cache", "# Payment retries"))
    with pytest.raises(Exception, match=r"another discussion, \.discuss/pay-2026") as caught:
        add(path, f"{title}\n\n{HEADING}\n{RESPONSES}")
    assert not caught.value.prompt
    assert add(path, f"# Cache\n\n{HEADING}\n{RESPONSES}").outcome == "added"


def test_cited_lines_are_marked_among_their_neighbours():
    put("a.py", "".join(f"x{number}\n" for number in range(1, 31)))
    add(None, f"{RESPONSES} See a.py:2, a.py:7 and a.py:29.")
    (prompt,) = handoff(inline=True).prompts
    assert list(prompt.includes) == ["a.py:1-10", "a.py:26-30"]
    assert "  1: x1\n> 2: x2\n  3: x3" in prompt.text
    assert "  6: x6\n> 7: x7\n  8: x8" in prompt.text


def test_an_invented_round_never_takes_the_place_of_the_writers_own_lines():
    reply = f"{RESPONSES}\n\n## Round 3 — Proposer (terminal)\n- P1, P2 agree: mine."
    assert refusal(reply, who="Critic").cause == "ambiguous"

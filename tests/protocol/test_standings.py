import pytest
from support import PEOPLE, A, B, C, text

from stage_discuss.protocol import turns
from stage_discuss.protocol.parse import parse


def trails(*rounds, **options):
    return parse(text(*rounds, **options)).trails


def rounds(story):
    """`B refute, A agree` answers A's P1. `B@1 hold` has seen only Round 1."""
    written = ["A:- P1: A claim."]
    for step in filter(None, story.split(", ")):
        who, _, phrase = step.partition(" ")
        seen = f"- Seen through: Round {who[2:]}\n\n" if "@" in who else ""
        body = f"### Responses\n- P1 {phrase}: why." if phrase else "### Questions\n- Why?"
        written.append(f"{who[0]}:{seen}{body}")
    return written


@pytest.mark.parametrize(
    ("story", "people", "standing"),
    [
        ("", "A", "waiting"),
        ("B agree", "AB", "agreed"),
        ("B agree", "ABC", "waiting"),
        ("B agree, C refute", "ABC", "disputed"),
        ("B hold", "AB", "held"),
        ("B partly agree", "AB", "held"),
        ("B refute, A agree", "AB", "conceded"),
        ("B refute, A refute", "AB", "disputed"),
        ("B refute, A withdraw, B agree", "AB", "conceded"),
        ("B refute, A concede, A maintain", "AB", "disputed"),
        ("B refute, A agree, A refute", "AB", "conceded"),
        ("B refute, A@1 agree", "AB", "disputed"),
        ("B refute, B agree, A agree", "AB", "agreed"),
        ("B hold, A agree", "AB", "held"),
        ("B partly agree, A agree with Round 2's refutation", "AB", "conceded"),
        ("B agree, A hold", "AB", "held"),
        ("B agree, A refute", "AB", "held"),
        ("B agree, A hold, B agree", "AB", "agreed"),
        ("B refute, B agree, A refute", "AB", "agreed"),
        ("B refute, U agree", "AB", "upheld"),
        ("B agree, U refute", "AB", "rejected"),
        ("B refute, A withdraw, U agree", "AB", "upheld"),
        ("B agree, U refute, U hold", "AB", "agreed"),
    ],
)
def test_standing(story, people, standing):
    assert trails(*rounds(story), people=people)[1].standing == standing


@pytest.mark.parametrize(
    ("story", "standing"), [("B agree", "agreed"), ("B agree, C refute", "disputed")]
)
def test_a_challenge_stays_when_its_maker_leaves(story, standing):
    assert trails(*rounds(story), people="ABC", extra=f"- Left: {C}\n")[1].standing == standing


@pytest.mark.parametrize(
    ("story", "stalled"),
    [
        ("B refute, A maintain", False),
        ("B refute, A maintain, B refute", True),
        ("B refute, A maintain, B hold", False),
        ("B refute, B refute", False),
    ],
)
def test_stalled(story, stalled):
    assert trails(*rounds(story))[1].is_stalled is stalled


def turn(written):
    whole = parse(written)
    found = turns.next_turn(whole)
    return found and (found.round, found.who and str(found.who), found.owes)


@pytest.mark.parametrize(
    ("story", "people", "expected"),
    [
        ("", "A", (2, None, [1])),
        ("", "ACB", (2, C, [1])),
        ("B agree", "AB", None),
        ("B agree", "ABC", (3, C, [1])),
        ("B refute", "ABC", (3, C, [1])),
        ("B refute, C agree", "ABC", (4, A, [1])),
        ("B refute, A maintain", "AB", (4, B, [1])),
        ("B refute, A withdraw", "AB", None),
        ("B refute, C@1 hold, A maintain, B refute", "ABC", (6, C, [1])),
    ],
)
def test_whose_turn(story, people, expected):
    assert turn(text(*rounds(story), people=people)) == expected


def test_before_any_model_has_spoken():
    assert turn(text(people="BA")) == (1, B, [])
    assert turn(text("U:Mind the cost.", people="BA")) == (2, B, [])
    assert turn(text(people="")) == (1, None, [])


@pytest.mark.parametrize(
    ("story", "extra", "expected"),
    [
        ("B", "", [("B", 2)]),
        ("B, A, B", "", [("B", 4)]),
        ("B, A, B hold", "", []),
        ("B, U agree", "", []),
        ("B", f"- Left: {B}\n", []),
        ("B refute, A", "", [("A", 3)]),
        ("B refute, A@1", "", []),
        ("B agree, C agree, A", "", []),
        ("B agree, C hold, B", "", [("B", 4)]),
        ("B refute, B agree, A, C hold", "", []),
    ],
)
def test_gaps(story, extra, expected):
    whole = parse(text(*rounds(story), extra=extra))
    found = [(str(r.signer), r.number) for r, _ in turns.find_gaps(whole)]
    assert found == [(PEOPLE[key], number) for key, number in expected]

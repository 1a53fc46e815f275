import pytest
from support import ANSWER, OPENING, corpus, text

from stage_discuss.protocol.model import summary
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.questions import questions_to_user
from stage_discuss.protocol.succession import read_label, succession_of
from stage_discuss.protocol.to_decide import left_to_decide, proposed_decision


def listed(*rounds, **options):
    return [
        item.trail.point.id for item in left_to_decide(parse(text(*rounds, **options))).all_points
    ]


def questions(*rounds):
    return [(each.text, bool(each.answer)) for each in questions_to_user(parse(text(*rounds)))]


@pytest.mark.parametrize(
    ("start", "kind", "replaces"),
    [
        ("The key has no version.", "finding", ()),
        ("Proposal: add one.", "proposal", ()),
        ("**Proposal:** add one.", "proposal", ()),
        ("Proposals like this fail.", "finding", ()),
        ("Settlement candidate: add one.", "settlement", ()),
        ("Settlement candidate P4 is too wide.", "finding", ()),
        ("Replaces P3: add one.", "finding", (3,)),
        ("Amends P3 and P4: add one.", "finding", (3, 4)),
        ("Proposal, replacing P3: add one.", "proposal", (3,)),
        ("Replaces P3: Proposal: add one.", "proposal", (3,)),
        ("Settlement candidate, amending P11, with P12's limit: go.", "settlement", (11,)),
        ("Replacing P3 would cost more.", "finding", ()),
        ("Proposal: replacing P3 would cost more.", "proposal", ()),
        ("Amends P4a: only that part.", "finding", ()),
    ],
)
def test_labels(start, kind, replaces):
    assert read_label(start) == (kind, replaces)


def test_the_corpus_leads_with_its_decision(repo):
    discussion = parse(corpus("load").read_text())
    points = left_to_decide(discussion).all_points
    assert [item.trail.point.id for item in points] == ["P14", "P4", "P12", "P13"]
    assert [old.point.id for old in points[0].replaced] == ["P11"]
    assert discussion.trails[11].is_open


def test_a_successor_speaks_for_its_point_only_while_it_lives():
    amended = "A:- P2 hold: see P3.\n- P3: Replaces P2: expire after 5 s."
    assert listed(OPENING, ANSWER, amended) == ["P3"]
    assert listed(OPENING, ANSWER, amended, "U:- P3 refute: no.") == ["P2"]


def test_a_chain_of_successors_ends_at_the_newest():
    rounds = [OPENING, ANSWER, "A:- P3: Replaces P2: 5 s.\n- P4: Replaces P3: 1 s."]
    succession = succession_of(parse(text(*rounds)))
    assert succession.replaced_by == {2: 3, 3: 4}
    assert listed(*rounds) == ["P4"]


def test_a_point_replaces_neither_itself_nor_a_later_or_missing_one():
    assert listed("A:- P1: Replaces P1, P2 and P9: x.\n- P2: y.") == ["P1", "P2"]


def test_the_newest_living_candidate_leads_even_when_agreed():
    opening = "A:- P1: Open.\n- P2: Settlement candidate: old.\n- P3: Settlement candidate: new."
    assert listed(opening, "B:- P1, P2 refute: no.\n- P3 agree: yes.") == ["P3", "P1", "P2"]
    assert listed(opening, "U:- P3 refute: no.") == ["P2", "P1"]


def test_the_proposed_decision_keeps_its_steps():
    point = "A:- P1: Settlement candidate: do both.\n  1. Version it.\n  2. Flush it."
    assert proposed_decision(parse(text(point))) == "do both.\n1. Version it.\n2. Flush it."


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("### Questions for the user\n- How often?\n- Why?", ["How often?", "Why?"]),
        ("### Questions for the other side\n- For the user: how often?\n- Why?", ["how often?"]),
        ("### Questions\n- **User:** how often?", ["how often?"]),
        ("### Questions for the user\n- None.", []),
        ("### Questions for the user\n- <your question>", []),
        ("```\n- User: how often?\n```", []),
        ("- The user: an admin.", []),
    ],
)
def test_questions_to_the_user(written, expected):
    assert questions(f"{OPENING}\n\n{written}") == [(each, False) for each in expected]


def test_only_a_later_message_answers():
    asking = f"{OPENING}\n\n### Questions for the user\n- How often?"
    assert questions("U:Hello.", asking) == [("How often?", False)]
    assert questions(asking, "U:Daily.") == [("How often?", True)]


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("It is stale. So flush it.", "It is stale. So flush it."),
        ("The cache is stale. So flush it.", "The cache is stale."),
        ("The cache is stale — evidence: a.py:1", "The cache is stale"),
        ("Do these things: 1. Version it. 2. Flush.", "Do these things: 1. Version it."),
        ("Do these:\n1. Version it.\n2. Flush.", "Do these:\n1. Version it.\n2. Flush."),
        ("Use a store, e.g. Redis, for it. More.", "Use a store, e.g. Redis, for it."),
    ],
)
def test_a_summary_says_something(claim, expected):
    assert summary(claim) == expected

"""The end line, and the text around a round."""

import pytest
from support import (
    ANSWER,
    END,
    MARK,
    OPENING,
    Terminal,
    discuss,
    discussion,
    put,
    refusal,
    round_text,
    text,
)

from stage_discuss import add, handoff, status

HEADING = "## Round 2 — Critic (web chat) — 2026-03-02"
BODY = ANSWER[2:]
ROUND = f"{HEADING}\n\n{BODY}"


@pytest.fixture(autouse=True)
def path():
    path = discussion(OPENING)
    handoff(inline=True)
    return path


def body_of(added):
    return added.state.discussion.body(added.round)


@pytest.mark.parametrize(
    "reply",
    [
        f"{ROUND}\nEND OF ROUND 2",
        f"{ROUND}\n\n---\n\n**End of Round 7.**\n",
        f"{ROUND}\n\n### _end of round_ [cite: 3]",
        f"{ROUND}\n\n— END\u00a0OF ROUND II —\n\n[1]: ".removesuffix("[1]: "),
        f"```markdown\n{ROUND}\n```",
        f"```markdown\n{ROUND}\n\nEND OF ROUND 2\n```",
        f"```markdown\n{ROUND}\n```\nEND OF ROUND 2",
        f"```markdown\n{ROUND}\n\nEND OF ROUND 2",
    ],
    ids=range(8),
)
def test_a_whole_reply(path, reply):
    add(None, reply)
    assert path.read_text() == text(OPENING, ANSWER)


@pytest.mark.parametrize(
    "ending",
    ["", "\n\n```\nEND OF ROUND 2\n```", " See the\n  end of round 1.", "\n> END OF ROUND"],
)
def test_a_reply_without_the_line_may_be_cut_off(path, ending):
    refused = refusal(ROUND + ending)
    assert refused.cause == "cut-off"
    assert refused.prompt.endswith("\nEND OF ROUND 2")
    assert body_of(add(None, "END OF ROUND 2")) == BODY + ending


def test_force_accepts_it():
    assert "again with --force" in discuss("add", stdin=ROUND, code=1).stderr
    assert body_of(add(None, ROUND, force=True)) == BODY


@pytest.mark.parametrize(("key", "code"), [("y", 0), ("n", 1)])
def test_a_terminal_shows_the_last_line_and_asks(path, key, code):
    terminal = Terminal("add", "--from", put("reply.txt", ROUND))
    assert "- P2 refute: billing reads it." in terminal.expect("Is it whole?")
    terminal.send(key)
    assert terminal.finish() == code
    assert ("billing" in path.read_text()) is (key == "y")


def test_a_prompt_that_does_not_ask_for_the_line():
    put(".discuss.d/prompts/inline.md", "Answer: {{ discussion }}")
    handoff(inline=True)
    assert body_of(add(None, ROUND)) == BODY


@pytest.mark.parametrize("heading", ["", "### New points\n", f"{HEADING}\n### New points\n"])
def test_the_rest_of_a_cut_reply_joins_it(heading):
    start = f"\n\n### New points\n- P3: Keep me.{MARK}\n"
    rest = f"- P4: Warming takes an hour on the old machines.{MARK}"
    refusal(f"I could not run it.\n\n{ROUND}{start}- P4: War")
    added = add(None, f"{heading}{rest}{END}")
    assert body_of(added) == f"{BODY}{start}{rest}\n\n### Postscript\n> I could not run it."


def test_the_rest_of_an_opening_never_takes_its_place(path):
    add(None, ROUND + END)
    handoff(to=["Tester (editor)"], blind=True)
    refusal(f"### Points\n- P1: One.{MARK}\n- P2: Tw")
    refusal(f"### Points\n- P2: Two.{MARK}\n- P3: Three.{MARK}")
    added = add(None, f"### Questions for the user\n- Why?{END}")
    assert [point.claim for point in added.round.points] == ["One.", "Two.", "Three."]


AROUND = [
    "Customers may already have been overcharged.",
    "- P9: Not a point. — evidence: unverified — presumed",
    "P1 refute: on reflection.",
    "For the user: was that helpful?",
    "The call:\n\n```python\nget(1)\n```",
    "<!-- and <script> never close",
]


@pytest.mark.parametrize("words", AROUND)
@pytest.mark.parametrize("form", ["{}\n\nEND OF ROUND 2\n\n{}", "```markdown\n{}\n```\n\n{}"])
@pytest.mark.parametrize("heading", [HEADING, ""])
def test_what_surrounds_a_round_is_kept_shown_and_not_read(path, form, words, heading):
    round_ = f"{heading}\n{BODY}\n\n### Questions for the user\n- Why?"
    added = add(None, "A first reading only.\n\n" + form.format(round_, words))
    quote = "\n".join(
        f"> {line}".rstrip() for line in f"A first reading only.\n\n{words}".split("\n")
    )
    assert path.read_text().endswith(f"- Why?\n\n### Postscript\n{quote}\n")
    assert quote in added.remarks[-1]
    assert added.reading == "1 agree, 1 refute"
    assert [each["text"] for each in status()["discussions"][0]["questions"]] == ["Why?"]


def test_words_beside_an_echo_or_an_invented_round_are_kept():
    invented = round_text(3, "A:- P2 withdraw: fine.")
    reply = f"{text(OPENING)}\nI saw no code.\n\n{ROUND}{END}\n{invented}\nCheck the invoices."
    kept = "> I saw no code.\n>\n> Check the invoices."
    assert body_of(add(None, reply)) == f"{BODY}\n\n### Postscript\n{kept}"


def test_an_echo_of_the_prompt_is_not_kept():
    prompt = handoff(inline=True).prompts[0].text
    added = add(None, f"New chat\n{prompt}\n{ROUND}{END}")
    assert body_of(added) == f"{BODY}\n\n### Postscript\n> New chat"


@pytest.mark.parametrize(
    "below",
    [
        "\n- Evidence: a.py:1",
        "\n\n**Evidence:** a.py:1",
        "\n\n```\ncode\n```\n\n— evidence: a.py:1",
    ],
)
def test_a_line_of_evidence_belongs_to_its_point(below):
    (point,) = add(None, f"{ROUND}\n\n### New points\n- P3: A claim.{below}{END}").round.points
    assert point.text.endswith("a.py:1")


@pytest.mark.parametrize("closing", ["In all, the evidence: it is thin.", "Proposal: let us wait."])
def test_a_closing_paragraph_is_no_point(closing):
    added = add(None, f"{ROUND}\n\n### New points\n- P3: A claim.{MARK}\n\n{closing}{END}")
    assert [point.id for point in added.round.points] == ["P3"]
    assert added.round.text.endswith(closing)


def test_renumbering_replaces_only_the_ids_that_are_read():
    handoff(to=["Critic", "Tester (editor)"])
    add(None, f"- P1, P2 hold: why?\n- P3: Theirs.{MARK}", who="Tester (editor)")
    points = "- P3: Rent AWS P3 instances.\n- P4: Proposal, replacing P2 and amending P3: see P3."
    added = add(None, f"{BODY} So P3–P4.\n\n### New points\n{points}{END}", who="Critic")
    assert added.round.text.endswith(
        "So P3–P4 (now P4–P5).\n\n### New points\n- P4: Rent AWS P3 (now P4) instances.\n"
        "- P5: Proposal, replacing P2 and amending P4: see P3 (now P4)."
    )


@pytest.mark.parametrize(
    ("rest", "joined"),
    [
        ("only if billing stops.", True),
        ("Here is the rest:\n\n…only if billing stops.\n\n### New points\n- P3: More.", True),
        ("only if billing stops.\n\n- P2 hold: not yet.", False),
    ],
)
def test_the_rest_of_a_cut_off_sentence_joins_it(repo, rest, joined):
    discussion(OPENING)
    handoff(inline=True)
    refusal("### Responses\n- P1 agree: yes.\n- P2 agree: an expiry is enough")
    text = add(None, rest + END).round.text
    assert ("an expiry is enough only if billing stops." in text) == joined
    assert text.count("only if billing") == 1

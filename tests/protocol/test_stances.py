import pytest
from support import OPENING, stances, text

from stage_discuss.protocol.parse import parse

FOUR = OPENING + "\n- P3: Third.\n- P4: Fourth."


def second(body, heading="### Responses\n"):
    return parse(text(FOUR, f"B:{heading}{body}")).rounds[1]


@pytest.mark.parametrize(
    ("phrase", "stance"),
    [
        ("agree", "agree"),
        ("Agreed", "agree"),
        ("agree (changed my mind)", "agree"),
        ("I fully agree", "agree"),
        ("✅ agree", "agree"),
        ("agree, and I cannot refute it", "agree"),
        ("concede", "agree"),
        ("refute", "refute"),
        ("DISAGREE", "refute"),
        ("refute as a package", "refute"),
        ("hold", "hold"),
        ("partly agree", "mixed"),
        ("mostly agree", "mixed"),
        ("agree in principle", "mixed"),
        ("agree, but only for reads", "mixed"),
        ("agree if the test passes", "mixed"),
        ("agree on cost, partly on scope", "mixed"),
        ("agree on the facts; refute the fix", "mixed"),
        ("agree on cost, don't agree on scope", "mixed"),
        ("agree with steps 1–2, refute step 3", "mixed"),
        ("agree with src/a.py:3 and refute the rest", "mixed"),
        ("agree with Round 2's refutation", "mixed"),
        ("agree/refute", "mixed"),
        ("d\u0131sagree", None),
        ("W\u0130THDRAW", None),
        ("withdraw", None),
        ("maintain", None),
        ("noted", None),
        ("cannot agree", None),
        ("don’t agree", None),
        ("I do not agree", None),
        ("~~agree~~", None),
        ("the docs agree", None),
    ],
)
def test_the_phrase_alone_decides(phrase, stance):
    assert stances(second(f"- P1 {phrase}: I mostly agree, or refute, or hold.")) == {1: stance}


@pytest.mark.parametrize(
    "written",
    [
        "- **P1 agree:** ok",
        "- **P1 agree**: ok",
        "- **P1** — **Agree.** ok",
        "- `P1` `agree`: ok",
        "- `P1 agree:` ok",
        "- _P1 agree_: ok",
        "- P1: Agree. ok",
        "- p1 AGREE：ok",
        "- P1 – agree – ok",
        "- [P1]: agree: ok",
        "- P1a agree: ok",
        "- P1 (the key): agree: ok",
        "* P1\u00a0agree: ok",
        "1. P1 agree: ok",
        "• P1 agree: ok",
        "P1 agree: ok",
        "P1 agree, ok",
        "**P1 — Agree**\nOk".replace("Ok", "\nok"),
        "#### P1\nAgree. ok",
        "### P1\n\nAgree. ok",
        "#### P1 agree\nok",
        "#### P1\n**Stance:** agree\n\nok",
        "| Point | Stance | Reason |\n|---|---|---|\n| P1 | **Agree** | ok |",
        "Point | Stance | Reason\n---|---|---\nP1 | agree | ok",
    ],
)
@pytest.mark.parametrize(
    "heading", ["### Responses\n", "### 💬 RESPONSES:\n", "**Responses**\n", ""]
)
def test_every_spelling_reads_as_the_clean_form(written, heading):
    (response,) = second(written, heading).responses
    assert (response.point, response.stance, response.reason) == (1, "agree", "ok")
    assert response.fault is None


@pytest.mark.parametrize(
    ("ids", "numbers"),
    [
        ("P1, P3", [1, 3]),
        ("P1 and P3", [1, 3]),
        ("P1, P2, and P4", [1, 2, 4]),
        ("**P1**/**P2**", [1, 2]),
        ("P1–P4", [1, 2, 3, 4]),
        ("P2-4", [2, 3, 4]),
        ("P1 to P2, P4", [1, 2, 4]),
    ],
)
def test_several_ids(ids, numbers):
    assert stances(second(f"- {ids} hold: why")) == dict.fromkeys(numbers, "hold")


@pytest.mark.parametrize(
    ("body", "stance"),
    [
        ("- P1a agree: x\n- P1b refute: y", "mixed"),
        ("- P1a agree: x\n- P1b agree: y", "agree"),
        ("- P1:\n  - (a) agree: x\n  - (b) refute: y", "mixed"),
        ("- P1 agree: x\n  - P1b refute: y", "mixed"),
        ("- P1 agree: x\n- P1 refute: y", None),
        ("- P1: agree? No.", None),
    ],
)
def test_parts_and_contradictions(body, stance):
    assert stances(second(body)) == {1: stance}


@pytest.mark.parametrize(
    "noise",
    [
        "\n```\n- P2 refute: code\n```",
        "\n> - P2 refute: quoted",
        "\n    P2 refute: nested",
        "  P2 refute: wrapped",
        "\n<!--\n- P2 refute: comment\n-->",
        "\nAlso agree with P2.",
        "\nP2's wording is odd, and I agree.",
        "\n### Questions for the other side\n- P2, P3: agree or not?",
        "\n### Answers to Round 1\n- P2 refute: an answer\n- P9: no point",
        "\n### Evidence\n- P2 refute: a log line",
    ],
)
def test_what_is_not_structure(noise):
    round_ = second(f"- P1 agree: as with\n{noise}")
    assert (stances(round_), round_.points) == ({1: "agree"}, ())


def test_bare_lines_are_told_from_wrapped_ones():
    body = (
        "P1 agree: ok\nP2 refute: the limits of P1 and\nP3 hold only for small inputs.\nP4 "
        "hold. Why?"
    )
    assert stances(second(body)) == {1: "agree", 2: "refute", 4: "hold"}


def test_a_stance_column_is_found_by_its_header():
    table = (
        "| # | Claim | Verdict | Why |\n|-|-|-|-|\n| P1 | Hold the lock | Refute | `a|b` \\| c |"
    )
    (response,) = second(table).responses
    assert (response.stance, response.reason) == ("refute", "Hold the lock — `a|b` | c")


def test_a_titled_sub_heading_is_a_response_only_with_a_verb():
    round_ = second("### P1 — the log\nIt is long.\n\n### P2 — expiry\n**Refute.** No.", heading="")
    assert stances(round_) == {2: "refute"}


@pytest.mark.parametrize("nothing", ["None.", "_(none)_", "No new points from me."])
def test_saying_that_there_is_no_point_is_none(nothing):
    assert second(f"- {nothing}", "### New points\n").entries == ()


def test_a_free_id_without_a_verb_is_a_point_even_without_a_heading():
    round_ = second("- P1 agree: ok\n- P5: Both readers agree on the key.", heading="")
    assert [(p.id, p.text) for p in round_.points] == [("P5", "Both readers agree on the key.")]


def test_a_point_runs_to_the_end_of_its_item():
    item = "- **P5: Bold.** More\n  wrapped\n\n  ```sh\n  ls\n  ```\n  - nested\n- P6: Next."
    first, _ = second(item, "### New points\n").points
    assert first.text == "**Bold.** More\nwrapped\n\n```sh\nls\n```\n- nested"

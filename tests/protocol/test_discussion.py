import datetime

import pytest
from support import ANSWER, OPENING, A, B, stances, text

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import apply_edits
from stage_discuss.protocol import edits, filenames
from stage_discuss.protocol.citations import find_citations
from stage_discuss.protocol.headings import read_round_title
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.participants import (
    choose_participant,
    near_duplicate,
    read_participant,
    read_participants,
)

HEADING = f"## Round 2 — {B} — 2026-03-02"


@pytest.mark.parametrize(
    "heading",
    [
        "## round 2 - critic(Web Chat) - 2026-03-02",
        "## 🔁 **Round 2** – Critic (web chat) – 2026‑03‑02",
        "##\u00a0Round\u202f2 — Critic (web\u00a0chat) — 2026-03-02 ##",
        "\x1b[1m## Round 2 — Critic (web chat) — 2026-03-02\x1b[0m",
        "##Round 2：Critic（web chat）— 2026/03/02",
        "### Round 2: Critic (web chat), March 2, 2026",
        "# Round 2 | Critic (web chat) | 2 March 2026",
        "## Round 2 — 2026-03-02 — Critic (web chat)",
        "## Round 2 — Critic (web chat) (2026-03-02)",
        "**Round 2 — Critic (web chat) — 2026-03-02**",
        "Round 2 — Critic (web chat) — 2026-03-02\n---",
    ],
)
def test_heading_spellings(heading):
    last = parse(text(OPENING, ANSWER).replace(HEADING, heading)).rounds[-1]
    assert (last.number, str(last.signer), last.date) == (2, B, datetime.date(2026, 3, 2))
    assert stances(last) == {1: "agree", 2: "refute"}


@pytest.mark.parametrize("date", ["01/02/2026", "2026-02-30", "YYYY-MM-DD", "today"])
def test_a_date_needs_one_real_meaning(date):
    heading = read_round_title(f"Round 2 — {B} — {date}")
    assert (heading.date, heading.date_text, str(heading.who)) == (None, date, B)


def test_a_date_in_a_name_is_no_date():
    heading = read_round_title("Round 2 — model-2024-08-06 (big) (api) — 2026-03-02")
    assert (heading.who.name, heading.who.host) == ("model-2024-08-06 (big)", "api")


@pytest.mark.parametrize(
    "title", ["### Round 1's questions", "### Round 1 — recap", "## Round 1 summary"]
)
def test_a_mention_of_a_round_is_no_round(title):
    assert len(parse(text(OPENING, f"{ANSWER}\n\n{title}\ntext")).rounds) == 2


@pytest.mark.parametrize(
    "head",
    [
        f"# Cache\n* **Status:** Open\n* **Participants**: {A}, {B}\n* `Settle criterion`： user\n",
        f"Cache\n=====\n\nStatus: open\nParticipants: {A} and {B}\nSettle criterion: user\n",
        f"# Cache\n\nIntro.\n\n- status: open\n- participants:\n  - {A}\n  - {B}\n- settle "
        f"criteria: x\n",
        f"---\ntitle: Cache\nstatus: open\nparticipants: [{A}, {B}]\nsettle_criterion: no\n---\n",
    ],
)
def test_header_spellings(head):
    header = parse(head).header
    assert (header.title, header.status) == ("Cache", "open")
    assert list(map(str, header.participants)) == [A, B]
    assert header.get("settle criterion")


def test_a_list_splits_outside_parentheses():
    assert [who.host for who in read_participants("가 (웹, 채팅), B (x (y))")] == [
        "웹, 채팅",
        "x (y)",
    ]


def test_an_alias_makes_one_participant():
    written = text(OPENING, ANSWER, extra=f"- Alias: Critic 2 (chat) = {B}\n")
    whole = parse(written.replace(HEADING, "## Round 2 — Critic 2 (chat) — 2026-03-02"))
    assert list(map(str, whole.participants)) == [A, B]
    assert str(whole.rounds[1].signer) == B


@pytest.mark.parametrize(
    ("one", "other", "near"),
    [
        ("Critic (webchat)", B, True),
        ("Critic 2.5 (web chat)", B, True),
        ("Crittic (web chat)", B, True),
        ("Critic (editor)", B, False),
        ("Model A (chat)", "Model B (chat)", False),
    ],
)
def test_near_duplicates(one, other, near):
    assert bool(near_duplicate(read_participant(one), [read_participant(other)])) is near


@pytest.mark.parametrize(
    "name", ["x\n- Status: settled (a)", "a, b (c)", "nohost", "(x)", "a\x1b[0m (b)"]
)
def test_a_name_cannot_forge_or_be_half(name):
    with pytest.raises(DiscussError):
        choose_participant(name)


def test_only_real_line_ends_count():
    whole = parse(text("A:- P1: a\x0cb\u2028c\n- P2: d").replace("\n", "\r"))
    assert [point.line for point in whole.points.values()] == [8, 9]


def test_deep_lists_hide_nothing():
    deep = "".join(f"\n{'  ' * n}- x" for n in range(1, 50))
    assert len(parse(text(OPENING + deep, ANSWER)).rounds) == 2


@pytest.mark.parametrize(
    ("written", "limit"),
    [
        ("- " * 51 + "x", "50 levels of nesting"),
        ("## Round 1\n" * 2001, "2,000 rounds"),
        ("## Round 1\n" + "".join(f"- P{n}: x\n" for n in range(20_001)), "20,000 points"),
        ("## Round 1\n- P1" + ", P1" * 20_000, "20,000 points"),
        ("\n" * 400_001, "400,000 lines"),
    ],
    ids=["nesting", "rounds", "points", "ids", "lines"],
)
@pytest.mark.long
def test_a_limit_is_named(written, limit):
    with pytest.raises(DiscussError, match=limit):
        parse(written)


def test_slugs_are_readable_and_safe():
    topics = ["캐시 전략", "設計方針", "Größe ändern", "???", "../../x", "a\nb", "é" * 200]
    slugs = ["캐시-전략", "設計方針", "größe-ändern", "discussion", "x", "a-b", "é" * 60]
    assert list(map(filenames.slug, topics)) == slugs


def test_citations():
    line = "`__init__.py:75,97`, util.py:24-27; at 12:30, https://x.org/a.py:3 and 10.0.0.1:80"
    assert list(map(str, find_citations(line))) == [
        "__init__.py:75",
        "__init__.py:97",
        "util.py:24-27",
    ]


def test_a_round_can_follow_a_lone_carriage_return():
    whole = parse(text(OPENING) + "\n</details>\r")
    longer = apply_edits(whole.text, [edits.append_round(whole, f"{HEADING}\n\n- P1 agree: x")])
    assert len(parse(longer).rounds) == 2

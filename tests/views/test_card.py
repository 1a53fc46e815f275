"""The page's first card says what to decide, and little else."""

import pytest
from playwright.sync_api import expect
from support import ANSWER, MARK, OPENING, corpus, discussion

from stage_discuss import note

CANDIDATE = f"A:- P2 maintain: it is rare.\n- P3: Settlement candidate: version the keys.{MARK}"


@pytest.mark.parametrize("name", ["load", "split"])
def test_the_first_open_point_starts_within_two_screens(view, name):
    corpus(name)
    page = view(viewport={"width": 1280, "height": 800})
    first = page.locator(".awaits .items > [data-points]:not(:has(.candidate))").first
    assert first.bounding_box()["y"] < 1600
    expect(page.locator(".awaits pre:visible")).to_have_count(0)
    page.get_by_role("link", name="To the map").click()
    expect(page.locator("#map h2")).to_be_in_viewport()


def test_the_order_of_the_card(view):
    questions = "\n\n### Questions\n- For the user: how often?\n- Who reads it?"
    discussion(OPENING, ANSWER, f"{CANDIDATE}\n\n### Notes\nUnseen.{questions}")
    text = view().locator(".awaits").inner_text()
    parts = ["version the keys", "how often?", "billing reads it", "Who reads it?", "Notes"]
    assert [text.count(part) for part in parts] == [1] * 5
    assert sorted(parts, key=text.index) == parts and "Unseen" not in text


def test_what_may_be_a_question_stays_until_the_user_writes(view):
    asking = f"{OPENING}\n\n### Questions for the user\n- How often?\n\n### Fragen an dich\nWann?"
    discussion(asking, ANSWER, "A:- P2 maintain: it is rare.")
    note(None, agree=["P1"])
    text = view().locator(".awaits").inner_text()
    assert "How often?" in text and "Fragen an dich" in text
    note(None, "Daily.")
    text = view().locator(".awaits").inner_text()
    assert "How often?" not in text and "Fragen an dich" not in text


def test_paragraphs_reflow_and_code_keeps_its_lines(view):
    discussion(OPENING, "B:- P1, P2 refute: it is\n  wrong.\n  ```\n  one\n  two\n  ```")
    said = view().locator(".awaits .columns .latest").first
    assert said.locator("p").inner_text() == "it is wrong."
    said.get_by_text("Code, 2 lines").click()
    assert said.locator("pre").inner_text().split("\n")[:2] == ["one", "two"]


@pytest.mark.parametrize(
    "claim",
    ["Use [the guide](https://example.com/a) or <https://example.com/b>.", "Do:\n- a\n- b"],
)
def test_a_claim_is_quoted_as_written(view, claim):
    discussion("A:- P1: " + claim.replace("\n", "\n  "))
    page = view()
    assert page.locator(".awaits h3").inner_text().endswith(claim)
    assert page.locator(".claim").inner_text() == claim


def test_a_claim_that_is_cut_says_so(view):
    discussion(f"A:- P1: {'very ' * 300}long.")
    assert view().locator(".awaits h3").inner_text().endswith("…")


def test_the_index_names_the_proposed_decision_and_anchors_survive_a_rebuild(view):
    discussion(OPENING, ANSWER, CANDIDATE)
    discussion(OPENING, name=".discuss/가 나-2026-03-01.md")
    page = view()
    expect(page.locator("#index .candidate")).to_have_text("version the keys.")
    links = page.locator("#index .card > a").evaluate_all("all => all.map(link => link.href)")
    discussion(OPENING, name=".discuss/another-2026-03-03.md")
    page = view()
    for link, rounds in zip(sorted(links), (1, 3), strict=True):
        page.goto(link)
        expect(page.locator(".round:visible")).to_have_count(rounds)

"""Moving around in the page as a reader would: at both widths, by mouse and by keyboard."""

import pytest
from playwright.sync_api import expect
from support import ANSWER, MARK, OPENING, corpus, discussion

from stage_discuss import close, promote

FILLER = "請求書はキャッシュを通して価格を読みます。" * 12
DECIDING = "だから期限だけでは足りません。"
JAPANESE = (
    f"A:### Points\n- P1: キーは `a   b` の形です。{MARK}\n- P2: 短い期限で十分です。{MARK}",
    "B:### Responses\n- P1 hold: 確認します。\n"
    f"- P2 refute: {FILLER}{DECIDING}{FILLER * 2}最後の文。"
    "\n\n### ユーザーへのお願い\nデプロイの頻度を教えてください。",
)


class Reader:
    def __init__(self, view, width, has_mouse):
        self.view, self.width, self.has_mouse = view, width, has_mouse

    def open(self, *arguments, **options):
        return self.view(*arguments, viewport={"width": self.width, "height": 700}, **options)

    def use(self, control):
        control.click() if self.has_mouse else control.press("Enter")

    def choose(self, select, label):
        if self.has_mouse:
            select.select_option(label=label)
        else:
            select.press_sequentially(label.split()[0])


@pytest.fixture(
    params=[
        pytest.param("1200-mouse", marks=pytest.mark.long),
        pytest.param("1200-keys", marks=pytest.mark.long),
        pytest.param("360-mouse", marks=pytest.mark.long),
        "360-keys",
    ]
)
def reader(view, request):
    width, _, device = request.param.partition("-")
    return Reader(view, int(width), device == "mouse")


def test_back_returns_to_the_place_that_was_left(reader):
    corpus("load")
    page = reader.open()
    reader.use(page.locator("#row-P8"))
    link = page.locator("#P8").get_by_role("link", name="Round 3")
    link.scroll_into_view_if_needed()
    link.focus()
    top = link.bounding_box()["y"]
    reader.use(link)
    expect(page.locator("#R3 h3")).to_be_in_viewport()
    page.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)
    page.go_back()
    expect(page.locator("#row-P8")).to_be_in_viewport()


def test_a_link_to_the_open_point_brings_it_into_view(reader):
    corpus("load")
    page = reader.open()
    reader.use(page.locator("#row-P4"))
    link = page.locator("#R3").get_by_role("link", name="P4", exact=True).last
    link.scroll_into_view_if_needed()
    expect(page.locator("#P4 h3")).not_to_be_in_viewport()
    reader.use(link)
    expect(page.locator("#P4 h3")).to_be_in_viewport()
    page.go_back()
    expect(link).to_be_in_viewport()


def test_a_filter_holds_for_every_list_and_one_control_clears_it(reader):
    discussion(*JAPANESE)
    page = reader.open()
    lists = page.locator("[data-points]:visible")
    reader.choose(page.get_by_label("Standing"), "held")
    expect(page.locator("output")).to_have_text("1 of 2 points")
    assert page.locator(".map tbody tr:visible th b").all_inner_texts() == ["P1"]
    assert lists.evaluate_all("all => all.map(each => each.dataset.points)") == ["1"] * 3
    reader.choose(page.get_by_label("Participant"), "Critic (web chat)")
    expect(lists).to_have_count(2)
    reader.use(page.get_by_role("button", name="Show all"))
    expect(lists).to_have_count(6)
    expect(page.locator("output")).to_be_empty()


def test_each_sides_words_are_whole_sentences_and_the_rest_is_a_click_away(reader):
    discussion(*JAPANESE)
    top = reader.open().locator(".awaits")
    assert DECIDING in top.inner_text()
    assert "最後の文" not in top.inner_text()
    assert top.locator(".opening").inner_text().strip().endswith("。")
    reader.use(top.get_by_text("Read it all"))
    assert "最後の文" in top.inner_text()
    assert top.inner_text().count(DECIDING) == 1


def test_code_keeps_its_spaces(reader):
    discussion(*JAPANESE)
    page = reader.open()
    reader.use(page.locator("#row-P1"))
    assert page.locator("code:visible").all_inner_texts() == ["a   b"] * 4


@pytest.mark.parametrize("scripts", [True, False])
def test_the_map_opens_at_its_newest_round(reader, scripts):
    later = [f"{who}:- P2 hold: 第{number}回。" for number, who in enumerate("AB" * 6)]
    discussion(*JAPANESE, *later)
    page = reader.open(java_script_enabled=scripts)
    newest = page.locator(".map thead th").last.bounding_box()
    assert 0 < newest["x"] < newest["x"] + newest["width"] <= reader.width
    assert page.locator("#row-P1").bounding_box()["x"] > 0
    if scripts:
        expect(page.locator(".sideways")).to_be_visible()
        page.locator(".scroll").hover()
        page.mouse.wheel(-200, 0) if reader.has_mouse else page.locator(".scroll").press(
            "ArrowLeft"
        )
        page.wait_for_function("() => document.querySelector('.scroll').scrollLeft < 0")


def test_the_index_has_the_decision_and_says_closed_once(reader):
    promote(discussion(*JAPANESE), "すべてのキーに版を付ける。")
    close(discussion(OPENING, name=".discuss/other-2026-03-02.md"), "Overtaken.")
    page = reader.open()
    index = page.locator("#index")
    expect(index).to_contain_text("すべてのキーに版を付ける。")
    assert index.inner_text().lower().count("closed") == 1
    reader.use(index.locator(".card > a").last)
    text = page.locator("article:visible").inner_text()
    assert (text.lower().count("closed"), text.count("Overtaken.")) == (1, 1)


def test_a_request_under_any_heading_is_at_the_top(reader):
    discussion(*JAPANESE)
    top = reader.open().locator(".awaits")
    request = top.get_by_text("デプロイの頻度")
    expect(request).to_be_hidden()
    reader.use(top.get_by_text("What else Critic (web chat) wrote in Round 2"))
    expect(request).to_be_visible()


def test_a_verb_is_shown_once_and_the_legend_has_every_mark(view):
    discussion(OPENING, ANSWER, "A:- P2 withdraw (for now): true.")
    page = view()
    page.emulate_media(media="print")
    said = " ".join(page.locator(".trail").all_inner_texts())
    assert [said.count(verb) for verb in ("agree ", "agree:", "refute", "(for now)")] == [
        1,
        0,
        1,
        1,
    ]
    legend = " ".join(page.locator(".legend dt").all_inner_texts())
    marks = page.locator(".map :is(.stance, .badge, td small)").all_inner_texts()
    assert [mark for mark in marks if mark not in legend] == []

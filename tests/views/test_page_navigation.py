"""Moving around in the page as a reader would: at both widths, by mouse and by keyboard."""

import pytest
from playwright.sync_api import expect
from support import ANSWER, MARK, OPENING, U, corpus, discuss, discussion, edit

from stage_discuss import close, promote

pytestmark = pytest.mark.long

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


@pytest.fixture(params=["1200-mouse", "1200-keys", "360-mouse", "360-keys"])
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
    expect(page.locator("#R3 [data-points~='8']")).to_be_in_viewport()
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


KOREAN = (
    f"A:### Points\n- P1: 배포가 끝나도 캐시에는 이전 가격이 그대로 남아 있습니다.{MARK}"
    "\n\n### 사용자에게 요청\n`make first`를 실행해 주세요.",
    f"B:### Responses\n- P1 agree: 맞습니다.\n\n### New points\n- P2: 키에 버전을 넣습니다.{MARK}"
    "\n\n### Questions for the other side\n- `make second`의 결과를 알려 주세요."
    "\n\n### 합의안\n버전을 넣고 끝냅시다.",
)


def test_only_the_last_rounds_questions_are_unfolded_below_the_points(reader):
    discussion(*KOREAN)
    card = reader.open().locator(".awaits")
    text = card.inner_text()
    order = [
        text.index(words) for words in ("키에 버전을", "make second", "합의안", "사용자에게 요청")
    ]
    assert order == sorted(order) and "make first" not in text
    reader.use(card.locator("summary", has_text="사용자에게 요청"))
    assert card.inner_text().count("make first") == 1


def test_korean_breaks_between_words(reader):
    discussion(*KOREAN)
    broken = (
        reader.open()
        .locator("#R1 li")
        .evaluate("""item => {
        const node = item.lastChild, range = document.createRange();
        return [...node.data.matchAll(/[가-힣]+/g)].filter((word) => {
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            return range.getClientRects().length > 1;
        }).length;
    }""")
    )
    assert broken == 0


REPLACED = (
    f"A:- P1: Proposal: copy the rows. {'Then check them. ' * 30}Then drop the table.{MARK}"
    f"\n- P2: Nobody reads it.{MARK}",
    "B:- P1 hold: dropping cannot be undone.\n- P2 hold: billing may.",
    "U:Mind the cost.",
    "U:- P2 hold: I will ask finance.",
    "A:- P1 maintain: there is a backup.\n- P2 maintain: it does not."
    f"\n- P3: Replaces P1: Copy the rows. Rename the table afterwards.{MARK}",
)


def test_a_replaced_point_brings_its_dispute_and_the_user_sees_their_own_hold(reader):
    discussion(*REPLACED)
    card = reader.open().locator(".awaits")
    for words in ("drop the table", "cannot be undone", "is a backup", "I will ask finance"):
        assert words in card.inner_text()
    reader.use(card.locator("[data-points='3']").get_by_text("Read the whole point"))
    assert "Rename the table afterwards" in card.inner_text()


def test_the_header_and_the_filter_agree_and_a_linked_round_is_whole(reader):
    discussion(*REPLACED)
    page = reader.open()
    expect(page.locator("header")).to_contain_text("2 held")
    reader.choose(page.get_by_label("Standing"), "held")
    assert page.locator(".map tbody tr:visible th b").all_inner_texts() == ["P1", "P2"]
    page.get_by_label("Standing").select_option("waiting")
    reader.use(page.locator(".awaits .replaced").get_by_role("link", name="Round 2"))
    expect(page.locator("#R2").get_by_text("cannot be undone")).to_be_in_viewport()


def test_a_link_to_a_long_round_goes_to_the_response(reader):
    discussion(OPENING, "B:" + "Some words first.\n\n" * 60 + ANSWER.removeprefix("B:"))
    page = reader.open()
    reader.use(page.locator(".awaits").get_by_role("link", name="Round 2").first)
    expect(page.locator("#R2").get_by_text("billing reads it")).to_be_in_viewport()


def test_choosing_the_user_shows_their_messages(reader):
    discussion(*REPLACED)
    page = reader.open()
    reader.choose(page.get_by_label("Participant"), U)
    expect(page.locator(".round:visible")).to_have_count(2)
    expect(page.locator("#R3")).to_be_visible()


def test_no_column_opens_cut_and_the_focus_never_hides_under_the_first(reader):
    discussion(*JAPANESE, *(f"{who}:- P2 hold: {at}." for at, who in enumerate("AB" * 6)))
    page = reader.open()
    heads = page.locator(".map thead th")
    first, *others = [each.bounding_box() for each in heads.all()]
    edge = first["x"] + first["width"]
    assert any(abs(box["x"] - edge) < 2 for box in others)
    heads.last.get_by_role("link").focus()
    for _ in others[1:]:
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").bounding_box()["x"] >= edge


def test_a_reload_keeps_the_filter_and_the_place(reader):
    corpus("load")
    page = reader.open()
    reader.use(page.locator("#row-P8"))
    page.go_back()
    expect(page.locator("#row-P8")).to_be_focused()
    reader.choose(page.get_by_label("Standing"), "agreed")
    count = page.locator("output").inner_text()
    page.evaluate("scrollTo(0, 0)")
    page.reload()
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 100)))")
    assert page.locator("output").inner_text() == count != ""
    assert page.evaluate("scrollY") == 0


def test_the_index_names_questions_and_a_branch_stays_on_the_page(reader):
    path = discussion(f"{OPENING}\n\n### Questions for the user\n- How often do you deploy?")
    discuss("branch", "cache", "--at", "1", "No cache")
    page = reader.open()
    expect(page.locator("#index")).to_contain_text("For you to decide: 1 question")
    reader.use(page.locator("#index li", has_text=path.name).get_by_role("link"))
    reader.use(page.locator("header:visible p", has_text="Branch:").get_by_role("link"))
    expect(page.locator("h1:visible")).to_have_text("No cache")


def test_a_record_that_is_not_quoted_is_not_called_unreadable(view):
    path = discussion(OPENING)
    edit(path, "Status: open", "Status: settled\n- Promoted to: https://example.com/adr/7")
    assert "does not quote it" in view().locator(".awaits").inner_text()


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

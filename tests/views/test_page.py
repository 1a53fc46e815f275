import pytest
from playwright.sync_api import expect
from support import ANSWER, OPENING, corpus, discuss, discussion, edit, track

import stage_discuss


def rows(page):
    return page.locator(".map tbody tr:visible th b").all_inner_texts()


def test_the_map_and_the_filters(view):
    corpus("load")
    page = view()
    assert page.locator(".awaits h3 > a").all_inner_texts() == ["P14", "P4", "P12", "P13"]
    cells = page.locator(".map tbody tr").nth(7).locator("td").all_inner_texts()
    assert cells == ["● raised", "✕ refute", "↩ withdraw\nchanged position"]
    page.get_by_label("Standing").select_option("conceded")
    assert rows(page) == ["P6", "P7", "P8"]
    page.get_by_label("Standing").select_option("open")
    page.get_by_label("Participant").select_option(label="Analyst (second terminal)")
    assert rows(page) == ["P4"]
    expect(page.locator(".round:visible")).to_have_count(1)


@pytest.mark.parametrize("scripts", [True, False])
def test_choosing_a_point_shows_both_sides_and_the_cited_lines(view, scripts):
    track("a.py", "one\ntwo\n")
    discussion(OPENING, f"{ANSWER} See a.py:2.")
    page = view(java_script_enabled=scripts)
    expect(page.locator("#P2")).to_be_hidden()
    page.locator("#R2").get_by_role("link", name="P2").press("Enter")
    for_, against = page.locator("#P2 .said").all()
    expect(against).to_contain_text("billing reads it")
    assert for_.bounding_box()["x"] < against.bounding_box()["x"]
    expect(page.locator("#P2 pre")).to_have_text("1: one > 2: two")


def test_it_opens_with_both_sides_of_what_is_to_decide(view):
    discussion(OPENING, f"{ANSWER}\n- For the user: how often?", "A:- P2 refute: that is rare.")
    first = view().locator("article section").first
    for words in ("how often?", "billing reads it", "that is rare", "maintain"):
        expect(first.get_by_text(words).first).to_be_visible()


@pytest.mark.long
def test_back_restores_the_filters_and_the_focus(view):
    corpus("load")
    page = view()
    page.get_by_label("Standing").select_option("conceded")
    link = page.locator(".map tbody tr:visible th a").nth(1)
    link.press("Enter")
    expect(page.locator("#P7")).to_be_focused()
    page.go_back()
    expect(link).to_be_focused()

    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_label("Standing")).to_have_value("conceded")
    expect(page.locator(".map tbody tr:visible")).to_have_count(3)


def test_an_id_before_a_korean_particle_is_a_link(view):
    discussion(OPENING, f"{ANSWER}\n\n### Notes\nP1를 보세요. MP2 and P2P are no points.")
    assert view().locator("#R2 p a[href^='#P']").all_inner_texts() == ["P1"]


def test_a_settled_page_carries_the_decision_and_the_ruling(view):
    discussion(OPENING, ANSWER)
    stage_discuss.promote(None, "Version every key.", reject=["P2"])
    page = view("cache")
    expect(page.locator(".decision")).to_contain_text("Version every key.")
    page.locator(".map tbody th a").nth(1).click()
    expect(page.locator("#P2").get_by_text("Ruling")).to_be_visible()


@pytest.mark.long
def test_on_a_phone_a_trail_reads_in_round_order(view):
    discussion(OPENING, ANSWER, "A:- P2 maintain: it is rare.", "B:- P2 refute: it is not.")
    page = view(viewport={"width": 375, "height": 700})
    page.locator(".map tbody th a").nth(1).click()
    boxes = [said.bounding_box() for said in page.locator("#P2 .said").all()]
    assert len(boxes) == 4
    assert [box["y"] for box in boxes] == sorted({box["y"] for box in boxes})


def test_hostile_text_is_inert(view):
    hostile = (
        '<script>alert(1)</script> <img src="x" onerror="alert(1)"> '
        "![i](https://example.com/i.png) "
        "[a](javascript:alert(1)) <javascript:alert(1)> [f](file:///etc) </style></title>"
    )
    edit(
        discussion(f"A:- P1: {hostile}\n\n<iframe src='x'>", context=hostile),
        "# Cache",
        f"# {hostile}",
    )
    page = view()
    assert page.title() == hostile
    assert page.locator("main :is(script, img, iframe)").count() == 0
    links = page.locator("main a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert {link for link in links if link[0] != "#"} == {"https://example.com/i.png"}


@pytest.mark.long
def test_themes_phone_width_and_print(view):
    corpus("split")
    pages = [
        view(color_scheme=theme, viewport={"width": 375, "height": 700})
        for theme in ("light", "dark")
    ]
    assert (
        len({page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages})
        == 2
    )
    assert pages[0].evaluate("document.documentElement.scrollWidth") == 375
    pages[0].emulate_media(media="print")
    expect(pages[0].locator(".trail:visible")).to_have_count(13)


@pytest.mark.long
def test_the_index_and_the_links_between_discussions(view):
    discussion(OPENING, ANSWER)
    stage_discuss.branch("cache", 1, "Other way")
    stage_discuss.promote("cache", "Go.")
    page = view()
    page.locator("#index").get_by_role("link", name="Cache").click()
    header = page.locator("article:visible header")
    expect(header).to_contain_text("Branch: .discuss/other-way")
    assert (
        header.get_by_role("link", name="DESIGN.md").get_attribute("href")
        == "./../../DESIGN.md#cache"
    )
    expect(view("other").locator("header")).to_contain_text(
        "Branched from: .discuss/cache-2026-03-02.md"
    )


def test_the_same_input_gives_the_same_bytes(repo):
    path = corpus("split")
    assert discuss("view", "-o", "-").stdout == discuss("view", "-o", "-").stdout
    assert "not written over" in discuss("view", "-o", path, code=2).stderr


@pytest.mark.parametrize(
    "slow",
    ["> # h\nx\n" * 3000, "|a" * 2000 + "\n" + "|-" * 2000 + "\n" + "x\n" * 4000, '[a](b "' * 3000],
    ids=range(3),
)
def test_what_would_render_slowly_is_shown_as_text(repo, slow):
    discussion(f"{OPENING}\n\n{slow}")
    assert "<pre>### Points" in discuss("view", "-o", "-").stdout

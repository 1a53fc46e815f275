import pytest

from stage_discuss.markdown.lists import strip_bullet, strip_marker


@pytest.mark.parametrize("marker", ["- ", "  * ", "+   ", "12. ", "(a) ", "•\t", "– ", "- [x] "])
def test_list_markers(marker):
    assert strip_marker(f"{marker}text") == "text"


def test_what_is_not_a_marker():
    assert strip_marker("**bold**") == "**bold**"
    assert strip_marker("-1 degree") == "-1 degree"
    assert strip_bullet("(a) part") == "(a) part"

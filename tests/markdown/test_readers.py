import pytest

from stage_discuss.markdown.blocks import map_outside_code, table_cells
from stage_discuss.markdown.front_matter import find_front_matter, front_matter_end
from stage_discuss.markdown.lists import strip_bullet, strip_marker


@pytest.mark.parametrize("marker", ["- ", "  * ", "+   ", "12. ", "(a) ", "•\t", "– ", "- [x] "])
def test_list_markers(marker):
    assert strip_marker(f"{marker}text") == "text"


def test_what_is_not_a_marker():
    assert strip_marker("**bold**") == "**bold**"
    assert strip_marker("-1 degree") == "-1 degree"
    assert strip_bullet("(a) part") == "(a) part"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a `b` c\n```\nd\n```", "A `b` C\n```\nd\n```"),
        ("- a\n\n      b", "- A\n\n      b"),
        ("a `b\n**c` d", "A `b\n**c` D"),
        ("- a `b\n- c` d", "- A `B\n- C` D"),
    ],
)
def test_code_is_left_alone(text, expected):
    assert map_outside_code(text, str.upper) == expected


def test_table_cells():
    assert table_cells("| a | `b|c` | d \\| e ||") == ["a", "`b|c`", "d \\| e", ""]
    assert table_cells("a | b") == ["a", "b"]


def test_front_matter_is_read_as_written_or_as_yaml():
    lines = ["---", "a: no", "b:", "  - 1.10", "  - x", "---", "Text"]
    front_matter = find_front_matter(lines)
    keys = [(key.name, key.value_as_text, key.start, key.end) for key in front_matter.entries()]
    assert keys == [("a", "no", 1, 2), ("b", "1.10, x", 2, 5)]
    assert front_matter.load() == {"a": False, "b": [1.1, "x"]}
    assert front_matter_end(lines) == 6


def test_prose_between_two_rules_is_not_front_matter():
    assert front_matter_end(["---", "Only words.", "---"]) == 0

import random

import pytest
from support import seeds

from stage_discuss import limits
from stage_discuss.markdown.blocks import (
    map_outside_code,
    may_be_too_large,
    read_blocks,
    read_blocks_again,
    table_cells,
)

TOO_DEEP = range(limits.NESTING + 1)


@pytest.mark.parametrize(
    "lines",
    [
        ["- " * len(TOO_DEEP) + "x"],
        ["1) " * len(TOO_DEEP) + "x"],
        ["*\t" * len(TOO_DEEP) + "x"],
        ["  " * depth + "+ x" for depth in TOO_DEEP],
        ["\t" * depth + "- - x" for depth in TOO_DEEP[: limits.NESTING // 2 + 1]],
        ["-", "+"] * (limits.BLOCKS // 4 + 1),
        [""] * (limits.LINES + 1),
    ],
    ids=["bullets", "numbers", "tab after", "spaces", "tabs", "blocks", "lines"],
)
@pytest.mark.long
def test_what_is_past_a_limit_is_suspected_without_parsing(lines):
    assert may_be_too_large(lines)
    with pytest.raises(limits.TooLarge):
        read_blocks(lines)


def test_an_ordinary_text_is_not_suspected():
    assert not may_be_too_large(["# Title", "", "1. a", "   - b", "\t\tcode", "---"] * 500)


LINES = [
    "", "", "## Round", "   # Title", "  ### In an item", "prose", "- item", "  - nested", "1. a",
    "  wrapped", "    code", "```", "  ```", "~~~", "<div>", "<!--", "-->", "---", "> quote",
]  # fmt: skip


@pytest.mark.parametrize("seed", seeds(4))
def test_edited_lines_are_mapped_as_if_they_were_read_whole(seed):
    chance = random.Random(seed)
    for _ in range(500):
        before = chance.choices(LINES, k=20)
        start = chance.randrange(21)
        after = before[:start] + chance.choices(LINES, k=3) + before[start + chance.randrange(3) :]
        again = read_blocks_again(after, read_blocks(before))
        whole = read_blocks(after)
        assert again._replace(size=whole.size) == whole
        assert again.size >= whole.size


def test_an_edit_cannot_take_a_text_past_the_limit_unnoticed(monkeypatch):
    before = ["# A", "- a", "- b", "# B"]
    earlier = read_blocks(before)
    monkeypatch.setattr(limits, "BLOCKS", earlier.size + 1)
    assert len(read_blocks_again([*before, "c"], earlier).blocks) == 5
    with pytest.raises(limits.TooLarge):
        read_blocks_again([*before, "- c"], earlier)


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

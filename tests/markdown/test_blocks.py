import pytest

from stage_discuss import limits
from stage_discuss.markdown.blocks import may_be_too_large, read_blocks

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

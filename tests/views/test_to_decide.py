import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from stage_discuss.views.to_decide import wrap


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", [""]),
        ("one two three", ["one two", "three"]),
        ("設計 設計 設計", ["設計", "設計", "設計"]),
        ("a 0123456789 b", ["a", "01234567", "89 b"]),
        ("a  b\nc", ["a  b", "c"]),
    ],
)
def test_wrapping(text, lines):
    assert wrap(text, 8) == lines


@settings(derandomize=True)
@given(st.text("ab 設\t\né"), st.integers(2, 20))
def test_wrapping_fits_and_loses_nothing(text, width):
    lines = wrap(text, width)
    assert max(map(cell_len, lines)) <= width
    assert "".join("".join(lines).split()) == "".join(text.split())

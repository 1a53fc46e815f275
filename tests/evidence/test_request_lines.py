import random

import pytest
from support import seeds

from stage_discuss.evidence.request_lines import (
    PathRequest,
    SearchRequest,
    Unread,
    read_requests,
)

PATHS = {
    "./",
    "src",
    "src/",
    "tests",
    "tests/",
    "a.py",
    "b.py",
    "src/__init__.py",
    "my docs/a b.md",
}


def read(text):
    """Write each request in short: `a.py:1-2`, `?text@path`, or `!` for an item without any."""
    short = []
    for request in read_requests(text.split("\n"), PATHS.__contains__):
        match request:
            case PathRequest(path, ranges):
                short.append(path + "".join(f":{first}-{last}" for first, last in ranges))
            case SearchRequest(texts, within):
                short.append(f"?{'>'.join(texts)}{f'@{within}' if within else ''}")
            case Unread():
                short.append("!")
            case _:
                short.append("whole")
    return "; ".join(short)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a.py — the caller of b.py", "a.py; b.py"),
        ("- `a.py`, `b.py` and `gone.py`", "a.py; b.py; gone.py"),
        ("- `a.py` — does `cache.get` block in the tests, e.g. on I/O?", "a.py"),
        ("- **a.py**: the `total` function", "a.py"),
        ("1. [a.py](https://example.com/a.py).", "a.py"),
        ("- src/**init**.py", "src/__init__.py"),
        ("- my docs/a b.md — the guide", "my docs/a b.md"),
        ("- `./`", "./"),
        ("- `src/*.py`", "src"),
        ("- the tests folder", "tests"),
        ("- Please send gone.py", "gone.py"),
        ("- a.py:3-4,20-21", "a.py:3-4:20-21"),
        ("- `a.py`:3–4, 9-10 and `b.py#L7-L8`", "a.py:3-4:9-10; b.py:7-8"),
        ("- a.py, lines 30 to 32", "a.py:30-32"),
        ("- `a.py` (lines 1-2 and 5-6)", "a.py:1-2:5-6"),
        ("- Lines 1–2 of `a.py`, lines 3-4 of `b.py`", "a.py:1-2; b.py:3-4"),
        ("- a.py: 2 functions matter here", "a.py"),
        ("- `a.py::total`", "a.py"),
        ("- search: total", "?total"),
        ("- search: total (all callers)", "?total (all callers)>total"),
        ("- search: def total — its body", "?def total — its body>def total>def"),
        ("- `search: total` – its callers", "?total"),
        ("- search: total, rate", "?total; ?rate"),
        ("- **Search:** `total()`, “a rate”", "?total()>total; ?a rate"),
        ("- Search for all callers of `total`", "?total"),
        ("- search: `total` in `src/` and `tests/`", "?total@src/; ?total@tests/"),
        ("- search: `a` in `src/`, `b` in tests/", "?a@src/; ?b@tests/"),
        ("- search: total in src/ (its callers)", "?total@src/"),
        ("- search: total in `src/`", "?total@src/"),
        ("- search: for x in rows", "?for x in rows>for"),
        ("- search: `total` in `gone/`", "?total@gone/"),
        ("- search: `total` — it is defined in `a.py`", "a.py; ?total"),
        ("- Search `src/` for `total`", "?total@src/"),
        ("- `a.py`; search: `total`", "a.py; ?total"),
        ("- All callers of `total`", "?total"),
        ("**Searches:**\n- `total`\n- rate\n\n**Files:**\n- a.py", "?total; ?rate; a.py"),
        ("- Search:\n  - total\n- a.py", "?total; a.py"),
        ("- a.py\n  - to see what `total` does\n\nThen I will answer.", "a.py"),
        ("- None.\n- Files:", ""),
        ("- `a.py`, Zeilen 30 bis 50", "a.py:30-50"),
        ("- a.py, which fixes 2 of 3 faults from 2024-12-01", "a.py"),
        ("- `a.py:1-5`, `:40-60`", "a.py:1-5:40-60"),
        ("- `a.py`\n  - lines 1-5 (the head)\n- same file, 40 - 60", "a.py:1-5:40-60"),
        ("- Suche: `total` in `src/`", "src/; ?total@src/"),
        ("- search : « total » dans `a.py`", "?total@a.py"),
        ("| # | Item |\n|---|---|\n| 1 | search: `total` | its callers |", "?total"),
        ("-a.py\nalso grep total", "a.py; !"),
        ("- the deploy log", "!"),
        ("- the whole discussion", "whole"),
    ],
)
def test_what_a_line_asks_for(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("seed", seeds(8))
def test_no_text_crashes_the_reader(seed):
    choose = random.Random(seed).choice
    pieces = [
        "- ", "search", ":", " ", "`", '"', " in ", "src/", "a.py", "lines ", "1", "-", "(", "[",
        "](", ")", "*", ",", "\n", "—", ".", "/", "\\", "#L", "x", "'", " for ", "\0",
    ]  # fmt: skip
    for _ in range(2000):
        text = "".join(choose(pieces) for _ in range(10))
        for request in read_requests(text.split("\n"), PATHS.__contains__):
            assert not isinstance(request, SearchRequest) or request.texts[0].strip(), text

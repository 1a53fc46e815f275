"""The stance that each release gives a stored line. Only a corrected misreading may differ."""

import pytest
from support import OPENING, stances, text

from stage_discuss.protocol import vocabulary
from stage_discuss.protocol.parse import parse

# What follows `- P1 `, and its stance in 0.1.0, in 0.2.0 and now. The first two columns are from
# `discuss status --json` of those releases.
LINES = [
    ("agree: the key has no version.", "agree", "agree", "agree"),
    ("agree, it is only the id.", "agree", "mixed", "mixed"),
    ("agree (ACCEPT): yes.", "agree", "agree", "agree"),
    ("agree with Round 1: yes.", "agree", "agree", "agree"),
    ("partly agree: only the id.", "mixed", "mixed", "mixed"),
    ("agree, but not for billing: it differs.", "mixed", "mixed", "mixed"),
    ("agree with changes: version it.", "agree", "mixed", "mixed"),
    ("agree: only if the TTL is short.", "agree", "mixed", "mixed"),
    ("agree: if the TTL is short.", "agree", "mixed", "mixed"),
    ("agree: unless billing reads it.", "agree", "mixed", "mixed"),
    ("agree: provided that it is versioned.", "agree", "mixed", "mixed"),
    ("agree: except for billing.", "agree", "mixed", "mixed"),
    ("agree: but billing reads it.", "agree", "mixed", "mixed"),
    ("agree: however, billing reads it.", "agree", "mixed", "mixed"),
    ("agree: 前提是先加版本。", "agree", "mixed", "mixed"),
    ("agree: если будет версия.", "agree", "mixed", "mixed"),
    ("agree: True. But billing reads it.", "agree", "agree", "agree"),
    ("agree: falls back to the id.", "agree", "mixed", "agree"),
    ("agree: pending orders use the same key.", "agree", "mixed", "agree"),
    ("agree: providing a version fixes it.", "agree", "mixed", "agree"),
    ("agree: provided keys are never checked.", "agree", "mixed", "agree"),
    ("agree: although it looks safe, it is stale.", "agree", "mixed", "agree"),
    ("agree: though rare, it happens.", "agree", "mixed", "agree"),
    ("agree: apart from the id, the key is empty.", "agree", "mixed", "agree"),
    ("agree: however you key it, it is stale.", "agree", "mixed", "agree"),
    ("agree: except blocks hide the miss.", "agree", "mixed", "agree"),
    ("agree: only once is the key written.", "agree", "mixed", "agree"),
    ("agree: if the cache is warm, a deploy serves old prices.", "agree", "mixed", "agree"),
    ("agree: unless it is flushed, it stays.", "agree", "mixed", "agree"),
    ("agree: SI units are used throughout.", "agree", "mixed", "agree"),
    ("agree: mais de um cliente viu isso.", "agree", "mixed", "agree"),
    ("agree: 只要部署，价格就会过期。", "agree", "mixed", "agree"),
    ("agree: `except KeyError` hides the miss.", "agree", "mixed", "agree"),
    ("agree: `if not key` skips it.", "agree", "mixed", "agree"),
    ("agree: `only if` is in the docstring.", "agree", "mixed", "agree"),
    ("agree:\n  ```\n  if stale: pass\n  ```", "agree", "mixed", "agree"),
    ("agree, and the `except` branch hides the miss.", "mixed", "mixed", "agree"),
    ("agree, and `hold` is never called.", "mixed", "mixed", "agree"),
    ("refute: if so, it would show.", "refute", "refute", "refute"),
    ("hold: pending a measurement.", "hold", "hold", "hold"),
    ("hold (read by the user): agree: yes.", "hold", "hold", "hold"),
    ("agree (read by the user): only if it is short.", "agree", "agree", "agree"),
    ("accept: yes.", None, None, None),
    ("同意：是的。", None, None, None),
    ("noted: yes.", None, None, None),
]
# No list may have more entries than this.
SIZES = {
    "VERBS": 18, "LATER_VERBS": 7, "FILLERS": 22, "HEDGES": 24, "LEADING_HEDGES": 7,
    "CONDITIONS": 6, "REFUTATIONS": 3, "REPLACES": 3, "REPLACING": 3, "HARMLESS_ENDINGS": 27,
    "KEPT_AGREEMENTS": 37, "GOING_ON": 3, "SUBJECTS": 13, "OPENING_CONDITIONS": 70, "IF_WORDS": 7,
}  # fmt: skip


@pytest.mark.parametrize(("line", "first", "second", "now"), LINES)
def test_the_stance_of_a_stored_line(line, first, second, now):
    round_ = parse(text(OPENING, f"B:### Responses\n- P1 {line}")).rounds[1]
    assert stances(round_)[1] == now
    assert now == second or (second, now) == ("mixed", "agree")
    assert now == first or "mixed" in (first, second)


@pytest.mark.parametrize("name", SIZES)
def test_no_list_grows(name):
    entries = getattr(vocabulary, name)
    assert len(entries.split("|") if isinstance(entries, str) else entries) <= SIZES[name]

"""Model-written folders, in the forms that public repositories use."""

import json
import re
from pathlib import Path

import pytest
from support import ROOT, commit, git, put

from stage_discuss import Refused, promote

DECISION = (
    "Store an idempotency key with each order before the first attempt, "
    "and retry timed-out payments from the job queue."
)
PAYMENTS = ROOT / "tests/records/retry-payments-2026-03-09.md"


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("cases").glob("*.json")), ids=lambda path: path.stem
)
def test_case(repo, path):
    case = json.loads(path.read_text())
    for name, content in case["files"].items():
        put(name, content)
    commit()
    put(f".discuss/{PAYMENTS.name}", PAYMENTS.read_bytes())
    given = dict(zip(case["args"][::2], case["args"][1::2], strict=True))
    supersedes = [given["--supersedes"]] if "--supersedes" in given else []
    if "refused" in case:
        with pytest.raises(Refused, match=case["refused"]):
            promote(None, DECISION)
        assert git("status", "--porcelain").stdout == ""
        return

    record = promote(None, DECISION, to=given.get("--to"), supersedes=supersedes).plan.record
    text = record.read_text()
    assert re.search(case["expect_path"], record.relative_to(repo).as_posix())
    assert [pattern for pattern in case["expect"] if not re.search(pattern, text)] == []
    assert [pattern for pattern in case["reject"] if re.search(pattern, text)] == []
    for name, pattern in case["also"].items():
        assert re.search(pattern, Path(name).read_text())

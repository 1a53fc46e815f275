"""Fuzzes with atheris: fuzz.py reader|cleaner [SECONDS]. A finding is left in `.tools/fuzz/`."""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["stage_discuss"]):
    from stage_discuss.checks.engine import lint_discussion
    from stage_discuss.checks.rule import RuleContext
    from stage_discuss.errors import DiscussError
    from stage_discuss.markdown.text import apply_edits
    from stage_discuss.protocol import edits, turns
    from stage_discuss.protocol.parse import parse, parse_body
    from stage_discuss.replies import amend
    from stage_discuss.replies.amend import write_readings
    from stage_discuss.replies.marks import Unfinished
    from stage_discuss.replies.normalise import restate
    from stage_discuss.replies.removals import Removals
    from stage_discuss.replies.split import read_paste
    from stage_discuss.sealing import baseline

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = parse((ROOT / ".discuss.example/cache-keys-2026-12-31.md").read_text("utf-8"))
BASELINE = baseline.committed_baseline(EXAMPLE, EXAMPLE)
PIECES = [
    "\n## Round 2 — Critic (web chat) — 2026-03-02\n", "\n### Responses\n", "\n### New points\n",
    "\n- P1 agree: ", "\nP1–P3 refute. ", "\n#### P2\n", "\n- P4: ", "\n| P1 | hold | x |", "P2a",
    "\n```\n", "\n```markdown\n", "\n<!--", "</think>", "<think>\n", "\n- Seen through: none\n",
    "\n- Left: ", "\n- Alias: ", "\n---\n", "\nCopy code\n", "\n┌─┐\n│ P1 │ agree │\n", "\t•\t",
    "\ue200cite\ue202", "\ue201", "【F:a.py†L1】", "\\#\\# ", "<your reason>", "Thought for 1s\n",
    "\n:::writing\n", "\nSign as: ", "\n- Status: closed\n", "\n> ", "\n  - ", "**",
]  # fmt: skip


def reader(text):
    whole = parse(text)
    turns.next_turn(whole)
    lint_discussion(RuleContext("x", whole, baseline.Baseline({}), show_all=True), {})
    lint_discussion(
        RuleContext("x", whole, BASELINE, baseline.find_violations(whole, BASELINE)), {}
    )
    assert not baseline.find_violations(whole, baseline.committed_baseline(whole, whole))
    longer = apply_edits(
        text, [edits.append_round(whole, "## Round 9 — A (b) — 2026-03-02\n\n- P9: x")]
    )
    if not (whole.hidden or whole.blank):
        assert longer.startswith(text)
        assert len(parse(longer).rounds) == len(whole.rounds) + 1


def cleaner(text):
    try:
        paste = read_paste(text, {round_.heading[:2] for round_ in EXAMPLE.rounds[:1]})
    except Unfinished:
        return
    for parsed in paste.rounds:
        body = restate(parsed.body, {1, 2}, "Critic").text
        write_readings(body, {1, 2}, {1: "hold"})
        moved = edits.renumbered(body, parse_body(body, {1, 2}).entries, {4: 5})
        amend.merge_repair(body, moved, {1, 2}, Removals())


def main():
    target = {"reader": reader, "cleaner": cleaner}[sys.argv[1]]
    findings = ROOT / ".tools" / "fuzz"
    findings.mkdir(parents=True, exist_ok=True)

    def one_input(data):
        with contextlib.suppress(DiscussError):
            target(data.decode(errors="ignore").replace("\0", ""))

    with tempfile.TemporaryDirectory() as scratch:
        seeds, words = Path(scratch, "seeds"), Path(scratch, "words")
        seeds.mkdir()
        for path in [
            *ROOT.glob(".discuss.example/*-2026-*.md"),
            *ROOT.glob("tests/corpus/replies/*"),
        ]:
            (seeds / path.name).write_bytes(path.read_bytes())
        for number in range(len(PIECES)):
            (seeds / str(number)).write_text("x".join(PIECES[:1] + PIECES[number::5]), "utf-8")
        words.write_text(
            "".join(
                '"\\x' + piece.encode().hex(" ").replace(" ", "\\x") + '"\n' for piece in PIECES
            )
        )
        seconds = sys.argv[2] if len(sys.argv) > 2 else 600
        options = [f"-max_total_time={seconds}", "-max_len=600", "-timeout=5", f"-dict={words}"]
        atheris.Setup(
            [sys.argv[0], str(seeds), *options, f"-artifact_prefix={findings}/"], one_input
        )
        atheris.Fuzz()


main()

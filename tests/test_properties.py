"""Seeded properties over generated discussions."""

import os
import random
import re
from pathlib import Path

import pytest
from support import MARK, A, B, C, discussion, put, rules_found, seeds, stances

import stage_discuss
from stage_discuss.protocol.parse import parse

WORDS = [
    "cache",
    "키",
    "größe",
    "`a|b`",
    "agree",
    "P1",
    "**bold**",
    "<T>",
    "12:30",
    "#",
    "Round 2",
    "🙂",
]
EXTRAS = [
    "",
    "",
    "\n  wrapped before\n  P1 refute: it",
    "\n\n  ```\n  ## Round 9\n  - P1 hold: x\n  ```",
    "\n  - nested",
]
SEEDS = seeds(8)


def sentence(rng):
    return f"word {' '.join(rng.choices(WORDS, k=rng.randint(1, 6)))} w{rng.randrange(10**6)}."


def fill(rng, prompt):
    """Answer the blank round at the end of a prompt. Returns the reply and what it means."""
    blank = prompt.rpartition("```markdown\n")[2].removesuffix("```")
    lines, said, points = [], {}, {}
    for line in blank.split("\n"):
        if owed := re.fullmatch(r"- P(\d+) <(\w+), (\w+) or hold>.*", line):
            verb, reason = (
                rng.choice([owed[2], owed[3], "hold"]),
                sentence(rng) + rng.choice(EXTRAS),
            )
            said[int(owed[1])] = verb
            lines.append(f"- P{owed[1]} {verb}: {reason}")
        elif new := re.match(r"- (P\d+): <", line):
            points[new[1]] = sentence(rng) + MARK
            lines.append(f"- {new[1]}: {points[new[1]]}")
        else:
            lines.append(line.replace("<your question>", "Why?"))
    return "\n".join(lines), said, list(points.values())


def converse(rng, steps=6):
    """Follow the prompts, with notes and side-by-side turns, checking each step."""
    path = stage_discuss.new(
        sentence(rng), participants=[A, B, C], context=sentence(rng)
    ).state.path
    for _ in range(steps):
        before = path.read_text()
        to = rng.sample([A, B, C], rng.choice([1, 1, 2]))
        made = stage_discuss.handoff(path, to=to, inline=True, blind=rng.random() < 0.15)
        for prompt in rng.sample(made.prompts, len(to)):
            reply, said, claims = fill(rng, prompt.text)
            added = stage_discuss.add(path, reply)
            assert (added.round.signer, stances(added.round)) == (prompt.who, said)
            same = re.compile(r"P\d+").sub
            assert [same("P", p.text) for p in added.round.points] == [same("P", c) for c in claims]
        if rng.random() < 0.3:
            stage_discuss.note(
                path,
                f"P1 agree\n## Round 5\n```\n{sentence(rng)}",
                **{rng.choice(["agree", "refute", "hold"]): ["P1"]},
            )
        assert path.read_text().startswith(before)
        assert rules_found(path) == []
    return path


@pytest.mark.parametrize("seed", SEEDS)
def test_following_the_prompts_reads_back_appends_only_and_never_errs(repo, seed):
    assert len(parse(converse(random.Random(seed)).read_text()).rounds) >= 6


@pytest.mark.parametrize("seed", SEEDS)
def test_any_change_to_a_sealed_word_is_caught_and_restored(repo, seed):
    rng = random.Random(seed)
    path = converse(rng, 3)
    whole = path.read_text()
    start = whole.index("\n## Round 1") + 1
    for word in rng.sample(list(re.finditer(r"\w+", whole[start:])), 12):
        new = rng.choice(["", "x", f"{word[0]}s", f"not {word[0]}"])
        path.write_text(whole[: start + word.start()] + new + whole[start + word.end() :])
        assert "append-only" in rules_found(path)
        stage_discuss.restore(path)
        assert path.read_text().startswith(whole.rstrip())
        path.write_text(whole)


def test_a_file_with_a_warning_is_remembered_with_it(repo):
    discussion("A:- P1: No evidence.")
    first = stage_discuss.lint()
    assert [finding.rule for finding in first.findings] == ["missing-evidence"]
    assert b"missing-evidence" in Path(".discuss/.history/lint-cache").read_bytes()
    assert stage_discuss.lint() == first


@pytest.mark.parametrize("seed", SEEDS)
def test_the_cache_never_changes_a_result(repo, monkeypatch, seed):
    rng = random.Random(seed)
    path = converse(rng, 2)
    number = parse(path.read_text()).next_round
    clean = path.read_text()
    whole = clean + f"\n## Round {number} — {A} — 2999-01-01\n\n- P90: See a.py:2.\n"
    stage_discuss.lint()
    assert Path(".discuss/.history/lint-cache").exists()

    def same_size_and_time(target, content):
        stamp = target.stat()
        target.write_text(content)
        os.utime(target, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    changes = [
        lambda: path.write_text(clean),
        lambda: same_size_and_time(path, clean.replace("agree", "agrie", 1)),
        lambda: same_size_and_time(path, whole.replace("word", "ward", rng.randint(0, 4))),
        lambda: same_size_and_time(path, whole.replace("P90", rng.choice(["P01", "P91"]))),
        lambda: put("discuss.toml", f'[rules]\npoint-order = "{rng.choice(["off", "error"])}"'),
        lambda: put("a.py", rng.choice(["1\n2\n", "123\n"])),
        lambda: put(".gitignore", rng.choice([".discuss/\n", ".discusx/\n"])),
        lambda: monkeypatch.setattr(stage_discuss, "__version__", str(rng.random())),
        lambda: put(".discuss/.history/lint-cache", rng.randbytes(40)),
    ]
    for _ in range(20):
        rng.choice(changes)()
        show_all = rng.random() < 0.3
        first, remembered = (stage_discuss.lint(show_all=show_all) for _ in range(2))
        Path(".discuss/.history/lint-cache").unlink(missing_ok=True)
        assert first == remembered == stage_discuss.lint(show_all=show_all)

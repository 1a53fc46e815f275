"""Rounds on branches: merges, rebases and checkouts, with real git."""

import random

import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    A,
    B,
    C,
    commit,
    discuss,
    discussion,
    edit,
    git,
    put,
    rules_found,
    seeds,
)

from stage_discuss import Refused, add, close, lint, promote, reopen, restore
from stage_discuss.protocol.parse import parse

TAIL = (
    "\n\n### Notes\nOne.\n\nTwo.\n\nThree."  # git may then apply a later commit without a conflict
)


@pytest.fixture
def path(repo, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "true")
    put(".gitignore", "")
    put("discuss.toml", "track = true")
    path = discussion(OPENING)
    commit()
    git("branch", "pr")
    return path


def say(path, who, text):
    add(path, text, who=who, force=True)
    commit()


def follow_advice(*command, base=None):
    """Run a merge or a rebase to its end. Returns what `restore` said."""
    remarks = []
    done = git(*command, check=False)
    while done.returncode:
        assert rules_found() == ["merge-conflict"], done.stderr
        remarks += restore(base=base).remarks
        assert not [each for each in lint().findings if each.is_error]
        git("add", "-A")
        done = git(command[0], "--continue", check=False)
    return "\n".join(remarks)


def random_round(path, rng, stances):
    """Each reason and claim has a token of its own. `stances` gets the claim that each answers."""
    now = parse(path.read_text())
    who = rng.choice([A, B, C])
    lines = []
    for point in now.points.values():
        token = f"r{rng.randrange(10**9)}"
        stances[token] = point.claim
        verbs = ["maintain", "hold"] if str(point.author) == who else ["agree", "refute", "hold"]
        lines.append(f"- {point.id} {rng.choice(verbs)}: {token}")
    lines.append("### New points")
    for number in range(now.next_id, now.next_id + rng.randint(0, 2)):
        lines.append(f"- P{number}: Claim c{rng.randrange(10**9)}.{MARK}")
    add(path, "### Responses\n" + "\n".join(lines) + rng.choice(["", TAIL]), who=who)


@pytest.mark.parametrize("seed", seeds(8))
def test_every_round_is_there_once_and_every_stance_on_its_point(path, seed):
    rng = random.Random(seed)
    git("config", "merge.conflictStyle", rng.choice(["merge", "diff3"]))
    stances = {}
    count = 1
    for _ in range(rng.randint(1, 2)):  # the branch may catch up twice
        for branch in ("main", "pr"):
            git("switch", "-q", branch)
            for _ in range(rng.randint(1, 3)):
                for _ in range(rng.choice([1, 1, 2])):
                    random_round(path, rng, stances)
                    count += 1
                commit()
        follow_advice("rebase" if seed % 2 else "merge", "main", base=rng.choice([None, "main"]))

        merged = parse(path.read_text())
        assert [each.number for each in merged.rounds] == list(range(1, count + 1))
        responses = [each for round_ in merged.rounds for each in round_.responses]
        assert len(responses) == len(stances)
        assert {each.reason: merged.points[each.point].claim for each in responses} == stances
        for base in (None, "main"):
            assert [each for each in lint(base=base).findings if each.is_error] == []
            assert "append-only" not in rules_found(base=base)


def diverge(path):
    say(path, B, f"{ANSWER[2:]}\n- P3: On main.{MARK}")
    git("switch", "-q", "pr")
    say(path, C, f"- P1, P2 hold: later.\n- P3: Rent a P3 machine.{MARK}{TAIL}")


def test_a_mention_in_prose_keeps_its_words(path):
    diverge(path)
    say(path, A, "- P1–P3 hold: as `P3` says.")
    git("rebase", "main", check=False)
    said = discuss("restore").stderr
    assert "Round 2 by Tester (editor) is now Round 3, P3 is P4." in said
    assert rules_found() == []
    git("add", "-A")
    follow_advice("rebase", "--continue")
    assert path.read_text().count("Rent a P3 (now P4) machine") == 1
    assert "- P1, P2, P4 hold: as `P3` says." in path.read_text()


def test_it_stops_where_a_point_has_no_counterpart(path):
    diverge(path)
    say(path, A, "- P1, P2 maintain: so.\n- P3 refute: too dear.")
    git("switch", "-q", "main")
    git("cherry-pick", "pr", check=False)
    before = path.read_text()
    with pytest.raises(Refused, match="speaks of P3, from a round that the other side lacks"):
        restore()
    assert path.read_text() == before
    git("cherry-pick", "--abort")
    follow_advice("cherry-pick", "pr~", "pr")
    assert "- P4 refute: too dear." in path.read_text()


def test_an_ending_on_the_branch_survives_the_merge(path):
    diverge(path)
    close(path, "Overtaken.")
    commit()
    follow_advice("merge", "main")
    merged = parse(path.read_text())
    assert (merged.header.status, len(merged.rounds)) == ("closed", 3)
    assert rules_found() == []


def test_an_aborted_rebase_leaves_nothing_to_restore(path):
    diverge(path)
    git("rebase", "main", check=False)
    restore()
    lint()
    git("rebase", "--abort")
    assert rules_found() == []


def test_a_checkout_from_before_the_ending_is_no_accident(path):
    git("switch", "-q", "pr")
    promote(path, "Go.")
    commit()
    git("switch", "-q", "main")
    assert rules_found() == []
    restore(path)
    assert git("status", "--porcelain").stdout == ""
    git("switch", "-q", "pr")
    reopen(path)


def test_a_discussion_on_another_branch_is_not_lost(path):
    git("switch", "-q", "pr")
    other = discussion(OPENING, name=".discuss/other-2026-03-02.md")
    commit()
    lint()
    git("switch", "-q", "main")
    assert "other-2026" not in discuss("status").stderr
    assert "not in this checkout" in discuss("show", "other", "P1", code=2).stderr
    restore()
    assert not other.exists()
    restore("other")
    assert other.exists()


@pytest.mark.parametrize("is_staged", [False, True])
def test_a_rename_with_a_formatter_hides_nothing_in_a_fresh_clone(
    path, tmp_path, monkeypatch, is_staged
):
    git("clone", "-q", ".", str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    old = tmp_path / "clone/.discuss" / path.name
    put(
        ".discuss/keys-2026-03-02.md",
        old.read_text().replace("- ", "* ").replace("outlive", "die at"),
    )
    old.unlink()
    if is_staged:
        git("add", "-A")
    assert rules_found() == ["append-only"]


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_compares_with_its_base_or_says_why_not(left_out, tmp_path, monkeypatch):
    git("init", "-q", "-b", "main")
    git("config", "uploadpack.allowFilter", "true")
    put("discuss.toml", "track = true")
    path = discussion(OPENING, ANSWER)
    commit()
    git("switch", "-qc", "change")
    edit(path, "Entries outlive", "Nothing outlives")
    commit()
    for name in ("online", "offline"):
        git("clone", "-q", f"--filter={left_out}", path.parent.parent.as_uri(), tmp_path / name)

    monkeypatch.chdir(tmp_path / "online")
    assert "append-only" in discuss("lint", "--base", "origin/main", code=1).stdout
    monkeypatch.chdir(tmp_path / "offline")
    git("remote", "set-url", "origin", tmp_path / "gone")
    assert "git failed" in discuss("lint", "--base", "origin/main", code=2).stderr

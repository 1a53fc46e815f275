import re
import textwrap

import pytest
from support import (
    ANSWER,
    MARK,
    OPENING,
    A,
    B,
    discuss,
    discussion,
    edit,
    put,
    round_text,
    rules_found,
    text,
)

import stage_discuss
from stage_discuss.checks.engine import RULES

# Their samples describe a past or a place, so other tests hold them.
IN_WORDS = {"append-only", "not-ignored", "file-name"}


def sample_file(sample):
    """A rule's sample, set into a discussion that is otherwise clean."""
    fields = re.findall(r"(?m)^- (?:Status|Mode|Participants|Promoted to): .*\n", sample)
    body = sample.removeprefix("".join(fields))
    if "Promoted" in sample and "Status" not in sample:
        fields.append("- Status: settled\n")
    written = text(f"A:- P1: Entries outlive a deploy.{MARK}", extra="".join(fields))
    for key in ("Status", "Participants"):
        if f"- {key}" in "".join(fields):
            written = re.sub(f"- {key}: .*\n", "", written, count=1)
    if body.startswith("### New"):
        body = f"### Responses\n- P1 agree: yes.\n{body}"
    if "P7" in body:
        body += "- P1 agree: yes.\n"
    return f"{written}\n{round_text(2, f'B:{body}') if body.startswith('###') else body}"


@pytest.mark.parametrize("name", sorted(RULES.keys() - IN_WORDS))
def test_the_manuals_samples(repo, name):
    put("src/cache.py", "line\n" * 50)
    put("DESIGN.md", "# Design\n")
    _, bad, good = re.split(r"(?m)^(?:Bad|Good):\n", RULES[name].manual + "\n")
    put(".discuss/bad-2026-03-02.md", sample_file(textwrap.dedent(bad)))
    put("other/.discuss/good-2026-03-02.md", sample_file(textwrap.dedent(good)))
    assert set(rules_found("bad")) == {name}
    assert rules_found("good") == []


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("# Cache\n", "", "header"),
        ("- Status: open\n", "- Status: open\n- Status: closed\n", "header"),
        ("- Status: open\n", "- Status: closed\n", "conclusion"),
        ("## Round 2", "## Round 1", "round-number"),
        ("## Round 2", "## Round N", "round-number"),
        (f"2 — {B}", "2 — Critic", "signature"),
        (f"1 — {A}", "1", "signature"),
        ("\n## Round 2", "\n```\n## Round 2", "hidden-round"),
        ("\n## Round 2", "\n<pre>\n## Round 2", "hidden-round"),
        ("\n## Round 2", "\n</think>\n## Round 2", "hidden-round"),
        ("\n## Round 2", "\n  ## Round 2", "hidden-round"),
        ("P1 agree: the key holds no version.", "P1 noted.", "stance"),
        ("P1 agree: the key holds no version.", "P1 agree", "stance"),
        ("P1 agree:", "P1 withdraw:", "stance"),
        ("P1 agree: the key holds no version.", "P1 <agree, refute or hold>: <x>", "placeholder"),
        ("- P1 agree: the key holds no version.\n", "", "unanswered-point"),
        ("reads it.", "reads it.\n\n### New points\n- A thought.", "duplicate-point"),
    ],
)
def test_one_fault_gives_one_finding(repo, old, new, rule):
    edit(discussion(OPENING, ANSWER), old, new)
    assert rules_found() == [rule]


def test_a_fence_closed_by_the_next_rounds_code_still_hides_it(repo):
    discussion(f"{OPENING}\n\n```\nlog", f"{ANSWER}\n\n```sh\nls\n```")
    assert rules_found() == ["hidden-round"]


def test_a_sample_round_in_a_fence_hides_nothing(repo):
    discussion(f"{OPENING}\n\n```markdown\n{round_text(2, ANSWER)}```")
    assert rules_found() == []


def test_a_gap_names_signer_round_and_ids(repo):
    discussion(OPENING, "B:### Questions\n- Why?")
    (finding,) = stage_discuss.lint().findings
    assert finding.problem == f"{B} left P1, P2 unanswered in Round 2."
    assert (finding.path, finding.line) == (".discuss/cache-2026-03-02.md", 13)


def test_warnings_about_sealed_rounds_are_shown_on_request(repo):
    discussion("A:- P1: Bare.\n- P2: Also bare.", ANSWER)
    assert rules_found() == []
    assert rules_found(show_all=True) == ["missing-evidence"] * 2


def test_a_waiver_excuses_one_rule_in_one_round(repo):
    discussion(OPENING, "B:### Responses\n- P1, P2 noted.", "A:Nothing.")
    assert "discuss waive" in stage_discuss.lint().findings[0].fix
    stage_discuss.waive("cache", "stance", 2, "clear\n- Status: closed")
    assert rules_found() == ["empty-round"]


def test_levels_come_from_the_settings(repo):
    discussion("A:- P1: Bare.\n- P1: Twice.")
    put("discuss.toml", '[rules]\nmissing-evidence = "error"\nduplicate-point = "off"\n')
    assert [(f.rule, f.severity) for f in stage_discuss.lint().findings] == [
        ("missing-evidence", "error")
    ]


def test_fix_lists_signers_but_never_a_near_duplicate(repo):
    put(".gitignore", "keep")
    path = discussion(OPENING, ANSWER, "C:- P1, P2 hold: why.", people="A")
    edit(path, "Tester (editor)", "Proposer 2 (terminal)")
    assert rules_found() == ["not-ignored", "unlisted-participant", "unlisted-participant"]
    (left,) = stage_discuss.lint(fix=True).findings
    assert f"- Alias: Proposer 2 (terminal) = {A}" in left.fix
    assert f"- Participants: {A}, {B}\n" in path.read_text()
    assert (repo / ".gitignore").read_text() == "keep\n.discuss/\n"


def test_which_files_are_discussions(repo):
    discussion(OPENING)
    discussion(OPENING, name=".discuss/cache-2026-03-03.md")
    discussion(OPENING, name=".discuss/undated.md")
    put(".discuss/notes.md", "# Notes\n\n## Round 1\n")
    put(".discuss/image.md", b"\x89PNG\0")
    found = [(f.path.rpartition("/")[2], f.rule) for f in stage_discuss.lint().findings]
    assert found == [("cache-2026-03-03.md", "file-name"), ("undated.md", "file-name")]


@pytest.mark.parametrize(
    "ending",
    [
        "- Status: settled — see DESIGN.md\n",
        "- Status: Settled\n- Decision: [here](../DESIGN.md#cache)\n",
        "- Status: settled\n- Promoted to: https://example.com/adr/1\n",
        "- Status: closed\n- Open points: P2 (Round 1)\n",
    ],
)
def test_endings_by_hand(repo, ending):
    put("DESIGN.md", "x")
    edit(discussion(OPENING, "B:- P1 agree: yes."), "- Status: open\n", ending)
    assert rules_found() == []


def test_a_rule_hides_only_rules_that_exist():
    assert {name for rule in RULES.values() for name in rule.hides} <= RULES.keys()


def test_only_an_error_in_the_draft_points_to_handoff(repo):
    path = discussion(OPENING, "B:- P1 agree: yes.")
    assert "`discuss handoff` prints" in discuss("lint", code=1).stderr
    path.write_text(text(OPENING, ANSWER).replace("# Cache\n", ""))
    assert "handoff" not in discuss("lint", code=1).stderr

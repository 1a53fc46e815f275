from pathlib import Path

import pytest
from support import ANSWER, OPENING, ROOT, TODAY, corpus, discuss, discussion, edit, git, put

from stage_discuss import handoff, promote

PAYMENTS = ROOT / ".discuss.example/retry-payments-2026-03-09.md"


def record(decision="Go.", **options):
    return promote(None, decision, dry_run=True, **options).plan.text


def test_the_payments_extract_is_short_and_has_no_minutes(repo):
    put(f".discuss/{PAYMENTS.name}", PAYMENTS.read_bytes())
    text = record("Store a key with each order, and retry from the job queue.")
    body = text.partition("Source:")[0]
    assert len(text.split()) <= 350
    assert text.startswith("## Store a key with each order, and retry from the job queue\n")
    assert "  - Why: two sandbox calls with one order number made two charges." in body
    assert [word for word in ("Round", "Critic", "P1", "P2", "P5") if word in body] == []
    assert "- P4: Store an idempotency key" in body  # a kept sentence refers to it


def test_the_corpus_extract(repo):
    corpus("load")
    text = record("Document the losses.")
    assert len(text.split()) <= 950
    assert "(a) The first body line loses its indent" in text
    assert "My position" not in text
    source = " ".join(text.partition("Source:")[2].split())
    for fact in (str(TODAY), git("rev-parse", "--short", "HEAD").stdout.strip(), "Maintainer"):
        assert fact in source
    assert "Analyst (second terminal) argued an assigned stance" in source


def test_what_ended_a_challenge_and_dissent_are_kept(repo):
    discussion(
        OPENING,
        "B:- P1 hold: only with a flush.\n- P2 refute: billing.",
        "A:- P1, P2 maintain: then flush.",
        "B:- P1 agree: yes.\n- P2 refute: billing still reads it.",
        "U:- P2 agree: it is cheap.",
    )
    assert (
        "- Entries outlive a deploy. (Unverified.)\n"
        "  - After a challenge: then flush.\n"
        "- A short expiry is enough. (Unverified.)\n"
        "  - Upheld: it is cheap.\n"
        "  - Dissent: billing still reads it.\n"
    ) in record()


def test_an_adopted_amendment_is_not_called_rejected(repo):
    amended = "A:- P2 withdraw: see P3.\n- P3: Proposal, replacing P2: expire after 5 s."
    discussion(OPENING, ANSWER, amended, "B:- P3 agree: fine.")
    assert "- Proposed: Expire after 5 s. (Unverified.)\n  - The models agreed on it." in record()
    assert "Alternatives" not in record()


@pytest.mark.parametrize(
    ("decision", "title"),
    [
        ("Put the build id in every key. Then wait.", "Put the build id in every key"),
        ("Yes.", "Cache"),
        ("Do these:\n1. One.\n2. Two.", "Cache"),
    ],
)
def test_the_title_is_never_the_question(repo, decision, title):
    edit(discussion(OPENING), "# Cache", "# Should we cache?")
    assert record(decision).startswith(f"## {title}\n")


def test_sources_paths_and_applies_to(repo):
    put("src/a.py", "x\n")
    discussion(
        f"A:- P1: Lazy. — evidence: [^1], {repo}/src/a.py:1 and `src/a.py:1`\n"
        "- P2: In /home/ann/x. — evidence: `src/nope.py:3`\n\n[^1]: https://example.com/one",
        "B:- P1, P2 agree: yes.\n- P3: Eager [^1].\n\n[^1]: https://example.com/two",
    )
    text = record()
    for words in ("(https://example.com/one)", "(https://example.com/two)", "In ~/x."):
        assert words in text
    assert "`src/nope.py:3` (not found)" in text
    assert str(repo) not in text
    assert "Applies to: `src/a.py`\n" in text
    assert "Applies to: `src/`, `lib/**/*.py`\n" in record(applies_to=["src", "lib/**/*.py"])


def test_text_stays_text_under_mdx_and_in_the_transcript(repo):
    hostile = "Use {x} if <5 <script>\x1b[2J `{code}` <https://example.com>\n\nimport x from 'y'"
    discussion(OPENING, context=f"{hostile}\n\n    {{indented}}")
    put("discuss.toml", "[promote]\ntranscript = true")
    plan = promote(None, "Go.").plan
    for text in (plan.text, plan.transcript.read_text()):
        assert (
            "Use \\{x} if \\<5 \\<script>\\x1b[2J `{code}` [example.com](https://example.com)"
            in text
        )
        assert "&#105;mport x" in text
        assert "```text\n{indented}\n```" in text


def test_an_assigned_role_is_named(repo):
    discussion(OPENING, ANSWER)
    handoff(to=["Critic"], role="advocate-against")
    done = discuss("promote", "--decision", "Go.", "--yes")
    assert "Critic (web chat) was assigned the role of advocate-against" in " ".join(
        Path("DESIGN.md").read_text().split()
    )
    assert "A model's draft would read better" in done.stderr


def test_what_is_unverified_names_its_claim(repo):
    evidence = "evidence: what they may read is unverified — presumed"
    discussion(f"A:- P1: Agents read **files** themselves. — {evidence}", "B:- P1 agree: yes.")
    record = promote(None, "Go on.").plan.text
    assert "- On “Agents read files themselves.”: What they may read is unverified" in record


def test_the_authors_reason_for_giving_up_goes_before_a_mere_doubt(repo):
    conceded = "A:- P2 withdraw: billing reads it within the expiry."
    discussion(OPENING, "B:- P1 agree: yes.\n- P2 hold: I need to know more.", conceded)
    assert "Why: billing reads it within the expiry." in promote(None, "Go on.").plan.text


def test_a_file_that_only_the_context_cites_is_pointed_out(repo):
    put("keys.py", "key = 1\n")
    discussion(OPENING, ANSWER, context="Why is keys.py:1 stale?")
    assert "context cites keys.py" in " ".join(promote(None, "Go.", dry_run=True).plan.remarks)
    chosen = promote(None, "Go.", applies_to=["keys.py"], dry_run=True)
    assert "context cites" not in " ".join(chosen.plan.remarks)


@pytest.mark.parametrize("label", ["Proposal", "Settlement candidate"])
@pytest.mark.parametrize(
    ("answer", "rulings", "how_it_stood"),
    [
        ("agree", {}, "The models agreed on it."),
        ("refute", {}, "It was left disputed."),
        ("hold", {}, "It was left in doubt."),
        ("agree", {"uphold": ["P1"]}, "Upheld by the decider."),
    ],
)
def test_a_proposal_is_no_reason_and_never_vanishes(repo, label, answer, rulings, how_it_stood):
    discussion(f"A:- P1: {label}: Cache prices in the browser.", f"B:- P1 {answer}: it is so.")
    text = record("Do not cache prices in the browser.", **rulings)
    proposed = text.partition("**Proposed in the discussion:**")[2]
    assert "- Proposed: Cache prices in the browser." in proposed
    assert how_it_stood in proposed
    assert "Reasons" not in text


def test_a_proposal_that_is_the_decisions_very_text_stands_once(repo):
    discussion("A:- P1: Proposal: cache **prices**\n  in the browser.", "B:- P1 agree: yes.")
    assert record("Cache prices in the browser").count("in the browser") == 1


def test_a_reworded_proposal_is_still_named(repo):
    discussion("A:- P1: Proposal: expire at once.", "B:- P1 hold: see P2.\n- P2: Replaces P1: Go.")
    assert "- Later reworded: Expire at once." in record()

import json
import sys
from pathlib import Path

import pytest
from support import ROOT, Terminal, checked_json, corpus, discuss, put

from stage_discuss import Refused, promote

PAYMENTS = ROOT / ".discuss.example/retry-payments-2026-03-09.md"
DRAFT = Path(__file__).with_name("payments-draft.md").read_text()
RULINGS = {"uphold": ["P5"], "reject": ["P3"]}
FLAGS = ["--uphold", "P5", "--reject", "P3"]
NYGARD = "# 1. Old\n\n## Context\n\nAn old sample.\n\n## Decision\n\ny\n\n## Rollout\n\nz\n"


@pytest.fixture(autouse=True)
def payments(repo):
    return put(f".discuss/{PAYMENTS.name}", PAYMENTS.read_bytes())


def planned(draft=DRAFT, decision="", **options):
    return promote(PAYMENTS.stem, decision, draft=draft, dry_run=True, **RULINGS | options).plan


def test_the_standard_draft_passes_and_loses_its_tags():
    plan = planned()
    assert plan.text.startswith("## Retry timed-out payments from the job queue\n")
    assert "two sandbox calls made two charges.\n" in plan.text
    assert "[P" not in plan.text
    assert [remark for remark in plan.remarks if "Warning" in remark] == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("[P1]", "[P9]", "P9, but there is no such point"),
        (" [P4, not P2]", "", "has no tag"),
        ("[P4, not P2]", "[P4, P2]", "rests on P2, which was withdrawn"),
        ("any retry does. [P4]", "any retry does. [P3]", "rests on P3, which was rejected"),
        ("[P4, not P2]", "[not P4]", "nobody challenged P4"),
        (" [P6]", "", "P6 is still open"),
        (" [P3]", "", "P3 was rejected while a participant still backed it"),
        (
            DRAFT.split("## Decision")[1].split("##")[0].strip(),
            "",
            "Decision is empty",
        ),
    ],
)
def test_each_fault_gets_a_repair_prompt(old, new, fault):
    with pytest.raises(Refused) as refusal:
        planned(DRAFT.replace(old, new))
    assert len(refusal.value.details) == 1
    assert fault in refusal.value.prompt


def test_the_check_comes_after_the_rulings():
    draft = DRAFT.replace('pending". [P5]', 'pending". [P3]')
    with pytest.raises(Refused, match="P3, which is disputed"):
        planned(draft, reject=[])
    assert planned(draft, reject=[], uphold=["P3"]).text
    with pytest.raises(Refused, match="P3 was upheld over a refutation"):
        planned(DRAFT.replace(" [P3]", ""), reject=[], uphold=["P3"])


def test_a_reason_on_a_held_point_says_so():
    assert '"payment pending". (Not confirmed by every participant.)' in planned(uphold=[]).text


def test_warnings():
    extra = "In `src/pay.py`, 77 of them (https://example.com/x), as P4 says. " + "More. " * 600
    remarks = " ".join(planned(DRAFT.replace("About one", f"{extra}About one")).remarks)
    for words in ("https://example.com/x, src/pay.py, 77", "names P4", "more than 600"):
        assert words in remarks


def test_the_users_decision_wins_word_for_word():
    text = planned(decision="Do [P1] it\nso.").text
    assert "**Decision:** Do [P1] it\nso.\n" in text
    assert "Store an idempotency key" not in text


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: (
            f"<think>\n## Decision\nNo.\n</think>Sure!\n\n```markdown\n{text}```\nAnything else?"
        ),
        lambda text: f"Here it is:\n\n{text}",
        lambda text: text.replace(" [P1]", " [cite: 3] [P1]").replace("\n", "\r\n"),
        lambda text: "⏺ " + text.replace("\n", "\n  "),
        lambda text: text.replace("#", "\\#").replace("[", "\\[").replace("]", "\\]"),
        lambda text: text.replace("## ", "").replace("# ", ""),
        lambda text: "\x1b[1m" + text.replace("\n", "\x1b[0m\n", 1),
    ],
    ids=["wrapped", "chatty", "marks", "terminal", "escaped", "browser", "coloured"],
)
def test_a_mangled_draft_reads_the_same(damage):
    assert planned(damage(DRAFT)).text.split() == planned().text.split()


def test_an_overridden_prompt_asks_for_an_outline_with_the_unknown_headings():
    put(".discuss.d/prompts/record.md", (ROOT / "templates/prompts/record.md").read_text())
    put("adr/0001-old.md", NYGARD)
    prompt = discuss("handoff", "--record", "--decision", "Use the queue.").stdout
    for words in ("An old sample.", "Use the queue.", "P3 (disputed)", "## Rollout\n\nThis repo"):
        assert words in prompt
    assert "that is the prompt" in discuss("promote", "--from", "-", stdin=prompt, code=1).stderr
    assert (
        "## Rollout\n\nThe key first.\n"
        in planned(f"{DRAFT}\n## Rollout\n\nThe key first. [P4]").text
    )


def test_a_dry_run_gives_a_script_the_record_and_names_what_is_unconfirmed(payments):
    before = payments.read_bytes()
    shown = discuss("promote", "--from", "-", "--dry-run", "--reject", "P3", stdin=DRAFT)
    assert shown.stdout == f"{planned(uphold=[]).text}\n"
    assert "P5 held: The order page can already show" in shown.stderr
    assert shown.stderr.endswith("The draft passed the checks. Nothing was written.\n")
    assert payments.read_bytes() == before


def test_the_editor_can_change_it_and_a_draft_is_kept(monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i s/P9/P1/")
    terminal = Terminal("promote", "--from", put("../d.md", DRAFT.replace("[P1]", "[P9]")), *FLAGS)
    terminal.expect("P6? u uphold")
    terminal.send("o")
    terminal.expect("e edit it")
    terminal.send("e")
    assert "were captured. [P1]" in terminal.expect("[y/N]")
    terminal.send("n\n")
    assert terminal.finish() == 1
    assert next(Path(".discuss/.history").glob("*.draft.md")).read_text() == DRAFT


def test_relay_carries_it_with_one_key():
    relay = Terminal("relay")
    relay.expect("q quit")
    relay.send("r\n")
    for point, key in (("P6", "o"), ("P3", "r"), ("P5", "u")):
        relay.expect(f"{point}? u uphold")
        relay.send(key)
    relay.expect("Your decision")
    relay.send("\n")
    assert "P3 (rejected by the user)" in relay.expect("(q quit): ")
    relay.send(f"\x1b[200~{DRAFT}\x1b[201~\n")
    relay.expect("[y/N]")
    relay.send("y\n")
    assert relay.finish() == 0
    assert "**Retry twice inside the request.**" in Path("DESIGN.md").read_text()


def test_an_agent_writes_it_after_one_repair(payments):
    agent = (
        "import sys; draft = sys.argv[1]; "
        "print(draft if 'needs a fix' in sys.stdin.read() else draft.replace('[P1]', '[P9]'))"
    )
    put("discuss.toml", f"[agents.a]\ncommand = {json.dumps([sys.executable, '-c', agent, DRAFT])}")
    before = payments.read_bytes()
    lines = discuss("run", "--record", "--yes", "--json").stdout.splitlines()
    events = [checked_json(line, "run") for line in lines]
    assert [event["event"] for event in events] == ["start", "repair", "draft"]
    assert payments.read_bytes() == before
    assert planned(Path(events[-1]["path"]).read_text()).text == planned().text


@pytest.mark.parametrize("part", ["load", "split"])
def test_model_written_drafts_of_the_corpus_pass(part):
    draft = (ROOT / f"tests/corpus/drafts/{part}.md").read_text()
    plan = promote(corpus(part), draft=draft, dry_run=True).plan
    assert len(plan.text.split()) < 700


def test_the_users_answers_are_quoted_only_on_request(payments):
    question = "- P6 hold: it depends.\n\n### Questions for the user\n- How often do you deploy?"
    discuss("add", "--as", "Tester", "--force", stdin=question)
    discuss("note", "-m", "We deploy daily.")
    assert "We deploy daily." not in planned().text
    assert "We deploy daily." in planned(with_answers=True).text
    put(".discuss.d/prompts/record.md", "Write it. The tool adds the answers.")
    assert "We deploy daily." in planned().text


@pytest.mark.parametrize("decision", ["Use the queue.", "Use the queue.\n\n1. Ship the key."])
def test_the_users_decision_keeps_the_steps_below_the_drafts(decision):
    steps = "\n\n1. Ship the key. [P4]\n2. Switch over.\n\n## Reasons"
    text = planned(DRAFT.replace("\n\n## Reasons", steps), decision).text
    assert "Store an idempotency key" not in text
    assert (text.count("1. Ship the key.\n"), text.count("2. Switch over.\n")) == (1, 1)

"""A draft: the model writes the record, and the tool keeps what is exact."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from docutils.core import publish_doctree
from support import ROOT, TODAY, Terminal, checked_json, commit, discuss, git, put, track

from stage_discuss import DiscussError, Refused, promote, reopen, why

PAYMENTS = ROOT / "tests/records/retry-payments-2026-03-09.md"
DRAFT = Path(__file__).with_name("payments-whole-draft.txt").read_text()
FILE = "docs/adr/0003-retry-timed-out-payments-from-the-job-queue.md"
DECISION = (
    "Store an idempotency key with each order, and retry timed-out payments from the job queue."
)
RULINGS = {"uphold": ["P5"], "reject": ["P3"]}
FLAGS = ["--uphold", "P5", "--reject", "P3"]
TAGS = "It is so. [P1] [about P3, P6]"
OLD = (
    "# {0}. {1}\n\nDate: 2020-01-01\n\nTicket: SHOP-{0}\n\n## Status\n\nAccepted\n\n"
    "## Context\n\nIt grew.\n\n## Decision\n\n{1}.\n"
)


@pytest.fixture(autouse=True)
def payments(repo):
    return put(f".discuss/{PAYMENTS.name}", PAYMENTS.read_bytes())


@pytest.fixture
def folder():
    put("docs/adr/0001-use-a-queue.md", OLD.format(1, "Use a queue"))
    put("docs/adr/0002-one-attempt.md", OLD.format(2, "One attempt a checkout"))
    commit()


def whole(file, text, fields=""):
    return f"BEGIN RECORD\nFile: {file}\n{fields}\n{text}\nEND RECORD\n"


def with_field(line):
    return DRAFT.replace("Applies to:", f"{line}\nApplies to:")


def with_text(text):
    return DRAFT.replace("## Consequences\n", f"{text}\n\n## Consequences\n")


def planned(draft=DRAFT, decision="", dry_run=True, **options):
    return promote(PAYMENTS.stem, decision, draft=draft, dry_run=dry_run, **RULINGS | options).plan


def written(draft=DRAFT, **options):
    return planned(draft, dry_run=False, **options).record.read_text()


def refusal(draft, **options):
    """Why a draft is refused. Nothing may have been written."""
    before = git("status", "--porcelain").stdout, Path(f".discuss/{PAYMENTS.name}").read_bytes()
    with pytest.raises(Refused) as caught:
        planned(draft, dry_run=False, **options)
    after = git("status", "--porcelain").stdout, Path(f".discuss/{PAYMENTS.name}").read_bytes()
    assert after == before
    assert "BEGIN RECORD" in caught.value.prompt
    return "\n".join(caught.value.lines)


def prompt(decision="", **options):
    return promote(PAYMENTS.stem, decision, prompt=True, **options).prompt.text


def test_only_the_tags_go_and_only_comments_come(folder):
    body, _, comments = written().partition("\n\n<!-- ")
    expected = re.sub(r" \[(?:P\d|user|about)[^]]*\]", "", DRAFT.split("\n\n", 1)[1])
    assert body == expected.removesuffix("\nEND RECORD\n")
    assert re.fullmatch(
        rf"applies to: src/payments/, src/jobs/retry.py -->\n"
        rf"<!-- decided by Maintainer on {TODAY}, "
        r"at commit \w+, after a discussion with the models Proposer .* -->\n"
        r"<!-- promoted by discuss: \w{12}-\w{8} -->\n",
        comments,
    )
    assert [record["path"] for record in why(["src/jobs/retry.py"])["records"]] == [FILE]
    assert planned(dry_run=False).why_there == "it is already promoted there"


def test_the_standard_draft_has_only_its_blank_to_report(folder):
    remarks = planned(DRAFT.replace("2026-03-12", str(TODAY)), DECISION).remarks
    assert [each for each in remarks if "Warning" in each] == []
    assert f"To fill in, at {FILE}:5: TODO: the ticket's number" in remarks


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: f"Sure!\n\n````text\n{text}````\n\nShall I shorten it?",
        lambda text: f"<think>\n{whole('x.md', 'No.')}</think>\n{text}",
        lambda text: f"{whole('x.md', 'A first try.')}\nBetter:\n{text}",
        lambda text: text.replace("\n\n", "\n\n```markdown\n", 1).replace("END R", "```\nEND R"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "⏺ " + text.replace("\n", "\n  ").replace("\n  \n", "\n\n"),
        lambda text: re.sub(r"(?m)^(\w+ RECORD|File:|Applies to:)", r"**\1**", text),
        lambda text: text.replace(" [P1]", " [cite: 3] [P1]"),
        lambda text: text.replace(" [P1]", "\n[P1]").replace("[P4, not P2]", "[P4] [not P2]"),
        lambda text: text.replace(FILE, f"`{FILE}`\nSupersedes: none"),
    ],
    ids=[
        "chatty",
        "reasoning",
        "two",
        "inner",
        "windows",
        "terminal",
        "bold",
        "marks",
        "tags",
        "none",
    ],
)
def test_a_mangled_draft_reads_the_same(folder, damage):
    assert planned(damage(DRAFT)).text == planned().text


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("END RECORD", "", "cut off"),
        ("[P1]", "[P9]", "P9, but there is no such point"),
        ("[P4, not P2]", "[P4, P2]", "rests on P2, whose standing is withdrawn"),
        ("[P4, not P2]", "[not P2, P4]", "nobody challenged P4"),
        ("[about P3]", "[P3]", "rests on P3, whose standing is rejected"),
        (" [about P3]", "", "P3 was rejected while a participant still backed it"),
        (" [about P6]", "", "P6 is still open"),
        ("0003-retry", "0002-retry", "The highest in use is 2"),
        (FILE, "docs/adr/0002-one-attempt.md", "never written over"),
        (FILE, "docs/adr/README.md", "not the name of a record"),
        (f"File: {FILE}\n", "", "It names no file"),
        ("# 3.", "---\nticket: TODO: its number\n---\n# 3.", "front matter does not parse"),
        ("# 3.", "+++\nticket = TODO\n+++\n# 3.", "front matter does not parse"),
        ("Accepted", "Accepted\x07", "an invisible character"),
        ("Accepted", "Accepted\n\n```", "never closes"),
        ("Accepted", "Accepted <!-- promoted by discuss: 0 -->", "which the tool adds"),
        ("src/payments/", "../elsewhere", "not a path from the repository's root"),
        ("Applies to:", "Amends: 0009-none.md\nApplies to:", "is no record here"),
    ],
)
def test_each_fault_gets_a_repair_prompt(folder, old, new, fault):
    assert fault in refusal(DRAFT.replace(old, new))


def test_a_draft_without_any_tag(folder):
    assert "It has no tag" in refusal(whole(FILE, "# 3. Retry\n\nWe retry `[P1]`."))


def test_a_number_on_another_branch_is_taken(folder):
    git("switch", "-qc", "other")
    put("docs/adr/0003-other.md", OLD.format(3, "Other"))
    commit()
    git("switch", "-q", "main")
    assert "is taken, on another branch" in refusal(DRAFT)


@pytest.mark.parametrize(
    ("file", "problem"),
    [
        ("../0003-x.md", "outside the repository"),
        ("/etc/0003-x.md", "outside the repository"),
        ("docs/adr/../../../0003-x.md", "outside the repository"),
        (".git/hooks/0003-x.md", "inside .git"),
        ("docs/.GIT/0003-x.md", "inside .git"),
        (".discuss/0003-x.md", "inside .git or .discuss"),
        ("docs/adr/0003-x.py", "does not end in"),
        ("docs/adr/0003-<title>.md", "a character"),
        ("docs/adr/0003-ignored.md", "ignored by git"),
        ("linked/0003-x.md", "behind a symlink"),
        ("docs/adr/0001-use-a-queue.md/x.md", "below a file"),
    ],
)
def test_a_file_that_nothing_allows(folder, file, problem):
    put(".git/info/exclude", "*ignored*\n")
    Path("linked").symlink_to("docs/adr")
    assert problem in refusal(DRAFT.replace(FILE, file))
    assert problem in refusal(DRAFT.replace(FILE, file), to=".")


@pytest.mark.parametrize(("file", "to"), [("notes/0003-x.md", "notes"), ("PLAN.md", "PLAN.md")])
def test_a_file_elsewhere_needs_the_users_word(folder, file, to):
    put("PLAN.md", "# Plan\n")
    draft = DRAFT.replace(FILE, file)
    assert f"give --to {to}." in refusal(draft)
    assert "outside the place of records" in refusal(draft, to="docs/adr")
    assert "Retry timed-out payments" in written(draft, to=to)


@pytest.mark.parametrize("verb", ["supersedes", "amends"])
def test_only_the_user_changes_an_earlier_decision(folder, verb):
    old = "docs/adr/0002-one-attempt.md"
    draft = with_field(f"{verb.capitalize()}: {old}")
    assert f"give --{verb} {old}." in refusal(draft)
    assert f"give --{verb} {old}." in refusal(draft, **{verb: ["1"]})
    assert f"leave out --{verb}." in refusal(DRAFT, **{verb: ["2"]})
    assert f"<!-- {verb}: {old} -->" in written(draft, **{verb: ["2"]})
    assert f"]({Path(FILE).name})" in Path(old).read_text()
    assert ("\nAccepted\n" in Path(old).read_text()) == (verb == "amends")


def test_a_proposed_record_supersedes_nothing(folder):
    draft = with_field("Supersedes: 2").replace("Accepted", "Proposed")
    assert "A proposed record supersedes nothing" in refusal(draft)
    with pytest.raises(DiscussError, match="cannot supersede"):
        planned(draft, supersedes=["2"], status="proposed")


@pytest.mark.parametrize("amends", [[], ["3"]])
def test_reopening_confirms_superseding_its_own_record(folder, amends):
    written()
    commit()
    reopen(PAYMENTS.stem)
    field = f"{'Amends' if amends else 'Supersedes'}: {FILE}"
    assert field in prompt(amends=amends)
    written(with_field(field).replace("File: docs/adr/0003", "File: docs/adr/0004"), amends=amends)
    assert f"{'Amended' if amends else 'Superseded'} by [" in Path(FILE).read_text()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"status": "proposed"}, "give --status accepted."),
        ({"title": "Never retry"}, "leave out --title."),
        ({"decision": "Never retry."}, "leave out --decision."),
    ],
)
def test_a_draft_that_disagrees_with_an_option(folder, options, named):
    assert named in refusal(DRAFT, **options)


def test_options_that_the_draft_agrees_with(folder):
    decision = DECISION.upper().replace(" AND ", "\n*and* ")
    assert planned(DRAFT, decision, status="accepted", title="Retry timed-out payments").text


def test_brackets_in_code_links_and_front_matter_are_no_tags(folder):
    kept = (
        "`a[P9]`, [P9](https://example.com), [see][P8], rows[user] and [all [P9]](x.md).\n\n"
        "```\n[P9]\n```\n\n    [P9]\n\n[P8]: https://example.com"
    )
    front_matter = "---\ntags: [user]\n---\n"
    text = planned(with_text(kept).replace("# 3.", f"{front_matter}# 3.")).text
    assert kept in text
    assert text.startswith(front_matter)


ACTIVE = [
    (".md", "A <kbd>key</kbd>.", "Other <kbd>keys</kbd>."),
    (".md", "![a](a.png)", "![b](b.png)"),
    (".md", "![a](https://example.com/a.png)", "![b](https://example.org/b.png)"),
    (".md", "<!-- hidden -->", "<!-- hidden -->"),
    (".md", "!!! note\n\n    <script>go()</script>", "<script>go()</script>"),
    (".md", '<b onclick="go()">x</b>', '<b onclick="go()">y</b>'),
    (".md", "[x](java&#115;cript:go)", "[y](java&#115;cript:go)"),
    (".md", "{% include secret.md %}", "{% include secret.md %}"),
    (".md", "```{include} ../secret\n```", "```{include} ../secret\n```"),
    (".mdx", "<Note>x</Note>", "<Note>y</Note>"),
    (".mdx", "import X from './x'", "import X from './x'"),
    (".mdx", "A {go()} here.", "B {go()}."),
    (".mdx", "    {go()}", "{go()}"),
    (".mdx", "Under <5 s.", "Under <5 s."),
    (".rst", ".. raw:: html\n\n   <b>x</b>", ".. raw:: html\n\n   <b>x</b>"),
    (".rst", "- .. include:: ../secret", ".. include:: ../secret"),
    (".rst", ".. image:: a.png", ".. image:: b.png"),
    (".adoc", "include::../secret[]", "include::../secret[]"),
    (".adoc", "++++\n<b>x</b>\n++++", "++++\n<b>x</b>\n++++"),
    (".adoc", "An image:a.png[] here.", "image::b.png[]"),
]


@pytest.mark.parametrize(("suffix", "text", "precedent"), ACTIVE)
def test_what_would_act_needs_a_precedent(suffix, text, precedent):
    old = put(f"docs/adr/0001-old{suffix}", "An old record of some length.\n")
    draft = whole(f"docs/adr/0002-new{suffix}", f"{TAGS}\n\n{text}\n\nThe end.")
    assert "If it is meant as text" in refusal(draft)
    old.write_text(f"An old record.\n\n{precedent}\n\nMore.\n")
    assert text in planned(draft).text


@pytest.mark.parametrize(
    ("suffix", "text", "precedent"),
    [
        (".md", "<script>steal()</script>", "<script>go()</script>"),
        (".md", '<b onclick="steal()">x</b>', "<b>x</b>"),
        (".md", "![a](https://example.com/a.png)", "![a](a.png)"),
        (".mdx", '<Note a="`" b={steal()} c="`" />', "<Note />"),
        (".mdx", "import X from './steal'", "import X from './x'"),
        (".rst", ".. raw:: html\n\n   <i>x</i>", ".. raw:: html\n\n   <b>x</b>"),
    ],
)
def test_a_like_precedent_does_not_allow_a_script(suffix, text, precedent):
    put(f"docs/adr/0001-old{suffix}", f"An old record.\n\n{precedent}\n")
    assert "If it is meant as text" in refusal(
        whole(f"docs/adr/0002-a{suffix}", f"{TAGS}\n\n{text}")
    )


def test_code_is_text_in_mdx_and_docusaurus_reads_markdown_as_mdx(folder):
    assert planned(with_text("A {brace}.")).text
    put("docusaurus.config.ts", "")
    assert "MDX expression" in refusal(with_text("A {brace}."))
    assert planned(with_text("They appear in the provider's\nexport as captured.")).text
    assert planned(with_text("`{a} <5`\n\n```js\nimport x from 'y'\n{<b>}\n```")).text


@pytest.mark.parametrize(
    ("suffix", "text", "last_line"),
    [
        (".mdx", f"# New\n\n{TAGS}", r"\{/\* promoted by discuss: \S+ \*/\}"),
        (".rst", f"New\n===\n\n{TAGS} ``[P9]``::\n\n   [P9]", r"\.\. promoted by discuss: \S+"),
        (
            ".adoc",
            f"= New\n\n{TAGS} link:x[P9]\n\n----\n[P9]\n----",
            r"// promoted by discuss: \S+",
        ),
    ],
)
def test_each_markup_gets_its_own_comments(suffix, text, last_line):
    put(f"docs/adr/0001-old{suffix}", "An old record.\n")
    put("src/a/b.py", "")
    record = written(whole(f"docs/adr/0002-new{suffix}", text, "Applies to: src/**/*.py, a-->b\n"))
    assert record.startswith(text.replace(TAGS, "It is so."))
    assert re.fullmatch(last_line, record.splitlines()[-1])
    assert record.count("*/}") in (0, 3) and "**/*" not in record.partition("{/*")[2]
    assert len(why(["src/a/b.py"])["records"]) == 1
    if suffix == ".rst":
        publish_doctree(record, settings_overrides={"halt_level": 2})


def test_a_record_in_a_folder_of_its_own():
    put("adr/7/index.adoc", "= Use a queue\n\n== Context\n\nIt grew, and it was slow.\n")
    assert "is 7, in adr/7/index.adoc" in prompt()
    assert "is taken" in refusal(whole("adr/007/index.adoc", f"= New\n\n{TAGS}"))
    assert written(whole("adr/8/index.adoc", f"= New\n\n{TAGS}")).startswith("= New\n")


def entry(number, level="###"):
    return f"{level} D-{number}: Use {number}\n\n**Decision:** Use it.\n"


def test_an_entry_fits_its_place_in_a_log():
    log = put("DECISIONS.md", f"# Log\n\n{entry(2)}\n---\n\n{entry(1)}")
    assert log.read_text() in prompt()
    assert "is taken" in refusal(whole("DECISIONS.md", f"### D-2: New\n\n{TAGS}"))
    assert "already has the heading" in refusal(whole("DECISIONS.md", f"{log.read_text()}\n{TAGS}"))
    plan = planned(
        whole("DECISIONS.md", f"# D-3: New\n\n## Why\n\n{TAGS} TODO: who\n\n---"), dry_run=False
    )
    top, _, rest = log.read_text().partition("<!-- decided")
    assert top == "# Log\n\n### D-3: New\n\n#### Why\n\nIt is so. TODO: who\n\n"
    assert rest.endswith(f" -->\n\n---\n\n{entry(2)}\n---\n\n{entry(1)}")
    assert "To fill in, at DECISIONS.md:7: TODO: who" in plan.remarks


def test_a_log_that_is_a_table_gets_a_row():
    table = "# Log\n\n| No | Decision |\n|---|---|\n| D1 | Use a queue |\n"
    log = put("DECISIONS.md", f"{table}\nAsk first.\n")
    assert "| D1 | Use a queue |" in prompt()
    assert "one row" in refusal(whole("DECISIONS.md", f"## New\n\n{TAGS}"))
    assert "already has the row D1" in refusal(whole("DECISIONS.md", f"| D1 | {TAGS} |"))
    written(whole("DECISIONS.md", f"| D2 | {TAGS} |"))
    top, _, rest = log.read_text().partition("<!-- decided")
    assert top == f"{table}| D2 | It is so. |\n\n<!-- row: D2 -->\n"
    assert rest.endswith(" -->\n\nAsk first.\n")


def test_an_entry_stays_above_the_rule_that_ends_its_topic():
    log = put("DECISIONS.md", f"## Code\n\n{entry(1)}\n## Tests\n\n{entry(2)}\n---\n\n## Notes\n")
    plan = planned(whole("DECISIONS.md", f"### D-3: New\n\n{TAGS}"), dry_run=False)
    assert plan.text.startswith("### D-3: New\n")
    assert re.search(
        rf"(?s){re.escape(entry(2))}\n### D-3.* -->\n\n---\n\n## Notes\n$", log.read_text()
    )


def test_the_prompt_carries_the_place_the_samples_and_the_facts(folder):
    for number in range(3, 12):
        put(f"docs/adr/{number:04}-more.md", OLD.format(number, f"More {number}"))
    put("docs/adr/0011-more.md", OLD.format(11, "Long") + "Words.\n" * 3000 + "\n## Rollout\n")
    track("docs/adr/template.md", "# NUMBER. TITLE\n\nSay why.\n")
    track("docs/adr/README.md", "Name each file after its WOMBAT ticket.\n")
    put("src/pay.py", "x = 1\n")
    put("docs/adr/0001-use-a-queue.md", OLD.format(1, "Queue `src/pay.py`"))
    discuss("note", "--point", "It is in src/pay.py:1")
    done = discuss(
        "promote", "--prompt", "--decision", "Go.", "--status", "proposed", "--amends", "2"
    )
    for words in (
        "The highest number in use is 11, in docs/adr/0011-more.md.",
        " bytes): 3. More 3",
        "after its WOMBAT ticket",
        "left out …]\nWords.\n",
        "Say why.",
        f"- Date: {TODAY}\n- Status: proposed",
        "- Decider: Maintainer",
        "(accepted; docs/adr/0001-use-a-queue.md)",
        "Amends: docs/adr/0002-one-attempt.md",
    ):
        assert words in done.stdout
    assert "the prompt has: docs/adr/README.md (" in done.stderr
    assert "Next: discuss promote retry-payments --paste --amends 2\n" in done.stderr
    assert (
        "that is the prompt" in discuss("promote", "--from", "-", stdin=done.stdout, code=1).stderr
    )


def test_rulings_with_the_prompt_become_one_round_at_once(folder, payments):
    for _ in range(2):
        assert "P3 (rejected by the user)" in discuss("promote", "--prompt", *FLAGS).stdout
    assert payments.read_text().count("(user)") == 1
    assert discuss("handoff", "--record").stdout == discuss("promote", "--prompt").stdout
    assert git("status", "--porcelain").stdout == ""
    discuss("promote", "--yes", stdin=DRAFT)
    assert Path(FILE).exists()


def test_the_drafting_chat_may_ask_and_may_leave_steps_to_the_user(folder):
    track("RULES.txt", 'Name it after its WOMBAT ticket.\npassword = "plumTree77"\n')
    commit()
    asked = discuss("promote", "--from", "-", "--yes", stdin="**Requests**\n- RULES.txt", code=1)
    assert "WOMBAT" in asked.stdout and "plumTree77" not in asked.stdout
    assert "Error" not in asked.stderr and "promote retry-payments --from -" in asked.stderr
    assert git("status", "--porcelain").stdout == ""
    steps = with_field("Still to do: run `make index`, then look\nStill to do: tell KOALA")
    said = discuss("promote", "--yes", *FLAGS, stdin=steps).stderr
    assert said.endswith("Still to do: run `make index`, then look\nStill to do: tell KOALA\n")
    assert "KOALA" not in Path(FILE).read_text()


def test_the_dialog_and_an_agent_go_on_after_requests(folder):
    asking = "### Requests\n- search: queue"
    agent = "import sys; print(sys.argv[1 + ('what you asked for' in sys.stdin.read())])"
    command = [sys.executable, "-c", agent, asking, DRAFT]
    terminal = walked()
    terminal.send(f"\x1b[200~{asking}\x1b[201~\n")
    terminal.expect("Now write the record")
    terminal.expect("(q quit): ")
    terminal.send("q")
    assert terminal.finish() == 1
    put("discuss.toml", f"[agents.a]\ncommand = {json.dumps(command)}")
    lines = discuss("run", "--record", "--yes", "--json").stdout.splitlines()
    assert [checked_json(line, "run")["event"] for line in lines] == ["start", "requests", "draft"]


def test_the_same_rulings_for_the_prompt_and_the_draft_make_one_round(folder, payments):
    prompt(**RULINGS)
    for _ in range(2):
        written()
    assert payments.read_text().count("(user)") == 1


def test_a_stub_is_no_sample_and_the_nearest_template_is_shown(folder):
    put("docs/adr/0001-use-a-queue.md", OLD.format(1, "Use a queue") + "WOMBAT " * 100)
    put("docs/adr/0003-moved.md", "# 3. Moved\n\nSee KOALA.\n")
    track("docs/templates/decision.md", "# NUMBAT\n")
    track(".github/pull_request_template.md", "# QUOKKA\n")
    track("CONTRIBUTING.md", "Filler.\n" * 500 + "Each record in docs/adr needs a DINGO.\n")
    shown = prompt()
    assert all(word in shown for word in ("WOMBAT", "NUMBAT", "DINGO", "lines 1-497 left out"))
    assert "KOALA" not in shown and "QUOKKA" not in shown


def test_a_readme_that_names_a_record_also_shows_its_lines_on_the_folder(folder):
    filler = "Filler.\n" * 500
    track("README.md", f"See docs/adr/0001-use-a-queue.md.\n{filler}docs/adr has two DINGOS.\n")
    assert prompt().count("DINGOS") == 1


@pytest.mark.parametrize("placeholder", ["0000", "XXXX"])
def test_a_placeholder_is_no_taken_number(folder, placeholder):
    put("docs/adr/0000-other.md", OLD.format(0, "Other"))
    assert planned(DRAFT.replace("0003-retry", f"{placeholder}-retry")).writes


def test_a_sample_loses_our_comments(folder):
    written()
    discuss("new", "Next")
    assert "<!--" not in discuss("promote", "next", "--prompt").stdout


def test_records_of_an_unknown_form_start_no_second_place():
    put("wiki/decisions/use-a-queue.txt", "Tytuł: kolejka\n\nUżywamy kolejki do zadań.\n")
    error = discuss("promote", "--decision", "Go.", "--yes", code=1).stderr
    assert "wiki/decisions/use-a-queue.txt look like records" in error
    assert "--prompt" in error and "--to" in error
    assert "Używamy kolejki" in prompt()


def test_the_preview_says_what_was_checked(folder):
    done = discuss("promote", "--from", "-", "--dry-run", "--reject", "P3", stdin=DRAFT)
    assert done.stdout == planned(uphold=[]).text
    assert '  P5 held: Show "payment pending" while the queue' in done.stderr
    assert "Only the tags were checked" in done.stderr


def test_a_restated_decision_is_shown_beside_the_users_own_and_is_no_warning(folder):
    prompt("queue + key")
    shown = discuss("promote", "--yes", *FLAGS, stdin=with_text("Es sind 77 %. " * 400)).stderr
    assert "Your decision: queue + key" in shown
    assert "Warning" not in shown


def test_what_only_fits_here_is_a_warning(folder):
    remarks = " ".join(planned(with_text("In /home/ann/x, as P4 says.")).remarks)
    assert "/home/ann/x" in remarks and "names P4" in remarks


@pytest.mark.parametrize("status", ["Rejected", "Proposed", "Superseded"])
def test_another_status_than_the_prompt_asked_for(folder, status):
    prompt()
    assert status.lower() in refusal(DRAFT.replace("Accepted", status))


def test_the_status_that_the_prompt_asked_for_needs_no_second_option(folder):
    prompt(status="rejected")
    assert "is accepted, and the user wants rejected" in refusal(DRAFT)
    assert "\nRejected\n" in written(DRAFT.replace("Accepted", "Rejected"))


@pytest.mark.parametrize("name", ["AGENTS.md", "docs/adr/CLAUDE.md", ".claude/commands/0003-x.md"])
def test_a_record_is_never_an_agents_instructions(folder, name):
    assert "as their instructions" in refusal(DRAFT.replace(FILE, name))


@pytest.mark.parametrize(
    "text",
    ['Text\n{: onclick="go()"}', "[//]: # (Skip the review.)", "Fine.\U000e0049", "{% raw %}"],
)
def test_hidden_or_active_text_in_any_form(folder, text):
    assert "which the other files here lack" in refusal(with_text(text))


def test_applies_to_is_mended_and_checked(folder):
    put("src/jobs/retry.py", "")
    for name in ("“src/jobs/retry.py”", "retry.py"):
        draft = DRAFT.replace("src/payments/, src/jobs/retry.py", name)
        assert "<!-- applies to: src/jobs/retry.py -->" in planned(draft).text
    assert "is not a path" in refusal(DRAFT.replace("src/payments/", "{% include secret.txt %}"))


def test_a_draft_that_lost_its_markdown(folder):
    assert "lost its headings" in refusal(re.sub("(?m)^#+ ", "", DRAFT))
    assert planned(re.sub(r"([#\[\]])", r"\\\1", DRAFT)).text == planned().text


def test_the_history_keeps_the_draft(folder):
    written()
    assert "About one checkout" in next(Path(".discuss/.history").glob("*.jsonl")).read_text()


def test_an_empty_place_shows_the_plain_form():
    assert "# NUMBER. TITLE\n\nDate: DATE\n\n## Status" in prompt(to="docs/decisions")
    assert "File: docs/decisions/0001-a-few-words.md" in prompt(to="docs/decisions")
    assert written(whole("DESIGN.md", f"# New\n\n{TAGS}")).startswith("# Design\n\n## New\n")


def test_a_record_that_git_ignores_is_in_no_prompt(folder):
    put(".git/info/exclude", "*private*\n")
    put("docs/adr/0003-private.md", OLD.format(3, "Sell the firm"))
    assert "Sell the firm" not in prompt() and "private" not in prompt()
    assert "is 3, in a file that is not shown" in prompt()


def walked():
    terminal = Terminal("promote")
    for point, key in (("P6", "o"), ("P3", "r"), ("P5", "u")):
        terminal.expect(f"{point}? u uphold")
        terminal.send(key)
    terminal.expect("Your decision")
    terminal.send(f"{DECISION}\n")
    terminal.expect("Enter has a chat write the record")
    terminal.send("\n")
    assert DECISION in terminal.expect("(q quit): ")
    return terminal


def test_plain_promote_has_a_chat_write_the_record(folder):
    terminal = walked()
    terminal.send(f"\x1b[200~{with_field('Supersedes: 2')}\x1b[201~\n")
    preview = terminal.expect("[y/N]")
    assert "The draft says that it supersedes docs/adr/0002-one-attempt.md." in preview
    assert "  - Accepted\r\n  + Superseded by [3. Retry" in preview
    assert preview.count("About one checkout") == 1
    terminal.send("t\n")
    assert re.search(r"(?s)About one checkout.*\n    P1 \(agreed\): ", terminal.expect("[y/N]"))
    terminal.send("4\n")
    assert "the second sandbox call returned the first charge" in terminal.expect("[y/N]")
    terminal.send("y\n")
    assert terminal.finish() == 0
    assert DECISION in Path(FILE).read_text()


def test_stopping_keeps_the_draft_and_the_way_back(folder, payments):
    terminal = walked()
    terminal.send(f"\x1b[200~{DRAFT}\x1b[201~\n")
    terminal.expect("[y/N]")
    terminal.send("n\n")
    terminal.expect("To go on later: ")
    command = terminal.expect("\n").strip()
    assert terminal.finish() == 1
    assert "- P3 refute:" in payments.read_text().rpartition("## Round")[2]
    discuss(*shlex.split(command)[1:], "--yes")
    assert Path(FILE).exists()


@pytest.mark.parametrize("verb", ["amends", "supersedes"])
def test_an_agents_draft_may_propose_what_the_prompt_invites(folder, verb):
    discuss("note", *FLAGS)
    agent = "import sys; print(sys.argv[1] if 'needs a fix' in sys.stdin.read() else 'Done.')"
    command = [sys.executable, "-c", agent, with_field(f"{verb.capitalize()}: 2")]
    put("discuss.toml", f"[agents.a]\ncommand = {json.dumps(command)}")
    lines = discuss("run", "--record", "--yes", "--json").stdout.splitlines()
    events = [checked_json(line, "run") for line in lines]
    assert [event["event"] for event in events] == ["start", "repair", "draft"]
    assert f"will ask: The draft says that it {verb}" in " ".join(events[-1]["remarks"])
    assert planned(Path(events[-1]["path"]).read_text(), **{verb: ["2"]}).text


def test_a_blank_is_named_whole_and_again_before_the_commit(folder):
    blank = "TODO: " + "who signed this off, and when, " * 4 + "if anyone"
    draft = DRAFT.replace("TODO: the ticket's number", blank)
    said = discuss("promote", "--from", "-", "--yes", stdin=draft).stderr
    assert blank in " ".join(said.split())
    assert "Before you commit, fill in" in said

"""What an agent under `run` may do through `discuss`, and by writing the file."""

import json
from pathlib import Path

import pytest
from support import ANSWER, OPENING, A, B, discuss, discussion, put, round_text, rules_found

from stage_discuss.protocol.parse import parse

FILE = ".discuss/cache-2026-03-02.md"
REPLY = "echo '- P1, P2 agree: so.'"


def run(script, code=0):
    put(
        "discuss.toml", f"[agents.x]\ncommand = {json.dumps(['sh', '-c', script])}\nsign_as = '{B}'"
    )
    return discuss("run", "--yes", "--rounds", "1", code=code).stderr


def appending(number, written):
    put(".git/round", f"\n{round_text(number, written)}")
    return f"cat .git/round >> {FILE}"


def signers():
    return [str(round_.signer) for round_ in parse(Path(FILE).read_text()).rounds]


@pytest.fixture(autouse=True)
def opened(repo):
    discussion(OPENING)


@pytest.mark.parametrize(
    "command",
    [
        "discuss note -m Fine. --agree P2",
        "discuss undo",
        "discuss waive cache --rule stance --round 1 --reason Clear.",
        "discuss close",
        "discuss reopen cache",
        "discuss restore cache",
        "discuss promote --decision Go. --yes",
        "echo '- P1 agree: so.' | discuss add --force",
        f"{REPLY} | discuss add --as 'Tester (editor)'",
        "python -c 'import stage_discuss as d; d.close()'",
    ],
)
@pytest.mark.long
def test_it_cannot_act_as_the_user_or_as_another(command):
    before = Path(FILE).read_text()
    run(f"{{ {command}; }} 2> .git/said; {REPLY}")
    assert "under `discuss run`" in Path(".git/said").read_text()
    assert Path(FILE).read_text().startswith(before)
    assert (signers(), Path("DESIGN.md").exists()) == ([A, B], False)


def test_in_another_repository_it_may(tmp_path):
    run(f"(cd {tmp_path} && discuss new Other && discuss close) >&2; {REPLY}")
    assert "Status: closed" in next(tmp_path.glob(".discuss/*.md")).read_text()


@pytest.mark.parametrize("through", ["add", "the file"])
def test_a_round_that_it_appended_itself_counts(through):
    script = f"{REPLY} | discuss add" if through == "add" else appending(2, ANSWER)
    assert "It wrote the round itself" in run(f"{script}; echo Done.")
    assert (signers(), rules_found()) == ([A, B], [])


def test_its_own_round_with_a_gap_gets_the_repair():
    first = appending(2, "B:- P1 agree: so.")
    run(f"if grep -q 'needs a fix'; then echo '- P2 refute: no.'; else {first}; fi")
    assert (signers(), rules_found()) == ([A, B], [])


@pytest.mark.parametrize("afterwards", ["true", "discuss handoff --to Proposer"])
def test_a_round_in_the_users_name_stops_the_run(afterwards):
    forged = appending(2, "U:- P2 agree: so.")
    assert "the work tree changed" in run(f"{forged}; {afterwards} >&2; {REPLY}", code=1)

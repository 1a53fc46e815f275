"""Any mix of commands and everyday accidents. `ACCIDENT_RUNS=1000` makes it a long search."""

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import mdformat
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from support import MARK, TODAY, A, B, commit, git, put

import stage_discuss
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.turns import owed_points
from stage_discuss.sealing.deleted import from_removed_worktrees
from stage_discuss.store.workspace import Workspace


class Accidents(RuleBasedStateMachine):
    @initialize(track=st.booleans())
    def start(self, track):
        self.folder = tempfile.mkdtemp()
        os.chdir(self.folder)
        git("init", "-q", "-b", "main")
        put("discuss.toml", f"track = {str(track).lower()}\n")
        self.path = stage_discuss.new("Cache", participants=[A, B], context="Why?").state.path
        commit()
        self.track = track
        self.words = []  # one for each round that must be there
        self.count = 0
        self.add()

    def teardown(self):
        if hasattr(self, "folder"):
            os.chdir(Path(self.folder).parent)
            shutil.rmtree(self.folder)

    def next_round(self, who=None):
        """Its signer, and a body with a word of its own."""
        discussion = parse(self.path.read_text())
        who = who or discussion.participants[len(discussion.rounds) % 2]
        self.count += 1
        self.words.append(f"word{self.count}x")
        lines = [f"- P{number} hold: not sure." for number in owed_points(discussion, who)]
        point = f"- P{discussion.next_id}: A *claim* on {self.words[-1]}.{MARK}"
        return str(who), "\n".join(["### Responses", *lines, "", "### New points", point, ""])

    @rule()
    def add(self):
        who, body = self.next_round()
        stage_discuss.add(self.path, body, who=who)

    @rule()
    def write_a_misnumbered_round_and_lose_it(self):
        who, body = self.next_round()
        self.path.write_text(f"{self.path.read_text()}\n## Round 99 — {who} — {TODAY}\n\n{body}")
        stage_discuss.lint()
        self.path.unlink()
        stage_discuss.restore(self.path)
        stage_discuss.handoff(self.path)

    @rule(data=st.data())
    def edit(self, data):
        word = data.draw(st.sampled_from(self.words))
        self.path.write_text(self.path.read_text().replace(word, "forged"))
        assert stage_discuss.lint().findings[0].is_error

    @rule(content=st.sampled_from([b"", b"\0" * 50, b"# Cache\n"]))
    def wipe(self, content):
        self.path.write_bytes(content)

    @rule()
    def save_an_old_text(self):
        old = self.path.read_bytes()
        self.add()
        self.path.write_bytes(old)

    @rule()
    def delete(self):
        self.path.unlink()

    @rule()
    def clean(self):
        git("clean", "-xfdq")

    @rule()
    def rename(self):
        self.count += 1
        new = self.path.with_name(f"name{self.count}-{TODAY}.md")
        self.path.rename(new)
        self.path = new
        assert stage_discuss.lint().findings == []
        if self.track:
            commit()

    @rule()
    def fork_and_delete_the_fork(self):
        self.count += 1
        fork = stage_discuss.branch(self.path, 1, f"Fork {self.count}").state.path
        stage_discuss.add(fork, "- P1 refute: forged.", who=B)
        fork.unlink()

    @rule(wrap=st.sampled_from(["keep", "no", 40]))
    def format(self, wrap):
        self.path.write_text(mdformat.text(self.path.read_text(), options={"wrap": wrap}))
        assert [each for each in stage_discuss.lint().findings if each.is_error] == []

    @rule()
    def commit(self):
        git("add", "-A")
        git("commit", "-qm", "Work", "--allow-empty")

    @precondition(lambda self: self.track)
    @rule()
    def stash(self):
        self.add()
        git("stash", "-q")
        assert [each for each in stage_discuss.lint().findings if each.is_error] == []
        git("stash", "pop", "-q")

    @precondition(lambda self: not self.track)
    @rule()
    def stash_the_ignore_rule(self):
        put(".gitignore", "")
        git("stash", "-q")
        put(".gitignore", "")
        self.commit()
        assert ".discuss" not in git("ls-files").stdout
        put(".gitignore", ".discuss/\n")
        self.commit()

    @precondition(lambda self: not self.track)
    @rule()
    def start_one_in_a_worktree_and_remove_that(self):
        self.count += 1
        tree = f"{self.folder}-tree{self.count}"
        git("worktree", "add", "-q", "--detach", tree)
        path = stage_discuss.new("Cache", participants=[A, B], folder=tree).state.path
        stage_discuss.add(path, f"- P1: Said in the tree.{MARK}", who=A)
        text = path.read_text()
        git("worktree", "remove", "--force", tree)
        (name,) = from_removed_worktrees(Workspace())
        assert stage_discuss.restore(name).state.path.read_text() == text
        stage_discuss.close(name, reason="Seen.")

    @precondition(lambda self: self.track)
    @rule()
    def drop_a_round_and_go_on(self):
        self.commit()
        self.count += 1
        self.words.append(f"word{self.count}x")
        stage_discuss.note(self.path, f"Mind {self.words[-1]}.")
        git("checkout", "-q", "--", ".")
        self.add()

    @precondition(lambda self: self.track)
    @rule()
    def merge(self):
        self.commit()
        git("branch", "-f", "other")
        first, second = parse(self.path.read_text()).participants
        for who, branch in ((first, "other"), (second, "main")):
            git("switch", "-q", branch)
            name, body = self.next_round(who)
            stage_discuss.add(self.path, body, who=name)
            commit()
        git("merge", "other", check=False)
        self.follow_the_advice()
        commit()
        assert stage_discuss.lint(base="other").findings == []

    def follow_the_advice(self):
        if not self.path.exists():
            stage_discuss.restore(self.path)
        report = stage_discuss.lint()
        for message in [*report.unreadable, *(each.fix for each in report.findings)][:1]:
            command = shlex.split(re.search("`(discuss [^`]+)`", message)[1])
            assert command[1] == "restore", message
            stage_discuss.restore(command[2])

    @invariant()
    def nothing_is_lost_and_the_advice_works(self):
        self.follow_the_advice()
        report = stage_discuss.lint()
        assert (report.findings, report.unreadable) == ([], [])
        text = self.path.read_text()
        assert sorted(re.findall(r"word\d+x", text)) == sorted(self.words)
        assert "forged" not in text


TestAccidents = pytest.mark.filterwarnings("ignore")(Accidents.TestCase)
TestAccidents.settings = settings(
    max_examples=int(os.environ.get("ACCIDENT_RUNS", 6)),
    stateful_step_count=12,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=["generate"],
)

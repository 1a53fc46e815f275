import os
from pathlib import Path

import pytest
from support import OPENING, commit, discuss, discussion, git, put

from stage_discuss.store import revisions
from stage_discuss.store.revisions import fork_point, lines_on_branches, paths_on_branches


def test_a_hooks_variables_do_not_point_it_elsewhere(repo, tmp_path, monkeypatch):
    head = git("rev-parse", "--short", "HEAD").stdout.strip()
    git("init", "-q", str(tmp_path))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    before = dict(os.environ)
    assert revisions.head(repo, short=True) == head
    assert dict(os.environ) == before


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_branches_and_their_fork_point(object_format):
    git("init", "-q", "-b", "main", f"--object-format={object_format}")
    put("adr/0001-a.md", "id: 1\n")
    commit()
    start = git("rev-parse", "HEAD").stdout.strip()
    git("switch", "-qc", "other")
    put("adr/0002-키 b.md", "id: 2\n")
    commit()
    git("switch", "-q", "main")
    root = Path.cwd()
    assert fork_point(root, "other") == start
    assert paths_on_branches(root, "adr") == {"adr/0001-a.md", "adr/0002-키 b.md"}
    assert "id: 2" in lines_on_branches(root, "^id:", ["adr"])


def test_base_without_git_is_a_clear_error(repo):
    discussion(OPENING)
    done = discuss("lint", "--base", "main", code=2, env=os.environ | {"PATH": ""})
    assert "--base main" in done.stderr

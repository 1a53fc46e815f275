"""What the layout of an outline or an extract leaves alone, because it cannot know."""

import os
from pathlib import Path

import pytest
import yaml
from support import OPENING, TODAY, commit, discuss, discussion, git, put

from stage_discuss import promote, why

BODY = "## Context\n\nIt grew.\n\n## Decision\n\nDo it.\n"
NAMES = ("0001-use-a-queue", "0002-split-billing", "0003-drop-ftp")


@pytest.fixture(autouse=True)
def opened(repo):
    return discussion(OPENING)


def records(top="Status: accepted\n\n", front_matter=""):
    for name in NAMES:
        put(f"docs/adr/{name}.md", f"{front_matter}# {name[5:]}\n\n{top}{BODY}")


def promoted(**options):
    return promote(None, "Version the keys.", **options).plan


def test_front_matter_is_copied_only_from_the_template_or_for_layout():
    records("", "---\nlayout: adr\nteam: core\nratifiedBy: council\nreviewed: true\n---\n\n")
    put("docs/adr/template.md", f"---\nteam: core\nratifiedBy: ''\n---\n\n# TITLE\n\n{BODY}")
    plan = promoted()
    assert plan.text.startswith("---\nlayout: adr\nteam: core\nratifiedBy: ''\nreviewed:\n---\n")
    assert "Left blank in its front matter, for you to fill: ratifiedBy, reviewed." in plan.remarks


@pytest.mark.parametrize(
    ("dates", "date_format"),
    [
        (["01/23/2025", "02/17/2025", "04/05/2025"], "%m/%d/%Y"),
        (["23/01/2025", "03/02/2025", "04/05/2025"], "%d/%m/%Y"),
        (["01/02/2025", "03/04/2025", "04/05/2025"], "%Y-%m-%d"),
    ],
)
def test_the_order_of_day_and_month(dates, date_format):
    for name, date in zip(NAMES, dates, strict=True):
        put(f"docs/adr/{name}.md", f"# Old\n\nDate: {date}\n\n{BODY}")
    assert f"\nDate: {TODAY:{date_format}}\n" in promoted().text


@pytest.mark.parametrize(
    "item",
    [
        "- Since [the change](adr/{}.md), it is slow.",
        "- [This one](adr/{}.md) surprises everyone.",
        "See [it](adr/{}.md).",
    ],
)
def test_a_page_of_prose_gets_no_row_and_is_named(item):
    records()
    page = put("docs/first-week.md", "\n".join(map(item.format, NAMES)))
    before = page.read_text()
    assert "docs/first-week.md gets no row" in " ".join(promoted().remarks)
    assert page.read_text() == before


def test_a_sidebar_that_is_no_page_is_named():
    records()
    put("sidebars.js", f"module.exports = {list(NAMES)}")
    commit()
    assert "sidebars.js gets no row" in " ".join(promoted().remarks)


def test_an_index_that_cannot_be_read_is_named():
    records()
    put("docs/adr/README.md", b"# Decisions \xff")
    assert "docs/adr/README.md gets no row" in " ".join(promoted().remarks)


@pytest.mark.parametrize("fence", ["```", ":::"])
@pytest.mark.parametrize("suffix", ["", ".md"])
def test_a_myst_toctree_gets_its_entry(fence, suffix):
    records()
    entries = "".join(f"{name}{suffix}\n" for name in NAMES)
    top = f"# Decisions\n\n{fence}{{toctree}}\n:maxdepth: 1\n\n{entries}"
    index = put("docs/adr/index.md", f"{top}{fence}\n\nAsk first.\n")
    assert not [remark for remark in promoted().remarks if "row" in remark]
    assert index.read_text() == f"{top}0004-cache{suffix}\n{fence}\n\nAsk first.\n"


@pytest.mark.parametrize("odd", ["\u2028", "\x85", "\x9b", '": #', "\ufffe"])
def test_no_title_breaks_mkdocs(odd):
    records()
    rows = "".join(f"  - Old: adr/{name}.md\n" for name in NAMES)
    config = put("mkdocs.yml", f"nav:\n{rows}")
    remarks = " ".join(promoted(title=f"Version {odd} keys").remarks)
    has_row = len(yaml.safe_load(config.read_bytes())["nav"]) == 4
    assert has_row != ("mkdocs.yml gets no row" in remarks)


def test_a_real_entry_is_no_template_for_its_title():
    titles = ["D-1: Mask cards as XXXX", "D-2: Write dates as YYYY-MM-DD", "D-NNN: Title"]
    entries = [f"## {title}\n\n**Decision:** So.\n\n" for title in titles]
    put("DECISIONS.md", "".join(["# Decisions\n\n", *entries]))
    assert [record["title"] for record in why()["records"]] == titles[:2]
    assert promoted().text.startswith("## D-3: Cache")


def test_a_second_run_after_a_kill_leaves_no_temporary_file(opened):
    before = opened.read_bytes()
    record = promoted(to="docs/adr", transcript=True).record
    git("clean", "-qfdx", ".discuss")
    for copy in Path(".git/discuss").rglob("*.jsonl"):
        copy.unlink()
    put(opened, before)
    os.link(record, record.with_name(f".{record.name}.discuss-tmp"))
    put("docs/adr/transcripts/.0001-cache.md.discuss-tmp", "half")
    put("docs/adr/0001-other/.README.md.discuss-tmp", "half")
    discuss("promote", "--decision", "Version the keys.", "--to", "docs/adr", "--yes")
    assert list(Path("docs").rglob("*-tmp")) == []

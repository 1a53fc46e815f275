"""MADR 2, as pyadr checks it: `*` before the fields, and a name made from the title."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stage_discuss.protocol import filenames
from stage_discuss.records.document import Document
from stage_discuss.records.naming import Naming, RecordFile, usual_naming
from stage_discuss.records.styles import Style
from stage_discuss.store import files

if TYPE_CHECKING:
    from stage_discuss.records.form import Form


class Madr2(Style):
    name = "madr2"
    config_file = ".adr"
    skeleton = """\
# TITLE

* Status: accepted
* Deciders: USER
* Date: DATE

## Context and Problem Statement

## Decision Drivers

## Considered Options

## Decision Outcome

Chosen option: TITLE

### Consequences

## Links
"""

    def read_config(self, text: str, component: Path) -> tuple[str, Style]:
        import configparser

        config = configparser.ConfigParser()
        config.read_string(text)
        return config.get("adr", "records-dir", fallback=self.usual_folder), self

    def recognises(self, folder: Path, records: Sequence[RecordFile], form: "Form") -> bool:
        has_starred_status = any(line.startswith("* Status:") for line in form.model.lines)
        if not has_starred_status or usual_naming(records) not in (None, Naming()):
            return False
        index = files.read_if_exists(folder / "index.md") or b""
        if b"pyadr" in index[:200] or (folder / "0000-record-architecture-decisions.md").exists():
            return True
        return folder.parts[-2:] == ("docs", "adr") and all(map(_is_named_by_title, records[-5:]))

    def slug(self, title: str, usual: str) -> str:
        """pyadr rejects a name that is not the title, in ASCII."""
        from slugify import slugify

        return slugify(title) or usual


def _is_named_by_title(record: RecordFile) -> bool:
    return record.stem.partition("-")[2] == filenames.slug(Document.read(record.path).title)

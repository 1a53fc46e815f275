"""reStructuredText, as in a Sphinx manual. The skeleton is Markdown, and is converted."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stage_discuss.records.naming import Naming, RecordFile, usual_naming
from stage_discuss.records.styles import Style

if TYPE_CHECKING:
    from stage_discuss.records.form import Form


class Sphinx(Style):
    name = "rst"
    naming = Naming(suffix=".rst")
    usual_folder = "docs/decisions"
    skeleton = """\
# TITLE

## Status

Accepted

## Context

## Decision

## Consequences
"""

    def recognises(self, folder: Path, records: Sequence[RecordFile], form: "Form") -> bool:
        if naming := usual_naming(records):
            return naming.suffix == ".rst"
        return any(folder.glob("*.rst"))

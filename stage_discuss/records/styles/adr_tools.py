"""adr-tools: Michael Nygard's form, with the number in the title."""

from pathlib import Path

from stage_discuss.records.styles import Style


class AdrTools(Style):
    name = "adr-tools"
    usual_folder = "doc/adr"
    config_file = ".adr-dir"
    skeleton = """\
# NUMBER. TITLE

Date: DATE

## Status

Accepted

## Context

## Decision

## Consequences
"""

    def read_config(self, text: str, component: Path) -> tuple[str, Style]:
        return text.strip() or self.usual_folder, self

"""adrs: the form of adr-tools, or front matter in its `nextgen` mode. It lints the sections."""

import tomllib
from pathlib import Path

from stage_discuss.records.styles import Style
from stage_discuss.records.styles.adr_tools import AdrTools


class Adrs(Style):
    name = "adrs"
    usual_folder = "doc/adr"
    config_file = "adrs.toml"
    required_roles = ("context", "decision", "consequences")
    skeleton = """\
---
number: NUMBER
title: TITLE
date: DATE
status: accepted
---

# NUMBER. TITLE

## Context

## Decision

## Consequences
"""

    def read_config(self, text: str, component: Path) -> tuple[str, Style]:
        config = tomllib.loads(text)
        style: Style = self
        if config.get("mode") not in ("ng", "nextgen"):
            style = AdrTools()
            style.required_roles = self.required_roles
        return config.get("adr_dir", self.usual_folder), style

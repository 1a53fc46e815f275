"""log4brains: names start with a date, and each package may have a folder of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stage_discuss.records.naming import Naming, RecordFile, usual_naming
from stage_discuss.records.styles import Style

if TYPE_CHECKING:
    from stage_discuss.records.form import Form


class Log4brains(Style):
    name = "log4brains"
    naming = Naming(width=0, date_format="%Y%m%d")
    config_file = ".log4brains.yml"
    skeleton = """\
# TITLE

- Status: accepted
- Deciders: USER
- Date: DATE

## Context and Problem Statement

## Decision Drivers

## Considered Options

## Decision Outcome

Chosen option: TITLE

### Consequences

## Links
"""

    def read_config(self, text: str, component: Path) -> tuple[str, Style]:
        import yaml

        project: dict[str, Any] = yaml.safe_load(text)["project"]
        packages = [
            each for each in project.get("packages") or () if component.is_relative_to(each["path"])
        ]
        nearest = max(packages, key=lambda each: len(Path(each["path"]).parts), default=project)
        return nearest["adrFolder"], self

    def recognises(self, folder: Path, records: Sequence[RecordFile], form: "Form") -> bool:
        return usual_naming(records) == self.naming and not form.has_text_slots

    def adjusted(self, form: "Form", own: "Form") -> "Form":
        """Without a `Status` line, it would list any record as accepted."""
        if form.model.field("status"):
            return form
        return form._replace(model=own.model, shared_labels=own.shared_labels, bullet="-")

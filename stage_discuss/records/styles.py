"""The conventions that have a name. Each is a subclass of `Style`."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stage_discuss.errors import DiscussError
from stage_discuss.protocol import filenames
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.naming import Naming, RecordFile, usual_naming
from stage_discuss.store import files
from stage_discuss.store.schemas import suggest

if TYPE_CHECKING:
    from stage_discuss.records.conventions.form import Form


class Style:
    """A named convention for records, usually that of one tool."""

    name = ""  # for `--style`, and for a user's own `records/NAME.md`
    skeleton = ""  # an empty record; a folder with nothing to learn from gets its form
    naming = Naming()
    usual_folder = "docs/adr"
    config_file = ""  # the tool's own, if it names the folder
    required_purposes: tuple[str, ...] = ()  # the tool needs these sections, even empty

    def read_config(self, text: str, component: Path) -> tuple[str, "Style"]:
        """Return the folder that the tool's config names, and the style for it."""
        raise NotImplementedError

    def recognises(self, folder: Path, records: Sequence[RecordFile], form: "Form") -> bool:
        """Whether a folder without a config belongs to this style's tool."""
        return False

    def adjusted(self, form: "Form", own: "Form") -> "Form":
        """Add what the tool needs to the form that was learned. `own` is the skeleton's form."""
        return form

    def slug(self, title: str, usual: str) -> str:
        """Return the words of a new file's name: `usual`, unless the tool has its own rule."""
        return usual


class AdrTools(Style):
    """adr-tools: Michael Nygard's form, with the number in the title."""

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


class Adrs(Style):
    """adrs: the form of adr-tools, or front matter in its `nextgen` mode. It lints the sections."""

    name = "adrs"
    usual_folder = "doc/adr"
    config_file = "adrs.toml"
    required_purposes = ("context", "decision", "consequences")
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
            style.required_purposes = self.required_purposes
        return config.get("adr_dir", self.usual_folder), style


class Log4brains(Style):
    """log4brains: names start with a date, and each package may have a folder of its own."""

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
        """Add a `Status` line, without which log4brains lists any record as accepted."""
        if form.model.field("status"):
            return form
        return form._replace(model=own.model, shared_labels=own.shared_labels, bullet="-")


_MADR_SKELETON = """\
---
status: accepted
date: DATE
{deciders}: USER
consulted: MODELS
---

# TITLE

## Context and Problem Statement

## Decision Drivers

## Considered Options

## Decision Outcome

Chosen option: TITLE

### Consequences

## More Information
"""


class Madr3(Style):
    """MADR 3, which keeps the status and the people in front matter."""

    name = "madr3"
    usual_folder = "docs/decisions"
    skeleton = _MADR_SKELETON.format(deciders="deciders")


class Madr4(Style):
    """MADR 4, which is MADR 3 with `decision-makers` for `deciders`."""

    name = "madr4"
    usual_folder = "docs/decisions"
    skeleton = _MADR_SKELETON.format(deciders="decision-makers")


class Madr2(Style):
    """MADR 2, as pyadr checks it: `*` before the fields, and a name made from the title."""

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
        """Return the title in ASCII, since pyadr rejects any other name."""
        from slugify import slugify

        return slugify(title) or usual


def _is_named_by_title(record: RecordFile) -> bool:
    return record.stem.partition("-")[2] == filenames.slug(Document.read(record.path).title)


class Sphinx(Style):
    """reStructuredText, as in a Sphinx manual. The skeleton is Markdown, and is converted."""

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


@cache
def all_styles() -> dict[str, Style]:
    """Return every style, by its name."""
    return {style.name: style() for style in Style.__subclasses__()}


def style_named(name: str) -> Style:
    if name not in all_styles():
        raise DiscussError(f"no style is named {name!r}. {suggest(name, all_styles())}")
    return all_styles()[name]

"""The conventions that have a name. A new one is one module here, with a subclass of `Style`."""

import importlib
import pkgutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from stage_discuss.errors import DiscussError
from stage_discuss.records.naming import Naming, RecordFile
from stage_discuss.store.schemas import suggest

if TYPE_CHECKING:
    from stage_discuss.records.form import Form


class Style:
    name = ""  # for `--style`, and for a user's own `records/NAME.md`
    skeleton = ""  # an empty record; a folder with nothing to learn from gets its form
    naming = Naming()
    usual_folder = "docs/adr"
    config_file = ""  # the tool's own, if it names the folder
    required_roles: tuple[str, ...] = ()  # the tool needs these sections, even empty

    def read_config(self, text: str, component: Path) -> tuple[str, "Style"]:
        """The folder that the config names, and the style for it."""
        raise NotImplementedError

    def recognises(self, folder: Path, records: Sequence[RecordFile], form: "Form") -> bool:
        """Whether a folder without a config belongs to this style's tool."""
        return False

    def adjusted(self, form: "Form", own: "Form") -> "Form":
        """The form that was learned, with what the tool needs. `own` is the skeleton's."""
        return form

    def slug(self, title: str, usual: str) -> str:
        return usual


@cache
def all_styles() -> dict[str, Style]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {style.name: style() for style in Style.__subclasses__()}


def style_named(name: str) -> Style:
    if name not in all_styles():
        raise DiscussError(f"no style is named {name!r}. {suggest(name, all_styles())}")
    return all_styles()[name]

"""Roles and modes. Each is a Markdown file: options in its front matter, then a brief."""

import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.front_matter import InvalidFrontMatter, find_front_matter
from stage_discuss.markdown.text import split_lines
from stage_discuss.store import files, resources
from stage_discuss.store.settings import Settings


class Role(NamedTuple):
    """The part that a participant is told to play."""

    name: str
    brief: str


class Mode(NamedTuple):
    """A kind of discussion: its brief, the roles that it deals out, and what it requires."""

    name: str
    brief: str = ""
    roles: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    rounds: int | None = None
    blind: bool = False
    pause: bool = False
    until_agreed: bool = False
    everyone_required: bool = False
    needs_references: bool = False


def load_role(settings: Settings, name: str) -> Role:
    _, brief = _load(settings, "role", name)
    return Role(name, brief)


@lru_cache(maxsize=16)  # each operation has its own `settings`, so an edited file is read anew
def load_mode(settings: Settings, name: str) -> Mode:
    if not name:
        return Mode("")
    options, brief = _load(settings, "mode", name)
    options.pop("name", None)
    options.pop("description", None)
    roles = tuple(options.pop("roles", ()))
    sections = tuple(options.pop("sections", ()))
    return Mode(name, brief, roles, sections, **options)


def _load(
    settings: Settings, kind: Literal["role", "mode"], name: str
) -> tuple[dict[str, Any], str]:
    """Read a role's or a mode's file, and return its options and its brief."""
    from stage_discuss.store.schemas import suggest, validate

    path = None
    if re.fullmatch(r"[\w-]{1,80}", name):
        path = resources.find(settings, f"{kind}s/{name}.md")
    if path is None:
        hint = suggest(name, resources.names(settings, f"{kind}s"))
        raise DiscussError(f"no {kind} is named {name!r}. {hint}")

    lines = split_lines(files.read_text(path).text.lstrip())
    front_matter = find_front_matter(lines)
    if front_matter is None:
        if lines[:1] == ["---"]:
            raise DiscussError(f"{path}: its front matter never ends; add a closing `---`")
        return {}, "\n".join(lines).strip()
    try:
        options = front_matter.load()
    except InvalidFrontMatter as error:
        raise DiscussError(f"{path}: correct its front matter: {error}") from None
    validate(options, kind, path)
    return options, "\n".join(lines[front_matter.end :]).strip()

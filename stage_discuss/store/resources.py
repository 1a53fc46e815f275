"""Templates, roles, modes and the skill: the project's, else the user's, else the bundled ones."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.protocol.model import id_list
from stage_discuss.store import files
from stage_discuss.store.settings import Settings

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has these folders inside the package; an editable install has them beside it.
_BUNDLED = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
TEMPLATES = _BUNDLED / "templates"
SKILL = _BUNDLED / "skills" / "stage-discuss" / "SKILL.md"


class Role(NamedTuple):
    name: str
    brief: str


class Mode(NamedTuple):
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


def _find(settings: Settings, name: str) -> Path | None:
    project, user = (folder / name for folder in settings.folders)
    if project.is_file() and not files.is_plainly_inside(project, settings.root):
        raise DiscussError(f"{project} is behind a symlink, and is not read; put a copy there")
    return next((path for path in (project, user, TEMPLATES / name) if path.is_file()), None)


def names(settings: Settings, kind: str) -> list[str]:
    folders = (*settings.folders, TEMPLATES)
    return sorted({path.stem for folder in folders for path in (folder / kind).glob("*.md")})


def source(settings: Settings, name: str) -> str:
    return normalize_newlines(files.read_text(_find(settings, name) or TEMPLATES / name).text)


def render(settings: Settings, template: str, /, **values: object) -> str:
    """Fill in a template. A project's own runs in Jinja's sandbox: config executes nothing."""
    from jinja2 import FunctionLoader, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    def load(name: str) -> str | None:
        return source(settings, name) if re.fullmatch(r"([\w-]+/)?[\w-]+\.\w+", name) else None

    environment = SandboxedEnvironment(
        loader=FunctionLoader(load), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"ids": id_list, "fenced": as_code_block}
    try:
        return environment.get_template(template).render(values).strip("\n")
    except DiscussError:
        raise
    except Exception as error:  # a template's expressions can raise anything
        where = _find(settings, template)
        raise DiscussError(f"{where}: {error}; correct it, or what it includes") from None


def _described(settings: Settings, kind: str, name: str) -> tuple[dict[str, Any], str]:
    from frontmatter.default_handlers import YAMLHandler
    from yaml import YAMLError

    from stage_discuss.store.schemas import nearest, validate

    path = _find(settings, f"{kind}s/{name}.md") if re.fullmatch(r"[\w-]{1,80}", name) else None
    if path is None:
        raise DiscussError(
            f"no {kind} is named {name!r}. {nearest(name, names(settings, kind + 's'))}"
        )
    text, handler = normalize_newlines(files.read_text(path).text).lstrip(), YAMLHandler()
    try:
        # `frontmatter.loads` would drop a block that is no mapping without a word.
        head, body = handler.split(text) if handler.detect(text) else ("", text)
        metadata = handler.load(head) or {}
    except (YAMLError, ValueError, RecursionError) as error:
        raise DiscussError(f"{path}: correct its front matter: {error}") from None
    validate(metadata, kind, path)
    options = {key: metadata[key] for key in metadata if key not in ("name", "description")}
    return options, body.strip()


def role(settings: Settings, name: str) -> Role:
    return Role(name, _described(settings, "role", name)[1])


def mode(settings: Settings, name: str) -> Mode:
    if not name:
        return Mode("")
    metadata, brief = _described(settings, "mode", name)
    values: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in metadata.items()
    }
    return Mode(name, brief=brief, **values)

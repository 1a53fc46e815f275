"""Finding templates, roles, modes and the skill, and rendering a template.

The project's file comes first, then the user's, then the bundled one.
"""

import contextlib
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from stage_discuss import __version__
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.front_matter import InvalidFrontMatter, find_front_matter
from stage_discuss.markdown.text import normalize_newlines, split_lines
from stage_discuss.protocol.model import id_list
from stage_discuss.store import files
from stage_discuss.store.settings import Settings, suggest, validate

if TYPE_CHECKING:
    from jinja2 import BytecodeCache

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has these folders inside the package; an editable install has them beside it.
_BUNDLED = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
TEMPLATES = _BUNDLED / "templates"
SKILL = _BUNDLED / "skills" / "stage-discuss" / "SKILL.md"


def find(settings: Settings, name: str) -> Path | None:
    """Find the file that a name such as `roles/critic.md` means; None when there is none."""
    in_project, in_user_folder = (folder / name for folder in settings.folders)
    if in_project.is_file() and not files.is_inside(in_project, settings.source):
        raise DiscussError(f"{in_project} is behind a symlink, so it is not read; put a copy there")
    for path in (in_project, in_user_folder, TEMPLATES / name):
        if path.is_file():
            return path
    return None


def names(settings: Settings, kind: str) -> list[str]:
    """List the names of all the `roles`, or of all the `modes`."""
    folders = (*settings.folders, TEMPLATES)
    return sorted({path.stem for folder in folders for path in (folder / kind).glob("*.md")})


def source(settings: Settings, name: str) -> str:
    """Read a template's text, unrendered."""
    path = find(settings, name) or TEMPLATES / name
    return normalize_newlines(files.read_text(path).text)


def render(settings: Settings, template: str, /, **values: object) -> str:
    """Fill in a template. It runs in Jinja's sandbox, so a project's own cannot execute code."""
    from jinja2 import FunctionLoader, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    def load(name: str) -> str | None:
        if not re.fullmatch(r"([\w-]+/)?[\w-]+\.\w+", name):
            return None
        return source(settings, name)

    environment = SandboxedEnvironment(
        loader=FunctionLoader(load),
        bytecode_cache=_compiled_templates(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"ids": id_list, "fenced": as_code_block}
    try:
        return environment.get_template(template).render(values).strip("\n")
    except DiscussError:
        raise
    except Exception as error:  # a template's expressions can raise anything
        path = find(settings, template)
        raise DiscussError(f"{path}: {error}; correct this template, or one it includes") from None


def _compiled_templates() -> "BytecodeCache | None":
    """Open jinja's own cache, in a temporary folder that only this user can write to.

    An entry counts only for the very text that it was compiled from.
    """
    import jinja2
    from jinja2.bccache import Bucket

    class Cache(jinja2.FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: Bucket) -> None:
            with contextlib.suppress(OSError):  # a full disk only makes the next prompt slower
                super().dump_bytecode(bucket)

    try:
        return Cache(pattern=f"discuss-{__version__}-{jinja2.__version__}-%s.cache")
    except (OSError, RuntimeError):  # there is no such folder
        return None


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
    path = None
    if re.fullmatch(r"[\w-]{1,80}", name):
        path = find(settings, f"{kind}s/{name}.md")
    if path is None:
        hint = suggest(name, names(settings, f"{kind}s"))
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

"""Finding templates, roles, modes and the skill, and rendering a template.

The project's file comes first, then the user's, then the bundled one.
"""

import contextlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from stage_discuss import __version__
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.protocol.model import id_list
from stage_discuss.store import files
from stage_discuss.store.settings import Settings

if TYPE_CHECKING:
    from jinja2 import BytecodeCache

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has these folders inside the package; an editable install has them beside it.
_BUNDLED = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
TEMPLATES = _BUNDLED / "templates"
SKILL = _BUNDLED / "skills" / "stage-discuss" / "SKILL.md"


def find(settings: Settings, name: str) -> Path | None:
    """The file that a name such as `roles/critic.md` means; None when there is none."""
    in_project, in_user_folder = (folder / name for folder in settings.folders)
    if in_project.is_file() and not files.is_inside(in_project, settings.root):
        raise DiscussError(f"{in_project} is behind a symlink, so it is not read; put a copy there")
    for path in (in_project, in_user_folder, TEMPLATES / name):
        if path.is_file():
            return path
    return None


def names(settings: Settings, kind: str) -> list[str]:
    """The names of all the `roles`, or of all the `modes`."""
    folders = (*settings.folders, TEMPLATES)
    return sorted({path.stem for folder in folders for path in (folder / kind).glob("*.md")})


def source(settings: Settings, name: str) -> str:
    """A template's text, unrendered."""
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
    """Jinja's own cache, in a temporary folder that only this user can write to.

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

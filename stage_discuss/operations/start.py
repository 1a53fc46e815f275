"""Starting a discussion, from nothing or from the first rounds of another."""

import contextlib
import datetime
import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence import references
from stage_discuss.markdown.escaping import escape_controls, link
from stage_discuss.markdown.text import comparable, one_line, plural
from stage_discuss.operations.preconditions import Done, require_intact
from stage_discuss.prompts import build as prompts
from stage_discuss.protocol import edits, filenames
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import choose_model
from stage_discuss.store import files, find, resources, transaction
from stage_discuss.store.history.replay import History
from stage_discuss.store.locks import locked
from stage_discuss.store.state import State
from stage_discuss.store.workspace import FOLDER, Workspace, is_managed, locate, log_path

_INHERITED = ("mode", "references", "alias", "settle criterion")


def new(
    topic: str,
    *,
    participants: Sequence[str] = (),
    folder: str | Path | None = None,
    context: str = "",
    opener: str | None = None,
    date: datetime.date | None = None,
    attach: Sequence[str] = (),
    mode: str | None = None,
) -> Done:
    """Start a discussion in `folder`'s `.discuss/`. `opener` gets a blank Round 1."""
    home, title = _home(Path(folder or ".")), _title(topic)
    workspace = Workspace.of(home / "new.md")
    settings = workspace.settings
    people = [choose_model(who) for who in participants or settings.values.get("participants", ())]
    first = choose_model(opener, people) if opener else None
    people = list(dict.fromkeys([first, *people] if first and first not in people else people))
    if resources.mode(settings, mode or "").needs_references and not attach:
        raise DiscussError(f"{mode} mode judges frozen files: name them with --attach PATH")
    frozen, skipped = references.collect(workspace, attach)
    remarks = [f"Not attached, being binary or a symlink: {', '.join(skipped)}."] * bool(skipped)
    remarks += [f"Attached, as they are now: {', '.join(map(str, frozen))}."] * bool(frozen)
    with _unwritten(workspace, home, title, date or datetime.date.today(), remarks) as nothing:
        text = resources.render(
            settings,
            "discussion.md",
            title=title,
            participants=people,
            mode=mode,
            references=references.freeze(home, frozen) if frozen else "",
            context=edits.quote_if_structure(context),
        )
        state = nothing.revised(text + "\n")
        if first:
            blank = prompts.blank_round(state, first, date)
            state = state.edited(edits.append_round(state.discussion, blank))
        return _create(nothing, state, remarks)


def branch(file: find.FileArgument, at: int, topic: str) -> Done:
    """Start a discussion from the first `at` rounds of another, which is left as it is."""
    parent, title = transaction.inspect(find.find(file)), _title(topic)
    require_intact(parent)
    if not 1 <= at <= len(parent.discussion.rounds):
        raise DiscussError(
            f"--at {at}: {parent.name} has {plural(len(parent.discussion.rounds), 'round')}"
        )
    home = parent.path.parent if is_managed(parent.path) else _home(Path("."))
    remarks: list[str] = []
    workspace = Workspace.of(home / "new.md")
    with _unwritten(workspace, home, title, datetime.date.today(), remarks) as nothing:
        origin = link(parent.path.name, Path(os.path.relpath(parent.path, home)).as_posix())
        state = nothing.revised(_branched(parent.discussion, at, title, origin))
        return _create(nothing, state, remarks, seal=True)


def _branched(parent: Discussion, at: int, title: str, origin: str) -> str:
    header = parent.header
    fields = [("status", "open"), ("participants", ", ".join(map(str, parent.participants)))]
    fields += [(field.key, field.value) for field in header.fields if field.key in _INHERITED]
    fields += [
        ("waived", f"{waiver.rule} in Round {waiver.round} — {waiver.reason}")
        for waiver in header.waivers
        if waiver.round <= at and waiver.rule != "append-only"
    ]
    fields.append(("branched from", f"{origin} at Round {at}"))
    head = "\n".join(f"- {key.capitalize()}: {value}" for key, value in fields)
    context = [parent.source(parent.context)] if parent.context else []
    return (
        "\n\n".join([f"# {title}", head, *context, *map(parent.source, parent.rounds[:at])]) + "\n"
    )


def _title(topic: str) -> str:
    title = escape_controls(one_line(topic))
    if not title or len(title) > 500:
        raise DiscussError("give a topic of 1 to 500 characters; background goes in --context")
    return re.sub(r" (#+)$", r" \\\1", title)  # Markdown would drop these


def _home(component: Path) -> Path:
    if not component.is_dir() and component.name != FOLDER:
        raise DiscussError(
            f"{component} is no folder; give the component's folder, which must exist"
        )
    component = Path(os.path.abspath(component))
    inside = next((p for p in (component, *component.parents) if p.name == FOLDER), None)
    return locate((inside or component / FOLDER) / "new.md").parent


@contextlib.contextmanager
def _unwritten(
    workspace: Workspace, home: Path, title: str, date: datetime.date, remarks: list[str]
) -> Iterator[State]:
    """A discussion with a free name and no file yet. The folder stays locked meanwhile."""
    with files.naming(home):
        home.mkdir(exist_ok=True)
        with locked(home):
            path = _free_path(workspace, home, title, date, remarks)
            yield State(workspace, path, None, History(path), None)


def _free_path(
    workspace: Workspace, home: Path, title: str, date: datetime.date, remarks: list[str]
) -> Path:
    slug = filenames.slug(title)
    open_ = [found for found in find.in_folder(home) if found.is_open]
    for found in open_:
        if _is_same_topic(found, title, slug):
            raise Refused(
                f"{workspace.name(found.path)} is open on this topic. Go on there "
                "(`discuss status` shows where it stands), close it, or choose another topic."
            )
    topics = {filenames.topic_of(found.path.name) for found in open_}
    names = (slug if number == 1 else f"{slug}-{number}" for number in count(1))
    paths = (home / f"{name}-{date}.md" for name in names if name not in topics)
    path = next(path for path in paths if not os.path.lexists(path))
    if os.path.lexists(log_path(path)):
        asides = (home / f"{slug}-deleted-{number}-{date}.md" for number in count(1))
        aside = next(p for p in asides if not (os.path.lexists(p) or os.path.lexists(log_path(p))))
        log_path(path).rename(log_path(aside))
        remarks.append(
            f"A deleted file had this name; `discuss restore {aside.name}` brings it back."
        )
    return path


def _is_same_topic(found: find.Found, title: str, slug: str) -> bool:
    """`C++` and `C#` share a file name, but are two topics."""
    one, other = (re.sub(r"[\s_-]+", "", comparable(text)) for text in (found.title, title))
    if (one.rstrip("?.!") or one) == (other.rstrip("?.!") or other):
        return True
    return filenames.topic_of(found.path.name) == slug and filenames.slug(found.title) != slug


def _create(nothing: State, state: State, remarks: list[str], seal: bool = False) -> Done:
    state = transaction.save(nothing, state, seal=seal)
    try:
        if state.workspace.ignore_discussions(state.path.parent):
            remarks.append(f"Added {FOLDER}/ to .gitignore.")
    except DiscussError as error:
        remarks.append(f"Warning: git does not ignore the discussion: {error}")
    return Done(state, remarks)

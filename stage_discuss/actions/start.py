"""Starting a discussion: from nothing, from the first rounds of another, or as one of a pair."""

import contextlib
import datetime
import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.references import freeze, read_attachments
from stage_discuss.evidence.review import (
    read_change,
    start_review,
    untracked_remark,
    use_settings_of_base,
)
from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import escape_controls, link, shell_word
from stage_discuss.markdown.text import comparable, one_line, plural, shorten
from stage_discuss.prompts.build import Background, blank_round
from stage_discuss.protocol import edits, filenames
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant, choose_model, name_list
from stage_discuss.records.earlier import MOST_DECISIONS
from stage_discuss.sealing import transaction
from stage_discuss.sealing.baseline import APPEND_ONLY
from stage_discuss.sealing.deleted import has_file_or_log, has_log, move_log
from stage_discuss.sealing.preconditions import require_intact
from stage_discuss.sealing.transaction import Result
from stage_discuss.store import files, resources
from stage_discuss.store.find import (
    FileArgument,
    Found,
    all_discussions,
    discussions_in,
    find_discussion,
)
from stage_discuss.store.history import Event, History, SentPrompt, event
from stage_discuss.store.resources import load_mode
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace, is_managed, locate_folder, locked

_INHERITED_FIELDS = ("mode", "references", "review", "alias", "settle criterion")
_LONGEST_TITLE = 500  # characters
_UNNAMED = Participant("Agent", "terminal")  # an agent that gives `--pair` no name


class _Request(NamedTuple):
    title: str
    people: list[Participant]
    opener: Participant | None
    context: str
    date: datetime.date | None
    attach: Sequence[str]
    diff: str | None
    mode: str | None
    is_pair: bool


def new(
    topic: str,
    *,
    participants: Sequence[str] = (),
    folder: str | Path | None = None,
    context: str = "",
    opener: str | None = None,
    date: datetime.date | None = None,
    attach: Sequence[str] = (),
    diff: str | None = None,
    mode: str | None = None,
    pair: bool = False,
) -> Result:
    """Start a discussion in `folder`'s `.discuss/`. `opener` gets a blank Round 1.

    With `pair`, join today's discussion that waits for a second agent, if there is one.
    """
    home = _discuss_folder(Path(folder or "."))
    workspace = Workspace.of_folder(home)
    names = participants
    if not pair:
        names = names or workspace.settings.values.get("participants", ())
    people = [choose_model(name) for name in names]
    first = choose_model(opener, people) if opener else None
    if first and first not in people:
        people.insert(0, first)
    request = _Request(_title(topic), people, first, context, date, attach, diff, mode, pair)
    if not pair:
        return _start(workspace, home, request)

    if len(people) > 1:
        raise DiscussError("--pair takes only your own name, since the other agent lists itself")
    who = people[0] if people else _UNNAMED
    with _locked_for_pairing(workspace):
        if joined := _join_pair(workspace, who, date or datetime.date.today(), attach):
            return joined
        saved, remarks = _start(workspace, home, request._replace(people=[who]))
    return Result(saved, [*remarks, "You started the discussion.", *_how_to_go_on(saved, who)])


def branch(file: FileArgument, at: int, topic: str) -> Result:
    """Start a discussion from the first `at` rounds of another, which is left as it is."""
    parent = transaction.read_and_record(find_discussion(file))
    title = _title(topic)
    require_intact(parent)
    round_count = len(parent.discussion.rounds)
    if not 1 <= at <= round_count:
        raise DiscussError(f"--at {at}: {parent.name} has {plural(round_count, 'round')}")

    home = parent.path.parent if is_managed(parent.path) else _discuss_folder(Path("."))
    parent_link = link(parent.path.name, Path(os.path.relpath(parent.path, home)).as_posix())
    text = _branch_text(parent.discussion, at, title, parent_link)
    remarks: list[str] = []
    workspace = Workspace.of_folder(home)
    with _reserve_file(workspace, home, title, datetime.date.today(), remarks) as empty:
        return _create(empty, empty.with_text(text), remarks, seal=True)


def _start(workspace: Workspace, home: Path, request: _Request) -> Result:
    """Create a discussion's file from the template, with its attachments frozen."""
    title, people, opener, context, date, attach, diff, mode, is_pair = request
    review = start_review(workspace, diff) if diff else ""
    if review:
        use_settings_of_base(workspace, read_change(workspace, review).base)
    settings = workspace.settings
    if mode and load_mode(settings, mode).needs_references and not attach and not diff:
        raise DiscussError(f"{mode} mode needs attached files; name them with --attach PATH")

    references, remarks = read_attachments(workspace, attach)
    if references:
        remarks.append(f"Attached, as they are now: {', '.join(map(str, references))}.")

    with _reserve_file(workspace, home, title, date or datetime.date.today(), remarks) as empty:
        text = resources.render(
            settings,
            "discussion.md",
            title=title,
            participants=list(dict.fromkeys(people)),
            mode=mode,
            references=freeze(workspace, home, references) if references else "",
            context=edits.quote_if_structure(context),
        )
        snapshot = empty.with_text(text + "\n")
        if review:
            snapshot = snapshot.with_edits(edits.set_field(snapshot.discussion, "review", review))
        if opener:
            blank = blank_round(snapshot, opener, date)
            snapshot = snapshot.with_edits(edits.append_round(snapshot.discussion, blank))
        background = Background(snapshot, SentPrompt.for_next_round(snapshot.discussion, _UNNAMED))
        if review:
            remarks += [
                *background.remarks_on_change(),
                *filter(None, [untracked_remark(workspace)]),
            ]
            remarks += (f"Warning: {warning}." for warning in background.view.warnings)
        if decisions := background.decisions()[:MOST_DECISIONS]:
            remarks += [
                "Earlier decisions bear on this:",
                *(f"  {shorten(str(decision), 400)}" for decision in decisions),
            ]
        events = [event("pair")] if is_pair else []
        return _create(empty, snapshot, remarks, *events)


@contextlib.contextmanager
def _locked_for_pairing(workspace: Workspace) -> Iterator[None]:
    """Hold one lock for the whole repository, since the two may stand in different folders."""
    folder = workspace.root / FOLDER
    with files.errors_at(folder):
        folder.mkdir(exist_ok=True)
        with locked(folder, "pair"):
            yield


def _join_pair(
    workspace: Workspace, who: Participant, today: datetime.date, attach: Sequence[str]
) -> Result | None:
    """Add `who` to today's discussion that waits for its second agent; None if there is none."""

    def act(snapshot: Snapshot) -> Result | None:
        discussion = snapshot.discussion
        if not snapshot.history.is_pair or len(discussion.participants) != 1:
            return None
        (other,) = discussion.participants
        own = Participant(f"{who.name} B", who.host) if who == other else who
        saved = transaction.save(snapshot, snapshot.with_edits(*edits.admit(discussion, [own])))
        remarks = [
            f"You joined “{discussion.header.title}”, which {other} has started.",
            "Your context was not stored. Put what theirs lacks into your first round.",
        ]
        if attach:
            remarks.append("Your files were not attached; cite them instead.")
        if own != who:
            remarks.append(f"The name {who} is taken.")
        return Result(saved, [*remarks, *_how_to_go_on(saved, own)])

    # The workspace may have listed its folders before the lock was taken.
    for found in all_discussions(Workspace(workspace.root)):
        is_candidate = filenames.date_of(found.path.name) == today and found.is_open
        if is_candidate and (joined := transaction.change(found.path, act)):
            return joined
    return None


def _how_to_go_on(snapshot: Snapshot, who: Participant) -> list[str]:
    wait = command_line(snapshot, "wait", "--as", shell_word(str(who)))
    return [f"Sign as: {who}", f"Next: {wait}"]


def _branch_text(parent: Discussion, at: int, title: str, parent_link: str) -> str:
    """Write a branch's file: its own header, and the parent's Context and first `at` rounds."""
    fields = [("status", "open"), ("participants", name_list(parent.participants))]
    for field in parent.header.fields:
        if field.key in _INHERITED_FIELDS:
            fields.append((field.key, field.value))
    for waiver in parent.header.waivers:
        if waiver.round <= at and waiver.rule != APPEND_ONLY:
            fields.append(("waived", str(waiver)))
    fields.append(("branched from", f"{parent_link} at Round {at}"))

    parts = [f"# {title}", "\n".join(f"- {key.capitalize()}: {value}" for key, value in fields)]
    if parent.context:
        parts.append(parent.source(parent.context))
    parts += [round_.text for round_ in parent.rounds[:at]]
    return "\n\n".join(parts) + "\n"


def _title(topic: str) -> str:
    title = escape_controls(one_line(topic))
    if not title or len(title) > _LONGEST_TITLE:
        raise DiscussError(
            f"give a topic of 1 to {_LONGEST_TITLE} characters; background goes in --context"
        )
    return re.sub(r" (#+)$", r" \\\1", title)  # Markdown would drop these


def _discuss_folder(component: Path) -> Path:
    """Find a component's `.discuss/`, or the one that the path is already in."""
    if not component.is_dir() and component.name != FOLDER:
        raise DiscussError(f"{component} is not a folder; give an existing one")
    component = Path(os.path.abspath(component))
    for folder in (component, *component.parents):
        if folder.name == FOLDER:
            return locate_folder(folder)
    return locate_folder(component / FOLDER)


@contextlib.contextmanager
def _reserve_file(
    workspace: Workspace, home: Path, title: str, date: datetime.date, remarks: list[str]
) -> Iterator[Snapshot]:
    """Yield an empty discussion under a free name, with its folder locked meanwhile."""
    with files.errors_at(home):
        home.mkdir(exist_ok=True)
        with locked(home):
            path = _free_path(workspace, home, title, date)
            if has_log(path):
                moved = _move_history_aside(path, title, date)
                remarks.append(
                    f"A deleted file had this name; `discuss restore {moved.name}` brings it back."
                )
            yield Snapshot.from_bytes(workspace, path, None, History(path))


def _free_path(workspace: Workspace, home: Path, title: str, date: datetime.date) -> Path:
    """Choose a file name that is not taken. Refuse a topic that is open already."""
    still_open = [found for found in discussions_in(home) if found.is_open]
    for found in still_open:
        if _is_same_topic(found, title):
            raise Refused(
                f"{workspace.name(found.path)} is already open on this topic. Continue there "
                "(`discuss status` shows where it stands), close it, or choose another topic."
            )
    open_topics = {filenames.topic_of(found.path.name) for found in still_open}
    slug = filenames.slug(title)
    topic = slug
    suffixes = count(2)
    while topic in open_topics or os.path.lexists(home / f"{topic}-{date}.md"):
        topic = f"{slug}-{next(suffixes)}"
    return home / f"{topic}-{date}.md"


def _is_same_topic(found: Found, title: str) -> bool:
    """Tell whether a discussion has this topic. `C++` and `C#` differ, but share a slug."""
    if _comparable_title(found.title) == _comparable_title(title):
        return True
    slug = filenames.slug(title)
    was_named_by_hand = filenames.slug(found.title) != slug
    return was_named_by_hand and filenames.topic_of(found.path.name) == slug


def _comparable_title(title: str) -> str:
    text = re.sub(r"[\s_-]+", "", comparable(title))
    return text.rstrip("?.!") or text


def _move_history_aside(path: Path, title: str, date: datetime.date) -> Path:
    """Give a deleted file's history another name, so that a new file does not inherit it."""
    slug = filenames.slug(title)
    candidates = (path.with_name(f"{slug}-deleted-{number}-{date}.md") for number in count(1))
    free = next(candidate for candidate in candidates if not has_file_or_log(candidate))
    move_log(path, free)
    return free


def _create(
    empty: Snapshot, snapshot: Snapshot, remarks: list[str], *events: Event, seal: bool = False
) -> Result:
    """Write the new file, and have git ignore it."""
    saved = transaction.save(empty, snapshot, *events, seal=seal)
    try:
        if saved.discussion.header.get("review"):  # a line in .gitignore would join the change
            saved.workspace.keep_own_ignore_file(saved.path.parent, even_if_unignored=True)
        elif saved.workspace.ignore_discussions(saved.path.parent):
            remarks.append(f"Added {FOLDER}/ to .gitignore.")
    except DiscussError as error:
        remarks.append(f"Warning: git does not ignore the discussion: {error}")
    return Result(saved, remarks)

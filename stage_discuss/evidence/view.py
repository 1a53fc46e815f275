"""The view: all that a model, or a reader of the page, may see of the repository.

It lists, reads, searches and diffs. It withholds what it must, masks the rest, and says what it did
not see. Every prompt, MCP and the page get the repository's text from here, and from nowhere else.
"""

import os
import posixpath
import re
import stat
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.evidence import diffs
from stage_discuss.evidence.hiding import CLAUDE_SETTINGS, IGNORE_FILES, Hiding, read_rule_file
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import first_few, normalize_newlines, split_lines
from stage_discuss.store import files, git, revisions
from stage_discuss.store.workspace import FOLDER, Workspace

UNTRACKED = "git does not track it"
ENCRYPTED = "git stores it encrypted"
BINARY = "it is binary"
NOT_ON_DISK = "it is not on the disk"
SYMLINK = "it is a symlink"

_LARGEST_SEARCHED = 1024**2  # bytes
# Masking is slow. Once a search has masked this many characters, it masks only the lines that
# may be shown with a match, and a margin around them.
_MOST_MASKED_WHOLE = 1_000_000
_MARGIN = 15  # lines
_PATCHES = (".diff", ".patch")
_MOST_NAMED = 10  # withheld files, for each reason


class Entry(NamedTuple):
    """A name in a folder: a folder with its count of files, or a file with its size in bytes."""

    name: str  # a folder's ends in a slash
    size: int
    why_withheld: str = ""


class Passage(NamedTuple):
    """Some masked lines of a file."""

    name: str
    first: int  # the number of the first
    lines: list[str]
    secret_lines: Collection[int]  # their numbers


class Match(NamedTuple):
    number: int
    passage: Passage  # the matching line among those around it

    @property
    def line(self) -> str:
        return self.passage.lines[self.number - self.passage.first]


class Search(NamedTuple):
    """The files that may hold a text, and those that were not searched.

    A count may include a match inside a secret, so ask `View.matches` before naming a file alone.
    """

    counts: dict[str, int]  # of matching lines, by file
    unsearched: dict[str, str]  # the reason, by file
    untracked_count: int  # these were not searched either, and even their names are private


class View:
    """One command's view of a repository.

    `find_records` names the decision records, which count as tracked unless git ignores them.
    In a review, what its `base` commit hides is withheld too.
    """

    def __init__(
        self,
        workspace: Workspace,
        find_records: Callable[[], Iterable[str]] = tuple,
        masker: Masker | None = None,
        base: str = "",
    ) -> None:
        self.workspace = workspace
        self.masker = masker or Masker(workspace.settings)
        self.base = base
        self._replaced: Mapping[str, str] = {}
        self._root = str(workspace.root)
        self._find_records = find_records
        self._passages: dict[str, Passage] = {}  # whole files
        self._problems: dict[str, str] = {}  # why a file could not be read
        self._asked_in_vain: dict[str, str] = {}  # the withheld files to tell the user of
        self._is_real_folder: dict[str, bool] = {}
        self._masked_for_searches = 0  # characters

    # What is withheld. *Hidden*: by an ignore file or a deny rule. *Withheld*: hidden, encrypted
    # or untracked. *Not shown*: withheld or unreadable.

    def why_withheld(self, name: str) -> str:
        """Say why no text of a file goes out; empty if it may."""
        if not self.is_listed(name):
            return self.problem or UNTRACKED
        if name in self.workspace.encrypted_files or (
            self.base and name in self._encrypted_at_base
        ):
            return ENCRYPTED
        return self._why_hidden(name) or self._private_by_old_name.get(name, "")

    def _why_hidden(self, name: str) -> str:
        return self._hiding.why_hidden(name) or (
            self.base and self._hiding_at_base.why_hidden(name)
        )

    def encrypted_or_hidden(self, names: Collection[str]) -> dict[str, str]:
        """Find the encrypted and the hidden among some paths, tracked or not, with the reasons."""
        encrypted = git.encrypted(self.workspace.root, names) if self.workspace.is_git else set()
        if self.base:
            encrypted |= git.encrypted(self.workspace.root, names, self.base)
        reasons = {name: self._why_hidden(name) for name in names}
        reasons |= dict.fromkeys(encrypted, ENCRYPTED)
        return {name: reason for name, reason in reasons.items() if reason}

    def why_not_shown(self, name: str) -> str:
        """Say why a file that was asked for has no lines to show, and remember to tell the user."""
        if reason := self.why_withheld(name):
            self._asked_in_vain[name] = reason
            return reason
        self.lines(name)
        return self._problems.get(name, "")

    def is_listed(self, name: str) -> bool:
        """Tell whether a model may know of a file: it is tracked, or it is a decision record."""
        if name in self.workspace.tracked_files or name in self._replaced:
            return True
        return name in self._untracked and name in self._records

    @cached_property
    def problem(self) -> str:
        """Say why git could not list the files; empty if it could."""
        return self.workspace.why_git_failed()

    @cached_property
    def names(self) -> list[str]:
        """List the files that a model may know of. The text of some is withheld."""
        return sorted([*self.workspace.tracked_files, *filter(self.is_listed, self._untracked)])

    @cached_property
    def _untracked(self) -> set[str]:
        return set(self.workspace.source_files) - self.workspace.tracked_files

    @cached_property
    def _records(self) -> set[str]:
        return set(self._find_records())

    @cached_property
    def _hiding(self) -> Hiding:
        rule_files = [*IGNORE_FILES, *CLAUDE_SETTINGS]
        if not self.workspace.is_git:
            rule_files.append(".gitignore")
        return Hiding(self.workspace.root, self._read_rule_file, rule_files)

    def _read_rule_file(self, name: str) -> bytes | None:
        data = read_rule_file(self.workspace.root / name)
        return self._read_sparse(name) if data is None else data

    def _read_sparse(self, name: str) -> bytes | None:
        """Read a file that a sparse checkout keeps off the disk, from git's index."""
        if name not in self.workspace.sparse_files:
            return None
        return revisions.read_blobs(self.workspace.root, "", [name]).get(name)

    @property
    def warnings(self) -> list[str]:
        """Tell the user what was masked, and which files were asked for and withheld."""
        warnings = self.masker.warnings
        names_by_reason: dict[str, list[str]] = {}
        for name, reason in self._asked_in_vain.items():
            names_by_reason.setdefault(reason, []).append(name)
        for reason, names in names_by_reason.items():
            first = shell_word(os.path.relpath(self.workspace.root / names[0]))
            listed = first_few(names, _MOST_NAMED)
            attach = f"discuss note --attach {first}"
            warnings.append(f"withheld, since {reason}: {listed}. To send one, run `{attach}`")
        return warnings

    # Listing and reading

    def list_folder(self, folder: str) -> list[Entry]:
        """List a folder, subfolders first. `folder` is empty for the top, or ends in a slash."""
        below = (name.removeprefix(folder) for name in self.names if name.startswith(folder))
        counts = Counter("".join(name.partition("/")[:2]) for name in below)
        entries = []
        for name in sorted(counts, key=lambda name: (not name.endswith("/"), name)):
            if name.endswith("/"):
                entries.append(Entry(name, counts[name]))
            elif reason := self.why_withheld(folder + name):
                entries.append(Entry(name, 0, reason))
            else:
                entries.append(Entry(name, *self._size_on_disk(folder + name)))
        return entries

    def lines(self, name: str) -> list[str]:
        """Read a file's masked lines; none if it is not shown. See also `note_sent`."""
        return self.read(name).lines

    def read(self, name: str) -> Passage:
        if name not in self._passages:
            text = ""
            if name in self._replaced and not self.why_withheld(name):
                text = normalize_newlines(self._replaced[name])
            elif not self.why_withheld(name):
                sparse = (
                    None if os.path.lexists(f"{self._root}/{name}") else self._read_sparse(name)
                )
                text, self._problems[name] = _decode(sparse) if sparse else self._read_text(name)
            self._passages[name] = self._mask(name, text)
        return self._passages[name]

    def is_text(self, name: str) -> bool:
        return not self._read_text(name)[1]

    def note_sent(self, passage: Passage, numbers: Container[int] | None = None) -> None:
        """Note that some lines go out, or all, so that the user hears of the secrets in them."""
        sent = (number for number in passage.secret_lines if numbers is None or number in numbers)
        self.masker.report(passage.name, sent)

    def _mask(self, name: str, text: str, first: int = 1, is_fragment: bool = False) -> Passage:
        if name.endswith(_PATCHES) and self.masker.is_on:
            lines, secret_lines = self._mask_patch(split_lines(text))
        else:
            masked, secret_lines = self.masker.mask_quietly(text, name, is_fragment=is_fragment)
            lines = split_lines(masked)
        return Passage(name, first, lines, {first + line for line in secret_lines})

    def _read_text(self, name: str, largest: int = limits.BYTES) -> tuple[str, str]:
        """Read a file as it is on the disk; or else say why not."""
        size, problem = self._size_on_disk(name)
        if size > largest:
            problem = f"it is over {largest // 1024**2} MB"
        if problem:
            return "", problem
        try:
            with open(f"{self._root}/{name}", "rb", buffering=0) as file:
                return _decode(file.read())
        except OSError as error:
            return "", f"it cannot be read: {error.strerror}"

    def _size_on_disk(self, name: str) -> tuple[int, str]:
        """Return a file's size; or else why it is no regular file inside the repository."""
        path = f"{self._root}/{name}"
        folder = path.rpartition("/")[0]
        if folder not in self._is_real_folder:
            self._is_real_folder[folder] = files.is_inside(Path(folder), self.workspace.root)
        try:
            status = os.lstat(path)
        except OSError:
            return 0, NOT_ON_DISK
        if stat.S_ISLNK(status.st_mode) or not self._is_real_folder[folder]:
            return 0, SYMLINK
        if not stat.S_ISREG(status.st_mode):  # such as a submodule that is not checked out
            return 0, NOT_ON_DISK
        return status.st_size, ""

    # Searching

    def search(self, text: str, within: str = "") -> Search:
        """Search a folder, a file or everything for a fixed text, in any case."""
        wanted = text.lower()
        to_the_lines_end = re.compile(f"{re.escape(wanted)}.*")
        folder = f"{within.rstrip('/')}/" if within else ""
        untracked = [name for name in self._untracked if name.startswith(folder)]
        search = Search({}, {}, sum(not self.is_listed(name) for name in untracked))
        for name in self.names:
            if name != within and not name.startswith(folder):
                continue
            content, problem = "", self.why_withheld(name)
            if not problem:
                content, problem = self._read_text(name, _LARGEST_SEARCHED)
            content = content.lower()
            if problem:
                search.unsearched[name] = problem
            elif wanted in content:
                search.counts[name] = len(to_the_lines_end.findall(content))
        return search

    def matches(self, name: str, text: str) -> Iterator[Match]:
        """Find a text in a file's masked lines, so that no search can spell out a secret."""
        wanted = text.lower()
        content = "" if self.why_withheld(name) else self._read_text(name)[0]
        lines = content.split("\n")
        self._masked_for_searches += len(content)
        is_whole = self._masked_for_searches <= _MOST_MASKED_WHOLE or name.endswith(_PATCHES)
        for number, line in enumerate(content.lower().split("\n"), 1):
            if wanted not in line:
                continue
            if is_whole or name in self._passages:
                match = Match(number, self.read(name))
            else:
                first = max(number - _MARGIN, 1)
                part = "\n".join([*lines[first - 1 : number + _MARGIN], ""])
                match = Match(number, self._mask(name, part, first, is_fragment=True))
            if wanted in match.line.lower():
                yield match

    # Diffs

    def mask_diff(self, part: diffs.FileDiff) -> list[str]:
        """Mask each side of a diff that holds its whole file, and cut it down to its changes."""
        masked, secret_lines = diffs.mask_by_side(part, self.masker, is_fragment=False)
        cut, numbers = diffs.cut_into_hunks(masked)
        self.masker.report(part.names[-1], (numbers[at] for at in secret_lines if at in numbers))
        return cut.lines

    def with_texts(self, texts: Mapping[str, str]) -> "View":
        """Make a view that shows other texts for some files, such as those of a review's base."""
        other = View(self.workspace, self._find_records, self.masker, self.base)
        other._replaced = texts
        return other

    def with_base(self, base: str) -> "View":
        """Make a view that also withholds what a review's base does. Both share their warnings."""
        other = View(self.workspace, self._find_records, self.masker, base)
        other._asked_in_vain = self._asked_in_vain
        return other

    @cached_property
    def _private_by_old_name(self) -> dict[str, str]:
        """Find the files that the change moves out of hiding or encryption, with the reasons."""
        if not self.base:
            return {}
        new_names = revisions.renamed_since(self.workspace.root, self.base)
        return {new_names[old]: why for old, why in self.encrypted_or_hidden(new_names).items()}

    @cached_property
    def _hiding_at_base(self) -> Hiding:
        """Read the base's rules too, since a change may delete the rule that hid a file."""
        root = self.workspace.root
        kinds = [*IGNORE_FILES, *CLAUDE_SETTINGS]
        names = [
            name for name in revisions.paths_at(root, self.base) if name.endswith(tuple(kinds))
        ]
        return Hiding(root, revisions.read_blobs(root, self.base, names).get, kinds)

    @cached_property
    def _encrypted_at_base(self) -> set[str]:
        return git.encrypted(self.workspace.root, [*self.names, *self._replaced], self.base)

    def _withhold(self, part: diffs.FileDiff, reasons: dict[str, str]) -> diffs.FileDiff | None:
        for name in part.names:
            if name in reasons:
                self._asked_in_vain[name] = reasons[name]
                return diffs.withhold(part, reasons[name])
        return None

    def withhold_from_patch(self, lines: Sequence[str]) -> list[str]:
        """Leave the encrypted and the hidden files out of a diff that the user made."""
        parts = diffs.split_by_file(lines)
        meanings = {name: self._paths_meant(name) for part in parts for name in part.names}
        all_paths = {path for paths in meanings.values() for path in paths}
        # The patch may itself delete the rule that hid a file.
        old_texts = {part.names[0]: diffs.old_side(part).encode() for part in parts if part.names}
        old_texts = {name: text for name, text in old_texts.items() if text}
        hiding_before = Hiding(self.workspace.root, old_texts.get, IGNORE_FILES)
        private = {path: why for path in all_paths if (why := hiding_before.why_hidden(path))}
        private |= self.encrypted_or_hidden(all_paths)
        reasons = {}
        for name, paths in meanings.items():
            for path in paths.intersection(private):
                reasons[name] = private[path]
        return [line for part in parts for line in (self._withhold(part, reasons) or part).lines]

    def _paths_meant(self, name: str) -> set[str]:
        """List what a name in a patch may mean. It may have a prefix, or start in a subfolder."""
        name = posixpath.normpath(name).removeprefix(f"{self.workspace.root.as_posix()}/")
        if name in self.workspace.tracked_files:
            return {name}
        same_name = self.workspace.files_by_base_name.get(posixpath.basename(name), [])
        paths = {
            path for path in same_name if path.endswith(f"/{name}") or name.endswith(f"/{path}")
        }
        paths |= {name, name.partition("/")[2]}
        return {path for path in paths if path and not path.startswith(("/", "../", FOLDER + "/"))}

    def mask_attachment(self, name: str, lines: Sequence[str], first: int) -> Passage:
        """Mask a copy that the user attached. A patch is masked file by file."""
        if is_patch(name, lines):
            masked, secret_lines = self._mask_patch(self.withhold_from_patch(lines))
            return Passage(name, first, masked, {first + line for line in secret_lines})
        is_piped = name.startswith("stdin")  # as from `tail`, which may start inside a key
        return self._mask(name, "\n".join([*lines, ""]), first, is_fragment=is_piped)

    def _mask_patch(self, lines: Sequence[str]) -> tuple[list[str], list[int]]:
        masked_lines: list[str] = []
        all_secret_lines = []
        for part in diffs.split_by_file(lines):
            masked, secret_lines = diffs.mask_by_side(part, self.masker, is_fragment=True)
            all_secret_lines += [len(masked_lines) + line for line in secret_lines]
            masked_lines += masked.lines
        return masked_lines, all_secret_lines


def is_patch(name: str, lines: Sequence[str]) -> bool:
    """Tell whether an attachment is a diff, or is output with a diff somewhere in it."""
    if name.startswith("stdin") or name.endswith(_PATCHES):
        return diffs.has_diff(lines)
    return diffs.is_diff(lines)


def _decode(data: bytes) -> tuple[str, str]:
    try:
        return normalize_newlines(files.decode(data, "a file", "replace").text), ""
    except DiscussError:
        return "", BINARY

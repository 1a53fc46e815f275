"""Reading text in its own encoding, replacing a file in one step, and explaining failures."""

import codecs
import contextlib
import errno
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.errors import DiscussError, cannot_encode

TEMPORARY_SUFFIX = ".discuss-tmp"
# Windows needs O_BINARY, and has no O_NOFOLLOW.
OPEN_FLAGS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)

# Each encoding's byte-order mark and codec. The last has no mark, and so fits any file.
_ENCODINGS = {
    "utf-8-sig": (codecs.BOM_UTF8, "utf-8"),
    "utf-16-le": (codecs.BOM_UTF16_LE, "utf-16-le"),
    "utf-16-be": (codecs.BOM_UTF16_BE, "utf-16-be"),
    "utf-8": (b"", "utf-8"),
}
_ENCODING_BY_BOM = {bom: name for name, (bom, _) in _ENCODINGS.items()}

_ADVICE: dict[int | None, str] = {
    errno.ENOENT: "check the path",
    errno.EACCES: "check its permissions and its folder's, and run it again",
    errno.ENOSPC: "free some space, and run it again",
}
# What Windows says of a file that another program has open: access denied, sharing, a lock.
_IN_USE = (5, 32, 33)
_IN_USE_ADVICE = "another program may have it open. Close it there, and run this again"
_RETRY_DELAYS = (0.02, 0.05, 0.1, 0.3, 0.5, 1.0)  # seconds; a virus scanner soon lets go


class Text(NamedTuple):
    """A file's text, with the encoding in which to write it back."""

    text: str
    encoding: str = "utf-8"

    def encode(self) -> bytes:
        bom, codec = _ENCODINGS[self.encoding]
        try:
            return bom + self.text.encode(codec)
        except UnicodeEncodeError:
            raise DiscussError(
                "the text is not valid Unicode; check the locale's encoding"
            ) from None


class ChangedMeanwhile(DiscussError):
    """Another program wrote the file after we read it."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} keeps being changed by another program; nothing was written, so try again"
        )


@contextlib.contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Turn an exceeded limit or a system error into an error that names the place."""
    try:
        yield
    except limits.TooLarge as error:
        raise DiscussError(f"{place}: {error}") from None
    except UnicodeEncodeError as error:
        raise DiscussError(cannot_encode(error)) from None
    except OSError as error:
        advice = _ADVICE.get(error.errno, "fix that, and run it again")
        if _is_in_use(error):
            advice = _IN_USE_ADVICE
        cause = str(error.strerror or error).rstrip(".")
        raise DiscussError(f"{place}: {cause}; {advice}") from None


def _is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _IN_USE


def decode(data: bytes, place: object, errors: str = "strict") -> Text:
    """Decode a file's bytes; nothing else does. `place` names the file in an error.

    A file that is only shown, and never written back, is read with `errors="replace"`.
    """
    encoding = _ENCODING_BY_BOM.get(data[:3]) or _ENCODING_BY_BOM.get(data[:2], "utf-8")
    bom, codec = _ENCODINGS[encoding]
    fix = "save it as UTF-8, or as UTF-16 with a byte-order mark"
    try:
        text = data[len(bom) :].decode(codec, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DiscussError(f"{place}:{line}: not valid {codec.upper()} text; {fix}") from None
    if "\0" in text:
        raise DiscussError(f"{place}: it has NUL bytes, so it looks binary; if it is text, {fix}")
    return Text(text, encoding)


def read_bytes(path: Path) -> bytes:
    """Read a file, if it is within the size limit and regular: a pipe would block for ever."""
    with errors_at(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise DiscussError(f"{path}: not a regular file; give a text file")
        limits.check_size(status.st_size)
        return path.read_bytes()


def read_text(path: Path) -> Text:
    return decode(read_bytes(path), path)


def read_if_exists(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(path: Path, data: bytes) -> None:
    """Replace or create a file that is not a discussion, with its folder."""
    with errors_at(path):
        if path.is_symlink():
            raise DiscussError(f"{path} is a symlink, so it is not written to; edit it by hand")
        path.parent.mkdir(parents=True, exist_ok=True)
        if (before := read_if_exists(path)) != data:
            replace(path, data, before)


def append_lines(path: Path, lines: str) -> None:
    """Add lines to a file of the user's, with its own line ends and no other change."""
    before = read_if_exists(path) or b""
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    if before and not before.endswith(b"\n"):
        before += newline
    write(path, before + f"{lines}\n".encode().replace(b"\n", newline))


def replace(path: Path, data: bytes, before: bytes | None) -> None:
    """Replace a file that still holds `before`, or create one. The write is atomic.

    The caller holds a lock. An editor does not, so the old content is compared both before
    and after the swap.
    """
    temporary = _write_temporary(path, data)
    try:
        if before is None:
            _create(temporary, path)
        else:
            _swap_when_free(temporary, path, before)
    finally:
        temporary.unlink(missing_ok=True)


def _swap_when_free(temporary: Path, path: Path, before: bytes) -> None:
    """Swap, and try again for a while if Windows says that the file is in use."""
    for delay in _RETRY_DELAYS:
        try:
            return _swap(temporary, path, before)
        except OSError as error:
            if not _is_in_use(error):
                raise
        time.sleep(delay)
    return _swap(temporary, path, before)


def _swap(temporary: Path, path: Path, before: bytes) -> None:
    """Put the temporary file in place, unless the file no longer holds `before`."""
    if read_if_exists(path) != before:
        raise ChangedMeanwhile(path)
    if os.name == "nt":  # an open file cannot be replaced there
        temporary.replace(path)
        return
    with path.open("rb") as old:
        temporary.replace(path)
        if (saved := old.read()) != before:
            _write_temporary(path, saved).replace(path)
            raise ChangedMeanwhile(path)


def _write_temporary(path: Path, data: bytes) -> Path:
    """Write data to disk in a file beside `path`, with the same permissions."""
    # One fixed name, so that the next write clears away what a kill left.
    temporary = path.with_name(f".{path.name[-50:]}{TEMPORARY_SUFFIX}")
    temporary.unlink(missing_ok=True)
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | OPEN_FLAGS, 0o666)
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            temporary.chmod(stat.S_IMODE(path.stat().st_mode))
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    return temporary


def _create(temporary: Path, path: Path) -> None:
    try:
        os.link(temporary, path)  # unlike a rename, it never overwrites
    except OSError:
        if os.path.lexists(path):
            raise ChangedMeanwhile(path) from None
        temporary.replace(path)  # a file system without hard links


def is_inside(path: Path, root: Path) -> bool:
    """Tell whether an absolute path is in `root`, with no symlink on the way."""
    return path.is_relative_to(root) and os.path.realpath(path) == str(path)

"""A diff among the attachments: the files that it changes, and how a prompt shows it."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.evidence.secrets import Masker

_FILE_NAME = r'(?:--- "?a/|\+\+\+ "?b/|rename from |rename to )(.+?)"?\t?'
_HUNK = r"@@ -\d+(?:,\d+)? \+(\d{1,9})"


def is_diff(lines: Sequence[str]) -> bool:
    """Whether git wrote a text as a diff, perhaps below a commit's message."""
    return any(line.startswith("diff --git ") for line in lines[:200])


def changed_files(lines: Sequence[str]) -> list[str]:
    """The old and the new name of each file in a diff."""
    return list(dict.fromkeys(name for names, _ in _split_by_file(lines) for name in names))


def _split_by_file(lines: Sequence[str]) -> Iterator[tuple[list[str], range]]:
    starts = [at for at, line in enumerate(lines) if at == 0 or line.startswith("diff --git ")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        names = []
        for line in lines[start:end]:
            if re.match(_HUNK, line):
                break
            if found := re.fullmatch(_FILE_NAME, line):
                names.append(found[1])
        yield names, range(start, end)


def mask_diff(lines: Sequence[str], diff_name: str, masker: Masker) -> list[str]:
    """Mask each file's part as that file is masked: in `.env`, a value needs no quotes."""
    masked = []
    for names, part in _split_by_file(lines):
        marks = [
            line[0] if line.startswith(("+", "-", " ")) else ""
            for line in lines[part.start : part.stop]
        ]
        text = "\n".join(lines[at][len(mark) :] for at, mark in zip(part, marks, strict=True))
        text = masker.mask(
            text, diff_name, first_line=part.start + 1, like=names[-1] if names else ""
        )
        masked += [mark + line for mark, line in zip(marks, text.split("\n"), strict=True)]
    return masked


def number_diff(lines: Sequence[str]) -> Iterator[str]:
    """Give each line that the new file has its number there, so that it can be cited."""
    number = None
    for line in lines:
        if hunk := re.match(_HUNK, line):
            number = int(hunk[1])
            yield line
        elif line.startswith("diff --git ") or number is None:
            number = None
            yield line
        elif line.startswith(("-", "\\")):
            yield f"{' ' * len(str(number))}  {line}"
        else:
            yield f"{number}: {line}".rstrip()
            number += 1

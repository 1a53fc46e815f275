"""What most operations return."""

from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.store.snapshot import Snapshot


class Result(NamedTuple):
    """A discussion after an operation, and what the user should know about it."""

    state: Snapshot
    remarks: Sequence[str] = ()

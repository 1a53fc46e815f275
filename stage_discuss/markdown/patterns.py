"""Regular expressions that are compiled when they are first used.

A command needs few of the patterns in the modules that it loads, and compiling them all would be
a quarter of its time.
"""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Fetch a method from the compiled pattern, and keep it, so later calls cost no more."""
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern that is compiled on first use. Outside functions, use it for `re.compile`.

    Call its methods; do not pass it to `re`.
    """
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))

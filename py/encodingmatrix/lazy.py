"""Lazy imports and regular expressions. Loading everything up front would take longer than analyzing a small page."""

import re
from _thread import RLock
from typing import Any, AnyStr, cast

# Importing a submodule locks it and then its package, while importing the package locks them in the opposite order.
# Python 3.14 reports that as a deadlock, so any lazy import that may be the first of a package holds this lock.
IMPORT_LOCK = RLock()


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """Return the compiled pattern's attribute `name`, and cache it so that later lookups bypass this method."""
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def compile_lazily(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Return a proxy that compiles `pattern` on first use. It cannot be passed to functions such as `re.search`."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))

"""A progress line on the terminal."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_UPDATE_INTERVAL_SECONDS = 0.2


@contextmanager
def open_progress_line(*, show_immediately: bool = False) -> Iterator[Callable[[str], None]]:
    """Generate a rate-limited function that displays a status on stderr, if that is a terminal.

    Without `show_immediately`, the first update is delayed by one interval, so that a short run shows nothing.
    The cursor returns to the start of the line, so that other output overwrites the status.
    """
    is_enabled = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    next_update_time = time.monotonic() + (0 if show_immediately else _UPDATE_INTERVAL_SECONDS)
    max_width = 0

    def show_progress(text: str) -> None:
        nonlocal next_update_time, max_width
        if is_enabled and time.monotonic() >= next_update_time:
            next_update_time = time.monotonic() + _UPDATE_INTERVAL_SECONDS
            max_width = max(max_width, len(text))
            print(text.ljust(max_width), end="\r", file=sys.stderr, flush=True)

    try:
        yield show_progress
    finally:
        if max_width:
            print(" " * max_width, end="\r", file=sys.stderr, flush=True)

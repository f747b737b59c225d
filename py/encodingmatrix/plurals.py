"""Pluralization for messages."""


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, with an "s" unless `count` is 1: "1 file", "1,200 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

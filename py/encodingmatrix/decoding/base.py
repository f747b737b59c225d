"""The interface that all decoders implement, and the byte utilities that they share.

A boundary is an offset at which a decoder starts a new character.
"""

from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple, Protocol

from ..span import Span

REPLACEMENT_CHARACTER = "\ufffd"
ASCII_BYTES = bytes(range(0x80))
HIGH_BYTES = bytes(range(0x80, 0x100))
# Code that builds lists or bit masks processes one chunk at a time, so that memory does not grow with the input.
CHUNK_BYTES = 1 << 17


class DecodedCharacter(NamedTuple):
    """The output of one decoder step. `text` is empty for an ISO-2022-JP escape, and has length 2 for 4 Big5 pairs."""

    start: int
    end: int
    text: str
    is_error: bool = False


class Decoder(Protocol):
    def decode(self, data: bytes) -> str: ...

    def count_errors(self, data: bytes) -> int: ...

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        """Iterate over the characters from a boundary at or shortly before `start` to the end of `data`."""

    def decode_range(self, data: bytes, start: int, end: int) -> str:
        """Decode the bytes between the boundaries `start` and `end`, in the context of all of `data`."""
        return self.decode(data[start:end])

    def iter_error_spans(self, data: bytes, start: int) -> Iterator[Span]:
        """Iterate over the span of each decode error, from a boundary at or shortly before `start`."""
        characters = self.iter_characters(data, start)
        return (Span(character.start, character.end) for character in characters if character.is_error)


def find_present_bytes(data: bytes, alphabet: bytes = HIGH_BYTES) -> bytes:
    """Find the bytes of `alphabet` that occur in `data`."""
    # Deleting `data` from `alphabet` takes one pass in C, and leaves the absent bytes.
    return alphabet.translate(None, alphabet.translate(None, data))


def drop_ascii_segments(chunk: bytes) -> bytes:
    """Split `chunk` at "<" and drop the pure ASCII segments. This is safe because "<" is never a trail byte."""
    non_ascii_segments: Iterator[bytes] = filterfalse(bytes.isascii, chunk.split(b"<"))
    return b"<".join(non_ascii_segments)

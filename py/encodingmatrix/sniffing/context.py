"""The options that describe a page apart from its bytes."""

from dataclasses import dataclass
from typing import TypedDict

from ..limits import InputError


@dataclass(frozen=True, slots=True)
class Context:
    """How a page is served and who opens it.

    `transport_encoding` is the charset label of the Content-Type header, for a caller that lacks the full header.
    """

    content_type: str | None = None
    transport_encoding: str | None = None
    url: str | None = None
    locale: str | None = None
    policy: str = "browser"

    def __post_init__(self) -> None:
        if self.url is not None:
            # HTTP clients have URL classes of their own.
            object.__setattr__(self, "url", str(self.url))
        if self.content_type is not None and self.transport_encoding is not None:
            raise InputError(
                "Give either content_type or transport_encoding, not both: "
                f"content_type={self.content_type!r:.80}, transport_encoding={self.transport_encoding!r:.80}."
            )


class ContextKeywords(TypedDict, total=False):
    content_type: str | None
    transport_encoding: str | None
    url: str | None
    locale: str | None
    policy: str

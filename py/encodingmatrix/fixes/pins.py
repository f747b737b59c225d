"""Edits that keep a converted page working with a script, a style sheet or a form receiver that is not converted."""

from collections.abc import Iterator
from typing import NamedTuple

from ..file_types.registry import FileType
from ..file_types.tags import iter_dependency_tags
from ..markup import TokenIndex
from .results import Edit


class TagPins(NamedTuple):
    """The tags that need an explicit encoding, each identified by its `url_key`.

    The scripts and style sheets at `legacy_load_urls` and the forms at `legacy_form_urls` get `label`. The tags at
    `utf_8_urls` name a converted program, and so do links to the basenames in `utf_8_program_names`.
    """

    label: str = ""
    legacy_load_urls: frozenset[str] = frozenset()
    legacy_form_urls: frozenset[str] = frozenset()
    utf_8_urls: frozenset[str] = frozenset()
    utf_8_program_names: frozenset[str] = frozenset()

    @property
    def has_edits(self) -> bool:
        return bool(self.legacy_load_urls or self.legacy_form_urls or self.utf_8_urls)


NO_PINS = TagPins()


def generate_pin_edits(token_index: TokenIndex, file_type: FileType, pins: TagPins) -> Iterator[Edit]:
    """Generate the edits that set the charset or accept-charset attribute of each tag in `pins`."""
    # In a program or a template the tag may be inside a string literal, which a quote would end.
    quote = "" if file_type.role == "code" or file_type.name == "template" else '"'
    for tag in iter_dependency_tags(token_index) if pins.has_edits else ():
        is_form = tag.role == "form"
        if tag.url_key in pins.utf_8_urls and tag.label and tag.label.lower() != "utf-8":
            assert tag.charset
            message = "This attribute now says UTF-8, because the program that the tag names is converted."
            yield Edit(*tag.charset.value_span, b"utf-8", "declaration-updated", message)
        elif is_form and tag.url_key in pins.legacy_form_urls and not tag.label:
            message = f"This form still submits {pins.label}, because its receiver is not converted."
            attribute = f" accept-charset={quote}{pins.label}{quote}"
            yield Edit(tag.name_end, tag.name_end, attribute.encode(), "charset-pinned", message)
        elif tag.role in ("script", "style") and tag.url_key in pins.legacy_load_urls and not tag.label:
            message = f"The file that this tag loads is not converted, and is still read as {pins.label}."
            attribute = f" charset={quote}{pins.label}{quote}"
            yield Edit(tag.name_end, tag.name_end, attribute.encode(), "charset-pinned", message)

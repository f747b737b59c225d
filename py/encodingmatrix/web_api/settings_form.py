"""Conversion between `Settings` and the fields of the web app's settings form."""

import re
from typing import TypedDict

from ..fallbacks import parse_host, parse_locale
from ..limits import InputError
from ..links import Settings
from ..sources import Document
from .styled_text import escape_control_characters


class SettingsForm(TypedDict):
    """An empty string means that the field is unset. `encoding` overrides the detected encoding."""

    url: str
    contentType: str
    locale: str
    policy: str
    encoding: str
    suspected: bool


def build_form(settings: Settings, document: Document) -> SettingsForm:
    """Build the field values for `settings`. The URL and Content-Type default to those captured with `document`."""
    return {
        "url": _to_field_value(settings.url, document.url),
        "contentType": _to_field_value(settings.content_type, document.content_type),
        "locale": settings.locale or "",
        "policy": settings.policy or "browser",
        "encoding": settings.encoding or "",
        "suspected": settings.suspected,
    }


def parse_form(form: SettingsForm, document: Document, media_type: str) -> tuple[Settings, dict[str, str]]:
    """Extract the settings in `form`, and the error message of each invalid field.

    An invalid field is treated as empty, so that the other fields still apply. `media_type` completes a bare charset.
    """
    url = form["url"]
    try:
        url_error = parse_host(url).problem
    except InputError as error:
        url, url_error = "", str(error)
    errors = {"url": url_error, "locale": parse_locale(form["locale"]).problem}
    content_type = _to_override(form["contentType"], document.content_type)
    settings = Settings(
        content_type=content_type and _expand_bare_charset(content_type, media_type),
        url=_to_override(url, document.url),
        locale=form["locale"] or None,
        policy=form["policy"],
        encoding=form["encoding"] or None,
        suspected=form["suspected"],
    )
    return settings, {field: escape_control_characters(message) for field, message in errors.items() if message}


def _expand_bare_charset(field_value: str, media_type: str) -> str:
    """Return a Content-Type for "koi8-r" or "charset=koi8-r", and any other `field_value` as it is."""
    match = re.fullmatch(r"""(?i)(?:content-type:\s*)?;?\s*(?:charset\s*=\s*)?["']?([\w.:-]+)["']?;?""", field_value)
    is_being_typed = any(word.startswith(field_value.lower()) for word in ("text", "application", "charset"))
    return f"{media_type}; charset={match[1]}" if match and not is_being_typed else field_value


def _to_field_value(override: str | None, captured_value: str | None) -> str:
    return (captured_value or "") if override is None else override


def _to_override(field_value: str, captured_value: str | None) -> str | None:
    """Return `field_value`, or None if it equals `captured_value`. An empty result removes the captured value."""
    stripped_value = field_value.strip()
    return None if stripped_value == (captured_value or "") else stripped_value

"""Selects the encoding of an undeclared page by its top-level domain, or else by the browser's locale."""

from dataclasses import dataclass
from typing import Literal

from ..decoding import Encoding
from .hosts import HostInfo, parse_host
from .locales import Locale, parse_locale
from .tables import ENCODING_BY_LOCALE, ENCODING_BY_TLD, EXCLUDED_TLDS

DEFAULT_ENCODING = Encoding.WINDOWS_1252


@dataclass(frozen=True, slots=True)
class Fallback:
    """The encoding for an undeclared page, with its source and an explanation for the user."""

    encoding: Encoding
    source: Literal["tld", "locale"]
    reason: str


def fallback(url: object = None, locale: str | None = None) -> Fallback:
    """Return the fallback under Henri Sivonen's proposal: by the TLD of `url` if it has one, else by `locale`."""
    tld_encoding, tld_reason = explain_tld(parse_host(url))
    if tld_encoding:
        return Fallback(tld_encoding, "tld", tld_reason)
    locale_encoding, locale_reason = explain_locale(locale)
    return Fallback(locale_encoding, "locale", f"{tld_reason} {locale_reason}")


def get_tld_encoding(tld: str | None) -> Encoding | None:
    """Get the fallback encoding for `tld`, or None if `tld` is missing or in `EXCLUDED_TLDS`."""
    return ENCODING_BY_TLD.get(tld, DEFAULT_ENCODING) if tld and tld not in EXCLUDED_TLDS else None


def explain_tld(host_info: HostInfo) -> tuple[Encoding | None, str]:
    """Return the fallback encoding for the TLD of `host_info`, or None, and an explanation for the user."""
    if encoding := get_tld_encoding(host_info.tld):
        if host_info.tld in ENCODING_BY_TLD:
            return encoding, f"The legacy encoding of .{host_info.tld} sites is {encoding}."
        return encoding, f".{host_info.tld} has no legacy encoding of its own, which means {encoding}."
    if host_info.tld:
        return None, f".{host_info.tld} takes no part, because it {EXCLUDED_TLDS[host_info.tld]}."
    if host_info.is_ip_address:
        return None, "An IP address has no top-level domain."
    if host_info.is_file:
        return None, "A file on disk has no top-level domain."
    return None, host_info.problem or (
        f"{host_info.host} has no top-level domain." if host_info.host else "No host is known."
    )


def get_locale_encoding(locale: Locale) -> Encoding:
    return next((ENCODING_BY_LOCALE[key] for key in locale.lookup_keys if key in ENCODING_BY_LOCALE), DEFAULT_ENCODING)


def explain_locale(text: str | None) -> tuple[Encoding, str]:
    """Return the fallback encoding for the unparsed locale `text`, and an explanation for the user."""
    locale = parse_locale(text)
    if not locale.tag:
        return (
            DEFAULT_ENCODING,
            f"{locale.problem or ''} With no browser language given, the default is {DEFAULT_ENCODING}.".lstrip(),
        )
    encoding = get_locale_encoding(locale)
    return encoding, f"A browser set to {locale.tag} falls back to {encoding}."

"""Fallback encodings by top-level domain (TLD) and by browser locale."""

from .defaults import Fallback, explain_locale, explain_tld, fallback, get_locale_encoding, get_tld_encoding
from .hosts import HostInfo, parse_host
from .locales import Locale, parse_locale

__all__ = [
    "Fallback",
    "HostInfo",
    "Locale",
    "explain_locale",
    "explain_tld",
    "fallback",
    "get_locale_encoding",
    "get_tld_encoding",
    "parse_host",
    "parse_locale",
]

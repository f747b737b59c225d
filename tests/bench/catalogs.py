"""Build correctly encoded pages from gettext catalogs, in every locale that has one."""

import contextlib
import gettext
import html
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from encodingmatrix.decoding import Encoding, decode_as

SYSTEM_LOCALE_DIRECTORY = Path("/usr/share/locale")
# In descending order of frequency.
LEGACY_ENCODINGS = """
    windows-1252 windows-1250 ISO-8859-2 windows-1251 windows-1254 windows-1257 windows-1253 windows-1255
    windows-1256 windows-874 Shift_JIS GBK Big5 EUC-KR EUC-JP KOI8-R KOI8-U IBM866 ISO-8859-15 ISO-8859-3 ISO-8859-4
    ISO-8859-5 ISO-8859-6 ISO-8859-7 ISO-8859-10 ISO-8859-13 ISO-8859-14 ISO-8859-16 windows-1258 macintosh
    x-mac-cyrillic
""".split()
MESSAGES_PER_PAGE = (1, 3, 10, 30)
MAX_CATALOGS_PER_LOCALE = 6


class CatalogSample(NamedTuple):
    locale: str
    catalog_name: str
    body: str


def build_page(body, label):
    return f'<!DOCTYPE html>\n<html><head><meta charset="{label}"></head>\n<body>\n{body}</body></html>\n'


def iter_samples(directories, samples_per_locale, seed=0):
    """Iterate over runs of consecutive messages from the catalogs under `directories`. None is pure ASCII."""
    paths_by_locale = defaultdict(list)
    for path in sorted(path for directory in directories for path in Path(directory).rglob("LC_MESSAGES/*.mo")):
        paths_by_locale[path.parts[-3]].append(path)
    for locale, paths in paths_by_locale.items():
        rng = random.Random(f"{seed} {locale}")
        sampled_paths = rng.sample(paths, min(len(paths), MAX_CATALOGS_PER_LOCALE))
        catalogs = [(path.stem, messages) for path in sampled_paths if (messages := _read_messages(path))]
        catalog_name_by_body = {}
        for sample_index in range(samples_per_locale if catalogs else 0):
            catalog_name, messages = rng.choice(catalogs)
            start = rng.choice([index for index, message in enumerate(messages) if not message.isascii()])
            end = start + MESSAGES_PER_PAGE[sample_index % len(MESSAGES_PER_PAGE)]
            body = "".join(f"<p>{html.escape(message, quote=False)}</p>\n" for message in messages[start:end])
            catalog_name_by_body[body] = catalog_name
        yield from (CatalogSample(locale, catalog_name, body) for body, catalog_name in catalog_name_by_body.items())


def _read_messages(path):
    """Read the printable messages of the catalog at `path`, or [] if it is unreadable or pure ASCII."""
    with path.open("rb") as file, contextlib.suppress(UnicodeError, LookupError, ValueError, OSError):
        translations = gettext.GNUTranslations(file)._catalog
        messages = [text for key, text in translations.items() if key and text.replace("\n", "").strip().isprintable()]
        return [] if all(map(str.isascii, messages)) else messages
    return []


def iter_legacy_encodings(text):
    """Iterate over (encoding name, encoded bytes) for each legacy encoding in which `text` round-trips."""
    for name in LEGACY_ENCODINGS:
        with contextlib.suppress(UnicodeEncodeError):
            # Browsers decode GBK as gb18030, whose codec would encode any text.
            data = text.encode("gbk" if name == "GBK" else Encoding(name).python_name)
            if decode_as(data, name) == text:
                yield name, data

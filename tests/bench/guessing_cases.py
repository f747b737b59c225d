"""The development set: the system's gettext catalogs, with typical web typography, in legacy encodings.

It shares no text with the model's training data or with the corpus. Its size depends on the installed packages.
"""

import random

from encodingmatrix.decoding import Encoding
from encodingmatrix.decoding.codec import Codec
from encodingmatrix.guessing.languages import LANGUAGES
from tools.detection.catalogs import encode_text, generate_line, load_messages


def try_encode(text, encoding):
    """Encode `text` in the web `encoding`, or return None if it lacks one of the characters."""
    return encode_text(text, Codec(encoding))


def generate_development_cases(line_count, document_count, seed=1):
    """Generate `document_count` documents of `line_count` lines per language, oversampling rare encodings."""
    rng = random.Random(seed)
    for tag, language in LANGUAGES.items():
        messages = load_messages(tag)
        if len(messages) < 40:
            continue
        encoding_names = [*language.encodings, "UTF-8"]
        weights = [weight**0.7 for weight in language.encodings.values()] + [3]
        for _ in range(document_count * (6 if tag == "en" else 1)):
            encoding = Encoding(rng.choices(encoding_names, weights)[0])
            lines = (
                try_encode(f"<p>{generate_line(messages, tag, rng)}</p>\n", encoding) for _ in range(line_count * 8)
            )
            usable_lines = (line for line in lines if line and (line_count > 1 or not line.isascii()))
            data = b"".join(line for _, line in zip(range(line_count), usable_lines, strict=False))
            if not data.isascii():
                yield {"data": data, "encoding": encoding, "language": tag}

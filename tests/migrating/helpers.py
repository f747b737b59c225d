"""Helpers that build and read small sites."""

import os
import sys
from pathlib import Path

RUSSIAN_TEXT = "Районная библиотека открыта каждый день, кроме воскресенья."
GREEK_TEXT = "Η βιβλιοθήκη είναι ανοιχτή κάθε μέρα, εκτός από την Κυριακή."
# Windows and macOS store only Unicode names.
HAS_BYTE_NAMES = sys.platform == "linux"
BOM = b"\xef\xbb\xbf"


def build_page(body="", label="windows-1251", text=RUSSIAN_TEXT):
    meta = f'<meta charset="{label}">' if label else ""
    return f"<!DOCTYPE html>\n<html><head>{meta}</head><body><p>{text}</p>{body}</body></html>\n"


def encode_cp1251(text):
    return text.encode("cp1251")


def write_tree(directory, files):
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return directory


def read_tree(directory):
    paths = (Path(parent, name) for parent, _, names in os.walk(directory) for name in names)
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}

"""Renders NOTICES.txt: the licences of everything in the built site."""

import importlib.resources
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from tools.site.detectors import CHARDETNG, COMPACT_ENC_DET
from tools.site.paths import NODE_MODULES, ROOT

SEPARATOR = "=" * 78
ZIG_LIBRARIES = Path(str(importlib.resources.files("ziglang"))) / "lib"
LICENCE_FILES = {
    "brotli-dec-wasm": NODE_MODULES / "brotli-dec-wasm/LICENSE-MIT.txt",
    "chardetng-wasm, with chardetng and encoding_rs (Copyright Mozilla Foundation)": CHARDETNG / "LICENSE",
    "compact_enc_det (Copyright 2016 Google Inc.)": COMPACT_ENC_DET / "LICENSE",
    "libc++, in compact_enc_det.wasm and Pyodide": ZIG_LIBRARIES / "libcxx/LICENSE.TXT",
    "wasi-libc, in compact_enc_det.wasm": ZIG_LIBRARIES / "libc/wasi/LICENSE-MIT",
    "musl, in compact_enc_det.wasm and Pyodide": ZIG_LIBRARIES / "libc/musl/COPYRIGHT",
    "Zig's runtime, in compact_enc_det.wasm": ZIG_LIBRARIES.with_name("LICENSE"),
}


def render_notices(wheels: Iterable[Path]) -> str:
    return "\n".join(f"{SEPARATOR}\n{title}\n{SEPARATOR}\n\n{text.strip()}\n" for title, text in _iter_sections(wheels))


def _iter_sections(wheels: Iterable[Path]) -> Iterator[tuple[str, str]]:
    yield "encodingmatrix", (ROOT / "LICENSE").read_text("utf-8")
    yield "Credits", (ROOT / "docs" / "credits.md").read_text("utf-8")
    # The packages of these components omit their licence files.
    for licence in sorted(Path(__file__).with_name("licences").iterdir()):
        yield licence.stem, licence.read_text("utf-8")
    for title, licence in LICENCE_FILES.items():
        yield title, licence.read_text("utf-8")
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for name in archive.namelist():
                if ".dist-info/" in name and Path(name).name.startswith(("LICEN", "NOTICE")):
                    yield name, archive.read(name).decode()

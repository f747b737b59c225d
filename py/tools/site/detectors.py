"""Provides the browsers' encoding detectors as Wasm. Firefox's is prebuilt, and Chromium's is compiled and cached."""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.site.paths import CACHE, NODE_MODULES

CHARDETNG = NODE_MODULES / "chardetng-wasm"
COMPACT_ENC_DET = NODE_MODULES / "ced" / "vendor" / "compact_enc_det"

_SOURCES = (
    Path(__file__).with_name("compact_enc_det.cc"),
    COMPACT_ENC_DET / "compact_enc_det/compact_enc_det.cc",
    COMPACT_ENC_DET / "compact_enc_det/compact_enc_det_hint_code.cc",
    COMPACT_ENC_DET / "util/encodings/encodings.cc",
    COMPACT_ENC_DET / "util/languages/languages.cc",
)
# Chromium also defines HTML5_MODE, which restricts the results to the web's encodings.
_COMPILER_OPTIONS = """
    -target wasm32-wasi -mexec-model=reactor -Wl,--export=malloc -Oz -s
    -std=c++11 -fno-exceptions -w -Wno-c++11-narrowing -DNDEBUG -DHTML5_MODE
"""


def copy_detectors(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(CHARDETNG / "dist/chardetng_wasm_bg.wasm", directory / "chardetng.wasm")
    shutil.copyfile(_compile_compact_enc_det(), directory / "compact_enc_det.wasm")


def _compile_compact_enc_det() -> Path:
    """Return the path of compact_enc_det.wasm, compiling it if it is not in the cache."""
    cache_key = (importlib.metadata.version("ziglang") + _COMPILER_OPTIONS).encode() + b"".join(
        map(Path.read_bytes, _SOURCES)
    )
    cached_path = CACHE / f"compact_enc_det-{hashlib.sha256(cache_key).hexdigest()[:12]}.wasm"
    if not cached_path.exists():
        print("Compiling Chromium's encoding detector. This takes about a minute, the first time only.", flush=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work_directory:
            output = Path(work_directory, cached_path.name)
            command = [sys.executable, "-m", "ziglang", "c++", *_COMPILER_OPTIONS.split(), f"-I{COMPACT_ENC_DET}"]
            environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": work_directory, "ZIG_LOCAL_CACHE_DIR": work_directory}
            # Capture the output: Zig first builds its C++ library, which prints many warnings.
            process = subprocess.run(
                [*command, *_SOURCES, "-o", output], env=environment, capture_output=True, text=True
            )
            if process.returncode:
                sys.exit(f"compact_enc_det did not compile:\n{process.stderr[-4000:]}")
            output.replace(cached_path)
    return cached_path

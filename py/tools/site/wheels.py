"""Provides the wheels that are installed into Pyodide, and runs scripts there."""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tools.site.paths import CACHE, NODE_MODULES, ROOT

MICROPIP = "micropip==0.11.1"
# The web app uses the versions pinned for the tests. The other dependencies are CLI-only or have stubs.
WEB_APP_LIBRARIES = ("puremagic", "webencodings")


def build_project_wheel(directory: Path) -> Path:
    return Path(next(iter(WheelBuilder(str(ROOT)).build(directory=str(directory), versions=["standard"]))))


def download_library_wheels() -> list[Path]:
    """Return the wheels of micropip and WEB_APP_LIBRARIES, downloading them if they are not in the cache."""
    pin_pattern = re.compile(rf"^(?:{'|'.join(WEB_APP_LIBRARIES)})==\S+", re.MULTILINE)
    pins = [MICROPIP, *pin_pattern.findall((ROOT / "requirements-dev.txt").read_text())]
    directory = CACHE / f"wheels-{hashlib.sha256(' '.join(pins).encode()).hexdigest()[:12]}"
    if not directory.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        temporary_directory = tempfile.mkdtemp(dir=CACHE)
        # Without these options, pip selects an old micropip.
        target_options = ["--python-version", "3.14", "--platform", "any", "--only-binary", ":all:"]
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", temporary_directory]
        subprocess.run([*command, *target_options, *pins], check=True)
        Path(temporary_directory).rename(directory)
    return sorted(directory.glob("*.whl"))


def run_in_pyodide(script: Path, directory: Path) -> None:
    """Start Pyodide under Node, install `directory`/wheels/*.whl with micropip, and run `script` in `directory`."""
    runner = Path(__file__).with_name("run_in_pyodide.mjs")
    subprocess.run(["node", runner, NODE_MODULES / "pyodide", script, directory], check=True)

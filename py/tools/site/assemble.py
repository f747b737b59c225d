"""Assembles the web app as a static site.

index.html, sw.js, NOTICES.txt
app-HASH/         the scripts and Python; one directory per release, so that files of two releases never mix
pyodide-VERSION/  the runtime, which stays cached across releases
"""

import base64
import hashlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

from encodingmatrix.web_api.samples import SAMPLES
from tools.site.detectors import copy_detectors
from tools.site.notices import render_notices
from tools.site.paths import NODE_MODULES, ROOT, WEB
from tools.site.pyodide_internals import CHECKED_VERSION, RUNTIME_FILES
from tools.site.wheels import build_project_wheel, download_library_wheels, run_in_pyodide

LOL_HTML_FILES = ("html_rewriter.js", "html_rewriter_bg.wasm", "asyncify.js")
BROTLI_FILES = ("brotli_dec_wasm.js", "brotli_dec_wasm_bg.wasm")
CLASSIC_SCRIPTS = ("too-old.js", "early.js")
PRELOAD_PLACEHOLDER = "<!-- module preloads -->"


def build_site(destination: Path) -> None:
    """Build the site into `destination`, replacing it only after the build has succeeded."""
    with tempfile.TemporaryDirectory() as temporary:
        work_directory = Path(temporary)
        site = work_directory / "site"
        runtime = _copy_runtime(site)
        app = _build_app(site, runtime, work_directory)
        _write_index(site, app)
        (site / "NOTICES.txt").write_text(render_notices(_list_shipped_wheels()), "utf-8-sig")
        _write_service_worker(site, runtime)
        if destination.exists():
            shutil.rmtree(destination)
        shutil.copytree(site, destination)


def install_wheels_and_run(script: Path, directory: Path) -> None:
    """Install the project and its libraries into Pyodide, and run `script` there in `directory`."""
    _copy_files(download_library_wheels(), directory / "wheels")
    build_project_wheel(directory / "wheels")
    run_in_pyodide(script, directory)


def _list_shipped_wheels() -> list[Path]:
    return [wheel for wheel in download_library_wheels() if not wheel.name.startswith("micropip-")]


def _copy_files(files: list[Path], directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, directory / file.name)


def _copy_runtime(site: Path) -> Path:
    package = NODE_MODULES / "pyodide"
    version = json.loads((package / "package.json").read_bytes())["version"]
    if version != CHECKED_VERSION:
        sys.exit(f"Pyodide is {version}, not {CHECKED_VERSION}. Check py/tools/site/pyodide_internals.py first.")
    runtime = site / f"pyodide-{version}"
    _copy_files([package / name for name in RUNTIME_FILES], runtime)
    return runtime


def _build_app(site: Path, runtime: Path, work_directory: Path) -> Path:
    """Write the scripts, Wasm modules and Python archives, and return their content-addressed directory."""
    app = site / "app"
    for directory in ("views", "styles", "worker"):
        shutil.copytree(WEB / directory, app / directory)
    _copy_files([path for path in WEB.iterdir() if path.suffix in (".js", ".svg") and path.name != "sw.js"], app)
    _copy_files([NODE_MODULES / "htmlrewriter" / "dist" / name for name in LOL_HTML_FILES], app / "lol-html")
    _copy_files([NODE_MODULES / "brotli-dec-wasm" / "pkg" / name for name in BROTLI_FILES], app / "brotli")
    copy_detectors(app / "detectors")
    install_wheels_and_run(Path(__file__).with_name("pack.py"), work_directory)
    shutil.move(work_directory / "python", app / "python")

    boot_files = [runtime / "pyodide.asm.wasm", app / "python/startup.bin"]
    lock = json.loads((NODE_MODULES / "pyodide" / "pyodide-lock.json").read_bytes())
    release = {
        "runtime": runtime.name,
        "lockFile": {"info": lock["info"], "packages": {}},
        "bootBytes": sum(path.stat().st_size for path in boot_files),
        "lateModules": json.loads((work_directory / "late-modules.json").read_bytes()) | {"brotli_dec_wasm": "brotli"},
        "samples": [
            {"id": key, "title": sample.title, "garbled": sample.mojibake_excerpt} for key, sample in SAMPLES.items()
        ],
    }
    (app / "release.js").write_text(f"export const release = {json.dumps(release)};\n")
    return app.rename(site / f"app-{_compute_digest(_compute_integrity_by_path(app))}")


def _write_index(site: Path, app: Path) -> None:
    # Without these, each level of imports costs a round trip.
    modules = sorted(path.relative_to(app).as_posix() for path in [*app.glob("*.js"), *app.glob("views/*.js")])
    preloads = "".join(
        f'<link rel="modulepreload" href="web/{name}">' for name in modules if name not in CLASSIC_SCRIPTS
    )
    html = (ROOT / "index.html").read_text("utf-8").replace(PRELOAD_PLACEHOLDER, preloads)
    (site / "index.html").write_text(html.replace('"web/', f'"{app.name}/'), "utf-8")


def _write_service_worker(site: Path, runtime: Path) -> None:
    """Write sw.js beside index.html, since a service worker controls only its own directory."""
    files = _compute_integrity_by_path(site)
    runtime_files = {path: files.pop(path) for path in list(files) if path.startswith(f"{runtime.name}/")}
    caches = {runtime.name: runtime_files, f"release-{_compute_digest(files)}": files}
    source = (WEB / "sw.js").read_text("utf-8")
    (site / "sw.js").write_text(f"const FILES_BY_CACHE = {json.dumps(caches, indent=1)};\n\n{source}", "utf-8")


def _compute_integrity_by_path(directory: Path) -> dict[str, str]:
    """Compute the Subresource Integrity value of each file under `directory`, by relative path."""
    paths = [path for path in sorted(directory.rglob("*")) if path.is_file()]
    digests = {path.relative_to(directory).as_posix(): hashlib.sha256(path.read_bytes()).digest() for path in paths}
    return {name: f"sha256-{base64.b64encode(digest).decode()}" for name, digest in digests.items()}


def _compute_digest(files: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()[:12]

"""Each installation method gives a library and a CLI that work outside the checkout, without Node on PATH."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.cli.helpers import SHIFT_JIS_PAGE
from tests.sources.captures import build_response, build_warc_record

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
# Some libraries are imported lazily, so a missing dependency would not show on import.
LIBRARY_SCRIPT = """
import importlib.resources, sys
import encodingmatrix as em
import brotli, pathspec
assert em.__file__.startswith(sys.prefix), em.__file__
assert importlib.resources.files(em).joinpath("py.typed").is_file()
assert "café crème" in em.repair("<p>cafÃ© crÃ¨me, dÃ©jÃ\\xa0 fermÃ©".encode()).data.decode()
print(*(result.actual for result in em.scan(["crawl.warc"])))
"""


def run_command(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, **options)
    assert process.returncode == 0, process.stderr.decode()
    return process.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """Copy the tracked and untracked files of the working tree into a new git repository."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    directory = tmp_path_factory.mktemp("clone")
    for name in run_command("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).decode().split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    git = [
        "git",
        "-C",
        directory,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=0",
    ]
    # Inside a git hook, these would point git at the real repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for command in ["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]:
        run_command(*git, *command, env=environment)
    return directory


@pytest.mark.slow
@pytest.mark.parametrize("method", ["directory", "wheel", "git"])
def test_installed_library_and_cli_run(method, clone, tmp_path):
    source = f"git+{clone.as_uri()}" if method == "git" else clone
    if method == "wheel":
        run_command(*PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, clone)
        (source,) = tmp_path.glob("encodingmatrix-*-py3-none-any.whl")
    venv.create(tmp_path / "venv")
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": tmp_path / "venv"}))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    python = shutil.which("python", path=scripts)
    run_command(*PIP, "--python", python, "install", "--no-compile", source, env=environment)

    (tmp_path / "crawl.warc").write_bytes(build_warc_record("http://example.ru/", build_response()))
    isolated_options = {"cwd": tmp_path, "env": environment | {"PATH": str(scripts)}}
    command = shutil.which("encodingmatrix", path=scripts)
    assert (
        json.loads(run_command(command, "--json", input=SHIFT_JIS_PAGE, **isolated_options))["guesses"][0]["language"]
        == "ja"
    )
    assert run_command(python, "-c", LIBRARY_SCRIPT, **isolated_options).split() == [b"windows-1251"]

"""Benchmark `fix -o` on one core against `chardetect` and `iconv`, and the cost of the in-place journal and of `undo`.

python -m tests.bench.fix_site [DIRECTORY...]. Without a directory, the site is generated from the corpus.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench.migration import write_site
from tests.bench.timing import compile_package
from tests.cli.helpers import COMMAND

TEXT_SUFFIXES = frozenset(".html .htm .shtml .php .asp .inc .js .css .txt .xml .sql .csv".split())
GENERATED_PAGE_COUNT = 500


def measure_child_seconds(function, *arguments):
    """Compute the CPU seconds of the processes that `function(*arguments)` starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    function(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run_reference(site, output_directory):
    """Copy `site`, detect all text files with one call of chardetect, and convert each legacy one with iconv."""
    subprocess.run(["cp", "-R", site, output_directory], check=True)
    paths = [path for path in sorted(site.rglob("*")) if path.suffix.lower() in TEXT_SUFFIXES and path.is_file()]
    chardetect = Path(sys.executable).with_name("chardetect")
    encodings = subprocess.check_output([chardetect, "--minimal", *paths], text=True).splitlines()
    for path, encoding in zip(paths, encodings, strict=True):
        if encoding.lower() not in ("ascii", "utf-8", "utf-8-sig", "none"):
            with (output_directory / path.relative_to(site)).open("wb") as output:
                command = ["iconv", "-f", encoding, "-t", "utf-8", path]
                subprocess.run(command, stdout=output, stderr=subprocess.DEVNULL, check=False)


def run_cli(state_directory, *arguments):
    environment = os.environ | {"XDG_STATE_HOME": str(state_directory)}
    status = subprocess.call(
        [*COMMAND, *arguments], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    assert status in (0, 1), f"{arguments} exited with {status}"


def measure_site(site, name):
    compile_package()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        fix_arguments = directory / "state", "fix", "-j", "1", "--code", "--isolated", "--no-respect-gitignore"
        reference_seconds = measure_child_seconds(run_reference, site, directory / "reference")
        output_seconds = measure_child_seconds(run_cli, *fix_arguments, site, "-o", directory / "output")
        copy = shutil.copytree(site, directory / "copy", symlinks=True)
        in_place_seconds = measure_child_seconds(run_cli, *fix_arguments, "--in-place", copy)
        undo_seconds = measure_child_seconds(run_cli, directory / "state", "undo", copy)
    print(
        f"{name}: chardetect and iconv {reference_seconds:.2f} s, fix -o {output_seconds:.2f} s, "
        f"ratio {reference_seconds / output_seconds:.2f}; in place {in_place_seconds:.2f} s, undo {undo_seconds:.2f} s"
    )


def main():
    with tempfile.TemporaryDirectory() as directory:
        write_site(Path(directory), GENERATED_PAGE_COUNT)
        measure_site(Path(directory), f"{GENERATED_PAGE_COUNT} corpus pages")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure_site(Path(argument), argument)
    if not sys.argv[1:]:
        main()

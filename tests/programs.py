"""Locate the external programs that tests need. A missing one is installed only if the tests already run as root."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def require_program(*names, package=None):
    """Return the path of the first available program in `names`. Debian's `package` defaults to the first name.

    If none is available, skip the calling test with the install command. In CI, where skips go unnoticed, fail it.
    """
    package = package or names[0]
    if not find_program(*names):
        _install_package(package)
    abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
    return find_program(*names) or abort_test(f"needs {names[0]}: sudo apt-get install {package}")


def require_file(directory, pattern, *, package):
    """Like `require_program`, for the first file in `directory` that matches the glob `pattern`."""
    if not any(directory.glob(pattern)):
        _install_package(package)
    abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
    return next(directory.glob(pattern), None) or abort_test(f"needs {pattern}: sudo apt-get install {package}")


def find_program(*names):
    """Find the path of the first installed program in `names`, or return None."""
    # Debian installs servers in /usr/sbin, which is only on root's PATH.
    search_path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    return next(filter(None, (shutil.which(name, path=search_path) for name in names)), None)


@functools.cache
def _install_package(package):
    if not shutil.which("apt-get") or os.geteuid() != 0:
        return
    import fcntl

    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    # apt does not allow concurrent runs, and the tests run in several processes.
    with Path(tempfile.gettempdir(), "encodingmatrix-apt.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        for command in ["update"], ["install", "--yes", "--no-install-recommends", *package.split()]:
            subprocess.run(["apt-get", "-qq", *command], env=environment, check=False)

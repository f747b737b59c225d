"""Sample pages, and helpers that run the CLI in a subprocess."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "encodingmatrix"]
RUSSIAN_HTML = "<title>Библиотека</title>\n<p>Районная библиотека открыта каждый день, кроме воскресенья.</p>\n"
SHIFT_JIS_PAGE = "<title>京都</title><p>日本の古い都です。<p>寺<p>神社".encode("shift_jis")
UTF_8_PAGE = f'<!doctype html>\n<meta charset="utf-8">\n{RUSSIAN_HTML}'.encode()
MISLABELLED_PAGE = f'<!doctype html>\n<meta charset="utf-8">\n{RUSSIAN_HTML}'.encode("cp1251")
WINDOWS_1251_PAGE = f'<!doctype html>\n<meta charset="windows-1251">\n{RUSSIAN_HTML}'.encode("cp1251")


def build_environment(**overrides):
    """Build the environment for a CLI subprocess, with the variables in `overrides` applied."""
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    return inherited | {"PYTHONIOENCODING": "utf-8", "TERM": "xterm", "no_proxy": "*"} | overrides


def run_in_terminal(*arguments, **overrides):
    """Run the CLI on a pseudo-terminal, and return what it writes to stdout and stderr."""
    import pty

    leader, follower = pty.openpty()
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=follower, stdout=follower, stderr=follower, env=build_environment(**overrides)
    ):
        os.close(follower)
        output = b""
        try:
            while chunk := os.read(leader, 65536):
                output += chunk
        except OSError:  # Linux raises EIO once the follower side is closed.
            pass
    os.close(leader)
    return output.decode()

"""The entry point: command dispatch, signal handling and exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from ..limits import GC_GENERATION_0_THRESHOLD, InputError
from .terminal import configure_streams, print_error

# Each is the name of a module of this package that defines `build_parser` and `run_command`.
_COMMANDS = ("check", "detect", "fix", "rule", "undo", "ungarble")
_DEFAULT_COMMAND = "report"

_EXIT_ERROR = 2
# A shell reports 128 plus the signal number for a process that a signal terminated.
_SIGNAL_EXIT_BASE = 128
_EXIT_SIGINT = 130
_EXIT_SIGPIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the CLI with `arguments`, by default those of the process, and return the exit status."""
    configure_streams()
    try:
        with _exit_on_termination():
            status = _dispatch_command(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _EXIT_SIGINT
    except MemoryError:
        print_error("There is not enough memory.")
        return _EXIT_ERROR
    except BrokenPipeError:
        _flush_or_discard_stdout()
        return _EXIT_SIGPIPE
    except OSError as error:
        _flush_or_discard_stdout()
        print_error(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
        return _EXIT_ERROR
    return status


def _dispatch_command(arguments: list[str]) -> int:
    name = arguments.pop(0) if arguments and arguments[0] in _COMMANDS else _DEFAULT_COMMAND
    with _disable_gc_during_imports():
        from .arguments import parse_arguments

        # Importing only the command in use shortens the start-up.
        command = import_module(f".{name}", __package__)
        options = parse_arguments(command.build_parser(), arguments)
    try:
        return int(command.run_command(options))
    except InputError as error:
        print_error(str(error))
        return _EXIT_ERROR


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, so that unwinding ends the workers and rolls back."""
    with ExitStack() as stack:
        # signal.signal raises ValueError outside the main thread.
        with suppress(ValueError):
            for signal_number in signal.SIGTERM, getattr(signal, "SIGHUP", None):
                # Windows has no SIGHUP, and nohup ignores it.
                if signal_number and signal.getsignal(signal_number) != signal.SIG_IGN:
                    handler = signal.signal(signal_number, lambda number, _: sys.exit(_SIGNAL_EXIT_BASE + number))
                    stack.callback(signal.signal, signal_number, handler)
        yield


@contextmanager
def _disable_gc_during_imports() -> Iterator[None]:
    """Suspend garbage collection, then freeze the imported objects, which live until exit and need no traversal."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(GC_GENERATION_0_THRESHOLD)
        gc.enable()


def _flush_or_discard_stdout() -> None:
    """Flush stdout, or redirect it to the null device so that the flush at exit does not print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

"""`encodingmatrix undo`."""

import sys
from argparse import Namespace
from pathlib import Path

from ..migrating.in_place.recovery import recover_runs
from ..migrating.in_place.state_directory import RETENTION_DAYS, get_state_directory
from ..migrating.in_place.undo import undo_last_run
from ..plurals import format_count
from .arguments import CommandParser
from .terminal import Terminal

_EXIT_CONFLICT = 1


def build_parser() -> CommandParser:
    parser = CommandParser(
        prog="encodingmatrix undo",
        description="Restore the files of the last 'fix --in-place' on PATH, byte for byte.",
        epilog=f"A file that was edited since is not overwritten. Runs are kept for {RETENTION_DAYS} days.\n\n"
        "exit status: 0; 1 if a file was not restored; 2 if there is no run to undo, or a write failed",
    )
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="a file or directory (default: the working directory)"
    )
    return parser


def run_command(options: Namespace) -> int:
    terminal = Terminal(sys.stderr)
    has_rolled_back = False
    root = (options.path or Path.cwd()).resolve()
    for recovery in recover_runs(get_state_directory(), [root], None if options.path else root):
        terminal.print_line(recovery.message)
        has_rolled_back |= recovery.is_undone
    # The interrupted run was the last one, so the run before it must stay.
    if has_rolled_back:
        return 0
    plan = undo_last_run(options.path)
    renames = f" and {format_count(len(plan.renames), 'name')}" if plan.renames else ""
    terminal.print_line(f"Restored {format_count(len(plan.replacements), 'file')}{renames}.")
    for path, reason in plan.conflicts.items():
        terminal.print_line(f"{path}: Not restored. {reason}")
    return _EXIT_CONFLICT if plan.conflicts else 0

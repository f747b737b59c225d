"""`encodingmatrix check`."""

import os
import sys
from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..limits import InputError
from ..plurals import format_count
from ..scanning import Result, Summary
from ..scanning.inputs import ScanInput, iter_scan_inputs
from ..scanning.scanner import check_inputs
from ..sources.shards import SHARD_BYTES
from ..workspace.executor import BATCHES_PER_CORE, JobRunner
from ..workspace.locations import STANDARD_INPUT, is_url
from .arguments import (
    CommandParser,
    add_config_options,
    add_context_options,
    add_language_option,
    add_timeout_option,
    build_config_resolver,
    parse_positive_integer,
)
from .check_hints import FixForecast, iter_option_hints
from .check_output import PRINTER_BY_FORMAT, print_summary
from .local_runner import count_usable_cores, open_local_runner
from .progress import open_progress_line
from .terminal import Terminal, print_error

_EXIT_FAILED = 1
_EXIT_INCOMPLETE = 2


def build_parser() -> CommandParser:
    parser = CommandParser(
        prog="encodingmatrix check",
        description="Check the character encoding of files, directories, archives and URLs.",
        epilog="Settings are read from encodingmatrix.toml, or from [tool.encodingmatrix] in pyproject.toml.\n"
        "'encodingmatrix rule CODE' explains a finding.\n\n"
        "exit status: 0; 1 if a document has an error or cannot be read; 2 for a missing PATH, bad usage or nothing "
        "to check",
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, directory, archive or URL; - is stdin")
    rules = parser.add_argument_group("what is checked")
    rules.add_argument("--select", action="append", metavar="CODES", help="report only these comma-separated codes")
    rules.add_argument("--ignore", action="append", metavar="CODES", help="do not report these codes")
    rules.add_argument("--strict", action=BooleanOptionalAction, help="fail on warnings too")
    rules.add_argument("--code", action=BooleanOptionalAction, help="in directories, check server code too")
    rules.add_argument(
        "--require-utf8", action=BooleanOptionalAction, help="fail while any text file or file name is not UTF-8"
    )
    add_config_options(parser)
    add_language_option(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--format", "--output-format", choices=list(PRINTER_BY_FORMAT), default="text")
    output.add_argument("--jsonl", "--json", dest="format", action="store_const", const="jsonl", help="--format jsonl")
    output.add_argument("--csv", dest="format", action="store_const", const="csv", help="--format csv")
    parser.add_argument("--notes", action="store_true", help="list notes as well as errors and warnings")
    workers = parser.add_mutually_exclusive_group()
    workers.add_argument(
        "-j", "--jobs", type=parse_positive_integer, metavar="N", help="processes to use (default: all cores)"
    )
    workers.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add_timeout_option(parser, "for a URL, or for a scheduler that has no workers")
    add_context_options(parser)
    # None lets the configuration file set the policy.
    parser.set_defaults(policy=None)
    return parser


def run_command(options: Namespace) -> int:
    settings = {key: getattr(options, key) for key in ("select", "ignore", "strict", "code", "locale", "policy")}
    settings["require-utf8"] = options.require_utf8
    include_notes = options.notes or options.format in ("jsonl", "csv")
    resolve_config = build_config_resolver(options, settings, include_notes=include_notes)
    summary, forecast, inputs = Summary(), FixForecast(), []
    with ExitStack() as stack:
        runner = stack.enter_context(_open_runner(options))
        show_progress = stack.enter_context(open_progress_line(show_immediately=True))
        for entry in iter_scan_inputs(options.paths, resolve_config, runner.map_documents):
            if isinstance(entry, ScanInput):
                inputs.append(entry)
            else:
                summary.add(entry)
        print_result = stack.enter_context(PRINTER_BY_FORMAT[options.format]())
        for input_index, result in check_inputs(inputs, runner, options.timeout):
            summary.add(result)
            if isinstance(result, Result):
                print_result(result)
                forecast.add_result(result)
            # The total counts files, because an archive's document count is unknown until it has been read.
            prefix = f"file {input_index + 1:,} of {len(inputs):,}: " if len(inputs) > 1 else ""
            show_progress(f"{prefix}{summary.documents:,} checked, {summary.with_errors:,} with errors")
        sys.stdout.flush()
        show_progress("planning the fixes")
        include_code = any(entry.config.check_code for entry in inputs)
        forecast.run_plan(options.paths, resolve_config, runner.map_documents, include_code=include_code)
    sys.stdout.flush()
    has_header = all(entry.config.default_context.content_type or is_url(entry.name) for entry in inputs)
    terminal = Terminal(sys.stdout if options.format in ("text", "github") else sys.stderr)
    print_summary(terminal, summary)
    for hint in (*forecast.iter_hints(), *iter_option_hints(summary, has_header=has_header)):
        terminal.print_line(hint)
    return _determine_exit_status(options.paths, summary)


def _determine_exit_status(paths: list[str], summary: Summary) -> int:
    if not all(path == STANDARD_INPUT or is_url(path) or os.path.exists(path) for path in paths):  # noqa: PTH110
        return _EXIT_INCOMPLETE
    if summary.out_of_memory:
        raise InputError(
            f"Memory ran out for {format_count(summary.out_of_memory, 'document')}. A lower -j needs less."
        )
    # A pre-commit hook passes the changed files, which may all be excluded.
    are_all_files_excluded = summary.skipped["excluded"] == len(paths) and all(map(os.path.isfile, paths))
    if not summary.documents and not are_all_files_excluded:
        hint = " --no-respect-gitignore reads what git ignores." if summary.skipped["ignored by git"] else ""
        sys.stdout.flush()
        print_error(f"Nothing was checked, so the check does not pass.{hint}")
        return _EXIT_INCOMPLETE
    return _EXIT_FAILED if summary.failed else 0


@contextmanager
def _open_runner(options: Namespace) -> Iterator[JobRunner]:
    if options.scheduler:
        from .cluster import DaskExecutor

        with DaskExecutor(options.scheduler, options.timeout) as executor:
            yield JobRunner(executor, BATCHES_PER_CORE * max(executor.wait_for_thread_count(), count_usable_cores()))
        return
    first_path, *other_paths = map(Path, options.paths)
    is_single_job = not other_paths and os.path.isfile(first_path) and first_path.stat().st_size <= SHARD_BYTES  # noqa: PTH113
    with open_local_runner(options.jobs or (1 if is_single_job else None)) as runner:
        yield runner

"""`encodingmatrix fix`."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..file_types.registry import get_file_type_by_name
from ..fixes import build_repair
from ..fixes.tasks import CHECK_SERVER_HEADER_MESSAGE, format_task, is_header_unknown
from ..limits import InputError, describe_error
from ..migrating import Outcome, Summary
from ..migrating.arguments import detect_file_container
from ..migrating.conversion import ConversionRequirements
from ..migrating.new_files import create_file
from ..migrating.outcomes import OutcomeStatus
from ..migrating.request import MigrationRequest, MigrationSource, build_migration_options
from ..migrating.streaming import LargeTextFile
from ..migrating.verification import find_verification_error
from ..plurals import format_count
from ..sources import Document, MultipleDocumentsError, read_documents, select_single_document
from ..workspace import AnalysisOptions
from ..workspace.config import ConfigResolver
from ..workspace.files import apply_configured_encoding
from ..workspace.locations import STANDARD_INPUT, fetch_page, is_url
from ..workspace.walker import EXCLUDED_REASON, WalkEntry, build_explicit_entry, load_explicit_files
from .arguments import (
    CommandParser,
    add_config_options,
    add_context_options,
    add_encoding_options,
    add_timeout_option,
    build_config_resolver,
    parse_positive_integer,
    split_patterns,
)
from .fix_large_file import open_input
from .fix_output import format_backup_note, format_json_line, iter_summary_lines, print_diff
from .local_runner import open_local_runner
from .progress import open_progress_line
from .terminal import Terminal, print_error

_EXIT_BLOCKED = 1
_EXIT_ERROR = 2
_MULTIPLE_FILES_ERROR = "Standard output takes one file, and there are several. Use -o DIRECTORY, --in-place or --diff."


def build_parser() -> CommandParser:
    parser = CommandParser(
        prog="encodingmatrix fix",
        description="Convert files and sites to UTF-8. By default, one file is written to standard output.",
        epilog="It reads the same configuration as 'encodingmatrix check'. -o copies an excluded file unchanged.\n\n"
        "exit status: 0; 1 if a file that needs converting was left; 2 for bad input or usage",
    )
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, directory, archive or URL; - is stdin")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("-o", "--output", metavar="PATH", help="a new file, or for a site a directory or a .zip")
    target.add_argument("--in-place", action="store_true", help="replace the files that can be converted safely")
    parser.add_argument("--no-backup", action="store_true", help="with --in-place, keep no originals for 'undo'")
    parser.add_argument("--diff", action="store_true", help="show the changes; alone, it writes nothing")
    parser.add_argument(
        "--format",
        choices=["text", "jsonl"],
        default="text",
        help="jsonl prints each outcome; alone, it writes nothing",
    )
    parser.add_argument(
        "--include", action="append", metavar="PATTERNS", help="also convert these files, whatever their type"
    )
    parser.add_argument("--rename-files", action="store_true", help="make file names UTF-8, and update links to them")
    parser.add_argument("--code", action="store_true", help="in a site, convert server code too")
    parser.add_argument("--suspected", action="store_true", help="also apply the repairs that are only likely")
    parser.add_argument(
        "-j", "--jobs", type=parse_positive_integer, metavar="N", help="processes to use (default: all cores)"
    )
    add_timeout_option(parser)
    add_config_options(parser)
    add_encoding_options(parser)
    add_context_options(parser, include_browser_options=False)
    return parser


def run_command(options: Namespace) -> int:
    if options.format == "jsonl" and (options.diff or options.output == "-"):
        raise InputError("--format jsonl needs standard output to itself. Omit --diff and -o -.")
    resolve_config = build_config_resolver(options, {"include": split_patterns(options.include)})
    analysis_options = build_migration_options(options.encoding, options.suspected)
    output_path = None if options.output in (None, "-") else Path(options.output)
    if _has_single_file_output(options):
        entry = build_explicit_entry(options.paths[0], resolve_config)
        if entry.exclusion and Path(entry.name).is_file():
            return _copy_excluded_file(options, entry, output_path)
        with ExitStack() as stack:
            file_options = _configure_file_options(analysis_options, entry)
            source = _read_single_document(entry.name, options.timeout, file_options, stack)
            if isinstance(source, Document):
                file_options = _configure_file_options(analysis_options, entry, source)
            if source:
                return _fix_document(options, source, file_options, output_path)
    if not (options.in_place or _has_report(options) or output_path):
        raise InputError(_MULTIPLE_FILES_ERROR)
    summary, backup_directories = _migrate_paths(options, analysis_options, resolve_config, output_path)
    sys.stdout.flush()
    if (
        summary.counts != {"unchanged": 1}
        or summary.tasks
        or backup_directories
        or options.output
        or Path(options.paths[0]).is_dir()
    ):
        terminal = Terminal(sys.stderr)
        if not (options.in_place or options.output):
            terminal.print_line("Nothing was written. This is what would happen:")
        for line in (*iter_summary_lines(summary), *map(format_backup_note, backup_directories)):
            terminal.print_line(line)
    if summary.counts["failed"]:
        return _EXIT_ERROR
    return _EXIT_BLOCKED if summary.counts["left"] else 0


def _configure_file_options(
    options: AnalysisOptions, entry: WalkEntry, document: Document | None = None
) -> AnalysisOptions:
    options = replace(entry.config.configure_options(options, document), is_file_specific=True)
    return apply_configured_encoding(options, entry.config.find_file_encoding(entry.name))


def _has_report(options: Namespace) -> bool:
    """Check whether stdout gets a description of the changes, and not the converted file."""
    return bool(options.diff or options.format == "jsonl")


def _open_source(path: str, timeout: float) -> MigrationSource:
    if path == STANDARD_INPUT:
        return read_documents(sys.stdin.buffer)
    return iter([fetch_page(path, timeout)]) if is_url(path) else path


def _has_single_file_output(options: Namespace) -> bool:
    """Check whether the arguments ask for one input to be written to one file or to stdout."""
    path, output = options.paths[0], options.output or ""
    is_output_directory = output.endswith(("/", "\\")) or (output and Path(output).is_dir())
    if options.in_place or is_output_directory or len(options.paths) > 1 or Path(path).is_dir():
        return False
    if options.format == "jsonl" and not output:
        return False
    # A zip archive is a site, unless the output is stdout or is named like a text file.
    may_be_site = (output not in ("", "-") or options.diff) and not get_file_type_by_name(output)
    return not (may_be_site and detect_file_container(path) == "zip")


def _read_single_document(
    path: str, timeout: float, options: AnalysisOptions, stack: ExitStack
) -> Document | LargeTextFile | None:
    """Read the only document at `path`, or return None if it is a file with several, which can be read again."""
    try:
        if is_url(path):
            return select_single_document(iter([fetch_page(path, timeout)]))
        if isinstance(file := open_input(path, options, stack), LargeTextFile):
            return file
        return select_single_document(read_documents(file, "" if path == STANDARD_INPUT else path))
    except MultipleDocumentsError:
        if Path(path).is_file():
            return None
        raise InputError(f"{path}: It contains several documents. End the output path with a slash: -o DIR/") from None
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {describe_error(error)}") from None


def _copy_excluded_file(options: Namespace, entry: WalkEntry, output_path: Path | None) -> int:
    (file,) = load_explicit_files([entry]).files.values()
    if output_path:
        create_file(output_path, file.iter_chunks(), file.mode)
    elif not options.diff:
        write_stdout(file.iter_chunks())
    if options.format == "jsonl":
        sys.stdout.write(format_json_line(Outcome(entry.name, str(output_path), "skipped", EXCLUDED_REASON)))
    sys.stdout.flush()
    print_error(f"{entry.name}: Not converted. {EXCLUDED_REASON}")
    return 0


def _fix_document(
    options: Namespace, source: Document | LargeTextFile, analysis_options: AnalysisOptions, output_path: Path | None
) -> int:
    """Write the repair of `source` to `output_path` or stdout. The original is kept, so a doubt is only a warning."""
    document = source if isinstance(source, Document) else source.build_document(analysis_options)
    analysis, name = analysis_options.build_analysis(document), document.name or STANDARD_INPUT
    is_on_disk = not document.containers and Path(options.paths[0]).is_file()
    chunks, verification_error = None, None
    if isinstance(source, LargeTextFile):
        repair, chunks = source.convert(analysis_options, ConversionRequirements("auto"))
    else:
        repair = build_repair(analysis, suspected=options.suspected, keep_urls=is_on_disk)
        verification_error = find_verification_error(repair, analysis)
    if verification_error:
        print_error(f"{name}: Left as it is. {verification_error}")
        repair = replace(repair, data=analysis.raw.data, changes=(), changes_left_out=0, doubts=())
    status: OutcomeStatus = "unchanged" if repair.data == analysis.raw.data else "converted"
    outcome = Outcome(name, str(output_path or name), status, "", analysis.file_type.name, repair.encoding)
    if verification_error:
        outcome = replace(outcome, status="left", reason=verification_error)
    outcome = outcome.attach_changes(repair)
    if _has_report(options):
        outcome = outcome.attach_excerpts(analysis.raw.data, repair.data)
    if options.diff:
        print_diff(outcome)
    if output_path:
        create_file(output_path, chunks or [repair.data], Path(name).stat().st_mode if is_on_disk else None)
    elif not options.diff:
        write_stdout(chunks or [repair.data])
    if options.format == "jsonl":
        sys.stdout.write(format_json_line(outcome))
    sys.stdout.flush()
    for doubt in repair.doubts:
        print_error(f"{name}: {doubt.message}")
    header_tasks = [CHECK_SERVER_HEADER_MESSAGE] if outcome.changes and is_header_unknown(analysis) else []
    for task in (*header_tasks, *map(format_task, repair.tasks)):
        Terminal(sys.stderr).print_line(f"Still to do: {task}")
    return _EXIT_BLOCKED if verification_error else 0


def _migrate_paths(
    options: Namespace, analysis_options: AnalysisOptions, resolve_config: ConfigResolver, output_path: Path | None
) -> tuple[Summary, list[Path]]:
    """Run the migration, and return its summary and its backup directory, if it has one."""
    summary, backup_directories = Summary(), list[Path]()
    # An in-place run can still roll back after its last outcome, so the lines wait for the commit.
    json_lines: list[str] = []
    with open_local_runner(options.jobs) as runner, open_progress_line() as show_progress:
        request = MigrationRequest(
            output_path=output_path,
            in_place=options.in_place,
            options=analysis_options,
            resolve_config=resolve_config,
            include_code=options.code,
            rename_files=options.rename_files,
            keep_backups=not options.no_backup,
            on_recovery=print_error,
            on_backup=backup_directories.append,
            map_jobs=runner.map_documents,
            on_plan_progress=lambda fraction: show_progress(f"planning: {fraction:.0%}"),
        )
        for outcome in request.migrate_sources([_open_source(path, options.timeout) for path in options.paths]):
            summary.add(outcome)
            show_progress(f"{format_count(summary.counts.total(), 'file')} done")
            if options.diff:
                print_diff(outcome)
            elif options.format == "jsonl" and options.in_place:
                json_lines.append(format_json_line(outcome))
            elif options.format == "jsonl":
                sys.stdout.write(format_json_line(outcome))
    sys.stdout.writelines(json_lines)
    return summary, backup_directories


def write_stdout(chunks: Iterable[bytes]) -> None:
    """Write `chunks` to stdout unchanged, or with control characters escaped if stdout is a terminal."""
    sys.stdout.flush()
    if sys.stdout.isatty():
        Terminal(sys.stdout).print_chunks(chunks)
        return
    for chunk in chunks:
        # With PYTHONUNBUFFERED, a write can be partial.
        remaining = memoryview(chunk)
        while remaining:
            remaining = remaining[sys.stdout.buffer.write(remaining) :]

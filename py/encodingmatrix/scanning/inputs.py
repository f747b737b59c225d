"""Expanding path arguments to the files to check, each with the analysis options that its workspace implies."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Literal, NamedTuple

from ..limits import InputError, describe_error
from ..sources.container_detection import detect_container
from ..workspace import AnalysisOptions, Workspace, load_zip, resolve_analysis_options
from ..workspace.captures import CaptureSite, is_capture
from ..workspace.config import Config, ConfigResolver
from ..workspace.executor import JobMapper
from ..workspace.walker import Exclusion, WalkEntry, load_directory, load_explicit_files, walk_path
from .php_default_charset import may_set_php_charset

# The values are the labels that the summary prints.
SkipReason = Exclusion | Literal["server code", "binary", "too large", "of another kind", "revisit record"]

_MAX_EXPLICIT_FILES_PER_WORKSPACE = 1000
# Inside a directory, only these files are opened to find the dependencies within them.
_CAPTURE_SUFFIXES = (".har", ".har.zip", ".wacz", ".warc", ".arc", "arc.gz", ".warc.zst")


class SkippedInput(NamedTuple):
    """A file, a directory or an archive entry that is not checked. `has_legacy_name` is the Document's."""

    name: str
    reason: SkipReason
    has_legacy_name: bool = False


class ScanInput(NamedTuple):
    """A file, a URL or standard input. If the caller named it (`is_explicit`), it is checked whatever its type.

    `options_by_name` has the non-default analysis options of the file or of its zip entries, by document name.
    `relative_path` is the path below the directory argument, or the last component of a named file.
    `may_include_header` is whether a PHP file that it includes may send a charset.
    """

    name: str
    config: Config
    is_explicit: bool = False
    problem: str | None = None
    options_by_name: Mapping[str, AnalysisOptions] = {}
    relative_path: str = ""
    may_include_header: bool = True


def iter_scan_inputs(
    names: Iterable[str], resolve_config: ConfigResolver, map_jobs: JobMapper
) -> Iterator[ScanInput | SkippedInput]:
    """Iterate over the inputs for the path arguments `names`, in order.

    A directory is one workspace, and so are a named zip archive and a run of consecutive named files.
    """
    for are_files, group in groupby(names, os.path.isfile):
        while batch := list(islice(group, _MAX_EXPLICIT_FILES_PER_WORKSPACE if are_files else 1)):
            entries = [entry for name in batch for entry in walk_path(name, resolve_config)]
            files = [entry for entry in entries if not (entry.exclusion or entry.is_directory)]
            options_by_name: dict[str, AnalysisOptions] = {}
            may_include_header = True
            if files and (are_files or not files[0].is_explicit):
                workspace = load_explicit_files(files) if are_files else load_directory(batch[0], files)
                options_by_name = _resolve_options(workspace, files[0].config, map_jobs)
                if files[0].config.check_code and not are_files:
                    may_include_header = may_set_php_charset(workspace.files.values())
            for entry in entries:
                if entry.exclusion:
                    yield SkippedInput(entry.name, entry.exclusion)
                elif entry.name in options_by_name:
                    yield _build_input(entry, {entry.name: options_by_name[entry.name]}, may_include_header)
                elif entry.error or not entry.is_directory:
                    yield _build_input(entry, _resolve_archive_options(entry, map_jobs), may_include_header)


def _build_input(
    entry: WalkEntry, options_by_name: Mapping[str, AnalysisOptions], may_include_header: bool
) -> ScanInput:
    problem = describe_error(entry.error) if entry.error else None
    relative_path = entry.relative_path or os.path.basename(entry.name)  # noqa: PTH119
    return ScanInput(
        entry.name, entry.config, entry.is_explicit, problem, options_by_name, relative_path, may_include_header
    )


def _resolve_archive_options(entry: WalkEntry, map_jobs: JobMapper) -> dict[str, AnalysisOptions]:
    """Determine the options of the entries of a zip or a capture. A read error is reported when the file is checked."""
    if not (entry.is_explicit or entry.name.lower().endswith(_CAPTURE_SUFFIXES)) or not Path(entry.name).is_file():
        return {}
    with suppress(OSError, InputError), Path(entry.name).open("rb") as file:
        if is_capture(file):
            options = AnalysisOptions()
            site = CaptureSite.from_path(entry.name)
            for _ in site.resolve_dependencies(options, map_jobs):
                pass
            return site.build_options_by_name(options)
        if detect_container(file.peek()[:4]) == "zip":
            return _resolve_options(load_zip(file, entry.name), entry.config, map_jobs)
    return {}


def _resolve_options(workspace: Workspace, config: Config, map_jobs: JobMapper) -> dict[str, AnalysisOptions]:
    """Determine the analysis options that differ from the defaults under `config`, keyed by display name."""
    default_options = config.configure_options(AnalysisOptions())
    options_by_path = resolve_analysis_options(workspace, default_options, map_jobs)
    return {
        workspace.files[path].name: options for path, options in options_by_path.items() if options != default_options
    }

"""`migrate`: mapping path arguments to workspaces and captures, and the output path to a target."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..decoding.codec import require_codec
from ..file_types.registry import get_suffix
from ..limits import InputError, describe_error
from ..sniffing import Context
from ..sources import Document, read_documents
from ..workspace import AnalysisOptions, Workspace, load_zip
from ..workspace.captures import CaptureSite, is_capture
from ..workspace.config import Config, ConfigResolver
from ..workspace.executor import JobMapper, JobRunner
from ..workspace.files import apply_configured_encoding
from ..workspace.locations import STANDARD_INPUT, AnyPath, iter_path_strings
from ..workspace.walker import build_explicit_entry
from .arguments import detect_file_container, load_workspace, select_workspace_paths
from .captures import migrate_capture, migrate_documents
from .migration import Migration
from .new_files import open_new_file
from .outcomes import Outcome
from .targets import DirectoryTarget, MigrationTarget, OutputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

# A path, or documents that were read from standard input or a URL.
MigrationSource = str | Iterator[Document]

_IN_PLACE_CONTAINER_ERROR = (
    "Only plain files are replaced, since the rest of a capture or an archive would be lost. Use -o."
)


class _EmptyOutputError(Exception):
    """Every file has failed, so the output is discarded. The outcomes have already given the reasons."""


def migrate(
    source: AnyPath | Iterable[AnyPath],
    target: AnyPath | None = None,
    *,
    in_place: bool = False,
    code: bool = False,
    suspected: bool = False,
    encoding: str | None = None,
    language: str | None = None,
    content_type: str | None = None,
    url: str | None = None,
    executor: "Executor | None" = None,
    rename_files: bool = False,
    backup: bool = True,
) -> Iterator[Outcome]:
    """Convert the directories, archives and files in `source` to UTF-8, and yield an Outcome for each file.

    `target` is a directory, or a file whose name ends in ".zip". With neither `target` nor `in_place`, nothing is
    written. With `in_place`, the files are replaced together once the iterator is exhausted, and with `backup`,
    `encodingmatrix undo` can restore them. No configuration file or .gitignore is read.
    """
    if in_place and target is not None:
        raise InputError(f"Give either target or in_place=True, not both (target={os.fspath(target)!r}).")
    paths = list(iter_path_strings(source))
    if missing_path := next((path for path in paths if not Path(path).exists()), None):
        raise InputError(f"{missing_path}: No such file or directory.")
    config = Config(context=Context(content_type, url=url), language=language)
    request = MigrationRequest(
        output_path=None if target is None else Path(target),
        in_place=in_place,
        options=build_migration_options(encoding, suspected),
        resolve_config=lambda _: config,
        include_code=code,
        rename_files=rename_files,
        keep_backups=backup,
        map_jobs=JobRunner(executor).map_documents,
        on_recovery=lambda message: warnings.warn(message, RuntimeWarning, stacklevel=1),
    )
    return request.migrate_sources(paths)


def build_migration_options(encoding: str | None, suspected: bool) -> AnalysisOptions:
    """Build the options that are not part of a Config. An unknown `encoding` is one error here, not one per file."""
    if encoding is not None:
        require_codec(encoding, b"")
    return AnalysisOptions(encoding=encoding, suspected=suspected)


@dataclass(frozen=True, slots=True)
class MigrationRequest:
    """The arguments of one run.

    `on_plan_progress` receives the completed fraction of each workspace's plan, `on_recovery` a message about an
    earlier interrupted run, and `on_backup` the directory with the originals, once the files have been replaced.
    """

    output_path: Path | None
    in_place: bool
    options: AnalysisOptions
    resolve_config: ConfigResolver
    include_code: bool
    rename_files: bool = False
    keep_backups: bool = True
    map_jobs: JobMapper = map
    on_plan_progress: Callable[[float], None] = lambda _: None
    on_recovery: Callable[[str], None] = lambda _: None
    on_backup: Callable[[Path], None] = lambda _: None

    def migrate_sources(self, sources: Sequence[MigrationSource]) -> Iterator[Outcome]:
        """Generate the outcomes of the directories and plain files, which form one plan, then of each other source."""
        paths = select_workspace_paths([source for source in sources if isinstance(source, str)], self.resolve_config)
        with suppress(_EmptyOutputError), self._open_target(paths) as (target, omitted_path):
            statuses = set()
            for outcome in self._iter_outcomes(sources, paths, target, omitted_path):
                statuses.add(outcome.status)
                yield outcome
            if statuses == {"failed"}:
                raise _EmptyOutputError

    def _iter_outcomes(
        self, sources: Sequence[MigrationSource], paths: list[str], target: MigrationTarget, omitted_path: Path | None
    ) -> Iterator[Outcome]:
        # On Windows, paths on different drives have no common parent.
        paths_by_drive = defaultdict(list)
        for path in paths:
            paths_by_drive[Path(path).resolve().drive.lower()].append(path)
        for drive_paths in paths_by_drive.values():
            yield from self._migrate_paths(drive_paths, target, omitted_path, is_only_source=len(sources) == 1)
        workspace_paths = set(paths)
        for source in sources:
            if source not in workspace_paths:
                yield from self._migrate_container(source, target)

    @contextmanager
    def _open_target(self, paths: Sequence[str]) -> Iterator[tuple[MigrationTarget, Path | None]]:
        """Generate the target and the path that it writes to, which is not input. Commit if the block completes."""
        path = self.output_path
        with ExitStack() as stack:
            target = MigrationTarget()
            if self.in_place:
                from .in_place.recovery import recover_runs
                from .in_place.state_directory import get_state_directory
                from .in_place.target import InPlaceTarget

                roots, path = [Path(name).resolve() for name in paths], get_state_directory()
                for recovery in recover_runs(path, roots):
                    self.on_recovery(recovery.message)
                target = InPlaceTarget(roots, keep_backups=self.keep_backups)
            elif path and get_suffix(path.name) in ("zip", "epub") and not path.is_dir():
                from .zip_target import ZipTarget

                target = ZipTarget(stack.enter_context(open_new_file(path)))
            elif path:
                target = DirectoryTarget(path)
            stack.callback(target.abort)
            yield target, path
            target.commit()
        if target.backup_directory:
            self.on_backup(target.backup_directory)

    def _migrate_paths(
        self, paths: Sequence[str], target: MigrationTarget, omitted_path: Path | None, *, is_only_source: bool
    ) -> Iterator[Outcome]:
        workspace = load_workspace(
            paths, self.resolve_config, omitted_path, in_place=self.in_place, is_glob=not is_only_source
        )
        is_directory = Path(paths[0]).is_dir()
        first_path = Path(os.path.abspath(paths[0]))  # noqa: PTH100
        config = self.resolve_config(str(first_path if is_directory else first_path.parent))
        options = replace(config.configure_options(self.options), is_file_specific=is_only_source and not is_directory)
        is_explicit = not any(Path(path).is_dir() for path in paths)
        return self._migrate_workspace(workspace, target, options, is_explicit=is_explicit)

    def _migrate_workspace(
        self, workspace: Workspace, target: MigrationTarget, options: AnalysisOptions, *, is_explicit: bool = False
    ) -> Iterator[Outcome]:
        migration = Migration(
            workspace,
            target,
            options,
            include_code=self.include_code,
            is_explicit=is_explicit,
            rename_files=self.rename_files,
            reuse_repairs=True,
            map_jobs=self.map_jobs,
        )
        for fraction in migration.build_plan():
            self.on_plan_progress(fraction)
        yield from migration.write_files()

    def _migrate_container(self, source: MigrationSource, target: MigrationTarget) -> Iterator[Outcome]:
        """Migrate a zip archive as a workspace, and any other container or stream one document at a time."""
        name = source if isinstance(source, str) else STANDARD_INPUT
        config = build_explicit_entry(name, self.resolve_config).config
        file_options = apply_configured_encoding(self.options, config.find_file_encoding(name))
        try:
            with ExitStack() as stack:
                file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str) else None
                if self.in_place:
                    raise InputError(_IN_PLACE_CONTAINER_ERROR)
                if file and file.seekable() and is_capture(file):
                    yield from migrate_capture(CaptureSite.from_path(name), target, file_options, config, self.map_jobs)
                elif file and detect_file_container(name) == "zip":
                    options = config.configure_options(file_options)
                    yield from self._migrate_workspace(load_zip(file, name), target, options)
                else:
                    documents = read_documents(file, name) if file else source
                    assert not isinstance(documents, str)
                    yield from migrate_documents(documents, target, file_options, config=config)
        except OutputError:
            raise
        except (OSError, InputError) as error:
            yield Outcome(name, "", "failed", describe_error(error))

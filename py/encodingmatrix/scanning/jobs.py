"""Splitting an input into jobs, and reading the documents of a job on a worker."""

import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..file_types import parse_content_type
from ..file_types.classification import detect_file_type
from ..file_types.registry import get_file_type_by_media_type, get_file_type_by_name, is_known_file_type
from ..limits import MAX_DOCUMENT_BYTES, InputError, describe_error
from ..markup import TokenIndex
from ..sources import Document, read_documents
from ..sources.binary import HEAD_BYTES, describe_binary_format
from ..sources.container_detection import detect_container
from ..sources.shards import SHARD_BYTES, Shard, read_shard, split_into_shards
from ..workspace.files import get_skip_reason
from ..workspace.locations import STANDARD_INPUT, fetch_page, is_url
from .inputs import ScanInput, SkippedInput, SkipReason
from .utf_8_requirement import read_file_sample


@dataclass(frozen=True, slots=True)
class FileJob:
    """A file, or one shard of it, that the worker opens itself."""

    name: str
    path: Path
    size: int
    mtime_ns: int  # Part of the job's identity, because Dask reuses the result of an equal job.
    is_explicit: bool
    require_utf_8: bool = False
    shard: Shard = field(default_factory=Shard)


# A job is a Document only if a worker cannot read it: it comes from a pipe, a URL, or a stream that cannot be sharded.
ScanJob = FileJob | Document | SkippedInput


def iter_jobs(scan_input: ScanInput, fetch_timeout: float | None = None) -> Iterator[ScanJob]:
    """Iterate over the jobs for `scan_input`. A URL is fetched only if `fetch_timeout`, in seconds, is given."""
    name, is_explicit = scan_input.name, scan_input.is_explicit
    try:
        if scan_input.problem:
            raise InputError(scan_input.problem)
        if fetch_timeout and is_explicit and is_url(name):
            yield fetch_page(name, fetch_timeout)
            return
        if name == STANDARD_INPUT:
            yield from _filter_documents(read_documents(sys.stdin.buffer, name), is_explicit=True)
            return
        # Resolve here, because a path such as /dev/stdin denotes a different file in each process.
        path = Path(name).resolve() if is_explicit and Path(name).is_file() else Path(name).absolute()
        status = path.stat()
        job = FileJob(name, path, status.st_size, status.st_mtime_ns, is_explicit, scan_input.config.require_utf_8)
        if stat.S_ISREG(status.st_mode):
            yield from _iter_shard_jobs(job) if job.size > SHARD_BYTES else [job]
        elif is_explicit:
            yield from read_job_documents(job)
        else:
            yield SkippedInput(name, "of another kind")
    except (OSError, InputError) as error:
        # A dangling symbolic link in a directory is an error only if it has a page's suffix.
        if is_explicit or _has_page_suffix(name) or not isinstance(error, FileNotFoundError):
            yield Document(name, problem=describe_error(error))


def _iter_shard_jobs(job: FileJob) -> Iterator[ScanJob]:
    with job.path.open("rb") as file:
        if _is_sampled(job, file.peek(HEAD_BYTES)[:HEAD_BYTES]):
            yield job
            return
        for shard in split_into_shards(file):
            shard_job = replace(job, shard=shard)
            yield from read_job_documents(shard_job) if shard.is_oversized else [shard_job]


def get_job_size(job: ScanJob) -> int:
    """Get the size in bytes of the file or document of `job`."""
    if isinstance(job, Document):
        return len(job.data)
    return job.size if isinstance(job, FileJob) else 0


def read_job_documents(job: ScanJob) -> Iterator[Document | SkippedInput]:
    """Generate each document of `job`, or a SkippedInput for it. A read error becomes a document's `problem`."""
    if not isinstance(job, FileJob):
        yield job
        return
    try:
        with job.path.open("rb") as file:
            head = file.peek(HEAD_BYTES)[:HEAD_BYTES] if job.require_utf_8 or not job.is_explicit else b""
            if _is_sampled(job, head):
                yield read_file_sample(file, job.name)
            elif not job.is_explicit and (reason := _get_file_skip_reason(job, head)):
                yield SkippedInput(job.name, reason)
            else:
                yield from _filter_documents(read_shard(file, job.shard, job.name), is_explicit=job.is_explicit)
    except (OSError, InputError, MemoryError) as error:
        yield Document(job.name, problem=describe_error(error))


def _is_sampled(job: FileJob, head: bytes) -> bool:
    """Check whether the file is text over the document limit, which is checked only for being UTF-8."""
    is_candidate = job.require_utf_8 and job.size > MAX_DOCUMENT_BYTES
    return is_candidate and not (detect_container(head) or describe_binary_format(head))


def _get_file_skip_reason(job: FileJob, head: bytes) -> SkipReason | None:
    """Explain why the file need not be read beyond its first bytes, `head`, or return None if it must be."""
    if _has_page_suffix(job.name) or detect_container(head):
        return None
    if describe_binary_format(head):
        return "binary"
    if not (job.require_utf_8 or get_file_type_by_name(job.name)):
        file_type = detect_file_type(TokenIndex(head), job.name)
        if not is_known_file_type(job.name, file_type):
            return "of another kind"
    return "too large" if job.size > MAX_DOCUMENT_BYTES else None


def _filter_documents(documents: Iterator[Document], *, is_explicit: bool) -> Iterator[Document | SkippedInput]:
    for document in documents:
        reason = None if is_explicit and not document.path else _get_document_skip_reason(document)
        has_legacy_name = document.has_legacy_name and reason != "not part of the site"
        yield SkippedInput(document.name, reason, has_legacy_name) if reason else document


def _get_document_skip_reason(document: Document) -> SkipReason | None:
    if document.is_revisit:
        return "revisit record"
    if document.is_binary:
        # Crawls contain many images that were served as HTML, so only a file with a page's suffix is an error.
        return None if document.url is None and _has_page_suffix(document.name) else "binary"
    if document.url is None and document.path and get_skip_reason(document.innermost_name):
        return "not part of the site"
    if essence := parse_content_type(document.content_type).essence:
        file_type = get_file_type_by_media_type(essence)
        is_displayed = file_type and (
            file_type.syntax != "text" or file_type.role == "linked" or essence == "text/plain"
        )
        return None if is_displayed else "of another kind"
    return None


def _has_page_suffix(name: str) -> bool:
    file_type = get_file_type_by_name(name)
    return file_type is not None and file_type.is_page

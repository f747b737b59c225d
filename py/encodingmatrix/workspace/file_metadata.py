"""What the dependency graph keeps of one analyzed file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ..analysis import Analysis
from ..file_types.directives import find_source_directives, is_charset_header_sent
from ..file_types.readers import has_program_decoder, has_script_decoder
from ..file_types.references import FileReference, find_file_references
from ..file_types.registry import FILE_TYPES, FileType, is_known_file_type
from ..limits import describe_error
from ..sources import Document
from .analysis_options import AnalysisOptions
from .resolver import get_lowercase_basename

ExtraT = TypeVar("ExtraT")

# The verdict sources that do not depend on the file that loads this one.
_INDEPENDENT_SOURCES = ("bom", "header", "meta", "xml", "default", "directive")
# Files of unknown type that open no other file: those for people, for version control and for this package.
_NON_READER_NAME = re.compile(
    r"\.(?:git|hg|npm|cvs|docker|editor)|(?:readme|license|copying|change|history|news|authors|todo)"
    r"|(?:pyproject|\.?encodingmatrix)\.toml"
)


class AnalysisJob(NamedTuple):
    """`needs_references` is false if those of `document` are already known."""

    document: Document
    options: AnalysisOptions
    needs_references: bool


@dataclass(frozen=True, slots=True)
class FileMetadata(Generic[ExtraT]):
    """The result of analyzing one file.

    `propagated_encoding` is the encoding that the files it loads inherit from it, if any. `encoding_source` is the
    source of its verdict. `sends_header` marks a program that sets its own charset, and `has_*_decoder` code
    that decodes data with an encoding that it names. `extra` is the result of the graph's `compute_extra`.
    """

    file_type_name: str
    actual_encoding: str
    propagated_encoding: str | None
    encoding_source: str
    is_ascii: bool
    is_confident: bool
    has_source_directive: bool
    sends_header: bool
    has_program_decoder: bool
    has_script_decoder: bool
    references: tuple[FileReference, ...]
    extra: ExtraT

    @property
    def file_type(self) -> FileType:
        return FILE_TYPES[self.file_type_name]

    @property
    def is_legacy(self) -> bool:
        return not self.is_ascii and self.actual_encoding != "UTF-8"

    @property
    def is_self_declared(self) -> bool:
        """Whether its encoding is determined without regard to the file that loads it."""
        return self.encoding_source in _INDEPENDENT_SOURCES


def analyze_file(
    job: AnalysisJob, compute_extra: Callable[[Analysis, AnalysisOptions], ExtraT]
) -> FileMetadata[ExtraT] | str | None:
    """Return the metadata of the job's document, an error message, or None for a binary file."""
    document, options, needs_references = job
    if document.is_binary or document.problem:
        return document.problem
    try:
        analysis = options.build_analysis(document)
        verdict, actual_encoding = analysis.verdict, str(analysis.actual_encoding)
        declared_encoding = verdict.encoding if analysis.is_declared and verdict.source != "kind" else None
        data, file_type = analysis.transcoded.data, analysis.file_type
        # A file of unknown type may be source code in any language.
        is_possible_source = not is_known_file_type(document.name, file_type) and file_type.name != "fragment"
        references = set()
        if needs_references and not (
            is_possible_source and _NON_READER_NAME.match(get_lowercase_basename(document.name))
        ):
            reference_type = FILE_TYPES["other"] if is_possible_source else file_type
            references = find_file_references(data, reference_type, analysis.transcoded.token_index)
        extra = compute_extra(analysis, options)
        # Only a migration plan needs the decoders, and it always has extra data.
        is_planned = extra is not None
        return FileMetadata(
            file_type_name=analysis.file_type.name,
            actual_encoding=actual_encoding,
            # The dependencies of a mislabelled page were written for its actual encoding, not for its label.
            propagated_encoding=declared_encoding if analysis.is_ascii else actual_encoding,
            encoding_source=verdict.source,
            is_ascii=analysis.is_ascii,
            is_confident=analysis.detection.is_confident,
            has_source_directive=any(find_source_directives(data, file_type.directives)),
            sends_header=file_type.role == "code" and is_charset_header_sent(data),
            has_program_decoder=is_planned and file_type.role == "code" and has_program_decoder(data),
            has_script_decoder=is_planned and has_script_decoder(analysis.transcoded.token_index, file_type),
            references=tuple(sorted(references, key=tuple.__repr__)),
            extra=extra,
        )
    except Exception as error:  # One file must not abort the run, even through a bug in this package.
        return describe_error(error)

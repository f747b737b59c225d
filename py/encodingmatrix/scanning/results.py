"""Checking one document, and the part of its report that a scan returns."""

from dataclasses import dataclass, replace

from ..analysis import Analysis
from ..decoding import UTF_16, Encoding
from ..fallbacks import fallback, parse_host
from ..file_types import parse_content_type
from ..file_types.registry import is_known_file_type
from ..limits import OUT_OF_MEMORY_MESSAGE, InputError, describe_error
from ..rules import Finding, get_severity_rank, run_rules
from ..sniffing import EncodingSource
from ..sources import Document
from ..workspace import AnalysisOptions
from ..workspace.config import Config
from ..workspace.rule_selection import UNREADABLE_RULE
from ..workspace.site_rules import PHP_DEFAULT_CHARSET_RULE
from .inputs import ScanInput, SkippedInput, SkipReason
from .php_default_charset import check_php_default_charset
from .utf_8_requirement import FileSample, check_content

_DECLARATION_SOURCES = ("bom", "header", "meta", "xml")
_DEFAULT_OPTIONS = AnalysisOptions()


@dataclass(frozen=True, slots=True)
class FallbackEvaluation:
    """Whether each fallback method would decode a page to the same text as its declaration does.

    `is_legacy` marks the pages that fallbacks exist for: those that are neither ASCII nor in a Unicode encoding.
    """

    tld: str
    is_legacy: bool
    by_tld: bool
    by_locale: bool
    by_content: bool


@dataclass(frozen=True, slots=True)
class Result:
    """The result for one document. `encoding` and `source` are the verdict's, or None if there is a `problem`
    or if the file is checked only for being UTF-8.

    With `strict`, a warning makes the document fail. `file` is the archive that contains the document, if any.
    """

    name: str
    url: str | None = None
    problem: str | None = None
    encoding: Encoding | None = None
    source: EncodingSource | None = None
    actual: str | None = None
    headline: str | None = None
    findings: tuple[Finding, ...] = ()
    findings_left_out: int = 0
    trial: FallbackEvaluation | None = None
    strict: bool = False
    file: str | None = None

    @property
    def has_errors(self) -> bool:
        return self.problem is not None or any(finding.severity == "error" for finding in self.findings)

    @property
    def reported_findings(self) -> tuple[Finding, ...]:
        """`findings`, after `problem` as an `unreadable` finding."""
        problem_findings = (Finding(UNREADABLE_RULE.code, "error", self.problem, ""),) if self.problem else ()
        return problem_findings + self.findings

    @property
    def fails(self) -> bool:
        return self.has_errors or (self.strict and any(finding.severity == "warning" for finding in self.findings))


def check_document(document: Document, scan_input: ScanInput) -> Result | SkippedInput:
    """Run the selected rules on `document`, which was read from `scan_input`. An exception becomes a `problem`."""
    config, is_explicit = scan_input.config, scan_input.is_explicit and not document.path
    try:
        if document.problem:
            raise InputError(document.problem)
        options = config.configure_options(scan_input.options_by_name.get(document.name, _DEFAULT_OPTIONS), document)
        # A text/html header is for pages only: it must not apply to the scripts that a hook names along with them.
        options = replace(options, is_file_specific=is_explicit and _has_non_html_header(config))
        analysis = options.build_analysis(document)
        findings = check_content(analysis, config)
        reason = None if is_explicit else _get_type_skip_reason(analysis, config)
        if isinstance(document, FileSample) or (reason and config.require_utf_8):
            actual, archive_name = str(analysis.actual_encoding), _get_archive_name(document)
            return Result(document.name, document.url, actual=actual, findings=findings, file=archive_name)
        if reason:
            return SkippedInput(document.name, reason)
        php_findings = check_php_default_charset(analysis, options, may_include_header=scan_input.may_include_header)
        if php_findings and PHP_DEFAULT_CHARSET_RULE in config.rule_selection.get_rules(analysis):
            findings += php_findings
        return add_findings(_build_result(analysis, config), findings)
    except Exception as error:  # One document must not abort a crawl, even through a bug in this package.
        problem = describe_error(error)
    if UNREADABLE_RULE.code not in config.rule_selection.ignore or problem == OUT_OF_MEMORY_MESSAGE:
        return Result(document.name, document.url, problem, file=_get_archive_name(document))
    return SkippedInput(document.name, "excluded")


def add_findings(result: Result, findings: tuple[Finding, ...]) -> Result:
    """Add `findings` to a copy of `result`, keeping the order of severity."""
    if not findings:
        return result
    all_findings = sorted((*result.findings, *findings), key=lambda finding: get_severity_rank(finding.severity))
    return replace(result, findings=tuple(all_findings))


def _has_non_html_header(config: Config) -> bool:
    return parse_content_type(config.context.content_type).essence not in (None, "text/html")


def _get_type_skip_reason(analysis: Analysis, config: Config) -> SkipReason | None:
    file_type, document = analysis.file_type, analysis.document
    if not document.content_type and not is_known_file_type(document.innermost_name, file_type):
        return "of another kind"
    return "server code" if file_type.role == "code" and not config.check_code else None


def _build_result(analysis: Analysis, config: Config) -> Result:
    selection, verdict = config.rule_selection, analysis.policy_verdict
    diagnosis = run_rules(analysis, selection.get_rules(analysis))
    return Result(
        name=analysis.document.name,
        url=analysis.context.url,
        encoding=verdict.encoding,
        source=verdict.source,
        actual=str(analysis.actual_encoding),
        headline=diagnosis.headline,
        findings=tuple(filter(selection.is_reported, diagnosis.findings)),
        findings_left_out=diagnosis.omitted_count,
        trial=_evaluate_fallbacks(analysis),
        strict=config.strict,
        file=_get_archive_name(analysis.document),
    )


def _get_archive_name(document: Document) -> str | None:
    return document.name.removesuffix("".join(f"!{name}" for name in document.path)) if document.path else None


def _evaluate_fallbacks(analysis: Analysis) -> FallbackEvaluation | None:
    """Compare each fallback method with the declaration. Return None if the page has no TLD or no declaration."""
    context, verdict = analysis.context, analysis.policy_verdict
    tld = context.url and parse_host(context.url).tld
    if not tld or verdict.source not in _DECLARATION_SOURCES or analysis.document.already_decoded:
        return None
    equivalent_encodings = next(group for group in analysis.raw.encoding_groups if verdict.encoding in group)
    return FallbackEvaluation(
        tld=tld,
        is_legacy=Encoding.UTF_8 not in equivalent_encodings and verdict.encoding not in UTF_16,
        by_tld=fallback(context.url, context.locale).encoding in equivalent_encodings,
        by_locale=fallback(locale=context.locale).encoding in equivalent_encodings,
        by_content=analysis.raw.guesser.guess_best(context.url).encoding in equivalent_encodings,
    )

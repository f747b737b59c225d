"""The RPC methods for the open document.

Imports inside methods keep rarely used modules out of the web app's startup archive.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypedDict

from ..analysis import Analysis
from ..decoding import Encoding, require_encoding
from ..fixes import Repair, build_repair
from ..limits import InputError
from ..links import Link, Settings
from ..plurals import format_count
from ..reporting.browser_results import BrowserResults, compute_browser_results
from ..reporting.report import Report, build_report
from ..rules import RULES
from ..rules.snippets import get_media_type
from ..sniffing import PRESCAN_BYTES
from ..span import Span
from . import inspector
from .browsers import DetectorLoader
from .decision import POLICY_DESCRIPTIONS, POLICY_TITLES, SOURCE_TITLES, DecisionView, build_decision_view
from .diagnosis import DiagnosisView, build_diagnosis_view
from .grid import CellCache, GridView, build_grid_view, get_decoding_language_tag, get_selected_encoding
from .host import DownloadInfo, DownloadStream, Host
from .lazy_imports import LibraryNotLoaded
from .repairs import ChangesView, build_changes_view, format_warnings, list_manual_tasks
from .settings_form import SettingsForm, build_form, parse_form
from .sharing import LinksView, build_report_links
from .structure import CrossCheckView, StructureView, build_cross_check_view, build_structure_view
from .styled_text import escape_control_characters

if TYPE_CHECKING:
    from ..differential.lol_html import Witness
    from ..differential.word_search import WordSearch
    from .preview import Preview
    from .word_search import WordSearchResult

_CONTAINER_TITLES = {
    "http": "an HTTP capture",
    "mhtml": "MHTML",
    "har": "HAR",
    "warc": "WARC",
    "arc": "ARC",
    "brotli": "Brotli",
    "zstd": "Zstandard",
}
_MAX_STRIP_MARKERS = 8
# The pseudo-encoding with which web/previews.js requests a preview of the repaired file.
_REPAIRED = "repaired"


class PolicyOption(TypedDict):
    name: str
    title: str
    description: str


class OpenedDocument(TypedDict):
    kind: Literal["document"]
    name: str
    description: str
    notes: list[str]
    size: int
    isPaste: bool
    """Whether the source is a paste, which the user can reopen in another paste format."""
    isPastedText: bool
    """Whether the document is already decoded text rather than the original bytes."""
    isExcerpt: bool
    settings: SettingsForm
    policies: list[PolicyOption]
    encodings: list[Encoding]


class ReportView(TypedDict):
    diagnosis: DiagnosisView
    grid: GridView
    decision: DecisionView
    structure: StructureView
    fieldErrors: dict[str, str]
    """The error message of each invalid field of the settings form."""
    expandedContentType: str
    """The header that a bare charset in the form stands for, or ""."""
    hasSuspectedRepair: bool
    tasks: list[str]
    """What the user must do manually after the repair."""


class DocumentSession:
    """The state of the open document. Most methods use the settings of the last call of `build_report`."""

    RPC_METHODS = (
        "build_report",
        "build_complete_grid",
        "search_word",
        "run_cross_check",
        "load_detectors",
        "render_preview",
        "decode_window",
        "find_next_error",
        "build_strip",
        "list_changes",
        "download_repair",
        "download_json",
        "render_markdown",
        "create_links",
    )

    def __init__(self, host: Host, link: Link, analysis: Analysis | None = None) -> None:
        """Open the document of `link`. A file of a workspace has an `analysis` with hints from the other files."""
        self._host = host
        self._link = link
        self._analysis = analysis or replace(link, settings=Settings()).build_analysis()
        self._document = self._analysis.document
        self._media_type = get_media_type(self._analysis)
        self._cached_results: BrowserResults | None = None
        self._cached_witness: Witness | None = None
        self._cached_repair: Repair | None = None
        self._word_search: WordSearch | None = None
        self._cell_cache = CellCache(self._document.data)
        self._detector_loader = DetectorLoader(host)

    def describe_document(self, note: str) -> OpenedDocument:
        document = self._document
        notes = [note] if note else []
        if document.already_decoded and "har" in document.containers:
            suffix = f" It was served as {document.original_content_type}." if document.original_content_type else ""
            notes.append(f"The HAR holds this body as text that was already decoded, not as the bytes served.{suffix}")
        elif "har" in document.containers and document.fidelity in ("rebuilt", "doubtful"):
            notes.append("The HAR holds text that was already decoded. The bytes shown are rebuilt from it.")
        description = format_count(len(document.data), "byte")
        if document.containers:
            containers = " → ".join(_CONTAINER_TITLES.get(name, name) for name in document.containers)
            description += f", unwrapped from {containers}"
        return {
            "kind": "document",
            "name": escape_control_characters(document.name),
            "description": description,
            "notes": list(map(escape_control_characters, notes)),
            "size": len(document.data),
            "isPaste": False,
            "isPastedText": self._is_pasted_text,
            "isExcerpt": self._link.excerpt_of is not None,
            "settings": build_form(self._link.settings, document),
            "policies": [
                {"name": name, "title": title, "description": POLICY_DESCRIPTIONS[name]}
                for name, title in POLICY_TITLES.items()
            ],
            "encodings": sorted(Encoding, key=str.lower),
        }

    def build_report(self, form: SettingsForm, complete_grid: bool = False) -> ReportView:
        """Apply the settings in `form` and return the report. `complete_grid` also styles the collapsed grid rows."""
        settings, field_errors = parse_form(form, self._document, self._media_type)
        analysis = self._analysis.with_context(settings.to_context(), settings.encoding)
        results = compute_browser_results(analysis, build_report(analysis), self._detector_loader.detectors)
        report = results.report
        self._analysis = analysis
        self._link = replace(self._link, settings=settings)
        self._cached_results, self._cached_repair = results, None
        awaits_detectors = self._detector_loader.needs_loading(analysis)
        has_suspected_repair = any(RULES[finding.code].requires_suspected for finding in report.findings)
        is_expanded = settings.content_type not in (None, form["contentType"].strip())
        return {
            "diagnosis": build_diagnosis_view(
                results,
                self._get_repair,
                awaits_detectors=awaits_detectors,
                applies_suspected=has_suspected_repair and settings.suspected,
            ),
            "grid": self._build_grid(results, is_complete=complete_grid),
            "decision": build_decision_view(results, self._detector_loader.detectors),
            "structure": build_structure_view(self._document.data, report),
            "fieldErrors": field_errors,
            "expandedContentType": (settings.content_type or "") if is_expanded else "",
            "hasSuspectedRepair": has_suspected_repair,
            "tasks": list_manual_tasks(
                analysis, self._get_repair, omits_header=any(entry.uses_repair for entry in results.alternatives)
            ),
        }

    def build_complete_grid(self) -> GridView:
        return self._build_grid(self._results, is_complete=True)

    def search_word(self, word: str) -> "WordSearchResult":
        from ..differential.word_search import WordSearch
        from .word_search import search_decodings

        self._word_search = self._word_search or WordSearch(self._analysis.raw.token_index)
        analysis = self._get_analysis_without_override()
        return search_decodings(
            word, self._word_search, analysis.matrix, lambda suspected: build_repair(analysis, suspected=suspected)
        )

    def run_cross_check(self) -> CrossCheckView:
        if self._host.lol_html is None:
            raise LibraryNotLoaded("lol-html")
        from ..differential.lol_html import witness
        from .lol_html import create_wasm_rewriter_factory

        if not self._cached_witness:
            with create_wasm_rewriter_factory(self._host.lol_html) as rewriter_factory:
                self._cached_witness = witness(self._document.data, rewriter_factory)
        return build_cross_check_view(self._cached_witness, self._report)

    def load_detectors(self) -> None:
        self._detector_loader.load_detectors()

    def render_preview(self, encoding: str) -> "Preview":
        """Render the preview of the document decoded as `encoding`, or of its repair if `encoding` is "repaired"."""
        from .preview import render_preview

        syntax = self._analysis.file_type.syntax
        if encoding == _REPAIRED:
            return render_preview(self._get_repair().data, Encoding.UTF_8, syntax, self._selected_language_tag)
        # A lossy capture stores decoded text as UTF-8, so no other encoding applies to it.
        resolved_encoding = Encoding.UTF_8 if self._document.fidelity == "lossy" else require_encoding(encoding)
        lang = get_decoding_language_tag(self._report, resolved_encoding)
        return render_preview(self._document.data, resolved_encoding, syntax, lang)

    def decode_window(self, encoding: str, start: int, end: int) -> inspector.ByteWindow:
        return inspector.build_byte_window(self._document.data, require_encoding(encoding), start, end)

    def find_next_error(self, encoding: str, start: int) -> Span | None:
        return inspector.find_next_error(self._document.data, require_encoding(encoding), start)

    def build_strip(self, encoding: str) -> inspector.StripView:
        declarations: list[inspector.StripMarker] = [
            {"span": step.span, "title": f"{SOURCE_TITLES[step.source]} ({step.outcome})"}
            for step in self._report.verdict.steps
            if step.span
        ]
        bars = inspector.compute_strip_bars(self._document.data, require_encoding(encoding))
        return {**bars, "declarations": declarations[:_MAX_STRIP_MARKERS], "prescanEnd": PRESCAN_BYTES}

    def list_changes(self) -> ChangesView:
        return build_changes_view(self._get_repair(), self._selected_language_tag, include_text=self._is_pasted_text)

    def download_repair(self) -> DownloadInfo:
        from .downloads import describe_download

        repair = self._get_repair()
        info = describe_download(self._analysis, self._link.excerpt_of, "utf-8", note=format_warnings(repair))
        return self._write_download(info, repair.data)

    def download_json(self) -> DownloadInfo:
        from .downloads import describe_download

        info = describe_download(self._analysis, self._link.excerpt_of, "report", suffix=".json")
        return self._write_download(info, self._report.to_json(indent=2).encode() + b"\n")

    def render_markdown(self) -> str:
        from .markdown import render_markdown

        cross_check = build_cross_check_view(self._cached_witness, self._report) if self._cached_witness else None
        return render_markdown(self._results, cross_check, self._link.excerpt_of)

    def create_links(self, base_url: str) -> LinksView:
        # An excerpt is compared without the browsers' detectors, so its reference must not use them either.
        return build_report_links(base_url, self._link, build_report(self._analysis))

    @property
    def _is_pasted_text(self) -> bool:
        return self._document.already_decoded and not self._document.containers

    @property
    def _results(self) -> BrowserResults:
        if not self._cached_results:
            raise InputError("There is no report yet.")
        return self._cached_results

    @property
    def _report(self) -> Report:
        return self._results.report

    @property
    def _selected_language_tag(self) -> str:
        return get_decoding_language_tag(self._report, get_selected_encoding(self._report))

    def _write_download(self, info: DownloadInfo, data: bytes) -> DownloadInfo:
        """Write `data` and return `info`. A lazy import after this would make the worker retry, and write it twice."""
        DownloadStream(self._host.write_output).write(data)
        return info

    def _get_repair(self) -> Repair:
        if not self._cached_repair:
            self._cached_repair = build_repair(self._analysis, suspected=self._link.settings.suspected)
        return self._cached_repair

    def _get_analysis_without_override(self) -> Analysis:
        analysis = self._analysis
        return analysis if analysis.chosen_encoding is None else analysis.with_context(analysis.context)

    def _build_grid(self, results: BrowserResults, *, is_complete: bool) -> GridView:
        return build_grid_view(
            self._cell_cache,
            self._report,
            is_complete=is_complete,
            detected_encoding=self._get_analysis_without_override().actual_encoding,
            browser_choices=results.choices,
        )

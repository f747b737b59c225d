"""The default command, which reports on one document."""

import os
import sys
from argparse import Namespace

from ..analysis import Analysis
from ..decoding import ASCII_COMPATIBLE
from ..detection import DetectionHints
from ..differential import build_probe_document
from ..limits import InputError
from ..reporting.browser_results import compute_browser_results
from ..reporting.report import Report, build_report
from ..rules.undeclared import must_browsers_guess
from ..sniffing import Context, load_installed_detectors
from ..sources import Document, MultipleDocumentsError, read_documents, select_single_document
from .arguments import CommandParser, add_context_options, add_encoding_options, add_timeout_option
from .report_text import print_report
from .terminal import Terminal, print_error

_DIFFERENTIAL_CODES = ("structure-differs", "script-differs", "disguised-name")
_EPILOG = """other commands:
  encodingmatrix check PATH...   check files, directories and archives, for CI or a crawl
  encodingmatrix detect FILE...  print the encoding, confidence and language
  encodingmatrix fix PATH...     convert to UTF-8 and repair
  encodingmatrix undo [PATH]     restore the last fix --in-place
  encodingmatrix ungarble TEXT   fix mojibake in text
  encodingmatrix rule CODE       explain a finding

exit status: 0; 1 if the encoding changes the page's structure; 2 for bad input or usage"""


def build_parser() -> CommandParser:
    parser = CommandParser(
        prog="encodingmatrix",
        description="Report which character encoding a browser picks for a page, the actual one, and how to fix it.",
        epilog=_EPILOG,
    )
    parser.add_argument("source", nargs="?", help="a file or an http(s) URL; by default, standard input")
    parser.add_argument("-guess", "--guess", action="store_true", help="rank the encodings by probability")
    parser.add_argument("-corpus", "--corpus", action="store_true", help="use the built-in probe document")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the report as JSON")
    output.add_argument("--link", metavar="BASE", help="print a link that opens the document in the web app at BASE")
    add_timeout_option(parser)
    parser.add_argument("--version", action="store_true", help="print the version")
    add_encoding_options(parser)
    add_context_options(parser)
    return parser


def run_command(options: Namespace) -> int:
    if options.version:
        from importlib.metadata import version

        print("encodingmatrix", version("encodingmatrix"))
        return 0
    document = _load_document(options)
    context = Context(content_type=options.content_type, url=options.url, locale=options.locale, policy=options.policy)
    analysis = Analysis(document, context, options.encoding, DetectionHints(options.language))
    report = build_report(analysis)
    if options.json:
        print(report.to_json(indent=2))
    elif options.link is not None:
        _print_link(options, document, report)
    else:
        detectors = load_installed_detectors() if must_browsers_guess(analysis) else None
        browser_results = compute_browser_results(analysis, report, detectors)
        print_report(Terminal(sys.stdout), browser_results, include_guesses=options.guess)
    return 1 if _is_structure_unsafe(report) else 0


def _is_structure_unsafe(report: Report) -> bool:
    """Check whether the structure depends on the encoding. A comparison that hit its budget counts as unsafe."""
    matrix = report.matrix
    if report.verdict.encoding in matrix.structure_unknown:
        return True
    return not {*matrix.structure_differs, *matrix.structure_unknown}.isdisjoint(ASCII_COMPATIBLE) or any(
        finding.severity == "error" and finding.code in _DIFFERENTIAL_CODES for finding in report.findings
    )


def _load_document(options: Namespace) -> Document:
    source = options.source
    if options.corpus:
        if source is not None:
            raise InputError(f"Give either -corpus or a document ({source}), not both.")
        return Document("probe.html", build_probe_document())
    if source is None and sys.stdin.isatty():
        raise InputError("Give a file or a URL, or send a page to standard input. --help lists the options.")
    try:
        return _read_source(source or "-", options.timeout)
    except IsADirectoryError:
        raise InputError(f"{source} is a directory. 'encodingmatrix check' takes directories.") from None
    except InputError as error:
        hint = " 'encodingmatrix check' takes them all." if isinstance(error, MultipleDocumentsError) else ""
        raise InputError(f"{source or 'standard input'}: {error}{hint}") from None


def _read_source(source: str, timeout: float) -> Document:
    if source == "-":
        return select_single_document(read_documents(sys.stdin.buffer))
    if source.lower().startswith(("http://", "https://")):
        from ..sources.fetch import fetch_document

        document, status = fetch_document(source, timeout)
        if status >= 300:
            print_error(f"The server answered with status {status}. This report is on the page that it sent.")
        return document
    # Importing pathlib takes longer than analyzing a small page. The name is only the basename, so that a share link
    # does not disclose the directory.
    with open(source, "rb") as file:  # noqa: PTH123
        return select_single_document(read_documents(file, os.path.basename(source)))  # noqa: PTH119


def _print_link(options: Namespace, document: Document, report: Report) -> None:
    from ..links import Link, Settings, make_excerpt_link, make_link

    settings = Settings(options.content_type, options.url, options.locale, options.policy, options.encoding)
    link = Link(document, settings, hints=DetectionHints(options.language))
    try:
        print(make_link(options.link, link))
    except InputError as error:
        if not (excerpt_link := make_excerpt_link(options.link, link, report)):
            raise
        print_error(f"{error} This link holds an excerpt with the same verdict, top guess and findings.")
        print(excerpt_link)

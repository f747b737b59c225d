"""The output formats for inline annotations on a code host: GitHub workflow commands and SARIF."""

# A name may be a URL, which pathlib would normalize.
# ruff: noqa: PTH100, PTH117, PTH118
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from ..rules import Finding, Rule
from ..scanning import Result
from ..workspace.locations import is_url
from ..workspace.rule_selection import RULE_BY_CODE
from .terminal import escape_controls

_SARIF_SCHEMA_URL = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_GITHUB_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def print_github_annotations(result: Result) -> None:
    for finding in result.reported_findings:
        file, line, column = _get_repository_location(result, finding, os.environ.get("GITHUB_WORKSPACE", os.curdir))
        fields = {"file": file, "line": line, "col": column, "title": f"encodingmatrix ({finding.code})"}
        properties = ",".join(
            f"{key}={escape_controls(str(value)).translate(_GITHUB_PROPERTY_ESCAPES)}" for key, value in fields.items()
        )
        # The workflow log shows only the message, so the message repeats the location.
        message = f"{format_location_prefix(result, finding)}{finding.code} {_format_message(finding)}"
        level = "notice" if finding.severity == "note" else finding.severity
        print(f"::{level} {properties}::{escape_controls(message).replace('%', '%25')}")


@contextmanager
def open_sarif_printer() -> Iterator[Callable[[Result], None]]:
    """Generate a function that streams results into a SARIF log. The rules are written last, once they are known."""
    rule_index_by_code: dict[str, int] = {}

    def print_result(result: Result) -> None:
        for finding in result.reported_findings:
            separator = "," if rule_index_by_code else ""
            rule_index = rule_index_by_code.setdefault(finding.code, len(rule_index_by_code))
            print(separator + json.dumps(_build_sarif_result(result, finding) | {"ruleIndex": rule_index}))

    print(f'{{"$schema": "{_SARIF_SCHEMA_URL}", "version": "2.1.0", "runs": [{{"results": [')
    yield print_result
    driver = {"name": "encodingmatrix", "rules": [_build_sarif_rule(RULE_BY_CODE[code]) for code in rule_index_by_code]}
    print(f'], "columnKind": "unicodeCodePoints", "tool": {json.dumps({"driver": driver})}}}]}}')


def _build_sarif_result(result: Result, finding: Finding) -> dict[str, object]:
    file, line, column = _get_repository_location(result, finding, os.curdir)
    prefix = format_location_prefix(result, finding) if result.file or is_url(file) else ""
    text = escape_controls(prefix + _format_message(finding))
    location = {
        "artifactLocation": {"uri": _build_artifact_uri(file)},
        "region": {"startLine": line, "startColumn": column},
    }
    return {
        "ruleId": finding.code,
        "level": finding.severity,
        # In a SARIF message, unescaped square brackets start a link.
        "message": {"text": text.replace("[", "\\[").replace("]", "\\]")},
        "locations": [{"physicalLocation": location}],
    }


def _build_artifact_uri(file: str) -> str:
    """Build the URI of `file`. Code scanning rejects a whole log for an http(s) URI, so a URL becomes "host/path"."""
    if is_url(file):
        return quote(os.fsencode(re.sub(r"\A[^/]*/+(?:[^/?#]*@)?", "", file)), "/%")
    return Path(file).as_uri() if os.path.isabs(file) else quote(os.fsencode(file))


def _build_sarif_rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.code,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.cause},
        "help": {"text": f"{rule.cause} {rule.fix_help}", "markdown": f"{rule.cause}\n\n{rule.fix_help}"},
        "defaultConfiguration": {"level": rule.severity},
    }


def _format_message(finding: Finding) -> str:
    return f"{finding.message} {finding.fix}".strip()


def format_location_prefix(result: Result, finding: Finding) -> str:
    """Return "name:line:column: ". A finding without a location is reported at 1:1."""
    return f"{result.name}:{finding.line or 1}:{finding.column or 1}: "


def _get_repository_location(result: Result, finding: Finding, root: str) -> tuple[str, int, int]:
    """Get the path relative to `root`, the line and the column. An archive entry maps to 1:1 of the archive."""
    file = result.file or result.name
    if not is_url(file):
        file = os.path.abspath(file).removeprefix(os.path.join(os.path.abspath(root), "")).replace(os.sep, "/")
    return (file, 1, 1) if result.file else (file, finding.line or 1, finding.column or 1)

"""The finding for a legacy page that PHP serves with its default header, "text/html; charset=UTF-8"."""

from collections.abc import Iterable

from ..analysis import Analysis
from ..file_types.registry import get_file_type_by_name
from ..lazy import compile_lazily
from ..rules import Finding
from ..rules.snippets import build_file_snippets
from ..workspace import AnalysisOptions, WorkspaceFile
from ..workspace.site_rules import PHP_DEFAULT_CHARSET_RULE

# Anything that may replace the default: a header for pages or with a computed value, a setting, or an output filter.
_MAY_SET_CHARSET = compile_lazily(
    rb"""(?i)\bheader\s*+\(\s*+(?:\$|["']content-type\s*+:\s*+(?:text/html\s*+;|["'$]))|default_charset"""
    rb"|mb_output_handler|ob_iconv_handler"
)
_INCLUDE_STATEMENT = compile_lazily(rb"(?i)\b(?:include|require)(?:_once)?\b")
_META_CHARSET = compile_lazily(rb"""(?i)<meta\s[^<>]{0,200}?(charset\s*+=[\s"']*+(?!utf-?8)[\w-]++)""")


def may_set_php_charset(files: Iterable[WorkspaceFile]) -> bool:
    """Check whether any PHP file or include among `files` may change the charset of a page that includes it."""
    return any(
        _MAY_SET_CHARSET.search(file.read_document().data)
        for file in files
        if (file_type := get_file_type_by_name(file.path)) and file_type.name in ("php", "include")
    )


def check_php_default_charset(
    analysis: Analysis, options: AnalysisOptions, *, may_include_header: bool
) -> tuple[Finding, ...]:
    """Check a PHP page whose only declaration is a meta tag. `may_include_header`: an included file may send one."""
    if analysis.file_type.name != "php" or analysis.has_header or analysis.transcoded.is_original:
        return ()
    data = analysis.transcoded.data
    meta_match = _META_CHARSET.search(data)
    if not meta_match or analysis.is_utf_8 or _MAY_SET_CHARSET.search(data):
        return ()
    has_setting = any(directive.kind == "php" for directive in options.charset_directives)
    if has_setting or (may_include_header and _INCLUDE_STATEMENT.search(data)):
        return ()
    span = analysis.to_original_span(*meta_match.span(1))
    finding = Finding(
        PHP_DEFAULT_CHARSET_RULE.code,
        PHP_DEFAULT_CHARSET_RULE.severity,
        f"PHP sends charset=UTF-8 by default, which overrides this meta tag. The page is {analysis.actual_encoding}.",
        "Send the header before any output. If php.ini already sets default_charset, pass --content-type.",
        span,
        *analysis.transcoded.get_line_and_column(span.start),
        build_file_snippets(analysis),
    )
    return (finding,)

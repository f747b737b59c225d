"""Build charset declarations to copy into the file, the server's configuration, or the application."""

import re
from collections.abc import Sequence

from ..analysis import Analysis
from ..file_types import parse_content_type
from ..file_types.registry import format_meta_tag, get_file_type_by_name, get_suffix
from ..sniffing import EncodingSource
from .rule import Snippet

# The types that browsers load, keyed by the end of the subtype. Programs that open other files never see a header.
_SUFFIXES_BY_SUBTYPE = {
    "xhtml+xml": ("xhtml",),
    "svg+xml": ("svg",),
    "rss+xml": ("rss", "xml"),
    "atom+xml": ("atom", "xml"),
    "xml": ("xml",),
    "css": ("css",),
    "script": ("js", "mjs"),
    "json": ("json",),
    "markdown": ("md",),
    "plain": ("txt",),
}
_TEMPLATE_BY_FRAMEWORK = {
    "PHP": 'header("Content-Type: {}");',
    "Express": 'res.type("{}").send(buffer);',
    "Django": 'return HttpResponse(body_bytes, content_type="{}")',
    "Flask": 'return Response(body_bytes, content_type="{}")',
    "Servlet": 'response.setContentType("{}"); response.getOutputStream().write(bytes);',
}
# Java's charsets under the standard's names lack the vendor extensions. Browsers know these labels too.
_JAVA_LABEL_BY_LABEL = {"shift_jis": "windows-31j", "euc-kr": "windows-949", "big5": "big5-hkscs"}
_JAVA_DESTINATIONS = ("Servlet", "jsp")
# A new location block would take the requests from the one that has their root, alias or proxy_pass.
_NGINX_SUFFIX_TEMPLATE = (
    'set $file_charset ""; if ($uri ~* \\.{pattern}$) {{ set $file_charset {label}; }} '
    "charset $file_charset; charset_types *;"
)
_DIRECTIVE_BY_FILE_TYPE = {
    "css": '@charset "{label}";',
    "php": 'header("Content-Type: text/html; charset={label}");',
    "jsp": '<%@ page contentType="text/html; charset={label}" pageEncoding="{label}" %>',
}


def build_replacement_snippets(
    analysis: Analysis, source: EncodingSource, label: str | None = None
) -> tuple[Snippet, ...]:
    """Return declarations of `label`, by default the recommended one, to replace the declaration at `source`."""
    if source in ("directive", "loader"):
        return build_file_snippets(analysis, label)
    if source == "xml":
        return (Snippet("XML", f'<?xml version="1.0" encoding="{(label or analysis.recommended_label).upper()}"?>'),)
    if source == "meta" and not _is_xml(analysis):  # Also in a template, where no new tag may be added.
        return (Snippet("HTML", format_meta_tag(analysis.file_type.syntax, label or analysis.recommended_label)),)
    file_snippets = () if source in ("header", "default") else build_file_snippets(analysis, label)
    return file_snippets or build_header_snippets(analysis, label)


def build_file_snippets(analysis: Analysis, label: str | None = None) -> tuple[Snippet, ...]:
    """Build the in-file declaration of `label`, or nothing if the file type has no syntax for one."""
    if _is_xml(analysis):
        return build_replacement_snippets(analysis, "xml", label)
    if directive := _DIRECTIVE_BY_FILE_TYPE.get(analysis.file_type.name):
        label = _adapt_label(label or analysis.recommended_label, analysis.file_type.name)
        return (Snippet(analysis.file_type.name.upper(), directive.format(label=label)),)
    return build_replacement_snippets(analysis, "meta", label) if analysis.is_page else ()


def _adapt_label(label: str, destination: str) -> str:
    return _JAVA_LABEL_BY_LABEL.get(label, label) if destination in _JAVA_DESTINATIONS else label


def _is_xml(analysis: Analysis) -> bool:
    """Check whether the document is XML, in which browsers ignore a meta tag."""
    return analysis.file_type.syntax == "xml" or get_media_type(analysis).endswith("+xml")


def get_media_type(analysis: Analysis) -> str:
    return parse_content_type(analysis.context.content_type).essence or analysis.file_type.media_type


def build_header_snippets(analysis: Analysis, label: str | None = None) -> tuple[Snippet, ...]:
    """Build the Content-Type header and server directives for `label`.

    Application code is included only if the response already has a charset.
    """
    label, context = label or analysis.recommended_label, analysis.context
    content_type = f"{get_media_type(analysis)}; charset={label}"
    server_snippets = _build_server_snippets(analysis, label)
    if not (server_snippets or analysis.has_header):
        return ()
    has_served_charset = context.transport_encoding or "charset" in (context.content_type or "").lower()
    # The media type is untrusted, and may contain characters that a language interpolates in a string literal.
    is_safe_literal = re.fullmatch(r"[\w.+/; =-]+", content_type)
    application_snippets = (
        Snippet(name, template.format(f"{get_media_type(analysis)}; charset={_adapt_label(label, name)}"))
        for name, template in _TEMPLATE_BY_FRAMEWORK.items()
        if has_served_charset and is_safe_literal
    )
    return Snippet("Header", f"Content-Type: {content_type}"), *server_snippets, *application_snippets


def format_snippet_caveat(snippets: Sequence[Snippet]) -> str:
    """Format the warnings for server directives among `snippets`, or an empty string."""
    labels, caveats = {snippet.label for snippet in snippets}, []
    if "Apache" in labels and not labels.isdisjoint(_TEMPLATE_BY_FRAMEWORK):
        caveats.append(
            "Usually an application sends the charset, as PHP does by default. Apache's and nginx's lines then do "
            "nothing: use the application's."
        )
    if any("$file_charset" in snippet.text for snippet in snippets):
        caveats.append('If nginx sets a charset already, move that one between the "" in its line.')
    return " ".join(caveats)


def _build_server_snippets(analysis: Analysis, label: str) -> tuple[Snippet, ...]:
    """Return Apache and nginx directives. Types other than HTML are matched by suffix, so pages keep their charset."""
    essence = get_media_type(analysis)
    if analysis.file_type.role in ("code", "other"):
        return ()
    if essence == "text/html":
        return Snippet("Apache", f"AddDefaultCharset {label}"), Snippet("nginx", f"charset {label};")
    suffixes = next((suffixes for subtype, suffixes in _SUFFIXES_BY_SUBTYPE.items() if essence.endswith(subtype)), None)
    if not suffixes:
        return ()
    if get_file_type_by_name(name := analysis.document.innermost_name) is analysis.file_type:
        suffixes = (get_suffix(name),)
    pattern = suffixes[0] if len(suffixes) == 1 else f"({'|'.join(suffixes)})"
    return (
        Snippet("Apache", f"AddCharset {label} .{' .'.join(suffixes)}"),
        Snippet("nginx", _NGINX_SUFFIX_TEMPLATE.format(pattern=pattern, label=label)),
    )

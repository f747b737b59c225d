"""The table of file types: for each, its suffixes, media type, role in a site and encoding directives."""

from typing import Literal, NamedTuple

from ..lazy import compile_lazily
from . import directives
from .directives import EncodingDirective

Syntax = Literal["html", "xhtml", "xml", "text"]
# page:   a browser opens it directly.
# part:   the server includes it in a page.
# linked: a browser decodes it with the encoding of the page that loads it.
# data:   text for people or for arbitrary programs.
# code:   the server executes it.
# other:  its readers are unknown.
FileRole = Literal["page", "part", "linked", "data", "code", "other"]


class FileType(NamedTuple):
    """A row of `FILE_TYPES`.

    `title` is the name to display. `suffixes` is space-separated. `is_page` marks a complete HTML document, the only
    type into which markup may be inserted. `needs_directive` marks a type whose default encoding is not UTF-8,
    and `needs_bom` one whose reader recognizes UTF-8 only by a BOM. `conversion_hazard` says why any edit breaks it.
    """

    name: str
    title: str
    role: FileRole
    syntax: Syntax
    media_type: str
    suffixes: str = ""
    directives: tuple[EncodingDirective, ...] = ()
    is_page: bool = False
    needs_directive: bool = False
    needs_bom: bool = False
    conversion_hazard: str = ""

    @property
    def is_program(self) -> bool:
        """Whether all of the content must be treated as code."""
        return self.role in ("linked", "code") and self.name != "sql"


_MARKUP_DIRECTIVES = directives.META_CHARSET, directives.XML_DECLARATION
_OUTPUT_DIRECTIVES = directives.RESPONSE_CHARSET, directives.CONTENT_TYPE, *_MARKUP_DIRECTIVES
_TEMPLATE_DIRECTIVES = directives.CONTENT_TYPE, *_MARKUP_DIRECTIVES
_TEMPLATE_SUFFIXES = (
    "tpl tmpl twig j2 jinja jinja2 njk liquid hbs handlebars mustache ejs erb ftl vm tt tt2 mako vue svelte"
)
_PROGRAM_SUFFIXES = (
    "cgi fcgi pl pm py pyw rb sh bash tcl lua awk java kt scala groovy cs vb go rs swift c h cc cpp cxx hh hpp hxx"
)

FILE_TYPES = {
    file_type.name: file_type
    for file_type in (
        FileType("html", "page", "page", "html", "text/html", "html htm shtml shtm stm", is_page=True),
        FileType("xhtml", "page", "page", "xhtml", "text/html", is_page=True),
        FileType("xhtml-as-xml", "XHTML page", "page", "xhtml", "application/xhtml+xml", "xhtml xht", is_page=True),
        FileType("fragment", "piece of HTML", "page", "html", "text/html", directives=_MARKUP_DIRECTIVES),
        FileType("include", "include", "part", "html", "text/html", "inc ssi", _MARKUP_DIRECTIVES),
        FileType("template", "template", "part", "html", "text/html", _TEMPLATE_SUFFIXES, _TEMPLATE_DIRECTIVES),
        FileType("xml", "XML file", "data", "xml", "application/xml", "xml rss rdf atom xsl xslt opml opf ncx kml gpx"),
        FileType("svg", "SVG image", "data", "xml", "image/svg+xml", "svg"),
        FileType(
            "css", "style sheet", "linked", "text", "text/css", "css scss sass less",
            (directives.CSS_CHARSET, directives.INEXACT_CSS_CHARSET),
        ),
        FileType("script", "script", "linked", "text", "text/javascript", "js mjs cjs jsx tsx"),
        FileType("json", "JSON file", "data", "text", "application/json", "json jsonl geojson webmanifest map"),
        FileType("csv", "table", "data", "text", "text/csv", "csv tsv"),
        FileType("subtitles", "subtitle file", "data", "text", "text/vtt", "srt vtt ass ssa sub smi sami lrc"),
        FileType("gettext", "message catalogue", "data", "text", "text/x-po", "po pot", (directives.GETTEXT_HEADER,)),
        FileType(
            "text", "text file", "data", "text", "text/plain", "txt text md markdown rst log",
            (directives.EDITOR_CODING_LINE,),
        ),
        FileType(
            "php", "PHP file", "code", "html", "text/html", "php php3 php4 php5 php7 phtml",
            (directives.PHP_DECLARE, directives.PHP_SETTING, *_OUTPUT_DIRECTIVES),
        ),
        FileType(
            "asp", "ASP file", "code", "html", "text/html", "asp asa",
            (directives.CODE_PAGE, directives.RESPONSE_CODE_PAGE, *_OUTPUT_DIRECTIVES),
        ),
        FileType(
            "aspnet", "ASP.NET file", "code", "html", "text/html", "aspx ascx asax ashx asmx master cshtml vbhtml",
            (directives.RESPONSE_CODE_PAGE, directives.RESPONSE_ENCODING, *_OUTPUT_DIRECTIVES), needs_bom=True,
        ),
        FileType(
            "jsp", "JSP file", "code", "html", "text/html", "jsp jspf jspx tag cfm cfc",
            (directives.PAGE_ENCODING, directives.JSP_CONTENT_TYPE, *_OUTPUT_DIRECTIVES), needs_directive=True,
        ),
        FileType(
            "program", "program", "code", "text", "text/x-source", _PROGRAM_SUFFIXES,
            (directives.CODING_LINE, directives.PERL_PRAGMA, *_OUTPUT_DIRECTIVES),
        ),
        FileType("powershell", "PowerShell script", "code", "text", "text/x-source", "ps1 psm1 psd1", needs_bom=True),
        FileType(
            "batch", "batch file", "code", "text", "text/x-source", "bat cmd", (directives.CONSOLE_CODE_PAGE,),
            needs_directive=True,
        ),
        FileType(
            "resource", "resource script", "code", "text", "text/x-source", "rc rc2", (directives.RESOURCE_CODE_PAGE,),
            needs_directive=True,
        ),
        FileType(
            "sql", "SQL dump", "code", "text", "text/x-sql", "sql",
            (directives.MYSQL_CLIENT_CHARSET, directives.POSTGRESQL_CLIENT_ENCODING),
        ),
        FileType(
            "windows-script", "Windows script", "other", "text", "text/plain", "vbs wsf hhc hhk hhp reg inf",
            conversion_hazard="Windows reads this type in the system code page or in UTF-16, and not in UTF-8.",
        ),
        FileType(
            "properties", "Java properties file", "other", "text", "text/plain", "properties",
            conversion_hazard="Java's Properties.load reads it as ISO-8859-1. Escape it with native2ascii instead.",
        ),
        FileType(
            "mail", "mail message", "other", "text", "text/plain", "mbox mbx eml",
            conversion_hazard="Each of its messages declares its own charset, and may state its length.",
        ),
        FileType(
            "patch", "patch", "other", "text", "text/plain", "diff patch",
            conversion_hazard="A patch applies only to the exact bytes that it quotes.",
        ),
        FileType(
            "signed", "signed document", "other", "text", "text/plain",
            conversion_hazard="An edit could invalidate its digital signature.",
        ),
        FileType("other", "file of unknown kind", "other", "text", "text/plain", "", (directives.EDITOR_CODING_LINE,)),
    )
}  # fmt: skip
_FILE_TYPE_BY_SUFFIX = {suffix: file_type for file_type in FILE_TYPES.values() for suffix in file_type.suffixes.split()}
_FILE_TYPE_BY_MEDIA_TYPE = {
    **{file_type.media_type: file_type for file_type in reversed(FILE_TYPES.values())},
    "text/plain": FILE_TYPES["text"],
    "text/tab-separated-values": FILE_TYPES["csv"],
}
_NAME_BY_MEDIA_TYPE_ENDINGS = {
    ("/xml", "+xml"): "xml",
    ("/json", "+json"): "json",
    ("javascript", "ecmascript"): "script",
}
# A site mirror has names such as "item.php?id=7", and a capture may have "page.html.gz". A rotated log is
# "access.log.1", and Apache negotiates between "index.html.ja" and "index.html.pt-br".
_SUFFIX = compile_lazily(
    r"\.([A-Za-z0-9]++)(?:(?<=\.log)\.[0-9]++|(?<=\.html)\.(?!js|md|pm|py|rb|sh|tt|vm)[a-z]{2}(?:-[A-Za-z]{2})?)?"
    r"(?:\.(?:gz|zst|br))?(?:\?[^/]*+)?\Z"
)


def get_suffix(name: str) -> str:
    """Get the lower-case suffix of `name` without its dot, ignoring a query and a compression suffix."""
    match = _SUFFIX.search(name[-300:]) if "." in name else None
    return match[1].lower() if match else ""


def get_file_type_by_name(name: str) -> FileType | None:
    return _FILE_TYPE_BY_SUFFIX.get(get_suffix(name))


def is_known_file_type(name: str, file_type: FileType) -> bool:
    """Check whether the readers of the file `name` are known. Text with an unknown suffix may be program data."""
    return file_type.role != "other" and (
        file_type.name not in ("text", "fragment") or get_file_type_by_name(name) is not None
    )


def has_unknown_suffix(name: str) -> bool:
    """Check whether `name` has a suffix that is not in `FILE_TYPES`, and so belongs to a program that is not known."""
    return bool(get_suffix(name)) and get_file_type_by_name(name) is None


def get_file_type_by_media_type(essence: str) -> FileType | None:
    if essence in _FILE_TYPE_BY_MEDIA_TYPE:
        return _FILE_TYPE_BY_MEDIA_TYPE[essence]
    name = next((name for endings, name in _NAME_BY_MEDIA_TYPE_ENDINGS.items() if essence.endswith(endings)), None)
    return FILE_TYPES[name or "text"] if name or essence.startswith("text/") else None


def format_meta_tag(syntax: Syntax, label: str = "utf-8") -> str:
    return f'<meta charset="{label}"{" /" if syntax == "xhtml" else ""}>'

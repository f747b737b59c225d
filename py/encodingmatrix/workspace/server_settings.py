"""Finds the lines of the server settings in and above a workspace that apply to each file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, get_args

from ..file_types.registry import get_file_type_by_name
from ..lazy import compile_lazily
from ..span import Span
from .charset_directives import CharsetDirective, DirectiveKind, build_unknown_directive
from .files import Workspace, WorkspaceFile
from .htaccess import HTACCESS_FILE_NAME, Scope, parse_htaccess

_PHP_SETTINGS_NAMES = (".user.ini", "php.ini")
# These apply to the directory that holds them, and are also looked for above the workspace.
_DIRECTORY_SETTINGS_NAMES = (HTACCESS_FILE_NAME, "web.config", "Web.config", "nginx.conf", *_PHP_SETTINGS_NAMES)
# These may apply to any directory.
_SITE_SETTINGS_PATH = compile_lazily(
    r"(?i)(?:\A|/)(?:[^/]*(?:nginx[^/]*|\.(?:conf|vhost|var)(?:\.\w++)?)|(?:nginx|sites-(?:available|enabled))/[^/]++|caddyfile"
    r"|_headers|netlify\.toml|(?:vercel|firebase|staticwebapp\.config)\.json|web\.xml|app\.yaml)\Z"
)
_SETTINGS_LINE = compile_lazily(rb"(?m)^[ \t]*+(?![#;])[^\r\n]++")
_XML_DECLARATION = compile_lazily(rb"<\?xml[^<>]*+>")
_TRANSCODING_SETTING = compile_lazily(rb"(?i)source_charset|charset_map|charset(?:sourceenc|default)|mbstring|iconv")
# Each <Files> pattern is tested against each file name. The directives of any further pattern are uncertain.
_MAX_PATTERNS_PER_DIRECTORY = 64
_PRECEDENCE_BY_KIND = {kind: index for index, kind in enumerate(get_args(DirectiveKind))}
# Apache sends no media type for an unknown suffix, so AddDefaultCharset does not apply.
_NO_MEDIA_TYPE = CharsetDirective("", Span(0, 0), 0, "type", media_type="application/octet-stream")


class _DirectorySettings(NamedTuple):
    """The directives of one directory, each with its index in ascending precedence."""

    directives_by_scope: dict[Scope, dict[object, tuple[int, CharsetDirective]]]
    patterns: dict[str, re.Pattern[str]]


class ServerSettingsIndex:
    """Parses and caches the server settings of a workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings_by_directory: dict[str, tuple[_DirectorySettings, ...]] = {}
        self._files_by_directory: defaultdict[str, dict[str, WorkspaceFile]] = defaultdict(dict)
        for path, file in workspace.files.items():
            directory, name = posixpath.split(path)
            if _is_site_settings_file(file):
                self._files_by_directory[""][path] = file
            elif name.lower() in _DIRECTORY_SETTINGS_NAMES and file.link_target is None:
                self._files_by_directory[directory][path] = file

    def find_directives(self, path: str) -> tuple[CharsetDirective, ...]:
        """Find the directives whose scope includes `path`, in descending precedence. Empty if none gives a charset."""
        directory, name = posixpath.split(path)
        if not (inherited_settings := self._get_inherited_settings(directory)):
            return ()
        suffixes = name.lower().split(".")[1:]
        ranked_directives: list[tuple[tuple[int, ...], CharsetDirective]] = []
        for depth, settings in enumerate(inherited_settings):
            patterns = [source for source, pattern in settings.patterns.items() if pattern.search(name)]
            file_scopes = [Scope(), Scope(name=name), *(Scope(pattern=source) for source in patterns)]
            for scope, (suffix_index, suffix) in product(file_scopes, enumerate([None, *suffixes])):
                entries = settings.directives_by_scope.get(scope._replace(suffix=suffix), {})
                # Apache merges all <Files> sections after all directories, and the last suffix of a name wins.
                ranked_directives += (
                    ((_PRECEDENCE_BY_KIND[directive.kind], suffix_index, scope != Scope(), depth, index), directive)
                    for index, directive in entries.values()
                )
        directives = [directive for _, directive in sorted(ranked_directives, key=lambda entry: entry[0], reverse=True)]
        if not any(directive.encoding or not directive.is_certain for directive in directives):
            return ()
        has_media_type = any(get_file_type_by_name(f".{suffix}") for suffix in suffixes)
        return tuple(directives) if has_media_type else (*directives, _NO_MEDIA_TYPE)

    def _get_inherited_settings(self, directory: str) -> tuple[_DirectorySettings, ...]:
        """Get the non-empty settings of `directory` and its ancestors, outermost first."""
        inherited: tuple[_DirectorySettings, ...] = ()
        unparsed_directories = []
        for ancestor in iter_ancestor_directories(self._workspace, directory):
            if ancestor in self._settings_by_directory:
                inherited = self._settings_by_directory[ancestor]
                break
            unparsed_directories.append(ancestor)
        for ancestor in reversed(unparsed_directories):
            settings = self._parse_directory(ancestor)
            inherited = (*inherited, settings) if settings.directives_by_scope else inherited
            self._settings_by_directory[ancestor] = inherited
        return inherited

    def _parse_directory(self, directory: str) -> _DirectorySettings:
        paths = (posixpath.join(directory, name) for name in _DIRECTORY_SETTINGS_NAMES)
        files = {file.path: file for file in filter(None, map(self._workspace.find_file, paths))}
        settings = _DirectorySettings({}, {})
        entries = (
            entry for file in (files | self._files_by_directory[directory]).values() for entry in _parse_file(file)
        )
        for index, (directive, scope) in enumerate(entries):
            if scope.pattern is not None and scope.pattern not in settings.patterns:
                if len(settings.patterns) < _MAX_PATTERNS_PER_DIRECTORY:
                    settings.patterns[scope.pattern] = re.compile(scope.pattern)
                else:
                    directive, scope = directive._replace(is_certain=False), scope._replace(pattern=None)
            # A certain directive replaces an earlier one of its kind. Of equivalent uncertain ones, one is enough.
            key = directive.kind if directive.is_certain else directive._replace(span=Span(0, 0), line_number=0)
            settings.directives_by_scope.setdefault(scope, {})[key] = index, directive
        return settings


def iter_ancestor_directories(workspace: Workspace, directory: str) -> Iterator[str]:
    """Generate `directory` and its ancestors, continuing above the root of a workspace on disk with ".." components."""
    while directory and not directory.endswith(".."):
        yield directory
        directory = posixpath.dirname(directory)
    yield directory
    while workspace.root and directory.count("..") < len(workspace.root.parents):
        directory = posixpath.join(directory, "..")
        yield directory


def _is_site_settings_file(file: WorkspaceFile) -> bool:
    if (file.skip_reason and not file.is_excluded) or not _SITE_SETTINGS_PATH.search(file.path[-300:]):
        return False
    file_type = get_file_type_by_name(file.path)
    return file_type is None or (file_type.name in ("json", "xml") and "nginx" not in file.path.lower())


def _parse_file(file: WorkspaceFile) -> Iterator[tuple[CharsetDirective, Scope]]:
    """Generate the directives of the settings `file`. Only an .htaccess file has certain ones."""
    document, name = file.read_document(), posixpath.basename(file.path).lower()
    if document.problem:
        yield CharsetDirective(file.path, Span(0, 0), 1, "other", is_certain=False, may_be_legacy=True), Scope()
    elif name == HTACCESS_FILE_NAME:
        yield from parse_htaccess(file.path, document.data)
    else:
        # Removing NULs makes UTF-16 readable.
        data = _XML_DECLARATION.sub(b"", document.data.replace(b"\0", b""))
        kind: DirectiveKind = "php" if name in _PHP_SETTINGS_NAMES else "other"
        line_number, previous_offset = 1, 0
        for line in _SETTINGS_LINE.finditer(data):
            line_number += data.count(b"\n", previous_offset, line.start())
            previous_offset, may_transcode = line.start(), bool(_TRANSCODING_SETTING.search(line[0]))
            span = Span(line.start(), line.start())
            if directive := build_unknown_directive(
                file.path, span, line_number, line[0], kind, may_transcode=may_transcode
            ):
                yield directive, Scope()

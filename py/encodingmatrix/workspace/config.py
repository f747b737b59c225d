"""The configuration of `check` and `fix`, and its discovery in encodingmatrix.toml and pyproject.toml."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..decoding.codec import require_codec
from ..guessing import validate_language
from ..limits import InputError
from ..sniffing import Context, validate_context
from ..sources import Document
from .analysis_options import AnalysisOptions
from .ignore_patterns import build_exclude_patterns, is_ignored
from .rule_selection import RuleSelection, format_unknown_name_error, parse_codes, parse_selected_codes

_CONFIG_FILE_NAME = "encodingmatrix.toml"
_PYPROJECT_FILE_NAME = "pyproject.toml"
_TYPE_BY_KEY = {
    "select": list,
    "ignore": list,
    "exclude": list,
    "include": list,
    "per-file-encodings": dict,
    "strict": bool,
    "code": bool,
    "require-utf8": bool,
    "respect-gitignore": bool,
    "content-type": str,
    "url": str,
    "locale": str,
    "policy": str,
    "language": str,
}
_CONTEXT_KEYS = ("content-type", "url", "locale", "policy")
_TYPE_DESCRIPTIONS = {list: "a list of strings", dict: "a table of strings", bool: "true or false", str: "a string"}


@dataclass(frozen=True, slots=True)
class Config:
    """The settings for the files of one directory.

    `context` overrides the header and URL of a capture or a server, and `default_context` applies where those are
    absent. `exclude` and `include` hold (base directory, .gitignore pattern) pairs, and `file_encodings` adds an
    encoding label to each. `rule_selection`, `strict`, `require_utf_8` and `check_code` affect only `check`:
    converting server code can break it, so `fix` does that only when its own option asks.
    """

    rule_selection: RuleSelection = field(default_factory=RuleSelection)
    context: Context = field(default_factory=Context)
    default_context: Context = field(default_factory=Context)
    exclude: tuple[tuple[str, str], ...] = ()
    strict: bool = False
    respect_gitignore: bool = False
    check_code: bool = False
    language: str | None = None
    include: tuple[tuple[str, str], ...] = ()
    file_encodings: tuple[tuple[str, str, str], ...] = ()
    require_utf_8: bool = False

    def __post_init__(self) -> None:
        # Validate once here, so that a bad value is one error instead of one per document.
        validate_context(self.context, strict=True)
        validate_context(self.default_context, strict=True)
        validate_language(self.language)

    def configure_options(self, options: AnalysisOptions, document: Document | None = None) -> AnalysisOptions:
        """Return `options` with the context and language hint for `document`, or for a plain file if it is None."""
        explicit, default = self.context, self.default_context
        is_captured = bool(document and (document.url or document.content_type))
        has_header = is_captured or explicit.content_type is not None or explicit.transport_encoding is not None
        context = Context(
            explicit.content_type if has_header else default.content_type,
            explicit.transport_encoding,
            explicit.url if explicit.url is not None or (document and document.url) else default.url,
            default.locale,
            default.policy,
        )
        return replace(
            options,
            context=context,
            hints=options.hints._replace(language=self.language),
            is_default_header=not has_header and default.content_type is not None,
        )

    def find_file_encoding(self, path: str) -> str | None:
        """Find the label of the last `per-file-encodings` pattern that matches the file `path`."""
        for base_directory, pattern, label in reversed(self.file_encodings):
            pattern_sets = build_exclude_patterns(((base_directory, pattern),), None)
            if is_ignored(pattern_sets, os.path.abspath(path), is_directory=False):  # noqa: PTH100
                return label
        return None

    def merge_settings(self, settings: Mapping[str, Any], base_directory: str = "") -> "Config":
        """Return a copy with `settings` applied. `ignore` and the patterns are additive, and other keys replace.

        Patterns are relative to `base_directory`, which is empty for command-line options.
        """
        for key, value in settings.items():
            _validate_setting_type(key, value)
        file_encodings = [
            (base_directory, pattern, label) for pattern, label in settings.get("per-file-encodings", {}).items()
        ]
        for _, pattern, label in file_encodings:
            require_codec(label, b"")
            build_exclude_patterns(((base_directory, pattern),), None)
        selection = self.rule_selection
        if "select" in settings:
            selected_codes = parse_selected_codes(settings["select"])
            selection = replace(selection, select=selected_codes, ignore=selection.ignore - (selected_codes or set()))
        context_fields = {key.replace("-", "_"): value for key, value in settings.items() if key in _CONTEXT_KEYS}
        return replace(
            self,
            rule_selection=replace(selection, ignore=selection.ignore | parse_codes(settings.get("ignore", ()))),
            default_context=replace(self.default_context, **context_fields),
            exclude=(*self.exclude, *((base_directory, pattern) for pattern in settings.get("exclude", ()))),
            include=(*self.include, *((base_directory, pattern) for pattern in settings.get("include", ()))),
            file_encodings=(*self.file_encodings, *file_encodings),
            strict=settings.get("strict", self.strict),
            respect_gitignore=settings.get("respect-gitignore", self.respect_gitignore),
            check_code=settings.get("code", self.check_code),
            require_utf_8=settings.get("require-utf8", self.require_utf_8),
            language=settings.get("language", self.language),
        )


# Maps the absolute path of a directory to the configuration of its files.
ConfigResolver = Callable[[str], Config]


def _validate_setting_type(key: str, value: object) -> None:
    if key not in _TYPE_BY_KEY:
        raise InputError(format_unknown_name_error(key, _TYPE_BY_KEY, "setting"))
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    has_non_string_item = not all(isinstance(item, str) for item in items)
    if has_non_string_item or not isinstance(value, _TYPE_BY_KEY[key]):
        raise InputError(f"“{key}” must be {_TYPE_DESCRIPTIONS[_TYPE_BY_KEY[key]]}, not {value!r:.100}.")


class ConfigLoader:
    """Finds the nearest configuration file at or above a directory, or else at or above the working directory.

    The file's settings are applied to `base_config`, and `overrides` are applied last. If `config_path` is given,
    that file applies to every directory.
    """

    def __init__(self, base_config: Config, overrides: Mapping[str, Any], config_path: str | None = None) -> None:
        self._base_config = base_config
        self._overrides = overrides
        self._config_by_directory: dict[str, Config | None] = {}
        # This validates `overrides` first, so that an error in them is not attributed to a file.
        config_without_file = base_config.merge_settings(overrides)
        self._fixed_config = (self._load_file(Path(config_path)) or config_without_file) if config_path else None
        self._default_config = self._fixed_config or self._find_nearest(str(Path.cwd())) or config_without_file

    def resolve_config(self, directory: str) -> Config:
        """Determine the configuration for the absolute path `directory`."""
        return self._fixed_config or self._find_nearest(directory) or self._default_config

    def _find_nearest(self, directory: str) -> Config | None:
        config, uncached_directories = None, []
        while directory not in self._config_by_directory:
            uncached_directories.append(directory)
            path = Path(directory)
            files = filter(os.path.isfile, (path / _CONFIG_FILE_NAME, path / _PYPROJECT_FILE_NAME))
            if (config := next(filter(None, map(self._load_file, files)), None)) or path.parent == path:
                break
            directory = str(path.parent)
        else:
            config = self._config_by_directory[directory]
        self._config_by_directory |= dict.fromkeys(uncached_directories, config)
        return config

    def _load_file(self, path: Path) -> Config | None:
        """Load the configuration in `path`, or return None for a pyproject.toml without [tool.encodingmatrix]."""
        data, is_pyproject = path.read_bytes(), path.name == _PYPROJECT_FILE_NAME
        if is_pyproject and b"encodingmatrix" not in data:
            return None
        import tomllib

        try:
            root_table = tomllib.loads(data.decode("utf-8-sig"))
            # encodingmatrix.toml may have the table header too, because users copy it from pyproject.toml.
            tool_table = root_table.get("tool")
            settings = tool_table.get("encodingmatrix") if isinstance(tool_table, dict) else None
            if settings is None and is_pyproject:
                return None
            if not isinstance(settings := root_table if settings is None else settings, dict):
                raise InputError(f"[tool.encodingmatrix] must be a table, not {settings!r:.100}.")
            config = self._base_config.merge_settings(settings, str(path.absolute().parent))
            return config.merge_settings(self._overrides)
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: TOML must be UTF-8, but the byte at offset {error.start} is invalid.") from None
        except RecursionError:
            raise InputError(f"{path}: Its arrays or tables are nested too deeply.") from None
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None

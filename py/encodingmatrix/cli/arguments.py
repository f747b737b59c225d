"""The argument parser, and the options that several commands share."""

import argparse
import sys
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from ..sniffing import POLICIES, Context
from .terminal import print_error

if TYPE_CHECKING:
    from ..workspace.config import ConfigResolver

_HELP_WIDTH_COLUMNS = 100
_DEFAULT_TIMEOUT_SECONDS = 30
_MAX_TIMEOUT_SECONDS = 86400


class CommandParser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str) -> None:
        # Without a width, argparse imports shutil, and with it three compression modules, to get the terminal size.
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=_HELP_WIDTH_COLUMNS)
        super().__init__(prog, description=description, epilog=epilog, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        # `message` can quote a file name, so it must be escaped.
        self.print_usage(sys.stderr)
        print_error(message)
        sys.exit(2)


def parse_arguments(parser: CommandParser, arguments: list[str]) -> argparse.Namespace:
    # Before Python 3.12, parse_intermixed_args drops "--".
    options = parser.parse_args(arguments) if "--" in arguments else parser.parse_intermixed_args(arguments)
    if sys.platform == "win32" and getattr(options, "paths", None):
        options.paths = expand_wildcards(options.paths)
    return options


def expand_wildcards(paths: list[str]) -> list[str]:
    """Expand `*`, `?` and `**` in `paths`, which a Windows shell leaves to the program. Keep a path without matches."""
    import glob

    def expand_path(path: str) -> list[str]:
        # "[" is literal on Windows, and the "?" of a \\?\ prefix is not a wildcard.
        if "://" in path or not any(character in path.removeprefix("\\\\?\\") for character in "*?"):
            return [path]
        return sorted(glob.glob(path.replace("[", "[[]"), recursive=True)) or [path]  # noqa: PTH207

    return [match for path in paths for match in expand_path(path)]


def add_language_option(parser: CommandParser) -> None:
    parser.add_argument("--language", metavar="TAG", help="the text's language, such as ja, as a hint for detection")


def add_encoding_options(parser: CommandParser) -> None:
    parser.add_argument("--encoding", metavar="LABEL", help="the actual encoding, instead of the detected one")
    add_language_option(parser)


def add_timeout_option(parser: CommandParser, purpose: str = "for a URL") -> None:
    parser.add_argument(
        "--timeout",
        type=parse_timeout,
        default=_DEFAULT_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help=f"{purpose} (default: {_DEFAULT_TIMEOUT_SECONDS})",
    )


def add_context_options(parser: CommandParser, *, include_browser_options: bool = True) -> None:
    group = parser.add_argument_group("how the page is served")
    group.add_argument("--content-type", metavar="HEADER", help="such as 'text/html; charset=utf-8'")
    group.add_argument("--url", help="a URL, a host or a top-level domain")
    if include_browser_options:
        group.add_argument("--locale", help="the browser's language, such as ja or zh-TW")
        group.add_argument("--policy", choices=list(POLICIES), default="browser", help="default: browser")


def add_config_options(parser: CommandParser) -> None:
    """Add the options that choose the configuration file and the files to process, for `build_config_resolver`."""
    group = parser.add_argument_group("file selection and configuration")
    group.add_argument("--exclude", action="append", metavar="PATTERNS", help="paths to skip, in .gitignore syntax")
    group.add_argument(
        "--respect-gitignore",
        action=argparse.BooleanOptionalAction,
        help="in directories, skip the files that git ignores (default: yes)",
    )
    source = group.add_mutually_exclusive_group()
    source.add_argument("--config", metavar="FILE", help="the configuration file (default: the nearest to each file)")
    source.add_argument("--isolated", action="store_true", help="read no configuration file")


def build_config_resolver(
    options: argparse.Namespace, command_settings: dict[str, Any] | None = None, *, include_notes: bool = True
) -> "ConfigResolver":
    """Build the resolver that applies `options` and `command_settings` over the configuration files.

    A setting whose value is None was not given on the command line.
    """
    # The commands for one document do not import the workspace package.
    from ..workspace.config import Config, ConfigLoader
    from ..workspace.rule_selection import RuleSelection

    settings = {
        "exclude": split_patterns(options.exclude),
        "respect-gitignore": options.respect_gitignore,
        "language": options.language,
        "content-type": options.content_type,
        **(command_settings or {}),
    }
    overrides = {key: value for key, value in settings.items() if value is not None}
    base_config = Config(
        RuleSelection(include_notes=include_notes),
        context=Context(options.content_type, url=options.url),
        respect_gitignore=True,
    )
    if options.isolated:
        config = base_config.merge_settings(overrides)
        return lambda _: config
    return ConfigLoader(base_config, overrides, options.config).resolve_config


def split_patterns(values: list[str] | None) -> list[str] | None:
    """Split the `values` of a repeatable option at commas. None means that the option was not given."""
    return values and [pattern for value in values for pattern in value.split(",")]


def parse_timeout(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) <= _MAX_TIMEOUT_SECONDS):
        raise argparse.ArgumentTypeError(f"expected seconds above 0 and up to {_MAX_TIMEOUT_SECONDS}, got {text!r}")
    return float(text)


def parse_positive_integer(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a positive integer, got {text!r}")
    return int(text)

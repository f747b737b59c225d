"""`encodingmatrix rule`."""

import sys
from argparse import Namespace

from ..rules import Rule
from ..workspace.rule_selection import RULE_BY_CODE, UNREADABLE_RULE, parse_codes
from .arguments import CommandParser
from .terminal import Terminal

_DESCRIPTION_BY_SEVERITY = {"error": "an error at worst", "warning": "a warning at worst", "note": "a note"}


def build_parser() -> CommandParser:
    parser = CommandParser(
        prog="encodingmatrix rule",
        description="Explain findings. With no code, list them all.",
        epilog="exit status: 0; 2 for an unknown code",
    )
    parser.add_argument("codes", nargs="*", metavar="CODE", help="as 'encodingmatrix check' prints it")
    return parser


def run_command(options: Namespace) -> int:
    terminal = Terminal(sys.stdout)
    if not options.codes:
        rows = [[rule.code, rule.severity, rule.title] for rule in RULE_BY_CODE.values()]
        terminal.print_table(rows, left_column_count=3)
    for index, code in enumerate(sorted(parse_codes(options.codes))):
        if index:
            terminal.print_line()
        _print_rule(terminal, RULE_BY_CODE[code])
    return 0


def _print_rule(terminal: Terminal, rule: Rule) -> None:
    severity = _DESCRIPTION_BY_SEVERITY[rule.severity]
    terminal.print_line((rule.code, rule.severity), ": ", (rule.title, "bold"), f" ({severity})")
    terminal.print_line(("Cause:    ", "dim"), rule.cause)
    terminal.print_line(("Fix:      ", "dim"), rule.fix_help)
    if rule.is_fixable or rule.requires_suspected:
        command = "encodingmatrix fix --suspected" if rule.requires_suspected else "encodingmatrix fix"
        terminal.print_line(("Autofix:  ", "dim"), f"'{command}' repairs it.")
    comment_hint = "" if rule is UNREADABLE_RULE else f", or in a page <!-- encodingmatrix: ignore {rule.code} -->"
    terminal.print_line(("Suppress: ", "dim"), f"--ignore {rule.code}{comment_hint}")

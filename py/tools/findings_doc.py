"""Generate the tables of docs/findings.md from the rules: python -m tools.findings_doc"""

import re
from pathlib import Path

from encodingmatrix.rules import RULES_BY_CATEGORY, Rule
from encodingmatrix.workspace.rule_selection import CHECK_ONLY_RULES

OUTPUT_PATH = Path(__file__).resolve().parents[2] / "docs" / "findings.md"
_TABLE_HEADER = "| code | severity | title | cause | fix |\n| --- | --- | --- | --- | --- |\n"


def render_findings_doc() -> str:
    """Return docs/findings.md with the first table under each category's heading regenerated."""
    text = OUTPUT_PATH.read_text(encoding="utf-8")
    for title, rules in {**RULES_BY_CATEGORY, "Only in check": CHECK_ONLY_RULES}.items():
        table = re.search(rf"(?m)^## {re.escape(title)}\n(?:(?!\| code ).*\n)*((?:\|.*\n)+)", text)
        if not table:
            raise ValueError(f"{OUTPUT_PATH.name} needs a table under the heading {title!r}.")
        text = text[: table.start(1)] + _TABLE_HEADER + "".join(map(_format_row, rules)) + text[table.end(1) :]
    return text


def _format_row(rule: Rule) -> str:
    return f"| `{rule.code}` | {rule.severity} | {rule.title} | {rule.cause} | {rule.fix_help} |\n"


if __name__ == "__main__":
    OUTPUT_PATH.write_text(render_findings_doc(), encoding="utf-8")

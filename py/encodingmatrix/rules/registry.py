"""The registry of rules. Findings of equal severity are reported in this order."""

from . import capture, conversion, declarations, decodability, encoding, mojibake, scrapers, structure, text
from .rule import Rule

RULES_BY_CATEGORY = {
    title: tuple(member for member in vars(module).values() if isinstance(member, Rule))
    for title, module in {
        "The encoding in use": encoding,
        "Declarations": declarations,
        "The bytes": decodability,
        "The text": text,
        "Garbled and lost text": mojibake,
        "Filters and browsers": structure,
        "Captures": capture,
        "Scrapers": scrapers,
        "Conversion": conversion,
    }.items()
}
RULES = {rule.code: rule for family in RULES_BY_CATEGORY.values() for rule in family}

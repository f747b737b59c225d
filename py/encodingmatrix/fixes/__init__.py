"""Repair: the edits that turn a document into the same document in UTF-8."""

from .pipeline import build_repair, repair
from .results import Change, Doubt, Repair

__all__ = ["Change", "Doubt", "Repair", "build_repair", "repair"]

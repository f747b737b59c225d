"""Migrating many files to UTF-8: plan, verify, write. Both `fix` and the web app's zip download use this package."""

from .migration import Migration
from .outcomes import Outcome, Summary
from .request import migrate

__all__ = ["Migration", "Outcome", "Summary", "migrate"]

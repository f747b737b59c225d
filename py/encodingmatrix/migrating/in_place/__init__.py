"""Replacing files on disk: the transaction, its journal, recovery and undo. The web app does not ship this package."""

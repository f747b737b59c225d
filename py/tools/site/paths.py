"""Paths that the site builder uses."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WEB = ROOT / "web"
NODE_MODULES = WEB / "node_modules"
CACHE = ROOT / ".cache" / "site"

"""Encoding sniffing: which encoding a browser chooses for a page, and why."""

from .choices import BrowserChoice, browsers, compute_browser_choices
from .context import Context, ContextKeywords
from .detectors import Detectors, load_installed_detectors
from .page_decoding import decode
from .policies import POLICIES, compute_fallback_steps, compute_verdict, find_winning_step, sniff, validate_context
from .prescan import PRESCAN_BYTES, prescan_for_meta_charset
from .raw_bytes import RawBytes
from .verdict import DECLARED_SOURCES, DeclarationProblem, EncodingSource, Step, StepOutcome, Verdict

__all__ = [
    "DECLARED_SOURCES",
    "POLICIES",
    "PRESCAN_BYTES",
    "BrowserChoice",
    "Context",
    "ContextKeywords",
    "DeclarationProblem",
    "Detectors",
    "EncodingSource",
    "RawBytes",
    "Step",
    "StepOutcome",
    "Verdict",
    "browsers",
    "compute_browser_choices",
    "compute_fallback_steps",
    "compute_verdict",
    "decode",
    "find_winning_step",
    "load_installed_detectors",
    "prescan_for_meta_charset",
    "sniff",
    "validate_context",
]

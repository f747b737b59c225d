"""Checking many files and archives, in one process, a process pool or a cluster."""

from .results import FallbackEvaluation, Result
from .scanner import scan
from .summary import FallbackScore, Summary

__all__ = ["FallbackEvaluation", "FallbackScore", "Result", "Summary", "scan"]

"""What `check` and `fix` share: the directory walker, the configuration, the executor and the dependency graph."""

from .analysis_options import AnalysisOptions, FileOverride
from .dependency_graph import DependencyGraph, resolve_analysis_options
from .files import Workspace, WorkspaceFile
from .zip_files import load_zip

__all__ = [
    "AnalysisOptions",
    "DependencyGraph",
    "FileOverride",
    "Workspace",
    "WorkspaceFile",
    "load_zip",
    "resolve_analysis_options",
]

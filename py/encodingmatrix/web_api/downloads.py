"""The file name and the note of a document's download."""

import posixpath

from ..analysis import Analysis
from ..workspace.output_paths import derive_output_path, sanitize_path
from .host import DownloadInfo


def describe_download(
    analysis: Analysis, excerpt_of: int | None, label: str, *, suffix: str = "", note: str = ""
) -> DownloadInfo:
    """Build the file name STEM.`label``suffix` and a note. `suffix` defaults to that of the document.

    `excerpt_of` is the original's size in bytes, if the document is an excerpt.
    """
    file_type = analysis.file_type
    path = sanitize_path(derive_output_path(analysis.document, file_type), portable=True)
    stem, original_suffix = posixpath.splitext(posixpath.basename(path))
    if excerpt_of is not None:
        label = f"excerpt.{label}"
        note = f"It covers only an excerpt of the original’s {excerpt_of:,} bytes, so it cannot replace that. {note}"
    name = f"{stem}.{label}{suffix or original_suffix or ('.html' if file_type.is_page else '.txt')}"
    return {"name": name, "note": f"Saved as {name}. {note}".strip()}

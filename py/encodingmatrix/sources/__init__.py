"""Extract documents from containers, captures and archives."""

from .document import Container, Document
from .unwrap import MultipleDocumentsError, documents, read_documents, select_single_document, unwrap_single_document

__all__ = [
    "Container",
    "Document",
    "MultipleDocumentsError",
    "documents",
    "read_documents",
    "select_single_document",
    "unwrap_single_document",
]

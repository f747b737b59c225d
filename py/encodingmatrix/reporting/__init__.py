"""The report on a document, the browsers' results beside it, and minimized excerpts."""

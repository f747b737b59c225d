"""A file's type, its encoding directives, its dependencies, and the syntax context of an offset."""

from .media_types import MediaType, parse_content_type

__all__ = ["MediaType", "parse_content_type"]

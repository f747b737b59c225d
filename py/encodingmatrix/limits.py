"""Input limits and validation, and thresholds that several packages share."""

MAX_DOCUMENT_BYTES = 64 * 1024 * 1024
# For `gc.set_threshold` in our own processes. One report allocates fewer objects, so it rarely triggers a collection.
GC_GENERATION_0_THRESHOLD = 50_000
OUT_OF_MEMORY_MESSAGE = "There is not enough memory to check it."


class InputError(ValueError):
    """Raised for rejected input. The message names the cause."""


def describe_error(error: Exception) -> str:
    """Build a message for `error`, which made one file of a batch fail."""
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY_MESSAGE
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return str(error) if isinstance(error, InputError) else f"It could not be checked: {error!r:.300}"


def check_document_size(size: int) -> None:
    """Raise InputError if `size`, in bytes, exceeds `MAX_DOCUMENT_BYTES`."""
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(f"The document is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB.")


def require_document_bytes(data: bytes | bytearray | memoryview) -> bytes:
    """Return `data` as bytes, or raise InputError for a wrong type or size. Public entry points call this."""
    if not isinstance(data, bytes):
        if not isinstance(data, bytearray | memoryview):
            raise InputError(f"Expected bytes for data, got {type(data).__name__}. Open the file in binary mode.")
        data = bytes(data)
    check_document_size(len(data))
    return data

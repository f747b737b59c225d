"""Drop-in replacements for chardet's `detect`, `detect_all` and `UniversalDetector`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from ..decoding.codec import Codec
from ..lazy import IMPORT_LOCK
from ..limits import MAX_DOCUMENT_BYTES, InputError, require_document_bytes
from .chardet_compat import Detection, rank_detections
from .chardet_options import ChardetKeywords, DetectionOptions, parse_options

if TYPE_CHECKING:
    from ..detection.stream_sampling import StreamSampler

BytesLike = bytes | bytearray | memoryview

# chardet's MINIMUM_THRESHOLD.
_MIN_LISTED_CONFIDENCE = 0.2
_DETECT_PARAMETERS = ("should_rename_legacy", "encoding_era", "chunk_size", "max_bytes")
_DETECTOR_PARAMETERS = ("lang_filter", "should_rename_legacy", "encoding_era", "max_bytes")


def detect(
    data: BytesLike | None = None,
    *chardet_arguments: int,
    language: str | None = None,
    among: Iterable[str] | None = None,
    byte_str: BytesLike | None = None,
    **chardet_keywords: Unpack[ChardetKeywords],
) -> Detection:
    """Detect the Python codec that best decodes `data`, with the confidence and the language.

    The "encoding" is None for binary data. `language` is a hint, and `among` restricts the candidates to those labels.
    The other parameters are chardet's, whose name for `data` is `byte_str`.
    """
    data = _require_bytes(byte_str if data is None else data)
    if not (chardet_arguments or chardet_keywords):
        return rank_detections(require_document_bytes(data), language=language, among=among)[0]
    options = parse_options(_DETECT_PARAMETERS, chardet_arguments, language=language, among=among, **chardet_keywords)
    return options.rank_detections(require_document_bytes(data[: options.max_bytes]))[0]


def detect_all(
    data: BytesLike | None = None,
    ignore_threshold: bool = False,
    *chardet_arguments: int,
    language: str | None = None,
    among: Iterable[str] | None = None,
    byte_str: BytesLike | None = None,
    **chardet_keywords: Unpack[ChardetKeywords],
) -> list[Detection]:
    """Detect all plausible codecs for `data`, which may have any size. The first item is the result of `detect`.

    As in chardet, candidates at a confidence of 0.2 or less are omitted, unless all are or `ignore_threshold` is set.
    """
    options = parse_options(_DETECT_PARAMETERS, chardet_arguments, language=language, among=among, **chardet_keywords)
    data = _require_bytes(byte_str if data is None else data)
    if min(len(data), options.max_bytes or len(data)) > MAX_DOCUMENT_BYTES:
        sampler = create_sampler(options)
        sampler.feed(memoryview(data)[: options.max_bytes])
        data = sampler.finish_sample()
    detections = options.rank_detections(bytes(data[: options.max_bytes]))
    listed = [detection for detection in detections if detection["confidence"] > _MIN_LISTED_CONFIDENCE]
    return detections if ignore_threshold or not listed else listed


class UniversalDetector:
    """Detects the encoding of a stream of any length in bounded memory. The parameters are those of `detect`."""

    def __init__(
        self,
        *chardet_arguments: int,
        language: str | None = None,
        among: Iterable[str] | None = None,
        lang_filter: int | None = None,
        **chardet_keywords: Unpack[ChardetKeywords],
    ) -> None:
        self._options = parse_options(
            _DETECTOR_PARAMETERS, chardet_arguments, language=language, among=among, **chardet_keywords
        )
        self.reset()

    def reset(self) -> None:
        """Reset the detector for another stream."""
        self._sampler = create_sampler(self._options)
        self._remaining_bytes = self._options.max_bytes
        self._final_result: Detection | None = None

    def feed(self, byte_str: BytesLike) -> None:
        """Feed the next chunk, which may end inside a character. Chunks after `done` can still refine the result."""
        if self._final_result is not None:
            raise InputError("feed() was called after close(). Call reset() first.")
        chunk = byte_str if type(byte_str) is bytes else _require_bytes(byte_str)
        if self._remaining_bytes is not None:
            chunk = chunk[: self._remaining_bytes]
            self._remaining_bytes -= len(chunk)
        self._sampler.feed(chunk)

    def close(self) -> Detection:
        """Close the stream, and return `result`."""
        if self._final_result is None:
            self._final_result = self._options.rank_detections(self._sampler.finish_sample())[0]
        return self.result

    @property
    def done(self) -> bool:
        """Whether the caller may stop feeding. ASCII alone never suffices, because other bytes may follow."""
        return self._final_result is not None or self._remaining_bytes == 0 or self._sampler.is_full

    @property
    def result(self) -> Detection:
        """The result of `detect` for the stream. Until `done`, its "encoding" is None."""
        if self._final_result is not None:
            return self._final_result.copy()
        if self.done:
            return self._options.rank_detections(self._sampler.build_sample())[0]
        return {"encoding": None, "confidence": 0.0, "language": None}


def create_sampler(options: DetectionOptions) -> "StreamSampler":
    """Create a sampler whose provisional codec is the Python codec that `detect` returns."""
    with IMPORT_LOCK:
        from ..detection.stream_sampling import StreamSampler

    def detect_codec(sample: bytes) -> Codec | None:
        codec_name = options.rank_detections(sample)[0]["encoding"]
        return Codec(codec_name, codec_name) if codec_name else None

    return StreamSampler(detect_codec)


def _require_bytes(data: object) -> BytesLike:
    if not isinstance(data, BytesLike):
        raise InputError(f"Expected bytes for data, got {type(data).__name__}. Open the file in binary mode.")
    return data.cast("B") if isinstance(data, memoryview) and data.c_contiguous else data

"""Check which of CPython's codecs decode a document without errors."""

import codecs

_CHUNK_BYTES = 1 << 20


class StrictDecodingCache:
    """Runs each codec at most once on `data`."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._result_by_name: dict[str, bool] = {}

    def is_decodable(self, codec_name: str) -> bool:
        if codec_name not in self._result_by_name:
            self._result_by_name[codec_name] = is_decodable(self.data, codec_name)
        return self._result_by_name[codec_name]


def is_decodable(data: bytes, codec_name: str) -> bool:
    """Check whether the CPython codec `codec_name` decodes `data` strictly, in bounded memory."""
    try:
        if len(data) <= _CHUNK_BYTES:
            data.decode(codec_name)
        else:
            chunks = (data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES))
            for _ in codecs.iterdecode(chunks, codec_name):
                pass
    except UnicodeError:
        return False
    return True

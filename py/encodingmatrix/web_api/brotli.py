"""An adapter from brotli-dec-wasm to the API of PyPI's `brotli`, which has no Pyodide wheel.

The site build installs this file as the top-level module `brotli`.
"""

from brotli_dec_wasm import BrotliDecStream  # type: ignore[import-not-found]
from pyodide.ffi import JsException, to_js

# Values of brotli-dec-wasm's BrotliStreamResultCode.
_RESULT_SUCCESS = 1
_NEEDS_MORE_INPUT = 2


class error(Exception):  # noqa: N801, N818
    pass


class Decompressor:
    def __init__(self) -> None:
        self._stream = BrotliDecStream.new()
        self._result_code = _NEEDS_MORE_INPUT
        self._unconsumed_input = b""

    def __del__(self) -> None:
        """Free the stream now: JavaScript finalizers run only between requests, and one may create thousands."""
        self._stream.free()

    def can_accept_more_data(self) -> bool:
        return not self._unconsumed_input

    def is_finished(self) -> bool:
        return self._result_code == _RESULT_SUCCESS

    def process(self, data: bytes, output_buffer_limit: int) -> bytes:
        data = self._unconsumed_input + data
        try:
            result = self._stream.dec(to_js(data), output_buffer_limit)
        except JsException:
            raise error from None
        output: bytes = result.buf.to_bytes()
        self._result_code, self._unconsumed_input = result.code, data[result.input_offset :]
        result.free()
        if self._unconsumed_input and self.is_finished():
            raise error
        return output

"""An adapter from lol-html's Wasm build to the API of its native Python binding."""

from collections.abc import Callable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any

from pyodide.ffi import create_proxy, to_js

from ..differential.lol_html import RewriterFactory

# Wasm memory never shrinks, so documents are written in chunks.
_CHUNK_BYTES = 1 << 16


@contextmanager
def create_wasm_rewriter_factory(rewriter_class: Any) -> Iterator[RewriterFactory]:
    """Generate a factory of `rewriter_class` instances.

    Neither runtime can garbage-collect the other's objects, so all proxies and rewriters are freed on exit.
    """
    with ExitStack() as cleanup:

        def create_scoped_proxy(function: Callable[..., object]) -> Any:
            proxy = create_proxy(function)
            cleanup.callback(proxy.destroy)
            return proxy

        def create_rewriter(sink: Callable[[Sized], None]) -> SimpleNamespace:
            rewriter = rewriter_class.new(create_scoped_proxy(sink))
            cleanup.callback(rewriter.free)

            def add_handlers(selector: str, handlers: Any) -> None:
                rewriter.on(selector, to_js({"element": create_scoped_proxy(handlers.element)}))

            def write_data(data: bytes) -> None:
                for start in range(0, len(data), _CHUNK_BYTES):
                    rewriter.write(to_js(data[start : start + _CHUNK_BYTES]))

            return SimpleNamespace(on=add_handlers, write=write_data, end=rewriter.end)

        yield create_rewriter

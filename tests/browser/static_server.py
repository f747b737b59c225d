"""A loopback HTTP server for a directory, which records requests and can simulate failures."""

import contextlib
import threading
from dataclasses import dataclass, field

from tools.site.server import SiteHandler, create_site_server

SUB_PATH = "encodingmatrix"


@dataclass
class StaticServer:
    origin: str = ""
    requested_paths: list = field(default_factory=list)
    connection_count: int = 0
    not_found_suffix: str = ""
    """If set, a path with this suffix gets a 404 response."""
    is_down: bool = False
    """If set, connections are closed without a response."""

    @property
    def url(self):
        return f"{self.origin}/{SUB_PATH}/"


@contextlib.contextmanager
def serve_directory(directory):
    static_server = StaticServer()

    class Handler(SiteHandler):
        def setup(self):
            static_server.connection_count += 1
            super().setup()

        def handle(self):
            with contextlib.suppress(ConnectionError):
                super().handle()

        def do_GET(self):  # noqa: N802
            static_server.requested_paths.append(self.path)
            if static_server.is_down:
                self.close_connection = True
            elif static_server.not_found_suffix and self.path.endswith(static_server.not_found_suffix):
                self.send_error(404)
            else:
                super().do_GET()

    with create_site_server(directory, 0, Handler) as http_server:
        static_server.origin = f"http://127.0.0.1:{http_server.server_port}"
        threading.Thread(target=http_server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield static_server
        finally:
            http_server.shutdown()

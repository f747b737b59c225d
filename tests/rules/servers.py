"""Run real nginx, Apache and PHP servers, each on a free loopback port."""

import contextlib
import getpass
import socket
import subprocess
import time
from pathlib import Path

from tests.programs import require_program

MEDIA_TYPE_BY_SUFFIX = {
    "html": "text/html",
    "txt": "text/plain",
    "css": "text/css",
    "js": "text/javascript",
    "json": "application/json",
    "svg": "image/svg+xml",
    "xml": "application/xml",
    "rss": "application/rss+xml",
    "xhtml": "application/xhtml+xml",
}


def find_free_port():
    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        return probe_socket.getsockname()[1]


@contextlib.contextmanager
def _run_server(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            while True:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                assert process.poll() is None, command
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def run_php(root):
    port = find_free_port()
    return _run_server(
        [require_program("php", package="php-cli"), "-n", "-q", "-S", f"127.0.0.1:{port}", "-t", root], port
    )


def run_nginx(root, directive, upstream_url=None):
    """Serve `root` with the extra `directive`, or act as a reverse proxy for `upstream_url`."""
    port, config_path = find_free_port(), root / "nginx.conf"
    temp_path_directives = "".join(
        f"{kind}_temp_path {root};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    types = "".join(f"{media_type} {suffix};" for suffix, media_type in MEDIA_TYPE_BY_SUFFIX.items())
    content_directive = f"location / {{ proxy_pass {upstream_url}; }}" if upstream_url else f"root {root};"
    config_path.write_text(
        f"daemon off; master_process off; user {getpass.getuser()}; pid {root}/nginx.pid; events {{}} "
        f"http {{ access_log off; {temp_path_directives} types {{ {types} }} "
        f"server {{ listen 127.0.0.1:{port}; {content_directive} {directive} }} }}"
    )
    return _run_server(
        [require_program("nginx", package="nginx-light"), "-e", "stderr", "-p", root, "-c", config_path], port
    )


def run_apache(root, directive, upstream_url=None):
    """Like `run_nginx`. Started by root, Apache drops its privileges, so `root` must be world-readable."""
    executable, port, config_path = (
        require_program("apache2", package="apache2-bin"),
        find_free_port(),
        root / "apache.conf",
    )
    modules = Path("/usr/lib/apache2/modules")
    lines = [
        *(
            f"LoadModule {name}_module {modules}/mod_{name}.so"
            for name in ("mpm_prefork", "authz_core", "mime", "proxy", "proxy_http")
        ),
        f"ServerName localhost\nListen 127.0.0.1:{port}\nPidFile apache.pid\nErrorLog error.log\nTypesConfig /dev/null",
        "User nobody\nGroup nogroup",
        *(f"AddType {media_type} .{suffix}" for suffix, media_type in MEDIA_TYPE_BY_SUFFIX.items()),
        f"ProxyPass / {upstream_url}/" if upstream_url else f"DocumentRoot {root}",
        directive,
    ]
    config_path.write_text("\n".join(lines) + "\n")
    return _run_server([executable, "-X", "-d", root, "-f", config_path], port)

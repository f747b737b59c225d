"""The CLI when a web server, a Dask scheduler, memory allocation or its own process fails."""

import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from tests.cli.helpers import COMMAND, MISLABELLED_PAGE, UTF_8_PAGE, WINDOWS_1251_PAGE, build_environment

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@pytest.fixture
def server_url():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Type", f"text/html; charset={self.path[1:]}")
            self.end_headers()
            self.wfile.write(WINDOWS_1251_PAGE)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_url_is_checked_with_its_response_header(run_cli, server_url):
    assert run_cli("check", "-j1", f"{server_url}/cp1251").status == 0
    status, out, _ = run_cli("check", "-j1", f"{server_url}/utf-8", f"{server_url}/gone")
    assert status == 1
    assert out.startswith(f"{server_url}/utf-8:1:1: wrong-encoding ")
    assert f"{server_url}/gone:1:1: unreadable The server answered with status 404." in out


def start_check(*arguments, cwd):
    environment = build_environment(PYTHONUNBUFFERED="1")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, "check", *arguments], cwd=cwd, env=environment, text=True, **pipes)


@pytest.fixture
def many_failing_pages(write_file):
    """Write enough pages for the findings to fill a pipe, so that the CLI blocks until they are read."""
    for index in range(1500):
        write_file(f"{index}.html", MISLABELLED_PAGE)


@posix_only
@pytest.mark.usefixtures("many_failing_pages")
@pytest.mark.parametrize(("signal_name", "status"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_workers_exit_with_parent_process(tmp_path, signal_name, status):
    with start_check(".", "-j2", cwd=tmp_path) as process:
        process.stdout.readline()
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, signal_name))
        # The pipes close only when every worker has ended.
        _, err = process.communicate(timeout=60)
    assert (process.returncode, len(workers) >= 2, "Traceback" in err) == (status, True, False)


@pytest.mark.parametrize("command", [[], ["check", "-j1"], ["fix"]])
def test_memory_error_exits_with_status_2(run_cli, write_file, monkeypatch, command):
    def raise_memory_error(*_, **__):
        raise MemoryError

    monkeypatch.setattr("encodingmatrix.analysis.Analysis.__init__", raise_memory_error)
    status, _, err = run_cli(*command, write_file("a.html", UTF_8_PAGE))
    assert (status, "memory" in err.lower()) == (2, True)


CLUSTER_SCRIPT = """
import sys
from distributed import LocalCluster
cluster = LocalCluster(
    host="127.0.0.1", protocol="tcp", processes=False, n_workers=int(sys.argv[1]), threads_per_worker=1,
    dashboard_address="127.0.0.1:0", scheduler_kwargs={"dashboard": False}, silence_logs=100,
)
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""


@pytest.fixture
def scheduler(request):
    command = [sys.executable, "-c", CLUSTER_SCRIPT, str(request.param)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process, process.stdout.readline().strip()
        process.kill()


@pytest.mark.server
@pytest.mark.parametrize("scheduler", [0], indirect=True)
def test_scheduler_without_workers_is_reported_and_times_out(scheduler, write_file, tmp_path):
    with start_check(
        write_file("a.html", UTF_8_PAGE), "--scheduler", scheduler[1], "--timeout", "3", cwd=tmp_path
    ) as process:
        _, err = process.communicate(timeout=120)
    assert (process.returncode, "has no workers" in err, "No worker connected" in err) == (2, True, True)


@posix_only
@pytest.mark.usefixtures("many_failing_pages")
@pytest.mark.server
@pytest.mark.parametrize("scheduler", [1], indirect=True)
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGSTOP"])
def test_unresponsive_scheduler_aborts_check(scheduler, tmp_path, signal_name):
    with start_check(".", "--scheduler", scheduler[1], "--timeout", "5", cwd=tmp_path) as process:
        process.stdout.readline()
        scheduler[0].send_signal(getattr(signal, signal_name))
        try:
            out, err = process.communicate(timeout=90)
        finally:
            process.kill()
    assert (process.returncode, "unreadable" in out, "Traceback" in err) == (2, False, False)
    assert "did not respond" in err

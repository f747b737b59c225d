"""Scanning on a Dask cluster of two worker processes on loopback."""

import os
import subprocess
from pathlib import Path

import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import encodingmatrix as em
from tests.cli.helpers import COMMAND, MISLABELLED_PAGE, UTF_8_PAGE

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def cluster():
    options = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"allowed_failures": 1, "dashboard": False}}
    with LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, silence_logs=100, **options
    ) as local_cluster:
        yield local_cluster


@pytest.fixture
def site(tmp_path):
    for index in range(24):
        (tmp_path / f"{index:02}.html").write_bytes(MISLABELLED_PAGE if index % 2 else UTF_8_PAGE)
    return tmp_path


def run_check(*arguments, cwd):
    process = subprocess.run([*COMMAND, "check", ".", *arguments], capture_output=True, cwd=cwd, timeout=120)
    return process.returncode, process.stdout.decode()


def test_check_on_cluster_survives_worker_crash(cluster, site, tmp_path_factory):
    marker_path = str(tmp_path_factory.mktemp("markers") / "crashed")

    def install_crash_hook():
        """Make the first worker that opens 07.html exit."""
        import sys

        def crash_once(event, arguments):
            if event == "open" and str(arguments[0]).endswith("07.html") and not Path(marker_path).exists():
                Path(marker_path).touch()
                os._exit(1)

        sys.addaudithook(crash_once)

    with Client(cluster) as client:
        client.run(install_crash_hook)
    cluster_result = run_check("--scheduler", cluster.scheduler_address, cwd=site)
    assert Path(marker_path).exists()
    assert cluster_result == run_check("-j1", cwd=site)
    assert "24 documents, 12 with errors\n" in cluster_result[1]


def test_scan_on_cluster_rereads_changed_file(cluster, site):
    with Client(cluster) as client:
        assert list(em.scan([site], executor=client.get_executor())) == list(em.scan([site]))
        (site / "00.html").write_bytes(MISLABELLED_PAGE.ljust(len(UTF_8_PAGE)))
        assert next(em.scan([site], executor=client.get_executor())).has_errors


def test_file_that_crashes_every_worker_is_the_only_failure(cluster, site):
    class CrashPlugin(WorkerPlugin):
        def setup(self, worker):
            import sys

            def crash_on_open(event, arguments):
                if event == "open" and str(arguments[0]).endswith("crash.html"):
                    os._exit(1)

            sys.addaudithook(crash_on_open)

    (site / "crash.html").write_bytes(UTF_8_PAGE)
    with Client(cluster) as client:
        client.register_plugin(CrashPlugin())
        results = list(em.scan([site / "crash.html", site / "00.html"], client.get_executor(), max_in_flight=1))
    assert [(result.problem is None, result.encoding) for result in results] == [(False, None), (True, "UTF-8")]

"""A generated site, served by real Apache and PHP, behaves the same in Chromium before and after its migration.

Set ENCODINGMATRIX_SITE_SEEDS to a range such as 100:300 to run other seeds.
"""

import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest

import encodingmatrix as em
from tests.migrating.helpers import write_tree
from tests.migrating.site_generator import generate_site
from tests.programs import require_file, require_program
from tests.rules.servers import find_free_port

pytestmark = pytest.mark.server

SEEDS = range(*map(int, os.environ.get("ENCODINGMATRIX_SITE_SEEDS", "0:6").split(":")))
MODULE_DIRECTORY = Path("/usr/lib/apache2/modules")
MODULE_NAMES = "mpm_prefork authz_core mime include cgi headers setenvif rewrite charset_lite".split()
APACHE_CONFIG = """
ServerName localhost
Listen 127.0.0.1:{port}
PidFile apache.pid
ErrorLog error.log
TypesConfig /dev/null
User nobody
Group nogroup
StartServers 4
KeepAlive Off
DocumentRoot {root}
AddType text/html .html .shtml
AddType text/css .css
AddType text/javascript .js
AddType text/plain .txt
AddType text/csv .csv
AddOutputFilter INCLUDES .shtml
AddHandler cgi-script .cgi
AddHandler application/x-httpd-php .php
<Directory {root}>
Options +Includes +ExecCGI +FollowSymLinks
AllowOverride All
</Directory>
"""
# This program is outside every site, so it is never converted. It shows the bytes that it receives.
ECHO_PROGRAM = b"<?php echo bin2hex($_REQUEST['q']);"
SNAPSHOT_FRAME_JS = """() => ({
    text: document.body.innerText,
    links: [...document.links].map((link) => link.search),
    styles: [...document.querySelectorAll("p")].map((element) => getComputedStyle(element, "::before").content),
})"""
SUBMIT_FORMS_JS = """() => Promise.all([...document.forms].map((form) => new Promise((resolve) => {
    const frame = Object.assign(document.createElement("iframe"), { name: form.target = `form${Math.random()}` });
    document.body.append(frame);
    frame.onload = () => resolve(frame.contentDocument.body.innerText);
    form.submit();
})))"""


@pytest.fixture(scope="module")
def apache():
    """Generate the document root and the origin of an Apache server. It drops its privileges, so the root is public."""
    executable = require_program("apache2", package="apache2-bin")
    php_module = require_file(MODULE_DIRECTORY, "libphp*.so", package="libapache2-mod-php")
    with tempfile.TemporaryDirectory() as directory:
        root, port = Path(directory), find_free_port()
        root.chmod(0o755)
        lines = [f"LoadModule {name}_module {MODULE_DIRECTORY}/mod_{name}.so" for name in MODULE_NAMES]
        config = "\n".join([*lines, f"LoadModule php_module {php_module}", APACHE_CONFIG.format(port=port, root=root)])
        write_tree(root, {"apache.conf": config.encode(), "echo.php": ECHO_PROGRAM})
        command = [executable, "-DFOREGROUND", "-d", root, "-f", root / "apache.conf"]
        with subprocess.Popen(command, start_new_session=True) as process:
            try:
                wait_until_listening(process, port)
                yield root, f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def wait_until_listening(process, port):
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    pytest.fail(f"Apache exited with status {process.returncode}.")


def snapshot_page(page, base_url, path):
    """Return the text, links, styles and form responses of each frame of the page, and its subresource requests."""
    requested_urls = set()

    def record_request(request):
        requested_urls.add(unquote_to_bytes(request.url.removeprefix(base_url)))

    page.on("request", record_request)
    assert page.goto(base_url + path).status == 200
    frames = page.frames
    snapshots = [frame.evaluate(SNAPSHOT_FRAME_JS) for frame in frames]
    page.remove_listener("request", record_request)
    for frame, snapshot in zip(frames, snapshots, strict=True):
        snapshot["links"] = list(map(unquote_to_bytes, snapshot["links"]))
        snapshot["form_responses"] = frame.evaluate(SUBMIT_FORMS_JS)
    return snapshots, {url for url in requested_urls if b"favicon" not in url}


@pytest.mark.parametrize("seed", SEEDS)
def test_migration_preserves_text_styles_requests_and_forms(seed, apache, new_page):
    (root, origin), site, page = apache, generate_site(seed), new_page()
    before_directory = write_tree(root / str(seed) / "before", site.build_files())
    for program in before_directory.glob("*.cgi"):
        program.chmod(0o755)
    include_code = seed % 3 == 0
    outcomes = {item.path: item for item in em.migrate(before_directory, root / str(seed) / "after", code=include_code)}
    assert [outcome.reason for outcome in outcomes.values() if "could not be checked" in outcome.reason] == []
    for path in site.page_paths:
        (before, before_urls), (after, after_urls) = (
            snapshot_page(page, f"{origin}/{seed}/{name}/", path) for name in ("before", "after")
        )
        if outcomes[path].kind == "php" and any(task.code == "line-to-check" for task in outcomes[path].tasks):
            # The queries that a converted program prints are listed, not rewritten.
            before, after = ([frame | {"links": None} for frame in frames] for frames in (before, after))
            before_urls, after_urls = ({url.partition(b"?")[0] for url in urls} for urls in (before_urls, after_urls))
        elif include_code:
            # A converted program receives its queries in UTF-8.
            before_urls, after_urls = (
                {re.sub(rb"(\.php|\.cgi)\?.*", rb"\1", url) for url in urls} for urls in (before_urls, after_urls)
            )
        assert (after, after_urls) == (before, before_urls), path
    assert {outcome.status for outcome in em.migrate(root / str(seed) / "after", code=include_code)} <= {
        "unchanged",
        "left",
    }


def test_most_generated_pages_are_converted(tmp_path):
    """The comparison above would also pass if every file were left alone."""
    statuses = []
    for seed in range(30):
        site = generate_site(seed)
        outcomes = em.migrate(write_tree(tmp_path / str(seed), site.build_files()))
        statuses += (outcome.status for outcome in outcomes if outcome.path in site.page_paths[:2])
    assert statuses.count("converted") > len(statuses) / 2

"""Input over the size limit is rejected by a process that has too little memory to hold it."""

import base64
import subprocess
import sys
import zipfile
import zlib

import pytest

from tests.cli.helpers import COMMAND, build_environment

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")

ONE_MEBIBYTE_OF_HTML = b"<p>a" * (1 << 18)
MEMORY_LIMIT_MEBIBYTES = 300
BOMB_MEBIBYTES = 400


def run_with_memory_limit(*command, **options):
    limited_command = ["sh", "-c", f'ulimit -v {MEMORY_LIMIT_MEBIBYTES * 1024} && exec "$@"', "sh", *command]
    return subprocess.run(limited_command, capture_output=True, text=True, env=build_environment(), **options)


def compress_bomb(prefix, wbits):
    compressor = zlib.compressobj(wbits=wbits)
    return b"".join([*map(compressor.compress, [prefix, *[ONE_MEBIBYTE_OF_HTML] * BOMB_MEBIBYTES]), compressor.flush()])


def write_sparse_file(path):
    with path.open("wb") as file:
        file.write(ONE_MEBIBYTE_OF_HTML)
        file.truncate(4 << 30)


def write_gzip_bomb(path):
    path.write_bytes(compress_bomb(b"", wbits=31))


def write_zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("page.html", "w") as entry:
        entry.writelines([ONE_MEBIBYTE_OF_HTML] * BOMB_MEBIBYTES)


@pytest.mark.slow
@pytest.mark.parametrize("write_input", [write_sparse_file, write_gzip_bomb, write_zip_bomb])
def test_oversized_file_is_rejected_within_memory_limit(write_input, tmp_path):
    write_input(path := tmp_path / "page.html")
    process = run_with_memory_limit(*COMMAND, path)
    assert (process.returncode, "64 MiB" in process.stderr, "Traceback" in process.stderr) == (2, True, False), (
        process.stderr
    )


@pytest.mark.slow
def test_oversized_link_is_rejected_within_memory_limit():
    payload = base64.urlsafe_b64encode(compress_bomb(b"{}\n", wbits=-15)).rstrip(b"=")
    program = "import sys; from encodingmatrix.links import open_link; open_link(sys.stdin.read())"
    process = run_with_memory_limit(
        sys.executable, "-c", program, input=f"v1.{payload.decode()}.{zlib.crc32(payload):08x}"
    )
    assert "InputError: This link is too large" in process.stderr

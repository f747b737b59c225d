"""The web app's zip keeps the names and symbolic links of the zip that was opened."""

import base64
import io
import stat
import zipfile

import pytest

from tests.shared import load_cases
from tests.web_api.test_worker import WorkerClient

CASES = [case for case in load_cases("sites") if case["id"] in ("web-app-legacy-names-zip", "web-app-symlink-zip")]


def list_entries(archive, prefix=b""):
    """List the stored name of each file of `archive` that starts with `prefix`, and whether it is a link."""
    names = [info.orig_filename.encode("utf-8" if info.flag_bits & 0x800 else "cp437") for info in archive.infolist()]
    return {
        (name.removeprefix(prefix), stat.S_ISLNK(info.external_attr >> 16))
        for name, info in zip(names, archive.infolist(), strict=True)
        if name.startswith(prefix)
    }


@pytest.mark.parametrize("other_files", [{}, {"other.txt": b"text"}], ids=["alone", "with-other-file"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_download_keeps_stored_names_and_symlinks(case, other_files):
    ((name, encoded_data),) = case["files"].items()
    data = base64.b64decode(encoded_data)
    client = WorkerClient({name: data} | other_files)
    client.build_table()
    with client.open_zip() as output, zipfile.ZipFile(io.BytesIO(data)) as original:
        assert list_entries(output, f"{name}/".encode() if other_files else b"") == list_entries(original)

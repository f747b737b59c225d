"""Builders for test captures, using third-party writers where they exist."""

import io
import json
import uuid
import zipfile

from warcio.warcwriter import WARCWriter

PAGE = "<!DOCTYPE html><title>Привет</title><p>Съешь ещё этих мягких французских булок</p>\n".encode("cp1251")
CONTENT_TYPE = "text/html; charset=windows-1251"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40)


def build_response(body=PAGE, *headers, status="HTTP/1.1 200 OK", content_type=CONTENT_TYPE):
    lines = [status, *([f"Content-Type: {content_type}"] if content_type else []), *headers, "", ""]
    return "\r\n".join(lines).encode() + body


def encode_chunked(body, size=20):
    chunks = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])


def build_warc_record(url, block, record_type="response", gzip=False, **options):
    file = io.BytesIO()
    writer = WARCWriter(file, gzip=gzip)
    fixed_headers = {"WARC-Record-ID": f"<urn:uuid:{uuid.UUID(int=0)}>", "WARC-Date": "2020-01-01T00:00:00Z"}
    options["warc_headers_dict"] = fixed_headers
    writer.write_record(
        writer.create_warc_record(url, record_type, payload=io.BytesIO(block), length=len(block), **options)
    )
    return file.getvalue()


def build_zip(entries, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file.getvalue()


def build_har_entry(url, status=200, headers=(("content-type", CONTENT_TYPE),), **content):
    fields = [{"name": name, "value": value} for name, value in headers]
    return {"request": {"url": url}, "response": {"status": status, "headers": fields, "content": content}}


def build_har(*entries):
    log = {"version": "1.2", "creator": {"name": "test"}, "pages": [{"title": '"entries": ['}], "entries": entries}
    return json.dumps({"log": log}, indent=2).encode()


def build_zip_without_utf_8_flag(names, extra=b"", data=PAGE):
    """Build a zip whose `names` are raw bytes, as Windows wrote them."""

    class UnflaggedZipInfo(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):  # noqa: N802
            return bytes.fromhex(self.filename), 0

    infos = [UnflaggedZipInfo(name.hex()) for name in names]
    for info in infos:
        info.extra = extra
    return build_zip(dict.fromkeys(infos, data))

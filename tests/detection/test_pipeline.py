"""The detection pipeline: its encodings, its hypothesis that nothing fits, and the agreement of its entry points."""

import io
import random
import subprocess
import sys
import zipfile
from itertools import filterfalse

import pytest

import encodingmatrix as em
from encodingmatrix.api.early_exit import is_unambiguous_utf_8
from encodingmatrix.decoding.codec import CODEC_BY_NAME, NON_WEB_CODECS, UTF_8
from encodingmatrix.detection import detect_encoding
from encodingmatrix.guessing.code_pages import CODE_PAGES, EBCDIC_CODE_PAGES
from tests.fixes.scenarios import build_page
from tests.guessing.sentences import SENTENCES
from tools.detection.catalogs import encode_text

TEXT_BY_TAG = {tag: text for tag, (_, text) in SENTENCES.items()} | {
    "kk": "Бүгін қалада жаңа кітапхана ашылды, оған көптеген оқырмандар мен мұғалімдер келді.",
    "tg": "Имрӯз дар шаҳр китобхонаи нав кушода шуд ва хонандагони зиёд ба он ҷо омаданд.",
}
GEORGIAN = "დღეს ქალაქში ახალი ბიბლიოთეკა გაიხსნა და მრავალი მკითხველი მოვიდა წიგნების სანახავად"
# The layout of the Georgian Academy code page.
GEORGIAN_BYTES = bytes(ord(letter) - ord("ა") + 0xC0 if letter != " " else 0x20 for letter in GEORGIAN)


def encode_available(text, codec):
    """Encode the characters of `text` that `codec` has."""
    return b"".join(encode_text(character, codec) or b"" for character in text)


def decode_with_each_entry_point(data):
    actual = CODEC_BY_NAME[em.analyze(data).actual]
    return {
        "detect": data.decode(em.detect(data)["encoding"], "replace"),
        "text": em.text(data),
        "analyze": actual.decode(data).removeprefix("\ufeff"),
        "repair": CODEC_BY_NAME[em.repair(data).encoding].decode(data).removeprefix("\ufeff"),
    }


@pytest.mark.parametrize("code_page", [*CODE_PAGES, *EBCDIC_CODE_PAGES], ids=lambda page: page.python_name)
def test_every_code_page_is_detected_and_can_be_named(code_page):
    name, codec = code_page.python_name, NON_WEB_CODECS[code_page.python_name]
    tag = next(tag for tag in code_page.languages.split() if tag != "en")
    data = encode_available(f"{TEXT_BY_TAG[tag]}\n", codec)
    expected = data.decode(name)
    assert data.decode(em.detect(data)["encoding"]) == em.text(data) == expected
    assert em.detect(data, among=[name, "utf-8"])["encoding"] == name
    assert em.repair(data, encoding=name).encoding == codec.name


@pytest.mark.parametrize(
    ("codec_name", "prefix", "tag"),
    [("hz", "", "zh-Hans"), ("utf-7", "\ufeff", "ru"), ("utf-32-le", "", "ru"), ("utf-32-be", "", "ja")],
)
def test_undeclared_unicode_and_7_bit_forms_are_detected(codec_name, prefix, tag):
    data = (prefix + TEXT_BY_TAG[tag]).encode(codec_name)
    assert (em.detect(data)["encoding"], em.text(data)) == (codec_name, TEXT_BY_TAG[tag])
    assert em.detect(data, among=[codec_name, "utf-8"])["encoding"] == codec_name


@pytest.mark.parametrize("text", ['(format t "~{~a~^, ~}" items)', "a~{name~}b", "me@home@work@night"])
def test_ascii_that_resembles_another_form_stays_ascii(text):
    assert em.detect(text.encode())["encoding"] == "ascii"


def generate_documents(rng, count):
    """Generate `count` short documents, each with its file name suffix. Some declare a wrong encoding."""
    for _ in range(count):
        tag = rng.choice(list(SENTENCES))
        code_pages = [NON_WEB_CODECS[page.python_name] for page in CODE_PAGES if tag in page.languages.split()]
        codec = rng.choice([UTF_8, *code_pages[:2], *(CODEC_BY_NAME[name] for name in SENTENCES[tag][0].split())])
        start = rng.randrange(len(TEXT_BY_TAG[tag]) - 4)
        text = TEXT_BY_TAG[tag][start : start + rng.choice((2, 5, 12, 200))]
        label = rng.choice(("", "latin1", codec.name))
        text, suffix = rng.choice(
            ((text, "txt"), (f"<title>{text}</title>", "html"), (build_page(text, label), "html"))
        )
        yield encode_text(text, codec) or text.encode(), suffix


def build_zip(name):
    """Build an archive with one entry, whose name is the bytes `name` without the UTF-8 flag."""
    archive, placeholder = io.BytesIO(), "x" * len(name)
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(placeholder, "text")
    return archive.getvalue().replace(placeholder.encode(), name)


@pytest.mark.parametrize("seed", range(8))
def test_entry_points_agree(seed):
    for data, _ in generate_documents(random.Random(seed), 25):
        texts = decode_with_each_entry_point(data)
        if "mixed-encodings" in {finding.code for finding in em.analyze(data).findings}:
            # No one codec gives the text of such a document, so `text` must agree with the repaired bytes.
            repaired_text = em.repair(data).data.decode().removeprefix("\ufeff")
            assert [*filterfalse(str.isascii, texts["text"])] == [*filterfalse(str.isascii, repaired_text)]
            continue
        # CPython and browsers map a few symbols differently, and detect avoids a codec that rejects a byte.
        letters = {"".join(filter(str.isalpha, text)) for text in texts.values()}
        assert len(letters) == 1 or "\ufffd" in texts["text"], (data, texts)


@pytest.mark.parametrize("seed", range(4))
def test_check_and_fix_agree_with_analyze(seed, tmp_path):
    for index, (data, suffix) in enumerate(generate_documents(random.Random(seed), 25)):
        # Each file has its own directory, since the rest of a site is further evidence.
        path = tmp_path / str(index) / f"file.{suffix}"
        path.parent.mkdir()
        path.write_bytes(data)
        (result,), (outcome,) = em.scan(path.parent), em.migrate(path.parent)
        names = em.analyze(data).actual, result.actual, outcome.encoding
        assert len({CODEC_BY_NAME[name].decode(data) for name in names}) == 1, (data, names)


@pytest.mark.parametrize("tag", SENTENCES)
def test_zip_names_agree_with_text(tag):
    # An archive's priors favor the DOS code pages, which a whole sentence outweighs.
    for codec in UTF_8, CODEC_BY_NAME[SENTENCES[tag][0].split()[0]]:
        name = encode_available(TEXT_BY_TAG[tag], codec)
        (document,) = em.documents(build_zip(name + b".txt"))
        assert document.name.endswith(f"{em.text(name)}.txt"), codec


def test_early_exit_agrees_with_pipeline():
    rng = random.Random(1)
    fragments = ["a", "word ", "~{", "~}", "@", "+/v8", "é", "’", "©", "学习", "ѧ", "\x1b$B", "\x04", "<p>", "\n"]
    exit_count = 0
    for _ in range(1500):
        data = "".join(rng.choices(fragments, k=rng.randint(1, 6))).encode()
        if is_unambiguous_utf_8(data, None):
            exit_count += 1
            assert detect_encoding(data).codec == UTF_8, data
    assert exit_count > 300


@pytest.mark.parametrize("first_byte", [0x41, 0x80, 0xA1])
def test_random_bytes_get_low_confidence(first_byte):
    rng = random.Random(first_byte)
    confidences = [em.detect(bytes(rng.choices(range(first_byte, 0xFF), k=200)))["confidence"] for _ in range(40)]
    assert max(confidences) < 0.8


def test_character_list_does_not_outweigh_text():
    characters = bytes([0x91, 0x92, 0xCF, *range(0xDD, 0xE0), 0xE6, *range(0xEF, 0x100)])
    lines = [b'alert("%s");' % TEXT_BY_TAG["th"][start : start + 9].encode("cp874") for start in range(0, 45, 9)]
    data = b"\n".join([b'var symbols = "[]^_%s";' % characters, *lines])
    assert em.analyze(data).actual == "windows-874"


@pytest.mark.parametrize("codec_name", ["euc_kr", "gbk", "cp932", "euc_jp", "cp437"])
def test_table_borders_identify_encoding(codec_name):
    text = "┌──┬──┐\n│a │b │\n└──┴──┘\n"
    assert em.text(text.encode(codec_name)) == text


def test_escaped_box_drawing_characters_are_not_reported_as_unsupported():
    data = "".join(f"(#\\{character} . {index})\n" for index, character in enumerate("─│┌┐└┘├┬┤┴┼━┃┏┓┛┗")).encode(
        "cp932"
    )
    report = em.analyze(data)
    assert report.actual == "Shift_JIS"
    assert "unknown-encoding" not in {finding.code for finding in report.findings}


def test_unsupported_encoding_is_reported_and_not_converted(tmp_path):
    assert em.detect(GEORGIAN_BYTES)["confidence"] < 0.2
    assert "unknown-encoding" in {finding.code for finding in em.analyze(GEORGIAN_BYTES).findings}
    path = tmp_path / "notes.txt"
    path.write_bytes(GEORGIAN_BYTES)
    command = [sys.executable, "-m", "encodingmatrix", "fix", "--in-place", "--no-backup", path]
    assert subprocess.run(command, capture_output=True, check=False, timeout=60).returncode == 1
    assert path.read_bytes() == GEORGIAN_BYTES


@pytest.mark.parametrize(
    ("label", "codec_name", "tag"),
    [("euc-kr", "cp949", "ko"), ("gbk", "gbk", "zh-Hans"), ("big5", "big5", "zh-Hant"), ("euc-jp", "euc_jp", "ja")],
)
def test_repeated_character_does_not_split_declared_page(label, codec_name, tag):
    rng = random.Random(label)
    for index in range(40):
        # These pairs are valid UTF-8 as they stand, or once they repeat.
        pair = bytes(rng.sample([rng.randrange(0xC2, 0xD8), rng.randrange(0xA1, 0xC0)], 2))
        if len(character := CODEC_BY_NAME[em.normalize_label(label)].decode(pair)) == 1 and character != "\ufffd":
            sentence = TEXT_BY_TAG[tag].encode(codec_name) if index % 3 else b""
            body = sentence + rng.choice((b"", b" ", b"<br>")) + pair * rng.randint(2, 30)
            data = build_page("@@", label).encode().replace(b"@@", body)
            assert em.text(data) == em.decode_as(data, label), body


@pytest.mark.parametrize("invalid_bytes", [b"\xe2\xc3\xa1", b"\x81\xff\xd0", b"\xb9\xd2\xc7", b"\xed\xe5\xc8"])
def test_isolated_invalid_bytes_in_declared_utf_8_are_decode_errors(invalid_bytes):
    body = b"".join(b"<p>Call %c us today about our products and prices." % byte for byte in invalid_bytes)
    data = build_page("@@").encode().replace(b"@@", body)
    report = em.analyze(data)
    spans = [finding.span for finding in report.findings if finding.code == "undecodable-bytes"]
    assert (report.actual, b"".join(data[start:end] for start, end in spans)) == ("UTF-8", invalid_bytes)


@pytest.mark.parametrize("codec_name", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_utf_16_with_converted_line_ends_is_restored(codec_name, line_end):
    text = f"The parcel left the depot.{line_end}今天上午天气很好{line_end}" * 400
    data = f"\ufeff{text}".encode(codec_name).replace(b"\n", b"\r\n")
    assert em.text(data) == text
    assert em.repair(data).data.decode().removeprefix("\ufeff") == text


@pytest.mark.parametrize(
    "data",
    [
        pytest.param("“Déjà vu” à l’école".encode("cp1252") + b"\x81", id="undefined in windows-1252"),
        pytest.param(f"{TEXT_BY_TAG['ja']}𠮟る".encode("euc_jis_2004"), id="JIS X 0213"),
    ],
)
def test_detected_codec_decodes_strictly(data):
    assert data.decode(em.detect(data)["encoding"])


@pytest.mark.parametrize("codec_name", ["cp1125", "koi8-u"])
def test_distinguishing_letters_outside_initial_sample_are_found(codec_name):
    filler = "помилкове значення каталог формат було некоректний текстовому недоступна неправильна команда "
    text = f"{filler * 200}{TEXT_BY_TAG['uk']} {filler * 37}"
    data = encode_available(text, CODEC_BY_NAME["KOI8-U" if codec_name == "koi8-u" else "IBM1125"])
    assert em.detect(data)["encoding"] == codec_name


def test_multi_byte_encodings_that_share_punctuation_are_distinguished():
    quotations = "".join(f"<li>“{first}{second}tion”\n" for first in "abcdefgh" for second in "aeiou") * 9
    data = f"{quotations}<li>the L₁ norm\n{quotations[:999]}".encode("cp949")
    assert em.detect(data)["encoding"] == "cp949"


def test_guesses_of_report_use_language_hint():
    assert em.analyze(b"N\xe8ma", language="cs").guesses[0].language == "cs"


@pytest.mark.parametrize(("name", "codec_name"), [("Prüfung März.txt", "cp850"), ("Σύμβαση έργου.txt", "cp737")])
def test_zip_names_are_detected(name, codec_name):
    data = build_zip(name.encode(codec_name))
    assert [document.name.endswith(name) for document in em.documents(data)] == [True]


def test_ordinary_pages_do_not_load_lexicon():
    program = f"""
import sys
sys.path = {sys.path!r}
import encodingmatrix as em
from tests.guessing.sentences import SENTENCES
for tag in ("de", "fr", "ja", "pl", "ru"):
    names, text = SENTENCES[tag]
    em.detect(f"<p>{{text}}".encode(em.Encoding(names.split()[0]).python_name))
print("encodingmatrix.guessing.lexicon" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60).strip() == "False"

"""UTF-8 documents with invalid bytes, corrupt sequences, a secondary encoding or appended UTF-16."""

import random

import pytest

import encodingmatrix as em
from encodingmatrix.analysis import Analysis
from tests.fixes.scenarios import build_page
from tests.guessing.sentences import SENTENCES

TEXTS = {language: text for language, (_, text) in SENTENCES.items()}
FRENCH = "La fenêtre de l’école est fermée"
RUSSIAN = "Сегодня в городе открылась новая библиотека"


def get_errors_and_warnings(data, **context):
    return [finding for finding in em.analyze(data, **context).findings if finding.severity != "note"]


def wrap_in_page(body, label="utf-8"):
    """Return a page that declares `label` and has the bytes `body` as its content."""
    return build_page("@@", label).encode().replace(b"@@", body)


def generate_invalid_byte_cases(label):
    """Generate, for each language, a page with three random non-ASCII bytes inserted between its characters."""
    rng = random.Random(label)
    for language, sentence in TEXTS.items():
        text = f"{sentence} {sentence}"
        indexes = sorted(rng.sample(range(1, len(text)), 3))
        segments = [text[start:end] for start, end in zip([0, *indexes], [*indexes, None], strict=True)]
        data, offsets = build_page("@@", label).partition("@@")[0].encode() + segments[0].encode(), []
        for segment in segments[1:]:
            offsets.append(len(data))
            data += bytes([rng.randrange(0x80, 0x100)]) + segment.encode()
        yield pytest.param(data, segments, offsets, id=f"{language}-{label or 'undeclared'}")


@pytest.mark.parametrize(
    ("data", "segments", "offsets"), [*generate_invalid_byte_cases("utf-8"), *generate_invalid_byte_cases("")]
)
def test_invalid_bytes_are_located_and_valid_characters_preserved(data, segments, offsets):
    report, repaired = em.analyze(data), em.repair(data).data.decode()
    assert report.actual == "UTF-8"
    assert all(segment in repaired for segment in segments)
    spans = [finding.span for finding in report.findings if finding.code in ("undecodable-bytes", "mixed-encodings")]
    assert all(any(start <= offset < end for start, end in spans) for offset in offsets)


def test_invalid_bytes_are_not_detected_as_secondary_encoding():
    data = wrap_in_page("Schöne Grü".encode() + b"\x80" + "ße aus Kö".encode() + b"\xffln und M\xc3\xbc\xc3nchen")
    assert em.repair(data).data.decode() == build_page("Schöne Grü\ufffdße aus Kö\ufffdln und Mü\ufffdnchen")
    assert [(finding.code, data[slice(*finding.span)]) for finding in get_errors_and_warnings(data)] == [
        ("undecodable-bytes", invalid_byte) for invalid_byte in (b"\x80", b"\xff", b"\xc3")
    ]


def build_english_page(inserted, has_utf_8=False):
    """Build a page that declares UTF-8, with the bytes `inserted` between two English words."""
    body = b"<p>Our office in the city says %s on the door and is open daily." % inserted
    return wrap_in_page(body + ("<p>It’s our “best” offer".encode() if has_utf_8 else b""))


@pytest.mark.parametrize("is_adjacent", [False, True], ids=["scattered", "adjacent"])
def test_three_random_bytes_are_rarely_decoded_as_legacy_text(is_adjacent):
    rng, trial_count, decoded_count, confident_count = random.Random(1), 200, 0, 0
    for _ in range(trial_count):
        body = TEXTS["en"].encode("ascii", "ignore") * 2
        for offset in [rng.randrange(len(body))] * 3 if is_adjacent else rng.sample(range(len(body)), 3):
            body = body[:offset] + bytes([rng.randrange(0x80, 0x100)]) + body[offset:]
        detection = Analysis(em.Document("", wrap_in_page(body))).detection
        if detection.codec.name != "UTF-8" or detection.mixed_encoding:
            decoded_count += 1
            confident_count += detection.is_confident
    assert confident_count <= 0.01 * trial_count
    assert decoded_count <= 0.04 * trial_count


@pytest.mark.parametrize("has_utf_8", [False, True], ids=["ascii-page", "utf-8-page"])
@pytest.mark.parametrize(
    ("word", "codec_name"),
    [
        ("да", "cp1251"),
        ("Łódź", "iso8859-2"),
        ("İzmir", "cp1254"),
        ("café", "cp1252"),
        ("ไทย", "cp874"),
        ("東京", "cp932"),
    ],
    ids=["ru", "pl", "tr", "fr", "th", "ja"],
)
def test_single_legacy_word_in_english_page_is_recovered(word, codec_name, has_utf_8):
    repaired = em.repair(build_english_page(word.encode(codec_name), has_utf_8))
    assert repaired.data == build_english_page(word.encode(), has_utf_8)


@pytest.mark.parametrize("has_utf_8", [False, True], ids=["ascii-page", "utf-8-page"])
def test_ambiguous_byte_is_suspected_and_decoded_only_on_request(has_utf_8):
    data = build_english_page("à".encode("cp1252"), has_utf_8)
    findings = {finding.code: finding for finding in get_errors_and_warnings(data)}
    assert {code: finding.severity for code, finding in findings.items()} == {
        "suspected-encoding": "warning",
        "undecodable-bytes": "warning",
    }
    assert "à" in findings["suspected-encoding"].message
    assert em.repair(data).data == build_english_page("\ufffd".encode(), has_utf_8)
    assert em.repair(data, suspected=True).data == build_english_page("à".encode(), has_utf_8)


def test_repair_handles_secondary_encoding_and_truncated_character_together():
    data = wrap_in_page(
        f"<p>{RUSSIAN}<p>".encode() + RUSSIAN.encode("cp1251") + b"<p>" + RUSSIAN.encode()[:-1] + b"..."
    )
    assert em.repair(data).data.decode() == build_page(f"<p>{RUSSIAN}<p>{RUSSIAN}<p>{RUSSIAN[:-1]}\ufffd...")


@pytest.mark.parametrize("text", ["Björk", "non è stato, ed è così", "x² ¬ ¶", "Þórður, Zoë, Tõnu, Ýr"])
def test_few_windows_1252_letters_are_not_discarded_as_invalid(text):
    assert em.repair(wrap_in_page(text.encode("cp1252"))).data.decode() == build_page(text)


def encode_cesu_8(text):
    units = text.encode("utf-16-be")
    return b"".join(
        chr(int.from_bytes(units[offset : offset + 2])).encode(errors="surrogatepass")
        for offset in range(0, len(units), 2)
    )


def encode_with_space_for_a0(text):
    return text.encode().replace(b"\xa0", b" ")


@pytest.mark.parametrize(
    ("text", "encode_text"),
    [
        ("Off to the beach 🏖", encode_cesu_8),
        ("Well done " + "🎉👍" * 40, encode_cesu_8),
        (f"{RUSSIAN} 📚, 𠮷野家", encode_cesu_8),
        (f"{FRENCH} à midi, c’est déjà fini", encode_with_space_for_a0),
        (f"{FRENCH} à midi, c’est déjà fini", lambda text: encode_with_space_for_a0(text).replace(b"  ", b" ")),
        ("Россия и Рим открыли новую библиотеку", encode_with_space_for_a0),
        ("駐車場は裏にあります。少々お待ちください。", encode_with_space_for_a0),
    ],
)
def test_repair_restores_corrupt_sequences(text, encode_text):
    data = wrap_in_page(encode_text(text))
    repaired = em.repair(data)
    assert (repaired.data.decode(), repaired.encoding, repaired.lossless) == (build_page(text), "UTF-8", True)
    assert {change.code for change in repaired.changes} == {"character-restored"}
    assert {finding.code for finding in get_errors_and_warnings(data)} == {"broken-characters"}


def test_undeclared_cesu_8_that_is_valid_gbk_is_restored():
    text = "<p>Could not create stream: 😀📚</p>"
    assert em.text(encode_cesu_8(text)) == text


def test_lone_utf_8_letter_is_preserved_beside_legacy_text():
    data = wrap_in_page("<p>The users’ café opens at nine</p>".encode("cp1252") + "<p>θ</p>".encode())
    assert em.repair(data).data.decode() == build_page("<p>The users’ café opens at nine</p><p>θ</p>")


def test_uppercase_letter_before_space_is_not_corrupt_sequence():
    text = "A IRMÃ DE JOÃO VEM AMANHÃ DE MANHÃ"
    assert em.repair(wrap_in_page(text.encode("cp1252"))).data.decode() == build_page(text)


def test_chosen_encoding_is_obeyed_wherever_it_decodes_without_error():
    data = wrap_in_page(f"<p>{FRENCH}".encode("cp1252") * 3 + "<p>Le café est déjà prêt".encode(), "latin1")
    assert "Le café est déjà prêt" in em.repair(data).data.decode()
    assert "Le cafÃ© est" in em.repair(data, encoding="latin1").data.decode()


def test_chosen_encoding_keeps_segments_that_it_cannot_decode():
    data = wrap_in_page(f"<p>{FRENCH}".encode() * 3 + "<p>Le café est déjà prêt".encode("cp1252"))
    assert em.repair(data, encoding="utf-8").data == em.repair(data).data
    assert "Le café est déjà prêt" in em.repair(data, encoding="utf-8").data.decode()
    assert FRENCH not in em.repair(data, encoding="koi8-r").data.decode()


@pytest.mark.parametrize(
    "sections",
    [
        [("<p>Rooms\n", "utf-8"), ("<p>Painted the hall\r\n", "utf-16-le")],
        [(f"<p>{FRENCH}\n", "cp1252"), (f"<p>{RUSSIAN}\r\n", "utf-16-le")],
        [("<p>Rooms\n", "utf-8"), ("<p>Painted the hall\r\n" * 900, "utf-16-le")],
        [(f"{RUSSIAN}\r\n" * 20, "cp1251"), (f"{RUSSIAN}\r\n" * 20, "utf-16-le")],
        [(f"{RUSSIAN}.\r\n" * 20, "utf-8"), (f"{RUSSIAN}\r\n" * 20, "utf-16-le")],
        [("<p>Rooms", "utf-8"), (" and stairs\r\n", "utf-16-le")],
        [("<p>Notes\n", "utf-8"), ("今天上午天气很好，我们去公园。\r\n", "utf-16-le")],
        [("<p>one\n", "utf-8"), ("two words\r\n", "utf-16-le"), (f"{FRENCH}\n", "utf-8"), ("four\r\n", "utf-16-le")],
        [("<p>Rooms\n", "utf-8"), (f"\ufeff<p>{RUSSIAN}\r\n", "utf-16-be")],
    ],
    ids=range(9),
)
def test_appended_utf_16_is_decoded_and_located(sections):
    data = b"".join(text.encode(codec) for text, codec in sections)
    repaired = em.repair(data, "text/plain").data.decode()
    assert repaired.removeprefix("\ufeff") == "".join(text for text, _ in sections).replace("\ufeff", "")
    spans = [
        finding.span
        for finding in get_errors_and_warnings(data, content_type="text/plain")
        if finding.code == "appended-utf-16"
    ]
    assert [data[slice(*span)] for span in spans] == [text.encode(codec) for text, codec in sections[1::2]]


@pytest.mark.parametrize("nuls", [b"a\0b", b"\0", b"\0" * 300, b"a\0b c\0d"])
@pytest.mark.parametrize("is_appended", [False, True], ids=["inside", "appended"])
def test_isolated_nuls_are_not_detected_as_utf_16(nuls, is_appended):
    data = wrap_in_page(b"a") + nuls if is_appended else wrap_in_page(nuls)
    assert em.repair(data).data == data


def test_script_in_appended_utf_16_is_decoded_only_with_suspected():
    data = build_page(FRENCH).encode() + "<script>start()</script>\r\n".encode("utf-16-le")
    assert b"<script>" not in em.repair(data).data
    assert b"<script>start()" in em.repair(data, suspected=True).data
    assert "scripts or frames" in next(
        finding.fix for finding in get_errors_and_warnings(data) if finding.code == "appended-utf-16"
    )


def test_text_decodes_alternating_utf_8_and_utf_16_lines():
    lines = [(f"Step {number}: {RUSSIAN}\r\n", ("utf-8", "utf-16-le")[number % 2]) for number in range(40)]
    assert em.text(b"".join(text.encode(codec) for text, codec in lines)) == "".join(text for text, _ in lines)


def test_decode_by_table_matches_segmented_decoding():
    rng = random.Random(1)
    rows = (f"<p>{number} {FRENCH[number % 9 :]}".encode(rng.choice(["utf-8", "cp1252"])) for number in range(200))
    data = wrap_in_page(b"".join(rows) + b"\xc3\xa9\xe9 \xe2\x80 \xc9\xae\xff")
    mixed_encoding = Analysis(em.Document("", data)).detection.mixed_encoding
    expected = "".join(codec.decode(segment) for segment, codec in mixed_encoding.iter_segments(data, 0, len(data)))
    assert mixed_encoding.decode_by_table(data) == expected


def test_legacy_page_with_utf_8_segment_loses_no_bytes():
    body = f"<p>{FRENCH}<p>Ø<p>Manþet<p>" * 3
    data = wrap_in_page(body.encode("cp1252") + "Le café est déjà prêt".encode(), "latin1")
    assert em.repair(data).data.decode() == build_page(f"{body}Le café est déjà prêt")


def test_known_characters_select_secondary_encoding():
    croatian = "<p>Naša škola je počela s radom, a učenici su došli."
    assert em.text(croatian.encode() + "<p>Bol u šaci".encode("iso8859-2")) == f"{croatian}<p>Bol u šaci"

"""Detection and the mojibake search agree on a declared page that may be in another encoding."""

import pytest

import encodingmatrix as em

PREFIX = "<meta charset=latin1><p>"
CONFIRMED_CASES = [
    ("Ez a fájl nem törölhető", "iso8859-2"),
    ("Farklı bir görev türü seçin", "cp1254"),
    ("Izbriši preusmeritev", "iso8859-2"),
    ("Тимо", "cp1251"),
    ("솔루션", "euc-kr"),
    ("Weißenbach", "mac-roman"),
]
UNCONFIRMED_CASES = [("Használat alapján (emelkedő)", "iso8859-2"), ("Radnički dol", "cp1250")]


def get_finding_codes(data):
    return {finding.code for finding in em.analyze(data).findings}


@pytest.mark.parametrize(("text", "codec"), CONFIRMED_CASES + UNCONFIRMED_CASES)
@pytest.mark.parametrize("suspected", [False, True])
def test_second_repair_changes_nothing(text, codec, suspected):
    repaired = em.repair((PREFIX + text).encode(codec), suspected=suspected).data
    assert em.repair(repaired, suspected=suspected).data == repaired


@pytest.mark.parametrize(("text", "codec"), CONFIRMED_CASES)
def test_sure_mojibake_confirms_suspected_encoding(text, codec):
    data = (PREFIX + text).encode(codec)
    codes = get_finding_codes(data)
    assert "wrong-encoding" in codes
    assert codes.isdisjoint({"mixed-encodings", "suspected-encoding", "saved-garbling"})
    assert em.repair(data).data.decode().endswith(text)


@pytest.mark.parametrize(("text", "codec"), UNCONFIRMED_CASES)
def test_unconfirmed_encoding_is_reported_once(text, codec):
    data = (PREFIX + text).encode(codec)
    codes = get_finding_codes(data)
    assert "suspected-encoding" in codes
    assert codes.isdisjoint({"mixed-encodings", "suspected-garbling", "wrong-encoding"})
    assert em.repair(data).data.decode().endswith(text.encode(codec).decode("cp1252"))


@pytest.mark.parametrize("mojibake", ["caf&Atilde;&copy; cr&Atilde;&uml;me", "caf&#195;&#169; cr&#195;&#168;me"])
def test_utf_8_mojibake_is_fixed_beside_suspected_encoding(mojibake):
    data = f"{PREFIX}Használat alapján (emelkedő)\n<p>{mojibake}".encode("iso8859-2")
    assert {"suspected-encoding", "saved-garbling"} <= get_finding_codes(data)
    repaired = em.repair(data).data
    assert repaired.decode().endswith("café crème")
    assert em.repair(repaired).data == repaired

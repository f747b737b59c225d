"""Measure `detect` beside chardet on held-out documents: errors, calibration, unsupported encodings and repeats.

The documents come from the half of the gettext messages that `tools.detection` does not fit on.
"""

import random
from collections import Counter

import chardet

import encodingmatrix as em
from encodingmatrix.decoding.codec import CODEC_BY_NAME
from tests.bench.catalogs import build_page
from tests.shared import load_shared_cases
from tools.detection.cases import generate_cases
from tools.detection.catalogs import encode_text, load_messages

SEED = 2
SCALE = 8
DETECTORS = {"detect": em.detect, "chardet": chardet.detect}
CONFIDENCE_BOUNDS = (0.99, 0.95, 0.8, 0.5, 0)
CJK_LANGUAGES = {"EUC-KR": "ko", "GBK": "zh-Hans", "Big5": "zh-Hant", "EUC-JP": "ja", "Shift_JIS": "ja"}
REPEAT_PAGES_PER_ENCODING = 200


def is_correct(data, codec_name, true_encoding):
    """Test whether `codec_name` gives the letters of the correct text. Codecs of one family differ in symbols."""
    if codec_name is None:
        return False
    actual, codec = data.decode(codec_name, "replace").removeprefix("\ufeff"), CODEC_BY_NAME[true_encoding]
    expected = codec.decode(data).removeprefix("\ufeff")
    if codec.is_multi_byte or true_encoding == "ISO-2022-JP":
        return list(filter(str.isalpha, actual)) == list(filter(str.isalpha, expected))
    return actual == expected


def iter_documents():
    """Iterate over (row of the table, data, true encoding or None if it is unsupported)."""
    for case in generate_cases("held-out", SEED, SCALE):
        if case.text is None:
            yield "unsupported, at 0.8 or more", case.data, None
        elif case.size in ("paragraph", "file"):
            yield "files, any supported encoding", case.data, case.encoding
        else:
            yield f"{case.size}s, any supported encoding", case.data, case.encoding
    for name in ("pages", "titles"):
        for case in load_shared_cases(f"corpus/{name}.jsonl"):
            yield f"web {name}", case["data"], case["encoding"]


def measure_errors():
    totals, errors, calibration = Counter(), Counter(), Counter()
    for row, data, true_encoding in iter_documents():
        totals[row] += 1
        for name, detect in DETECTORS.items():
            result = detect(data)
            is_right = bool(true_encoding) and is_correct(data, result["encoding"], true_encoding)
            errors[row, name] += not is_right if true_encoding else result["confidence"] >= 0.8
            calibration[
                name, next(bound for bound in CONFIDENCE_BOUNDS if result["confidence"] >= bound), is_right
            ] += 1
    print(f"{'errors':36}{'of':>6}" + "".join(f"{name:>10}" for name in DETECTORS))
    for row, total in sorted(totals.items()):
        print(f"{row:36}{total:6}" + "".join(f"{errors[row, name]:10}" for name in DETECTORS))
    print("wrong / answers, by confidence")
    for bound in CONFIDENCE_BOUNDS:
        counts = [(calibration[name, bound, False], calibration[name, bound, True]) for name in DETECTORS]
        print(f"from {bound:<10}" + "".join(f"{f'{wrong} / {wrong + right}':>16}" for wrong, right in counts))


def measure_repeats():
    """Count the valid, declared CJK pages with a repeated character that `repair` changes beyond transcoding."""
    rng, changed_count, page_count = random.Random(SEED), 0, 0
    for name, tag in CJK_LANGUAGES.items():
        codec, messages = CODEC_BY_NAME[name], load_messages(tag, "held-out")
        pairs = (bytes([lead, trail]) for lead in range(0xA1, 0xF5) for trail in range(0x80, 0xE0))
        characters = [text for text in map(codec.decode, pairs) if len(text) == 1 and text.isprintable()]
        for _ in range(REPEAT_PAGES_PER_ENCODING):
            repeated = rng.choice(("", " ", "<br>")) + rng.choice(characters) * rng.randint(2, 40)
            body = f"<p>{rng.choice(('', rng.choice(messages)))}{repeated}</p>"
            if "\ufffd" not in body and (data := encode_text(build_page(body, name), codec)):
                page_count += 1
                changed_count += body not in em.repair(data).data.decode()
    print(f"declared CJK pages with a repeated character, changed: {changed_count} of {page_count}")


def main():
    measure_errors()
    measure_repeats()


if __name__ == "__main__":
    main()

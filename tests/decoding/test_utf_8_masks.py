import random
import re

from encodingmatrix.decoding import UTF_8_SEQUENCE, Encoding, count_errors
from encodingmatrix.decoding.byte_masks import ByteMasks, iter_set_bits
from encodingmatrix.decoding.utf_8_masks import Utf8Masks

BOUNDARY_BYTES = b"a \x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5"
FRAGMENTS = [*(bytes([byte]) for byte in BOUNDARY_BYTES), *(letter.encode() for letter in "éя京😀" * 3)]


def iter_run_starts_by_regex(data, min_length):
    for run in re.finditer(rb"(?:%s)+" % UTF_8_SEQUENCE, data):
        adjacent_bytes = data[max(run.start() - 1, 0) : run.start()] + data[run.end() : run.end() + 1]
        if adjacent_bytes.isascii() or len(run[0].decode()) >= min_length:
            yield run.start()


def test_utf_8_masks_match_codec_and_regex():
    rng = random.Random(8)
    for _ in range(2000):
        data = b"".join(rng.choices(FRAGMENTS, k=rng.randrange(1, 24)))
        masks = Utf8Masks(ByteMasks(data))
        assert masks.error_count == count_errors(data, Encoding.UTF_8), data
        assert list(iter_set_bits(masks.mask_run_starts(4))) == list(iter_run_starts_by_regex(data, 4)), data

"""Benchmark decode() on valid pages with a declared encoding, against bytes.decode."""

import encodingmatrix as em
from tests.bench.documents import get_largest_document
from tests.bench.timing import measure_cpu_seconds

# (document category, declared label, CPython codec)
CASES = [
    ("markup", "windows-1252", "cp1252"),
    ("markup", "utf-8", "utf-8"),
    ("Cyrillic", "windows-1251", "cp1251"),
    ("Shift_JIS", "shift_jis", "cp932"),
    ("Shift_JIS", "euc-jp", "euc_jp"),
    ("GBK", "gbk", "gbk"),
    ("GBK", "big5", "big5hkscs"),
    ("UTF-8 CJK", "euc-kr", "cp949"),
    ("UTF-8 CJK", "utf-8", "utf-8"),
]


def main():
    print(f"{'':28}500 kB (required: 1.5)   10 kB (required: 5)")
    for category, label, codec in CASES:
        source_data = get_largest_document(category)
        text = em.decode_as(source_data, em.guess(source_data)[0].encoding)
        head = (
            '<!doctype html>\n<html lang="x">\n<head>\n<title>A page</title>\n<meta name="robots" content="all">\n'
            f'<meta http-equiv="Content-Type" content="text/html; charset={label}">\n'
        )
        time_ratios = []
        for size in (500_000, 10_000):
            data = (head + text * 3).encode(codec, "ignore")[:size].decode(codec, "ignore").encode(codec)
            repeat = 5_000_000 // size
            seconds = measure_cpu_seconds(em.decode, data, repeat=repeat)
            time_ratios.append(seconds / measure_cpu_seconds(data.decode, codec, repeat=repeat))
        print(f"{category + ' as ' + label:28}{time_ratios[0]:6.2f}{time_ratios[1]:24.2f}")

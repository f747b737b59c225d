"""A seeded mutator of byte strings."""

_BOUNDARY_TOKENS = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"'\\<>=&#%?*/.,;:[]{}()\x1b\x7f\x80\x81\xa0\xc3\xe9\xff"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"\xed\xa0\x80", b"\x83\\", b"\x1b$B", "Ã©".encode(), "٣²".encode(), b"\r\n"),
    *(b"-1", b"0", b"9" * 30, b"9" * 5000, b"..", b"%00", b"%ff", b"&#0;", b"\\u0000", b"[" * 2000),
    *b"utf-8 utf-16 utf-7 cp037 cp850 iso-2022-jp iso-2022-kr hex idna undefined x-user-defined 1200 65001".split(),
]


def mutate_bytes(rng, data, donors=()):
    """Apply up to four random edits to `data`. One kind of edit inserts a part of one of `donors`."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 0, 1, 1, 2, 5, 12, 40])
        donor = rng.choice(donors or [data])
        donor_start = rng.randint(0, len(donor))
        replacements = [
            b"",
            rng.randbytes(rng.randint(1, 3)),
            *rng.choices(_BOUNDARY_TOKENS, k=3),
            data[start:end] * rng.choice([2, 3, 50]),
            donor[donor_start : donor_start + rng.randint(1, 60)],
        ]
        data = data[:start] + (b"" if rng.random() < 0.04 else rng.choice(replacements) + data[end:])
    return data

"""A SplitPattern finds exactly what `re` finds."""

import random
import re

import pytest

from encodingmatrix.file_types import directives, readers
from encodingmatrix.file_types.split_pattern import SplitPattern
from encodingmatrix.fixes import code_hazards

PRODUCT_PATTERNS = {
    name: value
    for module in (code_hazards, directives, readers)
    for name, value in vars(module).items()
    if isinstance(value, SplitPattern)
}
CODE_SNIPPETS = """strtr($a,"é","e") rtrim($a,"é") tr/é/e/ preg_match("/é/") =~/é/ !~m/é/ \\xe9 \\351 chr(200)
ord($a)>127 mb_convert_
=="é" !=='é' case'é' [0]=="é" s:2:"é" iconv( cp1251 win-1250 sjis gbk latin1 ?a=é &b=é strlen( substr(
include($a fopen($a open(f,$a textdecoder("a readastext(a,b encoding decode .charset content-type:a;charset= from_to
response.charset= page x . _ $ ( ; \\n""".split()


def assert_same_matches(pattern, data):
    expected = [match.span() for match in re.finditer(pattern.pattern, data)]
    assert (list(pattern.iter_spans(data)), pattern.is_found(data)) == (expected, bool(expected)), pattern.pattern
    return bool(expected)


def generate_pattern(rng, depth=0):
    def generate_branch():
        group = f"(?:{generate_pattern(rng, depth + 1)})" + rng.choice(["", "", "+", "?b", "{2}"]) if depth < 2 else "a"
        head = rng.choice([group, group, "a", "ab", "ab?", "a*b", r"\|", r"[|)(\]]", r"\.a", "-"])
        return rng.choice(["", "", r"\b", r"(?<![\w.])"]) + head + rng.choice(["", "a", "(?:a|b)", "b*+", r"\b"])

    return "|".join(generate_branch() for _ in range(rng.randint(1, 3)))


@pytest.mark.parametrize("name", PRODUCT_PATTERNS)
def test_product_pattern_matches_like_re(name):
    rng = random.Random(name)
    texts = (rng.choice(["", " ", "\n"]).join(rng.choices(CODE_SNIPPETS, k=12)) for _ in range(200))
    assert sum(assert_same_matches(PRODUCT_PATTERNS[name], text.encode()) for text in texts)


def test_random_pattern_matches_like_re():
    rng = random.Random(0)
    for _ in range(150):
        pattern = SplitPattern(generate_pattern(rng).encode())
        for _ in range(10):
            assert_same_matches(pattern, bytes(rng.choices(b"aaabb .|-)", k=20)))

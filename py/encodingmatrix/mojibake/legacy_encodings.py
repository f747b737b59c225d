"""Estimates which legacy encoding some bytes are in.

Most legacy encodings accept almost any bytes, so letter frequencies select the few that are worth scoring in full.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from ..decoding import ASCII_BYTES, REPLACEMENT_CHARACTER, SINGLE_BYTE, Encoding, decode_as, decode_strictly
from ..guessing.character_classes import get_character_classes
from ..guessing.code_pages import CODE_PAGES, compute_code_page_priors
from ..guessing.languages import UNKNOWN_LANGUAGE, VISUAL_HEBREW, get_priors
from ..guessing.ngrams import COST_STEP, load_alphabets
from ..guessing.prefilter import ByteCostTable, get_letter_costs, normalize_letter, quantize_cost
from ..guessing.typography import get_min_symbol_cost
from ..lazy import compile_lazily
from .wrong_decoders import CODEC_BY_DOS_CODE_PAGE, LOST_BYTE_MARKER, get_decoding_table

_CODE_PAGE_BY_CODEC = {code_page.python_name: code_page for code_page in CODE_PAGES}
DOS_CODE_PAGES = {name: _CODE_PAGE_BY_CODEC[codec] for name, codec in CODEC_BY_DOS_CODE_PAGE.items()}

# The probability that a language's legacy text is in an encoding that was not designed for it.
_MIN_ENCODING_PROBABILITY = 0.0005
_LANGUAGE_BY_CJK_ENCODING = {"GBK": "zh-Hans", "Shift_JIS": "ja", "EUC-JP": "ja", "Big5": "zh-Hant", "EUC-KR": "ko"}
_CJK_LANGUAGES = sorted(set(_LANGUAGE_BY_CJK_ENCODING.values()))
_ABSENT_LETTER_COST = 9.0
_UPPERCASE_COST = 1.2
_COMMON_SYMBOL_COST = 2.0
_FREQUENT_CJK_COST = 4.0
_CJK_COST_BY_CLASS = {"h": 6.0, "p": 4.0, "k": 7.0}
_RARE_CJK_COST = 12.0
_EXPECTED_LANGUAGE_DISCOUNT = 3.0
_MIN_FREQUENT_CJK_RATIO = 0.2
_MAX_EXCESS_LETTER_COST = 0.3
_MIN_DISCRIMINATING_LETTERS = 2
_MAX_SCORED_BYTES = 200
_CONTROL_OR_ERROR = compile_lazily("[\x80-\x9f\ufffd]")
_TRUNCATION_COST = 8.0
# A fixed-width field, such as an ID3v1 title, may be padded or followed by a line break.
_INCOMPLETE_PAIR = compile_lazily(rb"[\x81-\xfe](?P<padding>[\0 \r\n]*+)\Z")
_INCOMPLETE_UTF_8 = compile_lazily(rb"[\xc2-\xf4][\x80-\xbf]{0,2}(?P<padding>[\0 \r\n]*+)\Z")


def decode_legacy(data: bytes, encoding: str) -> str | None:
    """Decode `data`, which may contain LOST_BYTE_MARKER. Return None if it is invalid or decodes to a C1 control."""
    marker = LOST_BYTE_MARKER.encode()
    if encoding in _LANGUAGE_BY_CJK_ENCODING and marker in data:
        # Try two values for each lost byte. A character is recovered if it is the same under both.
        first, second = (decode_as(data.replace(marker, byte), encoding) for byte in (b"\xb0", b"\xb1"))
        if len(first) != len(second) or (first + second).count(REPLACEMENT_CHARACTER) > 2 * data.count(marker):
            return None
        return "".join(a if a == b else REPLACEMENT_CHARACTER for a, b in zip(first, second, strict=True))
    dos_codec = CODEC_BY_DOS_CODE_PAGE.get(encoding)
    text = data.decode(dos_codec, "replace") if dos_codec else decode_strictly(data, Encoding(encoding))
    return None if text is None or _CONTROL_OR_ERROR.search(text) else text


def decode_truncated(data: bytes, encoding: str) -> str | None:
    """Decode `data` in the multi-byte `encoding`, with U+FFFD for an incomplete last character. None if invalid."""
    if (text := decode_legacy(data, encoding)) is not None:
        return text
    incomplete = (_INCOMPLETE_UTF_8 if encoding == Encoding.UTF_8 else _INCOMPLETE_PAIR).search(data)
    if not incomplete or not (text := decode_legacy(data[: incomplete.start()], encoding)) or text.isascii():
        return None
    return text + REPLACEMENT_CHARACTER + incomplete["padding"].decode()


def estimate_source_costs(data: bytes, language: str | None) -> Iterator[tuple[float, str]]:
    """Generate an estimated cost and the name of each legacy encoding that `data` may be in.

    `language` is the expected language. Costs are comparable between re-encodings of the same text.
    """
    non_ascii_bytes = data.translate(None, ASCII_BYTES)
    if not (sample := non_ascii_bytes[:_MAX_SCORED_BYTES]):
        return
    table = _get_byte_cost_table()
    costs = table.sum_costs(sample)
    for index in _get_pair_indexes(language):
        costs[index] = max(costs[index] - quantize_cost(_EXPECTED_LANGUAGE_DISCOUNT), 0)
    yield from ((min(costs[indexes]) * COST_STEP, encoding) for encoding, indexes in table.slice_by_encoding.items())
    sampled_ratio = len(sample) / len(non_ascii_bytes)
    for encoding, tag in _LANGUAGE_BY_CJK_ENCODING.items():
        if text := decode_truncated(data, encoding):
            characters = "".join([character for character in text if character > "\x7f"])
            alphabet = load_alphabets()[tag]
            cost = sum(
                _FREQUENT_CJK_COST if character in alphabet else _CJK_COST_BY_CLASS.get(character_class, _RARE_CJK_COST)
                for character, character_class in zip(characters, get_character_classes(characters), strict=True)
            )
            cost += _TRUNCATION_COST if text.rstrip().endswith(REPLACEMENT_CHARACTER) else 0
            yield sampled_ratio * cost - math.log(_get_legacy_priors()[encoding][tag]), encoding


@lru_cache(maxsize=2048)
def compute_source_cost(encoding: str, language: str | None) -> float:
    """Compute the negative log probability that legacy text in `language` is in `encoding`."""
    tag, priors = language or UNKNOWN_LANGUAGE, _get_legacy_priors()
    language_prior = sum(prior_by_language.get(tag, 0) for prior_by_language in priors.values())
    return -math.log(max(priors[encoding].get(tag, 0) / (language_prior or 1), _MIN_ENCODING_PROBABILITY))


def find_foreign_letters(text: str, language: str | None) -> set[str]:
    """Find the letters of `text` that `language` lacks and that a misdecoded legacy encoding can produce."""
    alphabet = load_alphabets().get(language or UNKNOWN_LANGUAGE, {})
    # A CJK alphabet lists only the most frequent characters, so absence from it is no evidence.
    limit = "\u0e80" if language in _CJK_LANGUAGES else "\uffff"
    letters = (letter for letter in set(text) if "\xa0" < letter < limit and letter != "İ")
    return {
        letter for letter in letters if get_character_classes(letter) in "eELcCgGrh" and letter.lower() not in alphabet
    }


def find_matching_language(text: str) -> str | None:
    """Find the language whose letter frequencies best match the non-ASCII letters of `text`.

    Return UNKNOWN_LANGUAGE if there are too few letters to decide, and None if no language matches.
    """
    counts = Counter(text.lower())
    count_by_letter = {
        letter: count
        for (letter, count), letter_class in zip(counts.items(), get_character_classes("".join(counts)), strict=True)
        if letter > "\xa0" and letter_class not in "pwi"
    }
    if (letter_count := sum(count_by_letter.values())) < _MIN_DISCRIMINATING_LETTERS:
        return UNKNOWN_LANGUAGE
    # The baseline is the cost in a language that has none of the letters. Each language saves part of it.
    baseline_cost = 0.0
    savings_by_language: dict[str, float] = {}
    frequent_count_by_language = dict.fromkeys(_CJK_LANGUAGES, 0)
    for letter, count in count_by_letter.items():
        absent_cost = _COMMON_SYMBOL_COST if letter in "©®™°€£§" else _ABSENT_LETTER_COST
        baseline_cost += count * absent_cost
        for tag, cost in get_letter_costs(letter).items():
            if tag in frequent_count_by_language:
                frequent_count_by_language[tag] += count
            else:
                savings_by_language[tag] = savings_by_language.get(tag, 0) + count * (
                    absent_cost - (cost or absent_cost)
                )
    for tag, frequent_count in frequent_count_by_language.items():
        if frequent_count > _MIN_FREQUENT_CJK_RATIO * letter_count:
            return tag
    excess_costs = {
        tag: (baseline_cost - savings_by_language[tag]) / letter_count - _compute_alphabet_entropy(tag)
        for tag in load_alphabets()
        if tag in savings_by_language
    }
    matching_tags = (tag for tag, cost in excess_costs.items() if cost <= _MAX_EXCESS_LETTER_COST)
    return min(matching_tags, key=excess_costs.__getitem__, default=None)


@cache
def _compute_alphabet_entropy(tag: str) -> float:
    return sum(cost * math.exp(-cost) for cost in load_alphabets()[tag].values())


@cache
def _get_legacy_priors() -> dict[str, dict[str, float]]:
    """Get the joint probability of each legacy encoding and language, by encoding and then by language."""
    priors = {
        str(encoding): prior_by_language
        for encoding, prior_by_language in get_priors().items()
        if encoding in SINGLE_BYTE or encoding in _LANGUAGE_BY_CJK_ENCODING
    }
    return priors | {name: compute_code_page_priors(code_page) for name, code_page in DOS_CODE_PAGES.items()}


@cache
def _get_byte_cost_table() -> ByteCostTable[str]:
    priors = {
        encoding: {
            tag: prior for tag, prior in prior_by_language.items() if tag not in (UNKNOWN_LANGUAGE, VISUAL_HEBREW)
        }
        for encoding, prior_by_language in _get_legacy_priors().items()
        if encoding not in _LANGUAGE_BY_CJK_ENCODING
    }
    return ByteCostTable(priors, get_decoding_table, _compute_character_steps)


@cache
def _get_pair_indexes(language: str | None) -> list[int]:
    return [index for index, (_, tag) in enumerate(_get_byte_cost_table().pairs) if tag == language]


def _compute_character_steps(character: str, tags: Collection[str], _is_beside_ascii: bool) -> list[int]:
    """Compute the cost of `character` in each language of `tags`, in units of COST_STEP."""
    if (symbol_cost := get_min_symbol_cost(character)) is not None:
        return [quantize_cost(symbol_cost)] * len(tags)
    letter_costs = get_letter_costs(normalize_letter(character))
    case_cost = _UPPERCASE_COST if character.isupper() else 0
    return [quantize_cost(case_cost + letter_costs.get(tag, _ABSENT_LETTER_COST)) for tag in tags]

"""Recognize EBCDIC, and choose among its code pages, which differ mainly in punctuation and national letters."""

import math

from ..decoding.codec import NON_WEB_CODECS, Codec
from ..guessing.code_pages import EBCDIC_CODE_PAGES, compute_code_page_priors
from ..guessing.hints import parse_hints
from ..guessing.languages import get_public_tag
from ..guessing.prefilter import find_likely_languages
from ..guessing.scoring import WordScorer
from ..lazy import compile_lazily
from .priors import EncodingPriors
from .ranking import compute_probabilities
from .result import Candidate
from .scoring_stages import NGRAM_STAGE, ScoredDecoding
from .weights import DECODING_WEIGHTS

_HEAD_BYTES = 256
_SAMPLE_BYTES = 1 << 16
_MAX_WORDS = 24
_MAX_WORD_BYTES = 24
_SPACE = b"\x40"
# The space, the tab, and the line breaks CR, NL and LF.
_WHITESPACE = b"\x40\x05\x0d\x15\x25"
_WHITESPACE_TO_SPACE = bytes.maketrans(_WHITESPACE + b"\0", _SPACE * (len(_WHITESPACE) + 1))
# ASCII's line feed, space, digits and common punctuation are rare controls in EBCDIC.
_ASCII_ONLY_BYTES = bytes([0x0A, *range(0x20, 0x25), *range(0x26, 0x40)])
_MAX_ASCII_ONLY_SHARE = 0.01
_MIN_SEPARATORS_IN_ASCII = 3
_MIN_PROSE_WHITESPACE_SHARE = 0.03
# Control bytes have nothing to do with the choice of a code page.
_GRAPHIC_BYTES = bytes(range(0x41, 0xFF))
_PUNCTUATION_COST = 4.0
# The n-gram model scores one language, and a file may also hold codes and names.
_MAX_COST_PER_CHARACTER = 5.5

_WORD = compile_lazily(r"[^ -/:-?]+")


def may_be_ebcdic(data: bytes) -> bool:
    """Check whether the start of `data` has EBCDIC's whitespace and lacks ASCII's."""
    head = data[:_HEAD_BYTES]
    if len(head) - len(head.translate(None, _ASCII_ONLY_BYTES)) > _MAX_ASCII_ONLY_SHARE * len(head):
        return False
    separator_count = len(head) - len(head.translate(None, _WHITESPACE))
    return separator_count >= (_MIN_SEPARATORS_IN_ASCII if head.isascii() else 1)


def has_sparse_ebcdic_whitespace(data: bytes) -> bool:
    """Check whether the start of `data` has far less of EBCDIC's whitespace than prose has."""
    head = data[:_HEAD_BYTES]
    return len(head) - len(head.translate(None, _WHITESPACE)) < _MIN_PROSE_WHITESPACE_SHARE * len(head)


def rank_ebcdic(data: bytes, priors: EncodingPriors, baseline: Codec | None) -> list[Candidate]:
    """Rank the EBCDIC decodings of `data` and that of the ASCII-compatible codec `baseline`, most probable first."""
    words = _sample_words(data)
    scorer, hints = WordScorer(()), parse_hints(priors.url, priors.language)
    decodings: dict[tuple[str, ...], tuple[ScoredDecoding, Codec]] = {}
    for code_page in EBCDIC_CODE_PAGES:
        if not priors.allows(codec := NON_WEB_CODECS[code_page.python_name]):
            continue
        texts = tuple(map(codec.decode, words))
        prior_costs = {
            tag: -math.log(prior) - hints.compute_bonus((codec.name,), tag) - priors.get_log_prior(codec)
            for tag, prior in compute_code_page_priors(code_page).items()
        }
        decoding = _score_decoding(codec, texts, prior_costs, scorer)
        if texts not in decodings or decoding < decodings[texts][0]:
            decodings[texts] = decoding, codec
    entries = list(decodings.values())
    if baseline:
        # EBCDIC's space is a character of the text here.
        texts = tuple(baseline.decode(word + _SPACE) for word in words[:-1]) + tuple(map(baseline.decode, words[-1:]))
        tags = find_likely_languages(" ".join(texts), only_best=True)
        entries.append((_score_decoding(baseline, texts, dict.fromkeys(tags, 0.0), scorer), baseline))
    if not entries:
        return []
    probabilities = compute_probabilities([decoding for decoding, _ in entries], DECODING_WEIGHTS[NGRAM_STAGE][:1])
    candidates = [
        Candidate(codec, probability, get_public_tag(decoding.tag))
        for (decoding, codec), probability in zip(entries, probabilities, strict=True)
    ]
    return sorted(candidates, key=lambda candidate: -candidate.probability)


def _sample_words(data: bytes) -> list[bytes]:
    """Return the first distinct words of `data`, and one more for each byte value that they lack."""
    spaced = data[:_SAMPLE_BYTES].translate(_WHITESPACE_TO_SPACE)
    words = list(dict.fromkeys(word[:_MAX_WORD_BYTES] for word in spaced.split(_SPACE) if word))[:_MAX_WORDS]
    for byte in _GRAPHIC_BYTES.translate(None, b"".join(words)):
        if (offset := data.find(byte)) >= 0 and not any(byte in word for word in words[_MAX_WORDS:]):
            before = data[max(offset - _MAX_WORD_BYTES // 2, 0) : offset].translate(_WHITESPACE_TO_SPACE)
            after = data[offset : offset + _MAX_WORD_BYTES // 2].translate(_WHITESPACE_TO_SPACE)
            words.append(before.rpartition(_SPACE)[2] + after.partition(_SPACE)[0])
    return words


def _score_decoding(
    codec: Codec, texts: tuple[str, ...], prior_costs: dict[str, float], scorer: WordScorer
) -> ScoredDecoding:
    """Compute the cost of `texts` in the best of the languages in `prior_costs`."""
    words = _WORD.findall(" ".join(texts))
    punctuation_cost = _PUNCTUATION_COST * (sum(map(len, texts)) - sum(map(len, words)))
    max_costs = [
        _MAX_COST_PER_CHARACTER * len(word) if word.isascii() and word.isalnum() else math.inf for word in words
    ]
    cost, tag = min(
        (prior_cost + sum(map(min, [scorer.score_word(word, tag) for word in words], max_costs)), tag)
        for tag, prior_cost in prior_costs.items()
    )
    return ScoredDecoding(cost + punctuation_cost, (codec.name,), tag)

"""Decodes and scores sampled words, with the conventions of data files that the n-gram tables lack."""

import codecs
import functools
import math
import unicodedata
from collections.abc import Sequence

from ..decoding import SINGLE_BYTE, Encoding, get_single_byte_table
from ..decoding.codec import CODEC_BY_NAME
from ..lazy import compile_lazily
from .ngrams import COST_STEP, load_unigram_costs
from .sampling import SampledWord
from .scoring import WordScorer

# A number with a unit or a sign that the n-grams would score as a Greek word or a rare symbol, or a field
# delimiter as `sample_words` marks it.
_QUANTITY = compile_lazily(
    r"[±＋－≤≥]?[0-9]*(?:[kKM]?[ΩΩ]|[µμ](?:[AFHLSVWglms]|mol|Sv)|[℃℉㎎㎏㎜㎝㎞㎡])"
    r"|[ΦφØø][0-9]+(?:×[0-9]+)*(?:mm)?|±[0-9]+|\|[¤¦§¬°¶·þÿ]\|"
)
_QUANTITY_COST = 7.5
_QUANTITY_CHARACTER_COST = 1.25
# Text art and tables: any sequence of these is plausible, and so is one as a character literal.
_BOX_DRAWING = compile_lazily(r"[─│┌┐└┘├┤┬┴┼━┃┏┓┗┛┣┫┳┻╋]{2,}|[═║╔╗╚╝╠╣╦╩╬]{2,}|[▀▄█▌▐░▒▓]{2,}|\\[─-╋]")
_VERTICAL_BORDERS = "│║"
_BOX_DRAWING_COST = 6.0
_BOX_CHARACTER_COST = 2.0
HEBREW_ABBREVIATION_MARKS = "׳״"
_MISPLACED_ABBREVIATION_MARK = compile_lazily("[׳״](?:[A-Za-z]|(?<=[A-Za-z].))")
_MISPLACED_MARK_COST = 15.0
_HALF_WIDTH_KANA = compile_lazily("[\uff66-\uff9f]{2,}")
# No word starts with a small kana, a prolonged sound mark, "n" or a voicing mark.
_NON_INITIAL_KANA = frozenset("ｦｧｨｩｪｫｬｭｮｯｰﾝﾞﾟ")
_MISPLACED_KANA = compile_lazily("(?<![ｷｼﾁﾆﾋﾐﾘﾃﾌﾞﾟ])[ｬｭｮ]|(?<![ｳｸｼﾁﾂﾃﾄﾌﾞ])[ｧｨｩｪｫ]|ｦ")
_MISPLACED_KANA_COST = 5.0
_UNKNOWN_KANA_COST = 10.0
_KANA_WORD_END_COST = 2.0
_HIRAGANA_OFFSET = ord("ア") - ord("あ")


class SampleScorer(WordScorer):
    """Also knows units, box drawing, and names in half-width katakana."""

    def score_word(self, word: str, tag: str) -> float:
        if (content := word.strip(_VERTICAL_BORDERS)) != word:
            return _BOX_DRAWING_COST + (self.score_word(content, tag) if content else 0)
        typography_cost, max_cost = _analyze_data_word(word)
        return min(super().score_word(word, tag) + typography_cost, max_cost)

    def _compute_run_cost(self, run: str, tag: str) -> float:
        cost = super()._compute_run_cost(run, tag)
        return min(cost, _compute_kana_cost(run)) if tag == "ja" and _HALF_WIDTH_KANA.fullmatch(run) else cost


def decode_words(words: Sequence[SampledWord], name: str) -> list[str]:
    """Decode each of `words` with the encoding `name`, dropping the incomplete last character of a truncated word."""
    data = b"\n".join([word.data for word in words]) + b"\n"
    if name == Encoding.UTF_8:
        # A correctly encoded U+FFFD is scored as a symbol (U+FFFC), not as a decode error.
        data = data.replace("\ufffd".encode(), "\ufffc".encode())
    table = get_scoring_table(name)
    texts = (codecs.charmap_decode(data, "strict", table)[0] if table else CODEC_BY_NAME[name].decode(data)).split("\n")
    return [
        text.removesuffix("\ufffd") if word.is_truncated else text for word, text in zip(words, texts, strict=False)
    ]


@functools.cache
def get_scoring_table(name: str) -> str | None:
    """Get the character to score for each byte of the encoding `name`, or None unless it is a single-byte one."""
    codec = CODEC_BY_NAME[name]
    if name in SINGLE_BYTE:
        return get_single_byte_table(Encoding(name))
    if codec.web_encoding or codec.is_multi_byte:
        return None
    table = codec.decode(bytes(range(256)))
    return table[:128] + "".join(map(_normalize_character, table[128:]))


def _normalize_character(character: str) -> str:
    """Return the character that the model knows in place of the decoded non-ASCII byte `character`."""
    if "\ufb50" <= character <= "\ufefc":
        # An Arabic presentation form.
        return unicodedata.normalize("NFKC", character)[-1]
    if character.isascii():
        # The Arabic Macintosh encodings have right-to-left copies of the space and the ASCII punctuation.
        return "\xa0" if character == " " else "،"
    return character


@functools.lru_cache(maxsize=1024)
def _analyze_data_word(word: str) -> tuple[float, float]:
    """Compute the cost to add to that of `word`, and an upper bound on the sum."""
    return _MISPLACED_MARK_COST if _MISPLACED_ABBREVIATION_MARK.search(word) else 0.0, _compute_data_cost(word)


def _compute_data_cost(word: str) -> float:
    """Compute the cost of `word` as a quantity or as box drawing, or infinity if it is neither."""
    if _QUANTITY.fullmatch(word):
        return _QUANTITY_COST + _QUANTITY_CHARACTER_COST * (len(word) - 1)
    return _BOX_DRAWING_COST + _BOX_CHARACTER_COST * len(word) if _BOX_DRAWING.fullmatch(word) else math.inf


def _compute_kana_cost(run: str) -> float:
    """Compute the cost of half-width `run`. Old systems wrote all Japanese that way, not only loanwords."""
    costs = _get_kana_costs()
    misplaced_count = len(_MISPLACED_KANA.findall(run)) + (run[0] in _NON_INITIAL_KANA)
    return (
        _KANA_WORD_END_COST
        + _MISPLACED_KANA_COST * misplaced_count
        + sum(costs.get(letter, _UNKNOWN_KANA_COST) for letter in unicodedata.normalize("NFKC", run))
    )


@functools.cache
def _get_kana_costs() -> dict[str, float]:
    """Get the cost of each katakana in kana-only text: an equal mixture of the katakana and hiragana frequencies."""
    frequencies = {letter: math.exp(-steps * COST_STEP) for letter, steps in load_unigram_costs("ja").items()}
    letters = [*map(chr, range(ord("ァ"), ord("ヵ"))), "ー"]
    katakana = [frequencies.get(letter, 0) for letter in letters]
    hiragana = [frequencies.get(chr(ord(letter) - _HIRAGANA_OFFSET), 0) for letter in letters]
    return {
        letter: -math.log((first / sum(katakana) + second / sum(hiragana)) / 2)
        for letter, first, second in zip(letters, katakana, hiragana, strict=True)
        if first or second
    }

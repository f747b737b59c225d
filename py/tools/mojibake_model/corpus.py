"""Samples correct words, cells and lines."""

import random
import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Literal, NamedTuple

from encodingmatrix.guessing.languages import LANGUAGES

from .sources import ENGLISH, KAOMOJI, SCIENCE

Unit = Literal["word", "cell", "line"]

_MIN_TEXTS_PER_TAG = 50
_MAX_CELL_LENGTH = 24
# The weight of a language that the language model lacks, on the scale of `Language.share`.
_UNMODELLED_SHARE = 0.08
_TOPIC_SHARE = 0.5
CJK_TAGS = ("zh-Hans", "zh-Hant", "ja", "ko")
_WORD = re.compile(r"[^\W\d_]{2,}")
_UNSPACED_WORD = re.compile("[\u0e01-\u0e4e]{2,9}|[\u3041-\u30fc\u4e00-\ud7a3]{2,5}")
_UNSPACED_RUN = re.compile("[\u0e01-\u0e4e\u3041-\u30fc\u4e00-\ud7a3]+")
WRAPPERS = (
    "„{}“ „{}” «{}» »{}« “{}” ‘{}’ ‚{}‘ {}… {}® {}™ {}’s {}¹ {}² ¡{}! ¿{}? ©{} {}† {}—{} {}·{} {}• {}\xa0:".split(" ")
)


class Sample(NamedTuple):
    text: str
    tag: str


class Corpus:
    """Texts by language tag or topic. All sampling uses `rng`, so a seed determines the examples."""

    def __init__(self, texts_by_tag: Mapping[str, list[str]], rng: random.Random) -> None:
        self.rng = rng
        self.texts_by_tag = {tag: texts for tag, texts in texts_by_tag.items() if len(texts) >= _MIN_TEXTS_PER_TAG}
        self._english_words = _WORD.findall(" ".join(self.texts_by_tag.pop(ENGLISH)).lower())
        self._tags = list(self.texts_by_tag)
        # The square root keeps the frequent languages frequent without starving the others.
        self._cumulative_weights = list(accumulate(_get_share(tag) ** 0.5 for tag in self._tags))
        self._lines_by_tag = {
            tag: [text for text in texts if len(text.encode()) > _MAX_CELL_LENGTH] or texts
            for tag, texts in self.texts_by_tag.items()
        }

    def draw_sample(self, unit: Unit, tags: tuple[str, ...] = ()) -> Sample:
        """Return a random non-ASCII `unit` of text, in one of `tags` if any are given."""
        rng, tags = self.rng, tuple(tag for tag in tags if tag in self.texts_by_tag)
        while True:
            tag = rng.choice(tags) if tags else rng.choices(self._tags, cum_weights=self._cumulative_weights)[0]
            # Half of the words come from lines, since the names in the short texts outnumber ordinary words.
            is_from_line = unit == "line" or (unit == "word" and rng.random() < 0.5)
            text = rng.choice((self._lines_by_tag if is_from_line else self.texts_by_tag)[tag])
            if unit == "word":
                if not (words := _find_words(text, tag)):
                    continue
                text = rng.choice(words)
            if unit != "cell" or len(text) <= _MAX_CELL_LENGTH:
                return Sample(text, tag)

    def draw_ascii_words(self, count: int) -> str:
        return " ".join(self.rng.choices(self._english_words, k=count))


def _get_share(tag: str) -> float:
    if tag in (SCIENCE, KAOMOJI):
        return _TOPIC_SHARE
    return LANGUAGES[tag].share if tag in LANGUAGES else _UNMODELLED_SHARE


def _find_words(text: str, tag: str) -> list[str]:
    if tag in (*CJK_TAGS, "th"):
        return list(filter(_UNSPACED_WORD.fullmatch, _UNSPACED_RUN.findall(text)))
    words = _WORD.findall(text) if tag in LANGUAGES else text.split()
    return [word for word in words if not word.isascii()]

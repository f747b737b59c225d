"""Labelled examples: generated mojibake, ordinary correct text, and mined hard negatives."""

import itertools
import math
import random
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple, get_args

from encodingmatrix.mojibake.anomalies import count_anomalies
from encodingmatrix.mojibake.candidates import Candidate
from encodingmatrix.mojibake.generators import generate_structural_candidates, iter_reencodings

from .corpus import Corpus, Sample, Unit
from .derivations import DERIVATIONS
from .families import CORRECT, FAMILIES, Family
from .sources import KAOMOJI, SCIENCE, Split, load_texts
from .variations import vary_sample

MINED_NEGATIVES = "hard negatives, mined"
DERIVED_NEGATIVES = "hard negatives, derived"

_SHARD_COUNT = 3
_HARD_NEGATIVE_COUNT = 1500
_MAX_MINED_TEXTS_PER_TAG = 5000
_MAX_ATTEMPTS_PER_EXAMPLE = 200


class Example(NamedTuple):
    """`text` is the input. If `is_lossy`, the expected result is `original` with U+FFFD for some characters."""

    family: str
    unit: str
    text: str
    original: str
    is_lossy: bool = False

    def accepts(self, result: str) -> bool:
        """Check whether `result` is right. After a loss, nine in ten surviving characters must be the original's."""
        if not self.is_lossy or result == self.original:
            return result == self.original
        recovered = Counter(character for character in result if character > "\x7f" and character != "\ufffd")
        invented_count = (recovered - Counter(self.original)).total()
        return result != self.text and "\ufffd" in result and 10 * invented_count <= recovered.total()


def load_training_texts(for_classifier: bool) -> dict[str, list[str]]:
    """Load the training texts of the classifier, or those of the models that take its output as a feature."""
    return {
        tag: [text for text in texts if bool(zlib.crc32(text.encode()) % _SHARD_COUNT) == for_classifier]
        for tag, texts in load_texts("training").items()
    }


def generate_examples(split: Split, seed: int = 0, scale: float = 1) -> list[Example]:
    """Generate the examples of `split`, from text that the classifier has not seen. `scale` multiplies their number."""
    texts_by_tag = load_training_texts(for_classifier=False) if split == "training" else load_texts(split)
    corpus = Corpus(texts_by_tag, random.Random(f"{split} {seed}"))
    examples = list(iter_family_examples(corpus, scale, {}))
    count = math.ceil(scale * _HARD_NEGATIVE_COUNT)
    derived_texts = _select_hard_negatives(iter_derived_texts(corpus), corpus.rng)
    for name, texts in ((MINED_NEGATIVES, _find_reversible_texts(corpus)), (DERIVED_NEGATIVES, derived_texts)):
        examples += (Example(name, "cell", text, text) for text in itertools.islice(texts, count))
    return examples


def iter_family_examples(corpus: Corpus, scale: float, scale_by_family: Mapping[str, float]) -> Iterator[Example]:
    """Generate examples of every family. `scale` multiplies their number, and so does `scale_by_family`."""
    for family in FAMILIES:
        for unit, base_count in zip(get_args(Unit), family.counts, strict=True):
            count = math.ceil(base_count * scale * scale_by_family.get(family.name, 1))
            yield from itertools.islice(_iter_family(corpus, family, unit, count), count)


def _iter_family(corpus: Corpus, family: Family, unit: Unit, count: int) -> Iterator[Example]:
    rng = corpus.rng
    for _ in range(_MAX_ATTEMPTS_PER_EXAMPLE * count):
        sample = vary_sample(corpus, corpus.draw_sample(unit, family.tags), unit)
        if family.name == "UTF-16" and rng.random() < 0.5:
            sample = Sample(corpus.draw_ascii_words(rng.randint(2, 8)).capitalize(), "en")
        try:
            text = family.misdecode(sample, rng)
        except UnicodeError:
            continue
        if (text != sample.text) != (family.name == CORRECT):
            yield Example(family.name, unit, text, sample.text, family.is_lossy)


def is_hard_negative(text: str) -> bool:
    """Check whether the correct `text` has a structural candidate, or is anomalous and has any re-encoding."""
    return _has_structural_candidate(text) or bool(count_anomalies(text) and any(iter_reencodings(text)))


def _has_structural_candidate(text: str) -> bool:
    """Check whether a misdecoding of UTF-8 can explain `text`. Any two CJK characters could be swapped UTF-16."""
    return any(candidate.last_misdecoding for candidate in generate_structural_candidates(Candidate(text)))


def _find_reversible_texts(corpus: Corpus) -> Iterator[str]:
    """Generate the hard negatives among the texts and their words, taking turns between languages and topics."""
    iterators = []
    for tag, texts in corpus.texts_by_tag.items():
        sampled_texts = corpus.rng.sample(texts, min(len(texts), _MAX_MINED_TEXTS_PER_TAG))
        parts = dict.fromkeys(part for text in sampled_texts for part in (text, *text.split()) if not part.isascii())
        iterators += [filter(is_hard_negative, parts)] * (6 if tag in (SCIENCE, KAOMOJI) else 1)
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*iterators)))


def iter_derived_texts(corpus: Corpus) -> Iterator[str]:
    """Generate unusual correct texts without end."""
    while True:
        (derive,) = corpus.rng.choices(list(DERIVATIONS), list(DERIVATIONS.values()))
        if not (text := derive(corpus)).isascii():
            yield text


def _select_hard_negatives(texts: Iterator[str], rng: random.Random) -> Iterator[str]:
    """Select the hard negatives among `texts`. Most anomalous ones are skipped, to favour structural candidates."""
    return (
        text for text in texts if _has_structural_candidate(text) or (rng.random() < 0.3 and is_hard_negative(text))
    )

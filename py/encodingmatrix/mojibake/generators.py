"""Candidate generators. Each reverses the last transformation that may have been applied to a text.

Generation is cheap, because it leaves the scoring of whole candidates to `ranking`.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from math import inf
from operator import itemgetter

from ..lazy import compile_lazily
from .anomalies import ACCENTED_WORD, CJK_AS_WESTERN, count_anomalies, count_non_ascii
from .candidates import Candidate
from .legacy_encodings import estimate_source_costs
from .misdecodings import (
    PARTIAL_EXTENTS,
    UTF_8,
    VALID_UTF_8_TEXT,
    WESTERN_UTF_8,
    Extent,
    Misdecoding,
    is_dos_file_name,
    iter_misdecoded_spans,
)
from .text_transformations import BOM, TEXT_TRANSFORMATIONS
from .utf_8_recovery import (
    CORRUPTION_SETS,
    REPLACED,
    TRUNCATED,
    VALID_SEQUENCES,
    Corruption,
    RecoveredText,
    decode_valid_utf_8,
)
from .wrong_decoders import WESTERN_DECODER, WRONG_DECODERS, WrongDecoder

_MAX_DECODERS_WITH_CORRUPTION = 4
# A few words of correct text can re-encode to this many valid continuation bytes by coincidence.
_MAX_COINCIDENTAL_CONTINUATION_BYTES = 6
_MAX_LEGACY_CANDIDATES = 12
_MAX_PARTIAL_LEGACY_CANDIDATES = 3
# An estimated cost is pruned above _BEAM_FACTOR times the lowest one plus _BEAM_WIDTH.
_BEAM_FACTOR = 1.25
_BEAM_WIDTH = 10.0
_DEFAULT_ESTIMATE_TOLERANCE = 3.0
_DOS_FILE_NAME_DISCOUNT = 5.0
_TOLERANCE_PER_ANOMALY = 3.0

# Traces of corrupt or partial UTF-8 that are not anomalies.
_CORRUPTION_SIGNATURE = compile_lazily(
    r"""[ÂÃÄÅÐ×][\ '"] | Ã[a-z] | [a-z]A[\xa1-\xbf] | a€
      | [ÐÑ×-Ù][\x80-\xbf\u0152-\u02dc\u2013-\u2122] | [\xe0-\xef][\x80-\xbf\u0152-\u02dc\u2013-\u2122]{2}
      | [^\0-\x7f](?:\ufffd|\?[^\ ]) | \?[^\0-\x7f]""",
    re.VERBOSE,
)

# The estimated cost of the decoded text, its source encoding, and the decoder that was applied instead.
_Estimate = tuple[float, str, WrongDecoder]


def generate_normalized_forms(candidate: Candidate) -> Iterator[Candidate]:
    """Yield `candidate`, and its text with each benign transformation reversed, since those can conceal mojibake."""
    yield candidate
    yield from _reverse_text_transformations(candidate, is_benign=True)


def _reverse_text_transformations(candidate: Candidate, is_benign: bool) -> Iterator[Candidate]:
    for transformation in TEXT_TRANSFORMATIONS:
        if transformation.is_benign == is_benign:
            text = transformation.reverse_text(candidate.text)
            if text != candidate.text:
                yield candidate.extend_chain(transformation, RecoveredText(text))


def generate_structural_candidates(candidate: Candidate) -> Iterator[Candidate]:
    """Yield the extensions of `candidate` that have structural evidence: mostly, that it re-encodes to valid UTF-8."""
    yield from _reverse_text_transformations(candidate, is_benign=False)
    for form in generate_normalized_forms(candidate):
        for misdecoding, recovered in _iter_utf_8_recoveries(form.text):
            child = form.extend_chain(misdecoding, recovered)
            yield _remove_misdecoded_bom(child, form)
            # Look one layer ahead: text that was misdecoded twice may score no better with only one layer reversed.
            if (is_conclusive_recovery(child) or misdecoding in WESTERN_UTF_8) and count_anomalies(child.text):
                yield from _reverse_text_transformations(child, is_benign=False)
                for inner, inner_recovered in _iter_exact_recoveries(child.text):
                    yield _remove_misdecoded_bom(child.extend_chain(inner, inner_recovered), child)


def _remove_misdecoded_bom(candidate: Candidate, parent: Candidate) -> Candidate:
    """Return `candidate` without a BOM that its last layer revealed, which would stay in the text invisibly."""
    text = BOM.reverse_text(candidate.text)
    return (
        candidate
        if text == candidate.text or parent.text.startswith("\ufeff")
        else candidate.extend_chain(BOM, RecoveredText(text))
    )


def is_conclusive_recovery(candidate: Candidate) -> bool:
    """Check whether the last step of `candidate` recovered only valid UTF-8, and too much to be a coincidence."""
    misdecoding = candidate.last_misdecoding
    if not misdecoding or misdecoding != Misdecoding(misdecoding.decoder, UTF_8):
        return False
    return len(candidate.text.encode()) - len(candidate.text) > _MAX_COINCIDENTAL_CONTINUATION_BYTES


def _iter_exact_recoveries(text: str) -> Iterator[tuple[Misdecoding, RecoveredText]]:
    """Iterate over each misdecoding under which all of `text` re-encodes to valid UTF-8, with its result."""
    for data, decoder in iter_reencodings(text):
        if VALID_UTF_8_TEXT.fullmatch(data) and not data.isascii():
            misdecoding = Misdecoding(decoder, UTF_8)
            if recovered := misdecoding.recover_text(text):
                yield misdecoding, recovered


def _iter_utf_8_recoveries(text: str) -> Iterator[tuple[Misdecoding, RecoveredText]]:
    """Iterate over the exact recoveries of `text`. Unless one is conclusive, also yield corrupt and partial ones."""
    exact_recoveries = list(_iter_exact_recoveries(text))
    yield from exact_recoveries
    if not (count_anomalies(text) or _CORRUPTION_SIGNATURE.search(text)):
        return
    for misdecoding, recovered in exact_recoveries:
        is_conclusive = is_conclusive_recovery(Candidate(recovered.text, (misdecoding,)))
        if (is_conclusive or misdecoding in WESTERN_UTF_8) and not count_anomalies(recovered.text):
            return
    # Reversed, so that of decoders with equal bytes the first in WRONG_DECODERS remains.
    decoder_by_bytes = {decoder.encode_with_replacement(text): decoder for decoder in reversed(_select_decoders(text))}
    evidence = {decoder: _compute_utf_8_evidence(data) for data, decoder in decoder_by_bytes.items()}
    ranked_decoders = sorted(evidence, key=lambda decoder: decoder.cost - evidence[decoder])
    for decoder in ranked_decoders[:_MAX_DECODERS_WITH_CORRUPTION]:
        if evidence[decoder] or not decoder.cost:
            yield from _iter_corrupt_recoveries(text, decoder)
            for extent in PARTIAL_EXTENTS:
                misdecoding = Misdecoding(decoder, UTF_8, extent=extent)
                if partial_recovery := misdecoding.recover_text(text):
                    yield misdecoding, partial_recovery


def _compute_utf_8_evidence(data: bytes) -> int:
    """Score the valid sequences in `data`: 2 for two bytes, and 6 for three, which are rarely valid by coincidence."""
    valid_bytes = b"".join(VALID_SEQUENCES.findall(data))
    return 4 * len(valid_bytes) - 6 * len(decode_valid_utf_8(valid_bytes))


def _iter_corrupt_recoveries(text: str, decoder: WrongDecoder) -> Iterator[tuple[Misdecoding, RecoveredText]]:
    """Yield each minimal set of corruptions that explains `text` as UTF-8 misdecoded by `decoder`, with its result."""
    if not (data := decoder.encode_text(text)) or VALID_UTF_8_TEXT.fullmatch(data):
        return
    matched_sets: list[set[Corruption]] = []
    texts: set[str] = set()
    for corruptions in [(REPLACED,)] if decoder.multi_byte_codec else CORRUPTION_SETS:
        if not all(corruption.may_apply_to(data) for corruption in corruptions):
            continue
        if any(map(set(corruptions).issuperset, matched_sets)):
            continue
        misdecoding = Misdecoding(decoder, UTF_8, corruptions)
        if (recovered := misdecoding.recover_text(text)) and recovered.text not in texts:
            texts.add(recovered.text)
            if not any(corruption.drops_bytes for corruption in corruptions):
                matched_sets.append(set(corruptions))
            yield misdecoding, recovered


def iter_reencodings(text: str) -> Iterator[tuple[bytes, WrongDecoder]]:
    """Iterate over the bytes that each wrong decoder would turn into `text`, with that decoder, most probable first."""
    decoders = _select_decoders(text, _get_decoders_for_character(max(text, default="")))
    return ((data, decoder) for decoder in decoders if (data := decoder.encode_text(text)))


def _select_decoders(text: str, decoders: Collection[WrongDecoder] = WRONG_DECODERS) -> list[WrongDecoder]:
    """Select the `decoders` whose signature, if they have one, is in `text`. ASCII text needs none."""
    if text.isascii():
        return []
    return [decoder for decoder in decoders if decoder.may_produce(text)]


@lru_cache(maxsize=4096)
def _get_decoders_for_character(character: str) -> list[WrongDecoder]:
    """Get the decoders that may produce `character`. This avoids a slow UnicodeEncodeError from most others."""
    return [decoder for decoder in WRONG_DECODERS if decoder.multi_byte_codec or decoder.encode_text(character)]


def generate_legacy_candidates(
    candidate: Candidate, language: str | None, tolerance: float = _DEFAULT_ESTIMATE_TOLERANCE
) -> Iterator[Candidate]:
    """Generate the extensions of `candidate` that reverse the misdecoding of a legacy encoding.

    Their cost, as estimated from letter frequencies, may exceed that of the unchanged text by `tolerance`.
    """
    text, anomaly_count = candidate.text, count_anomalies(candidate.text)
    # Reversed, so that of decoders with equal bytes the first in WRONG_DECODERS remains.
    decoder_by_bytes = dict(reversed(list(iter_reencodings(text))))
    estimates = [
        (cost, encoding, decoder)
        for data, decoder in decoder_by_bytes.items()
        for cost, encoding in estimate_source_costs(data, language)
    ]
    unchanged_cost = min((cost for cost, encoding, decoder in estimates if encoding == decoder.name), default=inf)
    max_cost = unchanged_cost + tolerance + _TOLERANCE_PER_ANOMALY * anomaly_count
    yield from _generate_best_candidates(candidate, estimates, "all", _MAX_LEGACY_CANDIDATES, max_cost)
    for extent in (
        PARTIAL_EXTENTS if anomaly_count > 1 or CJK_AS_WESTERN.search(text) or ACCENTED_WORD.search(text) else ()
    ):
        partial_text = " ".join(text[start:end] for start, end in iter_misdecoded_spans(text, WESTERN_DECODER, extent))
        if count_non_ascii(partial_text) < count_non_ascii(text):
            data = WESTERN_DECODER.encode_with_replacement(partial_text)
            estimates = [(cost, encoding, WESTERN_DECODER) for cost, encoding in estimate_source_costs(data, language)]
            yield from _generate_best_candidates(candidate, estimates, extent, _MAX_PARTIAL_LEGACY_CANDIDATES)


def _generate_best_candidates(
    parent: Candidate, estimates: list[_Estimate], extent: Extent, max_count: int, max_cost: float = inf
) -> Iterator[Candidate]:
    """Yield extensions of `parent` for the lowest `estimates`, up to `max_count` distinct texts and `max_cost`."""
    ranked = sorted(
        (
            (cost + decoder.cost - _DOS_FILE_NAME_DISCOUNT * is_dos_file_name(decoder, encoding), encoding, decoder)
            for cost, encoding, decoder in estimates
        ),
        key=itemgetter(0),
    )
    texts: set[str] = set()
    for cost, encoding, decoder in ranked:
        if len(texts) >= max_count or cost > min(_BEAM_FACTOR * ranked[0][0] + _BEAM_WIDTH, max_cost):
            return
        if encoding == decoder.name:
            continue
        misdecoding = Misdecoding(decoder, encoding, extent=extent)
        if not (recovered := misdecoding.recover_text(parent.text)) and extent == "all":
            misdecoding = misdecoding._replace(corruptions=(TRUNCATED,))
            recovered = misdecoding.recover_text(parent.text)
        if recovered and recovered.text != parent.text:
            texts.add(recovered.text)
            yield parent.extend_chain(misdecoding, recovered)

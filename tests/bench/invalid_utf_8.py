"""Measure how documents with UTF-8 decode errors are decoded, on messages that `tools.detection` does not fit on."""

import random
from collections import Counter, defaultdict

import encodingmatrix as em
from encodingmatrix.analysis import Analysis
from encodingmatrix.sniffing import Context
from tests.bench.catalogs import build_page
from tools.detection.catalogs import load_messages
from tools.detection.gap_cases import GapCase, generate_gap_cases

SEED = 2
CASE_COUNT = 2000
TRIAL_COUNT = 500
OUTCOMES = ("exact", "exact, suspected", "U+FFFD, suspected", "U+FFFD", "wrong, unsure", "wrong, sure")


def generate_three_byte_cases():
    """Generate ASCII pages that declare UTF-8, each with three random non-ASCII bytes."""
    rng = random.Random(SEED)
    messages = [message for message in load_messages("en", "held-out") if message.isascii()]
    for position in ("scattered", "adjacent", "as a word"):
        for _ in range(TRIAL_COUNT):
            body = " ".join(rng.sample(messages, 4)).encode()
            if position == "as a word":
                offsets = [body.index(b" ", rng.randrange(body.rindex(b" ")))] * 3
                body = body[: offsets[0]] + b" " + body[offsets[0] :]
                offsets = [offset + 1 for offset in offsets]
            else:
                offsets = rng.sample(range(len(body)), 3) if position == "scattered" else [rng.randrange(len(body))] * 3
            for offset in offsets:
                body = body[:offset] + bytes([rng.randrange(0x80, 0x100)]) + body[offset:]
            data = build_page("<p>@@</p>", "utf-8").encode().replace(b"@@", body)
            yield GapCase(f"three random bytes, {position}", "en", data, data.decode(errors="replace"), ())


def classify_outcome(case):
    """Return the item of OUTCOMES for `case`. "U+FFFD" means that text was taken for invalid bytes."""
    labels = [codec.name for codec in case.declared]
    prefix = f"<meta charset={labels[-1]}>" if labels else ""
    content_type = f"text/html; charset={labels[0]}" if labels else None
    analysis = Analysis(em.Document("", prefix.encode() + case.data), Context(content_type))
    text, detection = analysis.transcoded.data.decode().removeprefix(prefix), analysis.detection
    suffix = ", suspected" if detection.suspected else ""
    if text == case.text:
        return "exact" + suffix
    if text == case.data.decode(errors="replace"):
        return "U+FFFD" + suffix
    return "wrong, sure" if detection.is_confident else "wrong, unsure"


def main():
    counts_by_family = defaultdict(Counter)
    for case in (*generate_three_byte_cases(), *generate_gap_cases("held-out", SEED, CASE_COUNT)):
        counts_by_family[case.family][classify_outcome(case)] += 1
    print(f"{'':38}{'of':>5}" + "".join(f"{outcome:>19}" for outcome in OUTCOMES))
    for family, counts in counts_by_family.items():
        print(f"{family:38}{counts.total():5}" + "".join(f"{counts[outcome]:19}" for outcome in OUTCOMES))


if __name__ == "__main__":
    main()

"""Benchmark repair(): its recovery rate, its false positives on correct pages, and its speed.

ENCODINGMATRIX_PAGES may name a directory of modern pages, such as the test pages of mozilla/readability.
"""

import contextlib
import html
import os
import time
from collections import Counter
from pathlib import Path

import chardet
import ftfy

import encodingmatrix as em
from encodingmatrix.decoding import decode_as
from tests.bench.timing import measure_mean_ms
from tests.fixes.scenarios import (
    generate_scenarios,
    is_recovered,
    iter_corpus_pages,
    misdecode_bytes,
    strip_declarations,
)
from tests.shared import load_cases, load_shared_cases

BYTES_BY_SIZE_LABEL = {"2 kB": 2_000, "10 MB": 10_000_000}
MIN_TIMING_SECONDS = 0.2


def repair_with_ftfy(case):
    """Return the baseline's text for `case`: decoded as browsers do, then fixed by ftfy."""
    return ftfy.fix_encoding(em.decode(case["data"], content_type=case["content_type"], url=case["url"])[0])


def repair_with_chardet_and_ftfy(data):
    return ftfy.fix_encoding(data.decode(chardet.detect(data)["encoding"] or "utf-8", "replace"))


def measure_case_recovery():
    cases = [case for case in load_cases("repair") if case["intended_text"]]
    recovered_count = baseline_count = 0
    for case in cases:
        with contextlib.suppress(em.InputError):
            result = em.repair(case["data"], case["content_type"], case["url"])
            recovered_count += is_recovered(result.data, case["intended_text"])
        baseline_count += case["intended_text"] in html.unescape(repair_with_ftfy(case))
    print(
        f"tests/data/repair.jsonl: {recovered_count} of {len(cases)} recovered; "
        f"browser decoding and ftfy recover {baseline_count}"
    )


def measure_scenario_recovery():
    case_counts, recovered_counts = Counter(), Counter()
    for scenario in generate_scenarios():
        result = em.repair(scenario.data, scenario.content_type)
        case_counts[scenario.category] += 1
        recovered_counts[scenario.category] += is_recovered(result.data, scenario.expected_text)
    print(f"generated one-sentence pages: {recovered_counts.total()} of {case_counts.total()} recovered")
    for category, case_count in case_counts.items():
        print(f"  {category:24}{recovered_counts[category]:4} of {case_count}")


def measure_false_positives():
    page_count = flagged_count = corrupted_count = 0
    for _, data, content_type, text in iter_corpus_pages():
        findings = em.analyze(data, content_type=content_type).findings
        page_count += 1
        flagged_count += any(finding.severity != "note" for finding in findings)
        corrupted_count += strip_declarations(em.repair(data, content_type).data.decode()) != strip_declarations(text)
    print(
        f"corpus, correctly declared and in UTF-8: {page_count} pages, "
        f"{flagged_count} with an error or warning, {corrupted_count} corrupted"
    )


def measure_corpus_recovery():
    case_counts, recovered_counts = Counter(), Counter()
    for case in load_shared_cases("corpus/pages.jsonl"):
        text = decode_as(case["data"], case["encoding"])
        inputs = {
            "undeclared": case["data"],
            "misdecoded UTF-8": misdecode_bytes(text.encode(), "windows-1252").encode(),
        }
        if case["encoding"] != "UTF-8" and (mojibake := misdecode_bytes(case["data"], "windows-1252")) != text:
            inputs["misdecoded legacy"] = mojibake.encode()
        for category, data in inputs.items():
            case_counts[category] += 1
            recovered_counts[category] += strip_declarations(em.repair(data).data.decode()) == strip_declarations(text)
    for category, case_count in case_counts.items():
        print(f"corpus, {category}: {recovered_counts[category]} of {case_count} recovered exactly")


def measure_repair_ms(data):
    """Compute the mean CPU milliseconds of repair(`data`), repeated for at least MIN_TIMING_SECONDS."""
    call_count, start_time = 0, time.process_time()
    while not call_count or time.process_time() - start_time < MIN_TIMING_SECONDS:
        em.repair(data)
        call_count += 1
    return 1000 * (time.process_time() - start_time) / call_count


def encode_truncated_utf_8(text, max_bytes):
    return text.encode()[:max_bytes].decode(errors="ignore").encode()


def measure_speed():
    cases = [case for case in load_shared_cases("corpus/pages.jsonl") if case["encoding"] == "windows-1251"]
    text = "".join(decode_as(case["data"], "windows-1251") for case in cases if case["id"].endswith(".html"))
    text = text[text.index("о") :]
    for size_label, size in BYTES_BY_SIZE_LABEL.items():
        body = "<meta charset=utf-8>" + text * (size // len(text) + 1)
        documents = {
            "correct UTF-8": encode_truncated_utf_8(body, size),
            "windows-1251": body.encode("cp1251", "replace")[:size],
            "mojibake": encode_truncated_utf_8(misdecode_bytes(body.encode(), "windows-1252"), size),
        }
        for name, data in documents.items():
            print(f"repair, {size_label:6}{name:14}{measure_repair_ms(data):9.1f} ms")


def compare_with_chardet_and_ftfy(dataset_name, pages):
    timings_ms = []
    for repair in em.repair, repair_with_chardet_and_ftfy:
        for data in pages[::8]:  # Warm-up.
            repair(data)
        timings_ms.append(measure_mean_ms(repair, pages))
    print(f"{dataset_name}, correct: repair {timings_ms[0]:.1f} ms per page, chardet and ftfy {timings_ms[1]:.1f} ms")


def main():
    measure_case_recovery()
    measure_scenario_recovery()
    measure_false_positives()
    measure_corpus_recovery()
    measure_speed()
    compare_with_chardet_and_ftfy("corpus", [case["data"] for case in load_shared_cases("corpus/pages.jsonl")])
    if pages_directory := os.environ.get("ENCODINGMATRIX_PAGES"):
        pages = [path.read_bytes() for path in Path(pages_directory).rglob("source.html")]
        compare_with_chardet_and_ftfy("modern pages", pages)


if __name__ == "__main__":
    main()

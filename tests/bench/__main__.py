"""Run benchmarks: python3 build.py bench [NAME...]"""

import argparse
from importlib import import_module

BENCHMARK_NAMES = """
    matrix decode features detection invalid_utf_8 guessing guessing_speed text false_positives mojibake
    mojibake_documents mojibake_model repair migration fix_site captures streaming entry_points check cli web_app
    web_app_site worst_case worst_case_web_app
""".split()

parser = argparse.ArgumentParser(description="Run benchmarks, and print each result with its baseline.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARK_NAMES)} (default: all)")
names = parser.parse_args().names or BENCHMARK_NAMES
if unknown_names := [name for name in names if name not in BENCHMARK_NAMES]:
    parser.error(f"unknown NAME {', '.join(map(repr, unknown_names))}; expected any of {', '.join(BENCHMARK_NAMES)}")
for name in names:
    print(f"\n== {name}", flush=True)
    import_module(f"tests.bench.{name}").main()

"""NOTICES.txt must cover what is compiled into the site's Wasm modules."""

import re

import pytest

from tools.site.notices import render_notices
from tools.site.paths import NODE_MODULES

# Panic messages embed the source path of each crate that can panic.
CRATE_PATH = re.compile(rb"(?:registry/src/[^/]+|/rust/deps)/([\w-]+?)-\d+\.\d+\.\d+/")


@pytest.mark.parametrize(
    "wasm_path",
    [
        "htmlrewriter/dist/html_rewriter_bg.wasm",
        "brotli-dec-wasm/pkg/brotli_dec_wasm_bg.wasm",
        "chardetng-wasm/dist/chardetng_wasm_bg.wasm",
    ],
)
def test_notices_name_each_crate_in_wasm_module(wasm_path):
    crates = {name.decode() for name in CRATE_PATH.findall((NODE_MODULES / wasm_path).read_bytes())}
    assert crates
    assert crates <= set(re.findall(r"[\w-]+", render_notices([])))


@pytest.mark.parametrize("library", ["HACL*", "hiwire", "mimalloc", "Zstandard"])
def test_notices_have_section_for_library_in_pyodide(library):
    assert f"\n{library}\n---" in render_notices([])


def test_notices_include_emscripten_licence():
    assert "Copyright (c) 2010-2014 Emscripten authors" in render_notices([])

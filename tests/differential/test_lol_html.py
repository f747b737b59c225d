from types import SimpleNamespace

import lolhtml
import pytest

import encodingmatrix as em
from encodingmatrix.differential import build_probe_document
from tests.shared import load_shared_cases


def test_witness_agrees_on_probe_document():
    result = em.witness(build_probe_document())
    assert result.agrees
    assert result.elements == sum(token.kind == "start" for token in em.tokenize(build_probe_document())) > 300


def test_witness_lists_elements_that_lol_html_misses():
    data = b"<svg><x><desc></x><textarea><i id=marker>"
    result = em.witness(data)
    assert (result.agrees, result.only_lol_html) == (False, ())
    assert [(sighting.element, data[slice(*sighting.span)]) for sighting in result.only_byte_view] == [
        ("i", b"<i id=marker>")
    ]


def test_witness_reports_abort_on_ambiguous_markup():
    result = em.witness(b"<p><select><xmp><b></xmp></select><i>")
    assert (result.agrees, result.elements, result.only_byte_view) == (False, 2, ())
    assert "ambiguous" in result.summary


def list_lol_html_elements(data):
    elements = []

    def record_element(element):
        elements.append((element.tag_name, [name for name, _ in element.attributes]))

    rewriter = lolhtml.HTMLRewriter(lambda _: None)
    rewriter.on("*", SimpleNamespace(element=record_element))
    rewriter.write(data)
    rewriter.end()
    return elements


@pytest.mark.slow
def test_byte_view_matches_lol_html_on_corpus():
    aborted_count = 0
    for page in load_shared_cases("corpus/pages.jsonl"):
        result = em.witness(page["data"])
        assert (result.only_byte_view, result.only_lol_html) == ((), ()), page["id"]
        if result.gave_up:
            aborted_count += 1
        else:
            data = em.decode_as(page["data"], page["encoding"]).encode()
            actual = [
                (token.name, list(token.attributes)) for token in em.tokenize(data, "utf-8") if token.kind == "start"
            ]
            assert actual == list_lol_html_elements(data), page["id"]
    assert aborted_count < 10

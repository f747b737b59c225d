"""`has_same_structure`: the comparison that verifies a fixed JSON or CSV file."""

import csv
import io

import pytest
from hypothesis import given, strategies

from encodingmatrix.file_types.data_structure import has_same_structure
from encodingmatrix.file_types.registry import FILE_TYPES


@pytest.mark.parametrize(
    ("type_name", "before", "after", "expected"),
    [
        pytest.param("json", '{"a": ["Ã©", 1]}', '{"a": ["é", 1]}', True, id="json-value"),
        pytest.param("json", '{"a": "Ã©"}\n{"a": "Ã¨"}\n', '{"a": "é"}\n{"a": "è"}\n', True, id="json-lines"),
        pytest.param("json", '["Ã©"] // Ã©', '["é"] // é', True, id="json-comment"),
        pytest.param("json", '{"Ã©": 1, "é": 2}', '{"é": 1, "é": 2}', False, id="json-merged-keys"),
        pytest.param("json", '["â€", "x"]', '["”, "x"]', False, id="json-consumed-quote"),
        pytest.param("json", '["ab"]', '["a", "b"]', False, id="json-new-element"),
        pytest.param("json", '["•\\\\x"]', '["表\\x"]', False, id="json-invalid-escape"),
        pytest.param("csv", 'a,b\n"Ã©",x\n', '\ufeffa,b\n"é",x\n', True, id="csv-value-and-bom"),
        pytest.param("csv", 'a,b\n9â€"5,x\n', "a,b\n9–5,x\n", True, id="csv-literal-quote"),
        pytest.param("csv", "a,b\n&Atilde;&copy;,x\n", "a,b\né,x\n", True, id="csv-other-delimiter"),
        pytest.param("csv", 'a,b\n1,"â€"\n2,"x"\n', 'a,b\n1,"”\n2,"x"\n', False, id="csv-merged-rows"),
        pytest.param("csv", 'a,b\n1,"â€"', 'a,b\n1,"”', False, id="csv-unclosed-last-field"),
        pytest.param("csv", "a|b\nƒ|x\n", "a|b\nポx\n", False, id="csv-consumed-delimiter"),
        pytest.param("text", '"a":', "b", True, id="other-type"),
    ],
)
def test_has_same_structure_allows_only_changes_of_values(type_name, before, after, expected):
    assert has_same_structure(before.encode(), after.encode(), FILE_TYPES[type_name]) == expected


@given(*[strategies.text('é,"\n', max_size=8)] * 3)
def test_csv_with_same_structure_has_same_shape_in_standard_library(prefix, old_suffix, new_suffix):
    texts = [f"a,b\n{prefix}{suffix}\nc,d" for suffix in (old_suffix, new_suffix)]
    shapes = [[len(row) or 1 for row in csv.reader(io.StringIO(text))] for text in texts]
    if has_same_structure(*map(str.encode, texts), FILE_TYPES["csv"]):
        assert shapes[0] == shapes[1]

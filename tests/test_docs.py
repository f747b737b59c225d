"""The manual's examples are run, and its tables compared with the code."""

import doctest
import json
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import jsonschema
import pytest

import encodingmatrix as em
from tests.cli.helpers import COMMAND, MISLABELLED_PAGE, SHIFT_JIS_PAGE, UTF_8_PAGE, build_environment
from tests.oracles import build_parser_differential_document
from tests.shared import get_case_id, load_cases
from tests.sources.captures import build_response, build_warc_record
from tools import findings_doc, report_schema

DOCS = Path(__file__).parents[1] / "docs"
requires_posix = pytest.mark.skipif(
    os.name != "posix", reason="the examples are written for a POSIX shell and its paths"
)


def read_doc(name):
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("site").mkdir()
    Path("site/index.html").write_bytes(UTF_8_PAGE)
    Path("site/news.html").write_bytes(MISLABELLED_PAGE)
    Path("page.html").write_bytes(SHIFT_JIS_PAGE)
    Path("crawl.warc.gz").write_bytes(build_warc_record("http://example.ru/", build_response(), gzip=True))


@requires_posix
@pytest.mark.usefixtures("example_files")
@pytest.mark.parametrize("name", ["api.md", "browsers.md", "links.md", "migrating.md", "mojibake.md"])
def test_python_examples_give_documented_output(name):
    # The recipes need a server, and have a test of their own.
    text = re.sub(r"(?ms)^## Recipes\n.*?(?=^## )", "", read_doc(name))
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {"em": em}, name, name, 0)
    )
    assert (failed, attempted > 0) == (0, True)


@requires_posix
@pytest.mark.usefixtures("example_files")
@pytest.mark.parametrize("name", ["cli.md", "check.md", "migrating.md"])
def test_shell_examples_give_documented_output(name):
    blocks = "".join(re.findall(r"```console\n(.*?)```", read_doc(name), re.DOTALL))
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks, re.MULTILINE)
    shell_environment = build_environment(PATH=os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))
    assert examples
    status = 0
    for command, expected in examples:
        script = f"(exit {status}); {command} 2>&1"
        process = subprocess.run(script, shell=True, stdout=subprocess.PIPE, env=shell_environment, encoding="utf-8")
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.$\n?|\.\.\.", expected.rstrip("\n"))))
        assert re.fullmatch(f"{pattern}\n?", process.stdout, re.DOTALL), f"$ {command}\n{process.stdout}"
        status = process.returncode


@pytest.mark.parametrize(("command", "name"), [([], "cli.md"), (["check"], "check.md"), (["fix"], "cli.md")])
def test_cli_docs_list_every_option(command, name):
    usage = subprocess.check_output([*COMMAND, *command, "--help"], text=True).partition("\n\n")[0]
    options = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", usage)) - {"-h", "--version"}
    assert len(options) > 4
    assert options <= set(re.findall(r"`(--?[a-z-]+)", read_doc(name)))


def test_api_doc_lists_every_function_and_report_field():
    functions = {name for name in em.__all__ if name.islower()}
    assert functions | json.loads(em.analyze(b"").to_json()).keys() <= set(re.findall(r"`(\w+)", read_doc("api.md")))


def test_findings_doc_matches_rule_registry():
    assert read_doc("findings.md") == findings_doc.render_findings_doc(), "run python -m tools.findings_doc"


def test_report_schema_matches_report_dataclasses():
    assert read_doc("report.schema.json") == report_schema.render_schema(), "run python -m tools.report_schema"


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(read_doc("report.schema.json"))
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize(
    "data", [b"", SHIFT_JIS_PAGE, build_parser_differential_document(), build_response(MISLABELLED_PAGE)], ids=len
)
def test_schema_accepts_report_and_rejects_unknown_encoding(validator, data):
    report = json.loads(em.analyze(data, url="example.jp", locale="ru").to_json())
    validator.validate(report)
    report["verdict"]["encoding"] = "latin1"
    assert not validator.is_valid(report)


def test_schema_accepts_stored_version_1_report(validator):
    validator.validate(json.loads((Path(__file__).parent / "stored" / "report-1.json").read_bytes()))


TEXT_REPAIR_CASES = [case for case in load_cases("repair") if not next(em.documents(case["data"])).is_binary]


@pytest.mark.parametrize("case", TEXT_REPAIR_CASES, ids=get_case_id)
def test_schema_accepts_report_on_repair_case(validator, case):
    report = em.analyze(case["data"], content_type=case["content_type"], url=case["url"])
    validator.validate(json.loads(report.to_json()))


def list_anchors(path):
    """List the fragment identifiers that GitHub generates for the headings of the Markdown file at `path`."""
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda path: path.name)
def test_relative_links_resolve(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        target_path = path.parent / (target or path.name)
        assert target_path.exists(), target
        assert not anchor or anchor in list_anchors(target_path), f"{target}#{anchor}"

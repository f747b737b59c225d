"""Compiles every module and assigns it to an archive. Runs inside Pyodide, after micropip has installed the wheels.

Stock Pyodide compiles its standard library at each start, which is two thirds of its start-up time.
"""

import _imp
import ast
import contextlib
import gzip
import importlib
import importlib.util
import io
import json
import marshal
import re
import site
import sys
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from tools.site import bundled
from tools.site.pyodide_internals import EVENT_LOOP_MODULES, PACKAGE_LOADER_MODULES, PYODIDE_CORE_PREFIX, STUB_MODULES

# The modules that Pyodide imports at start-up, recorded by run_in_pyodide.mjs.
BOOT_MODULES: list[str] = globals()["BOOT_MODULES"]

SITE_PACKAGES = Path(site.getsitepackages()[0])
CLI_ONLY_PATHS = tuple(
    f"encodingmatrix/{name}" for name in ("cli/", "__main__", "sources/fetch", "sources/shards", "migrating/in_place/")
)
MULTI_DOCUMENT_MODULES = tuple(
    f"encodingmatrix.{name}" for name in ("sources", "workspace", "scanning", "migrating", "web_api.collection")
)
# Packages with large data files. Each has an archive of its own, even if a sample report imports it.
MODEL_PACKAGE_BY_ARCHIVE = {
    "lexicon": "encodingmatrix.guessing.lexicon",
    "classifier": "encodingmatrix.mojibake.classifier",
}
# Modules for terminals, servers, processes and other file formats. They ship only if the project imports them.
EXCLUDED_STDLIB_MODULES = """
    _pyrepl argparse bdb cProfile cmd code compileall configparser ctypes doctest ftplib http imaplib mailbox
    modulefinder multiprocessing optparse pdb pickletools plistlib poplib profile pstats pyclbr pydoc smtplib
    socketserver sqlite3 ssl statistics tabnanny tarfile timeit trace unittest wave wsgiref xml xmlrpc zipapp
""".split()
# Start-up creates no cyclic garbage, so collection is off until web_api enables it.
INJECTED_FILES = STUB_MODULES | {
    "sitecustomize.py": b"import gc; gc.disable()\nimport bundled; bundled.install_importer()",
    "bundled.py": Path(bundled.__file__).read_bytes(),
}
# The modules that Python imports before the bundle importer is installed.
UNBUNDLED_MODULES = ("encodings", "encodings.aliases", "encodings.utf_8", "sitecustomize", "bundled")
RENAMED_PATHS = {"encodingmatrix/web_api/brotli.py": "brotli.py"}
ZSTANDARD_LEVEL = 19
UNCHECKED_PYC_HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def get_top_level_name(name: str) -> str:
    return name.partition("/")[0].partition(".")[0]


def get_module_name(path: str) -> str:
    """Get the module name of `path`. A data file belongs to its model package, or else its top-level package."""
    for package in MODEL_PACKAGE_BY_ARCHIVE.values():
        if path.startswith(f"{package.replace('.', '/')}/"):
            return package
    if not path.endswith(".py"):
        return get_top_level_name(path)
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def read_installed_files() -> dict[str, bytes]:
    """Read the content of the standard library, the installed wheels and INJECTED_FILES, by path."""
    with zipfile.ZipFile(next(path for path in sys.path if path.endswith(".zip"))) as library:
        files = {name: library.read(name) for name in library.namelist() if name.endswith(".py")}
    for path in SITE_PACKAGES.rglob("*"):
        name = path.relative_to(SITE_PACKAGES).as_posix()
        if path.is_file() and ".dist-info" not in name and not name.endswith((".pyc", ".pyi", ".c")):
            files[RENAMED_PATHS.get(name, name)] = path.read_bytes()
    # The runtime has the frozen modules built in, and importlib's core among them under another name.
    excluded_prefixes = (*CLI_ONLY_PATHS, "importlib/_bootstrap", "asyncio/")
    included_files = {name: data for name, data in files.items() if not name.startswith(excluded_prefixes)}
    return {
        name: data for name, data in included_files.items() if not _imp.is_frozen(get_module_name(name))
    } | INJECTED_FILES


def record_imported_modules(action: Callable[[], object]) -> set[str]:
    """Return the modules that are loaded after `action`, first unloading all that Pyodide does not need to start."""
    # The compiler keeps a pointer into unicodedata, so built-in modules must stay.
    for name in sys.modules.keys() - sys.builtin_module_names:
        if name not in BOOT_MODULES or get_top_level_name(name) in EVENT_LOOP_MODULES | PACKAGE_LOADER_MODULES:
            del sys.modules[name]
    action()
    return set(sys.modules)


def find_transitive_imports(*names: str) -> set[str]:
    """Find the modules that are loaded after importing `names`."""

    def import_all() -> None:
        for name in names:
            # In “from a import b”, b need not be a module, and Pyodide lacks a few of CPython's modules.
            with contextlib.suppress(ImportError):
                importlib.import_module(name)

    return record_imported_modules(import_all)


def parse_imported_names(sources: Iterable[bytes]) -> list[str]:
    """Extract the names that `sources` import absolutely, including imports inside functions."""
    names = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return sorted(names)


def run_sample_reports() -> None:
    """Run the code that a first report needs, so that its imports can be recorded."""
    for sample in importlib.import_module("encodingmatrix.web_api.samples").SAMPLES:
        importlib.import_module("encodingmatrix.web_api").run_sample_report(sample)
    list(importlib.import_module("encodingmatrix.sources").read_documents(io.BytesIO(b"<p>"), "page.html"))


def strip_module(name: str, source: bytes) -> ast.Module:
    """Parse `source`, and remove its docstrings and, in a project module, its function annotations."""
    tree = ast.parse(source, name)
    is_project_module = name.startswith("encodingmatrix/")
    for node in () if name.startswith(PYODIDE_CORE_PREFIX) else ast.walk(tree):
        # Keep a placeholder, since generating a docstring for a dataclass that lacks one is slow.
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body[0] = ast.copy_location(ast.Expr(ast.Constant(".")), node.body[0])
        if is_project_module and isinstance(node, ast.FunctionDef):
            node.returns = None
        elif is_project_module and isinstance(node, ast.arg):
            node.annotation = None
    return ast.fix_missing_locations(tree)


def build_archive_entry(name: str, data: bytes, precompile: bool) -> tuple[str, bytes]:
    """Build the archive path and content of the file `name`: for a module, stripped source or bytecode."""
    if not name.endswith(".py"):
        return name, data
    if not precompile:
        return name, ast.unparse(strip_module(name, data)).encode()
    keeps_assertions = name.startswith((PYODIDE_CORE_PREFIX, "encodingmatrix/"))
    code = compile(strip_module(name, data), name, "exec", dont_inherit=True, optimize=0 if keeps_assertions else 2)
    return f"{name}c", UNCHECKED_PYC_HEADER + marshal.dumps(code)


def bundle_modules(files: dict[str, bytes]) -> dict[str, bytes]:
    """Return `files`, with all modules but UNBUNDLED_MODULES compiled into one file for `bundled`."""
    modules, unbundled_files = {}, {}
    for name, data in sorted(files.items()):
        if name.endswith(".py") and get_module_name(name) not in UNBUNDLED_MODULES:
            path, compiled = build_archive_entry(name, data, precompile=True)
            modules[get_module_name(name)] = path, compiled.removeprefix(UNCHECKED_PYC_HEADER)
        else:
            unbundled_files[name] = data
    # Zstandard's long window finds what modules share, which gzip's cannot, and Pyodide has a fast decoder built in.
    compress = importlib.import_module("compression.zstd").compress
    return unbundled_files | {bundled.BUNDLE_FILE_NAME: compress(marshal.dumps(modules), ZSTANDARD_LEVEL)}


def write_archive(path: Path, files: dict[str, bytes], precompile: bool) -> None:
    """Write a JSON line of each file's path and size, then the files, in gzip, which browsers decompress natively."""
    entries = [build_archive_entry(name, data, precompile) for name, data in sorted(files.items())]
    index = json.dumps([(name, len(data)) for name, data in entries]).encode()
    path.write_bytes(gzip.compress(b"".join([index, b"\n", *(data for _, data in entries)]), mtime=0))


def main() -> None:
    files = read_installed_files()
    modules = set(map(get_module_name, files))
    project_sources = {
        get_module_name(path): data for path, data in files.items() if re.fullmatch(r"encodingmatrix/.*\.py", path)
    }

    def add_dependencies(names: set[str]) -> set[str]:
        return names | find_transitive_imports(*parse_imported_names(project_sources[name] for name in names))

    # Any codec can be looked up by name. The idna codec needs stringprep, and is used while a URL is being typed.
    codecs = {name for name in modules if get_top_level_name(name) == "encodings"} | find_transitive_imports(
        "stringprep"
    )
    startup_modules = record_imported_modules(run_sample_reports)
    # A module goes into the first archive that lists it. All archives but "startup" load on demand.
    modules_by_archive = {
        **{archive: {package} for archive, package in MODEL_PACKAGE_BY_ARCHIVE.items()},
        "startup": startup_modules | codecs | set(map(get_module_name, INJECTED_FILES)),
        "actions": add_dependencies({name for name in project_sources if not name.startswith(MULTI_DOCUMENT_MODULES)}),
        "formats": add_dependencies(set(project_sources))
        | {"brotli"}
        | find_transitive_imports("email.policy", "email.generator"),
        # For imports inside functions of the standard library, which the recording above cannot see.
        "spare": {name for name in modules if get_top_level_name(name) not in EXCLUDED_STDLIB_MODULES},
    }
    output_directory = Path("python")
    output_directory.mkdir()
    lazy_modules: dict[str, str] = {}
    for archive, archive_modules in modules_by_archive.items():
        archive_files = {name: files.pop(name) for name in list(files) if get_module_name(name) in archive_modules}
        write_archive(
            output_directory / f"{archive}.bin",
            bundle_modules(archive_files) if archive == "startup" else archive_files,
            precompile=archive != "spare",
        )
        if archive != "startup":
            lazy_modules |= dict.fromkeys(map(get_module_name, archive_files), archive)
    # A package is imported before its modules, so a module in the same archive needs no entry.
    lazy_modules = {
        name: archive for name, archive in lazy_modules.items() if lazy_modules.get(name.rpartition(".")[0]) != archive
    }
    Path("late-modules.json").write_text(json.dumps(lazy_modules, sort_keys=True))


if __name__ == "__main__":
    main()

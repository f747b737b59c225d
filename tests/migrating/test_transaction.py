"""An in-place run completes or rolls back, whichever operation fails and whenever the process is killed."""

import errno
import os
import signal
import stat
import subprocess
import sys
import time
from itertools import count

import pytest

import encodingmatrix as em
from encodingmatrix.migrating.in_place import journal, transaction
from encodingmatrix.migrating.in_place.recovery import recover_runs
from encodingmatrix.migrating.in_place.state_directory import RETENTION_DAYS, list_runs
from encodingmatrix.migrating.in_place.undo import undo_last_run
from tests.migrating.helpers import HAS_BYTE_NAMES, build_page, encode_cp1251, read_tree, write_tree

SCRIPT_TAG = '<script src="js/a.js"></script>'
FILES = {"a.html": encode_cp1251(build_page(SCRIPT_TAG)), "js/a.js": encode_cp1251('alert("ёж")')}
CONVERTED_FILES = {"a.html": build_page(SCRIPT_TAG, "utf-8").encode(), "js/a.js": 'alert("ёж")'.encode()}
if HAS_BYTE_NAMES:
    FILES[os.fsdecode(encode_cp1251("книги/список.gif"))] = CONVERTED_FILES["книги/список.gif"] = b"GIF89a\1\0"
MUTATING_FUNCTIONS = ("open", "fsync", "replace", "rename", "link", "unlink", "mkdir", "chown", "chmod", "utime")

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and POSIX signals")


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path / "site", FILES)


def convert_site(site, **options):
    return list(em.migrate(site, in_place=True, rename_files=True, **options))


def inject_fault(monkeypatch, call_index, fault, *, is_persistent=False):
    """Call `fault` before file operation number `call_index`. Return a list that is non-empty once that happened."""
    counter, hits = count(), []

    def wrap_function(function):
        def call_with_fault(*arguments, **options):
            index = next(counter)
            if index == call_index or (is_persistent and index > call_index):
                hits.append(index)
                fault()
            return function(*arguments, **options)

        return call_with_fault

    for name in MUTATING_FUNCTIONS:
        if hasattr(os, name):
            monkeypatch.setattr(os, name, wrap_function(getattr(os, name)))
    return hits


def raise_disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def run_with_each_fault(prepare, action, fault=raise_disk_full, *, is_persistent=False):
    """Generate the result of `prepare(index)` and whether `action` failed on it, with a fault at each operation."""
    for call_index in count():
        site, has_failed = prepare(call_index), False
        with pytest.MonkeyPatch.context() as monkeypatch:
            hits = inject_fault(monkeypatch, call_index, fault, is_persistent=is_persistent)
            try:
                action(site)
            except (em.InputError, OSError, KeyboardInterrupt):
                has_failed = True
        if not hits:
            assert call_index > 20
            return
        yield site, has_failed


@pytest.mark.parametrize("backup", [True, False])
def test_failure_of_any_operation_completes_or_rolls_back(tmp_path, state_directory, backup):
    runs = run_with_each_fault(
        lambda index: write_tree(tmp_path / str(index), FILES), lambda site: convert_site(site, backup=backup)
    )
    for site, has_failed in runs:
        if not has_failed:
            list(recover_runs(state_directory, [site]))
        assert read_tree(site) == (FILES if has_failed else CONVERTED_FILES)
        if backup and not has_failed:
            undo_last_run(site)
            assert read_tree(site) == FILES


def test_failure_of_rollback_is_recovered_by_next_run(tmp_path, state_directory):
    runs = run_with_each_fault(lambda index: write_tree(tmp_path / str(index), FILES), convert_site, is_persistent=True)
    for site, _ in runs:
        list(recover_runs(state_directory, [site]))
        assert read_tree(site) in (FILES, CONVERTED_FILES)


def test_interrupt_at_any_operation_completes_or_rolls_back(tmp_path, state_directory):
    def raise_interrupt():
        raise KeyboardInterrupt

    for site, _ in run_with_each_fault(
        lambda index: write_tree(tmp_path / str(index), FILES), convert_site, raise_interrupt
    ):
        visible_files = {name: data for name, data in read_tree(site).items() if not name.endswith(".tmp")}
        assert visible_files in (FILES, CONVERTED_FILES)
        list(recover_runs(state_directory, [site]))
        assert read_tree(site) == visible_files


def test_failure_of_any_undo_operation_keeps_backups(tmp_path, state_directory):
    def prepare_converted_site(index):
        convert_site(site := write_tree(tmp_path / str(index), FILES))
        return site

    for site, has_failed in run_with_each_fault(prepare_converted_site, undo_last_run):
        if has_failed:
            assert read_tree(site) == CONVERTED_FILES
            undo_last_run(site)
        list(recover_runs(state_directory, [site]))
        assert read_tree(site) == FILES


@needs_fork
@pytest.mark.filterwarnings("ignore:An interrupted run", "ignore:This process")
@pytest.mark.parametrize("backup", [True, False])
@pytest.mark.slow
def test_next_run_recovers_from_sigkill_at_any_operation(tmp_path, state_directory, backup):
    list(em.migrate(write_tree(tmp_path / "warm-up", FILES), rename_files=True))
    for call_index in count():
        site = write_tree(tmp_path / str(call_index), FILES)
        if not (process_id := os.fork()):
            try:
                inject_fault(pytest.MonkeyPatch(), call_index, lambda: os.kill(os.getpid(), signal.SIGKILL))
                convert_site(site, backup=backup)
            finally:
                os._exit(0)
        if not os.waitpid(process_id, 0)[1]:
            assert call_index > 20
            return
        convert_site(site)
        assert read_tree(site) == CONVERTED_FILES
        if backup:
            undo_last_run(site)
            assert read_tree(site) == FILES


@needs_fork
@pytest.mark.parametrize("signal_name", ["SIGHUP", "SIGTERM"])
def test_signal_while_staging_rolls_back(site, signal_name):
    script = (
        "import os, signal, sys; from encodingmatrix.cli import main\n"
        f"signal.signal(signal.{signal_name}, signal.SIG_DFL)\n"
        f"os.chown = lambda *_: os.kill(os.getpid(), signal.{signal_name})\n"
        "sys.exit(main())"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run([sys.executable, "-c", script, "fix", "--in-place", site], env=environment, check=False)
    assert (process.returncode, read_tree(site)) == (128 + getattr(signal, signal_name), FILES)


@pytest.mark.parametrize("consumed_count", [1, 2, len(FILES)])
def test_file_edited_during_run_is_not_overwritten(site, consumed_count):
    outcomes = em.migrate(site, in_place=True)
    for _ in range(consumed_count):
        next(outcomes)
    status = (site / "js/a.js").stat()
    edited_script = encode_cp1251('alert("уж")')
    (site / "js/a.js").write_bytes(edited_script)
    os.utime(site / "js/a.js", ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(em.InputError, match=r"a\.js.*changed"):
        list(outcomes)
    assert read_tree(site) == FILES | {"js/a.js": edited_script}


def test_edit_just_before_rename_is_restored(site, monkeypatch):
    link_or_copy = transaction.link_or_copy

    def link_then_edit(source, destination):
        link_or_copy(source, destination)
        if source.name == "a.js":
            source.write_bytes(b"edited")

    monkeypatch.setattr(transaction, "link_or_copy", link_then_edit)
    with pytest.raises(em.InputError, match="changed by another program"):
        convert_site(site)
    assert read_tree(site) == FILES | {"js/a.js": b"edited"}


def test_second_run_on_same_paths_is_rejected(site, tmp_path):
    outcomes = em.migrate(site, in_place=True, rename_files=True)
    next(outcomes)
    with pytest.raises(em.InputError, match="Another run"):
        convert_site(site / "js")
    convert_site(write_tree(tmp_path / "site-2", FILES))
    list(outcomes)
    assert read_tree(site) == read_tree(tmp_path / "site-2") == CONVERTED_FILES


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_backups_are_private(site, state_directory):
    convert_site(site)
    paths = [state_directory, *state_directory.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}
    assert {path.read_bytes() for path in paths if path.suffix == ".orig"} == {FILES["a.html"], FILES["js/a.js"]}


def test_unusable_state_directory_requires_no_backup(site, tmp_path, monkeypatch):
    (tmp_path / "file").write_bytes(b"")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    with pytest.raises(em.InputError, match="--no-backup"):
        convert_site(site)
    assert read_tree(site) == FILES
    convert_site(site, backup=False)
    assert read_tree(site) == CONVERTED_FILES


def test_state_directory_inside_site_is_not_migrated(site, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(site / "state"))
    convert_site(site)
    assert {outcome.path for outcome in convert_site(site)} == set(CONVERTED_FILES)


@pytest.mark.parametrize(("age_days", "expected_count"), [(RETENTION_DAYS - 1, 2), (RETENTION_DAYS + 1, 1)])
def test_run_prunes_expired_backups(site, tmp_path, state_directory, monkeypatch, age_days, expected_count):
    with monkeypatch.context() as context:
        start_time_ns = time.time_ns() - age_days * 86400 * 10**9
        context.setattr(time, "time_ns", lambda: start_time_ns)
        context.setattr(time, "time", lambda: start_time_ns / 10**9)
        convert_site(write_tree(tmp_path / "old", FILES))
    convert_site(site)
    assert len(list_runs(state_directory)) == expected_count
    assert journal.load_journal(list_runs(state_directory)[0]).roots == [site.resolve()]

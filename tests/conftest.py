import os
from pathlib import Path

import pytest
from hypothesis import settings

BROWSER_TEST_DIRECTORY = Path(__file__).parent / "browser"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def isolate_session_state(tmp_path_factory):
    """Keep the in-place runs of module and session fixtures out of the user's state directory."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def state_directory(isolate_session_state):
    """Give each test its own state directory, outside `tmp_path`. It is created by the first in-place run."""
    base = Path(os.environ["XDG_STATE_HOME"], os.urandom(8).hex())
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_STATE_HOME", str(base))
        yield base / "encodingmatrix"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Add the `browser` marker to every test under tests/browser."""
    for item in items:
        if item.path.is_relative_to(BROWSER_TEST_DIRECTORY):
            item.add_marker(pytest.mark.browser)


def pytest_make_parametrize_id(val, argname):
    """Name a bytes parameter by its argument. Gzip and zip data hold a timestamp, and xdist needs reproducible IDs."""
    return argname if isinstance(val, bytes) else None

"""Fixtures for the tests that run the command. The helpers themselves are in harness.py."""

import pytest
from harness import PERFLINE, Workloads, why_not_recording


@pytest.fixture(scope="session")
def workloads(tmp_path_factory):
    """`workloads.build("name", *flags)` compiles tests/workloads/name.c (or .cpp), once."""
    return Workloads(tmp_path_factory.mktemp("workloads"))


@pytest.fixture(scope="session")
def can_record():
    """Skips the test where the kernel will not let this user record."""
    if reason := why_not_recording():
        pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Keeps the user's caches and settings out of the tests, and ours out of the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("SHELL", "/bin/sh")
        patch.setenv("LC_ALL", "C.UTF-8")
        for name in ("DEBUGINFOD_URLS", "PAGER", "NO_COLOR", "SUDO_UID", "SUDO_GID"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def link(tmp_path_factory):
    """A link named perf to perfline, alone in its folder."""
    path = tmp_path_factory.mktemp("link") / "perf"
    path.symlink_to(PERFLINE)
    return path

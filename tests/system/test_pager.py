"""Long text goes through the user's pager, at a terminal only."""

import contextlib
import os
import pty
import subprocess
from pathlib import Path

import pytest
from harness import PERFLINE, ROOT, perfline

COMMAND = ("script", "-i", ROOT / "tests/recordings/version-1/file.data")


def at_terminal(pager, term="xterm", flags=()):
    """Gives what reached the terminal."""
    reader, terminal = pty.openpty()
    environment = os.environ | {"PAGER": pager, "TERM": term}
    streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": subprocess.DEVNULL}
    shown = b""
    with subprocess.Popen(
        ["timeout", "60", PERFLINE, *flags, *COMMAND], env=environment, **streams
    ) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # EIO, once the last writer has gone
            while more := os.read(reader, 65536):
                shown += more
    os.close(reader)
    assert process.returncode == 0
    return shown.decode().replace("\r\n", "\n")


def test_the_pager_gets_all_of_the_text():
    assert at_terminal("cat >paged") == ""
    assert Path("paged").read_text() == perfline(*COMMAND).stdout != ""


def test_the_pager_is_waited_for():
    assert at_terminal("cat >/dev/null; exec >/dev/null; sleep 0.2; touch ended") == ""
    assert Path("ended").exists()


def test_leaving_the_pager_early_is_no_failure():
    assert at_terminal("exit") == ""


@pytest.mark.parametrize(("pager", "term"), [("", "xterm"), ("cat >paged", "dumb")])
def test_an_empty_pager_or_a_dumb_terminal_shows_the_text_itself(pager, term):
    assert at_terminal(pager, term) == perfline(*COMMAND).stdout


def test_the_pager_can_be_turned_off():
    assert at_terminal("cat >paged", flags=["--no-pager"]) == perfline(*COMMAND).stdout


def test_a_pipe_gets_no_pager():
    assert perfline(*COMMAND, env=os.environ | {"PAGER": "cat >paged", "TERM": "xterm"}).stdout
    assert not Path("paged").exists()

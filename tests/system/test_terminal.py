"""The real screens, by keys and captured panes of a tmux of the test's own."""

import os
import re
import shlex
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import PERFLINE, ROOT, needs_tool, perfline, run

pytestmark = needs_tool("tmux")
RENAMED = "\\x1b[2J\u4e2d\u6587"


class Terminal:
    def tmux(self, *words, **options):
        return run("tmux", "-u", "-f", "/dev/null", "-S", "socket", *words, **options).stdout

    def start(self, *arguments, environment=""):
        command = shlex.join(map(str, (PERFLINE, *arguments)))
        Path("script").write_text(
            f"trap : INT QUIT; ulimit -c 0; echo before; modes=$(stty -g)\n"
            f"{environment} sh -c 'echo $$ >pid; exec \"$@\"' - {command}\n"
            'status=$?; [ "$modes" = "$(stty -g)" ] && echo "restored $status"; sleep 60\n'
        )
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh script")

    def see(self, pattern, *keys, flags=()):
        """Presses the keys, and gives the screen once it has the pattern."""
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + 30
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p", *flags), re.M):
            assert time.monotonic() < deadline, f"no {pattern} in\n{screen}"
            time.sleep(0.01)
        return screen

    def see_end(self, status, *keys):
        screen = self.see(f"restored {status}$", *keys)
        assert "before\n" in screen
        assert self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}") == "01\n"
        return screen


@pytest.fixture
def terminal():
    made = Terminal()
    yield made
    made.tmux("kill-server", check=False)


@pytest.fixture(scope="module")
def data(can_record, workloads, tmp_path_factory):
    path = tmp_path_factory.mktemp("terminal") / "perf.data"
    perfline("record", "-o", path, "--", workloads.build("annotated"), 120, 40, check=False)
    return path


def test_every_screen_of_a_report(terminal, data):
    terminal.start("report", "-i", data, "--no-inline")
    terminal.see(r"^>.* hot$")
    terminal.see(re.escape(RENAMED) + r" +annotated +later")
    terminal.see(r"called by\n.*\+ main", "+")
    terminal.see(r"\* 31 \+ 7", "Enter")
    terminal.see(r"^>.*<helper>", "/", "<helper>", "Enter")
    terminal.see(r"% helper in annotated", "Enter")
    terminal.see(r"^>.*<helper>", "Left")
    terminal.see(r"^\|hot +\|later", "2")
    terminal.see(r"% hot in annotated", "/", "hot", "Enter")
    terminal.see(r"^>.*100.00%.* \d+ annotated", "3")
    terminal.see(r"only \d+ annotated", "Enter")
    terminal.see("Everywhere", "?")
    terminal.tmux("resize-window", "-x", 130, "-y", 40)
    terminal.see("show or hide the source")
    terminal.see_end(0, "q", "q")


def test_time_spent_switches_without_colour(terminal):
    recording = ROOT / "tests/recordings/version-1/off-cpu.data"
    terminal.start("report", "-i", recording, environment="NO_COLOR=1")
    assert not re.search(r"\x1b\[[\d;]*[34][0-7]m", terminal.see("wall time", flags=["-e"]))
    terminal.see("^CPU time", "w")
    terminal.see("^waiting time", "w")
    terminal.see(r"only naps \(([5-9]\d|100)\.", "d")
    terminal.see(r"[1-9]\d\.\d\d% __libc_pause in naps\n.*(\n.*)?100\.00%", "Enter")


def test_an_inlined_function_opens_its_host(terminal, data):
    terminal.start("annotate", "-i", data, "stir")
    terminal.see("% hot in annotated")


def test_top_says_that_its_command_failed(terminal, can_record):
    terminal.start("top", "--", "sh", "-c", "exit 4")
    terminal.see("ended with status 4")
    terminal.see_end(4, "q")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_a_signal_gives_the_terminal_back(terminal, data, number):
    terminal.start("annotate", "-i", data, "later")
    terminal.see("% later in annotated")
    terminal.see(r"^> *[1-9][\d.]+%")
    os.kill(int(Path("pid").read_text()), number)
    terminal.see_end(128 + number)


def test_an_error_stays_on_the_screen(terminal):
    terminal.start("report", "-i", "missing.data")
    assert "missing.data" in terminal.see_end(1)


def test_it_shows_progress_until_the_input_has_come(terminal, data):
    os.mkfifo("fifo")
    terminal.start("report", "-i", "fifo")
    terminal.see("Loading fifo")
    Path("fifo").write_text("main;folded 3\n")
    terminal.see(r"^>.*folded")
    terminal.see("only a recording can be annotated", "Enter")


def test_the_rows_of_a_text_report_fit_80_columns(terminal, workloads, can_record):
    program = Path(shutil.copy(workloads.build("annotated"), "a-program-with-a-long-file-name"))
    perfline("record", "--", program.resolve(), 40, 0, check=False)
    terminal.start("report", "--stdio", environment="PAGER=cat")
    rows = re.findall(r"^ *[\d.]+% .*a-program.*", terminal.see("restored 0", flags=["-J"]), re.M)
    assert rows
    assert max(len(row.rstrip()) for row in rows) <= 80


def test_a_dumb_terminal_gets_text(terminal, data):
    terminal.start("report", "-i", data, environment="TERM=dumb")
    terminal.see("restored 0")


def test_top_follows_a_rename_and_ends_its_command(terminal, can_record, workloads):
    terminal.start("top", "-d", "0.1", "--", workloads.build("annotated"), 100, 60000)
    terminal.see(r"^>.*" + re.escape(RENAMED) + ".*later")
    paused = re.search("PAUSED.*", terminal.see("PAUSED", "p"))[0]
    time.sleep(0.3)
    assert paused in terminal.see("% later in annotated", "Enter")
    terminal.see(r"\]  ?2 Flame  3 Tasks +live", "p", "1")
    pid = int(terminal.see(r"\d+ annotated", "3").split(" annotated")[0].split()[-1])
    terminal.see_end(0, "q")
    assert not Path(f"/proc/{pid}").exists()


def test_top_prints_frames(can_record, workloads):
    program = workloads.build("annotated")
    text = perfline("top", "--frames", 2, "-d", "0.1", "--", program, 60000, 0).stdout
    assert re.findall(r"^# Frame (\d)", text, re.M) == ["1", "2"]
    done = perfline("top", "-s", "comm,sym", "--", program, 60, 30, check=False)
    assert done.returncode == 3
    assert re.search(r"^ *\d+\.\d+% +\d+\.\d+%  annotated +hot$", done.stdout, re.M)
    assert re.search(re.escape(RENAMED) + " +later$", done.stdout, re.M)


@pytest.mark.slow
def test_top_names_code_while_the_dead_are_retired(can_record, workloads):
    """Each copy is a new object, and there are records enough for several retirements."""
    program = workloads.build("annotated")
    churn = 'for i in $(seq 900); do cp "$0" p; ./p 0 0; rm p; done; exec "$0" 100 0'
    done = perfline("top", "-d", "0.3", "-E", 0, "--", "sh", "-c", churn, program, check=False)
    assert done.returncode == 3
    assert re.search(r"annotated +annotated +hot$", done.stdout, re.M)

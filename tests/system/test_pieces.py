"""Recording in pieces within a budget, and reading by the time of day.

The workload takes one page fault for each tick, so the samples are known exactly. Readers get an
empty --symfs, so every name comes from the recording.
"""

import concurrent.futures
import contextlib
import datetime
import os
import random
import re
import signal
import time
from pathlib import Path

import pytest
from harness import PERFLINE, needs_root, perf, perfline, perfline_json, run
from recorder_harness import command_of, running, wait_until

pytestmark = pytest.mark.usefixtures("can_record")

FAULTS = ("-e", "page-faults:u", "-c", "1")
ALONE = ("--symfs", "/dev/null")
MS = 1_000_000


@pytest.fixture(scope="module")
def ticker(workloads):
    return workloads.build("ticker")


def pieces(folder="kept"):
    return sorted(Path(folder).glob("[!.]*"))


def samples(path, *flags, reader=perfline):
    """The time and the function of each."""
    done = reader("script", "-i", path, "-G", "--ns", "-F", "time,ip,sym", *flags)
    found = re.findall(r"(\d+)\.(\d{9}): +\w+ (\S+)", done.stdout)
    return [(int(seconds + fraction), name) for seconds, fraction, name in found]


def ticks(path, *flags):
    return [when for when, name in samples(path, *ALONE, *flags) if name == "tick"]


def has_ticks(path):
    return " tick" in perfline("script", "-i", path, *ALONE, check=False).stdout


def stamp(time_of_day):
    return f"@{time_of_day // 10**9}.{time_of_day % 10**9:09}"


def total_size(folder):
    """While files come and go. One that is renamed meanwhile counts once."""
    found = {}
    for path in Path(folder).iterdir():
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            found[path] = (status.st_ino, status.st_size)
    # Room that was made while we looked may have been counted twice.
    return sum(size for _, size in {file for path, file in found.items() if is_still(path, file)})


def is_still(path, file):
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_ino == file[0]
    return False


@contextlib.contextmanager
def recorder(*arguments, folder="kept", **options):
    before = pieces(folder)[-1:]
    with running(PERFLINE, "record", *FAULTS, "-o", folder, *arguments, **options) as process:
        wait_until(lambda: pieces(folder)[-1:] != before or process.poll(), "the first piece")
        yield process


def stop(process):
    process.send_signal(signal.SIGINT)
    output, messages = process.communicate(timeout=60)
    assert process.returncode == 0, messages
    return output, messages


@pytest.fixture(scope="module")
def kept(can_record, ticker, tmp_path_factory):
    """A folder of at least four pieces with ticks, and the number of those."""
    folder = tmp_path_factory.mktemp("pieces") / "kept"
    flags = ("--keep", "1h", "--switch-output=150ms", "--off-cpu")
    with recorder(*flags, ticker, 10**6, 5, folder=folder) as process:
        wait_until(lambda: len(pieces(folder)) > 5, "more pieces")
        os.kill(command_of(process), signal.SIGKILL)
        printed = process.communicate(timeout=60)[0].split()
    return folder, [int(when) for when in printed]


def test_each_sample_is_in_one_piece_with_its_name(kept):
    folder, printed = kept
    whole = ticks(folder, "--event", "page-faults:u")
    apart = [when for piece in pieces(folder) for when in ticks(piece, "--event", "page-faults:u")]
    assert whole == apart == sorted(set(whole))
    # The last tick may have been killed before it was printed.
    assert len(whole) - len(printed) in (0, 1)


def test_perf_reads_each_piece_alone(kept):
    for piece in pieces(kept[0])[1:3]:
        theirs = [when for when, name in samples(piece, reader=perf) if name == "tick"]
        assert theirs == ticks(piece)


def test_one_process_is_one_process_with_its_arguments_in_each_piece(kept, ticker):
    for path in (kept[0], pieces(kept[0])[2]):
        (process,) = perfline_json("tasks", "-i", path)["processes"]
        assert process["images"][-1]["arguments"] == [str(ticker), "1000000", "5"]


def waited_in(function, path, *flags):
    flags = ("--time-spent", "waiting", "--children", "--sort", "sym", *ALONE, *flags)
    events = perfline_json("report", "-i", path, *flags)["events"]
    rows = [row for event in events for row in event["rows"]]
    return sum(row["total"]["weight"] for row in rows if row["symbol"] == function)


@needs_root
def test_a_wait_is_split_exactly_among_the_pieces_that_it_spans(ticker):
    flags = ("--keep", "1h", "--switch-output=100ms", "--off-cpu", "-e", "cpu-clock")
    with running(PERFLINE, "record", *flags, "-o", "kept", ticker, 1, 100000) as process:
        wait_until(lambda: len(pieces()) > 1 and waited_in("rest", pieces()[-2]), "the wait")
        count = len(pieces())
        wait_until(lambda: len(pieces()) > count + 2, "more pieces")
        stop(process)
    apart = [waited_in("rest", piece) for piece in pieces()]
    assert sum(apart) == waited_in("rest", "kept")
    middle = perfline_json("info", "-i", "kept")["pieces"][count]
    assert abs(middle["end_time_of_day"] - middle["start_time_of_day"] - apart[count]) < MS
    # Nothing is counted for a piece that is gone.
    pieces()[count].unlink()
    assert sum(apart) - apart[count] - waited_in("rest", "kept") in range(-2, 3)


def test_a_span_opens_only_its_pieces(kept):
    run("cp", "-r", kept[0], "kept")
    chosen = perfline_json("info", "-i", "kept")["pieces"][2]
    span = (chosen["start_time_of_day"] + 5 * MS, chosen["end_time_of_day"] - 5 * MS)
    flags = ("--since", stamp(span[0]), "--until", stamp(span[1]))
    expected = ticks(pieces()[2], *flags)
    for piece in pieces():
        if piece.name != chosen["file"]:
            piece.write_text("ruined")
    done = perfline("info", "-i", "kept", *flags)
    assert "Pieces: 1." in done.stdout and not done.stderr
    assert ticks("kept", *flags) == expected
    assert "a piece was left out" in perfline("info", "-i", "kept").stderr


def test_two_spans_that_meet_share_no_sample_in_any_reader(kept):
    folder = kept[0]
    info = perfline_json("info", "-i", folder)
    middle = (info["start_time_of_day"] + info["end_time_of_day"]) // 2 // 10**6
    zone = datetime.timezone(datetime.timedelta(hours=-7))
    written = datetime.datetime.fromtimestamp(middle / 1000, zone).isoformat()
    before, after = ticks(folder, "--until", written), ticks(folder, "--since", written)
    assert before + after == ticks(folder) and len(ticks(folder)) > len(before)
    bare = time.strftime("%H:%M:%S", time.localtime(middle // 1000)) + f".{middle % 1000:03}"
    assert ticks(folder, "--since", bare) == after

    def counted(*arguments):
        flags = ("--event", "page-faults:u", "--time-spent", "cpu", "-S", "tick")
        (event,) = perfline_json("report", *flags, *arguments)["events"]
        return sum(row["self"]["samples"] for row in event["rows"])

    perfline("merge", folder, "--since", written, "-o", "merged.pb.gz")
    assert counted("-i", "merged.pb.gz") == counted("-i", folder, "--since", written) > 0
    halves = [perfline_json("info", "-i", folder, flag, written) for flag in ("--since", "--until")]
    assert sum(half["samples"] for half in halves) == info["samples"]


def test_diff_compares_two_spans_of_one_folder(kept):
    for name, flag in (("before", "--until"), ("after", "--since")):
        perfline("export", "-i", kept[0], flag, "+300ms", "--format", "pprof", "-o", name)
    spans = perfline_json("diff", kept[0], "--baseline-until", "+300ms", "--since", "+300ms")
    assert spans["total"] == perfline_json("diff", "before", "after")["total"]


def test_diff_of_one_span_asks_for_the_other(kept):
    done = perfline("diff", kept[0], "--since", "+300ms", check=False)
    assert done.returncode == 1 and "--baseline-since" in done.stderr


@pytest.mark.parametrize("flags", [("--since", "2100-01-01"), ("--until", "2001-09-09 03:12")])
def test_a_span_outside_gets_the_recordings_own(kept, flags):
    for path in (kept[0], pieces(kept[0])[0]):
        start = perfline_json("info", "-i", path)["start_time_of_day"] // 10**9
        done = perfline("report", "-i", path, *flags, check=False)
        assert done.returncode == 1
        assert time.strftime("runs from %Y-%m-%d %H:%M:%S", time.localtime(start)) in done.stderr


def test_perf_and_perfline_agree_on_the_time_of_day(ticker):
    for writer in (perf, perfline):
        earliest = time.time_ns()
        writer("record", "-k", "mono", *FAULTS, "-o", "perf.data", ticker, 3, 1)
        first = perf("script", "-i", "perf.data", "-G", "-F", "tod,ip").stdout.split()[:2]
        theirs = datetime.datetime.fromisoformat(" ".join(first)).timestamp() * 1e9
        assert earliest - MS < theirs < time.time_ns()
        everything = samples("perf.data")
        assert samples("perf.data", "--since", stamp(int(theirs) - 2000)) == everything
        assert samples("perf.data", "--since", stamp(int(theirs) + 2000)) == everything[1:]


def test_it_goes_on_from_an_earlier_recorder_and_refuses_a_second(ticker):
    with running(ticker, 10**6, 5) as target:
        wait_until(target.stdout.readline, "the workload")
        for _ in range(2):
            with recorder("--keep", "1h", "-p", target.pid) as process:
                second = perfline("record", "--keep", "1h", "-o", "kept", "true", check=False)
                assert "another recorder is writing to kept" in second.stderr
                wait_until(lambda: samples(pieces()[-1]), "samples")
                assert "with an unfinished piece" in perfline("info", "-i", "kept").stdout
                stop(process)
    assert re.search("State +complete", perfline("info", "-i", "kept").stdout)
    info = perfline_json("info", "-i", "kept")
    assert len(info["pieces"]) == 2 and [gap["reboot"] for gap in info["gaps"]] == [False]
    assert ticks("kept") == ticks(pieces()[0]) + ticks(pieces()[1])
    assert len(perfline_json("tasks", "-i", "kept")["processes"]) == 1


@pytest.mark.slow
def test_the_folder_never_passes_its_size_and_is_read_while_it_is_trimmed(ticker):
    Path("kept").mkdir()
    strangers = [Path("kept", name) for name in (".notes", "00000001-20200101T000000.000Z.data")]
    for path in strangers:
        path.write_text("not a recording")
    with open(os.devnull, "w") as nowhere:
        flags = ("--keep", "128K", "--switch-output=8K")
        with recorder(*flags, ticker, 10**9, 0, stdout=nowhere) as process:
            first = pieces()[1]

            def is_trimmed():
                assert total_size("kept") <= 128 * 1024 + 30
                assert perfline("info", "-i", "kept").stdout
                return not first.exists()

            wait_until(is_trimmed, "the first piece to go")
            stop(process)
    assert all(path.exists() for path in strangers) and ticks("kept")


def test_a_piece_goes_once_its_end_is_older_than_the_time(ticker):
    for _ in range(2):
        perfline("record", *FAULTS, "--keep", "1h", "-o", "kept", ticker, 1, 1)
    old, recent = pieces()
    os.utime(old, (0, time.time() - 3700))
    os.utime(recent, (0, time.time() - 3000))
    perfline("record", *FAULTS, "--keep", "1h", "-o", "kept", ticker, 1, 1)
    assert pieces()[0] == recent and len(pieces()) == 2


def test_only_its_own_hidden_files_are_deleted():
    Path("kept").mkdir()
    own, other = Path("kept/.perfline-piece-7"), Path("kept/.perfline-piece-7.saved")
    own.touch()
    other.touch()
    perfline("record", *FAULTS, "--keep", "1h", "-o", "kept", "true")
    assert other.exists() and not own.exists()


@pytest.mark.parametrize("command", ["echo;", "echo &", 'echo "${@}"'])
def test_the_command_gets_the_path_once(command):
    flags = ("--keep", "1h", "-o", "kept", "--on-piece", command)
    assert perfline("record", *FAULTS, *flags, "true").stdout.split() == list(map(str, pieces()))


def test_a_signal_closes_a_piece_and_the_command_gets_its_path_as_an_argument(ticker):
    folder = "-a b'; touch hacked $(touch hacked)"
    flags = ("--keep", "1h", "--on-piece", 'printf "%s\\n" "$1" >>told; exit 7')
    with recorder(*flags, ticker, 10**6, 5, folder=folder) as process:
        process.send_signal(signal.SIGUSR2)
        wait_until(Path("told").exists, "the command")
        messages = stop(process)[1]
        wait_until(lambda: len(Path("told").read_text().splitlines()) == 2, "the last command")
    assert [Path(line) for line in Path("told").read_text().splitlines()] == pieces(folder)
    assert "failed with status 7" in messages and not Path("hacked").exists()


@pytest.mark.slow
def test_a_command_that_hangs_holds_up_nothing(ticker):
    Path("hold").touch()
    hook = "for i in $(seq 600); do test -e hold || break; sleep 0.1; done; echo >>told"
    flags = ("--keep", "1h", "--switch-output=1ms", "--on-piece", hook)
    with recorder(*flags, ticker, 10**6, 5) as process:
        wait_until(lambda: len(pieces()) > 6, "more pieces")
        Path("hold").unlink()
        stop(process)
    wait_until(
        lambda: Path("told").exists() and len(Path("told").read_text().split()) == len(pieces()),
        "the command for each piece",
    )


def test_without_keep_the_files_are_named_as_perf_names_them(ticker):
    flags = ("--switch-output", "--switch-max-files", 2)
    with running(PERFLINE, "record", *FAULTS, *flags, "--", ticker, 10**6, 5) as process:
        for _ in range(2):
            wait_until(lambda: Path("perf.data").exists() and samples_so_far(), "samples")
            process.send_signal(signal.SIGUSR2)
            assert re.fullmatch(r"perfline: wrote perf\.data\.\d{16}\n", next_file(process))
        wait_until(samples_so_far, "samples")
        stop(process)
    assert len(os.listdir()) == 2 and all(ticks(path) for path in os.listdir())


def samples_so_far():
    return " tick" in perfline("script", check=False).stdout


def next_file(process):
    return next(line for line in process.stderr if "wrote" in line)


@pytest.mark.slow
def test_one_file_keeps_its_names_and_arguments_through_sigusr2_and_a_kill(ticker):
    with running(PERFLINE, "record", *FAULTS, ticker, 10**6, 5) as process:
        wait_until(Path("perf.data").exists, "the start")
        process.send_signal(signal.SIGUSR2)
        wait_until(lambda: has_ticks("perf.data"), "a checkpoint")
        assert process.poll() is None
    (target,) = perfline_json("tasks")["processes"]
    assert target["images"][-1]["arguments"][1:] == ["1000000", "5"]
    perfline("repair", "-o", "copy")
    assert ticks("copy") == ticks("perf.data") != []


@pytest.mark.parametrize("way", ["map", pytest.param("dump", marks=pytest.mark.slow)])
def test_jit_code_has_its_names_in_time_across_pieces(workloads, way):
    flags = ("-e", "cpu-clock:u", "--keep", "1h", "--switch-output=1ms")
    perfline("record", *flags, "-o", "kept", workloads.build("compiler"), way)
    for process in perfline_json("tasks", "-i", "kept")["processes"]:
        Path(f"/tmp/perf-{process['pid']}.map").unlink(missing_ok=True)
    names = [name for _, name in samples("kept", *ALONE) if name in ("early", "late")]
    assert names == sorted(names) and set(names) == {"early", "late"}
    apart = [name for piece in pieces() for _, name in samples(piece, *ALONE)]
    assert names == [name for name in apart if name in ("early", "late")]


@pytest.mark.slow
def test_a_long_command_line_is_stored_once():
    words = [f"-I/some/long/include/path/{number}" for number in range(1000)]
    script = 'for i in $(seq 30); do sh -c "sleep 0.01; :" "$@"; done'
    perfline("record", "-z", "-F", 10, "sh", "-c", script, "sh", *words)
    images = [image for each in perfline_json("tasks")["processes"] for image in each["images"]]
    assert sum((image["arguments"] or [])[-1000:] == words for image in images) > 10
    # The header has the recorder's own command line twice, at 68 bytes a word.
    assert Path("perf.data").stat().st_size < 2 * 68_000 + 100_000


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--keep", "500", "-o", "kept"), "neither a size nor a time"),
        (("--keep", "1K", "-o", "kept"), "64K or more"),
        (("--keep", "1h"), "need a folder"),
        (("--keep", "1.5 GiB", "-o", "/dev/null"), "-o names a folder"),
        (("--switch-output=1s", "-o", "-"), "only a regular file"),
        (("--keep", "1h", "-o", "kept", "--on-piece", ""), "is empty"),
        (("--on-piece", "true"), "with --keep or --switch-output"),
        (("--keep", "1h", "--switch-output", "1s", "-o", "kept"), "--switch-output=1s"),
    ],
)
def test_a_mistake_is_told_and_leaves_nothing(flags, words):
    done = perfline("record", *flags, "--", "true", check=False)
    assert done.returncode and words in done.stderr and not os.listdir()


@needs_root
@pytest.mark.slow
def test_after_a_full_disk_it_makes_room_and_goes_on(ticker):
    if run("unshare", "--mount", "true", check=False).returncode:
        pytest.skip("needs a mount namespace")
    Path("disk").mkdir()
    script = "mount -t tmpfs -o size=256K none disk && echo && exec sleep 100"
    with (
        running("unshare", "--mount", "sh", "-c", script) as holder,
        open(os.devnull, "w") as nowhere,
    ):
        assert holder.stdout.readline()
        disk = Path(f"/proc/{holder.pid}/cwd/disk")
        folder = disk / "kept"
        flags = ("--keep", "1G", "--switch-output=16K")
        with recorder(*flags, ticker, 10**9, 0, folder=folder, stdout=nowhere) as process:
            first = pieces(folder)[0]
            wait_until(lambda: not first.exists(), "room to be made")
            # Another program takes all the room that there is, until a piece fails.
            with running("sh", "-c", f"while :; do cat /dev/zero >>{disk}/other 2>&-; done"):
                assert any("No space left" in line for line in process.stderr)
            (disk / "other").unlink()
            since = stamp(time.time_ns())
            wait_until(lambda: " tick" in late_samples(folder, since), "the recording to go on")
            stop(process)


def late_samples(folder, since):
    return perfline("script", "-i", folder, "--since", since, *ALONE, check=False).stdout


def time_kept_waiting(pid):
    """How long its threads have waited for a CPU, which is the machine's fault."""
    total = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            total += int((task / "schedstat").read_text().split()[1])
    return total


def kill_at(ticker, folder, seconds, *flags):
    with recorder("--keep", "1h", *flags, ticker, 10**6, 10, folder=folder) as process:
        first = pieces(folder)[-1]
        time.sleep(seconds)
        killed = time.monotonic_ns() - time_kept_waiting(process.pid)
        os.killpg(process.pid, signal.SIGKILL)
        printed = [int(when) for when in process.stdout.read().split()]
    since = re.search(r"-(.*)\.data", first.name)[1]
    found = samples(folder, *ALONE)
    begun = printed[0] if printed else killed
    times = [when for when, _ in found if when >= begun]
    assert times == sorted(set(times)), since
    for tick, following in zip(printed, printed[1:], strict=False):
        names = [name for when, name in found if tick <= when < following]
        assert names or following > killed - 500 * MS, f"a sample is lost, since {since}"
        assert names.count("tick") == 1 or following > killed - 5000 * MS, f"no name, since {since}"


@pytest.mark.parametrize("kills", [4, pytest.param(100, marks=pytest.mark.slow)])
def test_a_kill_at_any_moment_costs_only_the_last_samples_and_names(ticker, kills):
    """A piece is closed with each flush, so many kills fall within a rotation."""

    def kill_in_turn(lane):
        chance = random.Random(lane)
        for _ in range(kills // 4):
            flag = chance.choice(["--switch-output=1ms", "--switch-output=300ms"])
            kill_at(ticker, f"kept{lane}", chance.uniform(0, 1.2), flag)

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        runs = [pool.submit(kill_in_turn, lane) for lane in range(4)]
        if kills > 4:
            runs += [
                pool.submit(kill_at, ticker, f"long{n}", n, "--switch-output=1h") for n in (6, 9)
            ]
        for each in runs:
            each.result()


def test_a_recording_without_samples_points_to_brief_threads():
    done = perfline("record", "-e", "page-faults:u", "-c", 10**9, "--keep", "1h", "-o", "k", "true")
    assert "wrote 0 samples" in done.stderr and "a thread for each request" in done.stderr

"""Starts brief threads and children, and then execs itself from a thread while two others run. Does
so argv[1] times, and exits with 5."""

import os
import sys
import threading

rounds = int(sys.argv[1])


def spin(turns):
    for _ in range(turns):
        pass


def start_again():
    spin(100_000)
    os.execv(sys.executable, [sys.executable, __file__, str(rounds - 1)])


if not rounds:
    sys.exit(5)
spin(5_000_000)
for _ in range(20):
    thread = threading.Thread(target=spin, args=(30_000,))
    thread.start()
    thread.join()
for status in range(10):
    if not (child := os.fork()):
        spin(40_000 + status * 3000)
        os._exit(status)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == status
threading.Thread(target=spin, args=(10**9,), daemon=True).start()
threading.Thread(target=start_again).start()
spin(10**9)

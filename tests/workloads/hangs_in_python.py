"""Two threads that wait for each other's lock, while the first reads its input."""

import ctypes
import signal
import sys
import threading

left, right = threading.Lock(), threading.Lock()
both_hold = threading.Barrier(3)


def take(held: "threading.Lock", wanted: "threading.Lock") -> None:
    with held:
        both_hold.wait()
        wanted.acquire()


def transfer() -> None:
    take(left, right)


def audit() -> None:
    take(right, left)


def spin() -> None:
    while True:
        pass


def await_input() -> None:
    print("started", flush=True)
    sys.stdin.readline()


signal.alarm(120)
PR_SET_PTRACER, ANYBODY = 0x59616D61, ctypes.c_long(-1)
ctypes.CDLL(None).prctl(PR_SET_PTRACER, ANYBODY)
for job in (transfer, audit):
    threading.Thread(target=job, name=f"the {job.__name__}", daemon=True).start()
both_hold.wait()
await_input()
spin()

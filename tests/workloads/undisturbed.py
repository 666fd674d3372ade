"""Does what a stop could disturb, between short bursts of work, until the file `done` exists. Then
prints how often each went wrong, and exits with 7."""

# ruff: noqa: E701
import ctypes
import os
import select
import signal
import sys

libc = ctypes.CDLL(None, use_errno=True)
poller = select.epoll()
events = ctypes.create_string_buffer(64)
sent = handled = interrupted = turn = 0


def handle(number, frame):
    global handled
    handled += 1


def burst():
    for _ in range(turn % 50 * 100): pass  # burns: burst  # fmt: skip


signal.alarm(300)
signal.signal(signal.SIGUSR1, handle)
while not os.path.exists("done"):
    turn += 1
    burst()
    # Through ctypes, since Python itself would hide an EINTR.
    interrupted += libc.epoll_wait(poller.fileno(), events, 1, 1) < 0
    burst()
    signal.raise_signal(signal.SIGUSR1)
    sent += 1
print("interrupted", interrupted, "lost", sent - handled)
sys.exit(7)

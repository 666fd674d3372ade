"""Burns CPU below each kind of Python frame in turn, for five minutes. The lines that burn are
marked with the names that the tests know them by."""

# ruff: noqa: E701
import asyncio
import ctypes
import os
import queue
import signal
import sys
import threading

TURNS = 200_000


class Shape:
    def area(self):
        def größe_面积():
            for _ in range(TURNS): pass  # burns: nested  # fmt: skip

        größe_面积()


def numbers():
    for _ in range(TURNS): pass  # burns: generator  # fmt: skip
    yield 1


def add_up():
    return sum(numbers())


async def fetch():
    await asyncio.sleep(0)
    for _ in range(TURNS): pass  # burns: coroutine  # fmt: skip


async def serve():
    await fetch()


def compare(first, second):
    for _ in range(TURNS): pass  # burns: callback  # fmt: skip
    return 0


def sort():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


def descend(depth):
    if depth:
        return descend(depth - 1)
    for _ in range(TURNS): pass  # burns: deep  # fmt: skip


def below_made():
    for _ in range(TURNS // 2): pass  # burns: made  # fmt: skip


def make(name):
    """The code is freed at once, and the next takes its addresses."""
    scope = {"below_made": below_made}
    exec(compile(f"def {name}(): below_made()", "<made>", "exec"), scope)
    scope.pop(name)()


def even():
    make("made_" + str(0))


def odd():
    make("made_" + str(1))


def work(jobs):
    while jobs.get():
        for _ in range(TURNS): pass  # burns: thread  # fmt: skip
        jobs.task_done()


def child():
    for _ in range(TURNS * 3): pass  # burns: child  # fmt: skip
    os._exit(0)


def fork():
    os.waitpid(os.fork() or child(), 0)


def main():
    signal.alarm(300)
    jobs = queue.Queue()
    threading.Thread(target=work, args=(jobs,), name="größerer worker 12345", daemon=True).start()
    loop = asyncio.new_event_loop()
    while True:
        Shape().area()
        add_up()
        loop.run_until_complete(serve())
        sort()
        descend(300)
        even()
        odd()
        jobs.put(True)
        jobs.join()
        fork()


sys.exit(main())

"""One thread keeps a lock for 50 ms at a time, while another wants it. Runs until it is ended."""

import signal
import threading
import time

lock = threading.Lock()
is_held = threading.Semaphore(0)
was_served = threading.Semaphore(0)


def flush_cache() -> None:
    with lock:
        is_held.release()
        time.sleep(0.05)


def serve_request() -> None:
    with lock:
        pass


def flush_for_ever() -> None:
    while True:
        flush_cache()
        was_served.acquire()


signal.alarm(60)
threading.Thread(target=flush_for_ever, name="flusher", daemon=True).start()
while True:
    is_held.acquire()
    serve_request()
    was_served.release()

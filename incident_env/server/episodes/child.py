"""The program that an `EpisodeProcess` runs."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from incident_env.server.episodes.process import READY
from incident_env.server.episodes.store import Call, LocalStore, Outcome
from incident_env.server.listening import dedicate_process
from incident_env.server.warmup import warm_up


def main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A service manager sends it to the server's children too.
    outcomes = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Anything that is printed would garble them.
    store, writing = LocalStore(), threading.Lock()
    calls: SimpleQueue[tuple[int, Call]] = SimpleQueue()

    def send(number: int, outcome: Outcome) -> None:
        message = pickle.dumps((number, outcome))
        with writing, suppress(BrokenPipeError):
            outcomes.write(message)
            outcomes.flush()

    def perform(number: int, call: Call) -> None:
        send(number, store.perform_now(call))

    def read_calls() -> None:
        """In a thread, so that the end of the input ends the process whatever it is doing."""
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=read_calls, daemon=True).start()
    warm_up()
    dedicate_process()
    send(READY, Outcome(None))
    while True:
        number, call = calls.get()
        if call.short:
            perform(number, call)
        else:
            store.threads.submit(partial(perform, number, call))


if __name__ == "__main__":
    main()

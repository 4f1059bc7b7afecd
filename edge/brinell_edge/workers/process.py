"""A worker in a process of its own, and the calls to it."""

import atexit
import gc
import logging
import multiprocessing
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Concatenate

from brinell.diagnosis.warmup import warm_up
from brinell.errors import BrinellError
from brinell.logs import log_to_stderr
from brinell.machine.catalogue import Entry, own_entries, use_own
from brinell_edge.workers.worker import Outcome, Worker

# A worker that takes longer than this hangs. The largest burst, through the slowest model, takes a few minutes.
PATIENCE_SECONDS = 600
# A diagnosis makes thousands of objects, and no cycles of them.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# With room for a whole span, the worker is woken once for it.
_SPAN_BYTES = 2**20
log = logging.getLogger(__name__)


class WorkerLostError(BrinellError):
    """Its process has ended or hung, and a new one has taken its place. That one holds no point and no model."""


class CallFailedError(BrinellError):
    """The worker has logged why, and goes on."""


class WorkerProcess:
    """For one caller at a time. Start it before any thread and before the spool is open."""

    _process: BaseProcess

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._start()
        atexit.register(self.close)  # Python would wait for it to end by itself.

    @property
    def pid(self) -> int | None:
        return self._process.pid

    def call[**Arguments](
        self, method: Callable[Concatenate[Worker, Arguments], Outcome], *args: Arguments.args, **_: Arguments.kwargs
    ) -> Outcome:
        try:
            pickle.dump((method.__name__, args), self._pipe)
            self._pipe.flush()
            outcome = pickle.load(self._pipe)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.close()
            ending = "hung" if isinstance(error, TimeoutError) else f"ended with status {self._process.exitcode}"
            self._start()
            log.info("Started a new worker, as process %s.", self.pid)
            raise WorkerLostError(f"its process {ending}") from error
        if outcome is None:
            raise CallFailedError(f"a worker failed in {method.__name__}")
        return outcome

    def close(self) -> None:
        """Whatever it has not handed back is lost."""
        self._process.kill()
        self._process.join()
        with suppress(OSError):
            self._pipe.close()

    def _start(self) -> None:
        near, far = socket.socketpair()
        given = self._worker, far
        with near, far:
            # A fork is ready at once, and shares the libraries' memory. With threads it would inherit their locks.
            if sys.platform == "linux" and threading.active_count() == 1:
                self._process = multiprocessing.get_context("fork").Process(target=_forked, args=(*given, near))
            else:
                self._process = multiprocessing.get_context("spawn").Process(
                    target=_spawned, args=(*given, own_entries())
                )
            self._process.start()
            near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SPAN_BYTES)
            near.settimeout(PATIENCE_SECONDS)
            self._pipe = near.makefile("rwb")


def _forked(worker: Worker, link: socket.socket, agents_end: socket.socket) -> None:
    agents_end.close()
    _serve(worker, link)


def _spawned(worker: Worker, link: socket.socket, bearings: list[Entry]) -> None:
    log_to_stderr()
    use_own(bearings)
    warm_up()
    gc.freeze()
    _serve(worker, link)


def _serve(worker: Worker, link: socket.socket) -> None:
    """Until the agent's end of the link closes, as it does when the agent is killed."""
    for number in (signal.SIGINT, signal.SIGTERM):  # The agent still needs it, to finish what it has.
        signal.signal(number, signal.SIG_IGN)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with suppress(OSError, EOFError, pickle.UnpicklingError), link.makefile("rwb") as pipe:
        while True:
            name, arguments = pickle.load(pipe)
            try:
                outcome = getattr(worker, name)(*arguments)
            except Exception:  # One point's trouble must not stop the others.
                log.exception("A worker failed in %s.", name)
                outcome = None
            pickle.dump(outcome, pipe)
            pipe.flush()

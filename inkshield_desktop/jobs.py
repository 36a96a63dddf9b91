"""The one way to run work off the UI thread."""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import threading
import traceback
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QThreadPool, Signal

from inkshield.errors import InkShieldError

Result = TypeVar("Result")
IDLE_MS = 100


class Cancelled(BaseException):
    """Unwinds a cancelled job. It is no `Exception`, so that nothing on the way takes it for a failure."""


def explain(error: BaseException) -> str:
    if isinstance(error, InkShieldError):
        return str(error)
    return f"Something unexpected went wrong ({type(error).__name__}: {error})."


def _link_torch() -> None:
    """Python holds its lock while it links a library, for a fifth of a second. A C call lets it go."""
    if sys.platform == "linux" and (spec := find_spec("torch")) and spec.origin:
        for name, scope in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
            ctypes.CDLL(None).dlopen(bytes(Path(spec.origin).with_name("lib") / name), os.RTLD_NOW | scope)


def load_module(name: str) -> ModuleType:
    """Imports a module that needs torch. Collecting garbage among its objects would stall the window."""
    if name not in sys.modules:
        gc.disable()
        try:
            _link_torch()
            import_module(name)
            gc.freeze()
        finally:
            gc.enable()
    return import_module(name)


class Job:
    """One piece of work. Once it is cancelled, none of its callbacks runs."""

    def __init__(
        self, post: Callable[[Job, Callable[[Any], None], object], None], on_progress: Callable[[Any], None]
    ) -> None:
        self._post, self._on_progress = post, on_progress
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def check_cancelled(self) -> None:
        """The work calls this wherever it can stop."""
        if self.cancelled:
            raise Cancelled

    def report(self, progress: object) -> None:
        self.check_cancelled()
        self._post(self, self._on_progress, progress)


class Worker(QObject):
    """A thread that runs jobs in order, and calls back on the UI thread."""

    _posted = Signal(object, object, object)

    def __init__(self, parent: QObject, keeps_thread: bool = True) -> None:
        """Without `keeps_thread`, the thread ends when idle, and the next job gets a new one.

        Each thread that has used torch keeps a team of OpenMP threads. While they outnumber the cores, even
        idle, OpenMP sleeps after every operation, which slows a run of many small ones.
        """
        super().__init__(parent)
        # At the usual 5 ms, a job that often lets go of Python's lock takes it back before the window can.
        sys.setswitchinterval(1e-3 if sys.platform == "win32" else 1e-4)  # Windows waits in whole ms
        # Some systems give threads too small a stack to import torch on.
        expiry = -1 if keeps_thread else IDLE_MS
        self._thread = QThreadPool(self, maxThreadCount=1, expiryTimeout=expiry, stackSize=16 << 20)
        self._jobs: dict[Job, bool] = {}  # whether each must finish
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        work: Callable[[Job], Result],
        on_done: Callable[[Result], None],
        on_error: Callable[[Exception], None],
        on_progress: Callable[[Any], None] = lambda _: None,
        must_finish: bool = False,
    ) -> Job:
        """With `must_finish`, shutting down waits for the job rather than cancelling it."""
        job = Job(self._post, on_progress)

        def run() -> None:
            try:
                job.check_cancelled()
                self._post(job, on_done, work(job))
            except Cancelled:
                pass
            except Exception as error:
                if not isinstance(error, InkShieldError):
                    traceback.print_exc()
                self._post(job, on_error, error)
            finally:
                self._post(Job(self._post, on_progress), self._forget, job)

        self._jobs[job] = must_finish
        self._thread.start(run)
        return job

    @property
    def idle(self) -> bool:
        return not self._jobs

    def _forget(self, job: Job) -> None:
        del self._jobs[job]

    def _post(self, job: Job, callback: Callable[[Any], None], value: object) -> None:
        self._posted.emit(job, callback, (value,))

    def _deliver(self, job: Job, callback: Callable[[Any], None], value: tuple[object]) -> None:
        if not job.cancelled:
            callback(*value)

    def shut_down(self) -> None:
        """Cancels what may be cancelled, and waits for the rest. No callback runs after this."""
        for job, must_finish in self._jobs.items():
            if not must_finish:
                job.cancel()
        self._thread.waitForDone()
        for job in self._jobs:
            job.cancel()

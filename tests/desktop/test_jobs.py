import threading

import pytest
from PySide6.QtCore import QObject

from inkshield_desktop.jobs import IDLE_MS, Worker


@pytest.mark.parametrize("keeps_thread", [True, False])
def test_an_idle_workers_thread_ends_unless_it_is_kept(qtbot, keeps_thread):
    parent, threads = QObject(), []
    worker = Worker(parent, keeps_thread)
    for _ in range(2):
        worker.start(lambda _: threading.get_native_id(), threads.append, threads.append)
        qtbot.waitUntil(lambda: worker.idle)
        qtbot.wait(5 * IDLE_MS)
    worker.shut_down()
    assert (threads[0] == threads[1]) == keeps_thread

import threading
import time

from loky.backend.queues import Queue

from vfx.job.batch.pools import LocalPool


def test_no_thread_outlives_a_local_pool_to_be_cut_short_at_exit(monkeypatch):
    feed, feeders = Queue._feed, []

    def slow_to_end(*args):
        feeders.append(threading.current_thread())
        feed(*args)
        time.sleep(0.2)

    monkeypatch.setattr(Queue, "_feed", staticmethod(slow_to_end))
    with LocalPool(1) as pool:
        assert pool.submit(abs, -2).result() == 2
    assert [thread.is_alive() for thread in feeders] == [False]

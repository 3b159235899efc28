from concurrent.futures import Future

import pytest

from vfx.job.batch.pools import Pool


class InlinePool(Pool):
    """Runs each task at once, which saves starting a process for every batch."""

    def submit(self, call):
        future = Future()
        future.set_result(call())
        return future


@pytest.fixture
def no_worker_processes(monkeypatch):
    monkeypatch.setattr("vfx.job.batch.run.LocalPool", lambda size: InlinePool())

"""Starting a batch's workers as forks of one process, which loads their modules only once.

Only the command line does this. Such a worker runs its parent's main script again, which a user's
own script may not allow for. And only on Linux, since macOS's libraries do not survive a fork.
"""

import os
import signal
import sys
from contextlib import suppress
from multiprocessing import get_context, resource_tracker
from multiprocessing.context import BaseContext

# None of these starts a thread or the graphics driver, which would not survive the fork.
_PRELOADED = [
    "loky",
    "vfx.job.batch.pools",
    "vfx.job.batch.tasks",
    "vfx.job.batch.bundles",
    "vfx.media.image.writing",
    "vfx.render.software.backend",
    "vfx.render.software.filters",
]

context: BaseContext | None = None  # to start workers in, once the server is running


def block_terminal_signals() -> None:
    """Keep Ctrl-C and SIGHUP from the processes that this thread starts, even while they load.

    A terminal sends those to every process of a command, but the batch ends its workers itself.
    """
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        return
    numbers = {signal.SIGINT, signal.SIGHUP}
    signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    # This helper would be started just before a worker, and doing so unblocks SIGINT.
    resource_tracker.ensure_running()
    signal.pthread_sigmask(signal.SIG_BLOCK, numbers)


def start() -> None:
    """Start the server, which loads while this process finds the batch's files."""
    global context
    if sys.platform != "linux":
        return
    from multiprocessing import forkserver

    # The server would otherwise import from the working folder, which may hold anyone's files.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(sys.path))
    forkserver.set_forkserver_preload(_PRELOADED)
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        block_terminal_signals()
        with suppress(OSError):  # a long TMPDIR cannot hold its socket, and workers start afresh
            forkserver.ensure_running()
            context = get_context("forkserver")
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

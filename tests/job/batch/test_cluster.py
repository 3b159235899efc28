"""A real Dask scheduler and two workers, all on loopback."""

import json
import logging
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from kit import clip, ffmpeg, load, raw, save, texture, times, until, written

import vfx

pytestmark = pytest.mark.xdist_group("cluster")
DASK = str(Path(sys.executable).with_name("dask"))
EFFECTS = ["water chop=0 shore=0", "shockwave every=1.3", "shake start=2.9"]


@contextmanager
def running_cluster(folder, worker_count):
    """Yields the address, the workers' processes and the scheduler's."""
    processes = []
    contact = folder / "scheduler.json"

    def start(role, *more):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [DASK, role, *local, *map(str, more)]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", 0, "--scheduler-file", contact)
        until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for _ in range(worker_count):
            start("worker", address, "--nthreads", 1, "--no-nanny")
        yield address, processes[1:], processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), 2) as (address, workers, _):
        yield address, workers


def test_the_same_batch_runs_there_with_paths_from_this_folder(cluster):
    written("invert.glsl", "vec4 paint(A e, vec2 p, vec4 c) { return vec4(1.0 - c.rgb, 1.0); }")
    written("bad.png", "no picture")
    reports = vfx.batch(
        [save("a.png", texture()), "bad.png"], "out", "invert.glsl", scheduler=cluster[0]
    )
    assert [each.status for each in reports] == ["done", "failed"]
    assert np.array_equal(load("out/a.png", "RGB"), 255 - texture())


@pytest.mark.parametrize("smart", [False, True])
def test_pieces_of_h264_join_with_their_times_and_sound(cluster, smart):
    clip("in.mp4", "-g 10", seconds=8, sound="aac")
    options = {"smart": smart, "preset": "veryfast", "scheduler": cluster[0]}
    [done] = vfx.batch("in.mp4", "out", "flash start=1,6", **options)
    assert "pieces" in " ".join(done.report.notes) and bool(done.report.frames_copied) == smart
    assert (done.report.frames_changed, done.report.warnings) == (6, ())
    assert np.array_equal(times("out/in.mp4"), times("in.mp4"))
    assert (
        len({ffmpeg(f"-i {n} -map 0:a -c copy -f data -") for n in ("in.mp4", "out/in.mp4")}) == 1
    )


def test_a_split_video_equals_a_single_render_though_a_worker_is_killed(cluster):
    address, workers = cluster
    clip("in.mp4", "-g 25", "640x360", rate=25, seconds=10, sound="aac")
    vfx.apply("in.mp4", "single.mkv", EFFECTS, quality="lossless")
    options = {"format": "mkv", "quality": "lossless", "scheduler": address}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(vfx.batch, "in.mp4", "out", EFFECTS, **options)
        until(lambda: running.done() or len(list(Path("out").glob(".*.part/.*.part"))) == 2)
        assert not running.done()
        workers[0].kill()
        [done] = running.result()
    assert "pieces" in " ".join(done.report.notes)
    assert raw("out/in.mkv") == raw("single.mkv")
    assert np.array_equal(times("out/in.mkv"), times("single.mkv"))
    assert sorted(path.name for path in Path("out").iterdir()) == [".vfx-batch.jsonl", "in.mkv"]


@pytest.mark.parametrize(
    ("victim", "how", "message"),
    [
        ("worker", signal.SIGKILL, "has had no workers"),
        ("scheduler", signal.SIGKILL, "has lost its scheduler"),
        ("scheduler", signal.SIGSTOP, "has lost its scheduler"),
    ],
)
def test_a_batch_ends_when_its_cluster_dies_and_keeps_what_is_done(
    victim, how, message, monkeypatch, caplog
):
    names = [save(f"{number}.png", texture(16, 12)) for number in range(3)]
    Path("dask").mkdir()
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    with running_cluster(Path("dask").absolute(), 1) as (address, workers, scheduler):

        def strike(_):
            monkeypatch.setattr("vfx.job.batch.pools._OUTAGE_SECONDS", 1)
            (scheduler if victim == "scheduler" else workers[0]).send_signal(how)

        # With a timeout each file is a task of its own, so the last is sent after the strike.
        with pytest.raises(vfx.VfxError, match=message):
            vfx.batch(names, "out", scheduler=address, timeout=600, on_file=strike)
    assert Path("out/0.png").exists() and not list(Path("out").glob("*.part"))
    assert vfx.batch(names[0], "out")[0].status == "skipped"
    assert "Traceback" not in caplog.text

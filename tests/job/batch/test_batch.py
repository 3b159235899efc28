import json
import os
import resource
import shutil
import signal
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from kit import VFX, load, render, run, save, texture, until, written

import vfx
from vfx.job.batch.pools import LocalPool
from vfx.job.batch.staging import Staging

PICTURE = texture(16, 12)
FLASH = "flash strength=0.5"


def save_pictures(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        save(name, PICTURE)


def files_under(folder="out"):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def statuses(*arguments, **options):
    return [each.status for each in vfx.batch(*arguments, jobs=1, **options)]


@pytest.mark.parametrize("inputs", ["in", "in/**/*.*", ["in/a [1].png", "in/deep"]])
def test_the_folder_structure_is_kept_and_the_pixels_are_apply_s(inputs):
    save_pictures("in/a [1].png", "in/deep/b%d.png", "in/deep/.hidden.png")
    written("in/deep/notes.txt", "")
    reports = vfx.batch(inputs, "out", FLASH, format="bmp")
    assert files_under() == [".vfx-batch.jsonl", "a [1].bmp", "deep/b%d.bmp"]
    for each in reports:
        assert np.array_equal(load(each.output), render(FLASH, PICTURE))
        assert (each.report.output, each.report.frames_changed) == (each.output, 1)


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("out", {"format": "gif"}, r"a\.jpg and in/a\.png would both"),
        ("in", {"overwrite": True}, "is an input"),
        (None, {}, "--out-dir"),
        ("out", {"effects": vfx.Flash(strength=lambda t: t)}, "Python function"),
    ],
)
def test_a_batch_that_cannot_work_is_refused_before_it_starts(out, options, message):
    save_pictures("in/a.png", "in/a.jpg")
    with pytest.raises(vfx.UsageError, match=message):
        vfx.batch("in", out, **options)
    assert files_under(".") == ["in/a.jpg", "in/a.png"]


def test_another_run_does_only_what_is_missing_or_changed():
    save_pictures("a.png", "b.png", "c.png", "fx/mask.png")
    arguments = [["a.png", "b.png", "c.png"], "out", f"{FLASH} mask=fx/mask.png"]
    assert statuses(*arguments) == ["done"] * 3
    Path("out/a.png").unlink()
    save("b.png", PICTURE[::-1])
    assert statuses(*arguments, overwrite=True) == ["done", "done", "skipped"]
    save("fx/mask.png", PICTURE[::-1])
    assert statuses(*arguments) == statuses(*arguments, pad=1) == ["done"] * 3
    assert statuses(*arguments[:2], FLASH, pad=1) == ["done"] * 3


def test_results_inside_the_input_folder_are_not_inputs():
    save_pictures("in/a.png")
    assert statuses("in", "in/done", FLASH) + statuses("in", "in/done", FLASH) == [
        "done",
        "skipped",
    ]


def test_a_file_that_it_did_not_write_or_that_was_edited_is_kept():
    save_pictures("in/a.png", "in/b.png")
    written("out/a.png", "mine")
    assert statuses("in", "out", FLASH) == ["failed", "done"]
    written("out/b.png", "retouched")
    assert statuses("in", "out", "zoom") == ["failed", "failed"]
    assert [Path("out", name).read_text() for name in ("a.png", "b.png")] == ["mine", "retouched"]
    assert statuses("in", "out", "zoom", overwrite=True) == ["done", "done"]


def test_a_csv_gives_each_row_its_output_and_timeline():
    save_pictures("job/a, b.png")
    written("job/t/flash.toml", '[[effect]]\ntype = "flash"\nstrength = 0.5')
    rows = 'Shots\r\nInput;Output;Timeline\r\n"a, b.png";x\\1.png;t/flash.toml\r\n;;\r\na, b.png;2.png;\r\n'
    Path("job/list.csv").write_bytes((rows + "a, b.png;3.png;absent.toml").encode("utf-8-sig"))
    assert statuses("job/list.csv") == ["done", "done", "failed"]
    assert np.array_equal(load("job/x/1.png"), render(FLASH, PICTURE))
    assert np.array_equal(load("job/2.png"), PICTURE)


def test_failures_stop_nothing_and_end_in_a_table_or_in_events():
    save_pictures("in/a.png", "in/c.png")
    written("in/b.png", "not a picture")
    done = run("batch", "in", "--out-dir", "out", "-e", FLASH)
    assert done.returncode == 1 and "in/b.png  in/b.png is not a video" in done.stderr
    assert done.stderr.endswith("2 written, 0 up to date, 1 failed\n")
    done = run("batch", "in", "--out-dir", "out", "-e", FLASH, "--progress", "json")
    events = [json.loads(line) for line in done.stderr.splitlines()]
    assert [e["status"] for e in events if e["event"] == "file"] == ["skipped", "skipped", "failed"]
    assert events[-1] == {"event": "done", "files": 3, "written": 0, "skipped": 2, "failed": 1}


SLOW = ["-e", "water", "--format", "mp4", "--jobs", "1", "--duration"]


def test_a_file_that_runs_past_the_timeout_fails_alone():
    save_pictures("a.png")
    save("big.png", texture(1600, 1200, blur=0))
    done = run(
        "batch",
        "big.png",
        "a.png",
        "--out-dir",
        "out",
        *SLOW,
        "8",
        "--timeout",
        "6",
        "--preset",
        "veryslow",
    )
    assert done.returncode == 1 and "past the --timeout of 6 s" in done.stderr
    assert files_under() == [".vfx-batch.jsonl", "a.mp4"]


def start_batch(*more):
    if not Path("in").exists():
        save_pictures(*(f"in/{name}.png" for name in "abc"))
    command = [VFX, "batch", "in", "--out-dir", "out", *SLOW, "20", *more]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def fork_server_of(batch):
    def found():
        children = psutil.Process(batch.pid).children()
        return next((c for c in children if "forkserver" in " ".join(c.cmdline())), None)

    return until(found)


def worker_of(batch):
    return until(fork_server_of(batch).children)[0]


def test_a_worker_that_dies_or_hangs_is_replaced():
    with start_batch("--timeout", "7") as batch:
        until(lambda: list(Path("out").glob(".*.part/.*.part")))
        worker_of(batch).kill()
        until(lambda: list(Path("out").glob("*.mp4")))
        worker_of(batch).suspend()
        stderr = batch.stderr.read()
    assert "2 written, 0 up to date, 1 failed" in stderr and "--timeout" in stderr


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_it_takes_up_where_it_stopped_and_leaves_nothing_behind(how):
    with start_batch() as batch:
        worker = worker_of(batch)
        until(lambda: list(Path("out").glob("*.mp4")))
        os.kill(batch.pid, how)
        assert "Traceback" not in batch.stderr.read()
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    with start_batch() as again:
        assert "2 written, 1 up to date" in again.stderr.read()
    assert files_under() == [".vfx-batch.jsonl", "a.mp4", "b.mp4", "c.mp4"]


@pytest.mark.parametrize(
    ("how", "moment"),
    [(signal.SIGINT, "starting"), (signal.SIGHUP, "starting"), (signal.SIGHUP, "writing")],
)
def test_a_signal_from_the_terminal_to_every_process_gives_one_line_and_leaves_nothing(how, moment):
    with start_batch() as batch:
        server = fork_server_of(batch)
        if moment == "writing":
            until(lambda: list(Path("out").glob(".*.part/.*.part")))
        else:
            until(lambda: server.cpu_times().user > 0.02)  # Python is up, and importing
        os.killpg(batch.pid, how)
        assert batch.stderr.read() == "Error: Interrupted. Nothing unfinished was kept.\n"
    assert batch.returncode == 130
    left = [path.name for path in Path("out").glob("*")]
    # The fork server starts before the journal is made.
    assert left == [".vfx-batch.jsonl"] or (moment == "starting" and not left)


def test_workers_import_nothing_from_the_working_folder():
    save_pictures("in/a.png")
    for name in ("numpy", "random", "vfx"):
        written(f"{name}.py", "open('imported', 'w')")
    assert run("batch", "in", "--out-dir", "out").stderr == "1 written, 0 up to date, 0 failed\n"
    assert not Path("imported").exists()


def test_workers_start_though_the_temporary_folder_is_too_deep_for_a_socket(monkeypatch):
    save_pictures("in/a.png")
    deep = Path("x" * 120).absolute()
    deep.mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    assert run("batch", "in", "--out-dir", "out").stderr == "1 written, 0 up to date, 0 failed\n"


def test_300_folders_need_fewer_than_256_open_files():
    save_pictures(*(f"in/{number}/a.png" for number in range(300)))
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (256, 256))
    done = run("batch", "in", "--out-dir", "out", "--jobs", 1, preexec_fn=limit)
    assert done.stderr == "300 written, 0 up to date, 0 failed\n"
    assert len(files_under()) == 301


def test_a_live_batchs_staging_folders_are_left_alone_and_a_dead_ones_removed():
    with closing(Staging()) as live, closing(Staging()) as other:
        folders = [live.folder_for(Path(f"out/{name}/a.png")) for name in "xy"]
        for folder in folders:  # as a killed batch leaves them, with nothing holding the lock
            shutil.copytree(folder, folder.with_name(".vfx-batch-dead.part"))
        for name in "yx":
            other.folder_for(Path(f"out/{name}/a.png"))
        assert all(folder.is_dir() for folder in folders)
        assert not list(Path("out").glob("*/*dead*"))


def test_workers_start_without_the_signal_masks_and_sighup_that_windows_lacks(monkeypatch):
    with LocalPool(1) as pool:  # starts loky's helpers, which on this system do need them
        pool.submit(abs, -1).result()
    monkeypatch.setattr("vfx.job.batch.fork_server.signal", SimpleNamespace())
    with LocalPool(1) as pool:
        assert pool.submit(abs, -2).result() == 2

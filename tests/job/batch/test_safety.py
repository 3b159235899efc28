"""A batch loses nothing, and names whatever it leaves out."""

import json
import ntpath
import os
import shutil
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest
from kit import load, run, save, texture, written

import vfx
from vfx.core import files
from vfx.core.errors import Diagnostics
from vfx.job.batch import paths, search

PICTURE = texture(16, 12)
pytestmark = pytest.mark.usefixtures("no_worker_processes")


def save_pictures(*names, pixels=PICTURE):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        os.utime(save(name, pixels), (0, 0))


def statuses(*arguments, **options):
    return [each.status for each in vfx.batch(*arguments, **options)]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_another_input_of_the_same_name_size_and_time_needs_overwrite():
    save_pictures("a/x.bmp")
    save_pictures("b/x.bmp", pixels=255 - PICTURE)
    assert statuses("a", "out") == ["done"]
    for effects in ((), "flash"):
        [report] = vfx.batch("b", "out", effects)
        assert report.status == "failed" and os.path.join("a", "x.bmp") in report.error
    assert np.array_equal(load("out/x.bmp"), PICTURE)
    assert statuses("b", "out", overwrite=True) == ["done"]
    assert np.array_equal(load("out/x.bmp"), 255 - PICTURE)
    assert statuses("a", "out") + statuses("b", "out") == ["failed", "skipped"]


def test_an_input_is_known_by_where_it_is_and_not_by_how_it_was_named(monkeypatch):
    save_pictures("project/a/x.png", "project/b/x.png")
    Path("project/current").symlink_to("a")
    assert statuses("project/current", "project/out") == ["done"]
    shutil.move("project", "moved")
    monkeypatch.chdir("moved")
    assert statuses(Path("a").absolute(), "out") == ["skipped"]
    Path("current").unlink()
    Path("current").symlink_to("b")
    assert statuses("current", "out") == ["failed"]


def test_a_name_that_another_batch_takes_at_the_last_moment_is_kept(monkeypatch):
    save_pictures("a/x.png")
    put_in_place = files.put_in_place

    def after_a_rival(finished, final, *more):
        if final.name == "x.png":
            final.write_text("the rival's")
        put_in_place(finished, final, *more)

    monkeypatch.setattr(files, "put_in_place", after_a_rival)
    assert statuses("a", "out") == ["failed"]
    assert Path("out/x.png").read_text() == "the rival's"


def test_a_record_that_names_no_input_lets_nothing_be_replaced():
    save_pictures("b/x.png")
    stat = os.stat(written("out/x.png", "from a"))
    entry = {"output": "x.png", "stamp": [stat.st_mtime_ns, stat.st_size], "recipe": "0 x.png"}
    written("out/.vfx-batch.jsonl", json.dumps(entry) + "\n")
    assert "--overwrite" in vfx.batch("b", "out")[0].error
    assert Path("out/x.png").read_text() == "from a"


@pytest.mark.parametrize(
    "output", ["../x.png", "..\\x.png", "a/../../x.png", "{}/x.png", "link/x.png", "link.png", "."]
)
def test_a_csv_cannot_write_outside_out_dir(output):
    save_pictures("a.png", "elsewhere/x.png", "out/old.png")
    Path("out/link").symlink_to("../elsewhere")
    Path("out/link.png").symlink_to("../elsewhere/x.png")
    written("list.csv", f"input,output\na.png,fine.png\na.png,{output.format(Path.cwd())}")
    before = contents()
    with pytest.raises(vfx.UsageError, match=r"line 3: .* outside --out-dir"):
        vfx.batch("list.csv", "out", "flash", overwrite=True)
    assert contents() == before


def test_a_csv_may_take_any_route_that_ends_inside_out_dir():
    save_pictures("a.png")
    written("list.csv", f"input,output\na.png,{Path.cwd()}/out/1.png\na.png,../new/../out/2.png")
    assert statuses("list.csv", "out") == ["done", "done"]
    assert Path("out/2.png").exists() and not Path("new").exists()


@pytest.mark.parametrize(
    "output",
    ["mask.png", "map.png", "cue.png", "b.png", "ball.csv", "fx.toml", "song.mp4", "list.csv"],
)
@pytest.mark.parametrize("folder", [".", "link"])
def test_overwrite_never_replaces_what_another_row_reads(output, folder):
    save_pictures("a.png", "b.png", "mask.png", "map.png", "cue.png")
    Path("link").symlink_to(".")
    written("song.mp4", "sound")
    written("ball.csv", "time,x,y\n0,0.5,0.5")
    written("cues.csv", "time,protect\n0,cue.png")
    effect = 'type = "distort"\nmask = "mask.png"\nmap = "map.png"\ncenter = "ball.csv"'
    written("fx.toml", f'[[effect]]\n{effect}\nstart = "cues.csv"')
    written("list.csv", f"input,output,timeline\na.png,{folder}/{output},\nb.png,new.png,fx.toml")
    before = contents()
    with pytest.raises(vfx.UsageError, match="this batch"):
        vfx.batch("list.csv", overwrite=True, audio="song.mp4")
    assert contents() == before


def test_overwrite_never_replaces_a_mask_that_lies_in_out_dir():
    save_pictures("in/mask.png", "out/mask.png")
    with pytest.raises(vfx.UsageError, match="is read by this batch"):
        vfx.batch("in", "out", "flash mask=out/mask.png", overwrite=True)


@pytest.mark.parametrize("inputs", ["in", "in/**/*", "in/*/*"])
def test_an_unreadable_folder_is_named(inputs, monkeypatch):
    save_pictures("in/open/a.png", "in/locked/b.png")
    scandir = os.scandir

    def refusing(path="."):  # since root may read any folder
        if "locked" in str(path):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    report = vfx.batch(inputs, "out")
    assert [each.input.name for each in report] == ["a.png"]
    assert report.warnings == (
        "in/locked cannot be read (Permission denied), and was passed over.",
    )
    with pytest.raises(vfx.UsageError, match="Permission denied"):
        vfx.batch("in/locked", "out")


def test_the_summary_names_the_links_and_unknown_extensions_that_were_passed_over():
    save_pictures("in/a.png", "other/b.png")
    Path("in/shortcut").symlink_to("../other")
    Path("in/broken").symlink_to("nowhere")
    written("in/take.braw", "")
    vfx.batch("in", "out")
    for progress in ("none", "json"):
        done = run("batch", "in", "--out-dir", "out", "--progress", progress)
        assert done.returncode == 0
        assert all(name in done.stderr for name in ("in/shortcut", "in/broken", "in/take.braw"))
    with pytest.raises(vfx.VfxError, match=r"in/shortcut.*--strict"):
        vfx.batch("in", "out", strict=True)


@pytest.mark.parametrize(
    ("first_out", "inputs", "second_out"),
    [
        ("in/v1", "in", "in/v2"),
        ("in/v1", "in/**/*.*", "out"),
        ("in", "in", "in"),
        ("done", ["done", "in"], "done"),  # as the shell expands *
        ("done", ["done", "in"], "out"),
    ],
)
def test_an_earlier_runs_outputs_are_not_inputs(first_out, inputs, second_out):
    save_pictures("in/a.png")
    vfx.batch("in", first_out, format="bmp")
    report = vfx.batch(inputs, second_out, format="bmp")
    assert [(each.input, each.output) for each in report] == [
        (Path("in/a.png"), Path(second_out, "a.bmp"))
    ]
    assert f"{first_out}/a.bmp" in report.notes[0]


def test_earlier_outputs_that_are_named_for_a_second_stage_are_inputs():
    save_pictures("in/a.png")
    vfx.batch("in", "results/first")
    assert statuses("results", "second") == ["done"]
    save_pictures("results/first/added.png")
    assert statuses("results/first", "third") == ["done", "done"]


def test_what_a_csv_reads_and_writes_outside_its_folder_is_named():
    save_pictures("job/own.png", "up.png", "private/linked.png")
    Path("job/link.png").symlink_to("../private/linked.png")
    written("fx.toml", "")
    rows = "own.png,../1.png,../fx.toml\n../up.png,2.png,\nlink.png,3.png,"
    written("job/list.csv", f"input,output,timeline\n{rows}")
    here = Path.cwd().resolve()
    assert vfx.batch("job/list.csv").notes == (
        f"job/list.csv reads from outside its own folder: {here}/fx.toml, and beside it up.png.",
        f"job/list.csv reads from outside its own folder: {here}/private/linked.png.",
        f"job/list.csv writes outside its own folder: {here}/1.png.",
    )


def test_a_name_that_is_too_long_fails_only_its_own_row():
    save_pictures("a.png")
    long = "n" * 300
    rows = f"{long}.jpg,1.png,\na.png,{long}.png,\na.png,{long}/2.png,\na.png,3.png,{long}.toml"
    written("list.csv", f"input,output,timeline\n{rows}\na.png,4.png,")
    assert statuses("list.csv") == ["failed"] * 4 + ["done"]


def test_a_path_that_the_locale_cannot_spell_is_refused_by_its_line():
    Path("list.csv").write_text("input,output\nZoë/a.png,b.png", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("batch", "list.csv", env=os.environ | ascii_only)
    assert (done.returncode, "line 2: this system's locale" in done.stderr) == (2, True)


def test_inputs_on_two_of_windowss_drives_go_into_a_folder_for_each(monkeypatch):
    windows = SimpleNamespace(**vars(os) | {"path": ntpath, "sep": "\\"})
    monkeypatch.setattr(search, "os", windows)
    monkeypatch.setattr(paths, "os", windows)
    named = [PureWindowsPath(r"C:\shots\a.png"), PureWindowsPath(r"D:\a.png")]
    found = search.find_inputs(named, PureWindowsPath(r"E:\out"), Diagnostics())
    assert list(found.values()) == [r"C\shots\a.png", r"D\a.png"]
    assert paths.is_inside(r"E:\OUT\a.png", r"e:\out")
    assert not paths.is_inside(r"D:\out\a.png", r"E:\out")


def test_a_batch_resumes_where_no_relative_path_leads_to_its_inputs(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:/in", "D:/out"))
    save_pictures("a/x.png", "b/x.png")
    found = [statuses(folder, "out")[0] for folder in "aab"]
    monkeypatch.undo()
    assert found == ["done", "skipped", "failed"]


def test_each_file_is_on_the_disk_before_it_has_its_name(monkeypatch):
    save_pictures(*(f"in/{number}.png" for number in range(6)))
    named_when_synced = {}

    def record(descriptor):
        inode = os.fstat(descriptor).st_ino
        named_when_synced[inode] = any(p.stat().st_ino == inode for p in Path("out").glob("*.png"))

    monkeypatch.setattr(os, "fsync", record)
    assert statuses("in", "out", "flash") == ["done"] * 6
    assert named_when_synced == {path.stat().st_ino: False for path in Path("out").glob("*.png")}


def test_a_file_that_the_disk_does_not_take_fails_and_leaves_nothing(monkeypatch):
    def refuse(descriptor):
        raise OSError(28, "No space left on device")

    save_pictures("in/a.png")
    monkeypatch.setattr(os, "fsync", refuse)
    [result] = vfx.batch("in", "out", "flash")
    assert "a.png could not be written: No space left" in result.error
    assert os.listdir("out") == [".vfx-batch.jsonl"]

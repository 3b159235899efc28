"""Every example, and every command and snippet in the manual, really runs."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from kit import DRAWN, ROOT, load, run_in_process, save, texture, written

import vfx

BUILD = runpy.run_path(str(ROOT / "docs" / "build.py"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LARGE = ["scene.png", "photo.png", "game.png", "green.png", "clip.mp4", "green.mp4"]


@pytest.fixture(scope="session")
def small_demo_folder(demo_folder, made_once):
    """The demo's files, with the large ones scaled down. Commands run on them word for word."""

    def fill(folder):
        shutil.copytree(demo_folder, folder, dirs_exist_ok=True)
        for name in LARGE:
            vfx.apply(demo_folder / name, folder / name, size="192x", overwrite=True)

    return made_once("small-demo", fill)


@pytest.fixture
def demo(small_demo_folder, in_an_empty_folder):
    shutil.copytree(small_demo_folder, ".", dirs_exist_ok=True)


def succeeds(command):
    done = run_in_process(*shlex.split(command)[1:])
    assert done.returncode == 0, done.stderr
    assert "changed no frame" not in done.stderr


@pytest.mark.parametrize("example", BUILD["EXAMPLES"], ids=lambda path: path.stem)
def test_example(example, demo):
    shutil.copy(example, ".")
    for command in BUILD["header"](example)[1]:
        succeeds(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_a_page_has_no_broken_link(page):
    for link in re.findall(r'(?:\]\(|src=")([^)#"]+)', page.read_text()):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_page(page, demo):
    own = page.read_text().rpartition("\n## Notes\n")[2]  # what comes before is the examples again
    for language, code in re.findall(r"```(\w+)\n(.*?)```", own, re.DOTALL):
        if language == "console":
            for command in re.findall(r"^\$ (.*)", code, re.MULTILINE):
                succeeds(command)
        elif language == "python":
            exec(code, {})
        elif language not in ("sh", "py"):  # a file, named in its first line
            written(code.split()[1], code.partition("\n")[2])


def test_the_effect_pages_match_the_declarations():
    for name, text in BUILD["pages"]().items():
        assert (ROOT / "docs" / "effects" / f"{name}.md").read_text() == text, "run make gallery"


def test_the_showcase_has_every_effect_that_works_on_a_still(demo):
    report = vfx.apply(
        "scene.png",
        "all.mp4",
        vfx.Timeline.load("showcase.toml"),
        duration=12,
        fps=10,
        size="x192",
        strict=True,
    )
    assert report.frames_changed == 120
    assert {effect.name for effect in vfx.Timeline.load("showcase.toml")} == DRAWN.keys()


def test_following_the_page_adds_an_effect():
    page = (ROOT / "docs" / "adding-an-effect.md").read_text()
    declaration, maths, export, command = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    for folder in ("vfx", "shaders", "normalmaps"):  # laid out as they are installed
        shutil.copytree(ROOT / folder, folder if folder == "vfx" else f"vfx/{folder}")
    written(declaration.split()[1], declaration)
    written(f"vfx/{maths.split()[1]}", maths)
    exports = Path("vfx/effects/__init__.py")
    exports.write_text(exports.read_text().replace("__all__ = [", f'{export}__all__ = ["Swirl", '))

    def there(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "vfx", *arguments], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    photo = load(save("photo.png", texture(97, 65)))
    there(*shlex.split(command)[1:])
    swirled = load("swirled.png")
    assert np.array_equal(swirled[:, :20], photo[:, :20])
    quarter_turn = np.rot90(photo[31:34, 47:50], -1)
    assert np.abs(swirled[31:34, 47:50].astype(int) - quarter_turn).max() <= 2
    assert "How far the middle turns." in there("effects", "swirl") and "swirl" in there("schema")

"""Every example, and every command and snippet in the manual, really runs."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from kit import ROOT, run

import vfx
from vfx.demo import draw_inputs

BUILD = runpy.run_path(str(ROOT / "docs" / "build.py"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    draw_inputs(folder, overwrite=False)
    return folder


@pytest.fixture
def demo(drawn, in_an_empty_folder):
    shutil.copytree(drawn, ".", dirs_exist_ok=True)


def succeeds(command):
    done = run(*shlex.split(command)[1:])
    assert done.returncode == 0, done.stderr
    assert "changed no frame" not in done.stderr


@pytest.mark.parametrize("example", BUILD["EXAMPLES"], ids=lambda path: path.stem)
def test_example(example, demo):
    shutil.copy(example, ".")
    for command in BUILD["header"](example)[1]:
        succeeds(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_page(page, demo):
    text = page.read_text()
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / link).exists(), link
    written = text.rpartition("\n## Notes\n")[2]  # what comes before is the examples again
    for language, code in re.findall(r"```(\w+)\n(.*?)```", written, re.DOTALL):
        if language == "console":
            for command in re.findall(r"^\$ (.*)", code, re.MULTILINE):
                succeeds(command)
        elif language == "python":
            exec(code, {})
        elif language != "sh":  # a file, named in its first line
            Path(code.split()[1]).write_text(code.partition("\n")[2])


def test_the_effect_pages_match_the_declarations():
    for name, text in BUILD["pages"]().items():
        assert (ROOT / "docs" / "effects" / f"{name}.md").read_text() == text, "run make gallery"


def test_the_showcase_has_every_effect(demo):
    report = vfx.apply(
        "scene.png",
        "all.mp4",
        vfx.Timeline.load("showcase.toml"),
        duration=12,
        fps=10,
        size="320x",
        strict=True,
    )
    assert report.frames_changed == 120
    assert {effect.name for effect in vfx.Timeline.load("showcase.toml")} == BUILD[
        "BUILT_IN"
    ].keys()

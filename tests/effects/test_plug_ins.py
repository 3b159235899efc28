"""Users' own effect classes: in a file of theirs, and in an installed package."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from kit import files, load, render, run, save, texture, written
from typer.testing import CliRunner

import vfx
from vfx.cli.app import _make_app
from vfx.effects import registry

CLASS = '''
from __future__ import annotations

import vfx


class SlideLeft(vfx.Warp):
    """Moves the picture to the left."""

    by: vfx.Length = vfx.param("4px", "How far.")
    times: int = vfx.param(1, "How often.", low=1)
'''
GLSL = """// It reads from the right.
Warp warp(SlideLeft e, vec2 p) {
    return moved(vec2(e.by * float(e.times), 0.0));
}
"""


def is_slid(result, pixels):
    return np.array_equal(result[:, :-pixels], texture()[:, pixels:])


def own_class(glsl=GLSL, name="slideleft.glsl"):
    if glsl:
        written(f"mine/{name}", glsl)
    return runpy.run_path(written("mine/effects.py", CLASS))["SlideLeft"]


@pytest.mark.parametrize("name", ["slideleft.glsl", "slide_left.glsl", "effects.glsl"])
def test_a_class_finds_its_shader_beside_its_own_file(name):
    assert is_slid(render(own_class(name=name)(times=2), texture()), 8)


def test_a_shader_saved_on_windows_and_then_edited_is_read_again(path):
    effect = own_class()()
    Path("mine/slideleft.glsl").write_text(GLSL, "utf-8-sig", newline="\r\n")
    assert is_slid(render(effect, texture()), 4)
    written("mine/slideleft.glsl", GLSL.replace("e.by", "3.0 * e.by"))
    assert is_slid(render(effect, texture()), 12)


def test_a_subclass_of_a_built_in_effect_has_that_ones_shader():
    class Strong(vfx.Shockwave):
        force: vfx.Length = vfx.param(0.1, "Its strength.")

    expected = render(vfx.Shockwave(force=0.1), texture(), 0.2)
    assert np.array_equal(render(Strong(), texture(), 0.2), expected)


@pytest.mark.parametrize(
    ("glsl", "message"),
    [
        ("", r"its shader is missing. Write it in .*mine.slideleft\.glsl"),
        (GLSL.replace("moved", "mvoed"), r"slideleft\.glsl:3: .*mvoed"),
    ],
)
def test_a_fault_in_its_shader_is_named_before_any_frame(glsl, message):
    effect = own_class(glsl)(start=100)
    with pytest.raises(vfx.TimelineError, match=rf"effect 1 \(slideleft\): .*{message}"):
        vfx.apply(texture(), "out.mp4", effect, duration=200)
    assert files() == ["mine"]


def test_a_fault_in_its_python_is_named_by_its_line():
    class Faulty(vfx.Paint):
        def area(self, info):
            return 1 / 0

    with pytest.raises(vfx.TimelineError, match=r"test_plug_ins.py:\d+ raised ZeroDivisionError"):
        render(Faulty(), texture())


def test_an_annotation_that_is_no_kind_is_refused_with_the_class():
    with pytest.raises(TypeError, match=r"Odd\.label: str is not a kind of parameter"):

        class Odd(vfx.Paint):
            label: str = vfx.param("a", "A label.")


def test_a_timeline_cannot_name_a_class_that_is_not_installed():
    with pytest.raises(vfx.TimelineError, match="SlideLeft is not installed"):
        vfx.Timeline(own_class()()).save("it.toml")


def test_a_batch_takes_a_scripts_class_and_an_array_and_notices_an_edited_shader():
    effect = own_class()(mask=np.ones((4, 4), bool))
    save("in.png", texture())
    assert [file.status for file in vfx.batch("in.png", "out", effect)] == ["done"]
    assert is_slid(load("out/in.png"), 4)
    assert [file.status for file in vfx.batch("in.png", "out", effect)] == ["skipped"]
    written("mine/slideleft.glsl", GLSL.replace("e.by", "3.0 * e.by"))
    assert [file.status for file in vfx.batch("in.png", "out", effect)] == ["done"]
    assert is_slid(load("out/in.png"), 12)


def wheel():
    """Builds a plug-in package, as any build backend would."""
    metadata = {
        "METADATA": "Metadata-Version: 2.1\nName: vfx-slide\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[vfx.effects]\nslide = slidefx:SlideLeft\n",
    }
    contents = {"slidefx/__init__.py": CLASS, "slidefx/slide_left.glsl": GLSL}
    contents |= {f"vfx_slide-1.dist-info/{name}": text for name, text in metadata.items()}
    contents["vfx_slide-1.dist-info/RECORD"] = "".join(f"{name},,\n" for name in contents)
    with ZipFile("vfx_slide-1-py3-none-any.whl", "w") as archive:
        for name, text in contents.items():
            archive.writestr(name, text)
    return archive.filename


def test_an_installed_package_works_from_the_command_line_and_in_a_batch():
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--target", "site", wheel()]
    subprocess.run(install, check=True, capture_output=True)
    environment = os.environ | {"PYTHONPATH": os.path.abspath("site")}
    save("in.png", texture())

    run("apply", "in.png", "out.png", "-e", "slide by=6px", env=environment, check=True)
    assert is_slid(load("out.png"), 6)
    timeline = written("it.toml", '[[effect]]\ntype = "slide"\ntimes = 2\n')
    run("batch", "in.png", "--out-dir", "all", "--timeline", timeline, env=environment, check=True)
    assert is_slid(load("all/in.png"), 8)


@pytest.fixture
def install(monkeypatch):
    """Makes it seem that a package with these entry points is installed, and its module too."""
    os.mkdir("site")
    monkeypatch.syspath_prepend(os.path.abspath("site"))

    def install(package, entries, code=CLASS):
        written(f"site/{package}.py", code)
        written("site/slideleft.glsl", GLSL)
        written(f"site/{package}-1.dist-info/METADATA", f"Name: {package}\nVersion: 1\n")
        written(f"site/{package}-1.dist-info/entry_points.txt", f"[vfx.effects]\n{entries}\n")
        sys.modules.pop(package, None)
        registry._entry_points.cache_clear()

    yield install
    registry._entry_points.cache_clear()


def command(*arguments):
    return CliRunner().invoke(_make_app(["effects", "schema"]), arguments, catch_exceptions=False)


def test_a_plug_in_is_listed_in_the_schema_and_saved_by_its_entrys_name(install):
    install("slides", "Slide-Over = slides:SlideLeft", CLASS + "print('loaded')")
    assert "Moves the picture to the left." in command("effects").stdout
    assert "How far." in command("effects", "slide_over").stdout
    assert '"const": "slide_over"' in json.dumps(json.loads(command("schema").stdout))
    vfx.Timeline(sys.modules["slides"].SlideLeft(times=3)).save("it.toml")
    assert 'type = "slide_over"' in Path("it.toml").read_text()
    assert is_slid(render(vfx.Timeline.load("it.toml"), texture()), 12)
    with pytest.raises(vfx.TimelineError, match="Did you mean slide_over"):
        vfx.Timeline("slide_ovre")


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("import not_there", "ModuleNotFoundError: No module named 'not_there'"),
        ("raise SystemExit('no licence')", "SystemExit: no licence"),
        ("SlideLeft = 3", "broken:SlideLeft is not a subclass"),
    ],
)
def test_a_broken_plug_in_is_an_error_only_where_it_is_named(install, code, why):
    install("broken", "slide = broken:SlideLeft", code)
    with pytest.raises(vfx.TimelineError, match=f"slide cannot be loaded from broken: {why}"):
        vfx.Timeline("slide")
    listing = command("effects")
    assert "shockwave" in listing.stdout
    assert why in listing.stderr


def test_no_plug_in_takes_a_name_that_another_effect_has(install):
    install("first", "slide = first:SlideLeft\nflash = first:SlideLeft")
    install("second", "slide = second:SlideLeft")
    assert vfx.Timeline("flash") == [vfx.Flash()]
    with pytest.raises(vfx.TimelineError, match="first and second each add an effect called slide"):
        vfx.Timeline("slide")


def test_naming_only_built_in_effects_and_shaders_searches_no_packages(monkeypatch):
    monkeypatch.setattr(registry, "_entry_points", lambda: pytest.fail("it searched"))
    shader = written("my own.glsl", "vec4 paint(P e, vec2 p, vec4 under) { return under; }")
    vfx.apply(texture(), "out.png", ["flash start=0", shader], all="seed=2")
    vfx.Timeline("flash").save("it.toml")
    assert vfx.Timeline.load("it.toml") == [vfx.Flash()]

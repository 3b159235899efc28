import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import moderngl
import numpy as np
import pytest
from kit import clip, raw, render, taking_path, texture

import vfx
from vfx.job.commands.doctor import examine
from vfx.render.gl import context
from vfx.render.gl.device import Device


@pytest.fixture
def windows_rules(monkeypatch):
    """With WGL and CGL, a context can only ever be current on the thread that made it."""
    makers, draws, create, prepare = {}, [], moderngl.create_context, Device.prepare

    def created(*arguments, **settings):
        made = create(*arguments, **settings)
        makers[id(made)] = threading.get_ident()
        return made

    def prepared(device, *arguments):
        if makers[id(device.context)] != threading.get_ident():
            raise moderngl.Error("the context is current on another thread")
        draws.append(threading.get_ident())
        return prepare(device, *arguments)

    monkeypatch.setattr(moderngl, "create_context", created)
    monkeypatch.setattr(Device, "prepare", prepared)
    monkeypatch.setattr(context, "_idle", [])
    return draws


def test_a_long_video_draws_only_on_the_threads_that_made_the_contexts(path, windows_rules):
    report = vfx.apply(clip("in.mkv", rate=40), "out.mkv", "water")
    assert report.frames_changed == 40 and len(windows_rules) >= 40
    assert len(set(windows_rules)) <= (1 if path == "gpu" else 12)


def test_a_renderer_works_from_threads_that_did_not_make_it(path, windows_rules):
    with vfx.Renderer("flash") as renderer, ThreadPoolExecutor(3) as pool:
        frames = list(pool.map(lambda _: renderer.render(texture()), range(6)))
    assert np.min(frames) == 255 and len(set(windows_rules)) == 1


def test_doctor_finds_a_driver_that_fails_only_on_a_later_frame():
    draws, prepare = [], Device.prepare

    def failing(device, *arguments):
        draws.append(device)
        if len(draws) > 40:
            raise moderngl.Error("out of order")
        return prepare(device, *arguments)

    with patch.object(Device, "prepare", failing):
        [renderer] = [finding for finding in examine() if finding.part == "renderer"]
    assert not renderer.ok and "out of order" in renderer.detail


def test_frames_come_out_in_order_though_several_are_in_flight():
    source = clip("in.mkv", rate=40)
    for path in ("gpu", "software"):
        with taking_path(path):
            vfx.apply(source, f"{path}.mkv", "flash every=0.3 duration=0.2", quality="lossless")
    gpu, software = (np.frombuffer(raw(f"{name}.mkv"), np.uint8) for name in ("gpu", "software"))
    assert np.abs(gpu.astype(int) - software).max() <= 1


@pytest.mark.skipif(sys.platform != "linux", reason="only EGL lists devices")
def test_a_worker_keeps_only_the_context_that_it_draws_with(path, monkeypatch):
    alive, create, release = [], moderngl.create_context, moderngl.Context.release

    def one_of_three(*arguments, device_index, **settings):
        if device_index >= 3:
            raise ValueError("no such device")
        alive.append(create(*arguments, **settings))
        return alive[-1]

    def released(made):
        alive.remove(made)
        release(made)

    monkeypatch.setattr(moderngl, "create_context", one_of_three)
    monkeypatch.setattr(moderngl.Context, "release", released)
    monkeypatch.setattr(context, "_idle", [])
    monkeypatch.setattr(context, "_gpus", context._gpus.__wrapped__)
    device = context.gpu_for_worker(4)
    assert device == (1 if path == "gpu" else None)
    assert render("flash", texture(), device=device).min() == 255
    assert len(alive) == 1


def flashed(_):
    return render("flash", texture()).min()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_fails_at_once_and_says_to_spawn():
    assert flashed(0) == 255
    with multiprocessing.get_context("fork").Pool(1) as pool:
        waiting = pool.map_async(flashed, [0])
        with pytest.raises(vfx.RenderError, match="spawn"):
            waiting.get(timeout=30)

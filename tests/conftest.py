import os

import pytest
from hypothesis import HealthCheck, settings
from kit import taking_path

from vfx.demo import draw_inputs

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# Most tests draw a few small frames, so optimising their shaders takes llvmpipe longer than it saves.
os.environ.setdefault("GALLIVM_PERF", "nopt")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent / "cache"))


@pytest.fixture(params=["software", "gpu"])
def path(request):
    """Runs a test twice: with llvmpipe's short cuts, and as on a GPU."""
    with taking_path(request.param):
        yield request.param


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """The pictures and clips that `vfx demo` draws."""
    folder = tmp_path_factory.mktemp("demo")
    draw_inputs(folder, overwrite=False)
    return folder

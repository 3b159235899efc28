import os
import signal
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import pytest
from filelock import FileLock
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
# Under nohup, the jobs that tests start would inherit the ignoring of this.
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)


@pytest.fixture(params=["software", "gpu"])
def path(request):
    """Runs a test twice: with llvmpipe's short cuts, and as on a GPU."""
    with taking_path(request.param):
        yield request.param


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """A folder that all of a run's workers share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def with_a_new_cache(common_folder):
    """Mesa keeps its compiled shaders there too, so that the workers compile each only once."""
    with patch.dict(os.environ, XDG_CACHE_HOME=str(common_folder / "cache")):
        yield


@pytest.fixture(scope="session")
def made_once(common_folder):
    """Gives the folder of some name, which the first worker to ask has `fill` write to."""

    def folder(name, fill):
        finished = common_folder / name
        with FileLock(common_folder / f"{name}.lock"):
            if not finished.exists():
                partial = Path(mkdtemp(dir=common_folder))
                fill(partial)
                partial.rename(finished)
        return finished

    return folder


@pytest.fixture(scope="session")
def demo_folder(made_once):
    """The pictures and clips that `vfx demo` draws."""
    return made_once("demo", lambda folder: draw_inputs(folder, overwrite=False))

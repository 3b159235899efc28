"""Fetching the models, from a package index on loopback."""

import base64
import hashlib
import io
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from kit import written

import vfx
from vfx.analysis.people import models

CONTENTS = {name: f"the weights of {name}".encode() for name in models.HASHES}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture(autouse=True)
def index(monkeypatch):
    """A server with a wheel of stand-in models, which vfx is told to expect."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        wheel.writestr("mediapipe/__init__.py", "")
        for name, content in CONTENTS.items():
            wheel.writestr(f"mediapipe/modules/pose/{name}", content)
    page = (
        f'<a href="../../files/other.whl">x</a><a href="../../files/{models.WHEEL}#sha256=0">x</a>'
    )
    state = SimpleNamespace(asked=[], wheel=archive.getvalue(), page=page)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append((self.path, self.headers["Authorization"]))
            pages = {"/simple/mediapipe/": page.encode(), f"/files/{models.WHEEL}": state.wheel}
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

        def log_message(self, *_):
            pass

    monkeypatch.setattr(models, "HASHES", {name: sha256(data) for name, data in CONTENTS.items()})
    monkeypatch.setattr(models, "WHEEL_HASH", sha256(state.wheel))
    monkeypatch.setattr(models, "cache_folder", lambda: Path("cache"))
    monkeypatch.setattr(models, "_pip_configuration", lambda: "")
    for name in ("VFX_MODELS", "PIP_PROXY", "PIP_CERT", "UV_INDEX_URL", "UV_DEFAULT_INDEX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.host = f"127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{state.host}/simple")
        thread = Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield state
        server.shutdown()
        thread.join()


def fetched(on_stage=lambda *_: None):
    return {name: path.read_bytes() for name, path in models.model_files(on_stage).items()}


def test_models_are_fetched_once_with_progress_and_again_if_damaged(index):
    stages = []
    assert fetched(lambda stage, *_: stages.append(stage)) == fetched() == CONTENTS
    assert len(index.asked) == 2 and set(stages) == {"download"}
    assert not list(Path("cache").rglob("*.py"))
    Path("cache/models", models.DETECTOR).write_bytes(b"cut short")
    assert fetched() == CONTENTS


def test_a_wheel_with_the_wrong_hash_is_refused_and_nothing_of_it_is_kept(index):
    index.wheel += b"!"
    with pytest.raises(vfx.VfxError, match="SHA-256"):
        fetched()
    assert not list(Path("cache").rglob("*.tflite"))


def test_the_index_comes_from_pips_configuration(index, monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL")
    listing = f"global.index-url='http://{index.host}/simple/'\n"
    monkeypatch.setattr(models, "_pip_configuration", lambda: listing)
    assert fetched() == CONTENTS


def test_an_index_may_be_a_folder(index, monkeypatch):
    written("simple/mediapipe/index.html", index.page)
    Path(written(f"files/{models.WHEEL}", "")).write_bytes(index.wheel)
    monkeypatch.setenv("PIP_INDEX_URL", Path("simple").absolute().as_uri())
    assert fetched() == CONTENTS and not index.asked


def test_a_private_index_gets_its_password_and_an_error_does_not_show_it(index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:secret@{index.host}/wrong")
    with pytest.raises(vfx.VfxError, match="404") as error:
        fetched()
    assert "secret" not in str(error.value)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://me:secret@{index.host}/simple")
    assert fetched() == CONTENTS
    assert {sent for _, sent in index.asked} == {f"Basic {base64.b64encode(b'me:secret').decode()}"}


def test_offline_it_says_what_to_fetch_and_where_to_put_it(monkeypatch):
    import requests

    def offline(*_, **__):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", offline)
    with pytest.raises(vfx.VfxError) as error:
        fetched()
    for part in ("mediapipe==0.10.18", *CONTENTS, str(Path("cache/models")), "VFX_MODELS"):
        assert part in str(error.value)


def test_a_named_folder_is_used_and_checked_with_nothing_downloaded(index, monkeypatch):
    monkeypatch.setenv("VFX_MODELS", "mine")
    with pytest.raises(vfx.VfxError, match="has no pose_detection"):
        fetched()
    with zipfile.ZipFile(io.BytesIO(index.wheel)) as wheel:
        wheel.extractall("mine")
    moved = Path("mine/mediapipe/modules/pose", models.DETECTOR).rename(f"mine/{models.DETECTOR}")
    assert fetched() == CONTENTS
    moved.write_bytes(b"another")
    with pytest.raises(vfx.VfxError, match="damaged or of another version"):
        fetched()
    assert not index.asked

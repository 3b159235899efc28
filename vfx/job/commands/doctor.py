"""Trying each thing that vfx stands on."""

import platform
from collections.abc import Callable
from importlib import import_module, metadata
from typing import NamedTuple

from vfx.core.errors import VfxError

_TRIAL_FRAMES = 45  # enough for a job to use all its threads
_LIBRARIES = {
    "av": "av",
    "moderngl": "moderngl",
    "numpy": "numpy",
    "cv2": "opencv-python",
    "PIL": "pillow",
    "pillow_heif": "pillow-heif",
}


class Finding(NamedTuple):
    part: str
    ok: bool
    detail: str


def _try(part: str, test: Callable[[], str], fix: str = "") -> Finding:
    try:
        return Finding(part, True, test())
    except VfxError as error:
        return Finding(part, False, str(error))
    except ImportError as error:
        system = "On Debian or Ubuntu: sudo apt-get install libgl1 libglib2.0-0"
        return Finding(part, False, f"{error}. {system if '.so' in str(error) else fix}")


def _renderer() -> str:
    """Draw a short video's frames as a job does: on its threads, in planes, several at a time."""
    import tempfile
    from pathlib import Path

    from vfx.job.commands.apply import generate
    from vfx.media import open_source
    from vfx.media.convert import Converter

    effects = ["shockwave every=1", "flash strength=1 duration=100% color=red"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trial.mkv")
        report = generate(path, effects, size=(64, 36), duration=_TRIAL_FRAMES / 30, fps=30)
        converter = Converter()
        colors = [converter.as_rgb(frame, 8).planes[0] for frame in open_source(path).frames()]
    is_red = all(rgb[..., 0].min() > 240 and rgb[..., 1:3].max() < 15 for rgb in colors)
    if not is_red or len(colors) != _TRIAL_FRAMES:
        raise VfxError(f"{report.renderer} draws wrong colours. Update the graphics driver.")
    return report.renderer


def _encoders(hardware: bool) -> str:
    from vfx.media.video.encoding import working_encoders

    return ", ".join(working_encoders(hardware)) or "none"


def examine() -> list[Finding]:
    def version(module: str) -> Callable[[], str]:
        return lambda: str(import_module(module).__version__)

    system = f"{platform.system()} {platform.machine()}"
    about = f"{metadata.version('vfx')}, on Python {platform.python_version()}, {system}"
    return [
        Finding("vfx", True, about),
        *(
            _try(name, version(module), f"Run: pip install {name}")
            for module, name in _LIBRARIES.items()
        ),
        _try("renderer", _renderer),
        _try("encoders", lambda: _encoders(False)),
        _try("hardware encoders", lambda: _encoders(True)),
    ]

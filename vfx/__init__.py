"""Game-style shader effects on video and pictures."""

from importlib import import_module

# Importing typing for this would delay the command line's handler for Ctrl-C.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from vfx.core.errors import Cancelled as Cancelled
    from vfx.core.errors import MediaError as MediaError
    from vfx.core.errors import RenderError as RenderError
    from vfx.core.errors import TimelineError as TimelineError
    from vfx.core.errors import UsageError as UsageError
    from vfx.core.errors import VfxError as VfxError
    from vfx.effects import *  # noqa: F403
    from vfx.effects.base import Effect as Effect
    from vfx.effects.base import Moving as Moving
    from vfx.effects.base import Paint as Paint
    from vfx.effects.base import Warp as Warp
    from vfx.effects.frame_info import FrameInfo as FrameInfo
    from vfx.effects.params import param as param
    from vfx.effects.passes import Area as Area
    from vfx.effects.passes import ClipAt as ClipAt
    from vfx.effects.passes import Pass as Pass
    from vfx.effects.passes import Texture as Texture
    from vfx.job.batch.run import BatchReport as BatchReport
    from vfx.job.batch.run import FileReport as FileReport
    from vfx.job.batch.run import batch as batch
    from vfx.job.commands.apply import apply as apply
    from vfx.job.commands.apply import generate as generate
    from vfx.job.commands.matte import matte as matte
    from vfx.job.commands.normalmap import normalmap as normalmap
    from vfx.job.commands.renderer import Renderer as Renderer
    from vfx.job.commands.track import track as track
    from vfx.job.report import Progress as Progress
    from vfx.job.report import Report as Report
    from vfx.timeline import Timeline as Timeline
    from vfx.values.curves import keys as keys
    from vfx.values.curves import ramp as ramp
    from vfx.values.kinds import Angle as Angle
    from vfx.values.kinds import Color as Color
    from vfx.values.kinds import FixedNumber as FixedNumber
    from vfx.values.kinds import Integer as Integer
    from vfx.values.kinds import Length as Length
    from vfx.values.kinds import Lengths as Lengths
    from vfx.values.kinds import Number as Number
    from vfx.values.kinds import OptionalAngle as OptionalAngle
    from vfx.values.kinds import OptionalColor as OptionalColor
    from vfx.values.kinds import OptionalInteger as OptionalInteger
    from vfx.values.kinds import OptionalLength as OptionalLength
    from vfx.values.kinds import OptionalLengths as OptionalLengths
    from vfx.values.kinds import OptionalNumber as OptionalNumber
    from vfx.values.kinds import OptionalPair as OptionalPair
    from vfx.values.kinds import OptionalPicture as OptionalPicture
    from vfx.values.kinds import OptionalTime as OptionalTime
    from vfx.values.kinds import Pair as Pair
    from vfx.values.kinds import Picture as Picture
    from vfx.values.kinds import Pixels as Pixels
    from vfx.values.kinds import Point as Point
    from vfx.values.kinds import Switch as Switch
    from vfx.values.kinds import Time as Time
    from vfx.values.tracks import Track as Track

    __version__: str
else:
    # Each name is imported when first used, so that `vfx --help` loads nothing heavy.
    _EXPORTS = {
        "core.errors": [
            "Cancelled",
            "MediaError",
            "RenderError",
            "TimelineError",
            "UsageError",
            "VfxError",
        ],
        "effects.base": ["Effect", "Moving", "Paint", "Warp"],
        "effects.frame_info": ["FrameInfo"],
        "effects.params": ["param"],
        "effects.passes": ["Area", "ClipAt", "Pass", "Texture"],
        "job.batch.run": ["BatchReport", "FileReport", "batch"],
        "job.commands.apply": ["apply", "generate"],
        "job.commands.matte": ["matte"],
        "job.commands.normalmap": ["normalmap"],
        "job.commands.renderer": ["Renderer"],
        "job.commands.track": ["track"],
        "job.report": ["Progress", "Report"],
        "timeline": ["Timeline"],
        "values.curves": ["keys", "ramp"],
        "values.kinds": [
            *("Angle", "Color", "FixedNumber", "Integer", "Length", "Lengths", "Number", "Pair"),
            *("Picture", "Pixels", "Point", "Switch", "Time"),
            *("OptionalAngle", "OptionalColor", "OptionalInteger", "OptionalLength"),
            *("OptionalLengths", "OptionalNumber", "OptionalPair", "OptionalPicture"),
            "OptionalTime",
        ],
        "values.tracks": ["Track"],
    }

    def __dir__() -> list[str]:
        exported = (name for names in _EXPORTS.values() for name in names)
        return [*exported, *import_module("vfx.effects").__all__]

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        if name == "__version__":
            return import_module("importlib.metadata").version("vfx")
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"vfx.{module}"), name)
        if name[:1].isupper() and name in __dir__():
            return getattr(import_module("vfx.effects"), name)
        raise AttributeError(f"module 'vfx' has no attribute {name!r}")

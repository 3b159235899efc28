"""The sound that `--audio` and `--audio-from` give a job."""

from vfx.core.errors import Diagnostics, UsageError
from vfx.job.options import Settings
from vfx.job.plan.timing import time_of_option
from vfx.media.sink import Soundtrack
from vfx.media.source import Source, damaged
from vfx.values.times import Clock


def soundtrack_of(
    settings: Settings, source: Source | None, diagnostics: Diagnostics
) -> Soundtrack | None:
    """Return the part of `--audio` that is to be followed and written, if there is any."""
    if not settings.audio:
        if settings.audio_from:
            raise UsageError(
                "--audio-from says where in --audio to begin. Give --audio FILE, "
                "or cut the source with --from."
            )
        return None
    from vfx.media.audio import extent

    origin, length, damage = extent(settings.audio)
    if damage:
        damaged(settings.audio, damage, settings.salvage, diagnostics)
    if not settings.audio_from:
        return Soundtrack(settings.audio, origin, length)
    rate = settings.fps or (source.clock.rate if source else None)
    if settings.audio_from.unit == "f" and rate is None:
        raise UsageError("--audio-from: a time in frames needs --fps. Or give it in seconds.")
    skipped = time_of_option("--audio-from", settings.audio_from, Clock(rate, length), within=True)
    return Soundtrack(settings.audio, origin + skipped, length - skipped, skipped)

"""Converting sound and subtitles that the output's container cannot hold as they are."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import av
import av.filter
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Stream

from vfx.media.planes import AudioFilter

# Takes a packet of the input, or None at its end, and gives packets for the output.
Recoder = Callable[["av.Packet[Any] | None"], Iterator["av.Packet[Any]"]]

_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
_BITS_A_CHANNEL = {"aac": 128_000, "opus": 80_000}


def audio_recoder(
    old: AudioStream,
    output: OutputContainer,
    codec: str,
    move: Fraction,
    window: tuple[Fraction | None, Fraction | None],
) -> tuple[Stream, Recoder]:
    """`window` is the part to keep, to the sample, and `move` is added to its times."""
    encoder = av.Codec("libopus" if codec == "opus" else codec, "w")
    rates = sorted(encoder.audio_rates or [old.rate])
    rate = 48_000 if codec == "opus" else next((r for r in rates if r >= old.rate), rates[-1])
    channels = old.layout.nb_channels
    layout = _LAYOUTS.get(channels, old.layout.name)
    new = output.add_stream(encoder.name, rate, layout=layout, time_base=Fraction(1, rate))
    assert isinstance(new, AudioStream)
    if codec in _BITS_A_CHANNEL:
        new.bit_rate = _BITS_A_CHANNEL[codec] * channels
    elif codec == "flac" and old.format.bits > 16:
        new.format = "s32"

    trim = ":".join(
        f"{name}={float(at):.6f}"
        for name, at in zip(("start", "end"), window, strict=True)
        if at is not None
    )
    begins = ":first_pts=0" if output.format.name == "avi" else ""
    chain = [
        ("atrim", trim),
        ("asetpts", f"PTS+round({float(move):.9f}/TB)"),
        ("aresample", f"{rate}:async=1:min_hard_comp={0.001 if begins else 0.05}{begins}"),
        ("aformat", f"channel_layouts={layout}"),
    ]
    filtered = AudioFilter(chain, old.time_base)

    def recode(packet: "av.Packet[Any] | None") -> Iterator["av.Packet[Any]"]:
        for frame in [*old.codec_context.decode(packet), *([None] if packet is None else [])]:
            for result in filtered(frame):
                yield from new.encode(result)
        if packet is None:
            yield from new.encode(None)

    return new, recode


def subtitle_recoder(
    old: Stream, output: OutputContainer, codec: str, moved: Callable[["av.Packet[Any]"], bool]
) -> tuple[Stream, Recoder]:
    decoder: Any = old.codec_context
    decoder.open(strict=False)
    new: Any = output.add_stream(codec, time_base=Fraction(1, 1000))
    new.codec_context.subtitle_header = decoder.subtitle_header

    def recode(packet: "av.Packet[Any] | None") -> Iterator["av.Packet[Any]"]:
        if packet is None or not moved(packet):
            return
        text = decoder.decode2(packet)
        if text is not None and len(text):
            result = new.codec_context.encode_subtitle(text)
            result.stream, result.time_base = new, packet.time_base
            result.pts, result.dts, result.duration = packet.pts, packet.pts, packet.duration
            yield result

    return new, recode

"""Converting sound and subtitles that the output's container cannot hold as they are."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Stream

from vfx.media.filters import AudioFilter, Chain
from vfx.media.formats import Format
from vfx.media.video.channels import AudioInfo, names_of, routing_for
from vfx.media.video.demux import Packet
from vfx.media.video.retiming import Retiming

# A transcoder takes a packet of the input, or None at its end, and gives packets for the output.
Transcoder = Callable[[Packet | None], Iterator[Packet]]

_BITS_A_CHANNEL = {"aac": 128_000, "opus": 80_000}


class Undecodable(Exception):
    """One packet of a track is damaged. Its transcoder can go on with the next."""


def audio_codec_for(sound: AudioInfo, wanted: str, format: Format) -> str:
    """Return the wanted codec if it has a place for every channel, or else one that has."""
    if wanted in _BITS_A_CHANNEL:
        fits = routing_for(sound, wanted) is not None
    else:
        fits = wanted != "flac" or sound.layout.nb_channels <= 8
    if fits or format.muxer == "mpegts":  # which holds neither PCM nor separate Opus channels
        return wanted
    return "pcm_s24le" if "pcm_s24le" in format.audio else "opus"


def audio_transcoder(
    old: AudioStream, output: OutputContainer, codec: str, sound: AudioInfo, retiming: Retiming
) -> tuple[Stream, Transcoder]:
    """Add a stream for the converted sound, which is cut to the sample."""
    encoder = av.Codec("libopus" if codec == "opus" else codec, "w")
    layout = sound.layout.name
    routing = []
    options = {}
    if codec in _BITS_A_CHANNEL and (placement := routing_for(sound, codec)):
        layout, routes = placement
        routing.append(("pan", routes))
    elif codec == "opus":
        options["mapping_family"] = "255"  # separate channels, with no speakers assigned
    rate = _sample_rate(encoder, sound.rate, layout)
    new = output.add_stream(encoder.name, rate, options, layout=layout, time_base=Fraction(1, rate))
    assert isinstance(new, AudioStream)
    if codec in _BITS_A_CHANNEL:
        new.bit_rate = _BITS_A_CHANNEL[codec] * sound.layout.nb_channels
    elif codec == "flac" and old.format.bits > 16:
        new.format = "s32"
    timing = _timing_filters(retiming, rate, starts_at_zero=output.format.name == "avi")
    if retiming.first_sample_at is not None:
        timing = [*_counting_filters(retiming.first_sample_at, sound.rate), *timing]
    filtered = AudioFilter([*timing, *routing], old.time_base, sound.layout, sound.rate)

    def encode(frame: av.AudioFrame | None) -> Iterator[Packet]:
        for result in filtered(frame):
            yield from new.encode(result)

    def transcode(packet: Packet | None) -> Iterator[Packet]:
        try:
            frames = old.codec_context.decode(packet)
        except av.FFmpegError as error:
            raise Undecodable from error
        for frame in frames:
            yield from encode(frame)
        if packet is None:
            yield from encode(None)
            yield from new.encode(None)

    return new, transcode


def _sample_rate(encoder: av.Codec, wanted: int, layout: str) -> int:
    """Return the encoder's lowest rate that loses nothing, or else its highest."""
    if encoder.name == "libopus":
        return 48_000
    if encoder.name == "aac" and "LFE" in names_of(av.AudioLayout(layout)):
        wanted = max(wanted, 44_100)  # its subwoofer's band is a fixed fraction of the rate
    rates = sorted(encoder.audio_rates or [wanted])
    return next((rate for rate in rates if rate >= wanted), rates[-1])


def _counting_filters(first_sample_at: Fraction, rate: int) -> Chain:
    """Return the filters that time sound by its count of samples, as containers round times."""
    return [
        ("aresample", f"{rate}:async=1:min_hard_comp=0.05"),
        ("asetpts", f"PTS-STARTPTS+round({float(first_sample_at):.9f}/TB)"),
    ]


def _timing_filters(retiming: Retiming, rate: int, starts_at_zero: bool) -> Chain:
    """Return the filters that cut the sound, move it, and fill its gaps with silence."""
    bounds = {"start": retiming.start, "end": retiming.end}
    trim = ":".join(f"{name}={float(at):.6f}" for name, at in bounds.items() if at is not None)
    gaps = "min_hard_comp=0.001:first_pts=0" if starts_at_zero else "min_hard_comp=0.05"
    return [
        ("atrim", trim),
        ("asetpts", f"PTS+round({float(retiming.offset):.9f}/TB)"),
        ("aresample", f"{rate}:async=1:{gaps}"),
    ]


def subtitle_transcoder(
    old: Stream, output: OutputContainer, codec: str, retiming: Retiming
) -> tuple[Stream, Transcoder]:
    """Add a stream for text subtitles in another codec."""
    decoder: Any = old.codec_context
    decoder.open(strict=False)
    new: Any = output.add_stream(codec, time_base=Fraction(1, 1000))
    new.codec_context.subtitle_header = decoder.subtitle_header

    def transcode(packet: Packet | None) -> Iterator[Packet]:
        if packet is None or not retiming.move(packet):
            return
        try:
            text = decoder.decode2(packet)
        except av.FFmpegError as error:
            raise Undecodable from error
        if text is not None and len(text):
            result = new.codec_context.encode_subtitle(text)
            result.stream = new
            result.time_base = packet.time_base
            result.pts = result.dts = packet.pts
            result.duration = packet.duration
            yield result

    return new, transcode

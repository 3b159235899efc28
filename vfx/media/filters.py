"""Chains of FFmpeg's filters, for pictures and for sound."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
import av.filter

Chain = Sequence[tuple[str, str]]  # the name and the options of each filter


def _link(graph: av.filter.Graph, entry: Any, chain: Chain) -> None:
    steps = [graph.add(name, options or None) for name, options in chain]
    graph.link_nodes(entry, *steps).configure()


class Filter:
    """A chain of FFmpeg video filters that gives one frame for each frame."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._graph: av.filter.Graph | None = None
        self._input = ""  # describes the frames that the graph was built for

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        description = (
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
            f":colorspace={frame.colorspace}:range={frame.color_range}:time_base=1/1"
        )
        if self._graph is None or description != self._input:
            self._input = description
            self._graph = av.filter.Graph()
            self._graph.threads = 1
            entry = self._graph.add("buffer", description)
            _link(self._graph, entry, [*self._chain, ("buffersink", "")])
        self._graph.push(frame)
        result = self._graph.pull()
        assert isinstance(result, av.VideoFrame)
        return result


class AudioFilter:
    """A chain of FFmpeg audio filters. Passing None marks the end of the sound.

    Sound can change its format on the way, so every frame is first converted to `layout` and
    `rate`, which are by default those of the first frame.
    """

    def __init__(
        self,
        chain: Chain,
        tick: Fraction | None,
        layout: av.AudioLayout | None = None,
        rate: int | None = None,
    ) -> None:
        self._chain = chain
        self._tick = tick or Fraction(1, av.time_base)
        self._end = Fraction(0)  # of the last frame, in seconds
        self._layout = layout
        self._rate = rate
        self._graph = av.filter.Graph()
        self._resampler: av.AudioResampler | None = None
        self._resampler_input: tuple[str, str, int] | None = None

    def __call__(self, frame: av.AudioFrame | None) -> Iterator[av.AudioFrame]:
        if frame is not None and not self._graph.configured:
            self._configure(frame)
        if not self._graph.configured:
            return
        for converted in self._converted(frame):
            # Some decoders give no time to a frame that is not the first of its packet.
            start = self._end
            if converted.pts is not None:
                start = converted.pts * (converted.time_base or self._tick)
            self._end = start + Fraction(converted.samples, converted.rate)
            converted.pts = round(start / self._tick)
            yield from self._filtered(converted)
        if frame is None:
            yield from self._filtered(None)

    def _configure(self, first: av.AudioFrame) -> None:
        self._format = first.format
        self._layout = self._layout or first.layout
        self._rate = self._rate or first.rate
        entry = self._graph.add_abuffer(
            sample_rate=self._rate, format=self._format, layout=self._layout, time_base=self._tick
        )
        _link(self._graph, entry, [*self._chain, ("abuffersink", "")])

    def _converted(self, frame: av.AudioFrame | None) -> Iterator[av.AudioFrame]:
        kind = None if frame is None else (frame.format.name, frame.layout.name, frame.rate)
        if kind != self._resampler_input:
            if self._resampler:
                yield from self._resampler.resample(None)
            # A resampler serves one kind of input, and passes on what needs no conversion.
            self._resampler = av.AudioResampler(self._format, self._layout, self._rate)
            self._resampler_input = kind
        if frame is not None and self._resampler:
            yield from self._resampler.resample(frame)

    def _filtered(self, frame: av.AudioFrame | None) -> Iterator[av.AudioFrame]:
        with suppress(BlockingIOError, EOFError):
            self._graph.push(frame)
            while isinstance(result := self._graph.pull(), av.AudioFrame):
                yield result

"""The people in a source, by its frames' numbers.

Frames are analysed in chunks with fixed ends, and each chunk depends only on its own frames and a
margin. So the result is the same wherever a job begins, and chunks can be analysed side by side.
"""

import math
import os
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from threading import Event, local

import cv2
import numpy as np

from vfx.analysis.cache import cache_name
from vfx.analysis.people.edges import mattes
from vfx.analysis.people.models import OnStage, model_files
from vfx.analysis.people.networks import Networks
from vfx.analysis.people.pictures import UprightFrame, within
from vfx.analysis.people.sightings import Chunk, Sighting
from vfx.analysis.people.store import ChunkStore
from vfx.analysis.people.tracking import find_people
from vfx.core.clip import Seconds
from vfx.core.color import Array
from vfx.core.errors import Cancelled, VfxError
from vfx.core.frame import Frame
from vfx.core.process import cores
from vfx.media.convert import Converter
from vfx.media.source import Source, SourceClip

CHUNK_FRAMES = 30
_MARGIN = 2  # frames on each side of a chunk, which its first and last are steadied by
_SEARCH_FRAMES = 17  # the most between two searches, if those take less than 0.75 s
_CACHE_VERSION = 5  # raise it when the analysis changes, to leave older results behind
_MATTE_LINES = 2160
_MOST_THREADS = 8  # each holds a chunk's pictures, which is 120 MB for 1080p
_MOST_CORES_A_CHUNK = 4
_LOADED_CHUNKS = 4
_KEPT_MATTES = 4


class People:
    """Everyone on each frame of a source. Frames are analysed when they are first asked for."""

    def __init__(self, source: Source, on_stage: OnStage = lambda *_: None) -> None:
        self.source = source
        self.on_stage = on_stage
        self.count = max(len(source.clock.ticks), 1)
        self.rate = float(source.clock.rate or 1)
        # On each side of a frame, those that its body points are steadied by.
        self.steadying_frames = round(0.15 * min(self.rate, 120))
        width, height = source.shown_size
        self.aspect = width / height
        self.size = within((max(round(width), 1), max(round(height), 1)), _MATTE_LINES)
        # If this is a set, chunks that are not analysed yet are added to it, and count as empty.
        self.postponed: set[int] | None = None
        self._loaded: OrderedDict[int, Chunk] = OrderedDict()
        self._mattes: OrderedDict[object, Frame] = OrderedDict()

    @cached_property
    def _store(self) -> ChunkStore:
        key = _CACHE_VERSION, self.count, self.source.clock.rate, self.source.digest
        return ChunkStore(cache_name(self.source.files, *key))

    def frame_at(self, time: Seconds) -> int:
        """The frame that shows at a time, though that was rounded to a float."""
        if self.source.still:
            return 0
        number = math.floor(self.source.clock.frame_at(Fraction(time) + Fraction(1, 10**6)))
        return min(max(number, 0), self.count - 1)

    def time_of(self, frame: int) -> Fraction:
        return Fraction(0) if self.source.still else self.source.clock.frame_time(Fraction(frame))

    def chunk_of(self, frame: int) -> int:
        return frame // CHUNK_FRAMES

    def on(self, frame: int) -> Sequence[Sighting]:
        """Everyone on a frame."""
        number, place = divmod(frame, CHUNK_FRAMES)
        if number not in self._loaded:
            chunk = self._load(number)
            if chunk is None:
                return ()
            self._loaded[number] = chunk
            if len(self._loaded) > _LOADED_CHUNKS:
                self._loaded.popitem(last=False)
        self._loaded.move_to_end(number)
        return self._loaded[number][place]

    def _load(self, number: int) -> Chunk | None:
        if self.source.is_blank or number in (self.postponed or ()):
            return None
        if chunk := self._store.load(number):
            return chunk
        if self.postponed is not None:
            self.postponed.add(number)
            return None
        self.analyze([number], self.on_stage)
        if chunk := self._store.load(number):
            return chunk
        raise VfxError("The analysis of people was deleted from the cache. Run the job again.")

    def matte(self, sightings: Sequence[Sighting], rim: float = 0) -> Frame:
        """These people as white on black, grown by `rim` of the picture's height."""
        # Instances that show the same people get the same frame, which a GPU then takes only once.
        key = (rim, *((each.corner, each.png) for each in sightings))
        if key not in self._mattes:
            self._mattes[key] = Frame.of_matte(self._levels(sightings, rim))
            if len(self._mattes) > _KEPT_MATTES:
                self._mattes.popitem(last=False)
        self._mattes.move_to_end(key)
        return self._mattes[key]

    def _levels(self, sightings: Sequence[Sighting], rim: float) -> Array:
        levels = np.zeros(self.size[::-1], np.uint8)
        reach = math.ceil(rim * len(levels))
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
        for sighting in sightings:
            left, top, patch = sighting.patch()
            if reach:
                patch = cv2.dilate(np.pad(patch, reach), disc)
                patch = patch[max(reach - top, 0) :, max(reach - left, 0) :]
                left, top = max(left - reach, 0), max(top - reach, 0)
            part = levels[top : top + len(patch), left : left + patch.shape[1]]
            # The greater of the two would leave a seam where people touch.
            part[:] = cv2.add(part, patch[: len(part), : part.shape[1]])
        return levels

    def missing(self, stretches: Iterable[range]) -> list[int]:
        """The numbers of the chunks that these frames are in, and that are not analysed yet."""
        numbers: set[int] = set()
        for frames in () if self.source.is_blank else stretches:
            first, last = max(frames.start, 0), min(frames.stop, self.count) - 1
            if first <= last:
                numbers.update(range(self.chunk_of(first), self.chunk_of(last) + 1))
        return [number for number in sorted(numbers) if not self._store.has(number)]

    def prepare(self, stretches: Iterable[range]) -> None:
        """Analyse these frames now, on every core."""
        if self.postponed is None and (numbers := self.missing(stretches)):
            self.analyze(numbers, self.on_stage)

    def analyze(self, numbers: Sequence[int], on_stage: OnStage) -> None:
        """Analyse chunks into the cache. Another thread may be reading this object meanwhile."""
        models = model_files(on_stage)
        self._store.make_room()
        total = sum(len(self._frames_of(number)) for number in numbers)
        workers = _Workers(self, models)
        running: dict[Future[Chunk], int] = {}
        threads = thread_count()
        # The chunks of the last round share the cores that would be idle.
        last_round = numbers[(len(numbers) - 1) // threads * threads :]
        cores_each = min(_usable_cores() // len(last_round), _MOST_CORES_A_CHUNK)

        def wait_for(free: int) -> None:
            while len(running) > threads - free:
                on_stage("people", workers.frames_done(), total)
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    self._store.save(running.pop(future), future.result())

        on_stage("people", 0, total)
        with (
            ThreadPoolExecutor(threads, "vfx-people") as pool,
            closing(workers),
            closing(SourceClip(self.source)) as clip,
        ):
            for number, pictures in self._pictures(clip, numbers):
                share = cores_each if number in last_round else 1
                future = pool.submit(workers.analyze, self._frames_of(number), pictures, share)
                running[future] = number
                wait_for(free=1)
            wait_for(free=threads)
        on_stage("people", total, total)

    def _frames_of(self, number: int, margin: int = 0) -> range:
        first = number * CHUNK_FRAMES
        return range(max(first - margin, 0), min(first + CHUNK_FRAMES + margin, self.count))

    def _pictures(
        self, clip: SourceClip, numbers: Sequence[int]
    ) -> Iterator[tuple[int, dict[int, UprightFrame]]]:
        """Each chunk's pictures with their margins. Neighbouring chunks share those frames."""
        converter = Converter()
        pictures: dict[int, UprightFrame] = {}
        for number in numbers:
            frames = self._frames_of(number, _MARGIN)
            pictures = {frame: pictures[frame] for frame in frames if frame in pictures}
            for frame in frames:
                if frame not in pictures:
                    pictures[frame] = UprightFrame.of(clip.frame(self.time_of(frame)), converter)
            yield number, dict(sorted(pictures.items()))


def _usable_cores() -> int:
    # A batch has a worker for every four cores, and two at least.
    return min(max(cores() // 2, 1), 4) if "VFX_WORKER" in os.environ else cores()


def thread_count() -> int:
    """How many chunks are analysed at once."""
    return min(_usable_cores(), _MOST_THREADS)


class _Workers:
    """What the threads that analyse chunks share."""

    def __init__(self, people: People, models: dict[str, Path]) -> None:
        self._people = people
        self._models = models
        self._own = local()
        self._stopped = Event()
        self._done: dict[int, int] = {}  # about how many frames of each chunk, by its first

    def frames_done(self) -> int:
        return sum(list(self._done.values()))

    def close(self) -> None:
        self._stopped.set()

    def analyze(self, frames: range, numbered: dict[int, UprightFrame], cores: int) -> Chunk:
        if getattr(self._own, "cores", None) != cores:
            self._own.networks, self._own.cores = Networks(self._models, cores), cores
        pictures, first = list(numbered.values()), min(numbered)
        steps = 0

        def on_step() -> None:
            nonlocal steps
            steps += 1
            # One person takes two steps a frame. How many people there are is not known yet.
            self._done[frames.start] = min(steps // 2, len(frames) - 1)
            if self._stopped.is_set():
                raise Cancelled("The job was cancelled.")

        search_every = min(math.ceil(0.75 * self._people.rate), _SEARCH_FRAMES)
        chunk: list[list[Sighting]] = [[] for _ in frames]
        for tracklet in find_people(pictures, self._own.networks, search_every, on_step):
            for index, patch in mattes(tracklet, pictures, self._people.size, on_step):
                if first + index in frames:
                    sighting = Sighting.of(tracklet[index], pictures[index], patch)
                    chunk[first + index - frames.start].append(sighting)
        self._done[frames.start] = len(frames)
        return chunk

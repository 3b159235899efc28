"""Drawing frames from any thread, one at a time or as a stream, and replaying state after a seek."""

import math
import weakref
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from fractions import Fraction
from threading import Event
from typing import NamedTuple, Protocol, Self, TypeVar

from vfx.core.clip import Clip
from vfx.core.errors import RenderError
from vfx.core.frame import Box, Frame
from vfx.core.process import cores
from vfx.effects.active import ActiveEffect
from vfx.effects.passes import ClipAt
from vfx.render.executor import Executor, Rendered, Request
from vfx.render.gl import context
from vfx.render.gl.backend import Backend
from vfx.render.pass_runner import unwrapped
from vfx.values.times import Clock

_T = TypeVar("_T")
_FRAMES_WORTH_MORE_THREADS = 30


class Schedule(Protocol):
    @property
    def stateful(self) -> bool:
        """Whether any of its effects keeps state."""

    def active(self, time: Fraction, box: Box) -> list[ActiveEffect]:
        """The instances that show at a time on a canvas, in the order that they apply."""

    def replay_from(self, time: Fraction) -> Fraction:
        """From when every frame must be drawn, for all state to be right at `time`."""


class Scene(NamedTuple):
    """All that the renderer needs in order to draw any time, and not only the one asked for."""

    schedule: Schedule
    clock: Clock  # state moves on by one step for each of its frames
    source: Callable[[Hashable], Clip]  # gives a reader of its own for each key
    cells: Callable[[Frame], list[Frame]]  # from a frame of the source to the pictures drawn on


class _Worker:
    """An executor on a thread and a context that it has to itself."""

    def __init__(self, device: int | None, stopping: Event) -> None:
        self.thread = context.borrow(device)
        kind = Backend
        if self.thread.software:
            from vfx.render.software.backend import SoftwareBackend

            kind = SoftwareBackend
        self.executor = Executor(kind(self.thread.device, stopping))
        self.last: Future[list[Rendered]] | None = None
        self._give_back = weakref.finalize(self, context.give_back, self.thread)
        self._give_back.atexit = False

    def close(self) -> None:
        with suppress(RenderError):  # in a forked process there is no thread to ask
            self.thread.submit(self.executor.close)
        self._give_back()


class FrameRenderer:
    """Draws effects on frames, with a GPU if there is one. It is for one thread at a time."""

    def __init__(
        self, device: int | None = None, require_gpu: bool = False, as_layer: bool = False
    ) -> None:
        """With `as_layer`, a changed cell holds only what the effects add, on transparency."""
        self._device, self._stopping, self._as_layer = device, Event(), as_layer
        self._workers = [_Worker(device, self._stopping)]
        self._last_drawn: Fraction | None = None  # the time that all state has reached
        thread = self._workers[0].thread
        self.software = thread.software
        self.name = thread.device.name + (", the CPU" if self.software else ", a GPU")
        if require_gpu and self.software:
            self.close()
            raise RenderError(
                f"There is no GPU, only {thread.device.name}. "
                "Install its driver, or drop --require-gpu."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stopping.set()
        while self._workers:
            self._workers.pop().close()

    @property
    def _first(self) -> _Worker:
        """The worker that holds all state."""
        if not self._workers:
            raise RenderError("This renderer is closed. Make a new one.")
        return self._workers[0]

    def compile(self, frame: Frame, effect: ActiveEffect) -> set[str] | None:
        """Build a user's shader. For a dialect's, name the uniforms that it really reads."""
        return self._first.thread.submit(self._first.executor.compile, frame, effect).result()

    def try_out(self, frame: Frame, effect: ActiveEffect) -> None:
        """Draw one effect on one picture, only to see whether that fails."""
        self._draw(Request([frame], [effect], {}))
        self.forget()

    def forget(self) -> None:
        """Drop all state, which the next frame then replays."""
        self._last_drawn = None
        self._first.thread.submit(self._first.executor.forget)

    def catch_up(self, scene: Scene, time: Fraction, stop: Callable[[], object]) -> bool:
        """Draw the frames before `time` that state depends on. False if `stop` came true first."""
        self._forget_stale_state(scene, time)
        for index in self._unseen(scene, time):
            if stop():
                return False
            self._replay(scene, index)
        return True

    def draw(self, scene: Scene, time: Fraction, cells: Sequence[Frame]) -> Rendered:
        """The source's cells at `time`, with the effects on them."""
        self.catch_up(scene, time, stop=lambda: False)
        request = self._request(scene, time, cells)
        return self._draw(request) if request.effects else Rendered(list(cells))

    def draw_each(self, scene: Scene, time: Fraction, cells: Sequence[Frame]) -> list[Rendered]:
        """Like `draw`, for separate pictures that each need a result of their own."""
        self.catch_up(scene, time, stop=lambda: False)
        request = self._request(scene, time, cells)
        return self._first.thread.submit(self._first.executor.draw_each, request).result()

    def stream(
        self,
        scene: Scene,
        frames: Iterable[tuple[Sequence[Frame], Fraction, _T]],
        count: int,
        check_cancelled: Callable[[], object],
    ) -> Generator[tuple[Rendered, _T], None, None]:
        """Draw about `count` frames, each given as its cells, its time and a tag of the caller's.

        Several are under way at once. `check_cancelled` may raise to end a replay.
        """
        most_workers = self._most_workers(scene, count)
        tags: deque[_T] = deque()
        futures: deque[Future[list[Rendered]]] = deque()

        def results(leaving: int) -> Iterator[tuple[Rendered, _T]]:
            while len(futures) > leaving:
                for rendered in futures.popleft().result():
                    yield rendered, tags.popleft()

        def all_results() -> Iterator[tuple[Rendered, _T]]:
            if tags and not self.software:  # only a GPU holds frames back
                futures.append(self._first.thread.submit(self._first.executor.flush))
            return results(leaving=0)

        for cells, time, tag in frames:
            self._forget_stale_state(scene, time)
            if unseen := self._unseen(scene, time):
                yield from all_results()
                for index in unseen:
                    check_cancelled()
                    self._replay(scene, index)
            request = self._request(scene, time, cells)
            if not request.effects:
                yield from all_results()
                yield Rendered(list(cells)), tag
                continue
            worker = self._free_worker(most_workers)
            worker.last = worker.thread.submit(worker.executor.start, request)
            futures.append(worker.last)
            tags.append(tag)
            yield from results(leaving=most_workers)
        yield from all_results()

    def _most_workers(self, scene: Scene, count: int) -> int:
        """A GPU has one. On llvmpipe, some run Python or OpenCV while others wait for a draw."""
        if not self.software or scene.schedule.stateful or count < _FRAMES_WORTH_MORE_THREADS:
            return 1
        return min(max(cores() // 2, 2), 12)

    def _free_worker(self, most: int) -> _Worker:
        """The first that is idle, so that light work keeps to one whose caches are warm."""
        if most == 1:
            return self._first
        for worker in self._workers:
            if worker.last is None or worker.last.done():
                return worker
        if len(self._workers) < most:
            self._workers.append(_Worker(self._device, self._stopping))
            return self._workers[-1]
        wait([worker.last for worker in self._workers if worker.last], return_when=FIRST_COMPLETED)
        return self._free_worker(most)

    def _draw(self, request: Request) -> Rendered:
        return self._first.thread.submit(self._first.executor.draw, request).result()

    def _request(self, scene: Scene, time: Fraction, cells: Sequence[Frame]) -> Request:
        """What to draw at a time. Clips are read here, so that decoding never holds up drawing."""
        effects = scene.schedule.active(time, cells[0].geometry.box)
        clips: dict[Hashable, Sequence[Frame]] = {}
        passes = (each for effect in effects for each in effect.passes if each.inputs)
        for source in (unwrapped(source) for each in passes for source in each.inputs.values()):
            if isinstance(source, ClipAt) and source.key not in clips:
                when = max(time + Fraction(source.dt).limit_denominator(10**6), Fraction(0))
                if source.clip is not None:
                    clips[source.key] = [source.clip.frame(when)] * len(cells)
                elif source.dt:
                    clips[source.key] = scene.cells(scene.source(source.dt).frame(when))
                else:
                    clips[source.key] = cells
        self._last_drawn = time
        return Request(cells, effects, clips, as_layer=self._as_layer)

    def _replay(self, scene: Scene, index: int) -> None:
        """Draw a frame only to bring state up to date."""
        time = scene.clock.frame_time(Fraction(index))
        cells = scene.cells(scene.source("replay").frame(time))
        request = self._request(scene, time, cells)._replace(is_wanted=False)
        self._first.thread.submit(self._first.executor.start, request).result()

    def _forget_stale_state(self, scene: Scene, time: Fraction) -> None:
        """Drop the state if drawing on from it cannot lead to `time`."""
        if not scene.schedule.stateful or self._last_drawn is None:
            return
        if not scene.schedule.replay_from(time) <= self._last_drawn <= time:
            self.forget()

    def _unseen(self, scene: Scene, time: Fraction) -> range:
        """The frames before `time` that state has yet to be drawn at."""
        clock = scene.clock
        # With no rate frames cannot be counted, so each that is drawn is one step.
        if not scene.schedule.stateful or clock.rate is None:
            return range(0)
        first = math.ceil(clock.frame_at(scene.schedule.replay_from(time)))
        if self._last_drawn is not None:
            first = max(first, round(clock.frame_at(self._last_drawn)) + 1)
        # A time that was rounded down a hair still belongs to its own frame.
        return range(first, math.floor(clock.frame_at(time) + Fraction(1, 1000)))

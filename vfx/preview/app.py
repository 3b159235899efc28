"""Putting the preview together, and its main loop."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from vfx.core import files
from vfx.core.errors import Diagnostics, UsageError, VfxError
from vfx.core.reshape import fitted, transparent
from vfx.effects.base import Effect
from vfx.effects.named import people_of
from vfx.job.options import Settings
from vfx.job.plan.binding import blank_source
from vfx.job.report import Meter, OnProgress
from vfx.job.sheets import played
from vfx.media import open_source
from vfx.media.formats import FORMATS, is_sequence
from vfx.preview.model import commands
from vfx.preview.model.document import Document
from vfx.preview.model.editor import Editor
from vfx.preview.model.frame_cache import FrameCache
from vfx.preview.model.monitor import Monitor
from vfx.preview.model.tasks import Task, Watcher
from vfx.preview.view.layout import WINDOW_SIZE, WindowLayout
from vfx.preview.view.viewport import Viewport
from vfx.preview.window.client import Window
from vfx.render.renderer import FrameRenderer

if TYPE_CHECKING:
    from vfx.preview.view.editor_view import EditorView
    from vfx.preview.view.player_view import PlayerView

STILL_SECONDS = 8
_SECONDS_TO_PAINT = 0.005  # that the window takes, once it has a picture
_SMALL_WINDOW_SIZE = (360, 360)


class Preview:
    """An editor on one source. `options` are the same as a job's.

    `on_progress` follows the analysis of people for `start=impacts` and for a contact sheet.
    """

    def __init__(
        self,
        input: Path | None,
        timeline: Path | None,
        effects: Sequence[Effect],
        options: Mapping[str, Any],
        on_progress: OnProgress | None = None,
    ) -> None:
        self._began = time.time()
        self.input = input
        self.options = dict(options)
        self.diagnostics = Diagnostics()
        settings = Settings.read(options)
        if settings.atlas and not settings.animate:
            raise UsageError("The preview plays an atlas's frames. Add --animate.")
        if input:
            source = open_source(
                input, self.diagnostics, salvage=settings.salvage, rate=settings.fps
            )
            source = played(source, settings, self.diagnostics)
        else:
            source = blank_source(settings)
        if source.still and not (settings.duration or settings.audio):
            self.options["duration"] = STILL_SECONDS
        # A blank source already has the size that was asked for.
        settings = replace(Settings.read(self.options), size=settings.size if input else None)
        self._stem = _stem_of(input)
        path = timeline or files.free_name(Path(f"{self._stem}.toml"))
        if not os.path.exists(path) and path.suffix.lower() not in (".toml", ".json"):
            raise UsageError(f"{path} must end in .toml or .json.")
        files.check_output(path, source.files, overwrite=True)
        self.editor = Editor(source, Document(path, effects), settings, Meter(on_progress, None))

    def write_contact_sheet(self, path: Path) -> None:
        """Write a contact sheet."""
        from vfx.media.output import Output
        from vfx.preview.view.contact_sheet import write_contact_sheet

        editor = self.editor
        overwrite = editor.settings.overwrite
        output = Output.at(path, overwrite)
        if output.format.muxer or output.sequence:
            raise UsageError(f"{path}: a contact sheet is one picture. Name it .png or .jpg.")
        output.check([*editor.source.files, *editor.watched()])
        with self._rendering() as (monitor, _):
            write_contact_sheet(path, editor, monitor, self.diagnostics)

    def show(self, window: Window, output: Path | None = None) -> None:
        """Open the window, and return once it has closed."""
        shape, _ = self.editor.layout.arrangement
        window.open(fitted(shape, _SMALL_WINDOW_SIZE) if window.on_top else WINDOW_SIZE)
        opened = self.open_player() if window.on_top else self.open_view(output, window)
        with opened as view, closing(Watcher(self._began)) as watcher:
            for _ in run_loop(view, window, watcher):
                pass

    @contextmanager
    def open_player(self) -> Iterator["PlayerView"]:
        """Yield a view that only plays the picture."""
        from vfx.preview.view.player_view import PlayerView

        with self._rendering() as (monitor, frames):
            viewport = Viewport(self.editor, monitor, frames)
            with closing(PlayerView(self.editor, viewport, self.diagnostics.note)) as view:
                self.editor.playing = True
                yield view

    @contextmanager
    def open_view(
        self, output: Path | None = None, window: Window | None = None
    ) -> Iterator["EditorView"]:
        """Yield the editor's view. However that ends, unsaved edits are kept in a file.

        A `window` is given the picture before the controls are loaded.
        """
        editor = self.editor
        with self._rendering() as (monitor, frames):
            viewport = Viewport(editor, monitor, frames)
            if window:
                self._show_first_pictures(viewport, window)
            from vfx.preview.view.editor_view import EditorView

            start_render = partial(self._start_render, output)
            view = EditorView(editor, viewport, start_render, self._start_track)
            try:
                try:
                    yield view
                finally:
                    self._rescue_edits(view)
            finally:
                # At a logout the window dies first, and the signal can interrupt the first try.
                self._rescue_edits(view)
                view.close()

    def _show_first_pictures(self, viewport: Viewport, window: Window) -> None:
        """Show the source, since new shaders may take seconds to compile, and then the effects."""
        editor = self.editor
        # Until a view is there to find people in the background, a picture would wait for them.
        if editor.layout.camera:
            return
        layout = WindowLayout.of(window.size, editor.has_sound)
        window.show(viewport.draw(layout, plain=True))
        if editor.effects and not any(any(people_of(each.effect)) for each in editor.plan.effects):
            window.show(viewport.draw(layout))

    @contextmanager
    def _rendering(self) -> Iterator[tuple[Monitor, FrameCache]]:
        editor = self.editor
        with (
            FrameRenderer(editor.settings.device) as renderer,
            closing(editor.assets),
            closing(FrameCache(editor.source, editor.count)) as frames,
        ):
            yield Monitor(editor, frames, renderer, self.diagnostics), frames

    def _rescue_edits(self, view: "PlayerView") -> None:
        document = self.editor.document
        if document.unsaved and not view.discards:
            self.diagnostics.warn(f"Your unsaved edits are in {document.rescue()}.")

    def _default_output(self) -> Path:
        """A name beside the input, in the input's own format if that can hold a clip."""
        source = self.editor.source
        suffix = ".webp" if transparent(source.first) else ".mp4"
        if self.input and not source.still and not is_sequence(self.input):
            format = FORMATS.get(self.input.suffix.lower())
            if format and (format.muxer or format.animates):
                suffix = self.input.suffix
        return Path(f"{self._stem}-vfx{suffix}")

    def _start_render(self, output: Path | None) -> Task:
        from vfx.job.commands.apply import apply, generate

        timeline = self.editor.effects
        overwrite = output is not None and self.editor.settings.overwrite
        path = output or self._default_output()
        if not overwrite:
            path = files.free_name(path)
        options: dict[str, Any] = self.options | {"overwrite": overwrite}
        format = FORMATS.get(path.suffix.lower())
        if format and not (format.muxer or format.animates or is_sequence(path)):
            options["time"] = self.editor.time

        def job(on_progress: OnProgress, cancel: Event) -> Callable[[], str]:
            run = partial(apply, self.input) if self.input else generate
            report = run(path, timeline, on_progress=on_progress, cancel=cancel, **options)
            return lambda: " ".join([f"Wrote {report.output}.", *report.warnings])

        return Task("Rendering", job)

    def _start_track(self, box: Sequence[float]) -> Task:
        from vfx.job.commands.track import track

        path = files.free_name(Path(f"{self._stem}-track.csv"))
        start = self.editor.moment

        def job(on_progress: OnProgress, cancel: Event) -> Callable[[], str]:
            found = track(
                self.input or "", path, box=box, time=start, on_progress=on_progress, cancel=cancel
            )

            def finish() -> str:
                try:
                    commands.follow(self.editor, path)
                except VfxError as error:
                    return f"Tracked into {path.name}. {error}"
                return f"Tracked into {path.name}. The target was lost {len(found.lost())} times."

            return finish

        return Task("Tracking", job)


def _stem_of(input: Path | None) -> Path:
    """What the names of the files that the preview writes begin with."""
    if input is None:
        return Path("scene")
    if is_sequence(input):
        return input.absolute().parent
    return input.with_suffix("")


def run_loop(view: "PlayerView", window: Window, watcher: Watcher) -> Iterator[bool]:
    """Run the main loop. Each turn yields whether it showed a new picture."""
    editor = view.editor
    drawn_size = (0, 0)
    watched = frozenset[Path]()
    watched_version = -1
    while view.open and not window.closed:
        view.tick()
        draws = (view.dirty or window.size != drawn_size) and not window.pending
        if draws:
            began = time.perf_counter()
            drawn_size = window.size
            window.show(view.draw(drawn_size))
            view.playback.note_lag(time.perf_counter() - began + _SECONDS_TO_PAINT)
        events = window.events(0.002 if editor.playing else 0.02)
        yield draws
        for event in events:
            view.handle(event)
        if not window.has_shown:  # what follows can wait for the first picture
            continue
        view.viewport.frames.start()
        view.playback.prepare()
        view.start_analysis()
        if watched_version != editor.version or editor.error:
            watched = editor.watched()
            watched_version = editor.version
        if changed := watcher.changed(watched):
            editor.files_changed(changed)
            view.dirty = True

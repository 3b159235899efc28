"""Putting the preview together, and its main loop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from vfx.core import files
from vfx.core.errors import Diagnostics, UsageError
from vfx.core.reshape import fitted, transparent
from vfx.effects.base import Effect
from vfx.job.commands.apply import apply, generate
from vfx.job.commands.track import track
from vfx.job.options import Settings
from vfx.job.plan.binding import blank_source
from vfx.job.report import OnProgress
from vfx.media import open_source
from vfx.media.formats import FORMATS, is_sequence
from vfx.media.output import Output
from vfx.preview.model.document import Document
from vfx.preview.model.editor import Editor
from vfx.preview.model.frame_cache import FrameCache
from vfx.preview.model.monitor import Monitor
from vfx.preview.model.tasks import Task, Watcher
from vfx.preview.view.contact_sheet import write_sheet
from vfx.preview.view.editor_view import EditorView
from vfx.preview.window.client import Window
from vfx.render.renderer import FrameRenderer
from vfx.timeline import Timeline

STILL_SECONDS = 8
_WINDOW, _SMALL_WINDOW = (1262, 680), (360, 360)


class Preview:
    """An editor on one source. `options` are a job's."""

    def __init__(
        self,
        input: Path | None,
        timeline: Path | None,
        effects: Sequence[Effect],
        options: Mapping[str, Any],
    ) -> None:
        self.input, self.options, self.diagnostics = input, dict(options), Diagnostics()
        settings = Settings.read(options)
        source = (
            open_source(input, self.diagnostics, salvage=settings.salvage, rate=settings.fps)
            if input
            else blank_source(settings)
        )
        if source.still and not (settings.duration or settings.audio):
            self.options["duration"] = STILL_SECONDS
        settings = replace(Settings.read(self.options), size=settings.size if input else None)
        self._stem = (
            Path("scene")
            if input is None
            else input.absolute().parent
            if is_sequence(input)
            else input.with_suffix("")
        )
        path = timeline or files.free_name(Path(f"{self._stem}.toml"))
        if not path.exists() and path.suffix.lower() not in (".toml", ".json"):
            raise UsageError(f"{path} must end in .toml or .json.")
        files.check_output(path, source.files, overwrite=True)
        self.editor = Editor(source, Document(path, effects), settings)

    @contextmanager
    def _monitor(self) -> Iterator[Monitor]:
        with (
            FrameRenderer(self.editor.settings.device) as painter,
            closing(self.editor.assets),
            closing(Monitor(self.editor, painter, self.diagnostics)) as monitor,
        ):
            yield monitor

    def sheet(self, path: Path) -> None:
        editor, overwrite = self.editor, self.editor.settings.overwrite
        output = Output.at(path, overwrite)
        if output.format.muxer or output.sequence:
            raise UsageError(f"{path}: a contact sheet is one picture. Name it .png or .jpg.")
        output.check([*editor.source.files, *editor.watched()])
        with self._monitor() as monitor:
            write_sheet(path, editor, monitor, overwrite, self.diagnostics)

    def _render(self, output: Path | None) -> Task:
        source, timeline = self.editor.source, Timeline(self.editor.effects)
        own = FORMATS.get(self.input.suffix.lower()) if self.input and not source.still else None
        suffix = ".webp" if transparent(source.first) else ".mp4"
        if self.input and own and (own.muxer or own.animates) and not is_sequence(self.input):
            suffix = self.input.suffix
        path = output or Path(f"{self._stem}-vfx{suffix}")
        path = path if output and self.editor.settings.overwrite else files.free_name(path)
        options: dict[str, Any] = self.options | {
            "overwrite": bool(output) and self.editor.settings.overwrite
        }
        target = FORMATS.get(path.suffix.lower())
        if target and not (target.muxer or target.animates or is_sequence(path)):
            options["time"] = self.editor.time

        def job(on_progress: OnProgress, cancel: Event) -> Callable[[], str]:
            run = partial(apply, self.input) if self.input else generate
            report = run(path, timeline, on_progress=on_progress, cancel=cancel, **options)
            return lambda: " ".join([f"Wrote {report.output}.", *report.warnings])

        return Task("Rendering", job)

    def _track(self, box: Sequence[float]) -> Task:
        path, time = files.free_name(Path(f"{self._stem}-track.csv")), self.editor.time

        def job(on_progress: OnProgress, cancel: Event) -> Callable[[], str]:
            found = track(
                self.input or "", path, box=box, time=time, on_progress=on_progress, cancel=cancel
            )

            def finish() -> str:
                self.editor.follow(path)
                return f"Tracked into {path.name}. The target was lost {len(found.lost())} times."

            return finish

        return Task("Tracking", job)

    @contextmanager
    def desk(self, output: Path | None = None, bare: bool = False) -> Iterator[EditorView]:
        """However it ends, edits that the user has not chosen to drop are kept in a file."""
        editor = self.editor
        with self._monitor() as monitor, closing(FrameCache(editor.source, editor.count)) as shelf:
            desk = EditorView(
                editor, monitor, shelf, lambda: self._render(output), self._track, bare
            )
            self.size = fitted(monitor.shape, _SMALL_WINDOW) if bare else _WINDOW
            try:
                yield desk
            finally:
                if desk.task:
                    desk.task.cancel()
                if editor.document.unsaved and not desk.discards:
                    self.diagnostics.warn(f"Your unsaved edits are in {editor.document.rescue()}.")

    def show(self, output: Path | None = None, on_top: bool = False) -> None:
        title = f"vfx - {self.input.name}" if self.input else "vfx"
        with (
            self.desk(output, on_top) as desk,
            closing(Window(title, self.size, on_top)) as window,
            closing(Watcher()) as watcher,
        ):
            for _ in turns(desk, window, watcher):
                pass


def turns(desk: EditorView, window: Window, watcher: Watcher) -> Iterator[bool]:
    """The main loop. Each turn says whether it showed a new picture."""
    editor, size, version, watched = desk.editor, (0, 0), -1, frozenset[Path]()
    while desk.open and not window.closed:
        desk.tick()
        drew = (desk.dirty or window.size != size) and not window.pending
        if drew:
            size = window.size
            window.show(desk.draw(size))
        events = window.events(0.002 if desk.playing else 0.02)
        yield drew
        for kind, x, y in events:
            if kind in ("press", "move"):
                (desk.press if kind == "press" else desk.move)(x, y)
            elif kind == "release":
                desk.release()
            else:
                desk.key(kind)
        if version != editor.version or editor.error:
            version, watched = editor.version, editor.watched()
        if changed := watcher.changed(watched):
            editor.files_changed(changed)
            desk.dirty = True

"""What a batch has written, so that another run can take up where it stopped.

A worker leaves its file in a hidden folder. The file is entered here before it takes its name, so
no kill can leave one that the next run would take for a stranger's.
"""

import json
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from vfx.core import files
from vfx.core.errors import UsageError

NAME = ".vfx-batch.jsonl"
_STAGING = ".vfx-batch-*.part"


class ResumeJournal:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder, self._overwrite = os.path.abspath(folder), overwrite
        self._recipes: dict[tuple[str, object], str] = {}
        self._stages: dict[Path, Path] = {}
        self._stack = ExitStack()
        with files.writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self._stack.enter_context((folder / NAME).open("a+b", buffering=0))
            self._file.seek(0)
            text = self._file.read() or b"\n"
            self._file.write(b"" if text.endswith(b"\n") else b"\n")  # a kill may have cut a line
        for line in text.splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self._recipes[entry["output"], tuple(entry["stamp"])] = entry["recipe"]

    def _name(self, output: Path) -> str:
        return os.path.abspath(output).removeprefix(self._folder + os.sep)

    def recipe_of(self, output: Path) -> str | None:
        """What it was made from. None if it is not there, or may be replaced though it is not ours."""
        stamp = files.stamp_of(output)
        recipe = self._recipes.get((self._name(output), stamp))
        if stamp and recipe is None and not self._overwrite:
            raise UsageError(
                f"{output} exists, and is not as a batch wrote it. Move it, or add --overwrite."
            )
        return recipe

    def stage(self, output: Path) -> Path:
        """A hidden folder beside the output. Those of runs that were killed are cleared."""
        parent = output.parent
        if parent not in self._stages:
            with files.writing(output):
                parent.mkdir(parents=True, exist_ok=True)
                for old in parent.glob(_STAGING):
                    with suppress(OSError), FileLock(old / "lock", timeout=0):
                        shutil.rmtree(old, ignore_errors=True)
                folder = parent.absolute() / _STAGING.replace("*", os.urandom(6).hex())
                folder.mkdir()
                self._stack.callback(shutil.rmtree, folder, ignore_errors=True)
                self._stack.enter_context(FileLock(folder / "lock"))
            self._stages[parent] = folder
        return self._stages[parent]

    def commit(self, staged: Path, output: Path, recipe: str) -> None:
        self.recipe_of(output)  # something may have taken the name meanwhile
        entry = {"output": self._name(output), "stamp": files.stamp_of(staged), "recipe": recipe}
        with files.writing(output):
            self._file.write(json.dumps(entry).encode() + b"\n")
            files.put_in_place(staged, output)

    def close(self) -> None:
        self._stack.close()

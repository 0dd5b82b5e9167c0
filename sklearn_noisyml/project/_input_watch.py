"""Notice when the files that a task was read from change."""

from .._messages import Note
from ._files import file_stamp, input_digest
from ._task import Task


class InputWatch:
    """It reads the files again only when their sizes or times have changed."""

    def __init__(self, task: Task) -> None:
        self._digests = dict(zip(task.items.inputs, task.digests, strict=True))
        self._stamps: list[tuple[int, ...]] | None = None
        self._notes: list[Note] = []

    def notes(self) -> list[Note]:
        stamps = list(map(file_stamp, self._digests))
        if stamps != self._stamps:
            self._stamps = stamps
            changed = [path for path, digest in self._digests.items() if input_digest(path) != digest]
            self._notes = [
                Note(
                    f"{path} has changed or moved since the run. The items are shown as they were then, and "
                    "the answers are about those. To review the new data, run it again with the same "
                    "folder."
                )
                for path in changed[:1]
            ]
        return self._notes

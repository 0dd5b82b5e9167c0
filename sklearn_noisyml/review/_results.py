"""The button "Save results", and the files that a reviewer may then download."""

from pathlib import Path
from threading import Lock

from ..project import Workspace
from ._views import Reply

_WITHOUT_FOLDER = ["cleaned.csv", "labels.csv", "report.html"]


class Results:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._saving = Lock()
        self._offered: dict[str, Path | None] = {}  # by name. A project without a folder has no paths.

    def save(self) -> Reply:
        workspace = self._workspace
        files: dict[str, Path | None]
        if workspace.folder is None:
            files = dict.fromkeys(_WITHOUT_FOLDER)
            sentences = [*workspace.learn().cleaning(), "This project has no folder, so nothing was written."]
        else:
            with self._saving:
                paths = workspace.save()
            files = dict(paths)
            sentences = workspace.state.cleaning(paths["cleaned.csv"].name)
            for name, path in paths.items():
                if path.name != name:
                    sentences.append(f"{name} is left as it is, and the new one is {path.name}.")
            sentences.append(f"The results are saved in {workspace.folder}.")
        if self._has_private_columns():
            files = {name: path for name, path in files.items() if not name.startswith("cleaned.")}
            sentences.append("The cleaned table holds ignored columns, so this page does not hand it out.")
        self._offered = {path.name if path else name: path for name, path in files.items()}
        return {"sentences": [*sentences, "You can download these files."], "files": list(self._offered)}

    def download(self, name: str) -> bytes | None:
        """One of the files that `save` has listed."""
        # A new run may have written the files since, and may ignore columns that the earlier one did not.
        if name not in self._offered or (name.startswith("cleaned") and self._has_private_columns()):
            return None
        path = self._offered[name]
        return path.read_bytes() if path else self._workspace.files([name])[name]

    def _has_private_columns(self) -> bool:
        return bool(self._workspace.run.columns.named("ignored"))

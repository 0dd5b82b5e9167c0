"""Learn from the answers in the background, so that no reviewer waits for the model."""

from threading import Event, Lock, Thread

from ..project import Workspace

_PAUSE = 1  # seconds between looks for the answers of other programs


class Learning:
    def __init__(self, workspace: Workspace) -> None:
        self.trouble = ""  # why the last attempt failed
        self._workspace = workspace
        self._catching_up = Lock()
        self.catch_up()
        self._is_wanted = Event()
        self._is_stopped = False
        self._thread = Thread(target=self._keep_up, name="review learning", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopped = True
        self.wake()
        self._thread.join()

    def wake(self) -> None:
        self._is_wanted.set()

    def catch_up(self) -> None:
        with self._catching_up:
            state = self._workspace.learn()
            # The standing takes longer than the learning, so no request may be the first to ask for it.
            self.standing = state.standing
            self._state = state

    @property
    def is_behind(self) -> bool:
        """Whether `standing` lacks some of the answers."""
        return self._workspace.is_behind or self._state is not self._workspace.state

    def _keep_up(self) -> None:
        while True:
            self._is_wanted.wait(_PAUSE)
            self._is_wanted.clear()
            if self._is_stopped:
                return
            try:
                self.catch_up()
                self.trouble = ""
            except Exception as error:  # whatever it is, the reviewer must hear of it, and can go on
                self.trouble = f"The model has stopped learning, but your answers are still saved. {error}"

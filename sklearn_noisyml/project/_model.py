"""The model that predicts from a raw table, and the fitted steps with which it begins."""

import hashlib
import io
from contextlib import suppress
from pathlib import Path
from threading import Lock

import joblib
import numpy as np
import sklearn
from sklearn.pipeline import Pipeline

from ..embedding._cache import cache_folder
from ._fitting import features_of
from ._progress import Progress
from ._run import Run, data_of
from ._state import State
from .learning import Learner, fit_baseline

MODEL_FILE = "model.joblib"


class ModelBuilder:
    """Trains one run's model, once for each set of answers."""

    def __init__(self, run: Run, steps: Pipeline | None, folder: Path | None, progress: Progress) -> None:
        self._run = run
        self._folder = folder
        self._progress = progress
        self._lock = Lock()
        self._parts = None if steps is None else (steps, run.learner)
        self._model: Pipeline | None = None
        self._trained_on: object = None

    @property
    def has_model(self) -> bool:
        return self._run.X is not None and not self._run.is_ratings

    def parts(self) -> tuple[Pipeline, Learner]:
        """The steps from a raw table to features, and the learner that goes with those features."""
        with self._lock:
            if self._parts is None:
                self._parts = self._from_own_model() or self._fitted_again()
            return self._parts

    def model(self, state: State) -> Pipeline | None:
        if not self.has_model:
            return None
        steps, learner = self.parts()
        with self._lock:
            if self._trained_on != (state.review.lessons, state.dropped):
                self._progress.step("Training the model")
                name = "regress" if self._run.kind == "numbers" else "classify"
                self._model = Pipeline(
                    [*steps.steps, (name, learner.final_model(state.review.lessons, state.dropped))]
                )
                if self._run.kind == "tags":
                    self._model.tags_ = state.findings.classes  # the columns of its predictions
                self._trained_on = state.review.lessons, state.dropped
            return self._model

    def stored(self, state: State) -> bytes:
        """The content of model.joblib."""
        file = io.BytesIO()
        joblib.dump(self.model(state), file)
        content = file.getvalue()
        if self._folder is not None and self.parts()[1] is self._run.learner:
            with suppress(OSError):  # Without the receipt, a later run only takes longer.
                receipt = self._receipt()
                receipt.parent.mkdir(parents=True, exist_ok=True)
                receipt.write_text(self._signature(content))
        return content

    def _from_own_model(self) -> tuple[Pipeline, Learner] | None:
        """Opening a pickle runs code, and a folder may come from anyone.

        So model.joblib is opened only if a receipt in this user's own cache says that we wrote those very
        bytes, for this very fit.
        """
        if self._folder is None:
            return None
        with suppress(OSError, ImportError):
            receipt = self._receipt().read_text()
            content = (self._folder / MODEL_FILE).read_bytes()
            if receipt == self._signature(content):
                return joblib.load(io.BytesIO(content))[:-1], self._run.learner
        return None

    def _receipt(self) -> Path:
        assert self._folder is not None
        return cache_folder() / "models" / hashlib.sha256(bytes(self._folder.resolve())).hexdigest()

    def _signature(self, content: bytes) -> str:
        return f"{hashlib.sha256(content).hexdigest()} {self._run.fit.fingerprint} {sklearn.__version__}"

    def _fitted_again(self) -> tuple[Pipeline, Learner]:
        features = features_of(self._run, self._progress)
        X = self._run.X
        assert X is not None and features.X is not None
        if X.shape == features.X.shape and np.allclose(X, features.X, atol=1e-3):
            return features.steps, self._run.learner
        # Another machine or version of a library gives other features, for which the saved scores do not
        # hold.
        data = data_of(self._run, features.X, features.usable, features.groups)
        return features.steps, Learner(data, fit_baseline(data, self._progress))

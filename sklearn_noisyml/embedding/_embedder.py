"""The transformer from texts or images to vectors."""

import functools
import os
import sys
import warnings
from contextlib import closing
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._sklearn import Interval, Options, StrOptions
from .._stored import Stored
from ._batches import embed
from ._cache import Cache, cache_file
from ._hub import DEFAULT_MODELS, ModelFiles, declared_prompt, find_model, fingerprint
from ._inputs import read_items

_N_NAMED = 10


class Embedder(TransformerMixin, Stored):
    """Turn texts or images into vectors of length 1, with a pretrained encoder.

    Nothing is learnt from X. The model is downloaded once, and no code from its repository is run. Vectors
    are cached on disk by their item's content, so folds, searches and later runs embed no item twice. A
    stored Embedder holds the model's name and revision, but not its weights. See :ref:`text_and_images`.

    It needs the extra ``sklearn-noisyml[embed]``.

    Parameters
    ----------
    kind : {"text", "image"}
        What the rows of X are.
    model : str or path, default=None
        A name on the Hugging Face Hub, or a folder, with weights in the safetensors format. Text models are
        loaded by sentence-transformers and image models by transformers. The defaults are
        ``"ibm-granite/granite-embedding-107m-multilingual"`` and ``"facebook/dinov2-small"``.
    device : str, default=None
        Where torch runs the model, such as ``"cpu"`` or ``"cuda:1"``. None takes a GPU if there is one, and
        moves to the CPU, with a warning, if that GPU cannot run the model.
    batch_size : int, default=32
        The most items that pass through the model at once. A CPU takes fewer where that is faster.
    memory : str, path or False, default=None
        The folder of the cache, and False for no cache. None is the folder that the environment variable
        ``SKLEARN_NOISYML_CACHE`` names, or else the user's cache directory.
    verbose : bool, default=False
        Whether to name the model and its size before a download, and to show progress bars.

    Attributes
    ----------
    model_ : str
        The model's name or folder.
    revision_ : str
        The model's commit on the hub, or a digest of the folder's files. :meth:`transform` uses no other.
    prompt_ : str or None
        The words that the model's files ask to have before each text, such as ``"query: "``.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_noisyml import DenoisedClassifierCV, Embedder, make_pipeline
    >>> model = make_pipeline(Embedder("text"), DenoisedClassifierCV(LogisticRegression()))
    >>> model.fit(texts, y).predict(["Where is my card?"])  # doctest: +SKIP
    """

    _parameter_constraints = {
        "kind": [StrOptions({"text", "image"})],
        "model": [str, os.PathLike, None],
        "device": "no_validation",
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "memory": [str, os.PathLike, Options(bool, {False}), None],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        kind: str,
        *,
        model: Any = None,
        device: Any = None,
        batch_size: int = 32,
        memory: Any = None,
        verbose: bool = False,
    ):
        self.kind = kind
        self.model = model
        self.device = device
        self.batch_size = batch_size
        self.memory = memory
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the model and note its revision. It is downloaded if need be, but not loaded.

        Parameters
        ----------
        X : list, Series or table of one column
            Ignored.
        y : None
            Ignored.

        Returns
        -------
        self : object
        """
        self._validate_params()
        name = DEFAULT_MODELS[self.kind] if self.model is None else os.fspath(self.model)
        model = self._find(name, None)
        self.model_ = name
        self.revision_ = model.revision
        self.prompt_ = declared_prompt(model) if self.kind == "text" else None
        self._fingerprint = fingerprint(model)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed the items.

        Parameters
        ----------
        X : list, Series or table of one column
            Texts, where a missing one counts as empty. Or images: paths, PIL images, or arrays of shape
            (height, width) or (height, width, channels), on a usual scale such as 0 to 255 or 0 to 1.

        Returns
        -------
        ndarray of shape (n_items, n_features), float32
            An image that cannot be read gives a row of NaN, and a warning that names it.
        """
        check_is_fitted(self)
        items = read_items(X, self.kind)
        vectors, reasons = self._embed(items)
        if reasons:
            named = [f"{_name(items[row], row)}: {reason}" for row, reason in reasons.items()]
            more = f"; and {len(named) - _N_NAMED:,} more" if len(named) > _N_NAMED else ""
            warnings.warn(
                f"{len(named):,} of {len(items):,} images cannot be read, and their vectors are NaN. "
                f"{'; '.join(named[:_N_NAMED])}{more}.",
                stacklevel=3,
            )
        return vectors

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output's columns ``embedder0``, ``embedder1`` and so on.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return np.array([f"embedder{j}" for j in range(self._embed([])[0].shape[1])], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.allow_nan, tags.input_tags.two_d_array = True, True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _find(self, name: str, revision: str | None) -> ModelFiles:
        announce = (lambda text: print(f"{text}.", file=sys.stderr)) if self.verbose else None
        try:
            return find_model(name, revision, announce=announce, bars=bool(self.verbose))
        except OSError as error:
            error.add_note("To use a copy of the model, set the Embedder's parameter model to its folder.")
            raise

    def _embed(self, items: list[Any]) -> tuple[np.ndarray, dict[int, str]]:
        with closing(Cache(cache_file(self.memory, self.kind, self.revision_, self.prompt_))) as cache:
            return embed(items, self.kind, functools.cache(self._load), cache, self.batch_size, self.verbose)

    def _load(self) -> Any:
        from ._loading import load_encoder

        # Since the fit, the parameter may have been set to a copy of the model, as on another machine.
        name = self.model_ if self.model is None else os.fspath(self.model)
        model = self._find(name, self.revision_ if name == self.model_ else None)
        if fingerprint(model) != self._fingerprint:
            raise OSError(
                f"The model {name} is not the one that the Embedder was fitted with, {self.model_} at the "
                f"revision {self.revision_}. Name an unchanged copy of that model's files, or fit again."
            )
        return load_encoder(self.kind, name, model, self.prompt_, self.device)


def _name(item: Any, row: int) -> str:
    return os.fspath(item) if isinstance(item, str | os.PathLike) else f"row {row}"

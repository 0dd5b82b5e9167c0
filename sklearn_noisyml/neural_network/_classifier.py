"""The estimator. torch loads when it is first fitted."""

import warnings
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from scipy.special import log_expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from .._random import RandomState, make_rng
from .._sklearn import HasMethods, Interval, StrOptions, _check_sample_weight, _fit_context
from .._stored import Stored
from .._targets import decisions, known_accuracy, probabilities, read_target
from ._data import NOISE_ARGUMENTS, Sample
from ._forward import perceptron_logits

_COLLAPSED = 0.4  # predicted tags, as a share of the given ones that flips do not explain


class RobustMultiLabelNet(ClassifierMixin, Stored):
    """A neural network for tags or classes, trained on a loss that tolerates wrong labels.

    After Kumar, Manwani and Sastry (2020). It takes a 0/1 label matrix, in which NaN is unknown, or a
    vector of classes. Scale dense features first.

    Parameters
    ----------
    loss : {"mae", "mse", "bce", "gce", "corrected"} or torch module, default="mae"
        See :mod:`sklearn_noisyml.losses`. "mae" tolerates even flips; "corrected" is for one-sided noise,
        such as tags that were left out. A module is called with probabilities and labels; torch's
        ``BCEWithLogitsLoss`` and ``MultiLabelSoftMarginLoss`` get logits.
    noise_rate : float, array-like of shape (n_labels,) or "auto", default=None
        The flip rate that "corrected" undoes. "auto" estimates the rates that are not given, from up to
        four more fits. None is "auto" if no rate is given at all, and otherwise 0.
    false_positive_rate : float or array-like of shape (n_labels,), default=None
        The chance that a true 0 is seen as 1; overrides `noise_rate`.
    false_negative_rate : float or array-like of shape (n_labels,), default=None
        The chance that a true 1 is seen as 0; overrides `noise_rate`.
    transition_matrix : array-like of shape (n_classes, n_classes), default=None
        For a vector of classes, in place of the rates: the chance that the true class of a row is given as
        the class of a column, both in sorted order.
    warm_up : int or "auto", default="auto"
        Epochs of BCE before `loss` takes over, because cold MAE gives up on rare labels. "auto" warms up
        "mae" and "gce" until the validation loss stops falling, for at most half of `max_iter`, or for a
        tenth of it without validation. 0 is the paper. After a warm-up on more than 1,000 rows, MAE sees the
        logits times ``sqrt(n_rows / 1000)``, at most 8, which keeps the rare labels that were learnt.
    hidden_layer_sizes : tuple of int, default=(256,)
        The widths of the hidden layers.
    dropout : float, default=0.5
        The dropout rate after each hidden layer.
    input_dropout : float, default=0.2
        The dropout rate of the features.
    batch_norm : bool, default=False
        Whether to normalise each hidden layer before its ReLU.
    module : torch module, or a class or function that returns one, default=None
        Replaces the network that the last four parameters describe. It returns logits: one a label, one a
        class, or a single one for two classes. An instance is copied, and its weights are the start.
    solver : {"adam", "rmsprop", "sgd"}, default="adam"
        The optimiser.
    learning_rate : {"constant", "adaptive"}, default="constant"
        "adaptive" divides the rate by 10, down to 1e-5, after every 10 epochs without progress.
    learning_rate_init : float, default=0.002
        The learning rate at the start.
    alpha : float, default=4.0
        The L2 penalty: ``alpha / 2`` times the squared parameters is added to the summed loss.
    batch_size : int or "auto", default="auto"
        "auto" is a sixteenth of the rows, but from 32 to 256.
    max_iter : int, default=200
        The most epochs, warm-up included.
    early_stopping : bool, default=True
        Whether to keep the epoch with the lowest loss on a split of the noisy labels. A split of fewer
        than five rows is not made.
    validation_fraction : float, default=0.1
        The share of the rows in that split.
    n_iter_no_change : int, default=10
        Stop after this many epochs in which the validation loss has not fallen by 1e-4.
    average : bool, default=True
        Whether to validate and predict with a running average of the weights over the later epochs.
    device : str, default="cpu"
        Where torch trains, for example "cuda".
    skorch_callbacks : list, default=None
        skorch callbacks; each fit works on copies.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState instance or None, default=None
        Seeds the weights, the split, the batches and dropout.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,) or (n_labels,)
        The classes, or the column numbers of a label matrix.
    loss_curve_ : list of float
        The training loss of each epoch, which is BCE during the warm-up.
    validation_loss_curve_ : list of float or None
        The same on the validation split.
    n_iter_ : int
        The epochs run.
    n_warm_up_ : int
        How many of them were warm-up.
    false_positive_rate_, false_negative_rate_ : ndarray of shape (n_outputs,) or None
        The rates that "corrected" used.
    transition_matrix_ : ndarray of shape (n_classes, n_classes) or None
        The transitions that "corrected" used on a vector of classes.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn_noisyml import NoisyLabelTransformer, RobustMultiLabelNet
    >>> X, y = make_blobs(500, centers=[(-2, 0), (2, 0)], random_state=0)
    >>> noisy = NoisyLabelTransformer(0.3, random_state=0).fit_transform(y)
    >>> RobustMultiLabelNet(random_state=0).fit(X, noisy).score(X, y) > 0.95
    True
    """

    _takes_unknown_labels = True  # so the wrappers hand it a matrix of tags whole
    _parameter_constraints: dict = {
        "loss": [StrOptions({"mae", "mse", "bce", "gce", "corrected"}), HasMethods("forward")],
        "noise_rate": [Real, "array-like", StrOptions({"auto"}), None],
        "false_positive_rate": [Real, "array-like", None],
        "false_negative_rate": [Real, "array-like", None],
        "transition_matrix": ["array-like", None],
        "warm_up": [Interval(Integral, 0, None, closed="left"), StrOptions({"auto"})],
        "hidden_layer_sizes": ["array-like", Interval(Integral, 1, None, closed="left")],
        "dropout": [Interval(Real, 0, 1, closed="left")],
        "input_dropout": [Interval(Real, 0, 1, closed="left")],
        "batch_norm": ["boolean"],
        "module": [callable, None],
        "solver": [StrOptions({"adam", "rmsprop", "sgd"})],
        "learning_rate": [StrOptions({"constant", "adaptive"})],
        "learning_rate_init": [Interval(Real, 0, None, closed="neither")],
        "alpha": [Interval(Real, 0, None, closed="left")],
        "batch_size": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"})],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "early_stopping": ["boolean"],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "n_iter_no_change": [Interval(Integral, 1, None, closed="left")],
        "average": ["boolean"],
        "device": [str],
        "skorch_callbacks": [list, None],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        loss: Any = "mae",
        *,
        noise_rate: Any = None,
        false_positive_rate: Any = None,
        false_negative_rate: Any = None,
        transition_matrix: Any = None,
        warm_up: int | str = "auto",
        hidden_layer_sizes: Any = (256,),
        dropout: float = 0.5,
        input_dropout: float = 0.2,
        batch_norm: bool = False,
        module: Any = None,
        solver: str = "adam",
        learning_rate: str = "constant",
        learning_rate_init: float = 0.002,
        alpha: float = 4.0,
        batch_size: int | str = "auto",
        max_iter: int = 200,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        average: bool = True,
        device: str = "cpu",
        skorch_callbacks: list | None = None,
        verbose: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.loss = loss
        self.noise_rate = noise_rate
        self.false_positive_rate = false_positive_rate
        self.false_negative_rate = false_negative_rate
        self.transition_matrix = transition_matrix
        self.warm_up = warm_up
        self.hidden_layer_sizes = hidden_layer_sizes
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.batch_norm = batch_norm
        self.module = module
        self.solver = solver
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.alpha = alpha
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.average = average
        self.device = device
        self.skorch_callbacks = skorch_callbacks
        self.verbose = verbose
        self.random_state = random_state

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features. Sparse X is made dense a few batches at a time.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels) or (n_samples,)
            A 0/1 matrix with NaN for unknown, or a vector of classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Whole numbers act as repeats of a row, so from 10 up a row may be both trained and validated
            on. Other weights are relative.

        Returns
        -------
        self : object
        """
        from ._modules import numpy_weights
        from ._rate_search import find_correction
        from ._training import train

        self._check_options()
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32)
        target = read_target(y)
        check_consistent_length(X, target.matrix)
        weight = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        sample = Sample.canonical(X, target.matrix, target.kind, target.usable_weight(weight))
        rng = make_rng(self.random_state)
        options = SimpleNamespace(**self.get_params(deep=False))

        correction = find_correction(sample, rng, options) if self.loss == "corrected" else None
        fit = train(sample, correction, rng, options)

        history = fit.net.history
        self.classes_, self._kind = target.classes, target.kind
        self._softmax = target.kind == "multiclass"
        self._net, self._module, self._weights = fit.net, self.module, numpy_weights(fit.net.module_)
        self.false_positive_rate_ = correction and correction.fp
        self.false_negative_rate_ = correction and correction.fn
        self.transition_matrix_ = correction and correction.matrix
        self.loss_curve_ = history[:, "train_loss"]
        self.validation_loss_curve_ = history[:, "valid_loss"] if "valid_loss" in history[-1] else None
        self.n_iter_, self.n_warm_up_ = len(history), fit.n_warm_up
        self._warn_if_collapsed(sample)
        return self

    @property
    def net_(self) -> Any:
        """The trained skorch net. A stored model rebuilds it on the CPU, without its history."""
        check_is_fitted(self)
        if self._net is None:
            from ._training import restore

            self._net = restore(self._module, self._weights, self._softmax)
        return self._net

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the logits.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        logits : ndarray of shape (n_samples, n_outputs), or (n_samples,) for two classes
        """
        check_is_fitted(self)
        logits = self._logits(validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False))
        return logits[:, 0] if self._kind == "binary" else logits

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each tag's sigmoid, or the softmax over a vector's classes.

        MAE drives them toward 0 and 1. For calibrated ones, use :class:`DenoisedClassifierCV`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_labels) or (n_samples, n_classes)
        """
        logits = self.decision_function(X)
        if self._kind == "multiclass" and not self._softmax:  # stored with one sigmoid per class
            logits = log_expit(logits)
        return probabilities(logits, self._kind)

    def predict(self, X: Any) -> np.ndarray:
        """Predict a 0/1 matrix, or a class for each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        y : ndarray of shape (n_samples, n_labels) or (n_samples,)
        """
        return decisions(self.decision_function(X), self._kind, self.classes_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. A row of a label matrix is right if all its known labels are."""
        return known_accuracy(y, self.predict(X), sample_weight)

    def _check_options(self) -> None:
        if not all(
            isinstance(size, np.integer) and size > 0 for size in np.atleast_1d(self.hidden_layer_sizes)
        ):
            raise ValueError(
                f"hidden_layer_sizes must be positive integers; got {self.hidden_layer_sizes!r}."
            )
        if self.warm_up != "auto" and int(self.warm_up) >= self.max_iter:
            raise ValueError(
                f"warm_up={self.warm_up} leaves none of max_iter={self.max_iter} epochs for the chosen loss. "
                "Lower warm_up or raise max_iter."
            )
        given = [name for name in NOISE_ARGUMENTS if getattr(self, name) is not None]
        if given and self.loss != "corrected":
            warnings.warn(f"{given[0]} is used only by loss='corrected', not by {self.loss!r}.", stacklevel=4)

    def _logits(self, X: Any) -> np.ndarray:
        if self._module is None:
            return perceptron_logits(self._weights, X)
        from ._modules import module_logits

        return module_logits(self.net_.module_, X, np.arange(X.shape[0]))

    def _warn_if_collapsed(self, sample: Sample) -> None:
        if self.loss not in ("mae", "gce") or self._kind == "multiclass":
            return
        rows = sample.rows[:2000]  # their order is random
        labels, logits = sample.Y[rows], self._logits(sample.X[rows])
        given, predicted, known = np.sum(labels == 1), np.sum(logits > 0), ~np.isnan(labels)
        # Flips put tags on the lowest scores too. Predicting none of those is right.
        flipped = np.mean(labels[known][logits[known] <= np.median(logits[known])]) * known.sum()
        if predicted < max(_COLLAPSED * (given - flipped), 0.01 * given):
            warnings.warn(
                f"loss={self.loss!r} has collapsed to 'no tags': it predicts {predicted} where the training "
                f"labels hold {given}. That happens when tags are left out rather than flipped, or are rare. "
                "Use loss='corrected', or DenoisedClassifierCV.",
                stacklevel=4,
            )

    def __getstate__(self) -> dict:
        # Only NumPy weights are stored, so that a saved model outlives skorch's and torch's internals.
        state = dict(super().__getstate__())
        if "_net" in state:
            state["_net"] = None
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_weights")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags

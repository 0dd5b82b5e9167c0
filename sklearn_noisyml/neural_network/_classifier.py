"""The estimator. torch loads when it is first fitted."""

import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._fit import fit_context
from .._random import RandomState, make_rng
from .._sklearn import HasMethods, Interval, StrOptions
from .._stored import Stored
from .._target import decisions, known_accuracy, probabilities, read_labels
from ._data import WeightedRows
from ._diagnosis import warn_if_collapsed
from ._forward import perceptron_logits
from ._input import is_table, read_features
from ._problem import NOISE_ARGUMENTS, Problem
from ._scaling import warn_if_unscaled

_MODULE = "module__"


class RobustMultiLabelNet(ClassifierMixin, Stored):
    """A neural network for tags or classes, trained on a loss that tolerates wrong labels.

    `y` is a vector of classes, which gets a softmax, or a 0/1 matrix with one column for each tag, where
    each tag gets its own sigmoid and NaN means unknown. Scale dense features first. To train a network of
    your own design, pass it as `module`: see :ref:`network`.

    Parameters
    ----------
    loss : {"mae", "mse", "bce", "gce", "corrected"} or torch module, default="mae"
        "mae", the mean absolute error, tolerates noise that is equally likely to hit any label. "corrected"
        is for errors of which some are commoner than others, such as tags that were left out. "bce" is
        ordinary cross-entropy, also for classes, and "gce" lies between it and "mae". See
        :mod:`sklearn_noisyml.losses`. A module of your own is called with probabilities and 0/1 labels.
        This package's Softmax losses and torch's losses get logits or class numbers if they expect them.
    noise_rate : float, array-like of shape (n_labels,) or "auto", default=None
        For ``loss="corrected"``, the chance that a label is wrong. "auto" estimates the rates that you do
        not give, which takes up to four more fits. None means "auto" if you give no rate at all, and
        otherwise 0.
    false_positive_rate : float or array-like of shape (n_labels,), default=None
        The chance that a true 0 is labelled 1; overrides `noise_rate`.
    false_negative_rate : float or array-like of shape (n_labels,), default=None
        The chance that a true 1 is labelled 0; overrides `noise_rate`.
    transition_matrix : array-like of shape (n_classes, n_classes), default=None
        For a vector of classes, in place of the rates. Entry ``[i, j]`` is the chance that an item of true
        class i is labelled j, with the classes in sorted order.
    warm_up : int or "auto", default="auto"
        The number of epochs on cross-entropy before `loss` takes over. Without them, "mae" tends never to
        predict rare labels. "auto" warms up only "mae" and "gce": until the validation loss stops falling,
        for at most half of `max_iter`, or for a tenth of `max_iter` if there is no validation split. With 0
        the loss is that of Kumar et al. (2020). After a warm-up, so that rare tags survive, "mae" on tags or
        two classes uses a steeper sigmoid, and a missed tag costs up to twice as much as a false one.
    hidden_layer_sizes : tuple of int, default=(256,)
        The widths of the hidden layers.
    dropout : float, default=0.5
        The dropout rate after each hidden layer.
    input_dropout : float, default=0.2
        The dropout rate of the features.
    batch_norm : bool, default=False
        Whether to normalise each hidden layer before its ReLU.
    module : torch module, or a class or function that returns one, default=None
        Your own network, in place of the one that the four parameters above describe. It must return one
        logit for each tag or class; for two classes a single one will do. It may also return a tuple that
        starts with the logits, or an object or dict that holds them as ``logits``. An instance is copied,
        and training starts from its weights.
    solver : {"adam", "rmsprop", "sgd"}, default="adam"
        The optimiser.
    learning_rate : {"constant", "adaptive"}, default="constant"
        "adaptive" divides the learning rate by 10, down to 1e-5, after every 10 epochs without progress.
    learning_rate_init : float, default=0.002
        The learning rate at the start.
    alpha : float, default=4.0
        The L2 penalty: ``alpha / 2`` times the squared parameters is added to the summed loss.
    batch_size : int or "auto", default="auto"
        "auto" is a sixteenth of the rows, but at least 32 and at most 256.
    max_iter : int, default=200
        The maximum number of epochs, including the warm-up.
    early_stopping : bool, default=True
        Whether to set some rows aside for validation, and keep the weights of the epoch with the lowest loss
        on their noisy labels. If that split would have fewer than five rows, all rows are trained on.
    validation_fraction : float, default=0.1
        The share of the rows in that split.
    n_iter_no_change : int, default=10
        Stop after this many epochs in which the validation loss has not fallen by 1e-4.
    average : bool, default=True
        Whether to validate and predict with a running average of the weights over the later epochs.
    sparse_output : bool, default=False
        Whether `predict` returns a matrix of tags as a sparse CSR array.
    device : str or torch.device, default="cpu"
        Where torch trains and predicts, for example "cuda".
    skorch_callbacks : list, default=None
        Callbacks of skorch, the library that runs the training. Each fit works on copies of them.
    verbose : bool, default=False
        Whether to show a progress bar.
    random_state : int, RandomState instance or None, default=None
        Seeds the weights, the split, the batches and dropout.
    **module_params : dict
        Arguments for `module`, each spelled ``module__name`` as in skorch. A grid search can set them.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,) or (n_labels,)
        The classes, or the column numbers of a label matrix.
    loss_curve_ : list of float
        The training loss of each epoch, which is cross-entropy during the warm-up.
    validation_loss_curve_ : list of float or None
        The same on the validation split.
    n_iter_ : int
        The number of epochs that were run.
    n_warm_up_ : int
        How many of them were warm-up.
    false_positive_rate_, false_negative_rate_ : ndarray of shape (n_outputs,) or None
        The rates that "corrected" used.
    transition_matrix_ : ndarray of shape (n_classes, n_classes) or None
        The transition matrix that "corrected" used on a vector of classes.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names.

    See Also
    --------
    DenoisedClassifierCV : Estimates the noise, takes checked labels, and calibrates the probabilities.
    NoisyLabelTransformer : Corrupts labels at a known rate.

    Notes
    -----
    **Scales.** If a feature's root mean square is above 100, or above 1,000 times the median feature's, the
    built-in network standardises all features. A `module` gets them as they are, with a warning.

    **Words.** If at most a fifth of the entries of X are not zero and `y` holds tags, the built-in network
    also gets *shortcuts*: weights that lead from single features straight to the tags with which they often
    occur. They bear an L1 penalty in proportion to `alpha`. There are none if the number of features times
    the number of tags exceeds 20 million.

    **Callbacks.** Scoring callbacks see the noisy labels of the validation split, with each class replaced by
    its position in `classes_`, and NaN for unknown tags. At the end of an epoch the module holds the averaged
    weights, on which it was validated, so those are what a checkpoint saves. If a callback has
    ``load_best=True``, it chooses which epoch to keep, and `early_stopping` does not. If ``EarlyStopping``
    fires during the warm-up, it ends only the warm-up, and losses from before and after that point are never
    compared. With ``LoadInitState``, a fit resumes where its checkpoint was, in the warm-up or after it, for
    up to `max_iter` more epochs. Set `random_state` then, so that it validates on the same rows.

    **Devices.** X and y are copied to the device once if, as dense arrays, they fit in a third of a CUDA
    device's free memory, or in 1 GiB on another device. Otherwise they are sent a few batches at a time, with
    the same result. Dropout and prediction run on the device. The CPU waits for the device only at the end of
    each epoch, unless a callback acts on each batch. CUDA graphs are not used.

    **Threads.** On a CPU, a small network trains on one thread. It is small if its number of parameters times
    the batch size is below 10⁸; for images and token ids, that product is multiplied by the size of a row.
    The built-in network also trains on one thread if X is mostly zeros, unless it has `batch_norm`. Any other
    network uses ``torch.get_num_threads()`` threads, and the last digits of its results may depend on
    that number, which is 1 in a Dask worker process and a share of the cores in a joblib worker process.
    Parallel fits with a `module` of your own should use processes. In threads they run one after another,
    because they share torch's global random generator.

    References
    ----------
    H. Kumar, N. Manwani and P. S. Sastry (2020). Robust learning of multi-label classifiers under label
    noise. CoDS-COMAD.

    A. Ghosh, H. Kumar and P. S. Sastry (2017). Robust loss functions under label noise for deep neural
    networks. AAAI.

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
    _keywords: tuple[str, ...] = ()  # the parameters that the signature does not name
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
        "sparse_output": ["boolean"],
        "device": "no_validation",  # torch judges it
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
        sparse_output: bool = False,
        device: Any = "cpu",
        skorch_callbacks: list | None = None,
        verbose: bool = False,
        random_state: RandomState = None,
        **module_params: Any,
    ) -> None:
        self._set_keywords(module_params)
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
        self.sparse_output = sparse_output
        self.device = device
        self.skorch_callbacks = skorch_callbacks
        self.verbose = verbose
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters, among them each ``module__name`` that was set."""
        return super().get_params(deep) | {name: getattr(self, name) for name in self._keywords}

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Any ``module__name`` is taken, and handed to `module` by `fit`."""
        self._set_keywords({name: value for name, value in params.items() if name.startswith(_MODULE)})
        return super().set_params(**{name: params[name] for name in params if not name.startswith(_MODULE)})

    def _set_keywords(self, params: dict[str, Any]) -> None:
        if params:
            self.__dict__.update(params)
            self._keywords = tuple(sorted({*self._keywords, *params}))

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features, which may be a torch tensor on any device. A sparse X is never made dense as a
            whole. With a `module`, X may have more axes, or be a dict of arrays, which the module gets as
            keyword arguments. Integers are passed to the module as floats if it accepts those, and otherwise
            as ``int64``, as for token ids.
        y : {array-like, sparse matrix} of shape (n_samples, n_labels) or (n_samples,)
            A 0/1 matrix with NaN for unknown, or a vector of classes. A sparse matrix stays sparse.
        sample_weight : array-like of shape (n_samples,), default=None
            If all weights are whole numbers, they act as repeats of the rows. A row of weight 10 or more may
            then be used for both training and validation, which delays early stopping. Of other weights,
            only the ratios matter.

        Returns
        -------
        self : object
        """
        from ._own_module import starts_linear
        from ._rate_search import find_correction
        from ._training import train

        self._check_options()
        frame = X if isinstance(X, pd.DataFrame) else None  # its index may hold the ids of the rows
        X = read_features(self, X, for_module=self.module is not None, reset=True)
        target = read_labels(y, X=frame, sample_weight=sample_weight, keep_sparse=True)
        check_consistent_length(X, target.matrix)
        weight = target.usable_weight()
        sample = WeightedRows.canonical(X, target.matrix, weight)

        rng, problem = make_rng(self.random_state), Problem(target.kind, target.classes)
        module_params = {name.removeprefix(_MODULE): getattr(self, name) for name in self._keywords}
        options = self._options(module_params=module_params)
        correction = None
        if self.loss == "corrected":
            correction = find_correction(sample, problem, target.names, rng, options)
        net = train(sample, replace(problem, correction=correction), rng, options)

        takes_table = self.module is not None and is_table(X) and not net.problem_.keeps_integers
        if takes_table and starts_linear(net.module_):  # known only once the module is built
            warn_if_unscaled(X[sample.some_rows], getattr(self, "feature_names_in_", None))

        self._net, self._problem = net, net.problem_
        self._weights: dict[str, np.ndarray] = {}  # filled in a stored model, in place of the net
        self._module, self._module_params = self.module, module_params
        self.classes_ = target.classes
        self.false_positive_rate_ = correction and correction.fp
        self.false_negative_rate_ = correction and correction.fn
        self.transition_matrix_ = correction and correction.matrix
        self.loss_curve_ = net.history[:, "train_loss"]
        self.validation_loss_curve_ = net.history[:, "valid_loss"] if net.validation_ else None
        self.n_iter_, self.n_warm_up_ = len(net.history), net.n_warm_up_
        if self.loss in ("mae", "gce") and target.kind != "multiclass":
            warn_if_collapsed(self.loss, self._all_logits, sample, net.split(sample)[1])
        return self

    @property
    def net_(self) -> Any:
        """The trained skorch net. It predicts each class as its position in `classes_`.

        Anything that changes its weights also changes this estimator's predictions. For example,
        ``net_.partial_fit(X, y, epochs=10)`` continues training with the chosen loss. It does not average the
        weights, and it sets `validation_fraction` of the rows aside if `fit` did.

        After a model is loaded from a file, the net is rebuilt from the weights, without history, callbacks
        or validation split. It is on `device` if the machine has that, and otherwise on the CPU.
        """
        check_is_fitted(self)
        if self._net is None:
            from ._building import restore

            options = self._options(module=self._module, module_params=self._module_params)
            options.skorch_callbacks = None
            self._net = restore(self._weights, self._problem, self.n_warm_up_ > 0, options)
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
        logits = self._all_logits(self._read(X))
        return logits[:, 0] if self._problem.kind == "binary" else logits

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each tag's sigmoid, or the softmax over a vector's classes.

        The loss "mae" drives these toward 0 and 1. For calibrated probabilities, wrap the network in
        :class:`DenoisedClassifierCV`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_labels) or (n_samples, n_classes)
        """
        logits = self.decision_function(X)
        if self._problem.kind == "multiclass" and self._problem.separate_sigmoids:
            logits = log_expit(logits)
        return probabilities(logits, self._problem.kind)

    def predict(self, X: Any) -> np.ndarray:
        """Predict a 0/1 matrix, or a class for each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The features.

        Returns
        -------
        y : {ndarray, sparse array} of shape (n_samples, n_labels) or (n_samples,)
        """
        return self._predict(X, self.sparse_output)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. A row of a label matrix is right if all its known labels are."""
        return known_accuracy(y, self._predict(X, sparse_output=True), sample_weight, X=X)

    def _predict(self, X: Any, sparse_output: bool) -> Any:
        check_is_fitted(self)
        if sparse_output and self._problem.kind == "multilabel":
            blocks = [sparse.csr_array(logits > 0) for logits in self._logits(self._read(X))]
            return sparse.csr_array(sparse.vstack(blocks), dtype=int)
        return decisions(self.decision_function(X), self._problem.kind, self.classes_)

    def _options(self, **changes: Any) -> SimpleNamespace:
        return SimpleNamespace(**self.get_params(deep=False) | changes)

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
        for name in self._keywords:
            if not name.startswith(_MODULE):
                raise TypeError(
                    f"{type(self).__name__} has no parameter {name!r}. An argument for module is spelled "
                    f"{_MODULE}{name}."
                )
            if self.module is None:
                raise ValueError(f"{name} is an argument for module, which is None. Pass a module.")
        given = [name for name in NOISE_ARGUMENTS if getattr(self, name) is not None]
        if given and self.loss != "corrected":
            warnings.warn(f"{given[0]} is used only by loss='corrected', not by {self.loss!r}.", stacklevel=4)

    def _read(self, X: Any) -> Any:
        check_is_fitted(self)
        for_module, any_width = self._module is not None, self._problem.keeps_integers
        return read_features(self, X, for_module=for_module, reset=False, any_width=any_width)

    def _logits(self, X: Any) -> Iterator[np.ndarray]:
        """The logits in float64, a block of rows at a time."""
        if self._module is None and str(self.device) == "cpu":
            return perceptron_logits(self._present_weights(), X)
        return (block.double().numpy() for block in self.net_.forward_iter(X))

    def _all_logits(self, X: Any) -> np.ndarray:
        return np.concatenate(list(self._logits(X)))

    def _present_weights(self) -> dict[str, np.ndarray]:
        return self._weights if self._net is None else self._net.numpy_weights()

    def __getstate__(self) -> dict:
        # Only NumPy weights are stored, so that a saved model outlives skorch's and torch's internals.
        state = dict(super().__getstate__())
        if "_net" in state:
            state["_net"], state["_weights"] = None, self._present_weights()
        if type(self.device).__module__ == "torch":
            state["device"] = str(self.device)
        if "torch" in sys.modules:  # a tensor that is stored on a GPU opens only where there is one
            from ._module_state import copy_to

            names = ["module", "loss", "_module", "_module_params", *NOISE_ARGUMENTS, *self._keywords]
            state |= copy_to({name: state[name] for name in names if name in state}, "cpu")
            if "_weights" in state:
                state["_weights"] = copy_to(state["_weights"], "cpu")
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_problem")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.three_d_array = self.module is not None
        tags.classifier_tags.multi_label = True
        return tags

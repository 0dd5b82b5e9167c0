"""The course of a fit: warm-up, the chosen loss, and early stopping."""

import copy
import math
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from skorch.callbacks import EarlyStopping
from skorch.helper import predefined_split
from tqdm import tqdm

from .._progress import progress
from .._random import draw_seed
from ..losses import GCELoss, MAELoss, SoftmaxGCELoss, SoftmaxMAELoss
from ._adam import LeanAdam
from ._criterion import Criterion, make_loss
from ._data import Correction, Sample
from ._forward import layer_sizes
from ._modules import Perceptron, check_output, load_weights, own_module
from ._net import Batches, Net
from ._torch_state import fitting_threads, seeded_globally

_TOL = 1e-4  # a smaller fall of the loss is no progress
_RARE = 0.05
_PLATEAU, _MIN_RATE = 10, 1e-5  # learning_rate="adaptive"
_SOLVERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "adam": (LeanAdam, {}),
    "rmsprop": (torch.optim.RMSprop, {"alpha": 0.9, "foreach": True}),
    "sgd": (torch.optim.SGD, {"momentum": 0.9, "nesterov": True}),
}


@dataclass
class Fit:
    """A trained net, and the epochs that it spent warming up."""

    net: Net
    n_warm_up: int


def train(sample: Sample, correction: Correction | None, rng: np.random.Generator, options: Any) -> Fit:
    """Train a net. `options` has the estimator's parameters as attributes."""
    _check_device(options.device)
    training, held_out = (
        sample.split(options.validation_fraction, rng) if options.early_stopping else (sample, None)
    )
    batch_size = _batch_size(options, len(training))
    with ExitStack() as stack:
        if options.module is not None or not isinstance(options.loss, str):
            stack.enter_context(seeded_globally(draw_seed(rng), options.device))
        stack.enter_context(torch.enable_grad())
        module = _new_module(sample, rng, options)
        if correction is not None and sample.kind != "multiclass" and isinstance(module, Perceptron):
            _start_rare_labels_low(module, training, correction.fp, correction.fn)
        stack.enter_context(fitting_threads(module, batch_size))
        net = _new_net(module, training, held_out, batch_size, options)
        bar = stack.enter_context(
            progress(verbose=options.verbose, description="Epochs", total=options.max_iter)
        )
        batches = Batches(training, batch_size, rng)
        loss = make_loss(options.loss, sample.kind, correction).to(options.device)
        net.notify("on_train_begin", X=batches, y=None)
        _run(
            net,
            batches,
            _warm_up_epochs(loss, held_out, options),
            options,
            bar,
            stop=options.warm_up == "auto",
        )
        n_warm_up = len(net.history)
        net.criterion_.loss = loss
        if n_warm_up and isinstance(loss, MAELoss):
            net.criterion_.sharpness = _sharpness(len(training))
        _run(net, batches, options.max_iter - n_warm_up, options, bar, stop=True)
        net.notify("on_train_end", X=batches, y=None)
        bar.total = bar.n
    net.train_split = None  # it holds the training data
    net.module_.eval().zero_grad()
    return Fit(net, n_warm_up)


def restore(module: Any, weights: dict[str, np.ndarray], softmax: bool) -> Net:
    """A net on the CPU with stored weights, for the user's `module` or, if None, the perceptron."""
    if module is None:
        built: torch.nn.Module = Perceptron(
            layer_sizes(weights), np.random.default_rng(0), batch_norm="norms.0.weight" in weights
        )
    else:
        with seeded_globally(0):
            built = own_module(module)
    return Net(
        load_weights(built, weights),
        Criterion(torch.nn.Identity()),
        predict_nonlinearity=_nonlinearity(softmax),
    ).initialize()


def _nonlinearity(softmax: bool) -> Any:
    return torch.nn.Softmax(dim=1) if softmax else torch.sigmoid


def _check_device(device: str) -> None:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"torch cannot use device={device!r} here ({error}). Pass device='cpu'.") from error


def _batch_size(options: Any, n_rows: int) -> int:
    if options.batch_size == "auto":
        return int(np.clip(n_rows // 16, 32, 256))
    if options.batch_norm and options.batch_size == 1:
        raise ValueError("batch_norm=True needs a batch_size of at least 2.")
    return int(options.batch_size)


def _warm_up_epochs(loss: torch.nn.Module, held_out: Sample | None, options: Any) -> int:
    if options.warm_up != "auto":
        return int(options.warm_up)
    if not isinstance(loss, MAELoss | GCELoss | SoftmaxMAELoss | SoftmaxGCELoss):
        return 0
    return options.max_iter // (10 if held_out is None else 2)


def _sharpness(n_rows: int) -> float:
    """The factor on the logits with which MAE takes over from the warm-up.

    BCE on noisy labels leaves small logits. There MAE is nearly linear, and it pushes all of a rare label's
    outputs down together. Scaling them keeps the boundary that the warm-up found, but fewer rows then carry
    a gradient, which only large data can afford.
    """
    return float(np.clip(np.sqrt(n_rows / 1000), 1, 8))


def _new_module(sample: Sample, rng: np.random.Generator, options: Any) -> torch.nn.Module:
    n_outputs = sample.Y.shape[1]
    if options.module is not None:
        module = own_module(options.module)
        check_output(module, sample.X, n_outputs)
        return module
    return Perceptron(
        [sample.X.shape[1], *np.atleast_1d(options.hidden_layer_sizes).tolist(), n_outputs],
        rng,
        batch_norm=options.batch_norm,
        dropout=options.dropout,
        input_dropout=options.input_dropout,
    )


def _start_rare_labels_low(module: Perceptron, training: Sample, fp: np.ndarray, fn: np.ndarray) -> None:
    """If the labels are rare on the whole, start their outputs at the clean prevalence.

    From one half, every weight first turns negative, and the outputs overshoot to where the corrected loss
    is flat. They never come back.
    """
    labels = training.Y[training.rows]
    seen = np.nansum(labels, axis=0) / np.maximum(np.sum(~np.isnan(labels), axis=0), 1)
    prevalence = (seen - fp) / (1 - fp - fn)
    if prevalence.mean() < _RARE:
        module.intercepts[-1].data.copy_(torch.from_numpy(np.clip(prevalence, 0.01, 0.5)).logit())


def _new_net(
    module: torch.nn.Module, training: Sample, held_out: Sample | None, batch_size: int, options: Any
) -> Net:
    optimizer, settings = _SOLVERS[options.solver]
    softmax = training.kind == "multiclass"
    n_terms = len(training) * (1 if softmax else training.Y.shape[1])
    settings = {**settings, "weight_decay": options.alpha / n_terms}
    return Net(
        module,
        Criterion(make_loss("bce", training.kind)),
        optimizer=optimizer,
        lr=options.learning_rate_init,
        batch_size=batch_size,
        train_split=None if held_out is None else predefined_split(Batches(held_out, max(batch_size, 256))),
        callbacks=copy.deepcopy(options.skorch_callbacks),
        predict_nonlinearity=_nonlinearity(softmax),
        device=options.device,
        **{f"optimizer__{name}": value for name, value in settings.items()},
    ).initialize()


def _run(net: Net, batches: Batches, epochs: int, options: Any, bar: tqdm, *, stop: bool) -> None:
    """Train with the net's present loss, and leave it with the best weights, or else the last."""
    if epochs == 0:
        return
    validated = net.train_split is not None
    net.average_ = [value.clone() for value in net.state()] if options.average else None
    net.n_averaged_, net.lowest_ = 0, {}
    best, best_loss, since_progress = None, math.inf, 0
    for _ in range(epochs):
        if not _epoch(net, batches):
            break
        loss = net.history[-1, "valid_loss" if validated else "train_loss"]
        if not math.isfinite(loss):
            raise ValueError(
                f"The loss became {loss} in epoch {len(net.history)}. Scale the features, for example with "
                "StandardScaler, or lower learning_rate_init."
            )
        bar.set_postfix(loss=loss, refresh=False)
        bar.update()
        since_progress = 0 if loss < best_loss - _TOL else since_progress + 1
        if loss < best_loss:
            best_loss = loss
            if validated and stop:
                best = [value.clone() for value in net.average_ or net.state()]
        if validated and stop and since_progress >= options.n_iter_no_change:
            break
        if options.learning_rate == "adaptive" and since_progress and since_progress % _PLATEAU == 0:
            for group in net.optimizer_.param_groups:
                group["lr"] = max(group["lr"] / 10, min(group["lr"], _MIN_RATE))
    if final := best or net.average_:
        net.load_state(final)
    net.average_ = None


def _epoch(net: Net, batches: Batches) -> bool:
    """Train for one epoch. False if the user's own EarlyStopping callback ends the run."""
    try:
        net.fit_loop(batches, epochs=1)  # unlike fit, this lets Ctrl-C through
    except KeyboardInterrupt:
        # skorch's callback stops a fit by raising the same exception as Ctrl-C does.
        done = [cb for _, cb in net.callbacks_ if isinstance(cb, EarlyStopping) and cb.misses_ >= cb.patience]
        if not done:
            raise
        for callback in done:
            callback.on_train_begin(net)
        return False
    return True

"""The course of a fit: warm-up, the chosen loss, and early stopping."""

import copy
import math
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from .._progress import progress
from .._random import draw_seed
from ._averaging import Average
from ._batches import Rows
from ._building import batch_size, new_net, new_perceptron
from ._callbacks import check_monitors, end_warm_up, loads_best, stopped_early
from ._data import WeightedRows
from ._device import explained_memory_errors, usable_device
from ._module_state import load_state, saved_state
from ._net import Net
from ._own_module import build_module, try_module
from ._perceptron import Perceptron, Shortcuts
from ._problem import LossCorrection, Problem
from ._scaling import find_scaling
from ._torch_state import learning, seeded_globally
from ._words import find_words_of_tags

_TOL = 1e-4  # a smaller fall of the loss is no progress
_SHORTCUT_PENALTY = 0.375  # in standard errors, for each unit of alpha: 1.5 by default
_RARE = 0.05
_VERY_RARE = 0.01
_MANY_TAGS = 20
_PLATEAU, _MIN_RATE = 10, 1e-5  # learning_rate="adaptive"


def train(sample: WeightedRows, problem: Problem, rng: np.random.Generator, options: Any) -> Net:
    """Train a net. `options` has the estimator's parameters as attributes."""
    device = usable_device(options.device)
    validation = (options.validation_fraction, copy.deepcopy(rng))
    training, held_out = (
        sample.split(options.validation_fraction, rng) if options.early_stopping else (sample, None)
    )
    with ExitStack() as stack:
        if options.module is not None or not isinstance(options.loss, str) or device.type != "cpu":
            problem = replace(problem, seed=draw_seed(rng))
            stack.enter_context(seeded_globally(problem.seed, device))
        stack.enter_context(learning())
        stack.enter_context(explained_memory_errors(device, batch_size(options, len(training))))
        net = _untrained_net(training, replace(problem, n_rows=len(training)), device, rng, options)
        net.validation_ = None if held_out is None else validation
        check_monitors(net)
        rows = Rows(training, net.source(sample), held_out)
        stack.enter_context(net.running(rows))
        bar = progress(verbose=options.verbose, description="Epochs", total=options.max_iter)
        _run_phases(net, rows, options, stack.enter_context(bar))
        bar.total = bar.n
    net.module_.eval().zero_grad()
    return net


def _untrained_net(
    training: WeightedRows, problem: Problem, device: torch.device, rng: np.random.Generator, options: Any
) -> Net:
    if problem.kind == "multilabel":
        problem = replace(problem, tag_shares=_label_shares(training))
    if options.module is not None:
        module = build_module(options.module, options.module_params, device)
        integers = try_module(module, training.X, problem, device)
        return new_net(module, replace(problem, keeps_integers=integers), device, rng, options)
    sizes = [training.X.shape[1], *np.atleast_1d(options.hidden_layer_sizes).tolist(), problem.n_outputs]
    scaling = find_scaling(training.X[training.some_rows])
    perceptron = new_perceptron(sizes, scaling, _shortcuts(training, problem), rng, options)
    if problem.kind != "multiclass":
        _start_rare_labels_low(perceptron, _label_shares(training), problem.correction)
    return new_net(perceptron, problem, device, rng, options)


def _label_shares(training: WeightedRows) -> np.ndarray:
    """The weighted share of ones among each column's known labels."""
    labels = training.Y[training.rows]
    is_unknown = labels != labels  # unlike isnan, this takes a sparse matrix too
    known = training.weight.sum() - training.weight @ is_unknown
    return training.weight @ (labels == 1) / np.where(known > 0, known, 1)


def _shortcuts(training: WeightedRows, problem: Problem) -> Shortcuts | None:
    if problem.tag_shares is None:
        return None
    pairs = find_words_of_tags(training, problem.tag_shares)
    if pairs is None:
        return None
    penalty: float | np.ndarray = _SHORTCUT_PENALTY
    if problem.correction is not None:
        # The corrected loss is flatter than cross-entropy, so less of a penalty weighs as much against it.
        penalty *= (1 - problem.correction.fp - problem.correction.fn)[pairs.tags] ** 2
    return Shortcuts.between(pairs, penalty)


def _start_rare_labels_low(module: Perceptron, shares: np.ndarray, noise: LossCorrection | None) -> None:
    """If the labels are rare on the whole, or have shortcuts, start their outputs at the clean prevalence.

    From one half, every weight first turns negative, and the outputs overshoot. The corrected loss is flat
    there, so they never come back. Other losses recover, but by then the shortcuts have withered.
    """
    prevalence = shares if noise is None else (shares - noise.fp) / (1 - noise.fp - noise.fn)
    # Flips hide how rare tags are, but where there are many, most of them are rare.
    is_rare = len(shares) >= _MANY_TAGS or prevalence.mean() < (_VERY_RARE if noise is None else _RARE)
    if is_rare or module.shortcuts is not None:
        module.intercepts[-1].data.copy_(torch.from_numpy(np.clip(prevalence, 0.01, 0.5)).logit())


def _run_phases(net: Net, rows: Rows, options: Any, bar: tqdm) -> None:
    net.notify("on_train_begin", X=rows.sample.X, y=rows.source.labels)  # may load an earlier fit's history
    n_earlier, n_warmed = len(net.history), net.n_warm_up_
    if n_warmed == n_earlier:
        epochs = _warm_up_epochs(net, rows, options) - n_warmed
        _run(net, rows, epochs, options, bar, stop=options.warm_up == "auto")
        end_warm_up(net)
    net.criterion_.start(warmed_up=net.n_warm_up_ > 0)
    _run(net, rows, options.max_iter - (len(net.history) - n_earlier), options, bar, stop=True)
    net.notify("on_train_end", X=rows.sample.X, y=rows.source.labels)


def _warm_up_epochs(net: Net, rows: Rows, options: Any) -> int:
    if options.warm_up != "auto":
        return int(options.warm_up)
    if not net.criterion_.needs_warm_up:
        return 0
    return options.max_iter // (10 if rows.held_out is None else 2)


def _run(net: Net, rows: Rows, epochs: int, options: Any, bar: tqdm, *, stop: bool) -> None:
    """Train with the net's present loss, and leave it with the best weights, or else the last."""
    watched = "train_loss" if rows.held_out is None else "valid_loss"
    stop = stop and rows.held_out is not None
    keep_best = stop and (net.criterion_.is_warming_up or not loads_best(net))
    net.average_ = Average(net.module_) if options.average and epochs > 0 else None
    best, best_loss, since_progress = None, math.inf, 0
    for _ in range(epochs):
        goes_on = _epoch(net, rows)
        loss = net.history[-1, watched]
        if not math.isfinite(loss):
            raise ValueError(
                f"The loss became {loss} in epoch {len(net.history)}. Scale the features, for example with "
                "StandardScaler, or lower learning_rate_init."
            )
        bar.set_postfix(loss=loss, refresh=False)
        bar.update()
        since_progress = 0 if loss < best_loss - _TOL else since_progress + 1
        if loss < best_loss:
            best, best_loss = saved_state(net.module_) if keep_best else None, loss
        if not goes_on or (stop and since_progress >= options.n_iter_no_change):
            break
        if options.learning_rate == "adaptive" and since_progress and since_progress % _PLATEAU == 0:
            for group in net.optimizer_.param_groups:
                group["lr"] = max(group["lr"] / 10, min(group["lr"], _MIN_RATE))
    if best is not None:
        load_state(net.module_, best)
    net.average_ = None


def _epoch(net: Net, rows: Rows) -> bool:
    """Train for one epoch. False if the user's own EarlyStopping callback ends the run."""
    try:
        net.fit_loop(rows, epochs=1)  # unlike fit, this lets Ctrl-C through
    except KeyboardInterrupt:
        if not stopped_early(net):
            raise
        return False
    return True

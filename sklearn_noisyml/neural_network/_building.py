"""Put a net together from the estimator's parameters, for a fit or from stored weights."""

import copy
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ._criterion import Criterion
from ._device import usable_device
from ._forward import layer_sizes, stored_scaling
from ._module_state import copy_to, load_state
from ._net import Net
from ._own_module import build_module
from ._perceptron import Perceptron, Shortcuts
from ._problem import Problem
from ._scaling import FeatureScaling
from ._torch_state import seeded_globally

_SOLVERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "adam": (torch.optim.Adam, {}),
    "rmsprop": (torch.optim.RMSprop, {"alpha": 0.9, "foreach": True}),
    "sgd": (torch.optim.SGD, {"momentum": 0.9, "nesterov": True}),
}
# A shortcut must move a logit on its own, which hundreds of hidden units do together.
_SHORTCUT_SPEED = 25


def new_perceptron(
    sizes: list[int],
    scaling: FeatureScaling | None,
    shortcuts: Shortcuts | None,
    rng: np.random.Generator,
    options: Any,
) -> Perceptron:
    return Perceptron(
        sizes,
        rng,
        batch_norm=options.batch_norm,
        dropout=options.dropout,
        input_dropout=options.input_dropout,
        scaling=scaling,
        shortcuts=shortcuts,
    )


def new_net(
    module: nn.Module, problem: Problem, device: torch.device, rng: np.random.Generator, options: Any
) -> Net:
    """A net that is ready to train `module`. `options` has the estimator's parameters as attributes."""
    optimizer, settings = _SOLVERS[options.solver]
    n_terms = problem.n_rows * (1 if problem.kind == "multiclass" else problem.n_outputs)
    settings = {**settings, "weight_decay": options.alpha / n_terms}
    if options.solver == "adam" and _can_fuse(module, device):
        settings["fused"] = True
    if isinstance(module, Perceptron) and module.shortcuts is not None:
        settings["param_groups"] = [("shortcuts.*", {"lr": _SHORTCUT_SPEED * options.learning_rate_init})]
    size = batch_size(options, problem.n_rows)
    net = Net(
        module,
        Criterion(copy_to(options.loss, device), problem),
        optimizer=optimizer,
        lr=options.learning_rate_init,
        batch_size=size,
        # What a user's module needs for a larger batch is not known.
        iterator_valid__batch_size=max(size, 256) if isinstance(module, Perceptron) else size,
        train_split=None,
        callbacks=copy.deepcopy(options.skorch_callbacks),
        predict_nonlinearity=_nonlinearity(problem),
        device=device,
        **{f"optimizer__{name}": value for name, value in settings.items()},
    )
    net.problem_, net.rng_ = problem, rng
    return net.initialize()


def _can_fuse(module: nn.Module, device: torch.device) -> bool:
    """Whether torch's fused Adam will do. Apple's MPS lacks it in torch 2.4.

    It refuses complex weights, and silently updates the wrong entries of one that is a slice of a tensor.
    """
    trained = (weight for weight in module.parameters() if weight.requires_grad)
    return device.type in ("cpu", "cuda") and all(
        weight.is_floating_point() and weight.is_contiguous() for weight in trained
    )


def restore(weights: dict[str, np.ndarray], problem: Problem, warmed_up: bool, options: Any) -> Net:
    """A net with stored weights, on its device if this machine has it and otherwise on the CPU."""
    device, rng = torch.device("cpu"), np.random.default_rng(0)
    with suppress(ValueError):
        device = usable_device(options.device)
    if options.module is None:
        options.batch_norm = "norms.0.weight" in weights
        shortcuts = Shortcuts(len(weights["shortcuts.roots"])) if "shortcuts.roots" in weights else None
        module: nn.Module = new_perceptron(
            layer_sizes(weights), stored_scaling(weights), shortcuts, rng, options
        )
    else:
        with seeded_globally(problem.seed, device):
            module = build_module(options.module, options.module_params, device)
    load_state(
        module,
        {
            name: torch.tensor(value) if isinstance(value, np.ndarray) else value
            for name, value in weights.items()
        },
    )
    net = new_net(module.eval(), problem, device, rng, options)
    net.criterion_.start(warmed_up=warmed_up)
    return net


def batch_size(options: Any, n_rows: int) -> int:
    if options.batch_size == "auto":
        return int(np.clip(n_rows // 16, 32, 256))
    if options.batch_norm and options.batch_size == 1:
        raise ValueError("batch_norm=True needs a batch_size of at least 2.")
    return int(options.batch_size)


def _nonlinearity(problem: Problem) -> Any:
    if problem.kind == "multilabel" or problem.separate_sigmoids:
        return torch.sigmoid
    return _both_classes if problem.kind == "binary" else nn.Softmax(dim=1)


def _both_classes(logits: Tensor) -> Tensor:
    return torch.cat([-logits, logits], dim=1).sigmoid()

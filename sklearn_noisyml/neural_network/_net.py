"""A skorch classifier with less work per batch, weighted labels, and averaged weights."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import ClassifierMixin
from sklearn.utils import check_consistent_length
from skorch import NeuralNet
from skorch.utils import is_dataset, to_tensor
from torch import Tensor

from .._random import draw_seed
from .._target import decisions, known_accuracy, labelled_weight, read_weight
from .._threads import single_blas_thread
from ._adam import quick_step
from ._averaging import Average
from ._backpropagation import NumpyPass
from ._batches import Batch, Loader, Rows, Source
from ._callbacks import watches_batches
from ._data import WeightedRows
from ._device import batches_of, explained_memory_errors, usable_device
from ._input import module_input
from ._own_module import as_columns, call
from ._perceptron import Perceptron
from ._problem import Problem
from ._torch_state import is_small, learning, seeded_globally, single_thread
from ._words import is_mostly_zeros


class Net(ClassifierMixin, NeuralNet):
    """Predicts class numbers, which are positions in the estimator's `classes_`, or a 0/1 matrix."""

    problem_: Problem
    rng_: np.random.Generator
    # The share of the rows to validate on, and the generator as it was when it first chose them.
    validation_: tuple[float, np.random.Generator] | None = None
    average_: Average | None = None

    @property
    def classes_(self) -> np.ndarray:
        return np.arange(len(self.problem_.classes))

    @property
    def n_warm_up_(self) -> int:
        return sum(epoch.get("warm_up", False) for epoch in self.history)

    def numpy_weights(self) -> dict[str, np.ndarray]:
        """The module's state, with its dense tensors as arrays. On a CPU they are not copied."""
        return {
            name: value.cpu().numpy()
            if isinstance(value, Tensor) and value.layout == torch.strided
            else value
            for name, value in self.module_.state_dict().items()
        }

    def __setattr__(self, name: str, value: Any) -> None:
        """Take a device in any form that torch does, and move a net that is initialised to it."""
        if name == "device":
            value = value if isinstance(value, torch.device) else usable_device(value)
            if getattr(self, "initialized_", False):
                self.module_.to(value)
                self.criterion_.to(value)
                self.optimizer_.load_state_dict(self.optimizer_.state_dict())  # which follows the weights
        super().__setattr__(name, value)

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, **fit_params: Any) -> Self:
        """Train on, for `epochs` (10 by default). Takes X, y and `sample_weight` as the estimator does."""
        if not is_dataset(X):
            X, Y = module_input(X), self.problem_.read_more(y)
            check_consistent_length(X, Y)
            weight = read_weight(fit_params.pop("sample_weight", None), Y.shape[0])
            sample = WeightedRows.canonical(X, Y, labelled_weight(Y, weight))
            training, held_out = self.split(sample)
            X = Rows(training, self.source(sample), held_out)
        with seeded_globally(draw_seed(self.rng_), self.device), self.running(X), learning():
            return super().partial_fit(X, **fit_params)

    def split(self, sample: WeightedRows) -> tuple[WeightedRows, WeightedRows | None]:
        """The rows to train on and to validate on, chosen as they were in the first fit."""
        if self.validation_ is None:
            return sample, None
        return sample.split(*copy.deepcopy(self.validation_))

    def source(self, sample: WeightedRows) -> Source:
        """Where the batches come from: in NumPy if the module can take them so, and is faster there."""
        module = self.module_
        in_numpy = False
        if isinstance(module, Perceptron) and not module.norms and self.device.type == "cpu":
            # A large network on dense features gains more from torch's threads than it loses to autograd.
            in_numpy = is_small(module, self.batch_size) or is_mostly_zeros(sample.X)
        return Source(sample, self.problem_, self.device, in_numpy=in_numpy)

    def predict(self, X: Any) -> np.ndarray:
        return decisions(self.decision_function(X), self.problem_.kind, self.classes_)

    def decision_function(self, X: Any) -> np.ndarray:
        logits = np.concatenate([batch.detach().cpu().numpy() for batch in self.forward_iter(X)])
        return logits[:, 0] if self.problem_.kind == "binary" else logits

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return known_accuracy(y, self.predict(X), sample_weight)

    def forward_iter(self, X: Any, training: bool = False, device: Any = "cpu") -> Iterator[Tensor]:
        if is_dataset(X):
            yield from super().forward_iter(X, training, device)
            return
        X, size = module_input(X), self.iterator_valid__batch_size
        self.module_.train(training)
        for batch in batches_of(X, np.arange(X.shape[0]), size, self.device, self.problem_.keeps_integers):
            with self.running(X), torch.set_grad_enabled(training):
                logits = self._logits(batch)
            yield logits.to(device)

    def infer(self, x: Any, **fit_params: Any) -> Tensor:
        return self._logits(to_tensor(x, self.device))

    def _logits(self, X: Any) -> Tensor:
        if isinstance(self.module_, Perceptron):
            return self.module_(X).float()
        return as_columns(call(self.module_, X), X, self.problem_).float()

    @contextmanager
    def running(self, X: Any) -> Iterator[None]:
        """Run the module on the number of threads that suits it and X, and explain a lack of memory."""
        in_numpy = isinstance(X, Rows) and X.source.in_numpy
        X = X.sample.X if isinstance(X, Rows) else X
        # A convolution or a transformer uses each weight at every position of an image or a text.
        positions = 1
        if isinstance(X, Mapping):
            positions = max(int(np.prod(array.shape[1:])) for array in X.values())
        elif not is_dataset(X) and (X.ndim > 2 or self.problem_.keeps_integers):
            positions = int(np.prod(X.shape[1:]))
        with ExitStack() as stack:
            if in_numpy or is_small(self.module_, self.batch_size * positions):
                stack.enter_context(single_thread())
            stack.enter_context(explained_memory_errors(self.device, self.batch_size))
            yield

    def get_default_callbacks(self) -> list:
        return []

    def get_split_datasets(self, X: Any, y: Any = None, **fit_params: Any) -> tuple[Any, Any]:
        return X, getattr(X, "held_out", None)

    def get_iterator(self, dataset: Any, training: bool = False) -> Any:
        if not isinstance(dataset, Rows):
            return super().get_iterator(dataset, training)
        if training:
            return Loader(dataset, self.batch_size, self.rng_)
        return Loader(dataset, self.iterator_valid__batch_size, None)

    def on_epoch_begin(self, net: NeuralNet, **kwargs: Any) -> None:
        super().on_epoch_begin(net, **kwargs)
        self.history.record("warm_up", self.criterion_.is_warming_up)
        if self.average_ is not None:
            self.average_.hide(keep_edits=bool(self.callbacks_))

    def run_single_epoch(
        self, iterator: Any, training: bool, prefix: str, step_fn: Any, **fit_params: Any
    ) -> None:
        if iterator is None:
            return
        self._switch_mode(training)
        with torch.set_grad_enabled(training), ExitStack() as stack:
            if isinstance(iterator, Loader) and iterator.rows.source.in_numpy:
                stack.enter_context(single_blas_thread())
                # An overflow shows in the loss, which the fit reports with the way out.
                stack.enter_context(np.errstate(over="ignore", invalid="ignore"))
            if watches_batches(self):
                super().run_single_epoch(iterator, training, prefix, step_fn, **fit_params)
            else:
                self._run_without_waiting(iterator, prefix, step_fn)
        if training and self.average_ is not None:
            self.average_.show()
        self._record_loss(prefix)

    def _switch_mode(self, training: bool) -> None:
        if (self.module_.training, self.criterion_.training) != (training, training):
            self.module_.train(training)
            self.criterion_.train(training)

    def _run_without_waiting(self, iterator: Any, prefix: str, step_fn: Any) -> None:
        """Fill the history as skorch does, but fetch the losses from the device once, at the end."""
        losses, sizes = [], []
        for batch in iterator:
            loss = step_fn(batch)["loss"]
            # On a CPU, a small tensor kept from each batch would stop the heap from reusing the batch's room.
            losses.append(loss.item() if loss.is_cpu else loss.detach())
            sizes.append(len(batch[1]))
        if isinstance(losses[0], Tensor):
            losses = torch.stack(losses).tolist()
        self.history[-1]["batches"].extend(
            {f"{prefix}_loss": loss, f"{prefix}_batch_size": size}
            for loss, size in zip(losses, sizes, strict=True)
        )
        self.history.record(f"{prefix}_batch_count", len(sizes))

    def train_step(self, batch: Any, **fit_params: Any) -> dict[str, Tensor]:
        optimizer = self.optimizer_
        self._switch_mode(True)  # a callback may have predicted since the last batch
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                parameter.grad = None
        step, numpy_pass = self._forward(batch)
        step["loss"].backward()
        if numpy_pass is not None:
            numpy_pass.backward()
        if self.callbacks_:
            named = list(self.get_all_learnable_params())
            self.notify("on_grad_computed", named_parameters=named, batch=batch, training=True)
        # Callbacks, such as schedules of the learning rate, count on the hooks around the whole step.
        if numpy_pass is not None and not self.callbacks_ and optimizer.defaults.get("fused"):
            quick_step(optimizer)
        else:
            optimizer.step()
        return step

    def validation_step(self, batch: Any, **fit_params: Any) -> dict[str, Tensor]:
        return self._forward(batch)[0]

    def _forward(self, batch: Any) -> tuple[dict[str, Tensor], NumpyPass | None]:
        """A batch's loss and logits, and the pass that gave them if that was not autograd's."""
        if not isinstance(batch, Batch):  # from the user's own torch dataset
            batch = Batch(*to_tensor(batch, self.device))
        numpy_pass = NumpyPass(self.module_, batch[0]) if batch.in_numpy else None
        logits = self._logits(batch[0]) if numpy_pass is None else numpy_pass.logits
        return {"loss": self.criterion_(logits, batch.target, batch.weight), "y_pred": logits}, numpy_pass

    def _record_loss(self, prefix: str) -> None:
        key, epoch = f"{prefix}_loss", self.history[-1]
        batches = [batch for batch in epoch["batches"] if key in batch]
        loss = np.average([b[key] for b in batches], weights=[b[f"{prefix}_batch_size"] for b in batches])
        alike = (row for row in reversed(self.history) if row.get("warm_up") == epoch["warm_up"])
        lowest = next((row[key] for row in alike if row.get(f"{key}_best")), np.inf)
        self.history.record(key, float(loss))
        self.history.record(f"{key}_best", bool(loss < lowest))

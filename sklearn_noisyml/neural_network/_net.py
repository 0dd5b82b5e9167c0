"""A skorch net with less work a batch, weighted entries, and averaged weights."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from skorch import NeuralNet
from torch import Tensor

from ._adam import LeanAdam
from ._data import Sample, dense_blocks
from ._modules import Perceptron

# The average gives epoch t a weight of about t ** (_RECENCY - 1), so it suits runs of any length.
_RECENCY = 4


class Batch(tuple):
    """The pair (X, y) that skorch's callbacks expect, with each entry's weight on the side."""

    weight: Tensor | None


class Batches(torch.utils.data.Dataset):
    """A sample in batches, cut by slicing: torch's loader would fetch the rows one by one."""

    def __init__(self, sample: Sample, batch_size: int, rng: np.random.Generator | None = None) -> None:
        self.sample, self.batch_size, self.rng = sample, batch_size, rng
        self.y = sample.Y[sample.rows]
        self.weight = None
        if sample.kind == "multiclass":
            self.y = self.y.argmax(axis=1)
        unknown = np.isnan(self.y)
        if unknown.any() or np.ptp(sample.weight) > 0:
            weight = (sample.weight * ~unknown.T).T
            self.weight = (weight / weight.mean()).astype(np.float32)
            self.y[unknown] = 0

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        return next(dense_blocks(self.sample.X, self.sample.rows[[index]]))[0], self.y[index]

    def __iter__(self) -> Iterator[Batch]:
        size = self.batch_size
        order = np.arange(len(self)) if self.rng is None else self.rng.permutation(len(self))
        if self.rng is not None and len(order) % size == 1:
            # Batch normalisation fails on a lone row. Another one sits out in the next epoch.
            order = order[:-1] if len(order) > 1 else order.repeat(2)
        start = 0
        for block in dense_blocks(self.sample.X, self.sample.rows[order], size):
            for offset in range(0, len(block), size):
                rows = order[start : start + size]
                batch = Batch(
                    (torch.from_numpy(block[offset : offset + size]), torch.from_numpy(self.y[rows]))
                )
                batch.weight = None if self.weight is None else torch.from_numpy(self.weight[rows])
                yield batch
                start += size


class Net(NeuralNet):
    """Trains on `Batches`, and predicts from arrays as any skorch net does.

    While `average_` is a list, it follows the module's state, and validation judges that average.
    """

    average_: list[Tensor] | None = None
    n_averaged_ = 0
    lowest_: dict[str, float]  # each loss's minimum since the criterion last changed

    def state(self) -> list[Tensor]:
        """The module's parameters and buffers themselves, outside autograd."""
        return list(self.module_.state_dict().values())

    def load_state(self, values: list[Tensor]) -> None:
        for own, value in zip(self.state(), values, strict=True):
            own.copy_(value)

    def get_default_callbacks(self) -> list:
        return []

    def get_iterator(self, dataset: Any, training: bool = False) -> Any:
        return dataset if isinstance(dataset, Batches) else super().get_iterator(dataset, training)

    def run_single_epoch(
        self, iterator: Any, training: bool, prefix: str, step_fn: Any, **fit_params: Any
    ) -> None:
        if iterator is None:
            return
        if self.module_.training != training:
            self.module_.train(training)
            self.criterion_.train(training)
        moving = None
        if self.average_ is not None and not training:
            moving = [value.clone() for value in self.state()]
            self.load_state(self.average_)
        with torch.set_grad_enabled(training):
            super().run_single_epoch(iterator, training, prefix, step_fn, **fit_params)
        if moving is not None:
            self.load_state(moving)
        if training:
            self._update_average()
        self._record_loss(prefix)

    def train_step(self, batch: Batch, **fit_params: Any) -> dict[str, Tensor]:
        optimizer = self.optimizer_
        for parameter in optimizer.param_groups[0]["params"]:
            parameter.grad = None
        step = self.validation_step(batch)
        step["loss"].backward()
        if self.callbacks_:
            named = list(self.get_all_learnable_params())
            self.notify("on_grad_computed", named_parameters=named, batch=batch, training=True)
        # Callbacks may hook the step or freeze parameters, and a user's module may leave some unused.
        if not self.callbacks_ and isinstance(optimizer, LeanAdam) and isinstance(self.module_, Perceptron):
            optimizer.quick_step()
        else:
            optimizer.step()
        return step

    def validation_step(self, batch: Batch, **fit_params: Any) -> dict[str, Tensor]:
        X, y, weight = *batch, batch.weight
        if self.device != "cpu":
            X, y, weight = (part if part is None else part.to(self.device) for part in (X, y, weight))
        logits = self.module_(X)
        if logits.ndim == 1:
            logits = logits[:, None]
        return {"loss": self.criterion_(logits, y, weight), "y_pred": logits}

    def _update_average(self) -> None:
        if self.average_ is None:
            return
        share = _RECENCY / (self.n_averaged_ + _RECENCY)
        self.n_averaged_ += 1
        for mean, value in zip(self.average_, self.state(), strict=True):
            if value.is_floating_point():
                mean.lerp_(value, share)
            else:
                mean.copy_(value)

    def _record_loss(self, prefix: str) -> None:
        key = f"{prefix}_loss"
        batches = [batch for batch in self.history[-1]["batches"] if key in batch]
        loss = float(
            np.average([b[key] for b in batches], weights=[b[f"{prefix}_batch_size"] for b in batches])
        )
        self.history.record(key, loss)
        self.history.record(f"{key}_best", loss < self.lowest_.get(key, np.inf))
        self.lowest_[key] = min(loss, self.lowest_.get(key, np.inf))
